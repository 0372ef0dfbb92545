//! Changes to an op that both sides have.

use std::fmt::Display;

use foldhash::HashSet;

use super::check::Comparison;
use super::identities::label;
use super::rules::*;
use crate::compat::{Files, Finding, Rule, Severity};
use crate::schema::model::Fit;
use crate::schema::{Kind, OpDef, OperandDef};

/// DXIL's experimental ops, which no released shader model has, start at this ID.
const FIRST_EXPERIMENTAL: u32 = 0x8000_0000;

/// What a change does to the instructions that are valid.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Effect {
    pub loses: bool,
    pub gains: bool,
}

impl Effect {
    pub const NEITHER: Self = Self { loses: false, gains: false };
    pub const LOSS: Self = Self { loses: true, gains: false };

    /// Makes the finding an error only if the change takes something away.
    pub fn judge(self, finding: Finding) -> Finding {
        let files = |affected| if affected { Files::ALL } else { Files::NONE };
        let severity = if self.loses { Severity::Error } else { Severity::Info };
        finding.severity(severity).breaking(files(self.loses), files(self.gains))
    }

    /// For two sets, where an empty one allows everything.
    fn of_limits<T: Eq + std::hash::Hash>(old: &HashSet<T>, new: &HashSet<T>) -> Self {
        let exceeds =
            |a: &HashSet<T>, b: &HashSet<T>| !b.is_empty() && (a.is_empty() || !a.is_subset(b));
        Self { loses: exceeds(old, new), gains: exceeds(new, old) }
    }
}

/// One op on both sides.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub old: &'a OpDef,
    pub new: &'a OpDef,
}

