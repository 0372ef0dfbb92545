//! Fails, kills and cuts the power at every step that changes a store's files.
//!
//! SQLite's own writes count as one step here. `tests/it/store/crashes.rs` stops inside them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io};

use tempfile::TempDir;

use super::disk::{OBSERVER, Step};
use super::{Blob, Collect, Item, Key, Options, Select, Store};
use crate::error::{ErrorKind, Result};
use crate::fileset::{Content, File, FileSet, Source};
use crate::module::{Digest, Module};

/// The latest content of each name, as a seed. None if the name has no version.
type Names = BTreeMap<&'static str, Option<u8>>;

/// A change, and what it makes of which names.
type Action = (fn(&Store) -> Result<()>, &'static [(&'static str, Option<u8>)]);

fn module(seed: u8) -> Module {
    Blob::wrap(vec![seed; 3000])
}

fn key(seed: u8) -> Key {
    Key::new([seed])
}

fn cache(store: &Store, seeds: std::ops::Range<u8>) -> Result<()> {
    seeds.into_iter().try_for_each(|seed| store.insert(&[(key(seed), module(seed))]))
}

const SCRIPT: &[Action] = &[
    (|store| store.put("a", &module(1)).map(drop), &[("a", Some(1))]),
    (|store| cache(store, 2..4), &[]),
    // This relies on a pack that was written for the cache, and was never synced.
    (|store| store.put("b", &module(2)).map(drop), &[("b", Some(2))]),
    (
        |store| {
            let batch = store.batch();
            batch.put("a", &module(4))?;
            batch.put("c", &module(5))?;
            batch.commit().map(drop)
        },
        &[("a", Some(4)), ("c", Some(5))],
    ),
    // Enough to evict, which moves named versions too.
    (|store| cache(store, 6..9), &[]),
    (|store| store.remove_all("c").map(drop), &[("c", None)]),
    (|store| store.collect(Collect::default().keep_versions(1).max_bytes(0)).map(drop), &[]),
    (|store| store.compact(Duration::ZERO).map(drop), &[]),
];

fn open(path: &Path) -> Result<Store> {
    Options::new().cache_bytes(24_000).on_warning(|_| {}).open(path)
}

/// What a store must show: all that was acknowledged, and the change under way whole or not at all.
#[derive(Clone, Default)]
struct Promise {
    before: Names,
    after: Names,
}

/// Makes sure that a store keeps a promise, and is told whether the power was cut.
type Check = fn(&Path, &Promise, bool);

/// Runs a script until it fails, and keeps `promise` up to date.
fn play(path: &Path, script: &[Action], promise: &RefCell<Promise>) -> Result<()> {
    let names = Names::from(["a", "b", "c"].map(|name| (name, None)));
    promise.replace(Promise { before: names.clone(), after: names });
    let store = open(path)?;
    for (change, effects) in script {
        promise.borrow_mut().after.extend(effects.iter().copied());
        change(&store)?;
        let after = promise.borrow().after.clone();
        promise.borrow_mut().before = after;
    }
    Ok(())
}

fn latest(store: &Store, promise: &Promise) -> Names {
    let seed_of = |module: Result<Module>| Blob::of(&module.unwrap()).unwrap()[0];
    let seed_in = |file: File<'_>| seed_of(file.to_stored(&store.options.registry));
    let seed = |name| match store.get_item(name, Select::Latest) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Ok(Item::Folder(folder)) => Some(folder.files().unwrap().files().map(seed_in).sum()),
        item => Some(seed_of(item.and_then(Item::into_module))),
    };
    promise.before.keys().map(|&name| (name, seed(name))).collect()
}

