//! One side of a check.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use irmod_core::{Result, Schema, Table};

use super::importer::{NoImporter, TableImporter};
use super::known::KnownDialects;
use super::reading::Reading;
use super::version_constants::VersionConstants;

/// An op table, with the history of its dialect and whatever is special about that dialect.
#[derive(Clone)]
pub struct Input {
    pub(super) name: String,
    pub(crate) schema: Schema,
    pub(crate) origin: Origin,
    pub(crate) importer: &'static dyn TableImporter,
    pub(crate) has_native_format: bool,
    /// Those that `irmod.toml` names. They outrank any versions in the table.
    pub(crate) version_constants: Option<VersionConstants>,
    /// The instruction sets that were found beside the table, if it was read from a checkout.
    pub(super) checkout_sets: Option<BTreeMap<String, Self>>,
    /// What more is known if the table was read from source code.
    pub(crate) reading: Reading,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// The release of the schema with this index.
    Release(usize),
    /// The schema as a whole, which stands for its latest table.
    Schema,
    /// A file of another project.
    Upstream(Box<Table>),
}

impl Input {
    /// A whole schema, which stands for its latest table. If its dialect is among the `known` ones,
    /// checks follow that dialect's [importer](TableImporter).
    pub fn schema(schema: &Schema, known: &dyn KnownDialects) -> Self {
        let source = schema.source();
        let is_users_file = !source.built_in && !source.name.is_empty();
        let name = if is_users_file { source.name.clone() } else { schema.latest().to_string() };
        Self::new(name, schema, Origin::Schema, known)
    }

    /// One release of a schema.
    pub fn release(schema: &Schema, release: &str, known: &dyn KnownDialects) -> Result<Self> {
        Ok(Self::release_at(schema, schema.index_of(release)?, known))
    }

    pub(crate) fn release_at(schema: &Schema, index: usize, known: &dyn KnownDialects) -> Self {
        Self::new(release_name(schema, index), schema, Origin::Release(index), known)
    }

    pub(super) fn new(
        name: String,
        schema: &Schema,
        origin: Origin,
        known: &dyn KnownDialects,
    ) -> Self {
        let importer = known.importer(schema.dialect()).unwrap_or(&NoImporter);
        let has_native_format = schema.native_format().is_some()
            || known.schema(schema.dialect()).is_ok_and(|it| it.native_format().is_some());
        let schema = schema.clone();
        Self {
            name,
            schema,
            origin,
            importer,
            has_native_format,
            version_constants: None,
            checkout_sets: None,
            reading: Reading::default(),
        }
    }

    /// A release of a schema that belongs to the same dialect as this input.
    pub(crate) fn related_release(&self, schema: &Schema, index: usize) -> Self {
        Self {
            name: release_name(schema, index),
            schema: schema.clone(),
            origin: Origin::Release(index),
            version_constants: None,
            checkout_sets: None,
            reading: Reading::default(),
            ..*self
        }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was assumed in reading it, such as that a macro is not defined. Each is a clause that
    /// could follow "assumed that".
    pub fn assumed(&self) -> &[String] {
        &self.reading.assumed
    }

    /// The table.
    pub fn table(&self) -> &Table {
        match &self.origin {
            Origin::Release(index) => self.schema.table_at(*index),
            Origin::Schema => self.schema.latest(),
            Origin::Upstream(table) => table,
        }
    }

    /// The schema that holds the table, or for an upstream table, that of its dialect.
    pub fn history(&self) -> &Schema {
        &self.schema
    }

    /// The module versions that the table's release reads. It writes the last.
    pub fn module_versions(&self) -> Option<RangeInclusive<u64>> {
        let named = self.version_constants.as_ref().map(VersionConstants::versions);
        named.or(self.table().module_versions())
    }

    /// The history that a release of this table would extend, if its dialect is a known one.
    pub fn dialect_history(&self) -> Option<&Schema> {
        (self.is_upstream() && !self.is_source_code()).then_some(&self.schema)
    }

    /// Says that source code is of the dialect that has this history.
    pub(crate) fn join_history(&mut self, history: &Schema) {
        if self.is_source_code() {
            self.schema = history.clone();
        }
    }

    /// Whether it is an enum or the like, whose file does not say which dialect it is of.
    pub(crate) fn is_source_code(&self) -> bool {
        self.reading.is_source_code
    }

    pub(crate) fn is_upstream(&self) -> bool {
        matches!(self.origin, Origin::Upstream(_))
    }

    /// The instruction sets that go with the table, by name, or `None` if they are not known.
    pub(crate) fn instruction_sets(&self) -> Option<BTreeMap<String, Self>> {
        if self.is_upstream() {
            return self.checkout_sets.clone();
        }
        let releases = self.importer.instruction_sets()?.of_release(self.table())?;
        let mut sets = BTreeMap::new();
        for (name, release) in releases {
            sets.insert(name.to_owned(), self.related_release(release.schema, release.index));
        }
        Some(sets)
    }
}

fn release_name(schema: &Schema, index: usize) -> String {
    format!("{}@{}", schema.dialect(), schema.history().releases[index].name)
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({})", self.name)
    }
}
