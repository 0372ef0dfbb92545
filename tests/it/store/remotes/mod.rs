mod latest;
mod mending;
mod model;
mod s3;
pub(super) mod service;

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};

use irmod::ErrorKind;
use irmod::store::{Collect, Remote, Transfer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::versions::{ODD_NAMES, impostor};
use super::*;
use crate::support::{fixture, fixture_module, seeded};

pub(super) fn url_of(folder: &Path) -> String {
    let path = folder.to_str().unwrap().replace('\\', "/");
    format!("file:///{}", path.trim_start_matches('/'))
}

pub(super) fn new_remote() -> (TempDir, Remote) {
    let folder = scratch();
    let remote = Remote::new(&url_of(folder.path())).unwrap();
    (folder, remote)
}

/// The versions and modules that a clean transfer moved.
pub(super) fn moved(transfer: irmod::Result<Transfer>) -> [u64; 2] {
    let transfer = transfer.unwrap();
    assert!(transfer.failures.is_empty() && transfer.diverged.is_empty(), "{transfer:?}");
    [transfer.versions, transfer.modules]
}

/// The seed of the latest version.
fn latest(store: &Store, name: &str) -> Result<u64, ErrorKind> {
    store.get(name, Select::Latest).map(|module| seed_of(&module)).map_err(|error| error.kind())
}

/// The paths of the records on a remote, in order.
fn records(remote: &Path) -> Vec<PathBuf> {
    let names = remote.join("names");
    let found = if names.exists() { files(&names) } else { BTreeMap::new() };
    let is_record = |path: &PathBuf| path.file_name().unwrap().len() == 10;
    found.into_keys().filter(is_record).map(|path| names.join(path)).collect()
}

fn module_path(remote: &Path, seed: u64) -> PathBuf {
    remote.join(format!("modules/{}.irm", module(seed).digest().unwrap()))
}

/// Stores that each put `module(0)` as their first version of `names`, in the same second. A later
/// put of the same would count as a revert.
fn twins<const N: usize>(names: &[&str]) -> [(TempDir, Store); N] {
    loop {
        let stores = [(); N].map(|()| new_store());
        let is_at_once = |name: &&str| {
            let put = |(_, store): &(_, Store)| store.put(name, &module(0)).unwrap().version.time;
            stores.each_ref().map(put).windows(2).all(|times| times[0] == times[1])
        };
        if names.iter().all(is_at_once) {
            return stores;
        }
    }
}

/// Changes the index of a store behind its back.
fn run_sql(store: impl AsRef<Path>, sql: &str) {
    let index = rusqlite::Connection::open(store.as_ref().join("index.sqlite")).unwrap();
    index.execute_batch(sql).unwrap();
}

fn only_what_is_missing_travels(remote: &Remote) {
    let [(_a, a), (_b, b)] = [new_store(), new_store()];
    (0..).zip(ODD_NAMES).for_each(|(seed, name)| drop(a.put(name, &module(seed)).unwrap()));
    a.put("a", &fixture_module("spirv/blur.comp.spv")).unwrap();
    a.tag("a", Select::Number(1), "stable").unwrap();
    let count = ODD_NAMES.len() as u64 + 1;
    assert_eq!(moved(a.push(remote, &["a"])), [2, 2]);
    assert_eq!(moved(a.push(remote, &[])), [count - 2; 2]);
    assert_eq!(moved(a.push(remote, &[])), [0, 0]);
    b.insert(&[(key(0), module(0))]).unwrap();
    assert_eq!(moved(b.pull(remote, &[])), [count, count - 1]);
    assert_eq!([moved(b.pull(remote, &[])), moved(b.push(remote, &[]))], [[0, 0]; 2]);

    b.put("a", &module(0)).unwrap();
    b.tag("a", Select::Latest, "stable").unwrap();
    assert_eq!([moved(b.push(remote, &[])), moved(a.pull(remote, &["a"]))], [[1, 0]; 2]);
    let logs = |store: &Store| store.list("").collect::<Result<Vec<_>, _>>().unwrap();
    assert_eq!(logs(&a), logs(&b));
    a.untag("a", "stable").unwrap();
    assert_eq!(
        [moved(a.pull(remote, &[])), moved(a.push(remote, &[])), moved(b.pull(remote, &[]))],
        [[0, 0]; 3]
    );
    assert!(logs(&b).concat().iter().all(|version| version.tags.is_empty()));
    assert_eq!(b.pull(remote, &["typo"]).unwrap().failures[0].kind(), ErrorKind::NotFound);
    assert_sound(&b);
}

fn racing_pushes_lose_nothing(remote: &Remote) {
    let machines: Vec<_> = (0..6).map(|_| new_store()).collect();
    for (seed, (_, store)) in (101..).zip(&machines) {
        store.put("race", &module(100)).unwrap();
        store.put("race", &module(seed)).unwrap();
    }
    let start = std::sync::Barrier::new(machines.len());
    std::thread::scope(|scope| {
        for (_, store) in &machines {
            scope.spawn(|| {
                start.wait();
                assert!(store.push(remote, &["race"]).unwrap().failures.is_empty());
            });
        }
    });
    let fresh = new_store();
    for (_, store) in machines.iter().chain([&fresh]) {
        assert_eq!(store.pull(remote, &["race"]).unwrap().diverged, ["race"]);
        let mut found: Vec<_> = seeds(store, "race").into_iter().map(|version| version.1).collect();
        found.sort();
        assert_eq!(found, Vec::from_iter(100..=106));
    }
    // The next put settles it.
    machines[0].1.put("race", &module(200)).unwrap();
    assert_eq!(moved(machines[0].1.push(remote, &["race"])), [1, 1]);
    for (_, store) in &machines[1..] {
        assert_eq!(moved(store.pull(remote, &["race"])), [1, 1]);
        assert_eq!(seed_of(&store.get("race", Select::Latest).unwrap()), 200);
    }
}

fn names_and_cache_entries_are_read_through(remote: &Remote) {
    let folders = [scratch(), scratch()];
    let [a, b] =
        folders.each_ref().map(|folder| strict().remote(remote.clone()).open(folder).unwrap());
    a.get_or_insert_with(key(1), || Ok::<_, ()>(module(1))).unwrap();
    a.insert_here(&[(key(2), module(2))]).unwrap();
    assert!(b.cached_here(key(1)).is_none() && b.cached(key(2)).is_none());
    assert_eq!(seed_of(&b.get_or_insert_with(key(1), || Err("compiled again")).unwrap()), 1);
    assert!(b.cached_here(key(1)).is_some());

    assert_eq!(b.get("through", Select::Latest).unwrap_err().kind(), ErrorKind::NotFound);
    a.put("through", &module(3)).unwrap();
    a.tag("through", Select::Latest, "v1").unwrap();
    moved(a.push(remote, &[]));
    assert_eq!(seed_of(&b.get("through", Select::Tag("v1")).unwrap()), 3);
}

const SCENARIOS: [fn(&Remote); 4] = [
    super::folder_versions::remotes::only_the_changed_part_of_a_folder_travels,
    only_what_is_missing_travels,
    racing_pushes_lose_nothing,
    names_and_cache_entries_are_read_through,
];

#[test]
fn machines_share_through_a_folder() {
    for scenario in SCENARIOS {
        scenario(&Remote::new(&url_of(&scratch().path().join("new"))).unwrap());
    }
}

const SECRETS: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "dummykey"), ("AWS_SECRET_ACCESS_KEY", "dummysecret")];

