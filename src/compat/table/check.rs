//! Runs the rules on two tables, or on one.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::availability::Capabilities;
use super::decisions::{Decisions, Waivers};
use super::faults::{bad_operands, edited_releases, faults, syntax};
use super::pairs::{Pairs, Recorded, recorded_names};
use super::past::Anchor;
use super::rules::*;
use crate::compat::report::Standard;
use crate::compat::{Excuse, Finding, Level, Migrator, Report, Rule, Severity};
use crate::dialects::upstream::{Input, Origin};
use crate::error::{Error, Result};
use crate::schema::{Ids, Schema, Table};

/// The rules by which [`lint`] holds a table against its history.
pub(crate) static AGAINST_HISTORY: [&Rule; 2] = [&RENUMBERED, &ID_REUSED];

/// Every change from `old` to `new`, and every fault that is new since `old`.
///
/// It fails only if the two cannot be compared: a break is a finding.
pub fn diff(old: &Input, new: &Input, decisions: &Decisions) -> Result<Report> {
    let [before, after] = [old, new].map(|input| input.table().dialect());
    if before != after {
        let (old, new) = (old.name(), new.name());
        return Err(Error::invalid(format_args!(
            "{old} is for {before}, but {new} is for {after}"
        )));
    }
    let mut comparison = Comparison::of(old, new, decisions);
    let mut findings: Vec<_> = syntax(old.table()).collect();
    findings.extend(syntax(new.table()));
    findings.extend(new_faults(old.table(), new.table()));
    findings.extend(bad_operands(new.table(), Some(old.table())));
    if let Some(schema) = own_schema(new) {
        findings.extend(edited_releases(schema, own_schema(old)));
    }
    findings.iter_mut().for_each(|finding| comparison.waivers.apply(finding));
    let skipped_sets = comparison.extended_sets(old, new);
    let mut bump = comparison.versions();
    let mut skipped = comparison.skipped(old.name(), new.name());
    skipped.extend(skipped_sets);
    findings.extend(comparison.changes.into_iter().map(|(finding, _)| finding));
    findings.extend(comparison.waivers.unused());
    // These would read as if the bump were all that the new side needs.
    let reassures = matches!(
        (bump.level, bump.made),
        (Level::None, _) | (Level::Minor, None) | (_, Some(true))
    );
    bump.errors_first = reassures && findings.iter().any(|it| it.severity == Severity::Error);
    let (old, new) = (Some(old.name().to_owned()), new.name().to_owned());
    let mut report =
        Report { findings, skipped, bump: Some(bump), ..Report::new(old, new, Standard::Sound) };
    report.sort();
    Ok(report)
}

/// Whether a schema's working table is fit to follow its last release.
///
/// ```
/// use irmod::compat::table::{Decisions, check};
///
/// let schema = irmod::schema::Schema::parse("dialect = 'calc'\nops.add = {}")?;
/// let report = check(&schema, &Decisions::default());
/// assert!(report.passes(), "{report}");
/// # Ok::<(), irmod::Error>(())
/// ```
pub fn check(schema: &Schema, decisions: &Decisions) -> Report {
    let new = Input::schema(schema);
    let parent = schema.history().releases[schema.latest_index()].parent;
    match parent.map(|parent| diff(&Input::release_at(schema, parent), &new, decisions)) {
        Some(Ok(report)) => report,
        _ => lint(&new, decisions),
    }
}