/// Only a power cut may cost cache entries.
fn check(path: &Path, promise: &Promise, is_power_cut: bool) {
    let store = open(path).unwrap();
    let found = latest(&store, promise);
    assert!(found == promise.before || found == promise.after, "{found:?}");
    for damage in store.verify().unwrap().damage {
        assert!(is_power_cut && damage.versions.is_empty(), "{damage:?}");
    }
    for seed in 2..9 {
        let entry = store.get_or_insert_with(key(seed), || Result::<_>::Ok(module(seed))).unwrap();
        assert_eq!(Blob::of(&entry).unwrap()[0], seed);
    }
    store.collect(Collect::default().max_bytes(0)).unwrap();
    let packs = fs::read_dir(path.join("packs")).unwrap();
    let pack_files = packs.filter(|entry| entry.as_ref().unwrap().path().is_file());
    assert_eq!(pack_files.count() as u64, store.stats().unwrap().packs);
    assert_eq!(latest(&store, promise), found);
}

fn observing<T>(
    observer: impl FnMut(Step<'_>) -> io::Result<()> + 'static,
    work: impl FnOnce() -> T,
) -> T {
    OBSERVER.set(Some(Box::new(observer)));
    let result = work();
    OBSERVER.set(None);
    result
}

/// An observer that counts the steps, and finds the disk full at one of them.
fn fail_at(failing: u32, steps: Rc<RefCell<u32>>) -> impl FnMut(Step<'_>) -> io::Result<()> {
    move |_| match steps.replace_with(|count| *count + 1) == failing {
        true => Err(io::ErrorKind::StorageFull.into()),
        false => Ok(()),
    }
}

/// Plays the script on a copy of `start` once for each step that can fail, and counts the errors.
fn fail_each_step(start: &Files, script: &[Action], check: Check) -> u32 {
    let mut errors = 0;
    for failing in 0.. {
        let (scratch, promise) = (folder_of(start), RefCell::default());
        let steps = Rc::new(RefCell::new(0));
        let fail = fail_at(failing, steps.clone());
        if let Err(error) = observing(fail, || play(scratch.path(), script, &promise)) {
            assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::StorageFull), "{error}");
            errors += 1;
        }
        let before = promise.into_inner().before;
        check(scratch.path(), &Promise { after: before.clone(), before }, false);
        if *steps.borrow() <= failing {
            break;
        }
    }
    errors
}

