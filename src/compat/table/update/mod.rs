//! Gives new ops their IDs, and leaves the rest of the file as it is.

mod slang;

use std::path::PathBuf;

use toml_edit::{DocumentMut, Item, Value};

use crate::dialects::upstream::{Input, Origin};
use crate::error::{Error, Result};
use crate::schema::{Ids, Schema, Source};

/// A file in which every op has an ID.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Updated {
    /// The file that holds the IDs, if they were read from disk.
    pub file: Option<PathBuf>,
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
            slang::stable_names(input, table)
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
        set_number(&mut document["ops"][op.name()], "id", id);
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

/// The schema's TOML, with each revision that rose by itself written in `[ops]`. Otherwise, to give
/// an op a new meaning, someone could write the revision that it has already.
pub(super) fn with_revisions(schema: &Schema) -> Result<String> {
    let mut document: DocumentMut = schema.text().parse().map_err(Error::malformed)?;
    for op in schema.latest().ops().iter().filter(|op| op.revision() > 0) {
        set_number(&mut document["ops"][op.name()], "revision", op.revision());
    }
    Ok(document.to_string())
}

fn set_number(entry: &mut Item, key: &str, number: u32) {
    let mut value = Value::from(i64::from(number));
    if let Some(before) = entry.get(key).and_then(Item::as_value) {
        *value.decor_mut() = before.decor().clone();
    } else if let Some(fields) = entry.as_inline_table_mut() {
        // The space before the closing brace belongs to the last value.
        if let Some((_, last)) = fields.iter_mut().last() {
            let suffix = last.decor().suffix().cloned().unwrap_or_default();
            last.decor_mut().set_suffix("");
            value.decor_mut().set_suffix(suffix);
        } else if fields.trailing().as_str().is_some_and(|it| it.trim().is_empty()) {
            fields.set_trailing("");
        }
    }
    entry[key] = Item::Value(value);
}

fn updated(source: &Source, text: &str, assigned: Vec<(String, u32)>) -> Updated {
    Updated { file: source.path.clone(), text: source.in_same_style(text), assigned }
}
