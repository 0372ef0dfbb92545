//! Says once what moved many ops, and notes which findings follow from it.

use foldhash::{HashMap, HashSet};
use irmod_core::schema::OpDef;

use super::comparison::Comparison;
use super::moves::{Kept, Push, Shift};
use super::wording::{label, names};
use crate::prose::series;
use crate::report::{Causes, Files, Finding, Rule, Severity};
use crate::rules::{ADDED, ID_REUSED, REMOVED, RENUMBERED, VERSION_NOT_BUMPED};

/// How many ops a finding names as examples of many.
const EXAMPLES: usize = 3;

/// The causes so far, and for the ops that each accounts for, its index.
#[derive(Default)]
struct Blame<'a> {
    causes: Vec<Finding>,
    /// By the op's old name: those that moved with others.
    shifted: HashMap<&'a str, usize>,
    /// By its old name: those that moved alone, and whose old ID another op has taken.
    strayed: HashMap<&'a str, usize>,
    added: HashMap<&'a str, usize>,
    removed: HashMap<&'a str, usize>,
}

impl Blame<'_> {
    fn add(&mut self, cause: Finding) -> usize {
        self.causes.push(cause);
        self.causes.len() - 1
    }
}

impl<'a> Comparison<'a> {
    /// Finds the causes of the moves, and marks each change that follows from one.
    pub(super) fn find_causes(&mut self) {
        let has_summary = self.moves.is_wholesale();
        let blame = if has_summary { self.blame_renumbering() } else { self.blame_moves() };
        if blame.causes.is_empty() {
            return;
        }
        for index in 0..self.changes.len() {
            self.changes[index].finding.cause = self.cause_of(&self.changes[index].finding, &blame);
        }
        self.causes = Causes { findings: blame.causes, has_summary };
    }

    /// The causes. If the versions have been judged, each remedy also offers the bump.
    pub(super) fn take_causes(&mut self) -> Causes {
        let mut causes = std::mem::take(&mut self.causes);
        if let Some(bump) = &self.way_to_declare {
            for remedy in causes.findings.iter_mut().filter_map(|cause| cause.help.as_mut()) {
                *remedy += &format!(", or {bump}");
            }
        }
        for cause in &mut causes.findings {
            cause.breaks = self.of_real_files(cause.breaks);
        }
        self.take_in_missing_bump(&mut causes.findings);
        causes
    }

    fn cause_of(&self, finding: &Finding, blame: &Blame<'_>) -> Option<usize> {
        let op = finding.op.as_deref()?;
        let cause = if finding.rule == &ADDED {
            blame.added.get(op)
        } else if finding.rule == &REMOVED {
            blame.removed.get(op)
        } else if finding.rule == &RENUMBERED {
            blame.shifted.get(op).or(blame.strayed.get(op))
        } else if finding.rule == &ID_REUSED {
            return self.cause_of_reuse(finding.id?, blame);
        } else {
            None
        };
        cause.copied()
    }

    fn cause_of_reuse(&self, id: u32, blame: &Blame<'_>) -> Option<usize> {
        let shifted = |old: &OpDef| blame.shifted.get(old.name()).copied();
        let taker = self.new.by_id(id).and_then(|new| self.pairs.predecessor(new));
        let Some(holder) = self.old.by_id(id) else { return shifted(taker?) };
        if self.pairs.successor(holder).is_some() {
            return shifted(holder).or(blame.strayed.get(holder.name()).copied());
        }
        match taker {
            Some(taker) => shifted(taker),
            None if self.moves.is_wholesale() => Some(0),
            None => shifted(self.moves.neighbour_below(id)?.old),
        }
    }

    /// If one cause is all that fails the check, its remedy already asks for the bump.
    fn take_in_missing_bump(&mut self, causes: &mut [Finding]) {
        let has_same_versions = self.old_versions == self.new_versions;
        let findings = self.changes.iter_mut().map(|change| &mut change.finding);
        let errors = findings.filter(|finding| finding.severity == Severity::Error);
        let (mut bumps, others): (Vec<_>, Vec<_>) =
            errors.partition(|finding| finding.rule == &VERSION_NOT_BUMPED);
        if let [bump] = &mut bumps[..]
            && let Some(cause) = others.first().and_then(|finding| finding.cause)
            && others.iter().all(|finding| finding.cause == Some(cause))
            && causes[cause].help.is_some()
            && has_same_versions
        {
            bump.cause = Some(cause);
            causes[cause].related = bump.location.clone().map(|at| (at, "not raised".into()));
        }
    }

