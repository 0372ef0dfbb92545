//! Changes to the ops that an op may be in, or may refer to. Those are named by op or by class, so
//! they can change while the op's own line does not.

use foldhash::{HashMap, HashSet};

use super::comparison::Comparison;
use super::definitions::Pair;
use super::effect::Effect;
use super::wording::change_of;
use crate::rules::AVAILABILITY_CHANGED;
use irmod_core::schema::{Kind, Members, OpDef};

/// Finds the ops that a list of names allows in one table, and another list does not in the other.
struct Losses<'a, 'm, F> {
    from: &'m Members<'a>,
    to: &'m Members<'a>,
    counterpart: F,
    /// For a name and the names that are new beside it, the ops that none of those allows any more.
    /// Many lists share these, so a class is gone through once.
    strays: HashMap<(&'a str, Vec<&'a str>), Vec<&'a OpDef>>,
}

impl<'a, 'm, F: Fn(&OpDef) -> Option<&'a OpDef>> Losses<'a, 'm, F> {
    fn new(from: &'m Members<'a>, to: &'m Members<'a>, counterpart: F) -> Self {
        Self { from, to, counterpart, strays: HashMap::default() }
    }

    /// An op that is gone altogether has a finding of its own, and does not count here.
    fn first(&mut self, before: &[&'a str], after: &[&'a str]) -> Option<&'a OpDef> {
        let [had, has] = [before, after].map(|names| HashSet::from_iter(names.iter().copied()));
        let added: Vec<_> = after.iter().copied().filter(|name| !had.contains(name)).collect();
        before.iter().find_map(|&name| {
            let heirs = if has.contains(name) { vec![name] } else { added.clone() };
            let strays = self.strays.entry((name, heirs)).or_insert_with_key(|(_, heirs)| {
                let (heirs, ops) = (heirs.iter().copied().collect(), self.from.get(name));
                ops.filter_map(&self.counterpart)
                    .filter(|op| !self.to.include(&heirs, op))
                    .collect()
            });
            strays.iter().copied().find(|op| !self.to.include(&has, op))
        })
    }
}

impl<'a> Comparison<'a> {
    pub(super) fn places(&mut self) {
        let tables = [self.old, self.new];
        // No built-in op has any, and to find that out would decode them all.
        let is_built_in = tables.iter().all(|it| it.sources.iter().any(|source| source.built_in));
        if is_built_in || tables.iter().any(|table| !table.coverage.definitions) {
            return;
        }
        let [before, after] = tables.map(Members::of);
        let mut lost = Losses::new(&before, &after, |op| self.pairs.successor(op));
        let mut gained = Losses::new(&after, &before, |op| self.pairs.predecessor(op));
        let mut changes = Vec::new();
        for old in self.old.ops() {
            let Some(new) = self.pairs.successor(old) else { continue };
            let mut report = |effect, change| changes.push((Pair { old, new }, effect, change));
            let [had, has] =
                [old, new].map(|op| Vec::from_iter(op.parents().iter().map(|it| &**it)));
            if had != has {
                // An empty list allows every op.
                let effect = Effect {
                    loses: !has.is_empty() && (had.is_empty() || lost.first(&had, &has).is_some()),
                    gains: !had.is_empty()
                        && (has.is_empty() || gained.first(&has, &had).is_some()),
                };
                report(effect, change_of("parents", old.parents(), new.parents()));
            } else if let Some(op) = lost.first(&had, &has) {
                report(Effect::LOSS, format!("may no longer be in `{}`", op.name()));
            }
            let is_enforced =
                self.new.conventions.exact_operands && old.revision() == new.revision();
            for (had, has) in old.operands().iter().zip(new.operands()).filter(|_| is_enforced) {
                let kind = had.kind();
                let op = match (self.old.kind(kind), self.new.kind(kind)) {
                    _ if kind != has.kind() => None,
                    (Kind::Other, Kind::Other) => lost.first(&[kind], &[kind]),
                    // Named values now hide the op or class.
                    (Kind::Other, _) => before.get(kind).next(),
                    _ => None,
                };
                if let Some(op) = op {
                    report(Effect::LOSS, format!("may no longer have `{}` as `{has}`", op.name()));
                }
            }
        }
        for (pair, effect, change) in changes.into_iter().filter(|it| it.1 != Effect::NEITHER) {
            self.limit(&AVAILABILITY_CHANGED, pair, effect, change);
        }
    }
}
