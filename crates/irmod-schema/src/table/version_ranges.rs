//! Changes in the versions that write an op, in a dialect that keeps each op that it supersedes.

use foldhash::HashMap;
use irmod_core::schema::{DialectVersion, OpDef, Table, VersionRange};

use super::comparison::Comparison;
use super::definitions::Pair;
use super::effect::Effect;
use super::wording::label;
use crate::report::{Files, Finding, Severity};
use crate::rules::AVAILABILITY_CHANGED;

impl Comparison<'_> {
    pub(super) fn version_ranges(&mut self) {
        // No built-in op has one, and to find that out would decode them all.
        if self.old.is_built_in() {
            return;
        }
        let Some(reached) = newest_version(self.old) else { return };
        let newest_by_stem = newest_by_stem(self.new);
        for new in self.new.ops() {
            let Some(after) = new.version_range() else { continue };
            let Some(old) = self.pairs.predecessor(new) else {
                self.backdated(new, after, reached);
                continue;
            };
            if let Some(before) = old.version_range().filter(|before| *before != after) {
                let heir = newest_by_stem[stem(new)];
                let heir = Some(heir).filter(|heir| supersedes(heir, after));
                self.changed_range(Pair { old, new }, [before, after], heir, reached);
            }
        }
    }

    /// `reached` is the newest version that the old table names.
    fn changed_range(
        &mut self,
        pair: Pair<'_>,
        [before, after]: [VersionRange; 2],
        heir: Option<&OpDef>,
        reached: DialectVersion,
    ) {
        let last_written = |range: VersionRange| range.last().unwrap_or(reached).min(reached);
        let is_reopened = before.last().is_some_and(|had| after.last().is_none_or(|has| has > had));
        let effect = Effect {
            loses: after.first() > before.first() || last_written(after) < last_written(before),
            gains: after.first() < before.first() || is_reopened,
        };
        let is_only_closed = before.last().is_none() && before.first() == after.first();
        let Some(heir) = heir.filter(|_| is_only_closed) else {
            let change = format!("had the versions {before}, and now has {after}");
            return self.push_effect(&AVAILABILITY_CHANGED, pair, effect, change);
        };
        let change = format!("is superseded by `{}`, and kept for {after}", heir.name());
        let finding = self.finding(&AVAILABILITY_CHANGED, pair, change);
        self.push(match effect.loses {
            true => finding.severity(Severity::Warning).help(format!(
                "the old table still writes it at {reached}, so end its range there"
            )),
            false => finding.severity(Severity::Info),
        });
    }

    /// A writer that targets a version which is already out may use such an op, in vain.
    fn backdated(&mut self, op: &OpDef, range: VersionRange, reached: DialectVersion) {
        let first = range.first();
        if first < reached {
            let message = format!(
                "{} is new and starts at {first}, but the old table has reached {reached} without it",
                label(op)
            );
            let finding = Finding::new(&AVAILABILITY_CHANGED, message)
                .about(op.name(), op.id())
                .at(self.new.location(op))
                .severity(Severity::Warning);
            self.push(finding.breaking(Files::NONE, Files::ALL));
        }
    }
}

fn newest_version(table: &Table) -> Option<DialectVersion> {
    let ranges = table.ops().iter().filter_map(OpDef::version_range);
    ranges.map(|range| range.last().unwrap_or(range.first())).max()
}

/// What `add_v1` and `add_v2` have in common.
fn stem(op: &OpDef) -> &str {
    op.name().trim_end_matches(|c: char| c.is_ascii_digit())
}

/// Of the ops with each stem, the one whose range starts last.
fn newest_by_stem(table: &Table) -> HashMap<&str, &OpDef> {
    let start = |op: &OpDef| op.version_range().map(VersionRange::first);
    let mut newest = HashMap::default();
    for op in table.ops() {
        let known = newest.entry(stem(op)).or_insert(op);
        if start(op) > start(known) {
            *known = op;
        }
    }
    newest
}

fn supersedes(heir: &OpDef, range: VersionRange) -> bool {
    heir.version_range().is_some_and(|later| later.first() > range.first())
}