pub(super) fn bucket(url: &str, endpoint: &str) -> Remote {
    Remote::with_variables(url, SECRETS.into_iter().chain([("AWS_ENDPOINT_URL", endpoint)]))
        .unwrap()
}

#[test]
#[ignore = "needs an S3 server, at IRMOD_TEST_S3"]
fn machines_share_through_s3() {
    let endpoint = std::env::var("IRMOD_TEST_S3").unwrap();
    let (folder, store) = new_store();
    let prefix = format!("s3://irmod-test/{}", folder.path().file_name().unwrap().display());
    for (index, scenario) in SCENARIOS.iter().enumerate() {
        scenario(&bucket(&format!("{prefix}/{index}"), &endpoint));
    }
    store.put("a", &module(1)).unwrap();
    drop(store);
    let push = |url: &str| {
        command(&folder, &["push", url]).envs(SECRETS).env("AWS_ENDPOINT_URL", &endpoint)
    };
    push(&prefix)
        .assert()
        .success()
        .stdout_eq("pushed 1 version and 0 tags; 1 module travelled, [..]\n");
    push("s3://no-such-bucket")
        .assert()
        .code(2)
        .stderr_eq("error: s3://no-such-bucket: [..]NoSuchBucket\n");
    let wrong = push(&prefix).env("AWS_SECRET_ACCESS_KEY", "wrong");
    wrong
        .assert()
        .code(2)
        .stderr_eq("error: [..]: the remote refuses access: SignatureDoesNotMatch\n");
    assert!(files(&folder).values().all(|bytes| !bytes.windows(5).any(|text| text == b"dummy")));
}

