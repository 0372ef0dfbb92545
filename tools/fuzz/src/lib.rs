//! What the fuzz targets do with an input. `docs/limits.md` says how to run them.

pub mod bundle;
pub mod cache;
pub mod derived;
pub mod irm;
pub mod modules;
pub mod remote;
pub mod seeds;
pub mod store;
pub mod tables;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use irmod::{Registry, Schema};

/// Defines a target from its seeds and its job.
#[macro_export]
macro_rules! target {
    ($seeds:expr, $job:expr) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::start(env!("CARGO_BIN_NAME"), || $seeds),
            |input: &[u8]| $job(input)
        );
    };
}

/// The built-in dialects, and one that has migrations.
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new();
    registry.add(Schema::read(repository("examples/tally/language/v3/ops.toml")).unwrap());
    registry
});

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Adds the seeds to the target's corpus, which libFuzzer reads next.
pub fn start(target: &str, seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    // On one thread, an input covers the same code every time.
    irmod::threads::set_limit(std::num::NonZeroUsize::MIN);
    let corpus = repository("tools/fuzz/corpus").join(target);
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// An empty folder, for the parsers that take a path.
fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

/// The pieces of `input` between occurrences of `separator`. Unlike a stored length, a separator
/// survives insertions and cuts.
fn split<'a>(mut input: &'a [u8], separator: &[u8]) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    while let Some(at) = memchr::memmem::find(input, separator) {
        pieces.push(&input[..at]);
        input = &input[at + separator.len()..];
    }
    pieces.push(input);
    pieces
}
