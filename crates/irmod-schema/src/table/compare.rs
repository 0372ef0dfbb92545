//! Finds the changes from one table to another.

use std::sync::Arc;

use irmod_core::{Migrator, Schema};

use super::comparison::{Change, Comparison};
use crate::decisions::Decisions;
use crate::report::{Excuse, Severity};
use crate::rules::{OPERANDS_CHANGED, REMOVED};
use crate::upstream::Input;

/// Runs the rules on ops and named values. Instruction sets and module versions are left out.
pub(super) fn compare<'a>(
    old: &'a Input,
    new: &'a Input,
    decisions: &'a Decisions,
) -> Comparison<'a> {
    let mut comparison = Comparison::new(old, new, decisions);
    for op in old.table().ops() {
        let Some(successor) = comparison.pairs.successor(op) else { continue };
        // The releases of one schema share the ops that they do not change.
        if !Arc::ptr_eq(&successor.op, &op.op) {
            comparison.renumbered(op, successor);
            comparison.definition(op, successor);
        }
    }
    comparison.places();
    comparison.identities();
    comparison.version_ranges();
    comparison.enumerations();
    excuse_migrated(&mut comparison, new.history());
    comparison
}

/// Lets an op go, or take other operands, if the schema says how to migrate it.
fn excuse_migrated(comparison: &mut Comparison<'_>, schema: &Schema) {
    let (old, new) = (comparison.old, comparison.new);
    if schema.history().migrations.is_empty() || !new.coverage.stable_names {
        return;
    }
    let migrator = Migrator::new(schema);
    let is_migrated = migrator.carries(new.release());
    for Change { finding, .. } in &mut comparison.changes {
        let needs_migration = [&REMOVED, &OPERANDS_CHANGED].contains(&finding.rule)
            && finding.severity == Severity::Error;
        let op = finding.op.as_ref().filter(|_| needs_migration).and_then(|it| old.op(it).ok());
        if op.is_some_and(&is_migrated) {
            finding.breaks.old_modules_in_new_reader.irm = false;
            finding.excuse(Excuse::Migrated);
        }
    }
}
