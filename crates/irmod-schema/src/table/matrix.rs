//! Which release reads the modules of which.

use irmod_core::schema::{Release, Table};

use super::compare::compare;
use crate::decisions::Decisions;
use crate::report::{Finding, Severity};
use crate::rules::{ENUMERANT_CHANGED, ID_REUSED, OPERANDS_CHANGED};
use crate::upstream::{Input, KnownDialects};

/// How one release's table fares with the modules of another, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Reading {
    /// It resolves every module.
    All,
    /// It lacks something that some modules use.
    Some,
    /// It takes something in some modules for something else.
    Wrong,
    /// It refuses them all, by their module version.
    None,
}

/// What happens when one release reads the modules of another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cell {
    /// For the dialect's own files.
    pub native: Reading,
    /// For `.irm` files.
    pub irm: Reading,
    /// The changes on the way from writer to reader that break modules, or may. Those that have
    /// one cause are told as one.
    pub reasons: Vec<Finding>,
}

/// How `reader` fares with what `writer` wrote.
pub fn reading(writer: Release<'_>, reader: Release<'_>, known: &dyn KnownDialects) -> Cell {
    let old = Input::release_at(writer.schema, writer.index, known);
    let new = Input::release_at(reader.schema, reader.index, known);
    let decisions = Decisions::default();
    let mut comparison = compare(&old, &new, &decisions);
    comparison.find_causes();
    let causes = comparison.take_causes();
    let mut reasons = comparison.take_findings();
    reasons.retain(|finding| may_break_modules_of(writer.table(), finding));
    let native = reasons.iter().map(native_reading).max().unwrap_or(Reading::All);
    let irm = reasons.iter().map(irm_reading).max().unwrap_or(Reading::All);

    let mut reasons = causes.fold(&reasons);
    for Finding { message, .. } in &mut reasons {
        // The reader may be the older, and never have had it.
        *message = message.replace(" was removed", " is missing");
        *message = message.replace(" were removed", " are missing");
    }
    reasons.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

    if is_refused(writer.table(), reader.table()) {
        return Cell { native: Reading::None, irm: Reading::None, reasons };
    }
    Cell { native, irm, reasons }
}

fn may_break_modules_of(writer: &Table, finding: &Finding) -> bool {
    // An ID that the writer did not use, whoever once had it, is in none of its modules.
    if finding.rule == &ID_REUSED && finding.id.and_then(|id| writer.by_id(id)).is_none() {
        return false;
    }
    let is_in_doubt = finding.severity == Severity::Warning && !finding.breaks.any();
    finding.breaks.old_modules_in_new_reader.any() || is_in_doubt
}

/// A native file holds only numbers, so nothing shows that one has a new meaning.
fn native_reading(finding: &Finding) -> Reading {
    if !finding.breaks.old_modules_in_new_reader.native {
        Reading::All
    } else if [&ID_REUSED, &OPERANDS_CHANGED].contains(&finding.rule) || misreads_value(finding) {
        Reading::Wrong
    } else {
        Reading::Some
    }
}

/// An `.irm` file names its ops and their revisions, but holds a named value as its number.
fn irm_reading(finding: &Finding) -> Reading {
    if !finding.breaks.old_modules_in_new_reader.irm {
        Reading::All
    } else if misreads_value(finding) {
        Reading::Wrong
    } else {
        Reading::Some
    }
}

/// A named value that is merely gone breaks in one direction. One with a new meaning breaks both.
fn misreads_value(finding: &Finding) -> bool {
    finding.rule == &ENUMERANT_CHANGED && finding.breaks.new_modules_in_old_reader.any()
}

fn is_refused(writer: &Table, reader: &Table) -> bool {
    let Some((written, read)) = writer.module_versions().zip(reader.module_versions()) else {
        return false;
    };
    // Such a project raises its version only to have the other releases refuse its modules.
    let refuses_newer = !reader.conventions.bump_for_additions;
    written.end() < read.start() || (refuses_newer && written.end() > read.end())
}