#[test]
fn a_full_disk_at_any_step_is_an_error_that_publishes_nothing() {
    let errors = fail_each_step(&Files::new(), SCRIPT, check);
    assert!(errors > 40, "{errors}");
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn files(folder: &Path) -> Files {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.is_file() && !path.ends_with("index.sqlite-shm"));
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// The same files, by their paths in `folder`.
fn relative(files: Files, folder: &Path) -> Files {
    let strip = |(path, bytes): (PathBuf, _)| (path.strip_prefix(folder).unwrap().into(), bytes);
    files.into_iter().map(strip).collect()
}

fn folder_of(files: &Files) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn is_index(path: &Path) -> bool {
    path.file_name().unwrap().to_string_lossy().starts_with("index.sqlite")
}

/// Follows which changes the disk could still forget.
#[derive(Default)]
struct Disk {
    root: PathBuf,
    unsynced_content: BTreeSet<PathBuf>,
    /// Each with the file that had the name before, if one did.
    unsynced_names: BTreeMap<PathBuf, Option<Vec<u8>>>,
    synced_index: Files,
    has_just_synced_index: bool,
    /// What a crash could leave, what must then hold, and whether it was a power cut.
    outcomes: Vec<(Files, Promise, bool)>,
}

impl Disk {
    fn crash(&mut self, promise: &Promise) {
        let files = files(&self.root);
        if std::mem::take(&mut self.has_just_synced_index) {
            self.synced_index = files.clone();
            self.synced_index.retain(|path, _| is_index(path));
        }
        let mut torn = files.clone();
        torn.iter_mut()
            .filter(|(path, _)| self.unsynced_content.contains(*path))
            .for_each(|(_, bytes)| bytes.clear());
        let unnamed = self.with_renames_undone(&files, |_| true);
        // One folder may reach the disk before another.
        let only_packs_named =
            self.with_renames_undone(&files, |path| path.parent() == Some(&self.root));
        let mut rolled_back = unnamed.clone();
        if !self.synced_index.is_empty() {
            rolled_back.retain(|path, _| !is_index(path));
            rolled_back.extend(self.synced_index.clone());
        }
        for (files, is_power_cut) in [
            (files, false),
            (torn, true),
            (unnamed, true),
            (only_packs_named, true),
            (rolled_back, true),
        ] {
            if !self.outcomes.iter().any(|seen| seen.0 == files && seen.1.before == promise.before)
            {
                self.outcomes.push((files, promise.clone(), is_power_cut));
            }
        }
    }

    fn with_renames_undone(&self, files: &Files, is_undone: impl Fn(&Path) -> bool) -> Files {
        let mut files = files.clone();
        for (path, old) in self.unsynced_names.iter().filter(|(path, _)| is_undone(path)) {
            match old {
                Some(old) => files.insert(path.clone(), old.clone()),
                None => files.remove(path),
            };
        }
        files
    }

    fn apply(&mut self, step: Step<'_>) {
        match step {
            Step::Write(path) => drop(self.unsynced_content.insert(path.into())),
            Step::Sync(path) => {
                self.unsynced_content.remove(path);
                self.unsynced_names.retain(|file, _| file.parent() != Some(path));
            }
            Step::Rename(from, to) => {
                if self.unsynced_content.remove(from) {
                    self.unsynced_content.insert(to.into());
                }
                self.unsynced_names.entry(to.into()).or_insert_with(|| fs::read(to).ok());
            }
            Step::Remove(path) => drop(self.unsynced_content.remove(path)),
            Step::Commit { synced } => self.has_just_synced_index = synced,
        }
    }
}

/// Plays the script on a copy of `start`, checks all that a crash could leave, and counts those.
fn crash_at_each_step(start: &Files, script: &[Action], check: Check) -> usize {
    let scratch = folder_of(start);
    let disk = Rc::new(RefCell::new(Disk { root: scratch.path().into(), ..Disk::default() }));
    let promise = Rc::new(RefCell::new(Promise::default()));
    let (watched, promised) = (disk.clone(), promise.clone());
    let watch = move |step: Step<'_>| {
        watched.borrow_mut().crash(&promised.borrow());
        watched.borrow_mut().apply(step);
        Ok(())
    };
    observing(watch, || play(scratch.path(), script, &promise)).unwrap();
    disk.borrow_mut().crash(&promise.borrow());

    let outcomes = disk.take().outcomes;
    let count = outcomes.len();
    for (files, promise, is_power_cut) in outcomes {
        check(folder_of(&relative(files, scratch.path())).path(), &promise, is_power_cut);
    }
    count
}

#[test]
fn a_kill_or_a_power_cut_at_any_step_loses_nothing_that_was_acknowledged() {
    let outcomes = crash_at_each_step(&Files::new(), SCRIPT, check);
    assert!(outcomes > 60, "{outcomes}");
}

