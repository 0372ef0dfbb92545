//! Adds entries to Slang's stable-names file.

use foldhash::HashMap;

use super::{Fresh, Updated, updated};
use crate::compat::table::past::Anchor;
use crate::dialects::upstream::Input;
use crate::error::Result;
use crate::schema::model::{Slot, SlotKind};
use crate::schema::toml::write::quoted;
use crate::schema::{OpDef, Table};

pub(super) fn stable_names(input: &Input, table: &Table) -> Result<Updated> {
    let names = &table.sources[1];
    let text = names.text();
    let spots = table.ops().iter().map(|op| op.op.id_at).chain(table.slots.iter().map(|it| it.at));
    let last =
        spots.filter(|spot| spot.file == 1).map(|spot| spot.range()).max_by_key(|it| it.start);
    let last = last.unwrap_or_default();

    // Upstream may have retired IDs above those that the file still lists.
    let mut used: Vec<_> = table.ops().iter().map(OpDef::id).collect();
    used.extend(table.slots.iter().map(|slot| slot.id));
    if let Some(anchor) = Anchor::of(input).filter(|anchor| anchor.whole) {
        let history = anchor.schema.history();
        let line = history.line(Some(anchor.release));
        let changes = line.iter().flat_map(|&release| &history.releases[release].changes);
        used.extend(changes.map(|change| change.op.as_ref()?.id));
    }
    let mut fresh = Fresh::above(used.into_iter());

    // An op that has only moved in the hierarchy leaves its old entry behind, and takes it back.
    let lacking: Vec<&OpDef> = table.ops().iter().filter(|op| op.id().is_none()).collect();
    let mut by_leaf = HashMap::<&str, (Vec<&Slot>, usize)>::default();
    for slot in table.slots.iter().filter(|slot| slot.kind == SlotKind::Undefined) {
        by_leaf.entry(slot.name.rsplit('.').next().unwrap_or_default()).or_default().0.push(slot);
    }
    lacking.iter().for_each(|op| by_leaf.entry(op.op.leaf_name()).or_default().1 += 1);

    let line_start = text[..last.start].rfind('\n').map_or(0, |at| at + 1);
    let line = &text[line_start..];
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let (mut edits, mut appended, mut assigned) = (Vec::new(), String::new(), Vec::new());
    for op in lacking {
        let key = quoted(op.name());
        let id = match &by_leaf[op.op.leaf_name()] {
            (slots, 1) if slots.len() == 1 => {
                let range = slots[0].at.range();
                let bare = !text[range.clone()].starts_with(['"', '\'']);
                edits.push((range, if bare { format!("[{key}]") } else { key }));
                slots[0].id.unwrap_or_default()
            }
            _ => {
                let id = fresh.take()?;
                appended += &format!("\n{indent}[{key}] = {id},");
                id
            }
        };
        assigned.push((op.name().to_owned(), id));
    }
    if !appended.is_empty() {
        edits.extend(after_last_entry(text, last.end, appended));
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut edited, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        edited.extend([&text[done..range.start], &replacement]);
        done = range.end;
    }
    Ok(updated(names, &(edited + &text[done..]), assigned))
}

type Edit = (std::ops::Range<usize>, String);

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
