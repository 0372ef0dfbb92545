//! Changes to an op that both sides have.

use std::fmt::Display;

use foldhash::HashSet;
use irmod_core::module::StoredOp;
use irmod_core::schema::model::Fit;
use irmod_core::schema::{Kind, OpDef, OperandDef};

use super::capabilities::Subject;
use super::comparison::Comparison;
use super::effect::Effect;
use super::wording::{change_of, label, list, overload_list, signature};
use crate::derived::flags;
use crate::report::{Files, Finding, Rule, Severity};
use crate::rules::*;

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
        if self.both(|table| table.coverage.definitions) {
            if self.old.knows_operands(old) && self.new.knows_operands(new) {
                self.operands(pair);
            }
            self.flags(pair);
            self.overloads(pair);
            for (effect, change) in
                self.availability(old.availability(), new.availability(), Subject::Other)
            {
                self.push_effect(&AVAILABILITY_CHANGED, pair, effect, change);
            }
            self.stages(pair);
        }
    }

    pub(super) fn finding(
        &self,
        rule: &'static Rule,
        pair: Pair<'_>,
        change: impl Display,
    ) -> Finding {
        Finding::new(rule, format!("{} {change}", label(pair.old)))
            .about(pair.old.name(), pair.old.id().or(pair.new.id()))
            .at(self.new.location(pair.new))
            .see(self.old.location(pair.old), "before")
    }

    pub(super) fn push_effect(
        &mut self,
        rule: &'static Rule,
        pair: Pair<'_>,
        effect: Effect,
        change: String,
    ) {
        self.push(effect.judge(self.finding(rule, pair, change)));
    }

    fn renamed(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        // Such a table has only struct names, so its names and classes say nothing.
        if self.has_ordinals() {
            return;
        }
        let both_defined = self.both(|table| table.coverage.definitions);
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
        let from_schemas = self.both(|table| table.coverage.stable_names);
        let revised = from_schemas && self.is_revised(pair);
        let is_enforced = self.both(|table| table.conventions.exact_operands);
        let fit = if is_enforced {
            Fit::of(&old.op.traits, &new.op.traits, |before, after| {
                self.fit_of_kinds(before, after)
            })
        } else {
            Fit::Same
        };
        let looks_same = if is_enforced { fit == Fit::Same } else { look_alike(old, new) };
        if looks_same && !revised {
            return;
        }
        let (before, after) = (signature(old), signature(new));
        let change = if before == after && self.new.conventions.derived {
            "is stored under another name".to_owned()
        } else if before == after {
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

    /// Whether a reader of one would not recognize the other.
    fn is_revised(&self, Pair { old, new }: Pair<'_>) -> bool {
        match self.new.conventions.derived {
            true => StoredOp::of(old) != StoredOp::of(new),
            false => old.revision() != new.revision(),
        }
    }

    fn fit_of_kinds(&self, before: &str, after: &str) -> Fit {
        if self.is_one_op(before, after) {
            return Fit::Same;
        }
        Fit::of_kinds(self.old.kind(before), self.new.kind(after))
    }

    /// Whether an old operand kind and a new one are two names of one op.
    fn is_one_op(&self, before: &str, after: &str) -> bool {
        let successor = self.old.op(before).ok().and_then(|op| self.pairs.successor(op));
        successor.is_some_and(|op| op.name() == after)
            && matches!(self.old.kind(before), Kind::Other)
            && matches!(self.new.kind(after), Kind::Other)
    }

    fn flags(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        let known =
            |flag: &&String| self.both(|table| !table.unknown_flags.contains(&flag.as_str()));
        let [before, after] =
            [old, new].map(|op| op.flags().iter().filter(known).collect::<Vec<_>>());
        if before != after {
            let change = format!(
                "changed its flags from {} to {}",
                list(before, "none"),
                list(after, "none")
            );
            let mut finding = self.finding(&FLAGS_CHANGED, pair, change);
            // The flags of an op that is revised go with its operands, and so with its step.
            let is_judged = self.new.conventions.derived && !self.is_revised(pair);
            if is_judged && flags::unmet(self.old, old, new.flags()).is_some() {
                finding = finding.severity(Severity::Error).breaking(Files::ALL, Files::NONE);
            }
            self.push(finding);
        }
    }

    fn overloads(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        let (before, after) = (old.overloads(), new.overloads());
        if before == after {
            return;
        }
        if before.len() != after.len() {
            let (before, after) = (overload_list(before), overload_list(after));
            let change = format!("changed its overloads from {before} to {after}");
            return self.push_effect(&OVERLOADS_CHANGED, pair, Effect::BOTH, change);
        }
        let lost = types_only_in(before, after);
        let gained = types_only_in(after, before);
        let effect = Effect { loses: !lost.is_empty(), gains: !gained.is_empty() };
        let mut parts = Vec::new();
        if effect.loses {
            parts.push(format!("lost the overloads {}", lost.join(", ")));
        }
        if effect.gains {
            parts.push(format!("gained the overloads {}", gained.join(", ")));
        }
        if effect != Effect::NEITHER {
            self.push_effect(&OVERLOADS_CHANGED, pair, effect, parts.join(" and "));
        }
    }

    fn stages(&mut self, pair @ Pair { old, new }: Pair<'_>) {
        if old.stages() != new.stages() && self.both(|table| table.coverage.availability) {
            let effect = Effect::of_limits(old.stages(), new.stages());
            self.push_effect(
                &AVAILABILITY_CHANGED,
                pair,
                effect,
                change_of("stages", old.stages(), new.stages()),
            );
        }
    }
}

/// Whether two signatures that are not enforced differ only in how much they spell out.
pub(super) fn look_alike(old: &OpDef, new: &OpDef) -> bool {
    let alike = |(old, new): (&OperandDef, &OperandDef)| {
        old.quantifier() == new.quantifier()
            && (old.kind() == new.kind() || !old.has_kind() || !new.has_kind())
    };
    old.result() == new.result()
        && old.operands().len() == new.operands().len()
        && old.operands().iter().zip(new.operands()).all(alike)
}

/// The types that `overloads` allows and `other` does not, position by position.
fn types_only_in<'a>(overloads: &'a [Vec<String>], other: &[Vec<String>]) -> Vec<&'a str> {
    let mut found = Vec::new();
    for (types, other_types) in overloads.iter().zip(other) {
        let other_types: HashSet<_> = other_types.iter().collect();
        found.extend(types.iter().filter(|ty| !other_types.contains(ty)).map(String::as_str));
    }
    found
}