/// Files that hold the modules of these seeds, each named by its seed.
fn file_set(seeds: &'static [u8]) -> FileSet<'static> {
    struct Seeds(&'static [u8]);
    impl Source for Seeds {
        fn read(&self, index: usize) -> Result<Content> {
            Ok(Content::Module(module(self.0[index])))
        }
    }
    FileSet::new("seeds", seeds.iter().map(u8::to_string), Seeds(seeds))
}

/// A folder counts as the sum of its seeds.
const FOLDER_SCRIPT: &[Action] = &[
    (|store| cache(store, 2..4), &[]),
    // This relies on packs that were written for the cache, and were never synced.
    (|store| store.put_file_set("a", &file_set(&[1, 2, 3])).map(drop), &[("a", Some(6))]),
    (|store| store.put_file_set("a", &file_set(&[2, 3, 10])).map(drop), &[("a", Some(15))]),
    (|store| cache(store, 4..9), &[]),
    (|store| store.put_file_set("b", &file_set(&[1, 11])).map(drop), &[("b", Some(12))]),
    (|store| store.remove_all("b").map(drop), &[("b", None)]),
    (|store| store.collect(Collect::default().keep_versions(1).max_bytes(0)).map(drop), &[]),
    (|store| store.compact(Duration::ZERO).map(drop), &[]),
];

#[test]
fn a_full_disk_a_kill_or_a_power_cut_at_any_step_leaves_each_folder_whole() {
    let errors = fail_each_step(&Files::new(), FOLDER_SCRIPT, check);
    let outcomes = crash_at_each_step(&Files::new(), FOLDER_SCRIPT, check);
    assert!(errors > 40 && outcomes > 60, "{errors} {outcomes}");
}

/// Each way in which a store of version 1 can get its first new pack.
const FIRST_CHANGES: &[Action] = &[
    (|store| store.put("a", &module(1)).map(drop), &[("a", Some(1))]),
    (|store| cache(store, 2..3), &[]),
    (|store| store.compact(Duration::ZERO).map(drop), &[]),
];

fn first_store() -> Files {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("compat-fixtures/frozen/store-1");
    relative(files(&folder), &folder)
}

/// The name, number and digest of each version that the first store has, read from `path`.
fn first_versions(path: &Path) -> Vec<(String, u64, Digest)> {
    let store = open(path).unwrap();
    let mut found = Vec::new();
    for version in store.list("").flat_map(Result::unwrap).filter(|version| version.name != "a") {
        let module = store.get(&version.name, Select::Number(version.number)).unwrap();
        module.verify().unwrap();
        found.push((version.name, version.number, module.digest().unwrap()));
    }
    found
}

/// The first release's repair would delete a module of version 2 as damaged.
fn assert_marker_covers_the_modules(files: &Files) {
    let is_new = |bytes: &Vec<u8>| bytes.windows(9).any(|it| it == b"\x89IRM\r\n\x1a\n\x02");
    match &files[Path::new("irmod-store")][..] {
        b"irmod store, format 1\n" => assert!(!files.values().any(is_new)),
        marker => assert_eq!(marker, b"irmod store, format 2\n"),
    }
}

fn check_first_store(path: &Path, promise: &Promise, is_power_cut: bool) {
    static VERSIONS: LazyLock<Vec<(String, u64, Digest)>> =
        LazyLock::new(|| first_versions(folder_of(&first_store()).path()));
    assert_eq!(VERSIONS.len(), 6);
    assert_marker_covers_the_modules(&relative(files(path), path));
    assert_eq!(first_versions(path), *VERSIONS);
    check(path, promise, is_power_cut);
    assert_eq!(fs::read(path.join("irmod-store")).unwrap(), b"irmod store, format 2\n");
    assert_eq!(first_versions(path), *VERSIONS);
}

#[test]
fn a_full_disk_at_any_step_of_raising_a_stores_version_loses_nothing() {
    for script in FIRST_CHANGES.chunks(1) {
        let errors = fail_each_step(&first_store(), script, check_first_store);
        assert!(errors > 6, "{errors}");
    }
}

#[test]
fn a_kill_or_a_power_cut_at_any_step_of_raising_a_stores_version_loses_nothing() {
    for script in FIRST_CHANGES.chunks(1) {
        let outcomes = crash_at_each_step(&first_store(), script, check_first_store);
        assert!(outcomes > 6, "{outcomes}");
    }
}

#[test]
fn a_power_cut_after_a_raise_that_was_stopped_and_taken_up_again_keeps_the_marker() {
    for failing in 0.. {
        let scratch = folder_of(&first_store());
        let disk = Rc::new(RefCell::new(Disk { root: scratch.path().into(), ..Disk::default() }));
        let steps = Rc::new(RefCell::new(0));
        let mut fail = fail_at(failing, steps.clone());
        let watched = disk.clone();
        let watch = move |step: Step<'_>| fail(step).map(|()| watched.borrow_mut().apply(step));
        let put = || open(scratch.path())?.put("a", &module(1));
        observing(watch, || put().or_else(|_| put())).unwrap();

        disk.borrow_mut().crash(&Promise::default());
        for (files, ..) in disk.take().outcomes {
            assert_marker_covers_the_modules(&relative(files, scratch.path()));
        }
        if *steps.borrow() <= failing {
            return assert!(failing > 6, "{failing}");
        }
    }
}

#[test]
fn a_batch_syncs_no_more_than_one_put() {
    let scratch = tempfile::tempdir().unwrap();
    let store = open(scratch.path()).unwrap();
    let syncs_for = |seeds: std::ops::Range<u8>| {
        let syncs = Rc::new(RefCell::new(0));
        let counter = syncs.clone();
        let count = move |step: Step<'_>| {
            *counter.borrow_mut() += u32::from(matches!(step, Step::Sync(_) | Step::Commit { .. }));
            Ok(())
        };
        let batch = store.batch();
        seeds.for_each(|seed| batch.put(&seed.to_string(), &module(seed)).unwrap());
        observing(count, || batch.commit().unwrap());
        syncs.take()
    };
    assert_eq!([syncs_for(0..1), syncs_for(1..200)], [3, 3]);
}

#[test]
fn collecting_on_a_full_disk_gives_up_cache_entries_and_no_named_version() {
    let scratch = tempfile::tempdir().unwrap();
    let store = Options::new().on_warning(|warning| panic!("{warning}")).open(&scratch).unwrap();
    let entries = |seeds: std::ops::Range<u8>| seeds.map(|seed| (key(seed), module(seed)));
    for first in [0, 10, 20] {
        store.insert(&Vec::from_iter(entries(first..first + 10))).unwrap();
    }
    // The coldest pack is the one with a named version.
    store.put("a", &module(1)).unwrap();

    let mut has_room = false;
    let full_until_a_pack_goes = move |step: Step<'_>| match step {
        Step::Remove(path) => {
            has_room |= path.exists();
            Ok(())
        }
        Step::Write(_) | Step::Commit { .. } if !has_room => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    };
    let rule = Collect::default().max_bytes(20_000);
    let collected = observing(full_until_a_pack_goes, || store.collect(rule)).unwrap();
    let stats = store.stats().unwrap();
    assert!(stats.entries > 0 && stats.cache_bytes <= 20_000, "{stats:?}");
    assert_eq!(collected.entries.len() as u64 + stats.entries, 30);
    assert_eq!(Blob::of(&store.get("a", Select::Latest).unwrap()).unwrap()[0], 1);
    assert!(store.verify().unwrap().damage.is_empty());
}

