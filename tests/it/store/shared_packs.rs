//! What `compact` makes of many similar modules.

use std::time::Duration;

use irmod::Registry;
use irmod::store::Collect;

use super::*;
use crate::support::folders::{Files, in_memory, mixed_build};
use crate::support::permutations::permutations;

fn put(store: &Store, files: &Files) {
    let batch = store.batch();
    for (name, file) in files {
        batch.put(name, &Registry::new().read(file.clone()).unwrap()).unwrap();
    }
    batch.commit().unwrap();
}

fn compacted(files: &Files) -> (TempDir, Store) {
    let (folder, store) = new_store();
    put(&store, files);
    assert_eq!(store.compact(Duration::ZERO).unwrap().compressed, files.len() as u64);
    (folder, store)
}

fn native(store: &Store, name: &str) -> irmod::Result<Vec<u8>> {
    Registry::new().to_native(&store.get(name, Select::Latest)?)
}

#[track_caller]
fn assert_has(store: &Store, files: &Files) {
    for (name, file) in files {
        assert!(native(store, name).unwrap() == *file, "{name}");
    }
    assert_sound(store);
}

fn pack_sizes(folder: &TempDir) -> Vec<usize> {
    files(folder.path().join("packs")).values().map(Vec::len).collect()
}

/// Compressed alone, each module takes over 500 bytes.
#[track_caller]
fn assert_shared(folder: &TempDir, modules: usize) {
    let most_bytes = 1500 + 100 * modules;
    let sizes = pack_sizes(folder);
    assert!(matches!(sizes[..], [size] if size < most_bytes), "{sizes:?}");
}

#[test]
fn permutations_share_a_pack_even_if_they_are_compacted_a_few_at_a_time() {
    let (folder, store) = compacted(&permutations(0..40));
    assert_shared(&folder, 40);
    put(&store, &permutations(40..43));
    assert_eq!(store.compact(Duration::ZERO).unwrap().compressed, 3);
    assert_shared(&folder, 43);
    assert_has(&open(&folder), &permutations(0..43));

    let before = files(folder.path().join("packs"));
    put(&store, &permutations(0..43));
    assert_eq!(store.compact(Duration::ZERO).unwrap().compressed, 0);
    assert!(files(folder.path().join("packs")) == before);
}

#[test]
fn what_is_left_after_a_removal_is_still_shared() {
    let (folder, store) = compacted(&permutations(0..60));
    let remove = |numbers| {
        permutations(numbers).keys().for_each(|name| drop(store.remove_all(name).unwrap()));
        store.collect(Collect::default()).unwrap();
    };
    remove(0..20);
    assert_shared(&folder, 40);
    assert_has(&store, &permutations(20..60));
    remove(20..58);
    assert!(store.get("blur0058.spv", Select::Latest).unwrap().is_compressed());
    assert_has(&store, &permutations(58..60));
    remove(58..60);
    assert!(pack_sizes(&folder).is_empty());
}

#[test]
fn small_packs_merge_around_a_shared_one() {
    let (folder, store) = compacted(&permutations(0..20));
    let (path, bytes) = files(folder.path().join("packs")).pop_first().unwrap();
    (0..20).for_each(|seed| drop(store.put("other", &module(seed)).unwrap()));
    let packs = files(folder.path().join("packs"));
    assert!(packs.len() < 10 && packs[&path] == bytes);
}

#[test]
fn a_folder_of_every_kind_of_file_is_shared_and_put_again() {
    let build: Files = mixed_build().into_iter().chain(permutations(0..30)).collect();
    let (folder, store) = new_store();
    store.put_file_set("game", &in_memory(&build)).unwrap();
    store.compact(Duration::ZERO).unwrap();
    let before = files(folder.path().join("packs"));
    store.put_file_set("again", &in_memory(&build)).unwrap();
    assert!(files(folder.path().join("packs")) == before);
    let set = store.get_folder("again", Select::Latest).unwrap().files().unwrap();
    assert!(set.files().map(|file| file.bytes(&Registry::new()).unwrap()).eq(build.values()));
    assert_sound(&store);
}

#[test]
fn a_lost_index_is_made_again_from_a_shared_pack() {
    let (folder, store) = compacted(&permutations(0..20));
    drop(store);
    let mut kept = files(&folder);
    kept.retain(|path, _| !path.to_str().unwrap().starts_with("index.sqlite"));
    kept.insert("index.sqlite".into(), b"lost".into());
    let folder = folder_of(&kept);
    let store = Options::new().open(&folder).unwrap();
    let recovered = store.repair().unwrap().recovered;
    let mut found: Vec<_> = recovered.iter().map(|name| native(&store, name).unwrap()).collect();
    let mut expected: Vec<_> = permutations(0..20).into_values().collect();
    found.sort();
    expected.sort();
    assert!(found == expected);
    assert_eq!(store.compact(Duration::ZERO).unwrap().compressed, 0);
    assert_shared(&folder, 20);
}

#[test]
fn damage_is_found_gives_no_wrong_module_and_is_mended_by_a_put() {
    let shaders = permutations(0..16);
    let (folder, store) = compacted(&shaders);
    drop(store);
    let sound = files(&folder);
    let (path, pack) = sound.iter().find(|(path, _)| path.starts_with("packs")).unwrap();
    // The last few bytes may be padding.
    for at in [8, 12].into_iter().chain((0..pack.len() - shaders.len()).step_by(97)) {
        let mut damaged = sound.clone();
        damaged.get_mut(path).unwrap()[at] ^= 1;
        let folder = folder_of(&damaged);
        let store = Options::new().open(&folder).unwrap();
        for (name, file) in &shaders {
            assert!(native(&store, name).ok().is_none_or(|found| found == *file), "{at}");
        }
        assert!(!store.verify().unwrap().damage.is_empty(), "{at}");
        if at % 2 == 0 {
            store.repair().unwrap();
            assert_sound(&store);
        }
        put(&store, &shaders);
        store.repair().unwrap();
        assert_has(&store, &shaders);
    }
}
