//! What the first release wrote, which every later one must open. Nothing may rewrite these files.

use std::time::Duration;

use irmod::store::{Collect, Export, Remote};
use irmod::{Digest, Registry};

use super::*;
use crate::support::fixture;

/// Each version's name, number and tags, and the start of its digest.
const VERSIONS: &str = r#"blur@1 ["stable"] f2538228abfa72c4
blur@2 [] 1b9878888cf98223
large@1 [] b72a79a39238acae
lighting@1 [] 933ebfecb4d68a38
own/forest é@1 [] 7f4c53bdf13570a3
tint@1 [] 48b72f3aa9201473
"#;

fn assert_holds_the_versions(store: &Store) {
    let mut found = String::new();
    for version in store.list("").flat_map(Result::unwrap) {
        let module = store.get(&version.name, Select::Number(version.number)).unwrap();
        if module.native_digest().is_some() {
            assert_eq!(Digest::of(&Registry::new().to_native(&module).unwrap()), version.digest);
        }
        found += &format!(
            "{}@{} {:?} {:.16}\n",
            version.name, version.number, version.tags, version.digest
        );
    }
    assert_eq!(found, VERSIONS);
    assert_sound(store);
}

fn marker(store: impl AsRef<Path>) -> String {
    fs::read_to_string(store.as_ref().join("irmod-store")).unwrap()
}

fn first_store() -> TempDir {
    folder_of(&files(fixture("frozen/store-1")))
}

fn remote_at(folder: &TempDir) -> Remote {
    Remote::new(&super::remotes::url_of(folder.path())).unwrap()
}

fn assert_exports_the_versions(store: &Store) {
    let folder = scratch();
    let path = folder.path().join("bundle");
    store.export(&path, Export::default()).unwrap();
    assert_eq!(fs::read(&path).unwrap()[8], 2, "the version of the bundle");
    assert_holds_the_versions(&open(&path));
}

