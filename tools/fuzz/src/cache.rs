//! The two files of a store that serve the compile cache, and that have no checksum of their own.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use irmod::cache::{CacheUse, Run, Surroundings};
use irmod::store::{Blob, Key};
use tempfile::TempDir;

use crate::{scratch, split, store};

const FILES: [&str; 2] = ["store/shortcuts", "store/usage"];
const SEPARATOR: &[u8] = b"\n-- usage --\n";
const SOURCES: [&str; 2] = ["one", "two"];

/// A folder with the sources, each of which holds its name, and a store that has a copy of each cached.
static PROJECT: LazyLock<TempDir> = LazyLock::new(|| {
    let project = scratch();
    for source in SOURCES {
        fs::write(project.path().join(source), source).unwrap();
        copy(project.path(), source);
    }
    copy(project.path(), SOURCES[0]);
    project
});

fn copy(project: &Path, source: &str) -> CacheUse {
    let _ = fs::remove_file(project.join("out"));
    let run = Run::new("/bin/cp", Surroundings::new(project)).args([source, "out"]);
    let store = store::open(&project.join("store")).unwrap();
    let outcome = run.inputs([source]).outputs(["out"]).execute(&store).unwrap();
    assert_eq!(fs::read_to_string(project.join("out")).unwrap(), source);
    outcome.cache_use
}

/// Inputs for [`hints`].
pub fn hint_seeds() -> Vec<Vec<u8>> {
    vec![FILES.map(|file| fs::read(PROJECT.path().join(file)).unwrap()).join(SEPARATOR)]
}

/// Whatever the shortcuts and the log of usage hold, each run is a hit with its own result.
pub fn hints(input: &[u8]) {
    let project = PROJECT.path();
    for (file, content) in FILES.iter().zip(split(input, SEPARATOR)) {
        fs::write(project.join(file), content).unwrap();
    }
    for source in SOURCES {
        assert_eq!(copy(project, source), CacheUse::Hit);
    }
    // A change moves the log into the index, and writes to the shortcuts.
    let store = store::open(&project.join("store")).unwrap();
    store.insert_here(&[(Key::new("other"), Blob::wrap(*b"other"))]).unwrap();
    store.stats().unwrap();
}
