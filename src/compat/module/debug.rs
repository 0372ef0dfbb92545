//! Which instructions are there only for debuggers.

use super::outline::references;
use crate::dialects::comparison::{Dialect, Node, Role};
use crate::module::InstId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    /// It gives only names or lines.
    Debug,
    /// It is a type or a constant that only debug information uses.
    Incidental,
}

/// The fate of each instruction. Whatever a kept one refers to is kept, so nothing is left dangling.
pub(super) fn fates(
    insts: &[Node<'_>],
    roles: &[Role],
    dialect: &dyn Dialect,
    symbols: impl Iterator<Item = InstId>,
) -> Vec<Fate> {
    let role = |inst: Node<'_>| roles[inst.op_index()];
    let mut fates = vec![Fate::Kept; insts.len()];
    let mut parents = vec![None; insts.len()];
    let mut pending = Vec::new();
    // Backwards, so that children are settled first: nothing goes that holds something kept.
    for &inst in insts.iter().rev() {
        inst.children().for_each(|child| parents[child.id().index()] = Some(inst.id()));
        let is_debug = role(inst).is_debug || role(inst).may_be_debug && dialect.is_debug(inst);
        if is_debug && holds_only_debug(inst, &fates) {
            fates[inst.id().index()] = Fate::Debug;
            pending.extend(references(inst));
        }
    }
    let mut seen = vec![false; insts.len()];
    while let Some(id) = pending.pop() {
        let (inst, is_new) = (insts[id.index()], !std::mem::replace(&mut seen[id.index()], true));
        if is_new
            && fates[id.index()] == Fate::Kept
            && role(inst).is_value
            && holds_only_debug(inst, &fates)
        {
            fates[id.index()] = Fate::Incidental;
            pending.extend(references(inst));
        }
    }

    pending.extend(symbols);
    for &inst in insts.iter().filter(|inst| fates[inst.id().index()] == Fate::Kept) {
        pending.extend(references(inst).filter(|id| fates[id.index()] != Fate::Kept));
    }
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut fates[id.index()], Fate::Kept) != Fate::Kept {
            pending.extend(references(insts[id.index()]).chain(parents[id.index()]));
        }
    }
    fates
}

fn holds_only_debug(inst: Node<'_>, fates: &[Fate]) -> bool {
    inst.children().all(|child| fates[child.id().index()] == Fate::Debug)
}
