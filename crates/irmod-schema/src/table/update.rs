//! Gives new ops their IDs, and leaves the rest of the file as it is.

use irmod_core::schema::model::Spot;
use irmod_core::schema::{Location, OpDef};
use irmod_core::{Error, Result, Schema, Table};
use toml_edit::{DocumentMut, Item, Value};

use super::past::Anchor;
use crate::upstream::{FreshIds, Input, Origin, Updated};

/// Numbers the ops that lack an ID: in a schema's `[ops]`, or in an upstream file whose
/// [importer can edit it](crate::upstream::TableImporter::assign_ids).
///
/// An op that had an ID gets it back. Any other gets one above all that have ever been used.
pub fn update(input: &Input) -> Result<Updated> {
    let updated = match &input.origin {
        Origin::Schema if input.schema.working_index().is_some() => {
            working_table(&input.schema).map(Some)
        }
        Origin::Upstream(table) => input.importer.assign_ids(table, &mut fresh_ids(input, table)),
        Origin::Schema | Origin::Release(_) => Ok(None),
    };
    let updated = updated.and_then(|updated| updated.ok_or_else(|| not_updatable(input)));
    updated.map_err(|error| error.in_file(input.name()))
}

fn not_updatable(input: &Input) -> Error {
    let others = input.importer.updatable_files().map(|files| format!(", or {files},"));
    let others = others.unwrap_or_default();
    Error::invalid(format_args!("only a schema with an `[ops]` table{others} can be updated"))
}

/// The IDs that are free in an upstream table.
fn fresh_ids(input: &Input, table: &Table) -> FreshIds {
    let mut used: Vec<_> = table.ops().iter().filter_map(OpDef::id).collect();
    used.extend(table.slots.iter().filter_map(|slot| slot.id));
    // Upstream may have retired IDs above those that the file still lists.
    if let Some(anchor) = Anchor::of(input).filter(|anchor| !anchor.is_excerpt) {
        let owners = anchor.owners();
        used.extend(owners.former.iter().chain(&owners.current).filter_map(|owner| owner.op.id));
    }
    FreshIds::above(used.into_iter())
}

fn working_table(schema: &Schema) -> Result<Updated> {
    let (history, table) = (schema.history(), schema.latest());
    let mut used: Vec<_> = history.states().filter_map(|(_, op)| op.id).collect();
    for (_, slots) in history.releases.iter().flat_map(|release| &release.slots) {
        used.extend(slots.iter().filter_map(|slot| slot.id));
    }
    used.extend(history.next_id.checked_sub(1));
    let mut fresh = FreshIds::above(used.into_iter());
    let file = Location::new(schema.source(), Spot::default());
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
        return Ok(Updated::new(&file, schema.text(), assigned));
    }
    // An op may be deleted before any release records its ID.
    let mut next_id = Value::from(fresh.next as i64);
    if let Some(before) = document.get("next_id").and_then(Item::as_value) {
        *next_id.decor_mut() = before.decor().clone();
    }
    document["next_id"] = Item::Value(next_id);
    Ok(Updated::new(&file, &document.to_string(), assigned))
}

/// The schema's TOML, with each revision that rose by itself written in `[ops]`. Otherwise, to give
/// an op a new meaning, someone could write the revision that it has already.
pub(super) fn with_revisions(schema: &Schema) -> Result<String> {
    if schema.history().conventions.derived {
        return Ok(schema.text().to_owned());
    }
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