#[test]
fn a_repair_that_fails_at_any_step_can_be_run_again() {
    for failing in 0.. {
        let scratch = tempfile::tempdir().unwrap();
        open(scratch.path()).unwrap().put("a", &module(1)).unwrap();
        let index = scratch.path().join("index.sqlite");
        let mut bytes = fs::read(&index).unwrap();
        bytes[0] ^= 1;
        fs::write(&index, bytes).unwrap();

        let store = open(scratch.path()).unwrap();
        let steps = Rc::new(RefCell::new(0));
        let _ = observing(fail_at(failing, steps.clone()), || store.repair());
        assert!(store.repair().unwrap().recovered.is_empty());
        assert_eq!(Blob::of(&store.get("a", Select::Latest).unwrap()).unwrap()[0], 1);
        if *steps.borrow() <= failing {
            return assert!(failing > 10, "{failing}");
        }
    }
}

#[test]
fn neither_of_two_compiles_that_overlap_may_cache_its_result() {
    let scratch = tempfile::tempdir().unwrap();
    let [first, second, third] = [(); 3].map(|()| open(scratch.path()).unwrap());
    let can_cache = |store| cache(store, 9..10).is_ok();
    // The second has given up on a suspended compile, and so does not wait for the first either.
    drop(second.lock_key(key(0)));
    let suspended = scratch.path().join("compiling").join(key(0).to_string());
    let suspended = fs::File::create(suspended).unwrap();
    suspended.lock().unwrap();
    fs::write(scratch.path().join("gave-up"), "").unwrap();
    let holder = first.lock_key(key(1));
    assert!(can_cache(&first));
    let overtaker = [second.lock_key(key(0)), second.lock_key(key(1))];
    assert!(!can_cache(&first) && !can_cache(&second));

    drop(holder);
    let next = third.lock_key(key(1));
    assert!(!can_cache(&third) && can_cache(&first));
    drop((overtaker, next));
    let _alone = third.lock_key(key(1));
    assert!(can_cache(&third) && can_cache(&second));
}