fn assert_pushes_the_versions(store: &Store) {
    let folder = scratch();
    let remote = remote_at(&folder);
    assert!(store.push(&remote, &[]).unwrap().failures.is_empty());
    let (_folder, other) = new_store();
    assert!(other.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_holds_the_versions(&other);
}

fn assert_passes_on_the_versions(store: &Store) {
    assert_holds_the_versions(store);
    assert_exports_the_versions(store);
    assert_pushes_the_versions(store);
}

#[test]
fn the_first_bundle_opens_and_is_exported_again() {
    let bundle = open(fixture("frozen/bundle-1.irb"));
    assert_holds_the_versions(&bundle);
    assert_exports_the_versions(&bundle);
}

#[test]
fn the_first_bundle_feeds_a_new_store() {
    let bundle = open(fixture("frozen/bundle-1.irb"));
    let (_folder, store) = new_store();
    for version in bundle.list("").flat_map(Result::unwrap) {
        let module = bundle.get(&version.name, Select::Number(version.number)).unwrap();
        let number = store.put(&version.name, &module).unwrap().version.number;
        for tag in &version.tags {
            store.tag(&version.name, Select::Number(number), tag).unwrap();
        }
    }
    store.compact(Duration::ZERO).unwrap();
    assert_passes_on_the_versions(&store);
}

#[test]
fn the_first_store_keeps_its_version_until_it_gets_a_new_module() {
    let copy = first_store();
    let store = open(&copy);
    assert_passes_on_the_versions(&store);
    assert!(store.cached(Key::new("frozen 1").with("input")).is_some());
    let tint = store.get("tint", Select::Latest).unwrap();
    store.put("another name", &tint).unwrap();
    drop(store);
    assert_eq!(marker(&copy), "irmod store, format 1\n");

    open(&copy).put("new", &module(1)).unwrap();
    assert_eq!(marker(&copy), "irmod store, format 2\n");
    assert_eq!(seeds(&open(&copy), "new"), [(1, 1)]);

    // What stops the first release's repair must outlast, and not disturb, this one's.
    fs::write(copy.path().join("index.sqlite"), "damaged").unwrap();
    open(&copy).repair().unwrap();
    assert_sound(&open(&copy));
    assert!(copy.path().join(format!("packs/{:032}.pack", 0)).is_dir());
}

#[test]
fn the_first_store_is_compacted_collected_and_repaired_with_the_same_digests() {
    let copy = first_store();
    let store = open(&copy);
    let packs = files(copy.path().join("packs"));
    store.compact(Duration::ZERO).unwrap();
    assert!(files(copy.path().join("packs")) != packs);
    assert_eq!(marker(&copy), "irmod store, format 2\n");
    assert_passes_on_the_versions(&store);
    store.collect(Collect::default().max_bytes(0)).unwrap();
    store.repair().unwrap();
    assert_holds_the_versions(&store);
}

#[test]
fn the_first_store_opens_and_takes_more() {
    let copy = first_store();
    let store = open(&copy);
    assert_holds_the_versions(&store);
    let entry = store.cached(Key::new("frozen 1").with("input")).unwrap();
    assert_eq!(*Blob::of(&entry).unwrap(), *b"cached bytes");
    assert_eq!(store.put("blur", &module(1)).unwrap().version.number, 4, "the third was removed");
}

#[test]
fn the_first_remote_can_be_pulled() {
    let (copy, folder) = (folder_of(&files(fixture("frozen/remote-1"))), scratch());
    let remote = remote_at(&copy);
    let store = strict().remote(remote.clone()).open(&folder).unwrap();
    assert!(store.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_holds_the_versions(&store);
    assert!(store.cached(Key::new("frozen 1").with("input")).is_some());
    let original = first_store();
    assert_eq!(open(&original).push(&remote, &[]).unwrap().versions, 0);
    store.compact(Duration::ZERO).unwrap();
    assert_passes_on_the_versions(&store);
}

#[test]
fn the_first_remote_keeps_its_version_until_it_gets_a_new_module() {
    let copy = folder_of(&files(fixture("frozen/remote-1")));
    let marker = || fs::read_to_string(copy.path().join("irmod-remote")).unwrap();
    let (folder, remote) = (first_store(), remote_at(&copy));
    let store = open(&folder);
    assert_eq!(store.push(&remote, &[]).unwrap().versions, 0);
    assert_eq!(marker(), "irmod remote, format 1\n");
    store.put("new", &module(1)).unwrap();
    assert_eq!(store.push(&remote, &[]).unwrap().versions, 1);
    assert_eq!(marker(), "irmod remote, format 2\n");
}

#[test]
fn damage_that_hides_a_row_of_the_first_store_serves_nothing_old() {
    let sound = files(fixture("frozen/store-1"));
    let index = Path::new("index.sqlite");
    let places = sound[index].windows(4).enumerate().filter(|(_, bytes)| bytes == b"blur");
    let mut refusals = 0;
    for (at, _) in places {
        let mut damaged = sound.clone();
        // The row now sorts before those of its name.
        damaged.get_mut(index).unwrap()[at] = b'a';
        let copy = folder_of(&damaged);
        let store = open(&copy);
        let get = || store.get("blur", Select::Latest).map(|module| module.digest().unwrap());
        let mut answers = vec![get()];
        // Many gets are checked in another way than a few, and a change copies each latest version.
        (0..40).for_each(|_| drop(store.get("tint", Select::Latest)));
        answers.push(get());
        drop(store.put("other", &module(1)));
        answers.push(get());
        refusals += answers.iter().filter(|answer| answer.is_err()).count();
        store.repair().unwrap();
        answers.push(Ok(get().unwrap()));
        for digest in answers.into_iter().flatten() {
            assert_eq!(format!("{digest:.16}"), "1b9878888cf98223", "at {at}");
        }
    }
    assert!(refusals > 0);
}
