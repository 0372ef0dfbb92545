//! Gives new ops their IDs, and leaves the rest of the file as it is.

use foldhash::HashMap;
use toml_edit::{DocumentMut, Item, Value};

use crate::dialects::upstream::{Input, Origin};
use crate::error::{Error, Result};
use crate::schema::model::{Slot, SlotKind};
use crate::schema::write::quoted;
use crate::schema::{Ids, OpDef, Schema, Source, Table};

/// A file in which every op has an ID.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Updated {
    /// The file that holds the IDs.
    pub file: String,
    /// Its new content.
    pub text: String,
    /// Each op that had no ID, with the one that it has now.
    pub assigned: Vec<(String, u32)>,
}

/// Numbers the ops that lack an ID, in a schema's `[ops]` or in Slang's stable-names file.
///
/// An op that had an ID gets it back. Any other gets one above all that have ever been used.
pub fn update(input: &Input) -> Result<Updated> {
    let updated = match &input.origin {
        Origin::Schema if input.schema.working_index().is_some() => working_table(&input.schema),
        Origin::Upstream(table)
            if table.dialect() == "slang"
                && table.coverage.ids == Ids::Stable
                && table.coverage.definitions =>
        {
            stable_names(input, table)
        }
        _ => Err(Error::invalid(
            "only a schema with an `[ops]` table, or Slang's two Lua files together, can be updated",
        )),
    };
    updated.map_err(|error| error.in_file(input.name()))
}

/// Hands out the IDs above all of `used`.
struct Fresh(u64);

impl Fresh {
    fn above(used: impl Iterator<Item = Option<u32>>) -> Self {
        Self(used.flatten().max().map_or(0, |highest| u64::from(highest) + 1))
    }

    fn take(&mut self) -> Result<u32> {
        self.0 += 1;
        // The last number is left for `next_id`.
        u32::try_from(self.0).map(|next| next - 1).map_err(|_| Error::invalid("no ID is left"))
    }
}

fn working_table(schema: &Schema) -> Result<Updated> {
    let (history, table) = (schema.history(), schema.latest());
    let slots = history.releases.iter().flat_map(|release| &release.slots).flat_map(|it| &it.1);
    let used = history.states().map(|(_, op)| op.id).chain(slots.map(|slot| slot.id));
    let mut fresh = Fresh::above(used.chain([history.next_id.checked_sub(1)]));
    let released = history.stable_tip().map(|release| schema.table_at(release));

    let mut document: DocumentMut = schema.text().parse().map_err(Error::malformed)?;
    let mut assigned = Vec::new();
    for op in table.ops().iter().filter(|op| op.id().is_none()) {
        let own = released.and_then(|released| released.by_stable_name(op.stable_name())?.id());
        let id = own.map_or_else(|| fresh.take(), Ok)?;
        insert_id(&mut document["ops"][op.name()], id);
        assigned.push((op.name().to_owned(), id));
    }
    if assigned.is_empty() {
        return Ok(updated(schema.source(), schema.text(), assigned));
    }
    // An op may be deleted before any release records its ID.
    let mut next_id = Value::from(fresh.0 as i64);
    if let Some(before) = document.get("next_id").and_then(Item::as_value) {
        *next_id.decor_mut() = before.decor().clone();
    }
    document["next_id"] = Item::Value(next_id);
    Ok(updated(schema.source(), &document.to_string(), assigned))
}

fn insert_id(entry: &mut Item, id: u32) {
    let mut id = Value::from(i64::from(id));
    if let Some(fields) = entry.as_inline_table_mut() {
        // The space before the closing brace belongs to the last value.
        if let Some((_, last)) = fields.iter_mut().last() {
            let suffix = last.decor().suffix().cloned().unwrap_or_default();
            last.decor_mut().set_suffix("");
            id.decor_mut().set_suffix(suffix);
        } else if fields.trailing().as_str().is_some_and(|it| it.trim().is_empty()) {
            fields.set_trailing("");
        }
    }
    entry["id"] = Item::Value(id);
}

fn stable_names(input: &Input, table: &Table) -> Result<Updated> {
    let names = &table.sources[1];
    let text = names.text();
    let spots = table.ops().iter().map(|op| op.op.id_at).chain(table.slots.iter().map(|it| it.at));
    let last =
        spots.filter(|spot| spot.file == 1).map(|spot| spot.range()).max_by_key(|it| it.start);
    let last = last.unwrap_or_default();

    // Upstream may have retired IDs above those that the file still lists.
    let mut used: Vec<_> = table.ops().iter().map(OpDef::id).collect();
    used.extend(table.slots.iter().map(|slot| slot.id));
    if let Some(anchor) = super::past::Anchor::of(input).filter(|anchor| anchor.whole) {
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

fn updated(source: &Source, text: &str, assigned: Vec<(String, u32)>) -> Updated {
    Updated { file: source.name.clone(), text: source.in_same_style(text), assigned }
}
