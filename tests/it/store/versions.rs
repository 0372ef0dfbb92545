use std::collections::BTreeMap;
use std::time::Duration;

use irmod::store::{Collect, Options};
use irmod::{Encoding, ErrorKind, Registry};
use proptest::prelude::*;

use super::*;
use crate::support::{fixture_bytes, fixture_module, irm, seeded};

#[test]
fn a_version_is_found_by_number_tag_or_digest() {
    let (_folder, store) = new_store();
    let new: Vec<_> = [1, 1, 2, 1].map(|seed| store.put("a", &module(seed)).unwrap().is_new).into();
    assert_eq!(new, [true, false, true, true]);
    assert_eq!(seeds(&store, "a"), [(1, 1), (2, 2), (3, 1)]);
    store.tag("a", Select::Number(1), "stable").unwrap();
    store.tag("a", Select::Number(2), "stable").unwrap();
    store.tag("a", Select::Number(2), "20270101").unwrap();
    let digest = module(2).digest().unwrap().to_string();
    for text in ["2", "stable", "20270101", &digest, &digest[..8], &digest.to_uppercase()[..12]] {
        assert_eq!(seed_of(&store.get("a", Select::parse(text)).unwrap()), 2, "{text}");
    }
    store.untag("a", "stable").unwrap();
    for text in ["0", "4", "stable", "", "99999999999999999999", &digest[..7]] {
        assert_eq!(store.get("a", Select::parse(text)).unwrap_err().kind(), ErrorKind::NotFound);
    }
    for tag in ["", "7", "latest", "a@b", &digest] {
        assert_eq!(store.tag("a", Select::Latest, tag).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn equal_content_is_stored_once_in_whatever_form_it_comes() {
    let (folder, store) = new_store();
    let native = fixture_module("spirv/blur.comp.spv");
    let version = store.put("native", &native).unwrap().version;
    assert_eq!((version.dialect.as_str(), &version.producer), ("spirv", &native.header().producer));
    let packs = files(folder.path().join("packs"));
    let compressed = Module::from_bytes(native.to_bytes(Encoding::Compressed).unwrap()).unwrap();
    store.put("compressed", &compressed).unwrap();
    store.insert(&[(key(0), native)]).unwrap();
    assert_eq!(files(folder.path().join("packs")), packs);
    let back = Registry::new().to_native(&store.get("compressed", Select::Latest).unwrap());
    assert_eq!(back.unwrap(), fixture_bytes("spirv/blur.comp.spv"));
}

/// An `.irm` of one module that claims the digest of another, with every checksum right.
pub(super) fn impostor(of: &Module) -> Vec<u8> {
    let other = fixture_module("spirv/cutout.frag.spv");
    let mut file = irm::Container::of(&other.to_bytes(Encoding::Plain).unwrap());
    let (manifest, digest) = (&mut file.sections[0], other.digest().unwrap());
    let at = manifest.windows(32).position(|window| window == digest.as_bytes()).unwrap();
    manifest[at..at + 32].copy_from_slice(of.digest().unwrap().as_bytes());
    file.assemble()
}

#[test]
fn a_module_that_only_claims_a_digest_is_refused() {
    let (_folder, store) = new_store();
    let impostor = Module::from_bytes(impostor(&fixture_module("spirv/blur.comp.spv"))).unwrap();
    assert_eq!(store.put("a", &impostor).unwrap_err().kind(), ErrorKind::Malformed);
    assert_eq!(store.insert(&[(key(0), impostor)]).unwrap_err().kind(), ErrorKind::Malformed);
    assert_eq!(store.stats().unwrap().modules, 0);
}

pub(super) const ODD_NAMES: &[&str] = &[
    "../x",
    "/etc/x",
    "a@b",
    "a",
    "A",
    "a\0",
    "a\0b",
    "\u{e9}",
    "e\u{301}",
    "CON",
    ".",
    "' OR 1 --",
    "%",
    "1",
    "01",
    " ",
    "\n",
];

#[test]
fn any_name_is_only_a_name() {
    let outer = scratch();
    let store = open(outer.path().join("in/store"));
    for (seed, name) in (0..).zip(ODD_NAMES) {
        store.put(name, &module(seed)).unwrap();
    }
    (0..).zip(ODD_NAMES).for_each(|(seed, name)| assert_eq!(seeds(&store, name), [(1, seed)]));
    let listed =
        |prefix| store.list(prefix).map(|log| log.unwrap().remove(0).name).collect::<Vec<_>>();
    assert_eq!(listed("").len(), ODD_NAMES.len());
    assert_eq!(listed("a"), ["a", "a\0", "a\0b", "a@b"]);
    assert_eq!(listed("%"), ["%"]);
    assert_eq!(store.put("", &module(0)).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(store.put(&"x".repeat(4097), &module(0)).unwrap_err().kind(), ErrorKind::Limit);
    drop(store);
    assert!(files(&outer).keys().all(|path| path.starts_with("in/store")));
}

#[test]
fn the_newest_version_that_a_release_accepts() {
    let (_folder, store) = new_store();
    for release in ["2025.19.1", "2026.14.1"] {
        store.put("a", &fixture_module(&format!("slang/{release}/lighting.slang-module"))).unwrap();
    }
    store.put("a", &module(0)).unwrap();
    let number = |release| store.get_readable("a", release).map(|(version, _)| version.number);
    assert_eq!([number("slang@2025.19.1").unwrap(), number("slang@2026.14.1").unwrap()], [1, 2]);
    for release in ["slang@2025.15.1", "spirv@latest"] {
        assert_eq!(number(release).unwrap_err().kind(), ErrorKind::Incompatible);
    }
}

#[test]
fn a_snapshot_stays_as_it_was_while_its_packs_move() {
    let (folder, store) = new_store();
    store.put("a", &module(1)).unwrap();
    let reader = open(&folder);
    let snapshot = reader.snapshot().unwrap();
    store.put("a", &module(2)).unwrap();
    store.put("b", &module(3)).unwrap();
    store.compact(Duration::ZERO).unwrap();
    assert_eq!(seed_of(&snapshot.get("a", Select::Latest).unwrap()), 1);
    assert_eq!(snapshot.get("b", Select::Latest).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(seed_of(&reader.get("a", Select::Latest).unwrap()), 2);
}

#[test]
fn a_busy_reader_sees_each_put_as_soon_as_it_returns() {
    let (folder, writer) = new_store();
    let reader = open(&folder);
    for seed in 0..20 {
        writer.put("a", &module(seed)).unwrap();
        writer.insert(&[(key(0), module(seed))]).unwrap();
        for _ in 0..50 {
            assert_eq!(seed_of(&reader.get("a", Select::Latest).unwrap()), seed);
            assert_eq!(seed_of(&reader.cached(key(0)).unwrap()), seed);
        }
    }
    writer.remove_all("a").unwrap();
    assert_eq!(reader.get("a", Select::Latest).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_folder_that_is_not_a_store_of_this_version_is_left_untouched() {
    let (folder, store) = new_store();
    store.put("a", &module(1)).unwrap();
    drop(store);
    let mut newer = files(&folder);
    newer.insert("irmod-store".into(), b"irmod store, format 3\n".into());
    let mut unmarked = files(&folder);
    unmarked.remove(Path::new("irmod-store"));
    let foreign = BTreeMap::from([("packs/notes.txt".into(), b"mine".into())]);
    for (content, kind) in [
        (newer, ErrorKind::Unsupported),
        (unmarked, ErrorKind::Invalid),
        (foreign, ErrorKind::Invalid),
    ] {
        let folder = folder_of(&content);
        assert_eq!(Store::open(&folder).unwrap_err().kind(), kind);
        for arguments in [&["gc"][..], &["compact"], &["verify", "--repair"]] {
            command(&folder, arguments).assert().code(2);
        }
        assert_eq!(files(&folder), content);
    }
    let missing = folder.path().join("missing");
    assert_eq!(
        Options::new().create(false).open(&missing).unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert!(!missing.exists());
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_store_agrees_with_a_map(actions in proptest::collection::vec((0..10u8, 0..3usize, 0..5u64), 0..40)) {
        let (folder, mut store) = new_store();
        let (mut model, mut last) = ([const { Vec::<(u64, u64)>::new() }; 3], [0; 3]);
        for (action, index, value) in actions {
            let (name, versions) = (&index.to_string(), &mut model[index]);
            match action {
                0..5 => {
                    store.put(name, &module(value)).unwrap();
                    if versions.last().is_none_or(|latest| latest.1 != value) {
                        last[index] += 1;
                        versions.push((last[index], value));
                    }
                }
                5 => {
                    let removed = store.remove(name, Select::Number(value)).is_ok();
                    assert_eq!(removed, versions.extract_if(.., |version| version.0 == value).count() == 1);
                }
                6 => assert_eq!(store.remove_all(name).unwrap_or_default().len(), versions.drain(..).len()),
                7 => drop(store.collect(Collect::default()).unwrap()),
                8 => drop(store.compact(Duration::ZERO).unwrap()),
                _ => store = open(&folder),
            }
        }
        let names = store.list("").map(|log| seeds(&store, &log.unwrap()[0].name));
        assert_eq!(names.collect::<Vec<_>>(), model.into_iter().filter(|log| !log.is_empty()).collect::<Vec<_>>());
        assert_sound(&store);
    }
}

#[test]
fn a_hidden_row_never_makes_an_older_version_the_latest() {
    let (folder, store) = new_store();
    (1..=2).for_each(|seed| drop(store.put("a", &module(seed)).unwrap()));
    let index = rusqlite::Connection::open(folder.path().join("index.sqlite")).unwrap();
    index.execute_batch("UPDATE versions SET name = 'c' WHERE number = 2").unwrap();
    assert_eq!(seed_of(&store.get("a", Select::Latest).unwrap()), 2);
    assert_eq!(store.log("a").unwrap_err().kind(), ErrorKind::Malformed);
}
