//! Why a module does not get to a release.

use std::collections::BTreeMap;

use super::apply::Steps;
use super::route::{Reach, Route};
use crate::error::{Error, ErrorKind, Result};
use crate::module::{Module, Op, StoredOp, View, why_unrecognized};
use crate::schema::{Schema, Table};
use crate::validate::Signature;

pub(super) fn refusal(module: &Module, target: &Table, problems: Vec<String>) -> Error {
    let (writer, problems) = (module.header().writer(), problems.join("\n  "));
    let message =
        format_args!("cannot migrate this module from {writer} to {target}:\n  {problems}");
    module.blame(Error::new(ErrorKind::Incompatible, message))
}

pub(super) fn of_version(schema: &Schema, route: &Route<'_>, module: &Module) -> Option<String> {
    let version = module.version_under(route.target)?;
    let ranges = schema.history().releases.iter().filter_map(|release| release.versions);
    if version > ranges.map(|([_, newest], _)| newest).max()? {
        return Some(format!("module version {version} is newer than any that the schema knows"));
    }
    if let Some(release) = route.unbridged_break(version) {
        let dialect = schema.dialect();
        return Some(format!(
            "{dialect}@{release} broke with older module versions, and no migration leads to it"
        ));
    }
    let problem = module.version_problem(route.target).filter(|_| !route.lifts(version))?;
    Some(format!("{problem}, and no migration leads from it"))
}

/// The ops for which there is no step.
pub(super) fn foreseen(schema: &Schema, route: &Route<'_>, view: &View<Op<'_>>) -> Vec<String> {
    let ops = view.unrecognized().map(|(op, _)| op);
    // The second sort is unrecognized for the operands that it had while it was unreleased.
    let stuck =
        ops.filter(|&op| route.reach_of(op) > Reach::DependsOnOperands || route.target_has(op));
    stuck.map(|op| of_op(schema, route, op, Steps::All)).collect()
}

/// The ops that are left after all steps.
pub(super) fn of_ops(
    schema: &Schema,
    route: &Route<'_>,
    view: &View<Op<'_>>,
    tried: Steps,
) -> Vec<String> {
    view.unrecognized().map(|(op, _)| of_op(schema, route, op, tried)).collect()
}

fn of_op(schema: &Schema, route: &Route<'_>, op: StoredOp<'_>, tried: Steps) -> String {
    let cause = why_unrecognized(op, schema, route.target);
    match route.reach_of(op) {
        Reach::NeedsHook(name, release) => format!(
            "`{op}` needs the Rust hook for `{name}` of {}@{release}, which this program lacks",
            schema.dialect()
        ),
        Reach::DependsOnOperands if tried == Steps::All => {
            format!("{cause}; no migration keeps its operands")
        }
        _ => cause,
    }
}

/// The ops that the target has, but only another release allows with these operands: as when an
/// optional operand or an enumerant came later.
#[doc(hidden)]
pub fn of_operands(schema: &Schema, target: &Table, view: &View<Op<'_>>) -> Result<Vec<String>> {
    let signature = |(_, op, _): (_, Op<'_>, _)| {
        op.known().and_then(|op| Signature::of(target, target.by_stable_name(op.stable_name())?))
    };
    let signatures: Vec<_> = view.ops().map(signature).collect();
    let mut problems = BTreeMap::new();
    for inst in view.instructions()? {
        let (index, op) = (inst.op_index(), inst.stored_op());
        let Some(problem) = signatures[index].as_ref().and_then(|it| it.problem(inst)) else {
            continue;
        };
        let accepts = |table: &&Table| {
            op.resolve_name(table)
                .and_then(|own| Signature::of(table, own))
                .is_some_and(|signature| signature.problem(inst).is_none())
        };
        problems.entry(index).or_insert_with(|| {
            let mut tables = (0..schema.history().releases.len()).map(|it| schema.table_at(it));
            match tables.find(accepts) {
                Some(table) => format!("`{op}` {problem}; it needs {table}"),
                None => format!("`{op}` {problem}; no known release allows that"),
            }
        });
    }
    Ok(problems.into_values().collect())
}
