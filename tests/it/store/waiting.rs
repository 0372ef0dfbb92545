//! A build waits for a holder that is at work, and soon goes on without one that is not.

use std::convert::Infallible;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::cache::compile;
use super::*;

/// Locks a file as a suspended process would have it: with no sign of life.
fn hold(path: PathBuf) -> fs::File {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = fs::File::options().append(true).create(true).open(path).unwrap();
    file.lock().unwrap();
    file
}

/// Checks that a compile goes on while `holder` lives, and that the cache works once it is gone.
fn assert_goes_on<Holder>(folder: &Path, holder: Holder, waits_for: &str) {
    let (options, warnings) = listening();
    let store = options.open(folder).unwrap();
    let start = Instant::now();
    assert!(compile(&store, key(1), 1));
    assert!(start.elapsed() < Duration::from_secs(15));
    let warnings = warnings.lock().unwrap().clone();
    assert!(warnings[0].contains(&format!(": waiting for {waits_for}")), "{warnings:?}");
    assert_eq!(warnings.len(), 2, "{warnings:?}");

    drop(holder);
    assert_eq!([2, 2].map(|seed| compile(&store, key(seed), seed)), [true, false]);
}

#[test]
fn a_compile_goes_on_without_a_suspended_writer() {
    let (folder, _) = new_store();
    assert_goes_on(folder.path(), hold(folder.path().join("lock")), "another writer");
}

#[test]
fn a_compile_goes_on_without_a_suspended_compile() {
    let (folder, _) = new_store();
    let lock = hold(folder.path().join("compiling").join(key(1).to_string()));
    assert_goes_on(folder.path(), lock, "another compile");
}

#[test]
fn a_compile_goes_on_while_another_program_has_locked_the_index() {
    let (folder, _) = new_store();
    let index = rusqlite::Connection::open(folder.path().join("index.sqlite")).unwrap();
    index.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_goes_on(folder.path(), index, "a process that has locked the index");
}

#[test]
fn opening_gives_up_on_a_store_whose_maker_is_suspended() {
    let folder = folder_of(&[("irmod-store".into(), Vec::new())].into());
    let lock = hold(folder.path().join("lock"));
    let error = listening().0.open(&folder).unwrap_err();
    assert_eq!(error.kind(), irmod::ErrorKind::Io(std::io::ErrorKind::TimedOut));
    drop(lock);
    assert_sound(&open(&folder));
}

#[test]
fn a_slow_compile_is_waited_for_longer_than_a_suspended_one() {
    let (folder, store) = new_store();
    let (started, has_started) = mpsc::channel();
    let slow = || {
        started.send(()).unwrap();
        thread::sleep(Duration::from_secs(7));
        Ok::<_, Infallible>(module(1))
    };
    thread::scope(|scope| {
        scope.spawn(|| store.get_or_insert_with(key(1), slow));
        has_started.recv().unwrap();
        let (options, warnings) = listening();
        assert!(!compile(&options.open(&folder).unwrap(), key(1), 1));
        assert_eq!(warnings.lock().unwrap().len(), 1);
    });
}

#[test]
fn an_index_that_cannot_even_be_read_is_waited_for_once() {
    let (folder, _) = new_store();
    let index = rusqlite::Connection::open(folder.path().join("index.sqlite")).unwrap();
    index.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    let (options, warnings) = listening();
    let store = options.open(&folder).unwrap();
    let start = Instant::now();
    assert!((0..20).all(|seed| store.cached(key(seed)).is_none()));
    assert!(compile(&store, key(1), 1));
    assert!(start.elapsed() < Duration::from_secs(15));
    let last = warnings.lock().unwrap().pop().unwrap();
    assert!(last.ends_with("another process has locked the index"), "{last}");
}
