//! Bundles and packs, each with its hashes put right.

use std::fs;
use std::path::Path;
use std::time::Duration;

use irmod::store::{Export, Options, Select};
use irmod::{Module, Store};

use crate::{REGISTRY, modules, scratch, seeds, split};

const SEPARATOR: &[u8] = b"<%>";
const BUNDLE_HEADER: &[u8] = b"\x89IRB\r\n\x1a\n\x02\0\0\0";

// The kinds of part.
const MODULE: u8 = 0;
const GROUP: u8 = 2;
const PAGE: u8 = 3;

fn open(path: &Path) -> irmod::Result<Store> {
    Options::new().registry(REGISTRY.clone()).open(path)
}

fn store_with(folder: &Path, modules: &[Module]) -> Store {
    let store = open(folder).unwrap();
    let batch = store.batch().tagged("first").unwrap();
    for (module, name) in modules.iter().zip(["a/one", "a/two"]) {
        batch.put(name, module).unwrap();
    }
    batch.commit().unwrap();
    store
}

/// Inputs for [`bundle`].
pub fn bundle_seeds() -> Vec<Vec<u8>> {
    let seed = |modules: &[Module]| {
        let folder = scratch();
        let path = folder.path().join("bundle");
        store_with(&folder.path().join("store"), modules).export(&path, Export::default()).unwrap();
        let file = fs::read(path).unwrap();
        let input = parts_of(&file);
        assert!(read_bundle(&assemble(&input)), "a seed is sound");
        input
    };
    seeds::modules().chunks(2).map(seed).collect()
}

/// Each part as its row of the head without length and hash, and then its decompressed content.
fn parts_of(file: &[u8]) -> Vec<u8> {
    let (rest, trailer) = file.split_last_chunk::<36>().unwrap();
    let head_len = u32::from_le_bytes(*trailer.first_chunk().unwrap()) as usize;
    let (mut bodies, mut head) = rest[BUNDLE_HEADER.len()..].split_at(rest.len() - 12 - head_len);
    let mut pieces = Vec::new();
    while !head.is_empty() {
        let digits = head.split_off(..=head.iter().position(|&byte| byte < 0x80).unwrap()).unwrap();
        let len = digits.iter().rfold(0, |len, &byte| len << 7 | usize::from(byte & 0x7f));
        head = &head[32..];
        let row = head.split_off(..row_len(head).unwrap()).unwrap();
        let body = bodies.split_off(..len).unwrap();
        pieces.push(match row[0] {
            MODULE => [row, body].concat(),
            _ => [row, &zstd::decode_all(body).unwrap()].concat(),
        });
    }
    pieces.join(SEPARATOR)
}

fn row_len(row: &[u8]) -> Option<usize> {
    Some(match *row.first()? {
        GROUP => 2,
        PAGE => 2 + usize::from(*row.get(1)?),
        _ => 1,
    })
}

fn assemble(input: &[u8]) -> Vec<u8> {
    let (mut file, mut head) = (BUNDLE_HEADER.to_vec(), Vec::new());
    for piece in split(input, SEPARATOR) {
        let Some((row, content)) = row_len(piece).and_then(|len| piece.split_at_checked(len))
        else {
            head.extend(piece);
            continue;
        };
        let body = match row[0] {
            MODULE => content.to_vec(),
            _ => zstd::bulk::compress(content, -5).unwrap(),
        };
        head.extend([0, 7, 14].map(|shift| (body.len() >> shift) as u8 | 0x80));
        head.extend([&[0], &blake3::hash(&body).as_bytes()[..], row].concat());
        file.extend(body);
    }
    let len = (head.len() as u32).to_le_bytes();
    [&file[..], &head, &len, blake3::hash(&head).as_bytes()].concat()
}

/// Reads the bundle that has these parts.
pub fn bundle(input: &[u8]) {
    read_bundle(&assemble(input));
}

/// Whether the bundle is sound.
fn read_bundle(file: &[u8]) -> bool {
    let folder = scratch();
    let path = folder.path().join("bundle");
    fs::write(&path, file).unwrap();
    let Ok(store) = open(&path) else { return false };
    let _ = (store.stats(), store.get("a/one", Select::Latest));
    let is_sound = store.verify().is_ok_and(|verified| verified.damage.is_empty());
    for version in store.list("").flatten().flatten().take(4) {
        match store.get(&version.name, Select::Number(version.number)) {
            Ok(module) => modules::consume(&module),
            Err(error) => assert!(!is_sound, "{error}"),
        }
    }
    is_sound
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
