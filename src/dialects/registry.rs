//! The dialects that a program knows.

use super::{dxil, slang, spirv};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Schema, Table};

type BuiltIn = (&'static str, fn() -> &'static Schema);

const BUILT_IN: [BuiltIn; 3] =
    [("slang", slang::schema), ("spirv", spirv::schema), ("dxil", dxil::schema)];

/// The built-in dialects, and any that were added. A built-in one costs nothing until it is used.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    added: Vec<Schema>,
}

impl Registry {
    /// Slang, SPIR-V and DXIL.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a dialect, in place of any other with its name.
    pub fn add(&mut self, schema: Schema) {
        self.added.retain(|other| other.dialect() != schema.dialect());
        self.added.push(schema);
    }

    /// The name of every dialect.
    pub fn dialects(&self) -> impl Iterator<Item = &str> {
        let built_in = BUILT_IN.map(|(name, _)| name);
        let added = self.added.iter().map(Schema::dialect);
        built_in.into_iter().chain(added.filter(move |name| !built_in.contains(name)))
    }

    /// The schema of a dialect.
    pub fn schema(&self, dialect: &str) -> Result<&Schema> {
        let added = self.added.iter().find(|schema| schema.dialect() == dialect);
        let built_in = || BUILT_IN.iter().find(|(name, _)| *name == dialect).map(|(_, get)| get());
        added.or_else(built_in).ok_or_else(|| {
            let known = self.dialects().collect::<Vec<_>>().join(", ");
            let message = format!(
                "unknown dialect `{dialect}`: there are {known}, and `--schema FILE` adds another"
            );
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// The table that `DIALECT@RELEASE` names.
    pub fn table(&self, release: &str) -> Result<&Table> {
        let (dialect, release) = release.split_once('@').ok_or_else(|| {
            Error::invalid(format_args!("`{release}` is not DIALECT@RELEASE, such as slang@latest"))
        })?;
        self.schema(dialect)?.table(release)
    }
}
