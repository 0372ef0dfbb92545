//! What can be wrong with one table, whatever came before it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::model::{SlotKind, Spot, UNRELEASED, overload_position};
use irmod_core::schema::{Enumerant, Ids, Members, OpDef, OperandDef, Table};

use crate::report::{Files, Finding, Severity};
use crate::rules::*;
use crate::upstream::Input;

/// `before`, if given, decides how a finding names its op, and shows whether the dialect has IDs.
pub(super) fn faults(table: &Table, before: Option<&Table>) -> Vec<Finding> {
    let mut found = Vec::new();
    duplicate_names(table, before, &mut found);
    // These would decode every op of a built-in table, only to find what a test already rules out.
    if !table.is_built_in() {
        duplicate_aliases(table, before, &mut found);
        unknown_parents(table, &mut found);
        duplicate_enumerants(table, &mut found);
    }
    let had_ids = before.is_some_and(|it| it.coverage.ids == Ids::Stable);
    if table.coverage.ids == Ids::Stable || (table.coverage.ids == Ids::Absent && had_ids) {
        duplicate_ids(table, before, &mut found);
        missing_ids(table, before, &mut found);
    }
    for slot in table.slots.iter().filter(|slot| slot.kind != SlotKind::Shadowed) {
        let (name, id) = (&slot.name, slot.id.unwrap_or_default());
        let message = match slot.kind {
            SlotKind::Reserved => format!("ID {id} is reserved, as `{name}`"),
            _ => format!("`{name}` holds ID {id}, but no op has that name"),
        };
        found
            .push(Finding::new(&UNUSED_ID, message).about(name, slot.id).at(table.locate(slot.at)));
    }
    found
}

/// The faults of `new` that `old` did not have, and a warning for each shared ID that is mended.
pub(super) fn new_faults(old: &Table, new: &Table) -> Vec<Finding> {
    let before = faults(old, None);
    let mut after = faults(new, Some(old));
    let still_shared: HashSet<_> =
        after.iter().filter(|it| it.rule == &DUPLICATE_ID).map(|it| it.id).collect();

    // Each old fault accounts for one new fault with the same message.
    let mut unmatched = HashMap::<_, usize>::default();
    for fault in &before {
        *unmatched.entry(&fault.message).or_default() += 1;
    }
    after.retain(|fault| match unmatched.get_mut(&fault.message) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    });
    // A list of names alone cannot show which of them had no op.
    if !old.coverage.definitions {
        after.retain(|fault| fault.rule != &UNUSED_ID);
    }
    // The modules that were written with a shared ID stay ambiguous, even once it is mended.
    for mut fault in before {
        if fault.rule == &DUPLICATE_ID && !still_shared.contains(&fault.id) {
            fault.message = format!("in the old table, {}", fault.message);
            after.push(fault.severity(Severity::Warning));
        }
    }
    after
}

pub(super) fn syntax(table: &Table) -> impl Iterator<Item = Finding> {
    table.flaws.iter().map(|flaw| {
        let finding = Finding::new(&SYNTAX, flaw.message.clone()).at(table.locate(flaw.at));
        let id = flaw.op.as_ref().and_then(|op| table.by_stable_name(op)?.id());
        Finding { op: flaw.op.clone(), id, ..finding }
    })
}

fn missing_ids(table: &Table, before: Option<&Table>, found: &mut Vec<Finding>) {
    for op in table.ops().iter().filter(|op| op.id().is_none()) {
        let id = old_id(before, op.name());
        let (old_modules, help) = match id {
            Some(id) => (Files::NATIVE, format!("give it back its ID, {id}")),
            None => (Files::NONE, "`irmod schema update` gives it one".to_owned()),
        };
        let finding = Finding::new(&MISSING_ID, format!("`{}` has no stable ID", op.name()));
        let finding = finding.about(op.name(), id).at(table.location(op));
        found.push(finding.breaking(old_modules, Files::NATIVE).help(help));
    }
}

fn old_id(before: Option<&Table>, name: &str) -> Option<u32> {
    before?.op(name).ok()?.id()
}

fn duplicate_names(table: &Table, before: Option<&Table>, found: &mut Vec<Finding>) {
    for slot in table.slots.iter().filter(|slot| slot.kind == SlotKind::Shadowed) {
        let (name, winner) = (&slot.name, table.op(&slot.name).ok());
        let message = match (slot.id, winner.and_then(OpDef::id)) {
            (Some(first), Some(last)) if first != last => {
                format!("`{name}` is listed twice, with IDs {first} and {last}; {last} wins")
            }
            _ => format!("`{name}` is listed twice"),
        };
        // An op has two places, and the one that repeats is in the same file as the first.
        let places = winner.into_iter().flat_map(|op| [op.op.id_at, op.op.at]);
        let later = places.into_iter().find(|spot| spot.file == slot.at.file);
        let id = old_id(before, name).or(winner.and_then(OpDef::id)).or(slot.id);
        found.push(
            Finding::new(&DUPLICATE_NAME, message)
                .about(name, id)
                .at(table.locate(later.unwrap_or(slot.at)))
                .see(later.and_then(|_| table.locate(slot.at)), "first listed here"),
        );
    }
}

fn duplicate_aliases(table: &Table, before: Option<&Table>, found: &mut Vec<Finding>) {
    if table.ops().iter().all(|op| op.aliases().is_empty()) {
        return;
    }
    let mut owners: HashMap<&str, &OpDef> = table.ops().iter().map(|op| (op.name(), op)).collect();
    for op in table.ops() {
        for alias in op.aliases() {
            let owner = *owners.entry(alias).or_insert(op);
            if owner.index() != op.index() {
                let (first, second) = (owner.name(), op.name());
                let message = format!("`{alias}` names both `{first}` and `{second}`");
                let finding = Finding::new(&DUPLICATE_NAME, message).at(table.location(op));
                let finding = finding.see(table.location(owner), "the other op");
                found.push(finding.about(second, old_id(before, second).or(op.id())));
            }
        }
    }
}

