//! What the first release wrote, which every later one must open. Nothing may rewrite these files.

use irmod::store::Remote;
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

#[test]
fn the_first_bundle_opens() {
    assert_holds_the_versions(&open(fixture("frozen/bundle-1.irb")));
}

#[test]
fn the_first_store_opens_and_takes_more() {
    let copy = folder_of(&files(fixture("frozen/store-1")));
    let store = open(&copy);
    assert_holds_the_versions(&store);
    let entry = store.cached(Key::new("frozen 1").with("input")).unwrap();
    assert_eq!(*Blob::of(&entry).unwrap(), *b"cached bytes");
    assert_eq!(store.put("blur", &module(1)).unwrap().version.number, 4, "the third was removed");
}

#[test]
fn the_first_remote_can_be_pulled() {
    let (copy, folder) = (folder_of(&files(fixture("frozen/remote-1"))), scratch());
    let remote = Remote::new(&super::remotes::url_of(copy.path())).unwrap();
    let store = strict().remote(remote.clone()).open(&folder).unwrap();
    assert!(store.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_holds_the_versions(&store);
    assert!(store.cached(Key::new("frozen 1").with("input")).is_some());
    let original = folder_of(&files(fixture("frozen/store-1")));
    assert_eq!(open(&original).push(&remote, &[]).unwrap().versions, 0);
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
