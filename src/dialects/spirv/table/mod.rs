//! SPIR-V's op tables: the built-in history, and the files that define the instruction set.

mod grammar;
mod tablegen;

use std::path::Path;
use std::sync::Arc;

use crate::dialects::built_in::built_in;
use crate::dialects::upstream::tree::Tree;
use crate::error::Result;
use crate::schema::{Schema, Source, Table};

/// The SPIR-V grammar of every Vulkan SDK release since 1.2.198.
pub fn schema() -> &'static Schema {
    built_in!("spirv", &super::format::Format)
}

/// What `schemas/spirv.toml` cannot say of that history.
pub(crate) const DECISIONS: &str = include_str!("../../../../schemas/decisions/spirv.toml");

/// How every released grammar defines a kind that has no named values. A schema does not say.
pub(crate) fn usual_encoding(kind: &str) -> Option<&'static str> {
    match kind {
        "PairIdRefIdRef" => Some("Composite(IdRef, IdRef)"),
        "PairIdRefLiteralInteger" => Some("Composite(IdRef, LiteralInteger)"),
        "PairLiteralIntegerIdRef" => Some("Composite(LiteralInteger, IdRef)"),
        _ => ["Id", "Literal"].into_iter().find(|category| kind.starts_with(category)),
    }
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

pub(super) struct Importer;

impl crate::dialects::TableImporter for Importer {}
