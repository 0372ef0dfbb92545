//! A store that was used before a fork goes on working in both processes.

#![allow(unsafe_code)]

use std::convert::Infallible;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use irmod::ErrorKind;
use irmod::store::{Bundle, Export};

use super::cache::compile;
use super::remotes::bucket;
use super::remotes::service::Service;
use super::*;

struct Child(libc::pid_t);

/// None in the child, which must end with [`end_child`].
fn fork() -> Option<Child> {
    // SAFETY: each test here has a process to itself, whose other threads only wait.
    let id = unsafe { libc::fork() };
    assert!(id >= 0);
    if id == 0 {
        // SAFETY: this only sets a timer, which ends a child that hangs.
        unsafe { libc::alarm(120) };
        return None;
    }
    Some(Child(id))
}

fn end_child(work: impl FnOnce()) -> ! {
    let has_failed = catch_unwind(AssertUnwindSafe(work)).is_err();
    // SAFETY: this ends the process, and so leaves the parent's scratch folders alone.
    unsafe { libc::_exit(has_failed.into()) }
}

impl Child {
    fn assert_succeeds(self) {
        let mut status = 0;
        // SAFETY: `status` is valid for the call.
        assert_eq!(unsafe { libc::waitpid(self.0, &mut status, 0) }, self.0);
        assert_eq!(status, 0);
    }
}

fn has_an_index_open() -> bool {
    let files = fs::read_dir("/proc/self/fd").unwrap();
    let mut paths = files.filter_map(|file| fs::read_link(file.unwrap().path()).ok());
    paths.any(|path| path.to_string_lossy().contains("index.sqlite"))
}

/// Whether another process has a POSIX lock on any of a file.
fn is_locked_by_another(path: PathBuf) -> bool {
    use rustix::process::{Flock, FlockType, fcntl_getlk};
    let file = fs::File::open(path).unwrap();
    fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).unwrap().is_some()
}

#[test]
fn both_processes_write_and_read_at_once() {
    alone("forks::both_processes_write_and_read_at_once", || {
        let (folder, store) = new_store();
        let twin = open(&folder);
        store.put("before", &module(0)).unwrap();
        assert_eq!([0, 0].map(|seed| compile(&twin, key(seed), seed)), [true, false]);
        let work = |name: &str, first: u64| {
            for seed in first..first + 40 {
                store.put(name, &module(seed)).unwrap();
                assert_eq!(seed_of(&twin.get(name, Select::Latest).unwrap()), seed);
                assert!(compile(&twin, key(seed), seed));
            }
        };
        assert!(has_an_index_open());
        let Some(child) = fork() else {
            end_child(|| {
                assert!(!has_an_index_open());
                work("child", 100);
            })
        };
        work("parent", 200);
        child.assert_succeeds();
        assert_eq!(["parent", "child"].map(|name| seeds(&store, name).len()), [40, 40]);
        assert_eq!(store.stats().unwrap().hits, 1, "a hit before the fork counts once");
        assert_sound(&store);
    });
}

#[test]
fn the_child_has_its_own_locks_on_the_index() {
    alone("forks::the_child_has_its_own_locks_on_the_index", || {
        let (folder, store) = new_store();
        store.put("x", &module(1)).unwrap();
        let (mut parents_end, mut childs_end) = std::os::unix::net::UnixStream::pair().unwrap();
        let Some(child) = fork() else {
            end_child(|| {
                store.put("x", &module(2)).unwrap();
                childs_end.write_all(b".").unwrap();
                childs_end.read_exact(&mut [0]).unwrap();
                store.put("x", &module(3)).unwrap();
            })
        };
        drop((store, childs_end));
        parents_end.read_exact(&mut [0]).unwrap();
        // Without these, the next to open the store would start its shared memory afresh.
        assert!(is_locked_by_another(folder.path().join("index.sqlite")));
        assert!(is_locked_by_another(folder.path().join("index.sqlite-shm")));
        parents_end.write_all(b".").unwrap();
        child.assert_succeeds();
        assert_eq!(seeds(&open(&folder), "x"), [(1, 1), (2, 2), (3, 3)]);
    });
}

#[test]
fn a_child_forked_under_a_snapshot_is_refused_and_the_parent_goes_on() {
    alone("forks::a_child_forked_under_a_snapshot_is_refused_and_the_parent_goes_on", || {
        let (_folder, store) = new_store();
        store.put("x", &module(1)).unwrap();
        let snapshot = store.snapshot().unwrap();
        let Some(child) = fork() else {
            end_child(|| {
                let error = snapshot.get("x", Select::Latest).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Unsupported);
                drop(snapshot);
                assert!(store.put("x", &module(2)).unwrap_err().message().contains("forked"));
            })
        };
        child.assert_succeeds();
        store.put("x", &module(3)).unwrap();
        assert_eq!(seed_of(&snapshot.get("x", Select::Latest).unwrap()), 1);
        assert_eq!(seeds(&store, "x"), [(1, 1), (2, 3)]);
    });
}

#[test]
fn a_child_forked_by_a_compile_leaves_its_parents_lock_alone() {
    alone("forks::a_child_forked_by_a_compile_leaves_its_parents_lock_alone", || {
        limit_threads(2);
        let (folder, store) = new_store();
        let lock = folder.path().join("compiling").join(key(1).to_string());
        let mut is_child = false;
        let forking = || {
            match fork() {
                None => is_child = true,
                Some(child) => {
                    child.assert_succeeds();
                    assert!(fs::File::open(&lock).unwrap().try_lock().is_err());
                }
            }
            Ok::<_, Infallible>(module(1))
        };
        let compiled = store.get_or_insert_with(key(1), forking).unwrap();
        if is_child {
            end_child(|| assert_eq!(seed_of(&compiled), 1));
        }
        assert!(!lock.exists());
        assert_sound(&store);
    });
}

#[test]
fn both_processes_use_one_remote() {
    let Some(endpoint) = role() else {
        let service = Service::start(|_, _| None);
        join(worker("forks::both_processes_use_one_remote", &service.endpoint).spawn().unwrap());
        return;
    };
    let remote = bucket("s3://bucket", &endpoint);
    let (_folder, store) = new_store();
    let push = |name: &str| {
        for seed in 0..5 {
            store.put(name, &module(seed)).unwrap();
            assert_eq!(store.push(&remote, &[name]).unwrap().versions, 1);
        }
    };
    push("before");
    let Some(child) = fork() else { end_child(|| push("child")) };
    push("parent");
    child.assert_succeeds();
    assert_eq!(new_store().1.pull(&remote, &[]).unwrap().versions, 15);
}

#[test]
fn both_processes_read_one_bundle() {
    alone("forks::both_processes_read_one_bundle", || {
        let (_folder, store) = new_store();
        // Large enough to be read from the file by every get.
        for seed in 0..2 {
            store.put(&seed.to_string(), &noise(seed, 300 << 10)).unwrap();
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        store.export(file.path(), Export::default()).unwrap();
        let bundle = Bundle::open(file.path()).unwrap();
        let read = |name: &str| {
            for _ in 0..300 {
                bundle.get(name, Select::Latest).unwrap();
            }
        };
        let Some(child) = fork() else { end_child(|| read("0")) };
        read("1");
        child.assert_succeeds();
    });
}