impl Comparison<'_> {
    pub(super) fn definition(&mut self, old: &OpDef, new: &OpDef) {
        let pair = Pair { old, new };
        self.renamed(pair);
        if self.old.coverage.definitions && self.new.coverage.definitions {
            if self.old.knows_operands(old) && self.new.knows_operands(new) {
                self.operands(pair);
            }
            self.flags(pair);
            self.overloads(pair);
            for (effect, change) in self.availability(old.availability(), new.availability(), false)
            {
                self.limit(&AVAILABILITY_CHANGED, pair, effect, change);
            }
            self.stages(pair);
        }
    }

    fn finding(&self, rule: &'static Rule, pair: Pair<'_>, change: impl Display) -> Finding {
        Finding::new(rule, format!("{} {change}", label(pair.old)))
            .about(pair.old.name(), pair.old.id().or(pair.new.id()))
            .at(self.new.location(pair.new))
            .see(self.old.location(pair.old), "before")
    }

    pub(super) fn limit(
        &mut self,
        rule: &'static Rule,
        pair: Pair<'_>,
        effect: Effect,
        change: String,
    ) {
        self.push(effect.judge(self.finding(rule, pair, change)));
    }

    fn renamed(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        // The X-macro header has struct names alone, and no hierarchy.
        if self.has_ordinals() {
            return;
        }
        let both_defined = self.old.coverage.definitions && self.new.coverage.definitions;
        let moved = both_defined && old.class() != new.class();
        let [before, after] = [old, new].map(|op| op.class().unwrap_or("none"));
        // A DXIL module calls `dx.op.CLASS`.
        let is_other_call =
            moved && self.new.dialect() == "dxil" && !before.eq_ignore_ascii_case(after);
        let change = if old.name() == new.name() {
            if !moved {
                return;
            }
            format!("moved from class `{before}` to `{after}`")
        } else if is_other_call {
            format!("was renamed to `{}`, and moved from class `{before}` to `{after}`", new.name())
        } else if old.op.leaf_name() == new.op.leaf_name() {
            format!("moved to `{}`", new.name())
        } else {
            format!("was renamed to `{}`", new.name())
        };
        let mut finding = self.finding(&RENAMED, pair, change);
        if is_other_call {
            let is_experimental = old.id().is_some_and(|id| id >= FIRST_EXPERIMENTAL);
            let severity = if is_experimental { Severity::Warning } else { Severity::Error };
            finding = finding.severity(severity).breaking(Files::ALL, Files::ALL);
        }
        self.push(finding);
    }

    fn operands(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        let from_schemas = self.old.coverage.stable_names && self.new.coverage.stable_names;
        let revised = from_schemas && old.revision() != new.revision();
        let exact = self.old.conventions.exact_operands && self.new.conventions.exact_operands;
        let is_one_op = |before: &str, after: &str| {
            let successor = self.old.op(before).ok().and_then(|it| self.pairs.successor(it));
            successor.is_some_and(|it| it.name() == after)
                && matches!(
                    (self.old.kind(before), self.new.kind(after)),
                    (Kind::Other, Kind::Other)
                )
        };
        let fit =
            if exact { Fit::of(&old.op.traits, &new.op.traits, is_one_op) } else { Fit::Same };
        let alike = || old.result() == new.result() && look_alike(old.operands(), new.operands());
        if !revised && fit == Fit::Same && (exact || alike()) {
            return;
        }
        let (before, after) = (signature(old), signature(new));
        let change = if before == after {
            format!(
                "gave its operands a new meaning: revision {} is now {}",
                old.revision(),
                new.revision()
            )
        } else {
            format!("took {before}, and now takes {after}")
        };
        let mut finding = self.finding(&OPERANDS_CHANGED, pair, change);
        if revised || fit == Fit::Broken {
            finding = finding.severity(Severity::Error).breaking(Files::ALL, Files::ALL);
            if from_schemas && !revised {
                let next = old.revision().saturating_add(1);
                finding =
                    finding.help(format!("add `revision = {next}`, or old .irm files are misread"));
            }
        } else if fit == Fit::Wider {
            finding = finding.breaking(Files::NONE, Files::ALL);
        }
        self.push(finding);
    }

    fn flags(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        let known = |flag: &&String| {
            [self.old, self.new].iter().all(|table| !table.unknown_flags.contains(&flag.as_str()))
        };
        let [before, after] =
            [old, new].map(|op| op.flags().iter().filter(known).collect::<Vec<_>>());
        if before != after {
            let change = format!(
                "changed its flags from {} to {}",
                list(before, "none"),
                list(after, "none")
            );
            self.push(self.finding(&FLAGS_CHANGED, pair, change));
        }
    }

    fn overloads(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        let (before, after) = (old.overloads(), new.overloads());
        if before == after {
            return;
        }
        if before.len() != after.len() {
            let [before, after] = [before, after]
                .map(|all| list(all.iter().map(|types| format!("[{}]", types.join(" "))), "none"));
            let change = format!("changed its overloads from {before} to {after}");
            return self.limit(
                &OVERLOADS_CHANGED,
                pair,
                Effect { loses: true, gains: true },
                change,
            );
        }
        let only_in = |a: &[Vec<String>], b: &[Vec<String>]| -> Vec<String> {
            let missing = |(a, b): (&Vec<String>, &Vec<String>)| {
                let b: HashSet<_> = b.iter().collect();
                a.iter().filter(|kind| !b.contains(kind)).cloned().collect::<Vec<_>>()
            };
            a.iter().zip(b).flat_map(missing).collect()
        };
        let (lost, gained) = (only_in(before, after), only_in(after, before));
        let effect = Effect { loses: !lost.is_empty(), gains: !gained.is_empty() };
        let parts =
            [("lost", lost), ("gained", gained)].into_iter().filter(|(_, it)| !it.is_empty());
        let parts: Vec<_> =
            parts.map(|(verb, it)| format!("{verb} the overloads {}", it.join(", "))).collect();
        if effect != Effect::NEITHER {
            self.limit(&OVERLOADS_CHANGED, pair, effect, parts.join(" and "));
        }
    }

    fn stages(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        if old.stages() != new.stages()
            && self.old.coverage.availability
            && self.new.coverage.availability
        {
            let [before, after] = [old, new].map(|op| op.stages().iter().collect());
            let effect = Effect::of_limits(&before, &after);
            self.limit(
                &AVAILABILITY_CHANGED,
                pair,
                effect,
                change_of("stages", old.stages(), new.stages()),
            );
        }
    }
}

pub(super) fn change_of(noun: &str, before: &[String], after: &[String]) -> String {
    format!("changed its {noun} from {} to {}", list(before, "any"), list(after, "any"))
}

/// Whether two lists that are not enforced differ only in how much they spell out.
fn look_alike(old: &[OperandDef], new: &[OperandDef]) -> bool {
    let alike = |(old, new): (&OperandDef, &OperandDef)| {
        old.quantifier() == new.quantifier()
            && (old.kind() == new.kind() || !old.has_kind() || !new.has_kind())
    };
    old.len() == new.len() && old.iter().zip(new).all(alike)
}

fn signature(op: &OpDef) -> String {
    let result = op.result().map(|result| format!(" -> {result}")).unwrap_or_default();
    operand_list(op.operands()) + &result
}

pub(super) fn operand_list(operands: &[OperandDef]) -> String {
    let brief = |operand: &OperandDef| operand.to_string().trim_start_matches("_: ").to_owned();
    format!("({})", list(operands.iter().map(brief), ""))
}

pub(super) fn list(items: impl IntoIterator<Item = impl Display>, if_empty: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { if_empty.into() } else { items.join(", ") }
}