#[test]
#[ignore = "needs an S3 server, at IRMOD_TEST_S3_TLS, with the certificate IRMOD_TEST_S3_CERTIFICATE"]
fn https_needs_a_certificate_that_is_trusted() {
    let variable = |name: &str| std::env::var(format!("IRMOD_TEST_S3_{name}")).unwrap();
    let ((first, store), second) = (new_store(), scratch());
    store.put("a", &module(1)).unwrap();
    let url = format!("s3://irmod-test/{}", first.path().file_name().unwrap().display());
    let run = |folder: &TempDir, verb| {
        command(folder, &[verb, &url]).envs(SECRETS).env("AWS_ENDPOINT_URL", variable("TLS"))
    };
    run(&first, "push").assert().code(2).stderr_eq("error: [..]certificate[..]\n");
    for (folder, verb) in [(&first, "push"), (&second, "pull")] {
        run(folder, verb).env("SSL_CERT_FILE", variable("CERTIFICATE")).assert().success();
        run(folder, verb).env("AWS_CA_BUNDLE", variable("CERTIFICATE")).assert().success();
    }
    assert_eq!(seeds(&open(&second), "a"), [(1, 1)]);
}

#[test]
fn a_record_past_the_limit_is_refused_unread() {
    let ((_a, a), (shared, remote)) = (new_store(), new_remote());
    a.put("x", &module(1)).unwrap();
    moved(a.push(&remote, &[]));
    let names = shared.path().join("names");
    let record = fs::File::create(names.join(files(&names).pop_first().unwrap().0)).unwrap();
    record.set_len(irmod::limits::RECORD_BYTES + 1).unwrap();
    assert_eq!(new_store().1.pull(&remote, &[]).unwrap_err().kind(), ErrorKind::Limit);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_changed_record_with_a_true_hash_never_damages_a_store(
        changes in vec(any::<(Index, u8)>(), 1..4),
        which: Index,
    ) {
        let shared = folder_of(&files(fixture("frozen/remote-1")));
        let names = shared.path().join("names");
        let records = Vec::from_iter(files(&names));
        let (path, record) = which.get(&records);
        let mut body = record[32..].to_vec();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut body) = *byte);
        fs::write(names.join(path), [blake3::hash(&body).as_bytes(), &body[..]].concat()).unwrap();

        let (_folder, store) = new_store();
        let pulled = store.pull(&Remote::new(&url_of(shared.path())).unwrap(), &[]).unwrap();
        prop_assert!(pulled.failures.len() <= 3);
        prop_assert!(store.list("").count() >= records.len() - 1);
        assert_sound(&store);
    }
}

#[test]
fn removing_a_version_is_no_divergence_and_a_pull_restores_it_in_its_place() {
    let [(_a, a), (_b, b)] = [new_store(), new_store()];
    let (_shared, remote) = new_remote();
    a.put("x", &module(1)).unwrap();
    moved(a.push(&remote, &[]));
    moved(b.pull(&remote, &[]));
    (2..=3).for_each(|seed| drop(a.put("x", &module(seed)).unwrap()));
    a.collect(Collect::default().keep_versions(1)).unwrap();
    assert_eq!(
        [a.push(&remote, &[]), b.pull(&remote, &[]), a.pull(&remote, &[])].map(moved),
        [[1, 1]; 3]
    );
    assert_eq!((seeds(&a, "x"), seeds(&b, "x")), (vec![(1, 1), (3, 3)], vec![(1, 1), (2, 3)]));
}

