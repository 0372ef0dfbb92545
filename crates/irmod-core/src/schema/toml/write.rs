//! Spells a release as its changes to the one before. `fields.rs` is the reverse.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::module::digest_of_lines;
use crate::schema::model::{
    Availability, Conventions, EnumDef, Enumerant, History, Op, Release, Slot, SlotKind, Traits,
};
use crate::schema::{OpDef, Schema, Table};

const REMOVED: &str = "\"removed\"";

/// A digest of what a release changes and of how it is to be read, whatever its order, comments and
/// layout. Users' schemas hold it, so neither it nor the lines that go into it may ever change.
pub fn frozen_digest(schema: &Schema, index: usize) -> String {
    let History { dialect, conventions, releases, .. } = schema.history();
    let Conventions { exact_operands, version_bumps, bump_for_additions, derived } = conventions;
    let release @ Release { name, preview, .. } = &releases[index];
    let parent = release.parent.map_or("", |parent| &releases[parent].name);
    let mut lines = vec![format!(
        "{dialect}@{name} after {parent}: {preview} {exact_operands} {version_bumps}"
    )];
    lines.extend(derived.then(|| "derived".to_owned()));
    lines.extend((!bump_for_additions).then(|| "no bump for additions".to_owned()));
    lines.extend(release.migrated.iter().map(|ops| format!("migrated {}", list(ops))));
    lines.extend(schema.history().kinds_adopted_by(index).iter().map(|it| format!("kind {it}")));
    lines.extend(release.versions.map(|([oldest, newest], _)| format!("{oldest} to {newest}")));
    for change in &release.changes {
        let state = op_change(None, change.op.as_ref()).unwrap_or_else(|| REMOVED.into());
        lines.push(format!("{} = {state}", key(change.stable_name())));
    }
    for (kind, slots) in &release.slots {
        lines.push(format!("{}: {}", kind.key(), slot_lines(slots, *kind).join(", ")));
    }
    for it in &release.enums {
        let enumerants = enumerant_lines(None, Some(it)).join(", ");
        lines.push(format!("{} {}: {enumerants}", it.kind(), it.is_bits()));
    }
    digest_of_lines(lines)
}

/// The content of a `[[release]]` that leads from `before` to `after`; empty if they are the same.
pub fn changes(before: &Table, after: &Table) -> String {
    let mut text = String::new();
    if let Some(versions) = after.module_versions()
        && before.module_versions().as_ref() != Some(&versions)
    {
        text += &format!("module_versions = [{}, {}]\n", versions.start(), versions.end());
    }
    let mut section = |name: &str, lines: Vec<String>, even_if_empty: bool| {
        if even_if_empty || !lines.is_empty() {
            text += &format!("\n[release.{name}]\n");
            text.extend(lines.into_iter().map(|line| line + "\n"));
        }
    };
    section("ops", op_lines(before, after), false);
    for kind in SlotKind::ALL {
        let lines = slot_lines(&after.slots, kind);
        if lines != slot_lines(&before.slots, kind) {
            section(kind.key(), lines, true);
        }
    }
    let kinds: BTreeSet<_> = before.enums.iter().chain(&after.enums).map(|it| it.kind()).collect();
    for kind in kinds {
        let (old, new) = (before.enumeration(kind), after.enumeration(kind));
        if old.map(std::ptr::from_ref) != new.map(std::ptr::from_ref) {
            let group = if new.or(old).is_some_and(EnumDef::is_bits) { "bits" } else { "enums" };
            let regrouped = old.zip(new).is_some_and(|(old, new)| old.is_bits() != new.is_bits());
            section(&format!("{group}.{}", key(kind)), enumerant_lines(old, new), regrouped);
        }
    }
    text
}

fn op_lines(before: &Table, after: &Table) -> Vec<String> {
    let present =
        after.ops().iter().map(|new| (before.by_stable_name(new.stable_name()), Some(new)));
    let gone = before.ops().iter().filter(|old| after.by_stable_name(old.stable_name()).is_none());
    let line = |(old, new): (Option<&OpDef>, Option<&OpDef>)| {
        Some(format!(
            "{} = {}",
            key(old.or(new)?.stable_name()),
            op_change(old.map(|it| &it.op), new.map(|it| &it.op))?
        ))
    };
    present.chain(gone.map(|old| (Some(old), None))).filter_map(line).collect()
}

