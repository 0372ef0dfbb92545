//! SPIR-V's op tables: the built-in history, and the files that define the instruction set.

mod grammar;
mod tablegen;

use std::sync::LazyLock;

use irmod_core::Result;
use irmod_core::schema::{Schema, Table};
use irmod_schema::table::Decisions;
use irmod_schema::upstream::{InstructionSets, TableImporter, Unversioned, UpstreamFile};

use super::sets::ExtendedSets;
use crate::built_in::built_in;

/// The SPIR-V grammar of every Vulkan SDK release since 1.2.198.
pub fn schema() -> &'static Schema {
    built_in!("spirv", &super::format::Format)
}

/// What `schemas/spirv.toml` cannot say of that history.
const DECISIONS: &str = include_str!(concat!(env!("IRMOD_SCHEMAS"), "/decisions/spirv.toml"));

/// How every released grammar defines a kind that has no named values. A schema does not say.
pub(crate) fn usual_encoding(kind: &str) -> Option<&'static str> {
    match kind {
        "PairIdRefIdRef" => Some("Composite(IdRef, IdRef)"),
        "PairIdRefLiteralInteger" => Some("Composite(IdRef, LiteralInteger)"),
        "PairLiteralIntegerIdRef" => Some("Composite(LiteralInteger, IdRef)"),
        _ => ["Id", "Literal"].into_iter().find(|category| kind.starts_with(category)),
    }
}

pub(super) struct Importer;

impl TableImporter for Importer {
    fn project(&self) -> &str {
        "SPIRV-Headers"
    }

    fn formats(&self) -> &str {
        "a SPIR-V grammar in JSON or TableGen"
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        import(file)
    }

    fn checkout_paths(&self) -> &[&str] {
        &["include/spirv/unified1/spirv.core.grammar.json"]
    }

    fn instruction_sets(&self) -> Option<&dyn InstructionSets> {
        Some(&ExtendedSets)
    }

    fn standing_decisions(&self) -> Option<&Decisions> {
        static PARSED: LazyLock<Decisions> = LazyLock::new(|| {
            Decisions::parse(DECISIONS).expect("the built-in decisions are valid")
        });
        Some(&PARSED)
    }

    fn has_dotted_versions(&self) -> bool {
        true
    }

    fn unversioned(&self) -> Unversioned {
        Unversioned::OnlyByExtension
    }

    fn availability_in_words(&self) -> &str {
        "the SPIR-V versions of ops and named values"
    }

    fn usual_encoding(&self, kind: &str) -> Option<&str> {
        usual_encoding(kind)
    }
}

/// The table in `file`, if it is one of SPIR-V's.
fn import(file: &UpstreamFile<'_>) -> Result<Option<Table>> {
    let source = file.source();
    let mut table = Table::empty("spirv");
    // Extensions add ops to versions that already exist.
    table.conventions.version_bumps = false;
    table.sources.push(source.clone());
    if let Some(start) = grammar::start(source.text()) {
        grammar::read(source, start, &mut table)?;
    } else if tablegen::is_tablegen(source.text()) {
        // Each TableGen file has operand types of its own, which no other table shares.
        table.coverage.definitions = false;
        tablegen::read(file, &mut table)?;
    } else {
        return Ok(None);
    }
    Ok(Some(table))
}
