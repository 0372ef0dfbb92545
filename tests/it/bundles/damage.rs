use irmod::bundle::{Outline, Select};

use super::*;
use crate::support::folders::files_of;
use crate::support::irb::Pieces;

/// A patch between these changes, renumbers, renames, adds and removes.
fn old_and_new() -> (Files, Files) {
    let mut old = files_of([("folder/kept", "1"), ("folder/renamed", "2"), ("gone", "3")]);
    let mut new = files_of([("folder/kept", "1"), ("moved/renamed", "2"), ("z", "4")]);
    old.insert("a.spv".into(), shader(1, 30, false));
    new.insert("a.spv".into(), shader(1, 30, true));
    (old, new)
}

fn flips(sound: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..sound.len()).flat_map(|at| {
        let mut flipped = sound.to_vec();
        flipped[at] ^= 1 << (at % 8);
        [flipped, sound[..at].to_vec()]
    })
}

/// Whatever is read is right, and the damage is found.
fn assert_found(damaged: Result<Bundle>, files: &Files) {
    let Ok(bundle) = damaged else { return };
    for (name, bytes) in files {
        match bundle.read(name) {
            Ok(read) => assert_eq!(read, *bytes),
            Err(error) => assert_ne!(error.kind(), irmod::ErrorKind::NotFound),
        }
    }
    assert!(!is_sound(&bundle));
}

#[test]
fn any_flipped_bit_or_cut_is_found_and_gives_no_wrong_file() {
    let (old, new) = old_and_new();
    let base = pack(&old);
    let sound_base = open(&base).unwrap();
    let patch = patch(&sound_base, &new);
    for damaged in flips(&base) {
        assert_found(open(&damaged), &old);
        assert_found(open(&damaged).and_then(|base| apply(&base, &patch)), &new);
    }
    for damaged in flips(&patch) {
        assert_found(apply(&sound_base, &damaged), &new);
        assert!(Outline::read_checked(Input::bytes(damaged)).is_err());
    }
}

/// Uses all of a bundle. If it then verifies, it holds the files.
fn exercise(bundle: Result<Bundle>, files: &Files) {
    let Ok(bundle) = bundle else { return };
    let _ = (bundle.list("").count(), FileSet::of_bundle(&bundle));
    let read = |name: &String| {
        let _ = bundle.get(name, Select::Latest);
        Some((name.clone(), bundle.read(name).ok()?))
    };
    let found: Files = files.keys().filter_map(read).collect();
    assert!(!is_sound(&bundle) || found == *files);
}

#[test]
fn damage_with_the_checksums_put_right_causes_no_panic_and_does_not_verify() {
    let (old, new) = old_and_new();
    let base = Pieces::of(&pack(&old));
    let sound_base = open(&base.assemble()).unwrap();
    let patch = Pieces::of(&patch(&sound_base, &new));
    assert_holds(&apply(&sound_base, &patch.assemble()).unwrap(), &new);
    base.variants().for_each(|damaged| exercise(open(&damaged), &old));
    patch.variants().for_each(|damaged| exercise(apply(&sound_base, &damaged), &new));
}
