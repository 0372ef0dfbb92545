use std::convert::Infallible;
use std::time::Duration;

use super::*;

/// The entry for `seed`, and whether it had to be compiled.
pub(super) fn compile(store: &Store, key: Key, seed: u64) -> bool {
    let mut compiled = false;
    let entry = store.get_or_insert_with(key, || {
        compiled = true;
        Ok::<_, Infallible>(module(seed))
    });
    assert_eq!(seed_of(&entry.unwrap()), seed);
    compiled
}

#[test]
fn two_producers_keep_hitting_and_the_hits_are_counted() {
    let folder = scratch();
    for round in 0..3 {
        for (seed, producer) in [(1, "cc 1.0"), (2, "cc 1.1")] {
            assert_eq!(
                compile(&open(&folder), Key::new(producer).with("source"), seed),
                round == 0
            );
        }
    }
    let slow = || {
        std::thread::sleep(Duration::from_millis(20));
        Ok::<_, Infallible>(module(3))
    };
    (0..3).for_each(|_| drop(open(&folder).get_or_insert_with(key(3), slow)));
    let stats = open(&folder).stats().unwrap();
    assert_eq!((stats.entries, stats.hits, stats.misses), (3, 6, 3));
    assert!(stats.saved >= Duration::from_millis(40));
}

#[test]
fn a_failed_compile_is_passed_on_and_a_compile_may_ask_for_others() {
    let (_folder, store) = new_store();
    assert_eq!(
        store.get_or_insert_with(key(0), || Err::<Module, _>("syntax")).unwrap_err(),
        "syntax"
    );
    let outer = store.get_or_insert_with(key(0), || {
        assert!((1..300).all(|seed| compile(&store, key(seed), seed)));
        Ok::<_, Infallible>(module(0))
    });
    assert_eq!(seed_of(&outer.unwrap()), 0);
    assert!(store.stats().unwrap().packs < 32, "small packs merge by themselves");
}

#[test]
fn racing_processes_make_one_store_and_compile_once() {
    if let Some(path) = role() {
        let slow = || {
            println!("compiled");
            std::thread::sleep(Duration::from_millis(200));
            Ok::<_, Infallible>(module(1))
        };
        return assert_eq!(seed_of(&open(path).get_or_insert_with(key(1), slow).unwrap()), 1);
    }
    let folder = scratch();
    let path = folder.path().join("new/store");
    let start = |_| {
        worker("cache::racing_processes_make_one_store_and_compile_once", path.to_str().unwrap())
            .spawn()
            .unwrap()
    };
    let workers: Vec<_> = (0..8).map(start).collect();
    assert_eq!(
        workers.into_iter().map(join).filter(|output| output.contains("compiled")).count(),
        1
    );
    assert!(files(path.join("compiling")).is_empty());
}

#[test]
fn a_damaged_entry_is_a_miss_that_heals_and_costs_only_itself() {
    let (folder, store) = new_store();
    store.insert(&[1, 2, 3].map(|seed| (key(seed), module(seed)))).unwrap();
    drop(store);
    spoil(&folder, 2);
    let (options, warnings) = listening();
    let store = options.open(&folder).unwrap();
    assert_eq!(
        [1, 2, 3, 2].map(|seed| compile(&store, key(seed), seed)),
        [false, true, false, false]
    );
    assert_eq!(warnings.lock().unwrap().len(), 1);

    drop(store);
    fs::remove_dir_all(folder.path().join("packs")).unwrap();
    let store = listening().0.open(&folder).unwrap();
    assert_eq!([1, 1].map(|seed| compile(&store, key(seed), seed)), [true, false]);
}

#[test]
fn damage_deep_in_a_large_entry_is_a_miss_and_not_a_later_error() {
    let (folder, store) = new_store();
    store.insert(&[(key(0), crate::support::forest::Forest::functions(200).build(false))]).unwrap();
    drop(store);
    let (file, mut bytes) = files(folder.path().join("packs")).pop_first().unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(folder.path().join("packs").join(file), bytes).unwrap();
    assert!(listening().0.open(&folder).unwrap().cached(key(0)).is_none());
}

#[cfg(unix)]
#[test]
fn a_read_only_store_still_hits_and_a_miss_says_that_it_was_not_kept() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    if let Some(path) = role() {
        let (options, warnings) = listening();
        let store = options.open(path).unwrap();
        assert_eq!([1, 2, 2].map(|seed| compile(&store, key(seed), seed)), [false, true, true]);
        assert_eq!(seeds(&store, "a"), [(1, 3)]);
        assert_sound(&store);
        assert!(store.put("a", &module(4)).is_err());
        let warnings = warnings.lock().unwrap();
        return assert!(
            warnings.len() == 2 && warnings[0].contains("cannot add to the cache"),
            "{warnings:?}"
        );
    }
    let (folder, store) = new_store();
    compile(&store, key(1), 1);
    store.put("a", &module(3)).unwrap();
    let mut only_in_log = files(&folder);
    only_in_log.remove(Path::new("index.sqlite-shm")).unwrap();
    drop(store);
    let mut without_log = files(&folder);
    without_log.retain(|path, _| !path.to_string_lossy().starts_with("index.sqlite-"));
    for content in [files(&folder), without_log, only_in_log] {
        let (folder, bin) = (
            folder_of(&content),
            tempfile::Builder::new()
                .permissions(PermissionsExt::from_mode(0o755))
                .tempdir()
                .unwrap(),
        );
        let set_mode = |mode| {
            let entries = walkdir::WalkDir::new(&folder).into_iter();
            entries.for_each(|entry| {
                fs::set_permissions(entry.unwrap().path(), PermissionsExt::from_mode(mode)).unwrap()
            });
        };
        set_mode(0o555);
        let model =
            worker("cache::a_read_only_store_still_hits_and_a_miss_says_that_it_was_not_kept", "");
        // Root may write anywhere, so it hands over to a user who cannot, nor perhaps reach this program.
        let program = bin.path().join("test");
        fs::hard_link(model.get_program(), &program)
            .or_else(|_| fs::copy(model.get_program(), &program).map(drop))
            .unwrap();
        let mut child = std::process::Command::new(program);
        child
            .args(model.get_args())
            .env("IRMOD_TEST_ROLE", folder.path())
            .stdout(std::process::Stdio::piped());
        if folder.path().metadata().unwrap().uid() == 0 {
            child.uid(65534).current_dir("/");
        }
        join(child.spawn().unwrap());
        assert_eq!(files(&folder), content);
        set_mode(0o755);
    }
}

#[test]
fn a_hit_does_not_wait_for_a_stopped_writer() {
    let (folder, store) = new_store();
    compile(&store, key(1), 1);
    let lock = fs::File::open(folder.path().join("lock")).unwrap();
    lock.lock().unwrap();
    assert!(!compile(&open(&folder), key(1), 1));
}
