//! Runs the rules on two tables, or on one.

use foldhash::HashSet;
use irmod_core::{Error, Result, Schema};

use super::compare::compare;
use super::faults::{bad_operands, faults, new_faults, syntax};
use super::frozen::edited_releases;
use super::past::Anchor;
use super::sets::compare_sets;
use super::skipped::{skipped_id_rules, skipped_rules};
use super::waivers::Waivers;
use crate::decisions::Decisions;
use crate::report::{Report, Rule, Severity, Standard};
use crate::rules::{ID_REUSED, RENUMBERED};
use crate::upstream::{Input, KnownDialects, Origin, source_code};

/// The rules by which [`lint`] holds a table against its history.
pub(crate) static AGAINST_HISTORY: [&Rule; 2] = [&RENUMBERED, &ID_REUSED];

/// Every change from `old` to `new`, and every fault that is new since `old`.
///
/// It fails only if the two cannot be compared: a break is a finding.
pub fn diff(old: &Input, new: &Input, decisions: &Decisions) -> Result<Report> {
    let [before, after] = [old, new].map(|input| input.table().dialect());
    if before != after && !old.is_source_code() && !new.is_source_code() {
        let (old, new) = (old.name(), new.name());
        return Err(Error::invalid(format_args!(
            "{old} is for {before}, but {new} is for {after}"
        )));
    }
    let [old, new] = source_code::comparable(old, new)?;
    let report = diff_in_one_dialect(&old, &new, decisions);
    if report.passes() {
        source_code::check_grounds(&old, &new)?;
    }
    Ok(report)
}

fn diff_in_one_dialect(old: &Input, new: &Input, decisions: &Decisions) -> Report {
    let mut comparison = compare(old, new, decisions);
    let mut findings: Vec<_> = syntax(old.table()).collect();
    findings.extend(syntax(new.table()));
    findings.extend(new_faults(old.table(), new.table()));
    findings.extend(bad_operands(new, Some(old.table())));
    if let Some(schema) = own_schema(new) {
        findings.extend(edited_releases(schema, own_schema(old)));
    }
    findings.iter_mut().for_each(|finding| comparison.waivers.apply(finding));

    comparison.find_causes();
    let skipped_sets = compare_sets(&mut comparison, old, new);
    let bump = comparison.judge_versions();
    let causes = comparison.take_causes();
    findings.extend(comparison.take_findings());
    findings.extend(comparison.waivers.unused());

    let mut report = Report::new(Some(old.name().into()), new.name().into(), Standard::Sound);
    report.findings = findings;
    report.assumed = assumed(&[old, new]);
    report.skipped = skipped_rules(old, new);
    report.skipped.extend(skipped_sets);
    report.bump = Some(bump);
    report.settle_bump();
    report.causes = causes;
    report.sort();
    report
}

/// Whether a schema's working table is fit to follow its last release.
pub fn check(schema: &Schema, decisions: &Decisions, known: &dyn KnownDialects) -> Report {
    let new = Input::schema(schema, known);
    let parent = schema.history().releases[schema.latest_index()].parent;
    match parent {
        Some(parent) => diff_in_one_dialect(&new.related_release(schema, parent), &new, decisions),
        None => lint(&new, decisions),
    }
}

/// The faults of one table, and unless it is a release, the IDs in which it contradicts history.
pub fn lint(input: &Input, decisions: &Decisions) -> Report {
    let table = input.table();
    let baseline = baseline(input);
    let before = baseline.as_ref().map(Input::table);

    let mut findings: Vec<_> = syntax(table).collect();
    findings.extend(faults(table, before));
    findings.extend(bad_operands(input, before).into_iter().map(|it| it.severity(Severity::Error)));
    if let Some(schema) = own_schema(input) {
        findings.extend(edited_releases(schema, None));
    }
    let mut waivers = Waivers::new(decisions, input);
    findings.iter_mut().for_each(|finding| waivers.apply(finding));

    let mut report = Report::new(None, input.name().into(), Standard::Sound);
    if let Some(baseline) = &baseline {
        let mut comparison = compare(baseline, input, decisions);
        comparison.judge_versions();
        comparison.find_causes();
        report.causes = comparison.take_causes();
        let mut changes = comparison.take_findings();
        changes.retain(|finding| AGAINST_HISTORY.contains(&finding.rule));
        for finding in changes.iter_mut().chain(&mut report.causes.findings) {
            finding.message = format!("since {}: {}", baseline.name(), finding.message);
        }
        findings.extend(changes);
    }
    report.findings = findings;
    report.assumed = assumed(&[input]);
    report.skipped.extend(skipped_id_rules(input));
    report.sort();
    report
}

/// What was assumed in reading the inputs, each thing once.
fn assumed(inputs: &[&Input]) -> Vec<String> {
    let mut seen = HashSet::default();
    let all = inputs.iter().flat_map(|input| input.assumed());
    all.filter(|what| seen.insert(*what)).cloned().collect()
}

/// The release that [`lint`] holds a table against.
fn baseline(input: &Input) -> Option<Input> {
    let schema = input.history();
    let release = match &input.origin {
        Origin::Upstream(_) => Anchor::of(input)?.release,
        Origin::Schema if schema.working_index().is_some() => schema.history().stable_tip()?,
        Origin::Schema | Origin::Release(_) => return None,
    };
    Some(input.related_release(schema, release))
}

/// The schema, if the input is the whole of one that a user can edit.
fn own_schema(input: &Input) -> Option<&Schema> {
    let is_own = matches!(input.origin, Origin::Schema) && !input.schema.source().built_in;
    is_own.then_some(&input.schema)
}
