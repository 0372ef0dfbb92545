//! Whether a `slangc` will load a file. It reads an AST that has no version before it reads the IR,
//! so a table that fits proves nothing.

use std::collections::BTreeSet;

use irmod_core::module::Module;
use irmod_core::requirements::{
    Cause, CauseKind, Compiler, ImportFiles, Need, Needs, OpNeed, Reader,
};
use irmod_core::schema::Table;
use irmod_core::{Error, Result};

use super::{archive, container, dependencies, riff};

/// The first release that aligns its chunks to 8 bytes and not 2.
const FIRST_WITH_WIDE_ALIGNMENT: [u32; 3] = [2025, 24, 2];

/// The endings of a compiled module, native or packed.
const COMPILED: [&str; 3] = [".slang-module", ".slang-module.irm", ".irm"];
const SOURCE: &str = ".slang";

pub(super) const BEFORE_STABLE_IDS: &str =
    "the module is from a Slang before 2025.13, which had no stable IDs for its ops; recompile it";

pub(super) struct Slangc;

impl Compiler for Slangc {
    fn name(&self) -> &'static str {
        "slangc"
    }

    fn version_option(&self) -> Option<&'static str> {
        Some("-v")
    }

    /// Empty only for the writer's own release.
    fn causes(&self, module: &Module, needs: &Needs, reader: Reader<'_>) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        if let Some(problem) = container_problem(module, reader.table.release())? {
            causes.push(Cause::new(CauseKind::Container, problem));
        }
        // slangc goes by IDs, and never looks at the module version.
        for op in needs.ops().iter().map(OpNeed::by_id) {
            if !op.is_met(reader.table) {
                causes.push(op.cause(reader));
            }
        }
        if causes.is_empty() && !is_writer(module, reader.table) {
            let message = format!(
                "not assured: recompile. The AST is from {}, and slangc usually crashes on another \
                 release's",
                module.header().writer()
            );
            causes.push(Cause::new(CauseKind::NotAssured, message));
        }
        Ok(causes)
    }

    /// A module from before stable IDs is sound, but no release with an op table loads it.
    fn cause_of_error(&self, error: &Error) -> Option<Cause> {
        let is_too_old = error.message().ends_with(BEFORE_STABLE_IDS);
        is_too_old.then(|| Cause::new(CauseKind::Container, error.message()))
    }

    fn imports(&self, module: &Module) -> Result<Option<BTreeSet<String>>> {
        dependencies::imports_of(module)
    }

    /// Slang also tries a name with `-` for each `_`.
    fn files_of_import(&self, name: &str) -> ImportFiles {
        let stem = name.strip_suffix(SOURCE).unwrap_or(name);
        let stems = [stem.to_owned(), stem.replace('_', "-")];
        let with_ending = |ending| stems.each_ref().map(|stem| format!("{stem}{ending}"));
        ImportFiles {
            compiled: COMPILED.into_iter().flat_map(with_ending).collect(),
            sources: with_ending(SOURCE).into(),
        }
    }
}

fn container_problem(module: &Module, release: &str) -> Result<Option<String>> {
    let Some(own) = alignment_of_module(module)? else {
        return Ok(Some("the module has no AST, which only slangc can make".into()));
    };
    Ok(match alignment_of_release(release) {
        Some(needed) if needed != own => Some(format!(
            "the RIFF alignment is {own} bytes, and slangc {release} reads only {needed}: recompile"
        )),
        _ => None,
    })
}

/// The producer is what the file itself says, and so what the AST was written by.
fn is_writer(module: &Module, table: &Table) -> bool {
    let Some(producer) = module.header().producer.as_deref() else { return false };
    producer.strip_prefix('v').unwrap_or(producer) == table.release()
}

/// The alignment of the RIFF files that a release writes, which is the only one that it reads.
fn alignment_of_release(release: &str) -> Option<usize> {
    let numbers = release.split('.').map(|number| number.parse().ok());
    let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
    Some(if numbers[..] < FIRST_WITH_WIDE_ALIGNMENT[..] { 2 } else { 8 })
}

/// The alignment of a module's file, or none if it was built with no container.
fn alignment_of_module(module: &Module) -> Result<Option<usize>> {
    let file = module.attachment(container::CONTAINER).or(module.attachment(archive::ATTACHMENT));
    let Some(file) = file else { return Ok(None) };
    // For an `.irm` of a known release's file, the header says, and the attachment is not read.
    let is_packed_file = module.is_stored() && module.native_digest().is_some();
    match module.header().release.as_deref().and_then(alignment_of_release) {
        Some(alignment) if is_packed_file => Ok(Some(alignment)),
        _ => Ok(Some(riff::alignment(file.bytes()?))),
    }
}
