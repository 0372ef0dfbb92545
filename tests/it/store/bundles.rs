use irmod::store::Export;
use irmod::{Encoding, ErrorKind, Registry};
use proptest::prelude::*;

use super::versions::ODD_NAMES;
use super::*;
use crate::support::forest::{Forest, forests};
use crate::support::irb::Pieces;
use crate::support::{fixture_module, irm_1, native_fixtures, plain_1, seeded};

fn export(store: &Store, which: Export<'_>) -> (TempDir, Store) {
    let folder = scratch();
    store.export(folder.path().join("bundle"), which).unwrap();
    let bundle = open(folder.path().join("bundle"));
    (folder, bundle)
}

fn assert_same(store: &Store, bundle: &Store) {
    let logs = |store: &Store| store.list("").collect::<Result<Vec<_>, _>>().unwrap();
    assert_eq!(logs(store), logs(bundle));
    for version in logs(store).concat() {
        let plain = |store: &Store| {
            store
                .get(&version.name, Select::Number(version.number))
                .unwrap()
                .to_bytes(Encoding::Plain)
                .unwrap()
        };
        assert!(plain(store) == plain(bundle), "{version:?}");
    }
    assert_sound(bundle);
}

#[test]
fn a_bundle_is_a_read_only_copy_of_the_named_versions() {
    let (_folder, store) = new_store();
    let batch = store.batch();
    for path in ["slang", "spirv", "dxil"].into_iter().flat_map(native_fixtures) {
        batch
            .put(path.file_name().unwrap().to_str().unwrap(), &Registry::new().open(&path).unwrap())
            .unwrap();
    }
    (0..).zip(ODD_NAMES).for_each(|(seed, name)| batch.put(name, &module(seed)).unwrap());
    // Enough names for several pages, a module too large for a group, and one with an unknown section.
    (0..300).for_each(|seed| batch.put(&format!("many/{seed}"), &module(seed % 40)).unwrap());
    batch.put("large", &noise(1, 300_000)).unwrap();
    let mut sections = irm_1::sections(&plain_1::write(&Forest::functions(1)));
    sections.push(irm_1::Section::new(b"NEWS", 0, b"later".into()));
    batch.put("later", &Module::from_bytes(irm_1::assemble(&sections)).unwrap()).unwrap();
    batch.commit().unwrap();
    store.tag("lighting.slang-module", Select::Number(2), "stable").unwrap();
    store.remove("lighting.slang-module", Select::Number(1)).unwrap();

    let (folder, bundle) = export(&store, Export::default());
    assert_same(&store, &bundle);
    assert_eq!(bundle.stats().unwrap().modules, store.stats().unwrap().modules);
    assert_eq!(bundle.list("many/1").count(), 111);
    for name in ["", "\0", "many/", "zzz"] {
        assert_eq!(bundle.get(name, Select::Latest).unwrap_err().kind(), ErrorKind::NotFound);
    }
    let before = files(&folder);
    assert_eq!(bundle.put("a", &module(1)).unwrap_err().kind(), ErrorKind::Invalid);
    assert!(bundle.repair().is_err() && bundle.remove_all("a").is_err());
    assert_eq!(files(&folder), before);

    let (_folder, latest) = export(&bundle, Export::default().prefix("light").latest_only(true));
    let log = store.log("lighting.slang-module").unwrap();
    assert_eq!(latest.log("lighting.slang-module").unwrap(), log[log.len() - 1..]);
    assert_eq!(export(&store, Export::default().prefix("none")).1.list("").count(), 0);
}

#[test]
fn the_command_exports_no_empty_bundle() {
    let ((folder, store), out) = (new_store(), scratch());
    store.put("a", &module(1)).unwrap();
    command(&folder, &["export", "typo/", "-o"])
        .arg(out.path().join("bundle"))
        .assert()
        .code(2)
        .stderr_eq("error: there is nothing to export: no name starts with \"typo/\"\n");
    assert!(files(&out).is_empty());
}

