//! Which instructions are there only for debuggers.

use super::outline::{Outline, references};
use crate::module::{InstId, SymbolKind};
use irmod_core::comparison::{Comparison, Node};

const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    /// It gives only names or lines.
    Debug,
    /// It is a type or a constant that only debug information uses.
    Incidental,
}

/// The fate of each instruction. Whatever a kept one refers to is kept, so nothing is left dangling.
pub(super) fn fates(outline: &Outline<'_>, comparison: &dyn Comparison) -> Vec<Fate> {
    let len = outline.view.module().len();
    let inst_at = |id: InstId| outline.view.checked_inst(id.position());
    let all = || (0..len as u32).map(|position| outline.view.checked_inst(position));
    let role = |inst: Node<'_>| outline.roles[inst.op_index()];
    let mut fates = vec![Fate::Kept; len];
    let mut parents = vec![NO_PARENT; len];
    let mut pending = Vec::new();
    // Backwards, so that children are settled first: nothing goes that holds something kept.
    for inst in all().rev() {
        inst.children().for_each(|child| parents[child.id().index()] = inst.id().position());
        let is_debug = role(inst).is_debug || role(inst).may_be_debug && comparison.is_debug(inst);
        if is_debug && holds_only_debug(inst, &fates) {
            fates[inst.id().index()] = Fate::Debug;
            pending.extend(references(inst));
        }
    }
    let mut seen = vec![false; len];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut seen[id.index()], true) {
            continue;
        }
        let inst = inst_at(id);
        if fates[id.index()] == Fate::Kept && role(inst).is_value && holds_only_debug(inst, &fates)
        {
            fates[id.index()] = Fate::Incidental;
            pending.extend(references(inst));
        }
    }

    let symbols = outline.symbols.values().flatten();
    pending.extend(symbols.filter(|it| it.kind != SymbolKind::Local).map(|it| it.target));
    for inst in all().filter(|inst| fates[inst.id().index()] == Fate::Kept) {
        pending.extend(references(inst).filter(|id| fates[id.index()] != Fate::Kept));
    }
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut fates[id.index()], Fate::Kept) != Fate::Kept {
            pending.extend(references(inst_at(id)));
            let parent = Some(parents[id.index()]).filter(|&parent| parent != NO_PARENT);
            pending.extend(parent.map(InstId::at));
        }
    }
    fates
}

fn holds_only_debug(inst: Node<'_>, fates: &[Fate]) -> bool {
    inst.children().all(|child| fates[child.id().index()] == Fate::Debug)
}
