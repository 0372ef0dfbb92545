//! What several tests use.

pub mod dxil;
pub mod folders;
pub mod forest;
pub mod irb;
pub mod irm;
pub mod irm_1;
pub mod permutations;
pub mod plain;
pub mod plain_1;
pub mod rustc;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use irmod::{Loader, Module, Op, Registry, Result, Schema, Strictness, Table, View};
use snapbox::cmd::Command;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    // A build from Linux for Windows has the folder without its drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn fixture(path: &str) -> PathBuf {
    repository("compat-fixtures").join(path)
}

pub fn fixture_bytes(path: &str) -> Vec<u8> {
    std::fs::read(fixture(path)).unwrap()
}

pub fn fixture_module(path: &str) -> Module {
    Registry::new().open(fixture(path)).unwrap()
}

/// Every module in one folder of the fixtures that irmod can read.
pub fn native_fixtures(folder: &str) -> Vec<PathBuf> {
    let found = Registry::new().find_modules(fixture(folder)).unwrap();
    let readable = found.iter().filter(|path| !path.starts_with("2025.11.1"));
    let paths: Vec<_> = readable.map(|path| fixture(folder).join(path)).collect();
    assert!(!paths.is_empty());
    paths
}

/// A module from its text form.
pub fn text_module(registry: &Registry, text: &str) -> Module {
    registry.read(text.to_owned()).unwrap()
}

/// The `irmod` command.
pub fn irmod(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    Command::new(env!("CARGO_BIN_EXE_irmod")).args(arguments).env_remove("IRMOD_STORE")
}

/// Unsigned LEB128.
pub fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| postcard::to_stdvec(value).unwrap()).collect()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// A load that refuses whatever the release lacks.
pub fn load_strict<'s>(module: &Module, schema: &'s Schema, release: &str) -> Result<View<Op<'s>>> {
    Loader::new(schema, release)?.strictness(Strictness::Strict).load(module)
}

/// A load that refuses nothing.
pub fn inspect<'t>(module: &Module, table: &'t Table) -> Result<View<Op<'t>>> {
    Loader::of_table(table).strictness(Strictness::AnyVersion).load(module)
}
