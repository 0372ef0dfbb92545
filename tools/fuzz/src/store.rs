//! Packs, with their hashes put right.

use std::fs;
use std::path::Path;
use std::time::Duration;

use irmod::store::{Options, Select};
use irmod::{Module, Store};

use crate::{REGISTRY, scratch, seeds};

pub(crate) fn open(path: &Path) -> irmod::Result<Store> {
    Options::new().registry(REGISTRY.clone()).open(path)
}

pub(crate) fn store_with(folder: &Path, modules: &[Module]) -> Store {
    let store = open(folder).unwrap();
    let batch = store.batch().tagged("first").unwrap();
    for (module, name) in modules.iter().zip(["a/one", "a/two"]) {
        batch.put(name, module).unwrap();
    }
    batch.commit().unwrap();
    store
}

/// Inputs for [`pack`].
pub fn pack_seeds() -> Vec<Vec<u8>> {
    let seed = |(modules, is_cold): (&[Module], &bool)| {
        let folder = scratch();
        let store = store_with(folder.path(), modules);
        if *is_cold {
            store.compact(Duration::ZERO).unwrap();
        }
        let mut packs = fs::read_dir(folder.path().join("packs")).unwrap();
        fs::read(packs.next().unwrap().unwrap().path()).unwrap()
    };
    seeds::modules().chunks(2).zip([false, true].iter().cycle()).map(seed).collect()
}

/// Repairs a store that has this pack and has lost its index. The store is then sound.
pub fn pack(input: &[u8]) {
    let Some(count) = input.get(12..).and_then(<[u8]>::first_chunk) else { return };
    let head = input.get(..24 + 40 * u32::from_le_bytes(*count) as usize).unwrap_or(input);
    let name = format!("packs/{}.pack", &blake3::hash(head).to_hex()[..32]);
    let folder = scratch();
    drop(open(folder.path()).unwrap());
    fs::write(folder.path().join("index.sqlite"), "lost").unwrap();
    fs::create_dir_all(folder.path().join("packs")).unwrap();
    fs::write(folder.path().join(name), input).unwrap();

    let store = open(folder.path()).unwrap();
    for name in store.repair().unwrap().recovered {
        store.get(&name, Select::Latest).unwrap().verify().unwrap();
    }
    store.compact(Duration::MAX).unwrap();
    assert!(store.verify().unwrap().damage.is_empty());
}
