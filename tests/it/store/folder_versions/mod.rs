//! A folder as one version.

mod commands;
mod crashes;
mod damage;
mod model;
pub(super) mod remotes;

use std::time::Duration;

use irmod::fileset::{Content, Exclude, FileSet, Source};
use irmod::store::{Collect, Item, Put};
use irmod::{ErrorKind, Registry};

use super::*;
use crate::support::folders::{Files, files_of, mixed_build, read_folder, write_folder};

struct InMemory(Vec<Vec<u8>>);

impl Source for InMemory {
    fn read(&self, index: usize) -> irmod::Result<Content> {
        Ok(Content::Bytes(self.0[index].clone().into()))
    }
}

fn set_of(files: &Files) -> FileSet<'static> {
    FileSet::new("memory", files.keys().cloned(), InMemory(files.values().cloned().collect()))
}

fn put(store: &Store, name: &str, files: &Files) -> Put {
    store.put_file_set(name, &set_of(files)).unwrap()
}

fn contents(set: &FileSet<'_>) -> irmod::Result<Files> {
    let registry = Registry::new();
    let mut files = Files::new();
    for file in set.files() {
        files.insert(file.stored_name()?.to_owned(), file.bytes(&registry)?.into());
    }
    Ok(files)
}

fn try_get(store: &Store, reference: &str) -> irmod::Result<Files> {
    contents(&store.get_item_reference(reference)?.into_folder()?.files()?)
}

fn get(store: &Store, reference: &str) -> Files {
    try_get(store, reference).unwrap()
}

/// The bytes in `module(seed)`, so that [`spoil`] finds them.
fn content(seed: u64) -> Vec<u8> {
    Blob::of(&module(seed)).unwrap().to_vec()
}

fn path_of(seed: u64) -> String {
    format!("{}/{seed}.bin", seed % 7)
}

/// A file for each seed. With more than 256, the listing is a tree.
fn build(seeds: std::ops::Range<u64>) -> Files {
    seeds.map(|seed| (path_of(seed), content(seed))).collect()
}

fn modules(store: &Store) -> u64 {
    store.stats().unwrap().modules
}

fn collect(store: &Store) -> u64 {
    store.collect(Collect::default().max_bytes(0)).unwrap().bytes
}

#[test]
fn every_kind_of_file_comes_back_byte_for_byte_also_once_compacted() {
    let ((_folder, store), work) = (new_store(), scratch());
    write_folder(&work.path().join("in"), &mixed_build());
    let set = FileSet::on_disk(work.path().join("in"), &Exclude::default()).unwrap();
    assert!(store.put_file_set("game", &set).unwrap().is_new);
    assert!(!put(&store, "game", &mixed_build()).is_new);
    assert_eq!(modules(&store), 8, "seven distinct files, and the listing");

    store.compact(Duration::ZERO).unwrap();
    assert!(!put(&store, "game", &mixed_build()).is_new);
    let files = store.get_folder("game", Select::Latest).unwrap().files().unwrap();
    files.write(&Registry::new(), work.path().join("out")).unwrap();
    assert_eq!(read_folder(&work.path().join("out")), mixed_build());
    assert_eq!(store.get_reference("game@1/blur.spv").unwrap().header().dialect, "spirv");
    assert_sound(&store);
}

#[test]
fn a_folders_digest_never_changes() {
    let (_folder, store) = new_store();
    let digests = [build(0..0), build(0..1000)].map(|it| put(&store, "a", &it).version.digest);
    assert_eq!(
        digests.map(|digest| format!("{digest:.16}")),
        ["3cd9a02ca2f6c3ac", "920e9af4e2c9559e"]
    );
    assert_eq!(get(&store, "a@1"), Files::new());
}

