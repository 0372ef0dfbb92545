//! Adds entries to Slang's stable-names file.

use std::ops::Range;

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::schema::model::{Slot, SlotKind, Spot};
use irmod_core::schema::toml::write::quoted;
use irmod_core::schema::{Location, OpDef, Table};
use irmod_schema::upstream::{FreshIds, Updated};

use super::lua_files::NAMES_FILE;

pub(super) fn stable_names(table: &Table, fresh: &mut FreshIds) -> Result<Updated> {
    let file = Location::new(&table.sources[usize::from(NAMES_FILE)], Spot::default());
    let text = file.file_text();
    let last_key = last_key(table);
    let indent = indent_at(text, last_key.start);
    let lacking: Vec<&OpDef> = table.ops().iter().filter(|op| op.id().is_none()).collect();
    let left_behind = entries_left_behind(table, &lacking);

    let mut edits = Vec::new();
    let mut new_lines = String::new();
    let mut assigned = Vec::new();
    for op in lacking {
        let key = quoted(op.name());
        let id = match left_behind.get(op.op.leaf_name()) {
            Some(entry) => {
                let old_key = entry.at.range();
                let is_in_brackets = text[old_key.clone()].starts_with(['"', '\'']);
                edits.push((old_key, if is_in_brackets { key } else { format!("[{key}]") }));
                entry.id.unwrap_or_default()
            }
            None => {
                let id = fresh.take()?;
                new_lines += &format!("\n{indent}[{key}] = {id},");
                id
            }
        };
        assigned.push((op.name().to_owned(), id));
    }
    if !new_lines.is_empty() {
        edits.extend(after_last_entry(text, last_key.end, new_lines));
    }
    Ok(Updated::new(&file, &apply(text, edits), assigned))
}

/// The bytes of the last key in the stable-names file.
fn last_key(table: &Table) -> Range<usize> {
    let of_ops = table.ops().iter().map(|op| op.op.id_at);
    let of_slots = table.slots.iter().map(|slot| slot.at);
    let keys = of_ops.chain(of_slots).filter(|spot| spot.file == NAMES_FILE).map(Spot::range);
    keys.max_by_key(|key| key.start).unwrap_or_default()
}

/// The indentation of the line that holds `offset`.
fn indent_at(text: &str, offset: usize) -> &str {
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = &text[line_start..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// An op that has moved in the hierarchy, as from `A.add` to `B.add`, leaves its entry behind. This
/// gives such entries by their leaf name, `add`, if just one entry and one of `lacking` have it.
fn entries_left_behind<'a>(table: &'a Table, lacking: &[&OpDef]) -> HashMap<&'a str, &'a Slot> {
    let mut ops_by_leaf = HashMap::<&str, usize>::default();
    for op in lacking {
        *ops_by_leaf.entry(op.op.leaf_name()).or_default() += 1;
    }
    let mut entries_by_leaf = HashMap::<&str, Vec<&Slot>>::default();
    for slot in table.slots.iter().filter(|slot| slot.kind == SlotKind::Undefined) {
        let leaf = slot.name.rsplit('.').next().unwrap_or_default();
        entries_by_leaf.entry(leaf).or_default().push(slot);
    }
    entries_by_leaf.retain(|leaf, entries| entries.len() == 1 && ops_by_leaf.get(leaf) == Some(&1));
    entries_by_leaf.into_iter().map(|(leaf, entries)| (leaf, entries[0])).collect()
}

fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(bytes, _)| bytes.start);
    let mut edited = String::new();
    let mut copied_up_to = 0;
    for (bytes, replacement) in edits {
        edited += &text[copied_up_to..bytes.start];
        edited += &replacement;
        copied_up_to = bytes.end;
    }
    edited + &text[copied_up_to..]
}

/// Some bytes of the file, and what replaces them.
type Edit = (Range<usize>, String);

/// Puts `lines` after the entry whose key ends at `key_end`, and after any comment on its line.
fn after_last_entry(text: &str, key_end: usize, lines: String) -> Vec<Edit> {
    let value = text[key_end..].trim_start_matches(|c: char| !c.is_ascii_digit());
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let value_end = text.len() - rest.len();
    let separated = rest.trim_start().strip_prefix([',', ';']);
    let rest = separated.unwrap_or(rest);
    let tail = rest.split(['\r', '\n']).next().unwrap_or_default();
    let is_comment = tail.trim_start().starts_with("--") && !tail.trim_start().starts_with("--[");
    let end = text.len() - rest.len() + if is_comment { tail.len() } else { 0 };
    let comma = separated.is_none().then(|| (value_end..value_end, ",".to_owned()));
    comma.into_iter().chain([(end..end, lines)]).collect()
}
