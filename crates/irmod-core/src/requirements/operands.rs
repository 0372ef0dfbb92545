//! The releases that have an op, but do not take the operands that a module gives it.
//!
//! The op's revision does not show that. An optional operand or an enumerant comes with no new one,
//! and so does any change to a table that is not yet released.

use std::collections::BTreeSet;

use super::cause::{Cause, CauseKind, Subject};
use super::need::Need;
use super::reader::Reader;
use crate::error::Result;
use crate::migrate::obstacles;
use crate::module::{Module, why_unrecognized};
use crate::schema::{Schema, Table};

/// One release's objection to an instruction. Every other release meets this need.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct RefusedOperands {
    release: Box<str>,
    problem: String,
}

impl RefusedOperands {
    /// Every release's objections to a module.
    pub fn all(module: &Module, reader: Reader<'_>) -> Result<BTreeSet<Self>> {
        let mut all = BTreeSet::new();
        for table in reader.candidates() {
            for problem in problems(module, reader.schema, table)? {
                all.insert(Self { release: table.release().into(), problem });
            }
        }
        Ok(all)
    }
}

fn problems(module: &Module, schema: &Schema, table: &Table) -> Result<Vec<String>> {
    let view = module.resolve_ops(table)?;
    let mut problems = Vec::new();
    for (op, _) in view.unrecognized() {
        let changed_while_unreleased = op.resolve(table, None).is_some();
        if changed_while_unreleased {
            problems.push(why_unrecognized(op, schema, table));
        }
    }
    if table.conventions.exact_operands && !view.is_written_for(module, schema, table)? {
        // This names the release that would do, but does not follow an enumerant's parameters.
        problems.extend(obstacles::of_operands(schema, table, &view)?);
        if problems.is_empty() {
            problems = view.operand_problems(module, schema, table)?;
        }
    }
    Ok(problems)
}

impl Need for RefusedOperands {
    fn is_met(&self, table: &Table) -> bool {
        *self.release != *table.release()
    }

    fn subject(&self, _: Reader<'_>) -> Subject {
        Subject::new(format!("an instruction ({})", self.problem))
    }

    fn cause(&self, _: Reader<'_>) -> Cause {
        Cause::new(CauseKind::Operands, &self.problem)
    }
}