#[test]
fn a_path_names_a_file_or_a_folder_and_nothing_that_only_starts_so() {
    let (_folder, store) = new_store();
    let mut files = build(0..2000);
    files.extend(files_of([("3.txt", "a"), ("30/a@2x.png", "b")]));
    put(&store, "user@host/game", &files);
    let folder = store.get_folder("user@host/game", Select::Latest).unwrap();
    for (path, bytes) in &files {
        let Item::File(file) = folder.item(path).unwrap() else { panic!("{path}") };
        assert_eq!(file.opaque_bytes().unwrap().unwrap(), bytes);
    }
    let within = files.iter().filter_map(|(it, bytes)| Some((it.strip_prefix("3/")?, bytes)));
    let within: Files = within.map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect();
    assert_eq!(get(&store, "user@host/game@1/3"), within);
    assert_eq!(get(&store, "user@host/game@latest/30/"), files_of([("a@2x.png", "b")]));
    assert!(store.get_reference("user@host/game@1/30/a@2x.png").is_ok());
    for path in ["3/3", "!", "z", "../3.txt"] {
        assert_eq!(folder.item(path).unwrap_err().kind(), ErrorKind::NotFound, "{path}");
    }
}

#[test]
fn a_folder_is_never_given_as_a_module_nor_a_module_as_a_folder() {
    let (_folder, store) = new_store();
    put(&store, "a", &build(0..2));
    store.put("a", &module(1)).unwrap();
    let first = Select::Number(1);
    for error in [store.get("a", first), store.snapshot().unwrap().get("a", first)] {
        assert_eq!(
            error.unwrap_err().to_string(),
            "store:a@1: this is a folder, and not one module"
        );
    }
    let error = store.get_folder("a", Select::Latest).unwrap_err();
    assert_eq!(error.to_string(), "store:a@2: this is not a folder");
}

#[test]
fn a_small_change_adds_little() {
    let (folder, store) = new_store();
    let mut files = build(0..12_000);
    put(&store, "game", &files);
    let (modules_before, bytes_before) = (modules(&store), disk_bytes(folder.path().join("packs")));
    files.insert(path_of(5000), content(20_000));
    files.insert("3/added".into(), content(20_001));
    files.remove(&path_of(76));
    put(&store, "game", &files);
    assert!(modules(&store) - modules_before < 14);
    assert!(disk_bytes(folder.path().join("packs")) - bytes_before < 40_000);
    assert_eq!(get(&store, "game"), files);
}

#[test]
fn a_file_stays_while_anything_uses_it_and_no_longer() {
    let (folder, store) = new_store();
    let shared = Module::opaque(content(1)).unwrap();
    store.insert(&[(key(1), shared.clone())]).unwrap();
    store.put("one", &Module::opaque(content(2)).unwrap()).unwrap();
    put(&store, "game", &build(0..400));
    put(&store, "game", &build(300..600));
    assert!(store.stats().unwrap().cache_bytes < 400, "only the entry's rows count");
    store.remove_all("one").unwrap();
    collect(&store);
    assert_eq!(get(&store, "game@1"), build(0..400));

    store.put("one", &shared).unwrap();
    let rule = Collect::default().keep_versions(1);
    let foreseen = store.collect(rule.dry_run(true)).unwrap().bytes;
    assert_eq!(get(&store, "game@1"), build(0..400));
    assert_eq!(store.collect(rule).unwrap().bytes, foreseen);
    assert!(foreseen > 299 * 100);
    assert_eq!(get(&store, "game"), build(300..600));

    store.remove_all("game").unwrap();
    collect(&store);
    assert_eq!(modules(&store), 1);
    assert!(disk_bytes(folder.path().join("packs")) < 1000);
    assert_sound(&store);
}

#[test]
fn a_collection_spares_the_files_of_a_put_that_is_under_way() {
    let (folder, store) = new_store();
    let (options, warnings) = listening();
    let other = options.open(&folder).unwrap();
    let batch = store.batch();
    batch.put_file_set("game", &set_of(&build(0..300))).unwrap();
    collect(&other);
    assert!(warnings.lock().unwrap()[0].contains("a folder is being put"));
    assert_eq!(other.list("").count(), 0);
    batch.commit().unwrap();
    assert_eq!(get(&other, "game"), build(0..300));

    let before = modules(&store);
    store.batch().put_file_set("game", &set_of(&build(300..600))).unwrap();
    collect(&store);
    assert_eq!(modules(&store), before);
}