    fn blame_moves(&self) -> Blame<'a> {
        let mut blame = Blame::default();
        for shift in &self.moves.shifts {
            let cause = blame.add(self.shift_finding(shift));
            let Push { inserted, removed, relocated, .. } = &shift.push;
            let moved = shift.ops.iter().chain(relocated);
            blame.shifted.extend(moved.map(|op| (op.old.name(), cause)));
            blame.added.extend(inserted.iter().map(|op| (op.name(), cause)));
            blame.removed.extend(removed.iter().map(|op| (op.name(), cause)));
        }
        for stray in &self.moves.strays {
            let Some(taker) = self.new.by_id(stray.from) else { continue };
            let mut finding = self.renumbering(stray);
            finding.message += &format!(", and {} is now `{}`", stray.from, taker.name());
            let cause = blame.add(finding);
            blame.strayed.insert(stray.old.name(), cause);
        }
        blame
    }

    fn shift_finding(&self, shift: &Shift<'_>) -> Finding {
        let Push { inserted, removed, relocated, .. } = &shift.push;
        let (mut happened, mut remedies) = (Vec::new(), Vec::new());
        let id_of = |op: &OpDef| op.id().unwrap_or_default();
        if let Some(first) = inserted.first() {
            let (was, it) = was_and_it(inserted.len());
            happened.push(format!("{} {was} inserted at {}", names(inserted), id_of(first)));
            remedies.push(format!("append {it}"));
        }
        if let Some(first) = removed.first() {
            let (was, it) = was_and_it(removed.len());
            happened.push(format!("{} {was} removed at {}", names(removed), id_of(first)));
            remedies.push(format!("keep {it}"));
        }
        if !relocated.is_empty() {
            happened.push(examples(relocated, |op| {
                format!("`{}` went from {} to {}", op.old.name(), op.from, op.to)
            }));
            remedies.push(format!("put {} back", was_and_it(relocated.len()).1));
        }
        let message = match &happened[..] {
            [] => format!("{}, from {} on", movement(shift), label(shift.ops[0].old)),
            _ => format!("{}, and {}", happened.join(", "), movement(shift)),
        };
        if remedies.is_empty() {
            remedies.push("give them their IDs back".into());
        }
        let location = match (inserted.first(), removed.first()) {
            (Some(op), _) => self.new.location(op),
            (None, Some(op)) => self.old.location(op),
            (None, None) => self.new.location(relocated.first().unwrap_or(&shift.ops[0]).new),
        };
        let old_modules = if removed.is_empty() { Files::NATIVE } else { Files::ALL };
        let finding = Finding::new(&RENUMBERED, message).at(location);
        finding.breaking(old_modules, Files::NATIVE).help(remedies.join(" and "))
    }

    /// A summary, then a list of the ops that are gone, and one of those that are new.
    fn blame_renumbering(&self) -> Blame<'a> {
        let mut blame = Blame::default();
        let shifts = self.moves.shifts.iter();
        let in_shifts = shifts.flat_map(|shift| shift.ops.iter().chain(&shift.push.relocated));
        let mut moved: Vec<_> = in_shifts.chain(&self.moves.strays).copied().collect();
        moved.sort_by_key(|op| (op.from, op.old.index()));
        moved.dedup_by_key(|op| op.old.index());
        let (cause, remedy) = match self.moves.are_all_from_additions_and_removals() {
            true => (
                format!("ops were inserted or removed in {} places", self.moves.shifts.len()),
                "append new ops and keep old ones",
            ),
            false => ("the table was renumbered".into(), "give them their IDs back"),
        };
        let message = format!(
            "{cause}, and {} of the {} ops that remain moved: {}",
            moved.len(),
            self.moves.kept_count,
            examples(&moved, |op| format!("`{}` from {} to {}", op.old.name(), op.from, op.to))
        );
        let summary = Finding::new(&RENUMBERED, message)
            .at(self.new.location(moved[0].new))
            .breaking(Files::NATIVE, Files::NATIVE)
            .help(remedy);
        let cause = blame.add(summary);
        blame.shifted.extend(moved.iter().map(|op| (op.old.name(), cause)));

        let removed = self.reported(self.pairs.removed(), &REMOVED);
        if !removed.is_empty() {
            let finding = Finding::new(&REMOVED, listing(&removed, "removed"));
            let finding = finding.at(self.old.location(removed[0]));
            let cause = blame.add(finding.breaking(Files::ALL, Files::NONE));
            blame.removed.extend(removed.iter().map(|op| (op.name(), cause)));
        }
        let added = self.reported(self.pairs.added(), &ADDED);
        if !added.is_empty() {
            let finding = Finding::new(&ADDED, listing(&added, "added"));
            let finding = finding.at(self.new.location(added[0]));
            let cause = blame.add(finding.breaking(Files::NONE, Files::ALL));
            blame.added.extend(added.iter().map(|op| (op.name(), cause)));
        }
        blame
    }

    /// Those of `ops` that have a finding of this rule, which nobody has waived.
    fn reported(&self, ops: impl Iterator<Item = &'a OpDef>, rule: &Rule) -> Vec<&'a OpDef> {
        let findings = self.changes.iter().map(|change| &change.finding);
        let of_rule = findings.filter(|finding| finding.rule == rule && finding.may_be_folded());
        let names: HashSet<_> = of_rule.filter_map(|finding| finding.op.as_deref()).collect();
        ops.filter(|op| names.contains(op.name())).collect()
    }
}

fn was_and_it(count: usize) -> (&'static str, &'static str) {
    if count == 1 { ("was", "it") } else { ("were", "them") }
}

/// Such as "204 ops moved up by one".
fn movement(shift: &Shift<'_>) -> String {
    let ops = match &shift.ops[..] {
        [op] => format!("`{}`", op.old.name()),
        ops => format!("{} ops", ops.len()),
    };
    let direction = if shift.distance > 0 { "up" } else { "down" };
    let distance = match shift.distance.abs() {
        1 => "one".to_owned(),
        distance => distance.to_string(),
    };
    let is_sum = ![0, shift.distance].contains(&shift.push.distance);
    format!("{ops} moved {direction} by {distance}{}", if is_sum { " in all" } else { "" })
}

fn examples(ops: &[Kept<'_>], describe: impl Fn(&Kept<'_>) -> String) -> String {
    let mut parts: Vec<_> = ops.iter().take(EXAMPLES).map(describe).collect();
    if ops.len() > EXAMPLES {
        parts.push(format!("{} more", ops.len() - EXAMPLES));
    }
    series(&parts, " and ")
}

fn listing(ops: &[&OpDef], change: &str) -> String {
    match ops {
        [op] => format!("{} was {change}", label(op)),
        _ => format!("{} ops were {change}: {}", ops.len(), names(ops)),
    }
}
