//! Ops that came, went or took another ID.

use foldhash::{HashMap, HashSet};
use irmod_core::schema::model::{Slot, SlotKind};
use irmod_core::schema::toml::write::quoted;
use irmod_core::schema::{DialectVersion, Ids, OpDef, Table, VersionRange};

use super::comparison::Comparison;
use super::definitions::look_alike;
use super::moves::Kept;
use super::past::Owner;
use super::wording::label;
use crate::decisions;
use crate::report::{Files, Finding};
use crate::rules::*;

impl<'a> Comparison<'a> {
    pub(super) fn identities(&mut self) {
        let (old, new) = (self.old, self.new);
        let displaced = self.reused_ids();
        // A list of names alone also has the names that belong to no op. Those have not come or gone.
        let old_undefined = match self.old_anchor {
            Some(anchor) if !old.coverage.definitions => undefined(anchor.table()),
            _ => HashSet::default(),
        };
        let new_undefined =
            if new.coverage.definitions { HashSet::default() } else { undefined(old) };
        let (old_slots, new_slots) = (slots_by_id(old), slots_by_id(new));

        // With no IDs, nothing else connects an op to its new name.
        let new_outlines: HashSet<_> = match new.coverage.ids {
            Ids::Absent if !new.conventions.derived => self.pairs.added().map(outline).collect(),
            _ => HashSet::default(),
        };
        for op in self.pairs.removed().collect::<Vec<_>>() {
            if displaced.contains(&op.index()) || old_undefined.contains(op.name()) {
                continue;
            }
            let kept = match op.id().and_then(|id| new_slots.get(&id)).map(|slot| slot.kind) {
                Some(SlotKind::Reserved) => ", and its ID is now reserved",
                Some(SlotKind::Undefined) => ", though its ID is still listed",
                _ => "",
            };
            let finding = Finding::new(&REMOVED, format!("{} was removed{kept}", label(op)));
            let mut finding = finding.about(op.name(), op.id()).at(old.location(op));
            if new_outlines.contains(&outline(op)) {
                let line = match new.coverage.stable_names {
                    true => format!("that op: was = {}", quoted(op.name())),
                    false => format!("irmod.toml: {}", decisions::line("rename", op.name(), "NEW")),
                };
                finding = finding.help(format!("if it has a new name, add to {line}"));
            }
            self.push(finding.breaking(Files::ALL, Files::NONE));
        }
        for op in self.pairs.added().collect::<Vec<_>>() {
            if new_undefined.contains(op.name()) {
                continue;
            }
            let place = match op.id().and_then(|id| old_slots.get(&id)) {
                Some(slot) if slot.kind == SlotKind::Reserved => " in a reserved slot",
                _ => "",
            };
            let finding = Finding::new(&ADDED, format!("{} was added{place}", label(op)));
            let finding = finding.about(op.name(), op.id()).at(new.location(op));
            self.push(finding.breaking(Files::NONE, Files::ALL));
        }
    }

    pub(super) fn renumbered(&mut self, old: &OpDef, new: &OpDef) {
        if let Some(op) = Kept::of(old, new).filter(Kept::has_moved) {
            self.push(self.renumbering(&op));
        }
    }

    pub(super) fn renumbering(&self, &Kept { old, new, from, to }: &Kept<'_>) -> Finding {
        let noun = if self.has_ordinals() { "number" } else { "ID" };
        Finding::new(&RENUMBERED, format!("`{}` moved from {noun} {from} to {to}", old.name()))
            .about(old.name(), old.id())
            .at(self.new.locate(new.op.id_at))
            .see(self.old.locate(old.op.id_at), "before")
            .breaking(Files::NATIVE, Files::NATIVE)
    }

    /// Reports each ID that has a new meaning, and gives the old ops that this accounts for.
    fn reused_ids(&mut self) -> HashSet<usize> {
        let mut displaced = HashSet::default();
        if !self.both(|table| table.coverage.ids == Ids::Stable) {
            return displaced;
        }
        let newcomers: Vec<(u32, &OpDef)> = (self.new.ops().iter())
            .filter(|op| self.pairs.predecessor(op).and_then(OpDef::id) != op.id())
            .filter_map(|op| Some((op.id()?, op)))
            .collect();
        if newcomers.is_empty() {
            return displaced;
        }
        let owners = self.past_owners(newcomers.iter().map(|(id, _)| *id));
        let slots = slots_by_id(self.old);
        let old_ids: HashSet<u32> = self.old.ops().iter().filter_map(OpDef::id).collect();

        for (id, op) in newcomers {
            if let Some(holder) = self.old.by_id(id) {
                // If the holder is still there, the ID is a duplicate.
                if self.pairs.successor(holder).and_then(OpDef::id) != Some(id) {
                    // Only a new op in the same place can be the holder under another name.
                    if self.pairs.predecessor(op).is_none() && self.moves.leaves_in_place(id) {
                        displaced.insert(holder.index());
                    }
                    self.taken_over(id, holder, op);
                }
            } else if !old_ids.contains(&id) {
                self.revived(id, op, &owners[&id], slots.get(&id).copied());
            }
        }
        displaced
    }

