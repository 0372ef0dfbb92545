//! SPIR-V's op tables: the built-in history, and the files that define the instruction set.

mod grammar;
mod tablegen;

use std::path::Path;
use std::sync::Arc;

use crate::dialects::upstream::tree::Tree;
use crate::error::Result;
use crate::schema::{Schema, Source, Table, built_in};

/// The SPIR-V grammar of every Vulkan SDK release since 1.2.198.
pub fn schema() -> &'static Schema {
    built_in!("spirv")
}

/// The table in `source`, if it is one of SPIR-V's.
pub(crate) fn import(_: &Tree, _: &Path, source: &Arc<Source>) -> Result<Option<Table>> {
    let mut table = Table::empty("spirv");
    // Extensions add ops to versions that already exist.
    table.conventions.version_bumps = false;
    table.sources.push(source.clone());
    if let Some(start) = grammar::start(source.text()) {
        grammar::read(source, start, &mut table)?;
    } else if tablegen::is_tablegen(source.text()) {
        // Each TableGen file has operand types of its own, which no other table shares.
        table.coverage.definitions = false;
        tablegen::read(source, &mut table)?;
    } else {
        return Ok(None);
    }
    Ok(Some(table))
}
