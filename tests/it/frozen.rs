//! Files of format version 1, which every later irmod must open whole.
//!
//! Never rewrite these files or their hashes. A new format gets a new version and new files.

use std::num::NonZeroU32;

use irmod::compat::table::{Decisions, check};
use irmod::schema::OpDef;
use irmod::{Encoding, Module, Registry, Schema, SymbolKind};

use crate::support::forest::{Forest, Value};
use crate::support::{fixture, fixture_bytes, fixture_module, irm_1, plain_1};

/// Each file, and the start of its BLAKE3 hash.
const FILES: [(&str, &str); 8] = [
    ("spirv-plain", "2ab33a9f585d3685"),
    ("spirv-compressed", "3ded31290907e76b"),
    ("slang-plain", "bec7760db090301d"),
    ("slang-compressed", "75b1f7e038a86d85"),
    ("dxil-plain", "c04adee081cfa01d"),
    ("dxil-compressed", "c84992d52961aeec"),
    ("everything-plain", "4f3b4428ce48ee17"),
    ("everything-compressed", "4b4617fb610f6d05"),
];

/// The start of the hash of the same modules' plain files in version 2.
const PLAIN_2: [&str; 4] = [
    "spirv dea05f3aff8760df",
    "slang fc5da049f8f531c9",
    "dxil 66709a548f3f097d",
    "everything 43daac19ab4c7acd",
];

const NATIVES: [(&str, &str); 3] = [
    ("spirv", "spirv/blur.comp.spv"),
    ("slang", "slang/2026.14.1/tiles-debug.slang-module"),
    ("dxil", "dxil/tint.dxil"),
];

pub fn path(name: &str) -> String {
    format!("frozen/irm-1/{name}.irm")
}

fn open(name: &str) -> Module {
    Module::open(fixture(&path(name))).unwrap()
}

/// Two blocks, two shards, and every kind of field, operand and symbol.
fn everything() -> Forest {
    let mut forest = Forest::functions(42);
    for (index, node) in forest.nodes.iter_mut().enumerate().step_by(13) {
        node.ty = Some(index * index % 2100);
        node.native_id = NonZeroU32::new(index as u32 / 13);
        node.location = (index % 2 == 0).then_some(u32::MAX - index as u32);
        let text = Value::Bytes(format!("name{index}").into());
        node.operands.extend([
            Value::Null,
            Value::Literal(u64::MAX >> (index % 64)),
            text,
            Value::Bytes(vec![0, 255]),
        ]);
    }
    let kinds = [SymbolKind::EntryPoint, SymbolKind::Export, SymbolKind::Import, SymbolKind::Local];
    forest
        .symbols
        .extend((0..250).map(|index| (format!("name{index}").into(), kinds[index % 4], index)));
    forest.symbols.sort();
    forest.attachments.push(("notes".into(), b"kept".to_vec()));
    forest
}

#[test]
fn the_files_are_as_they_were_frozen() {
    for (name, hash) in FILES {
        assert_eq!(&blake3::hash(&fixture_bytes(&path(name))).to_hex()[..16], hash, "{name}");
    }
}

#[test]
fn every_form_opens_whole() {
    let registry = Registry::new();
    for form in ["plain", "compressed"] {
        let module = open(&format!("everything-{form}"));
        registry.verify(&module).unwrap();
        assert_eq!(Forest::of(&module).unwrap(), everything());
        for (dialect, native) in NATIVES {
            let module = open(&format!("{dialect}-{form}"));
            assert!(registry.to_native(&module).unwrap() == fixture_bytes(native));
            let table = registry.default_table(&module).unwrap();
            assert_eq!(registry.summarize(&module, Some(table)).unwrap().unrecognized, 0);
        }
    }
}

/// What each pair of files was made from.
fn fresh_modules() -> impl Iterator<Item = (&'static str, Module)> {
    let imported = NATIVES.map(|(name, native)| (name, fixture_module(native)));
    imported.into_iter().chain([("everything", everything().build(false))])
}

#[test]
fn an_old_file_has_the_digest_and_the_plain_form_of_a_new_one() {
    for (name, fresh) in fresh_modules() {
        let plain = fresh.to_bytes(Encoding::Plain).unwrap();
        for form in ["plain", "compressed"] {
            let old = open(&format!("{name}-{form}"));
            assert_eq!(old.digest().unwrap(), fresh.digest().unwrap(), "{name}-{form}");
            assert!(old.to_bytes(Encoding::Plain).unwrap() == plain, "{name}-{form}");
            let compressed = old.to_bytes(Encoding::Compressed).unwrap();
            assert!(compressed == fresh.to_bytes(Encoding::Compressed).unwrap(), "{name}-{form}");
        }
    }
}

#[test]
fn the_second_writer_of_version_1_writes_what_the_first_release_did() {
    let frozen = fixture_bytes(&path("everything-plain"));
    assert!(plain_1::write(&everything()) == frozen);
    assert_eq!(everything().build(false).digest().unwrap().as_bytes(), irm_1::root_hash(&frozen));
}

#[test]
fn the_plain_bytes_change_only_with_the_format_version() {
    assert_eq!(irmod::format::VERSION, 2, "add the hashes of the new version");
    let hash = |(name, module): (&str, Module)| {
        let hash = blake3::hash(&module.to_bytes(Encoding::Plain).unwrap());
        format!("{name} {:.16}", hash.to_hex().as_str())
    };
    assert_eq!(Vec::from_iter(fresh_modules().map(hash)), PLAIN_2);
}

#[test]
fn the_first_schema_keeps_its_seals_names_and_revisions() {
    let file = "frozen/schema-1.toml";
    assert_eq!(&blake3::hash(&fixture_bytes(file)).to_hex()[..16], "f4807df628aefc63");
    let schema = Schema::read(fixture(file)).unwrap();
    let report = check(&schema, &Decisions::default());
    assert!(report.findings.is_empty(), "{report}");
    let state = |op: &OpDef| format!("{}/{} ", op.stable_name(), op.revision());
    assert_eq!(schema.latest().release(), "2");
    assert_eq!(
        String::from_iter(schema.latest().ops().iter().map(state)),
        "func/0 plus/0 compare/1 call/0 step/0 store/1 "
    );
}