    /// For each of `ids`, the ops that the history shows to have had it.
    fn past_owners(&self, ids: impl Iterator<Item = u32>) -> HashMap<u32, Vec<Owner<'a>>> {
        let mut all = Vec::new();
        if let Some(anchor) = self.old_anchor {
            let owners = anchor.owners();
            all.extend(owners.former);
            // An excerpt may number its ops in its own way.
            if !anchor.is_excerpt {
                all.extend(owners.current);
            }
        }
        if let Some(anchor) = self.new_anchor {
            all.extend(anchor.owners().former);
        }
        let mut by_id: HashMap<_, _> = ids.map(|id| (id, Vec::new())).collect();
        for owner in all {
            if let Some(owners) = owner.op.id.and_then(|id| by_id.get_mut(&id)) {
                owners.push(owner);
            }
        }
        by_id
    }

    /// `new` has the ID that `old` has on the old side.
    fn taken_over(&mut self, id: u32, old: &OpDef, new: &OpDef) {
        let (before, after) = (old.name(), new.name());
        let is_gone = self.pairs.successor(old).is_none();
        let mut message = format!("ID {id} was `{before}`, and is now `{after}`");
        let mut help = None;
        if is_gone && self.pairs.predecessor(new).is_none() && self.may_be_one_op(id, old, new) {
            message += "; nothing shows that they are the same op";
            help = Some(if self.new.coverage.stable_names {
                format!("if this is a rename, add to `{after}`: was = {}", quoted(before))
            } else {
                let line = decisions::line("rename", before, after);
                format!("if this is a rename, add to irmod.toml: {line}")
            });
        }
        let finding = Finding::new(&ID_REUSED, message)
            .about(before, Some(id))
            .at(self.new.locate(new.op.id_at))
            .see(self.old.locate(old.op.id_at), "before")
            .breaking(if is_gone { Files::ALL } else { Files::NATIVE }, Files::NATIVE);
        self.push(Finding { help, ..finding });
    }

    /// Whether nothing speaks against a rename, of two ops that have had `id` in turn.
    fn may_be_one_op(&self, id: u32, old: &OpDef, new: &OpDef) -> bool {
        let released = |op: &OpDef| self.recorded().contains_key(op.name());
        let knows_operands = self.both(|table| table.coverage.definitions)
            && self.old.knows_operands(old)
            && self.new.knows_operands(new);
        let differ = self.decisions.is_reuse(old, new)
            || (released(old) && released(new))
            || (knows_operands && !look_alike(old, new));
        self.moves.leaves_in_place(id) && !differ
    }

    /// Whether `op` is the op that had these names in an earlier release.
    fn is_known_as(&self, op: &OpDef, name: &str, stable_name: &str) -> bool {
        if op.name() == name || op.stable_name() == stable_name {
            return true;
        }
        // An upstream table has no stable names, but the history may know the op's name.
        !self.new.coverage.stable_names && self.recorded().get(op.name()) == Some(&stable_name)
    }

    /// `op` has an ID that no op has on the old side, but that one may have had before.
    fn revived(&mut self, id: u32, op: &OpDef, owners: &[Owner<'_>], slot: Option<&Slot>) {
        let predecessor = self.pairs.predecessor(op);
        let is_other = |name: &str, stable_name: &str| {
            let is_it = |op: &OpDef| self.is_known_as(op, name, stable_name);
            !is_it(op) && !predecessor.is_some_and(is_it)
        };
        let others = owners.iter().filter(|owner| is_other(owner.op.name(), &owner.op.stable_name));
        let placeholder =
            slot.filter(|it| it.kind != SlotKind::Reserved && is_other(&it.name, &it.name));
        let name = op.name();
        let (message, version) = match (others.max_by_key(|owner| owner.version), placeholder) {
            (Some(Owner { op, release, version }), _) => (
                format!("ID {id} was `{}` until {release}, and is now `{name}`", op.name()),
                *version,
            ),
            (None, Some(slot)) => (
                format!("ID {id} was held by `{}`, and is now `{name}`", slot.name),
                self.old_version(),
            ),
            (None, None) => return,
        };
        let finding = Finding::new(&ID_REUSED, message)
            .about(name, Some(id))
            .at(self.new.locate(op.op.id_at))
            .breaking(Files::NATIVE, Files::NATIVE);
        self.push_affecting(finding, version.or(self.old_version()));
    }
}

/// What an op keeps when it is only renamed. The kinds of its operands may be names of ops.
fn outline(op: &OpDef) -> (usize, Option<DialectVersion>) {
    (op.operands().len(), op.version_range().map(VersionRange::first))
}

fn slots_by_id(table: &Table) -> HashMap<u32, &Slot> {
    table.slots.iter().filter_map(|slot| Some((slot.id?, slot))).collect()
}

fn undefined(table: &Table) -> HashSet<&str> {
    table.undefined().map(|(_, name)| name).collect()
}
