//! Looking dialects up by name.

use std::ops::Deref;

use irmod_core::{Error, ErrorKind, Result, Schema};

use super::importer::TableImporter;

/// The dialects that a program knows. `irmod::Registry` is one such set.
pub trait KnownDialects {
    /// The name of each dialect. If the importers of two would take a file, the later one gets it.
    fn names(&self) -> Vec<&str>;

    /// The schema of a dialect, or an error that says which dialects there are.
    fn schema(&self, dialect: &str) -> Result<&Schema>;

    /// The importer of a dialect, if the dialect is known and has one.
    fn importer(&self, dialect: &str) -> Option<&'static dyn TableImporter>;
}

/// So that they can be kept in an `Arc` or a `LazyLock`.
impl<T: Deref<Target: KnownDialects>> KnownDialects for T {
    fn names(&self) -> Vec<&str> {
        self.deref().names()
    }

    fn schema(&self, dialect: &str) -> Result<&Schema> {
        self.deref().schema(dialect)
    }

    fn importer(&self, dialect: &str) -> Option<&'static dyn TableImporter> {
        self.deref().importer(dialect)
    }
}

/// For a program that deals only with schemas of its own.
#[derive(Clone, Copy, Debug)]
pub struct NoDialects;

impl KnownDialects for NoDialects {
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    fn schema(&self, dialect: &str) -> Result<&Schema> {
        Err(Error::new(ErrorKind::NotFound, format_args!("unknown dialect `{dialect}`")))
    }

    fn importer(&self, _: &str) -> Option<&'static dyn TableImporter> {
        None
    }
}

pub(super) fn importers(known: &dyn KnownDialects) -> Vec<&'static dyn TableImporter> {
    known.names().into_iter().filter_map(|dialect| known.importer(dialect)).collect()
}
