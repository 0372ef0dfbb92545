//! The schema file of derived types: the release check, and migrations on it.

mod changes;
mod file;
mod migration;

use std::fs;
use std::path::PathBuf;

use irmod::compat::table::{Decisions, release};
use irmod::ir::Root;
use irmod::{Result, Schema};
use irmod_schema::derived::{IfStale, keep_in_step};
use snapbox::cmd::OutputAssert;

use crate::support::irmod;

/// A folder with a schema, `ops.toml`.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `T` as its release 1.
    fn of<T: Root>() -> Self {
        let project = Self::new();
        project.release::<T>("1");
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path("ops.toml")).unwrap()
    }

    fn edit(&self, edit: impl FnOnce(String) -> String) {
        fs::write(self.path("ops.toml"), edit(self.text())).unwrap();
    }

    fn schema(&self) -> Schema {
        Schema::read(self.path("ops.toml")).unwrap()
    }

    /// What `assert_in_step` does outside CI.
    fn update<T: Root>(&self) -> Result<()> {
        keep_in_step::<T>(&self.path("ops.toml"), IfStale::Write)
    }

    /// What it does in CI.
    fn verify<T: Root>(&self) -> Result<()> {
        keep_in_step::<T>(&self.path("ops.toml"), IfStale::Fail)
    }

    /// A release must leave the file in step.
    fn release<T: Root>(&self, name: &str) {
        self.update::<T>().unwrap();
        let text = release(&self.schema(), name, &Decisions::default()).unwrap();
        self.edit(|_| text);
        self.verify::<T>().unwrap();
    }

    fn run(&self, arguments: &str) -> OutputAssert {
        irmod(arguments.split(' ')).current_dir(self.0.path()).assert()
    }
}