#[test]
fn all_that_arrives_is_verified_and_a_transfer_resumes() {
    let ((_a, a), (shared, remote)) = (new_store(), new_remote());
    let native = fixture_module("spirv/blur.comp.spv");
    for module in [&native, &module(2), &module(3)] {
        a.put("x", module).unwrap();
    }
    moved(a.push(&remote, &[]));
    let path = shared.path().join(format!("modules/{}.irm", native.digest().unwrap()));
    let (sound, other) =
        (fs::read(&path).unwrap(), module(2).to_bytes(irmod::Encoding::Plain).unwrap());
    let (_b, b) = new_store();
    for (round, bytes) in
        [sound[..sound.len() / 2].to_vec(), other, impostor(&native)].into_iter().enumerate()
    {
        fs::write(&path, bytes).unwrap();
        let pulled = b.pull(&remote, &[]).unwrap();
        assert_eq!((pulled.failures.len(), pulled.modules), (1, if round == 0 { 3 } else { 1 }));
        assert_eq!(seeds(&b, "x"), [(2, 2), (3, 3)]);
    }
    fs::remove_file(&path).unwrap();
    assert_eq!([a.push(&remote, &[]), b.pull(&remote, &[])].map(moved), [[0, 1], [1, 1]]);
    assert_eq!(a.log("x").unwrap(), b.log("x").unwrap());

    // As if the push had been killed before its record, or that had been damaged since.
    let (record, mut bytes) = files(shared.path().join("names")).pop_first().unwrap();
    bytes[40] ^= 1;
    fs::remove_file(shared.path().join("names").join(&record)).unwrap();
    assert_eq!(moved(a.push(&remote, &[])), [3, 0]);
    fs::write(shared.path().join("names").join(record), bytes).unwrap();
    let (_c, c) = new_store();
    assert_eq!(c.pull(&remote, &[]).unwrap().failures.len(), 1);
    assert_eq!(c.stats().unwrap().versions, 0);
}

#[test]
fn a_remote_entry_that_is_damaged_or_misplaced_is_a_miss_and_heals() {
    let (shared, remote) = new_remote();
    let compiles = |seed| {
        let (folder, mut compiled) = (scratch(), false);
        let store = listening().0.remote(remote.clone()).open(&folder).unwrap();
        let entry = store.get_or_insert_with(key(seed), || {
            Ok::<_, ()>(module(seed)).inspect(|_| compiled = true)
        });
        assert_eq!(seed_of(&entry.unwrap()), seed);
        compiled
    };
    assert!(compiles(1));
    let entry = |seed| shared.path().join(format!("cache/{}", key(seed)));
    fs::copy(entry(1), entry(2)).unwrap();
    fs::write(entry(1), "cut").unwrap();
    assert_eq!([1, 2, 1, 2].map(compiles), [true, true, false, false]);
}

#[test]
fn a_newer_remote_or_a_foreign_folder_is_left_untouched() {
    let (_a, a) = new_store();
    a.put("x", &module(1)).unwrap();
    for (file, kind) in
        [("irmod-remote", ErrorKind::Unsupported), ("notes.txt", ErrorKind::Invalid)]
    {
        let content = BTreeMap::from([(file.into(), b"irmod remote, format 3\n".to_vec())]);
        let folder = folder_of(&content);
        let remote = Remote::new(&url_of(folder.path())).unwrap();
        assert_eq!(a.push(&remote, &[]).unwrap_err().kind(), kind);
        assert!(a.pull(&remote, &[]).is_err());
        assert_eq!(files(&folder), content);
    }
}

