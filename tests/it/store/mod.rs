//! The store, through the library and the command line.

mod bundles;
mod cache;
mod commands;
mod crashes;
mod damage;
mod folder_versions;
mod folders;
#[cfg(target_os = "linux")]
mod forks;
mod frozen;
mod frozen_2;
mod remotes;
mod salvage;
mod shared_packs;
mod space;
mod threads;
mod versions;
mod waiting;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use irmod::store::{Blob, Key, Options, Select};
use irmod::{Module, Store};
use tempfile::TempDir;

/// A module of `len` bytes that do not compress.
fn noise(seed: u64, len: usize) -> Module {
    let mut bytes = vec![0; len];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes[..8].copy_from_slice(&seed.to_le_bytes());
    Blob::wrap(bytes)
}

fn module(seed: u64) -> Module {
    noise(seed, 100)
}

/// The seed of a module that is whole.
fn seed_of(module: &Module) -> u64 {
    let bytes = Blob::of(module).unwrap();
    let seed = u64::from_le_bytes(bytes[..8].try_into().unwrap());
    assert_eq!(Blob::of(&noise(seed, bytes.len())).unwrap(), bytes);
    seed
}

fn key(seed: u64) -> Key {
    Key::new("test").with(seed.to_le_bytes())
}

/// A store to which any warning is a failure.
fn open(path: impl AsRef<Path>) -> Store {
    strict().open(path).unwrap()
}

fn strict() -> Options {
    Options::new().on_warning(|warning| panic!("{warning}"))
}

/// Options that collect their warnings.
fn listening() -> (Options, Arc<Mutex<Vec<String>>>) {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let sink = warnings.clone();
    (
        Options::new().on_warning(move |warning| sink.lock().unwrap().push(warning.to_string())),
        warnings,
    )
}

fn scratch() -> TempDir {
    tempfile::tempdir().unwrap()
}

fn new_store() -> (TempDir, Store) {
    let folder = scratch();
    let store = open(&folder);
    (folder, store)
}

/// The seed of each version of `name`, oldest first, with its number.
fn seeds(store: &Store, name: &str) -> Vec<(u64, u64)> {
    let seed = |number| (number, seed_of(&store.get(name, Select::Number(number)).unwrap()));
    store.log(name).unwrap().iter().map(|version| seed(version.number)).collect()
}

fn assert_sound(store: &Store) {
    let damage = store.verify().unwrap().damage;
    assert!(damage.is_empty(), "{damage:?}");
}

/// Every file in a folder, by its path there.
fn files(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read =
        |path: PathBuf| (path.strip_prefix(&folder).unwrap().into(), fs::read(&path).unwrap());
    paths.filter(|path| path.is_file()).map(read).collect()
}

fn folder_of(files: &BTreeMap<PathBuf, Vec<u8>>) -> TempDir {
    let folder = scratch();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn disk_bytes(folder: impl AsRef<Path>) -> u64 {
    let files =
        walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}

/// Flips a bit in the stored copy of `module(seed)`, in a store that nobody has open.
fn spoil(store: impl AsRef<Path>, seed: u64) {
    let content = Blob::of(&module(seed)).unwrap();
    let packs = store.as_ref().join("packs");
    let mut spoiled = 0;
    for (file, mut bytes) in files(&packs) {
        if let Some(at) = bytes.windows(content.len()).position(|window| *window == *content) {
            bytes[at + 50] ^= 1;
            fs::write(packs.join(file), bytes).unwrap();
            spoiled += 1;
        }
    }
    assert_eq!(spoiled, 1);
}

/// `irmod store` on the store at `path`.
fn command(path: impl AsRef<Path>, arguments: &[&str]) -> snapbox::cmd::Command {
    let command =
        crate::support::irmod(["store"]).args(arguments).env("IRMOD_STORE", path.as_ref());
    command.env_remove("IRMOD_REMOTE").env_remove("IRMOD_CACHE_SIZE")
}

/// Runs one test of this binary again, as a process in which [`role`] gives `role`.
fn worker(test: &str, role: &str) -> std::process::Command {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command
        .args([&format!("store::{test}"), "--exact", "--nocapture", "--quiet"])
        .env("IRMOD_TEST_ROLE", role);
    command.stdout(std::process::Stdio::piped());
    command
}

fn role() -> Option<String> {
    std::env::var("IRMOD_TEST_ROLE").ok()
}

/// Runs `body` in a process with no other test, for what affects or observes a whole process.
#[cfg(target_os = "linux")]
fn alone(test: &str, body: impl FnOnce()) {
    match role() {
        Some(_) => body(),
        None => drop(join(worker(test, "alone").spawn().unwrap())),
    }
}

fn limit_threads(limit: usize) {
    irmod::threads::set_limit(limit.try_into().unwrap());
}

/// Waits for a worker, and makes sure that it ran its test and passed.
fn join(worker: std::process::Child) -> String {
    let output = worker.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    text
}
