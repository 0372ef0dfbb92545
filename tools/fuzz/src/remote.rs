//! A remote in a folder, with its hashes put right: the records of a name, and a folder's listings.

use std::fs;
use std::path::{Path, PathBuf};

use irmod::fileset::{Exclude, FileSet};
use irmod::module::Binding;
use irmod::store::{FOLDER_DIALECT, Item, Remote, Select, Transfer};
use irmod::{Builder, Encoding, Module, Table};

use crate::store::open;
use crate::{REGISTRY, scratch, split};

const SEPARATOR: &[u8] = b"<&>";
const NAME: &str = "a";
/// In a listing, this and a byte stand for the digest of the file or earlier listing of that number.
const DIGEST_MARK: &[u8] = b"<#>";

fn files() -> Vec<Module> {
    ["one", "two"].map(|text| Module::opaque(text.as_bytes().to_vec()).unwrap()).into()
}

fn remote_at(folder: &Path) -> Remote {
    Remote::new(&format!("file://{}", folder.display())).unwrap()
}

fn records_folder(remote: &Path) -> PathBuf {
    remote.join("names").join(blake3::hash(NAME.as_bytes()).to_hex().as_str())
}

/// A record's hash, and the name that it is for.
const RECORD_START: usize = 32 + 1 + NAME.len();

/// `records` are what follows the name in each.
fn write_remote(folder: &Path, modules: &[Module], records: &[&[u8]]) -> Remote {
    fs::create_dir_all(folder.join("modules")).unwrap();
    fs::create_dir_all(records_folder(folder)).unwrap();
    fs::write(folder.join("irmod-remote"), "irmod remote, format 2\n").unwrap();
    for module in modules {
        let path = folder.join(format!("modules/{}.irm", module.digest().unwrap()));
        fs::write(path, module.to_bytes(Encoding::Plain).unwrap()).unwrap();
    }
    for (record, position) in records.iter().zip(1..) {
        let body = [&[NAME.len() as u8], NAME.as_bytes(), record].concat();
        let path = records_folder(folder).join(format!("{position:010}"));
        fs::write(path, [blake3::hash(&body).as_bytes(), &body[..]].concat()).unwrap();
    }
    remote_at(folder)
}

fn is_whole(transfer: irmod::Result<Transfer>) -> bool {
    transfer.is_ok_and(|transfer| transfer.failures.is_empty())
}

/// The records that two machines leave, which put and tag without hearing of each other.
pub fn record_seeds() -> Vec<Vec<u8>> {
    let folder = scratch();
    let remote = folder.path().join("remote");
    let files = files();
    for (machine, versions) in [("first", [0, 1, 0]), ("second", [1, 0, 1])] {
        let store = open(&folder.path().join(machine)).unwrap();
        for version in versions {
            store.put(NAME, &files[version]).unwrap();
            store.tag(NAME, Select::Latest, machine).unwrap();
            assert!(is_whole(store.push(&remote_at(&remote), &[])));
        }
    }
    let entries = walkdir::WalkDir::new(records_folder(&remote)).min_depth(1).sort_by_file_name();
    let read = |path: &Path| fs::read(path).unwrap().split_off(RECORD_START);
    let records: Vec<_> = entries.into_iter().map(|entry| read(entry.unwrap().path())).collect();
    (1..=records.len()).map(|count| records[..count].join(SEPARATOR)).collect()
}

/// Pulls these records into a store that has a version of its own, and pushes that.
pub fn records(input: &[u8]) {
    let folder = scratch();
    let files = files();
    let records = split(input, SEPARATOR);
    let remote = write_remote(&folder.path().join("remote"), &files, &records);
    let store = open(&folder.path().join("store")).unwrap();
    store.put(NAME, &files[1]).unwrap();
    let pulled = store.pull(&remote, &[]);
    assert!(store.verify().unwrap().damage.is_empty());
    for version in store.log(NAME).unwrap() {
        store.get(NAME, Select::Number(version.number)).unwrap();
    }
    if is_whole(pulled) && is_whole(store.push(&remote, &[])) {
        let count = store.log(NAME).unwrap().len();
        assert!(is_whole(store.pull(&remote, &[])));
        assert_eq!(store.log(NAME).unwrap().len(), count, "a pull after a push brings nothing");
    }
}

/// A folder with one listing, and one with a listing of two others.
pub fn listing_seeds() -> Vec<Vec<u8>> {
    [
        &b"\0\x02\x03b/c\x01\x01d\x01<#>\0<#>\x01"[..],
        b"\0\x01\x01b\x01<#>\0<&>\0\x01\x03c/d\x01<#>\x01<&>\x01\x02\x01b\0\x03c/d\0<#>\x02<#>\x03",
    ]
    .map(|seed| {
        assert!(read_folder(seed), "a seed is sound");
        seed.to_vec()
    })
    .into()
}

fn listing_of(piece: &[u8], earlier: &[Module]) -> Module {
    let parts = split(piece, DIGEST_MARK);
    let mut bytes = parts[0].to_vec();
    for (&number, rest) in parts[1..].iter().filter_map(|part| part.split_first()) {
        bytes.extend(earlier[usize::from(number) % earlier.len()].digest().unwrap().as_bytes());
        bytes.extend(rest);
    }
    let table = Table::empty(FOLDER_DIALECT);
    let mut builder = Builder::new(&table);
    builder.attach("listing", Binding::Independent, bytes);
    builder.finish().unwrap()
}

/// Pulls a folder that has these listings, the last being its root, and writes it out in each way.
pub fn listings(input: &[u8]) {
    read_folder(input);
}

/// Whether it could be written.
fn read_folder(input: &[u8]) -> bool {
    let mut modules = files();
    for piece in split(input, SEPARATOR) {
        modules.push(listing_of(piece, &modules));
    }
    let root = modules.last().unwrap().digest().unwrap();
    let record = [&[0, 1][..], root.as_bytes(), &[0; 16], &[1, 0]].concat();
    let scratch = scratch();
    let remote = write_remote(&scratch.path().join("remote"), &modules, &[&record]);
    let store = open(&scratch.path().join("store")).unwrap();
    let _ = store.pull(&remote, &[]);
    let is_sound = store.verify().unwrap().damage.is_empty();
    let Ok(Item::Folder(folder)) = store.get_item(NAME, Select::Latest) else { return false };
    let _ = folder.item("c/d");
    let Ok(files) = folder.files() else {
        assert!(!is_sound, "a folder that cannot be listed is damage");
        return false;
    };
    let _ = store.export_version(scratch.path().join("a.irb"), NAME, Select::Latest);

    let outer = scratch.path().join("outer");
    let is_written = files.write(&REGISTRY, outer.join("inner")).is_ok();
    if is_written && files.files().len() > 0 {
        let written = FileSet::on_disk(outer.join("inner"), &Exclude::default()).unwrap();
        assert!(written.files().map(|it| it.name()).eq(files.files().map(|it| it.name())));
    }
    let mut beside = fs::read_dir(&outer).into_iter().flatten().flatten();
    assert!(beside.all(|entry| entry.file_name() == "inner"), "a file is outside its folder");
    is_written
}