/// A server of this test's own that gives each connection to `serve`, and its address.
fn server(serve: impl FnMut(std::net::TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
    address
}

#[test]
fn a_remote_that_hangs_up_is_an_error_and_for_the_cache_a_miss() {
    let (folder, (options, warnings)) = (scratch(), listening());
    let remote = bucket("s3://bucket", &server(drop));
    let store = options.remote(remote.clone()).open(&folder).unwrap();
    for seed in 0..3 {
        assert_eq!(
            seed_of(&store.get_or_insert_with(key(seed), || Ok::<_, ()>(module(seed))).unwrap()),
            seed
        );
    }
    assert_eq!(warnings.lock().unwrap().len(), 1, "it is then left alone");
    let errors =
        [store.pull(&remote, &[]).unwrap_err(), store.get("a", Select::Latest).unwrap_err()];
    assert!(
        errors
            .iter()
            .all(|error| error.to_string().starts_with("s3://bucket: cannot reach the remote"))
    );
}

#[test]
fn a_silent_remote_delays_one_miss_and_not_a_whole_build() {
    let (folder, endpoint, start) = (scratch(), server(std::mem::forget), Instant::now());
    for seed in 0..20 {
        let store = listening().0.remote(bucket("s3://bucket", &endpoint)).open(&folder).unwrap();
        assert!(store.cached(key(seed)).is_none());
    }
    assert!(start.elapsed() < Duration::from_secs(60), "each would have waited 5 seconds");
}

#[test]
fn a_push_waits_for_a_put_that_is_queued_while_other_requests_are_answered() {
    let service = service::Service::start(|_, _| None);
    let behind = service.endpoint.trim_start_matches("http://").to_owned();
    let mut is_first_put = true;
    let endpoint = server(move |mut client| {
        let mut method = [0; 3];
        client.peek(&mut method).unwrap();
        let is_queued = method == *b"PUT" && std::mem::take(&mut is_first_put);
        let behind = behind.clone();
        std::thread::spawn(move || {
            if is_queued {
                std::thread::sleep(Duration::from_millis(6500));
            }
            let mut service = std::net::TcpStream::connect(behind).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), service.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            let _ = std::io::copy(&mut service, &mut client);
        });
    });
    let (_folder, store) = new_store();
    store.put("x", &module(1)).unwrap();
    assert_eq!(store.push(&bucket("s3://bucket", &endpoint), &[]).unwrap().versions, 1);
    assert!(service.requests.lock().unwrap().iter().any(|it| it.starts_with("HEAD")));
}

#[test]
fn credentials_are_never_printed() {
    fn echo(mut stream: std::net::TcpStream) {
        let mut request = [0; 4096];
        let len = stream.read(&mut request).unwrap();
        let body = String::from_utf8_lossy(&request[..len]).replace(['\r', '\n'], " ");
        let body = &body[body.find("Credential").unwrap()..];
        write!(
            stream,
            "HTTP/1.1 400 Bad\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }
    let (folder, endpoint) = (scratch(), server(echo));
    let run = |arguments: &[&str], endpoint: &str| {
        let command =
            command(&folder, arguments).envs(SECRETS).env("AWS_SESSION_TOKEN", "dummytoken");
        let output = command
            .env("AWS_ENDPOINT_URL", endpoint)
            .env("IRMOD_REMOTE", arguments[1])
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            !text.is_empty() && !text.contains("dummy") && !text.contains("Signature="),
            "{text}"
        );
    };
    run(&["pull", "s3://bucket"], &endpoint);
    run(&["pull", "s3://dummykey:dummysecret@bucket"], &endpoint);
    run(&["pull", "s3://dummykey:dummy/secret@bucket", "--help"], &endpoint);
    run(&["pull", "s3://dummykey:dummy/secret@bucket"], &endpoint);
    run(&["pull", "s3://bucket"], &endpoint.replace("//", "//dummy:dummy@"));
    assert!(!format!("{:?}", bucket("s3://bucket", &endpoint)).contains("dummy"));
}

#[test]
fn a_revert_from_a_fresh_store_becomes_the_latest() {
    let (_shared, remote) = new_remote();
    let builds = [new_store(), new_store(), new_store()];
    for ((_, store), seed) in builds.iter().zip([1, 2, 1]) {
        store.put("x", &module(seed)).unwrap();
        assert_eq!(store.push(&remote, &[]).unwrap().versions, 1);
        // Versions are timed to the second.
        std::thread::sleep(Duration::from_millis(550));
    }
    builds.iter().for_each(|(_, store)| assert_eq!(moved(store.push(&remote, &[])), [0, 0]));
    let (_folder, fresh) = new_store();
    assert!(fresh.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_eq!(seeds(&fresh, "x"), [(1, 1), (2, 2), (3, 1)]);
}