/// The value of the line that leads from `old` to `new`, if one is needed.
pub(super) fn op_change(old: Option<&Arc<Op>>, new: Option<&Arc<Op>>) -> Option<String> {
    let Some(new) = new else { return old.map(|_| REMOVED.into()) };
    let (mut set, mut unset) = (Vec::new(), Vec::new());
    let before = match old {
        Some(old) if Arc::ptr_eq(old, new) || old.same_as(new) => return None,
        Some(old) => op_fields(old),
        None => op_fields(&Op::new(&new.stable_name, None, new.at, Traits::default())),
    };
    // Later names follow from the history, but those from before an op's first release do not.
    if old.is_none() && !new.traits.former_names.is_empty() {
        set.push(("was", list(&new.traits.former_names)));
    }
    for ((name, value), _) in op_fields(new).into_iter().zip(before).filter(|(a, b)| a != b) {
        match value {
            Some(value) => set.push((name, value)),
            None => unset.push(name),
        }
    }
    if !unset.is_empty() {
        set.push(("unset", list(&unset)));
    }
    Some(inline_table(set))
}

type Field = (&'static str, Option<String>);

fn op_fields(op: &Op) -> Vec<Field> {
    let traits = &*op.traits;
    let overloads: Vec<String> = traits.overloads.iter().map(|types| list(types)).collect();
    let mut fields = vec![
        ("name", Some(quoted(op.name()))),
        ("id", op.id.map(|id| id.to_string())),
        ("revision", Some(op.revision.to_string())),
        ("aliases", Some(list(&traits.aliases))),
        ("struct", traits.struct_name.as_deref().map(quoted)),
        ("class", traits.class.as_deref().map(quoted)),
        ("flags", Some(list(&traits.flags))),
        ("result", traits.result.as_deref().map(quoted)),
        ("operands", Some(list(&traits.operands))),
        ("parents", Some(list(&traits.parents))),
        ("overloads", Some(format!("[{}]", overloads.join(", ")))),
        ("stages", Some(list(&traits.stages))),
        ("version_range", traits.version_range.map(|range| quoted(&range.to_string()))),
    ];
    fields.extend(availability_fields(&traits.availability));
    fields
}

fn availability_fields(availability: &Availability) -> [Field; 4] {
    [
        ("version", availability.version.map(|version| format!("\"{version}\""))),
        ("last_version", availability.last_version.map(|version| format!("\"{version}\""))),
        ("extensions", Some(list(&availability.extensions))),
        ("capabilities", Some(list(&availability.capabilities))),
    ]
}

fn enumerant_lines(old: Option<&EnumDef>, new: Option<&EnumDef>) -> Vec<String> {
    let line = |it: &Enumerant| {
        let fields = [
            ("value", Some(it.value().to_string())),
            ("aliases", Some(list(it.aliases()))),
            ("parameters", Some(list(it.parameters()))),
        ];
        let fields = fields.into_iter().chain(availability_fields(it.availability()));
        let set = fields.filter_map(|(name, value)| Some((name, value.filter(|it| it != "[]")?)));
        format!("{} = {}", key(it.name()), inline_table(set.collect()))
    };
    let [old, new] = [old, new].map(|it| it.map_or(&[][..], EnumDef::enumerants));
    let mut before: BTreeMap<_, _> = old.iter().map(|it| (it.name(), line(it))).collect();
    let changed = new.iter().map(|it| (before.remove(it.name()), line(it)));
    let mut lines: Vec<_> = changed.filter(|(a, b)| a.as_ref() != Some(b)).map(|it| it.1).collect();
    lines.extend(before.into_keys().map(|name| format!("{} = {REMOVED}", key(name))));
    lines
}

fn slot_lines(slots: &[Slot], kind: SlotKind) -> Vec<String> {
    let slots = slots.iter().filter(|slot| slot.kind == kind);
    let by_id: BTreeMap<_, _> = slots.filter_map(|slot| Some((slot.id?, &slot.name))).collect();
    by_id.into_iter().map(|(id, name)| format!("{id} = {}", quoted(name))).collect()
}

fn inline_table(fields: Vec<(&str, String)>) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    if fields.is_empty() { "{}".into() } else { format!("{{ {} }}", fields.join(", ")) }
}

/// `items` as a TOML list of strings.
pub fn list(items: &[impl ToString]) -> String {
    let items: Vec<_> = items.iter().map(|item| quoted(&item.to_string())).collect();
    format!("[{}]", items.join(", "))
}

/// `text` as a TOML string on one line.
pub fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// `name` as a TOML key.
pub fn key(name: &str) -> String {
    name.to_toml_key()
}
