//! Which threads a store starts, and when they end.

use std::convert::Infallible;
use std::io::{self, BufRead, BufReader};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use irmod::ErrorKind;
use irmod::store::{Collect, Export, Naming, Remote};

use super::cache::compile;
use super::remotes::service::Service;
use super::remotes::{bucket, url_of};
use super::*;
use crate::support::fixture;

/// How many threads `work` starts, however briefly they run. Rust numbers its threads in order.
fn threads_started_by(work: impl FnOnce()) -> u64 {
    let next_number = || {
        let id = thread::spawn(|| thread::current().id()).join().unwrap();
        format!("{id:?}").trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap()
    };
    let before = next_number();
    work();
    next_number() - before - 1
}

#[cfg(target_os = "linux")]
fn running_threads() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

/// The system lists a thread for a moment after it has been joined.
#[cfg(target_os = "linux")]
fn assert_running_threads(expected: usize) {
    let start = Instant::now();
    while running_threads() != expected {
        assert!(start.elapsed() < Duration::from_secs(1), "a thread has outlived its call");
        thread::yield_now();
    }
}

/// Makes every kind of call, and gives the stores, still open.
fn use_everything(remote: &Remote) -> [(TempDir, Store); 2] {
    let [first, second] = [scratch(), scratch()].map(|folder| {
        let store = strict().remote(remote.clone()).open(&folder).unwrap();
        (folder, store)
    });
    let store = &first.1;
    let put = store.put_folder(fixture("spirv"), &Naming::default()).unwrap();
    assert!(put.failures.is_empty() && put.puts.len() > 2);
    store.put("x", &module(1)).unwrap();
    (0..200).for_each(|_| drop(store.get("x", Select::Latest).unwrap()));
    assert!(compile(store, key(2), 2));
    assert!(!compile(&second.1, key(2), 2));

    let versions = put.puts.len() as u64 + 1;
    assert_eq!(store.push(remote, &[]).unwrap().versions, versions);
    assert_eq!(second.1.pull(remote, &[]).unwrap().versions, versions);
    store.collect(Collect::default().keep_versions(1)).unwrap();
    store.compact(Duration::ZERO).unwrap();
    assert!(store.repair().unwrap().damage.is_empty());
    let bundle = scratch();
    store.export(bundle.path().join("all.irb"), Export::default()).unwrap();
    assert_sound(&open(bundle.path().join("all.irb")));
    [first, second]
}

/// Runs `check` in a process of its own, with a folder and with a bucket whose host has a name.
fn with_each_remote(test: &str, check: impl Fn(&Remote)) {
    let Some(endpoint) = role() else {
        let service = Service::start(|_, _| None);
        let endpoint = service.endpoint.replace("127.0.0.1", "localhost");
        join(worker(test, &endpoint).spawn().unwrap());
        return;
    };
    let folder = scratch();
    check(&Remote::new(&url_of(folder.path())).unwrap());
    check(&bucket("s3://bucket", &endpoint));
}

#[test]
fn with_a_limit_of_one_no_call_starts_a_thread() {
    with_each_remote("threads::with_a_limit_of_one_no_call_starts_a_thread", |remote| {
        limit_threads(1);
        assert_eq!(threads_started_by(|| drop(use_everything(remote))), 0);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn no_thread_outlives_its_call() {
    let before = running_threads();
    with_each_remote("threads::no_thread_outlives_its_call", |remote| {
        limit_threads(4);
        let mut stores = None;
        assert!(threads_started_by(|| stores = Some(use_everything(remote))) > 0);
        assert_running_threads(before);
    });
}

#[test]
fn a_remote_works_from_within_a_runtime_if_it_may_start_a_thread() {
    let test = "threads::a_remote_works_from_within_a_runtime_if_it_may_start_a_thread";
    with_each_remote(test, |remote| {
        let (_folder, store) = new_store();
        store.put("x", &module(1)).unwrap();
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            limit_threads(1);
            assert_eq!(store.push(remote, &[]).unwrap_err().kind(), ErrorKind::Unsupported);
            limit_threads(2);
            assert_eq!(store.push(remote, &[]).unwrap().versions, 1);
        });
    });
}

#[test]
fn a_compile_with_no_heartbeat_is_given_up_on_and_nothing_is_damaged() {
    if let Some(folder) = role() {
        limit_threads(1);
        let until_told = || {
            println!("\ncompiling");
            io::stdin().read_line(&mut String::new()).unwrap();
            Ok::<_, Infallible>(module(1))
        };
        assert_eq!(seed_of(&open(folder).get_or_insert_with(key(1), until_told).unwrap()), 1);
        return;
    }
    let (folder, store) = new_store();
    let test = "threads::a_compile_with_no_heartbeat_is_given_up_on_and_nothing_is_damaged";
    let mut holder = worker(test, folder.path().to_str().unwrap());
    let mut holder = holder.stdin(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(holder.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "compiling"));

    let (options, warnings) = listening();
    let start = Instant::now();
    assert!(compile(&options.open(&folder).unwrap(), key(1), 1));
    assert!(start.elapsed() < Duration::from_secs(30));
    assert!(warnings.lock().unwrap().pop().unwrap().contains("gave up"));

    join(holder);
    assert!(!compile(&store, key(1), 1));
    assert_sound(&store);
}
