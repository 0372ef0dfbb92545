//! Changes to an op that both sides have.

use std::fmt::Display;

use foldhash::HashSet;

use super::capabilities::Subject;
use super::comparison::Comparison;
use super::effect::Effect;
use super::wording::{change_of, label, list, signature};
use crate::report::{Files, Finding, Rule, Severity};
use crate::rules::*;
use irmod_core::schema::model::Fit;
use irmod_core::schema::{Kind, OpDef, OperandDef};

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
            for (effect, change) in
                self.availability(old.availability(), new.availability(), Subject::Other)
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
        let breakage = if moved { self.importer.severity_of_new_class(old, new) } else { None };
        let change = if old.name() == new.name() {
            if !moved {
                return;
            }
            format!("moved from class `{before}` to `{after}`")
        } else if breakage.is_some() {
            format!("was renamed to `{}`, and moved from class `{before}` to `{after}`", new.name())
        } else if old.op.leaf_name() == new.op.leaf_name() {
            format!("moved to `{}`", new.name())
        } else {
            format!("was renamed to `{}`", new.name())
        };
        let mut finding = self.finding(&RENAMED, pair, change);
        if let Some(severity) = breakage {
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
            let effect = Effect::of_limits(old.stages(), new.stages());
            self.limit(
                &AVAILABILITY_CHANGED,
                pair,
                effect,
                change_of("stages", old.stages(), new.stages()),
            );
        }
    }
}

/// Whether two lists that are not enforced differ only in how much they spell out.
fn look_alike(old: &[OperandDef], new: &[OperandDef]) -> bool {
    let alike = |(old, new): (&OperandDef, &OperandDef)| {
        old.quantifier() == new.quantifier()
            && (old.kind() == new.kind() || !old.has_kind() || !new.has_kind())
    };
    old.len() == new.len() && old.iter().zip(new).all(alike)
}