/// The faults of one table, and unless it is a release, the IDs in which it contradicts history.
pub fn lint(input: &Input, decisions: &Decisions) -> Report {
    let table = input.table();
    let baseline = match &input.origin {
        Origin::Upstream(_) => Anchor::of(input).map(|anchor| anchor.release),
        Origin::Schema => input.schema.working_index().and(input.schema.history().stable_tip()),
        Origin::Release(_) => None,
    };
    let baseline = baseline.map(|release| Input::release_at(input.history(), release));
    let mut findings: Vec<_> = syntax(table).collect();
    findings.extend(faults(table, baseline.as_ref().map(Input::table)));
    let operands = bad_operands(table, baseline.as_ref().map(Input::table));
    findings.extend(operands.into_iter().map(|it| it.severity(Severity::Error)));
    findings.extend(own_schema(input).into_iter().flat_map(|schema| edited_releases(schema, None)));
    let mut waivers = Waivers::new(decisions, table);
    findings.iter_mut().for_each(|finding| waivers.apply(finding));
    if let Some(baseline) = &baseline {
        let mut comparison = Comparison::of(baseline, input, decisions);
        comparison.versions();
        let changes = comparison.changes.into_iter().map(|(finding, _)| finding);
        findings.extend(changes.filter(|it| AGAINST_HISTORY.contains(&it.rule)).map(|mut it| {
            it.message = format!("since {}: {}", baseline.name(), it.message);
            it
        }));
    }
    let skipped = Vec::from_iter(missing_ids(table, input.name()));
    let mut report =
        Report { findings, skipped, ..Report::new(None, input.name().into(), Standard::Sound) };
    report.sort();
    report
}

/// The schema, if the input is the whole of one that a user can edit.
fn own_schema(input: &Input) -> Option<&Schema> {
    let whole = matches!(input.origin, Origin::Schema) && !input.schema.source().built_in;
    whole.then_some(&input.schema)
}

pub(super) fn new_faults(old: &Table, new: &Table) -> Vec<Finding> {
    let (before, mut after) = (faults(old, None), faults(new, Some(old)));
    let mut standing = HashMap::<_, usize>::default();
    before.iter().for_each(|fault| *standing.entry(&fault.message).or_default() += 1);
    let duplicated: HashSet<_> =
        after.iter().filter(|it| it.rule == &DUPLICATE_ID).map(|it| it.id).collect();
    // A list of names alone cannot show which of them have no op.
    let comparable = old.coverage.definitions;
    after.retain(|fault| match standing.get_mut(&fault.message) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => comparable || fault.rule != &UNUSED_ID,
    });
    // The fault is mended, but the modules that were written with it stay ambiguous.
    let mended =
        before.iter().filter(|it| it.rule == &DUPLICATE_ID && !duplicated.contains(&it.id));
    after.extend(mended.map(|fault| Finding {
        message: format!("in the old table, {}", fault.message),
        ..fault.clone().severity(Severity::Warning)
    }));
    after
}

fn missing_ids(table: &Table, name: &str) -> Option<String> {
    match table.coverage.ids {
        Ids::Unknown => {
            Some(format!("the rules on IDs, as {name} has no stable-names file beside it"))
        }
        Ids::Ordinal => Some(format!(
            "renames and reuse, as {name} has no stable IDs: its ops are matched by struct name \
             and numbered by position"
        )),
        Ids::Absent | Ids::Stable => None,
    }
}