#[test]
fn an_export_shows_one_moment_while_its_versions_are_removed_and_collected() {
    let (folder, writer) = new_store();
    // Each dialect's modules are read only once those of the one before have been written.
    writer.put("first", &module(1)).unwrap();
    writer.put("second", &fixture_module("spirv/blur.comp.spv")).unwrap();
    writer.put("third", &fixture_module("slang/2025.19.1/lighting.slang-module")).unwrap();
    let (_copy, before) = export(&writer, Export::default());
    let remove_all = move |_, _| {
        ["first", "second", "third"].iter().for_each(|name| drop(writer.remove_all(name)));
        writer.collect(irmod::store::Collect::default()).unwrap();
    };
    let reader = strict().on_progress(remove_all).open(&folder).unwrap();
    assert_same(&before, &export(&reader, Export::default()).1);
    assert_eq!(reader.stats().unwrap().packs, 0);
}

fn small_bundle() -> Vec<u8> {
    let (_folder, store) = new_store();
    store.put("a", &fixture_module("spirv/cutout.frag.spv")).unwrap();
    store.put("b", &module(1)).unwrap();
    store.put("b", &Forest::functions(1).build(false)).unwrap();
    files(export(&store, Export::default()).0).pop_first().unwrap().1
}

/// Uses all of a bundle, and says whether it is sound.
fn exercise(path: &Path, bytes: &[u8]) -> bool {
    fs::write(path, bytes).unwrap();
    let Ok(bundle) = Store::open(path) else { return false };
    for name in ["a", "b"] {
        let _ = bundle.get(name, Select::Latest).and_then(|module| Forest::of(&module));
    }
    let _ = (bundle.list("").count(), bundle.stats());
    bundle.verify().unwrap().damage.is_empty()
}

#[test]
fn any_damage_to_a_bundle_is_found() {
    let (sound, folder) = (small_bundle(), scratch());
    let path = folder.path().join("bundle");
    assert!(exercise(&path, &sound));
    for at in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(!exercise(&path, &damaged) && !exercise(&path, &sound[..at]), "{at}");
    }
    let mut newer = sound;
    newer[8] = 3;
    fs::write(&path, newer).unwrap();
    assert_eq!(Store::open(&path).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn damage_with_the_checksums_put_right_causes_no_panic() {
    let (sound, folder) = (Pieces::of(&small_bundle()), scratch());
    let path = folder.path().join("bundle");
    assert!(exercise(&path, &sound.assemble()));
    for damaged in sound.variants() {
        exercise(&path, &damaged);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_modules_come_out_of_their_groups_as_they_went_in(forests in proptest::collection::vec(forests(60), 1..6)) {
        let (_folder, store) = new_store();
        let batch = store.batch();
        forests.iter().for_each(|forest| batch.put("a", &forest.build(false)).unwrap());
        batch.put("two blocks", &Forest::functions(50).build(false)).unwrap();
        batch.commit().unwrap();
        let (folder, bundle) = export(&store, Export::default());
        assert_same(&store, &bundle);
        // None has had to fall back on an `.irm` of its own.
        prop_assert!(!files(&folder)[Path::new("bundle")].windows(4).any(|magic| magic == b"\x89IRM"));
    }
}

#[test]
fn a_bundle_is_an_owned_handle_that_threads_share() {
    let (_folder, store) = new_store();
    let batch = store.batch();
    (0..300).for_each(|seed| batch.put(&format!("{seed:03}"), &module(seed)).unwrap());
    batch.commit().unwrap();
    store.put("007", &module(1000)).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    store.export(file.path(), Export::default()).unwrap();

    let bundle = irmod_core::Bundle::open(file.path()).unwrap();
    let names: Vec<_> = bundle.names().map(Result::unwrap).collect();
    assert_eq!(names, (0..300).map(|seed| format!("{seed:03}")).collect::<Vec<_>>());
    assert_eq!(bundle.log("007").unwrap(), store.log("007").unwrap());
    assert_eq!(bundle.list("12").count(), 10);
    assert_eq!(bundle.log("300").unwrap_err().kind(), irmod::ErrorKind::NotFound);

    let readers = [Select::Number(1), Select::Latest].map(|select| {
        let bundle = bundle.clone();
        std::thread::spawn(move || bundle.get("007", select).unwrap())
    });
    drop(bundle);
    assert_eq!(readers.map(|reader| seed_of(&reader.join().unwrap())), [7, 1000]);
}
