use std::fs;
use std::time::Duration;

use irmod::store::{Export, Select};
use irmod::{Module, Store};
use tempfile::{TempDir, tempdir};

use super::*;
use crate::support::fixture;
use crate::support::folders::{files_of, mixed_build, read_folder};

fn new_store() -> (TempDir, Store) {
    let folder = tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn exported(store: &Store, which: Export<'_>) -> Bundle {
    let file = tempfile::NamedTempFile::new().unwrap();
    store.export(file.path(), which).unwrap();
    open(&fs::read(file.path()).unwrap()).unwrap()
}

fn logs(store: &Store) -> Vec<Vec<irmod::store::Version>> {
    store.list("").map(Result::unwrap).collect()
}

fn put(store: &Store, text: &'static str) {
    store.put("a", &Module::opaque(text).unwrap()).unwrap();
}

fn latest(store: &Store) -> bytes::Bytes {
    store.get("a", Select::Latest).unwrap().opaque_bytes().unwrap().unwrap()
}

#[test]
fn an_exported_folder_is_the_same_bytes_as_a_packed_one() {
    let ((_folder, store), out) = (new_store(), tempdir().unwrap());
    store.put_file_set("game", &in_memory(&mixed_build())).unwrap();
    store.put_file_set("game", &in_memory(&files_of([("later", "")]))).unwrap();
    for _ in 0..2 {
        store.export_version(out.path().join("a.irb"), "game", Select::Number(1)).unwrap();
        assert!(fs::read(out.path().join("a.irb")).unwrap() == pack(&mixed_build()));
        store.compact(Duration::ZERO).unwrap();
    }
}

#[test]
fn folder_versions_travel_in_a_bundle_of_the_whole_store() {
    let (_folder, store) = new_store();
    let first: Files = (0..300).map(|it| (it.to_string(), noise(it, 9))).collect();
    store.put_file_set("game", &in_memory(&first)).unwrap();
    store.put_file_set("game", &in_memory(&mixed_build())).unwrap();
    store.tag("game", Select::Number(1), "shipped").unwrap();
    put(&store, "1");
    let bundle = exported(&store, Export::default());
    assert!(is_sound(&bundle));

    let (_other_folder, other) = new_store();
    let pulled = other.pull_bundle(&bundle, &[]).unwrap();
    assert_eq!((pulled.versions, pulled.tags), (3, 1));
    for copy in [other, Options::new().open_bundle(bundle.clone())] {
        assert_eq!(logs(&copy), logs(&store));
        assert_eq!(copy.stats().unwrap().modules, store.stats().unwrap().modules);
        let out = tempdir().unwrap();
        let files = copy.get_folder("game", Select::Tag("shipped")).unwrap().files().unwrap();
        files.write(&Registry::new(), out.path()).unwrap();
        assert!(read_folder(out.path()) == first);
    }
    assert!(bundle.read("game").unwrap_err().message().contains("is a folder"));
    let as_folder = FileSet::of_bundle(&bundle).unwrap();
    assert_eq!(as_folder.file("game/empty").unwrap().bytes(&Registry::new()).unwrap(), "");
    assert_eq!(as_folder.files().len(), 1 + mixed_build().len());
}

#[test]
fn a_pull_adds_only_what_is_lacking() {
    let ((_a, source), (_b, whole), (_c, in_steps)) = (new_store(), new_store(), new_store());
    let mut latest_only = Vec::new();
    for text in ["1", "2", "1"] {
        put(&source, text);
        source.tag("a", Select::Latest, "newest").unwrap();
        latest_only.push(exported(&source, Export::default().latest_only(true)));
        let bundles = [&exported(&source, Export::default()), latest_only.last().unwrap()];
        for (store, bundle) in [&whole, &in_steps].into_iter().zip(bundles) {
            let pulled = store.pull_bundle(bundle, &[]).unwrap();
            assert_eq!((pulled.versions, pulled.tags, pulled.diverged.len()), (1, 1, 0));
            assert_eq!(logs(store), logs(&source));
        }
    }
    for bundle in &latest_only {
        assert_eq!(whole.pull_bundle(bundle, &["a"]).unwrap(), Default::default());
        assert_eq!(source.pull_bundle(bundle, &[]).unwrap(), Default::default());
    }
    assert!(whole.pull_bundle(&latest_only[0], &["missing"]).is_err());
    assert!(whole.verify().unwrap().damage.is_empty());
}

#[test]
fn an_old_bundle_does_not_displace_a_newer_version() {
    let old = Bundle::open(fixture("frozen/bundle-1.irb")).unwrap();
    let (_folder, store) = new_store();
    let own = store.put("tint", &Module::opaque("newer").unwrap()).unwrap().version;
    // The frozen bundle was made by a clock of its own.
    let is_older = old.log("tint").unwrap().iter().all(|version| version.time < own.time);
    let pulled = store.pull_bundle(&old, &[]).unwrap();
    assert_eq!(pulled.diverged, ["tint"]);
    assert_eq!(store.log("tint").unwrap().last() == Some(&own), is_older);
    assert_eq!(store.pull_bundle(&old, &[]).unwrap().versions, 0);
    assert!(store.verify().unwrap().damage.is_empty());

    let (_folder, store) = new_store();
    put(&store, "old");
    let old = exported(&store, Export::default());
    put(&store, "new");
    store.remove("a", Select::Number(1)).unwrap();
    assert_eq!(store.pull_bundle(&old, &[]).unwrap().versions, 1);
    assert_eq!(latest(&store), "new");
}

#[test]
fn a_packed_file_is_pulled_as_the_newest_version() {
    let (_folder, store) = new_store();
    put(&store, "1");
    let bundle = open(&pack(&files_of([("a", "2"), ("b", "3")]))).unwrap();
    assert_eq!(store.pull_bundle(&bundle, &[]).unwrap().versions, 2);
    assert_eq!(store.pull_bundle(&bundle, &[]).unwrap().versions, 0);
    assert_eq!(latest(&store), "2");
}

#[test]
fn a_history_that_comes_after_its_latest_version_goes_before_it() {
    let ((_source, source), (_folder, store)) = (new_store(), new_store());
    // In one batch, and so nearly always in one second.
    let batch = source.batch();
    for text in ["1", "2", "3"] {
        batch.put("a", &Module::opaque(text).unwrap()).unwrap();
    }
    batch.commit().unwrap();
    for which in [Export::default().latest_only(true), Export::default()] {
        assert!(store.pull_bundle(&exported(&source, which), &[]).unwrap().diverged.is_empty());
        assert_eq!(latest(&store), "3");
    }
    let digests = |store: &Store| Vec::from_iter(logs(store)[0].iter().map(|it| it.digest));
    assert_eq!(digests(&store), digests(&source));
    assert!(store.verify().unwrap().damage.is_empty());
}
