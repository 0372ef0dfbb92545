//! Changes to the ops that an op may be in, or may refer to. Those are named by op or by class, so
//! they can change while the op's own line does not.

use foldhash::{HashMap, HashSet};
use irmod_core::schema::{Kind, Members, OpDef, Table};

use super::comparison::Comparison;
use super::definitions::Pair;
use super::effect::Effect;
use super::wording::change_of;
use crate::rules::AVAILABILITY_CHANGED;

/// A direction in which to compare: from old to new for what is lost, and back for what is gained.
struct Losses<'a, 'm> {
    from: &'m Members<'a>,
    to: &'m Members<'a>,
    /// The op of `to` that an op of `from` is.
    counterpart: &'m dyn Fn(&OpDef) -> Option<&'a OpDef>,
    /// For a name and its heirs, the ops that the name allowed and no heir allows. Many lists share
    /// these, so a large class is gone through once.
    strays: HashMap<(&'a str, Vec<&'a str>), Vec<&'a OpDef>>,
}

impl<'a, 'm> Losses<'a, 'm> {
    fn new(
        from: &'m Members<'a>,
        to: &'m Members<'a>,
        counterpart: &'m dyn Fn(&OpDef) -> Option<&'a OpDef>,
    ) -> Self {
        Self { from, to, counterpart, strays: HashMap::default() }
    }

    /// An op that the names `before` allow and the names `after` do not. One that is gone altogether
    /// has a finding of its own, and does not count here.
    fn first(&mut self, before: &[&'a str], after: &[&'a str]) -> Option<&'a OpDef> {
        let had: HashSet<_> = before.iter().copied().collect();
        let has: HashSet<_> = after.iter().copied().collect();
        let added: Vec<_> = after.iter().copied().filter(|name| !had.contains(name)).collect();
        for &name in before {
            // A name that stays is its own heir. One that goes may live on in any of the new names.
            let heirs = if has.contains(name) { vec![name] } else { added.clone() };
            let strays = self.strays.entry((name, heirs)).or_insert_with_key(|(_, heirs)| {
                let heirs = heirs.iter().copied().collect();
                let allowed = self.from.get(name).filter_map(self.counterpart);
                allowed.filter(|op| !self.to.include(&heirs, op)).collect()
            });
            if let Some(op) = strays.iter().find(|op| !self.to.include(&has, op)) {
                return Some(op);
            }
        }
        None
    }

    /// Whether a list of parents allows less than it did. An empty list allows every op.
    fn narrows(&mut self, before: &[&'a str], after: &[&'a str]) -> bool {
        !after.is_empty() && (before.is_empty() || self.first(before, after).is_some())
    }
}

impl<'a> Comparison<'a> {
    pub(super) fn places(&mut self) {
        // No built-in op has any, and to find that out would decode them all.
        if self.both(Table::is_built_in) || !self.both(|table| table.coverage.definitions) {
            return;
        }
        let (before, after) = (Members::of(self.old), Members::of(self.new));
        let successor = |op: &OpDef| self.pairs.successor(op);
        let predecessor = |op: &OpDef| self.pairs.predecessor(op);
        let mut lost = Losses::new(&before, &after, &successor);
        let mut gained = Losses::new(&after, &before, &predecessor);

        let mut changes = Vec::new();
        for old in self.old.ops() {
            let Some(new) = successor(old) else { continue };
            let pair = Pair { old, new };
            if let Some((effect, change)) = change_of_parents(pair, &mut lost, &mut gained) {
                changes.push((pair, effect, change));
            }
            for change in self.lost_targets(pair, &mut lost) {
                changes.push((pair, Effect::LOSS, change));
            }
        }
        for (pair, effect, change) in changes {
            self.push_effect(&AVAILABILITY_CHANGED, pair, effect, change);
        }
    }

    /// In words, each operand that keeps its kind and yet may refer to fewer ops.
    fn lost_targets(&self, Pair { old, new }: Pair<'a>, lost: &mut Losses<'a, '_>) -> Vec<String> {
        let mut changes = Vec::new();
        if !self.new.conventions.exact_operands || old.revision() != new.revision() {
            return changes;
        }
        for (before, after) in old.operands().iter().zip(new.operands()) {
            let kind = before.kind();
            if kind != after.kind() {
                continue;
            }
            let target = match (self.old.kind(kind), self.new.kind(kind)) {
                (Kind::Other, Kind::Other) => lost.first(&[kind], &[kind]),
                // Named values now hide the op or class.
                (Kind::Other, _) => lost.from.get(kind).next(),
                _ => None,
            };
            if let Some(target) = target {
                changes.push(format!("may no longer have `{}` as `{after}`", target.name()));
            }
        }
        changes
    }
}

fn change_of_parents<'a>(
    Pair { old, new }: Pair<'a>,
    lost: &mut Losses<'a, '_>,
    gained: &mut Losses<'a, '_>,
) -> Option<(Effect, String)> {
    let had: Vec<_> = old.parents().iter().map(String::as_str).collect();
    let has: Vec<_> = new.parents().iter().map(String::as_str).collect();
    if had == has {
        let parent = lost.first(&had, &has)?;
        return Some((Effect::LOSS, format!("may no longer be in `{}`", parent.name())));
    }
    let effect = Effect { loses: lost.narrows(&had, &has), gains: gained.narrows(&has, &had) };
    let change = change_of("parents", old.parents(), new.parents());
    (effect != Effect::NEITHER).then_some((effect, change))
}
