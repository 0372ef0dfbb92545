//! The release that a module is held against.

use crate::schema::{Release, Schema, Table};

/// The release that is to read a module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reader<'a> {
    /// Every release of the dialect.
    pub schema: &'a Schema,
    /// This release's ops.
    pub table: &'a Table,
    /// How messages speak of a module's version.
    pub version_style: VersionStyle,
}

/// How messages speak of a module's version, as in "shader model 6.8".
#[derive(Clone, Copy, Debug)]
pub struct VersionStyle {
    /// What it is called.
    pub noun: &'static str,
    /// Spells the number in a module's header.
    pub spell: fn(u64) -> String,
}

/// As in "module version 3".
impl Default for VersionStyle {
    fn default() -> Self {
        Self { noun: "module version", spell: |version| version.to_string() }
    }
}

impl<'a> Reader<'a> {
    /// `table` is one of the releases of `schema`.
    pub fn new(schema: &'a Schema, table: &'a Table, version_style: VersionStyle) -> Self {
        Self { schema, table, version_style }
    }

    /// Another release of the same schema.
    #[must_use]
    pub fn with_table(self, table: &'a Table) -> Self {
        Self { table, ..self }
    }

    /// The tables in which to look up what a module uses: this release's, and then the latest.
    pub fn own_and_latest(self) -> impl Iterator<Item = &'a Table> + Clone {
        let latest = self.schema.latest();
        let is_another = !std::ptr::eq(latest, self.table);
        [self.table].into_iter().chain(is_another.then_some(latest))
    }

    /// Every table of the schema, in the order that a user would reach for them: the stable releases
    /// from the oldest, then previews, then the working table.
    pub fn candidates(self) -> impl Iterator<Item = &'a Table> {
        let schema = self.schema;
        let stable = schema.releases().filter(|release| !release.is_preview());
        let previews = schema.releases().filter(|release| release.is_preview());
        let working = schema.working_index().into_iter().map(|index| schema.table_at(index));
        stable.chain(previews).map(Release::table).chain(working)
    }
}
