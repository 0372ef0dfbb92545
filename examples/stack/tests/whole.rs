//! The dialect through every part of irmod.

use std::fs;

use irmod::bundle::Packer;
use irmod::compat::check::{Answer, Checker};
use irmod::compat::module::Differ;
use irmod::compat::table::{Decisions, diff};
use irmod::dialects::upstream::Input;
use irmod::fileset::{Exclude, FileSet};
use irmod::store::{Export, Options, Select};
use irmod::{Encoding, ErrorKind, Module, Place, Registry};

const SUM: &[u8] = b"STK\0\x01\x01\x28\x01\x01\x02\x02\x00";
const SUM_WITH_LINE: &[u8] = b"STK\0\x03\x01\x07\x01\x01\x28\x01\x01\x02\x02\x00";
const PRODUCT: &[u8] = b"STK\0\x01\x01\x28\x01\x01\x02\x04\x00";
const WIDE: &[u8] = b"STK\0\x01\x01\xc8";
const FROM_THE_FUTURE: &[u8] = b"STK\0\x01\x01\x28\x63\x02\x05\x06";

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add_plugin(stack_dialect::plugin().unwrap());
    registry
}

#[test]
fn a_file_packs_and_unpacks_with_an_unknown_op_whole() {
    let registry = registry();
    for encoding in [Encoding::Plain, Encoding::Compressed] {
        let packed = registry.to_irm(&registry.read(FROM_THE_FUTURE).unwrap(), encoding).unwrap();
        let module = Module::from_bytes(packed).unwrap();
        registry.verify(&module).unwrap();
        let view = registry.load(&module, "stack@2").unwrap();
        assert_eq!(Vec::from_iter(view.unrecognized().map(|(op, _)| op.id)), [Some(0x63)]);
        assert_eq!(registry.to_native(&module).unwrap(), FROM_THE_FUTURE);
        // Only the registry has the format by which to check the digest.
        assert_eq!(module.verify().unwrap_err().kind(), ErrorKind::Unsupported);
    }
    assert_eq!(registry.read(&SUM[..9]).unwrap_err().place(), Some(Place::Offset(7)));
}

#[test]
fn a_check_knows_its_ops_and_its_own_need() {
    let registry = registry();
    let old = Checker::new(&registry, "stack@1").unwrap();
    for (file, answer, oldest_release) in [
        (SUM, Answer::Accepted, Some("1")),
        (PRODUCT, Answer::Rejected, Some("2")),
        (WIDE, Answer::Rejected, Some("2")),
        (FROM_THE_FUTURE, Answer::Rejected, None),
    ] {
        let verdict = old.check(&registry.read(file).unwrap()).unwrap();
        assert_eq!((verdict.answer, verdict.oldest_release.as_deref()), (answer, oldest_release));
    }
}

#[test]
fn modules_compare_by_its_rules() {
    let registry = registry();
    let rules = |new: &'static [u8], ignore_debug| {
        let (old, new) = (registry.read(SUM).unwrap(), registry.read(new).unwrap());
        let findings = Differ::new(&registry).ignore_debug(ignore_debug).diff(&old, &new).unwrap();
        Vec::from_iter(findings.iter().map(|finding| finding.rule.id()))
    };
    assert_eq!(rules(SUM_WITH_LINE, false), ["declarations-changed", "op-needed"]);
    assert_eq!(rules(SUM_WITH_LINE, true), [""; 0]);
    assert!(rules(PRODUCT, true).contains(&"release-needed"));
}

#[test]
fn a_checkout_that_swaps_two_opcodes_fails_the_release_check() {
    let (registry, checkout) = (registry(), tempfile::tempdir().unwrap());
    fs::create_dir(checkout.path().join("vm")).unwrap();
    let passes = |add, mul| {
        let list =
            format!("# stack opcodes\n1 push value:uint\n{add} add\n3 line number:uint\n{mul} mul");
        fs::write(checkout.path().join("vm/opcodes.txt"), list).unwrap();
        let old = Input::open("stack@1", &registry).unwrap();
        let new = Input::open(checkout.path(), &registry).unwrap();
        diff(&old, &new, &Decisions::default()).unwrap().passes()
    };
    assert!(passes(2, 4));
    assert!(!passes(4, 2));
}

#[test]
fn a_patched_bundle_gives_files_and_modules() {
    let (registry, folder) = (registry(), tempfile::tempdir().unwrap());
    let pack = |packer: Packer, name: &str, file: &[u8]| {
        fs::write(folder.path().join(name), file).unwrap();
        let files = FileSet::on_disk(folder.path(), &Exclude::default()).unwrap();
        let mut bytes = Vec::new();
        packer.write_to(&files, &mut bytes).unwrap();
        irmod::bundle::Input::bytes(bytes)
    };
    let base = registry.bundle_options().open(pack(Packer::new(&registry), "sum", SUM)).unwrap();
    let patch = pack(Packer::new(&registry).base(base.clone()), "product", PRODUCT);
    let bundle = base.patched(patch).unwrap();
    for (name, file) in [("sum", SUM), ("product", PRODUCT)] {
        assert_eq!(bundle.read(name).unwrap(), file);
        assert_eq!(bundle.get(name, Select::Latest).unwrap().header().dialect, "stack");
    }
}

#[test]
fn a_store_and_its_bundle_give_the_files_back() {
    let (registry, folder) = (registry(), tempfile::tempdir().unwrap());
    let open = |name| Options::new().registry(registry.clone()).open(folder.path().join(name));
    let store = open("store").unwrap();
    for file in [SUM, PRODUCT] {
        store.put("main", &registry.read(file).unwrap()).unwrap();
    }
    store.export(folder.path().join("all.irb"), Export::default()).unwrap();
    for store in [store, open("all.irb").unwrap()] {
        assert!(store.verify().unwrap().damage.is_empty());
        let get = |select| registry.to_native(&store.get("main", select).unwrap()).unwrap();
        assert_eq!([get(Select::Number(1)), get(Select::Latest)], [SUM, PRODUCT]);
    }
}