fn duplicate_ids(table: &Table, before: Option<&Table>, found: &mut Vec<Finding>) {
    let ops = table.ops().iter().map(|op| (op.id(), op.name(), op.op.id_at));
    let slots = table.slots.iter().map(|slot| (slot.id, &*slot.name, slot.at));
    // By ID: the first name that has it, and if there are several, all of them.
    let mut first = HashMap::with_capacity_and_hasher(table.ops().len(), Default::default());
    let mut shared = BTreeMap::<u32, BTreeMap<&str, Spot>>::new();
    for (id, name, at) in ops.chain(slots).filter_map(|(id, name, at)| Some((id?, name, at))) {
        let earlier = *first.entry(id).or_insert((name, at));
        if earlier.0 != name {
            shared.entry(id).or_default().extend([earlier, (name, at)]);
        }
    }
    for (id, holders) in shared {
        let names: Vec<_> = holders.keys().map(|name| format!("`{name}`")).collect();
        // The finding is about the op that had the ID before, and points at another.
        let rightful = before.and_then(|before| holders.get_key_value(before.by_id(id)?.name()));
        let (owner, owner_at) = rightful.map_or(first[&id], |(name, at)| (name, *at));
        let newcomer = holders.iter().find(|(name, _)| **name != owner);
        found.push(
            Finding::new(&DUPLICATE_ID, format!("ID {id} is given to {}", names.join(" and ")))
                .about(owner, Some(id))
                .at(newcomer.and_then(|(_, at)| table.locate(*at)))
                .see(table.locate(owner_at), "also given here")
                .breaking(Files::NATIVE, Files::NATIVE),
        );
    }
}

fn duplicate_enumerants(table: &Table, found: &mut Vec<Finding>) {
    for values in &table.enums {
        let (kind, values) = (values.kind(), values.enumerants());
        let finding = |rule, message, first: &Enumerant, second: &Enumerant| {
            Finding::new(rule, message)
                .about(&format!("{kind}.{}", second.name()), None)
                .at(table.locate(second.at))
                .see(table.locate(first.at), "the other value")
        };
        for (a, b) in values.iter().zip(values.iter().skip(1)) {
            if a.value() == b.value() && a.name() != b.name() {
                let (value, first, second) = (a.value(), a.name(), b.name());
                let message =
                    format!("value {value} of `{kind}` is given to `{first}` and `{second}`");
                let finding =
                    finding(&DUPLICATE_ID, message, a, b).breaking(Files::ALL, Files::ALL);
                found
                    .push(finding.help("if they mean the same, list one in the other's `aliases`"));
            }
        }
        let mut owners = HashMap::default();
        for (name, value) in values.iter().flat_map(|it| it.names().map(move |name| (name, it))) {
            let owner = *owners.entry(name).or_insert(value);
            if !std::ptr::eq(owner, value) {
                let message = format!("`{kind}.{name}` is listed twice");
                found.push(finding(&DUPLICATE_NAME, message, owner, value));
            }
        }
    }
}

fn unknown_parents(table: &Table, found: &mut Vec<Finding>) {
    let members = Members::of(table);
    for op in table.ops() {
        for parent in op.parents().iter().filter(|name| members.get(name).next().is_none()) {
            let message = format!("`{}` lists the unknown parent `{parent}`", op.name());
            let finding = Finding::new(&UNKNOWN_PARENT, message);
            found.push(finding.about(op.name(), op.id()).at(table.location(op)));
        }
    }
}

/// The operands that code generation refuses, in a working table, unless `before` has their like.
pub(super) fn bad_operands(input: &Input, before: Option<&Table>) -> Vec<Finding> {
    let table = input.table();
    // A native format has kinds of its own.
    let is_judged = table.release() == UNRELEASED
        && table.conventions.exact_operands
        && !table.conventions.derived
        && !input.has_native_format;
    if !is_judged {
        return Vec::new();
    }
    // Once a release has an unknown kind, the user's own code is taken to give it a meaning.
    let own_kinds = before.map(unknown_kinds).unwrap_or_default();
    let members = Members::of(table);
    let mut found = Vec::new();
    for op in table.ops() {
        let old = before.and_then(|before| before.by_stable_name(op.stable_name()));
        let was_in_order = old.is_none_or(|old| old.operand_disorder().is_none());
        let mut problems = Vec::from_iter(op.operand_disorder().filter(|_| was_in_order));
        for operand in op.operands() {
            let kind = operand.kind();
            let is_overloaded = overload_position(kind).is_some_and(|it| it < op.overloads().len());
            let had_values = table.declared_enum(kind).is_some();
            if !is_overloaded && !had_values && !own_kinds.contains(kind) {
                problems.extend(members.unknown_kind(operand));
            }
        }
        found.extend(problems.into_iter().map(|problem| {
            Finding::new(&BAD_OPERAND, problem).about(op.name(), op.id()).at(table.location(op))
        }));
    }
    found
}

fn unknown_kinds(table: &Table) -> HashSet<&str> {
    let members = Members::of(table);
    let operands = table.ops().iter().flat_map(OpDef::operands);
    operands.filter(|it| members.unknown_kind(it).is_some()).map(OperandDef::kind).collect()
}