#[test]
fn a_file_that_cannot_be_read_or_named_stops_the_put() {
    struct Failing;
    impl Source for Failing {
        fn read(&self, index: usize) -> irmod::Result<Content> {
            let denied = std::io::Error::from(std::io::ErrorKind::PermissionDenied);
            if index == 1 { Err(denied.into()) } else { Ok(Content::Bytes(content(1).into())) }
        }
    }
    let (_folder, store) = new_store();
    let error = |names: [&str; 2]| {
        let set = FileSet::new("in", names.map(String::from), Failing);
        store.put_file_set("game", &set).unwrap_err().to_string()
    };
    assert!(error(["a", "b"]).starts_with("in/b: "));
    assert_eq!(error(["a", "a"]), "in/a: two files have this name");
    assert_eq!(store.list("").count(), 0);
}

#[test]
fn a_name_that_leads_out_of_the_folder_is_never_written() {
    let ((_folder, store), work) = (new_store(), scratch());
    put(&store, "game", &files_of([("../outside", "a"), ("inside", "b")]));
    let files = store.get_folder("game", Select::Latest).unwrap().files().unwrap();
    assert!(files.write(&Registry::new(), work.path().join("out")).is_err());
    assert_eq!(read_folder(work.path()), Files::new());
}

#[test]
fn a_store_of_the_first_release_takes_a_folder() {
    let folder = folder_of(&files(crate::support::fixture("frozen/store-1")));
    let store = open(&folder);
    collect(&store);
    put(&store, "a new name", &mixed_build());
    collect(&store);
    assert_eq!(get(&store, "a new name"), mixed_build());
    assert_sound(&store);
}

#[test]
fn compacting_leaves_alone_the_files_of_a_recent_folder() {
    let (_folder, store) = new_store();
    put(&store, "game", &mixed_build());
    assert_eq!(store.compact(Duration::from_secs(3600)).unwrap().compressed, 0);
    assert!(store.compact(Duration::ZERO).unwrap().compressed > 0);
}

#[test]
fn a_diff_opens_no_file_that_is_equal() {
    let (folder, store) = new_store();
    let mut files = mixed_build();
    files.remove("damaged.spv");
    files.extend([("a.json".into(), content(1)), ("b.irm".into(), content(2))]);
    put(&store, "game", &files);
    files.insert("added.spv".into(), files["blur.spv"].clone());
    put(&store, "game", &files);
    drop(store);
    spoil(&folder, 1);
    spoil(&folder, 2);

    let store = open(&folder);
    let files_of = |number| store.get_folder("game", Select::Number(number)).unwrap().files();
    let [old, new] = [1, 2].map(|number| files_of(number).unwrap());
    let registry = Registry::new();
    let diff = irmod::compat::module::Differ::new(&registry).report_sets(&old, &new, |_, _| {});
    let diff = diff.unwrap();
    assert_eq!((diff.report.findings.len(), diff.failures.len()), (1, 0));
}

#[test]
fn an_open_store_in_a_folder_is_left_out_and_never_read() {
    let folder = scratch();
    let (path, files) = (folder.path().join("store"), files_of([("a", "1"), ("store.txt", "2")]));
    write_folder(folder.path(), &files);
    open(&path).put("first", &module(1)).unwrap();
    let list = || FileSet::on_disk(&folder, &Exclude::default()).unwrap();
    let listed_while_closed = list();
    assert!(listed_while_closed.file("store/index.sqlite").is_some());

    let store = open(&path);
    for set in [listed_while_closed, list()] {
        store.put_file_set("build", &set).unwrap();
        assert_eq!(try_get(&store, "build").unwrap(), files);
    }
    assert_eq!(contents(&list()).unwrap(), files);
    let error = set_of(&files).write(&Registry::new(), &folder).unwrap_err();
    assert!(error.message().contains("store that is open"), "{error}");
}
