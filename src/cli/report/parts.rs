//! The parts of a report that several formats print alike.

use crate::compat::{Finding, Report};

/// The findings that list changed instructions.
pub(super) fn diffs(report: &Report) -> impl Iterator<Item = (&Finding, &str)> {
    report.findings.iter().filter_map(|finding| Some((finding, finding.diff.as_deref()?)))
}

/// The lines that end a report, each made safe by `escape`.
pub(super) fn ending(report: &Report, escape: fn(&str) -> String) -> impl Iterator<Item = String> {
    let assumed = report.assumed.iter().map(|what| format!("assumed: {what}"));
    let skipped = report.skipped.iter().map(|what| format!("skipped: {what}"));
    let bump = report.bump.as_ref().map(ToString::to_string);
    assumed.chain(skipped).chain([report.summary()]).chain(bump).map(move |line| escape(&line))
}
