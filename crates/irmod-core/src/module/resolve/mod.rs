//! Resolving a module's ops against a reader's table.

mod operands;

use std::fmt::Write;

use super::{Module, Op, StoredOp, View};
use crate::error::{Error, ErrorKind, MissingOp, Result};
use crate::schema::model::NO_VERSION;
use crate::schema::{OpDef, Schema, Table};

/// How a module's version compares with the range that a reader supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum VersionFit {
    /// Older than the reader supports.
    Below,
    /// In the range, or one of the two states no version.
    Within,
    /// Newer than the reader knows.
    Above,
}

impl Module {
    /// Resolves the ops as they are, whatever the module's version.
    #[doc(hidden)]
    pub fn resolve_ops<'t>(&self, table: &'t Table) -> Result<View<Op<'t>>> {
        self.check_dialect(table.dialect())?;
        let header = self.header();
        let records = self.records()?;
        let is_current = |op: &&OpDef| !records.is_outdated(op, table);
        let ops = self.op_list();
        let resolve = |index| {
            let known = ops.resolve(index, table, header.producer.as_deref());
            known.filter(is_current).map_or(Op::Unrecognized, Op::Known)
        };
        Ok(View::new(self, (0..ops.len()).map(resolve).collect()))
    }

    pub(crate) fn check_dialect(&self, expected: &str) -> Result<()> {
        let dialect = &self.header().dialect;
        if dialect == expected {
            return Ok(());
        }
        let cause = format_args!("the module's dialect is {dialect:?}, not {expected:?}");
        Err(self.blame(Error::invalid(cause)))
    }

    /// The version to hold against `table`. For a derived module, to have none is a version too.
    pub(crate) fn version_under(&self, table: &Table) -> Option<u64> {
        self.header().version.or(table.conventions.derived.then_some(NO_VERSION))
    }

    /// Compares the module's version with the range that `table` supports.
    pub fn version_fit(&self, table: &Table) -> VersionFit {
        match (self.version_under(table), table.module_versions()) {
            (Some(version), Some(range)) if version < *range.start() => VersionFit::Below,
            (Some(version), Some(range)) if version > *range.end() => VersionFit::Above,
            _ => VersionFit::Within,
        }
    }

    pub(crate) fn version_problem(&self, table: &Table) -> Option<String> {
        let (version, range) = (self.version_under(table)?, table.module_versions()?);
        let (low, high) = (range.start(), range.end());
        let problem =
            || format!("module version {version} is outside the reader's {low} to {high}");
        (!range.contains(&version)).then(problem)
    }

    pub(crate) fn refusal(
        &self,
        table: &Table,
        problems: impl IntoIterator<Item = String>,
    ) -> Error {
        let (dialect, release, writer) = (table.dialect(), table.release(), self.header().writer());
        let mut message = format!("{dialect}@{release} cannot read this module from {writer}:");
        for problem in problems {
            let _ = write!(message, "\n  {problem}");
        }
        self.blame(Error::new(ErrorKind::Incompatible, message))
    }
}

impl View<Op<'_>> {
    /// The ops that the reader lacks, as an error gives them.
    pub(crate) fn missing_ops(&self, schema: Option<&Schema>) -> Vec<MissingOp> {
        let describe = |(op, instructions): (StoredOp<'_>, u32)| {
            let first_release = schema.and_then(|schema| schema.first_release_of(op));
            MissingOp {
                name: op.name.map(str::to_owned),
                id: op.id,
                revision: op.revision,
                instructions,
                first_release: first_release.map(str::to_owned),
            }
        };
        self.unrecognized().map(describe).collect()
    }
}

/// What is said of an op whose signature is not that of the reader's op with its name.
pub(crate) fn other_signature(stored: Option<&str>, known: &OpDef) -> String {
    let [stored, known] = [stored.unwrap_or_default(), &known.op.signature()]
        .map(|signature| signature.escape_debug().to_string());
    format!("has the fields ({stored}), and the reader's has ({known})")
}

#[doc(hidden)]
pub fn why_unrecognized(op: StoredOp<'_>, schema: &Schema, table: &Table) -> String {
    let Some(name) = op.name else {
        return format!("op {op} has no name in any known release");
    };
    if op.raw {
        return format!("`{op}` has operands that do not fit it");
    }
    let problem = match table.by_stored_name(name) {
        None => format!("`{op}` is missing"),
        Some(known) if table.conventions.derived || op.signature.is_some() => {
            format!("`{op}` {}", other_signature(op.signature, known))
        }
        Some(known) if known.revision() == op.revision => {
            return format!("`{op}` was written while it was unreleased and had other operands");
        }
        Some(known) => {
            let (stored, known) = (op.revision, known.revision());
            format!("`{op}` has operand revision {stored}, and the reader's is {known}")
        }
    };
    if !table.conventions.derived
        && let Some(last) = schema.last_ancestor_with(table, name, op.revision)
    {
        return format!("{problem}; it was last in {last}");
    }
    match schema.first_release_of(op) {
        Some(release) => format!("{problem}; it is first in {}@{release}", schema.dialect()),
        None => format!("{problem}; no known release has it"),
    }
}
