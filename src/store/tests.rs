//! Fails, kills and cuts the power at every step that changes a store's files.
//!
//! SQLite's own writes count as one step here. `tests/it/store/crashes.rs` stops inside them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, io};

use super::disk::{OBSERVER, Step};
use super::{Blob, Collect, Key, Options, Select, Store};
use crate::error::{ErrorKind, Result};
use crate::module::Module;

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

/// Runs the script until it fails, and keeps `promise` up to date.
fn play(path: &Path, promise: &RefCell<Promise>) -> Result<()> {
    let names = Names::from(["a", "b", "c"].map(|name| (name, None)));
    promise.replace(Promise { before: names.clone(), after: names });
    let store = open(path)?;
    for (change, effects) in SCRIPT {
        promise.borrow_mut().after.extend(effects.iter().copied());
        change(&store)?;
        let after = promise.borrow().after.clone();
        promise.borrow_mut().before = after;
    }
    Ok(())
}

fn latest(store: &Store, promise: &Promise) -> Names {
    let seed = |name| match store.get(name, Select::Latest) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        module => Some(Blob::of(&module.unwrap()).unwrap()[0]),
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
    assert_eq!(
        fs::read_dir(path.join("packs")).unwrap().count() as u64,
        store.stats().unwrap().packs
    );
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

#[test]
fn a_full_disk_at_any_step_is_an_error_that_publishes_nothing() {
    let mut errors = 0;
    for failing in 0.. {
        let (scratch, promise) = (tempfile::tempdir().unwrap(), RefCell::default());
        let steps = Rc::new(RefCell::new(0));
        let fail = fail_at(failing, steps.clone());
        if let Err(error) = observing(fail, || play(scratch.path(), &promise)) {
            assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::StorageFull), "{error}");
            errors += 1;
        }
        let before = promise.into_inner().before;
        check(scratch.path(), &Promise { after: before.clone(), before }, false);
        if *steps.borrow() <= failing {
            break;
        }
    }
    assert!(errors > 40, "{errors}");
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn is_index(path: &Path) -> bool {
    path.file_name().unwrap().to_string_lossy().starts_with("index.sqlite")
}

/// Follows which changes the disk could still forget.
#[derive(Default)]
struct Disk {
    root: PathBuf,
    unsynced_content: BTreeSet<PathBuf>,
    unsynced_names: BTreeSet<PathBuf>,
    synced_index: Files,
    has_just_synced_index: bool,
    /// What a crash could leave, what must then hold, and whether it was a power cut.
    outcomes: Vec<(Files, Promise, bool)>,
}

impl Disk {
    fn crash(&mut self, promise: &Promise) {
        let paths =
            walkdir::WalkDir::new(&self.root).into_iter().map(|entry| entry.unwrap().into_path());
        let paths = paths.filter(|path| path.is_file() && !path.ends_with("index.sqlite-shm"));
        let files: Files = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
        if std::mem::take(&mut self.has_just_synced_index) {
            self.synced_index = files.clone();
            self.synced_index.retain(|path, _| is_index(path));
        }
        let mut torn = files.clone();
        torn.iter_mut()
            .filter(|(path, _)| self.unsynced_content.contains(*path))
            .for_each(|(_, bytes)| bytes.clear());
        let mut unnamed = files.clone();
        unnamed.retain(|path, _| !self.unsynced_names.contains(path));
        let mut rolled_back = unnamed.clone();
        if !self.synced_index.is_empty() {
            rolled_back.retain(|path, _| !is_index(path));
            rolled_back.extend(self.synced_index.clone());
        }
        for (files, is_power_cut) in
            [(files, false), (torn, true), (unnamed, true), (rolled_back, true)]
        {
            if !self.outcomes.iter().any(|seen| seen.0 == files && seen.1.before == promise.before)
            {
                self.outcomes.push((files, promise.clone(), is_power_cut));
            }
        }
    }

    fn apply(&mut self, step: Step<'_>) {
        match step {
            Step::Write(path) => drop(self.unsynced_content.insert(path.into())),
            Step::Sync(path) => {
                self.unsynced_content.remove(path);
                self.unsynced_names.retain(|file| file.parent() != Some(path));
            }
            Step::Rename(from, to) => {
                if self.unsynced_content.remove(from) {
                    self.unsynced_content.insert(to.into());
                }
                self.unsynced_names.insert(to.into());
            }
            Step::Remove(path) => drop(self.unsynced_content.remove(path)),
            Step::Commit { synced } => self.has_just_synced_index = synced,
        }
    }
}

#[test]
fn a_kill_or_a_power_cut_at_any_step_loses_nothing_that_was_acknowledged() {
    let scratch = tempfile::tempdir().unwrap();
    let disk = Rc::new(RefCell::new(Disk { root: scratch.path().into(), ..Disk::default() }));
    let promise = Rc::new(RefCell::new(Promise::default()));
    let (watched, promised) = (disk.clone(), promise.clone());
    let watch = move |step: Step<'_>| {
        watched.borrow_mut().crash(&promised.borrow());
        watched.borrow_mut().apply(step);
        Ok(())
    };
    observing(watch, || play(scratch.path(), &promise)).unwrap();
    disk.borrow_mut().crash(&promise.borrow());

    let outcomes = disk.take().outcomes;
    assert!(outcomes.len() > 60, "{}", outcomes.len());
    for (files, promise, is_power_cut) in outcomes {
        let copy = tempfile::tempdir().unwrap();
        for (path, bytes) in files {
            let path = copy.path().join(path.strip_prefix(scratch.path()).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        check(copy.path(), &promise, is_power_cut);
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