/// The changes from one table to another. The files beside this one add the rules.
pub(super) struct Comparison<'a> {
    pub old: &'a Table,
    pub new: &'a Table,
    pub old_anchor: Option<Anchor<'a>>,
    pub new_anchor: Option<Anchor<'a>>,
    pub pairs: Pairs<'a>,
    pub decisions: &'a Decisions,
    /// Each with the newest module version that it affects, if that is known.
    pub changes: Vec<(Finding, Option<u64>)>,
    /// Of the old table and the new.
    pub capabilities: [Capabilities<'a>; 2],
    waivers: Waivers<'a>,
    schemas: [&'a Schema; 2],
    recorded: OnceCell<Recorded<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn of(before: &'a Input, after: &'a Input, decisions: &'a Decisions) -> Self {
        let (old, new, schemas) = (before.table(), after.table(), [&before.schema, &after.schema]);
        let recorded = OnceCell::new();
        let pairs = if old.coverage.stable_names && new.coverage.stable_names {
            Pairs::by_stable_name(old, new)
        } else if old.coverage.ids == Ids::Ordinal || new.coverage.ids == Ids::Ordinal {
            Pairs::by_struct_name(old, new)
        } else {
            Pairs::by_evidence(
                old,
                new,
                recorded.get_or_init(|| recorded_names(schemas)),
                decisions,
            )
        };
        let (old_anchor, new_anchor) = (Anchor::of(before), Anchor::of(after));
        let (changes, waivers) = (Vec::new(), Waivers::new(decisions, new));
        let mut this = Self {
            old,
            new,
            old_anchor,
            new_anchor,
            pairs,
            decisions,
            changes,
            capabilities: [old, new].map(Capabilities::of),
            waivers,
            schemas,
            recorded,
        };
        for op in old.ops() {
            if let Some(successor) =
                this.pairs.successor(op).filter(|it| !Arc::ptr_eq(&it.op, &op.op))
            {
                this.renumbered(op, successor);
                this.definition(op, successor);
            }
        }
        this.places();
        this.identities();
        this.enumerations();
        this.excuse_migrated();
        this
    }

    fn excuse_migrated(&mut self) {
        let (old, schema) = (self.old, self.schemas[1]);
        if schema.history().migrations.is_empty() || !self.new.coverage.stable_names {
            return;
        }
        let migrator = Migrator::new(schema);
        let carries = migrator.carries(self.new.release());
        for (finding, _) in &mut self.changes {
            if [&REMOVED, &OPERANDS_CHANGED].contains(&finding.rule)
                && finding.severity == Severity::Error
                && finding.op.as_ref().and_then(|name| old.op(name).ok()).is_some_and(&carries)
            {
                finding.breaks.old_modules_in_new_reader.irm = false;
                finding.excuse(Excuse::Migrated);
            }
        }
    }

    pub fn recorded(&self) -> &Recorded<'a> {
        self.recorded.get_or_init(|| recorded_names(self.schemas))
    }

    pub fn has_ordinals(&self) -> bool {
        [self.old, self.new].iter().any(|table| table.coverage.ids == Ids::Ordinal)
    }

    /// The module version that the old side writes.
    pub fn old_version(&self) -> Option<u64> {
        self.old.module_versions().map(|versions| *versions.end())
    }

    pub fn push(&mut self, finding: Finding) {
        self.push_since(finding, self.old_version());
    }

    pub fn push_since(&mut self, mut finding: Finding, last_affected: Option<u64>) {
        // A dialect with no IDs has no native files.
        if self.old.coverage.ids == Ids::Absent {
            finding.breaks.old_modules_in_new_reader.native = false;
            finding.breaks.new_modules_in_old_reader.native = false;
        }
        self.waivers.apply(&mut finding);
        self.changes.push((finding, last_affected));
    }

    fn skipped(&self, old_name: &str, new_name: &str) -> Vec<String> {
        let mut skipped = Vec::new();
        for (table, name) in [(self.old, old_name), (self.new, new_name)] {
            let mut skip = |what: &str, why: &str| skipped.push(format!("{what}, as {name} {why}"));
            if !table.coverage.definitions {
                skip("the rules on operands and flags", "gives only names and IDs");
            } else if !table.coverage.availability {
                let what = match table.dialect() {
                    "spirv" => "the SPIR-V versions of ops and named values",
                    _ => "shader models and stages",
                };
                skip(what, "gives none");
            }
            if !table.without_operands.is_empty() {
                skip(
                    &format!("the operands of {} ops", table.without_operands.len()),
                    "gives none",
                );
            }
            if !table.unknown_flags.is_empty() {
                skip(
                    &format!("the flags {}", table.unknown_flags.join(" and ")),
                    "does not list them",
                );
            }

            skipped.extend(missing_ids(table, name));
        }
        let lacking = match [self.old, self.new]
            .map(|it| it.conventions.version_bumps && it.versions.is_none())
        {
            [false, false] => None,
            [true, true] => Some("neither side gives any".into()),
            [old, _] => Some(format!("{} gives none", if old { old_name } else { new_name })),
        };
        skipped.extend(lacking.map(|why| format!("the rules on module versions, as {why}")));
        skipped.dedup();
        skipped
    }
}
