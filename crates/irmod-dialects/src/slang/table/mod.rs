//! Slang's op tables: the built-in history, and the files that Slang keeps them in.

mod header;
mod insts;
mod lua;
mod lua_files;
mod update;

use irmod_core::Result;
use irmod_core::schema::{Ids, Schema, Table};
use irmod_schema::upstream::tokens::Language;
use irmod_schema::upstream::{FreshIds, TableImporter, Updated, UpstreamFile};

use crate::built_in::built_in;

/// Every release of Slang's IR since it gained stable IDs.
pub fn schema() -> &'static Schema {
    built_in!("slang", &super::format::Format)
}

pub(super) struct Importer;

impl TableImporter for Importer {
    fn project(&self) -> &str {
        "Slang"
    }

    fn formats(&self) -> &str {
        "Slang's Lua tables or instruction header"
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        import(file)
    }

    fn checkout_paths(&self) -> &[&str] {
        &[
            "source/slang/slang-ir-insts.lua",
            "source/slang/slang-ir-inst-defs.h",
            "slang-ir-insts-stable-names.lua",
        ]
    }

    fn reading_caveat(&self) -> Option<&str> {
        Some(
            "This compares op tables: slangc itself seldom loads another release's file, whose \
             syntax tree has no version.",
        )
    }

    fn updatable_files(&self) -> Option<&str> {
        Some("Slang's two Lua files together")
    }

    fn assign_ids(&self, table: &Table, fresh: &mut FreshIds) -> Result<Option<Updated>> {
        let has_both_files = table.coverage.ids == Ids::Stable && table.coverage.definitions;
        has_both_files.then(|| update::stable_names(table, fresh)).transpose()
    }
}

/// The table in `file`, if it is one of Slang's.
fn import(file: &UpstreamFile<'_>) -> Result<Option<Table>> {
    let mut table = Table::empty("slang");
    // Slang never checks an instruction against these, and often only respells them.
    table.conventions.exact_operands = false;
    if header::is_header(file.text()) {
        return header::read(file, table).map(Some);
    }
    // C++ and Python can `return {` too.
    if Language::of_path(file.path()).is_some() {
        return Ok(None);
    }
    lua_files::read(file, table)
}
