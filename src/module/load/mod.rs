//! Resolving a module's ops against a reader's table.

mod operands;

use std::fmt::Write;

use serde::Serialize;

use super::{Module, Op, StoredOp, View};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{OpDef, Schema, Table};

/// How a module's version compares with the range that a reader supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum VersionFit {
    /// Older than the reader supports.
    Below,
    /// In the range, or one of the two states no version.
    Within,
    /// Newer than the reader knows.
    Above,
}

impl Module {
    /// Resolves the ops against `table`, with one look-up for each distinct op.
    ///
    /// Ops that the table lacks read as [`Op::Unrecognized`]. A module version above the table's
    /// range loads, and [`version_fit`](Self::version_fit) reports it. One below is refused with
    /// [`ErrorKind::Incompatible`].
    pub fn load<'t>(&self, table: &'t Table) -> Result<View<Op<'t>>> {
        let view = self.inspect(table)?;
        match self.version_fit(table) {
            VersionFit::Below => Err(self.refusal(table, self.version_problem(table))),
            VersionFit::Within | VersionFit::Above => Ok(view),
        }
    }

    /// Loads the module only if `release` supports its version and has all its ops, with their
    /// optional operands and named values. The error is [`ErrorKind::Incompatible`], and names each
    /// missing op and the first release that has it.
    pub fn load_strict<'t>(&self, schema: &'t Schema, release: &str) -> Result<View<Op<'t>>> {
        let table = schema.table(release)?;
        let view = self.inspect(table)?;
        let missing = view.unrecognized().map(|(op, _)| why_unrecognized(op, schema, table));
        let mut problems: Vec<_> = self.version_problem(table).into_iter().chain(missing).collect();
        problems.extend(view.operand_problems(self, schema, table)?);
        if problems.is_empty() { Ok(view) } else { Err(self.refusal(table, problems)) }
    }

    /// Resolves the ops whatever the module's version, for tools that only look.
    pub fn inspect<'t>(&self, table: &'t Table) -> Result<View<Op<'t>>> {
        let header = self.header();
        if header.dialect != table.dialect() {
            return Err(self.blame(Error::invalid(format_args!(
                "the module's dialect is {:?}, not {:?}",
                header.dialect,
                table.dialect()
            ))));
        }
        let outdated = self.outdated_ops(table)?;
        let is_current = |op: &&OpDef| !outdated.contains(&(op.stable_name(), op.revision()));
        let resolve = |(op, _): (StoredOp<'_>, _)| {
            let known = op.resolve(table, header.producer.as_deref());
            known.filter(is_current).map_or(Op::Unrecognized, Op::Known)
        };
        Ok(View::new(self, self.ops().map(resolve).collect()))
    }

    /// Compares the module's version with the range that `table` supports.
    pub fn version_fit(&self, table: &Table) -> VersionFit {
        match (self.header().version, table.module_versions()) {
            (Some(version), Some(range)) if version < *range.start() => VersionFit::Below,
            (Some(version), Some(range)) if version > *range.end() => VersionFit::Above,
            _ => VersionFit::Within,
        }
    }

    pub(crate) fn version_problem(&self, table: &Table) -> Option<String> {
        let (version, range) = (self.header().version?, table.module_versions()?);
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

pub(crate) fn why_unrecognized(op: StoredOp<'_>, schema: &Schema, table: &Table) -> String {
    let Some(name) = op.name else {
        return format!("op {op} has no name in any known release");
    };
    if op.raw {
        return format!("`{op}` has operands that do not fit it");
    }
    let problem = match table.by_stable_name(name) {
        None => format!("`{op}` is missing"),
        Some(known) if known.revision() == op.revision => {
            return format!("`{op}` was written while it was unreleased and had other operands");
        }
        Some(known) => {
            let (stored, known) = (op.revision, known.revision());
            format!("`{op}` has operand revision {stored}, and the reader's is {known}")
        }
    };
    if let Some(last) = schema.last_ancestor_with(table, name, op.revision) {
        return format!("{problem}; it was last in {last}");
    }
    match schema.first_release_with(name, op.revision) {
        Some(release) => format!("{problem}; it is first in {}@{release}", schema.dialect()),
        None => format!("{problem}; no known release has it"),
    }
}
