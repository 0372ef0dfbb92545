//! What leads from the last release to today's types, as a schema says it.

use foldhash::HashMap;
use irmod_core::schema::OpDef;
use irmod_core::schema::model::{carries_over, split_signature};
use toml_edit::{Array, InlineTable, Value};

use super::listing::{Listing, Spelling};
use super::trial::{Fate, Trial};

/// The `was` of each op, by its name. It follows from the history, so a release does not change it.
pub(super) fn former_names(
    last: Option<&Trial<'_>>,
    listing: &Listing,
) -> HashMap<String, Vec<String>> {
    let mut former_names = HashMap::default();
    for (old, fates) in last.into_iter().flat_map(Trial::ops) {
        let mut names = old.former_names().to_vec();
        if listing.get(old.name()).is_some() {
            former_names.insert(old.name().to_owned(), names);
        } else if let Some(Fate::Read { heir, .. }) = fates.first() {
            names.push(old.name().to_owned());
            names.retain(|name| *name != heir.name);
            former_names.entry(heir.name.clone()).or_insert(names);
        }
    }
    former_names
}

/// A step for each op that has changed and that the types still read. So a break has none, and
/// shows in `irmod diff`.
pub(super) fn of<'a>(last: &Trial<'a>, listing: &Listing) -> Vec<(&'a str, Value)> {
    let mut steps = Vec::new();
    for (old, fates) in last.ops() {
        let is_broken = fates.iter().any(|fate| matches!(fate, Fate::Broken(_)));
        let is_changed = !listing.has(&Spelling::of_released(old));
        let has_same_flags =
            listing.get(old.name()).is_some_and(|op| op.flags.iter().eq(old.flags()));
        if is_broken && !is_changed && has_same_flags {
            // What has changed is a field that holds it, and no step may excuse that field.
            return Vec::new();
        }
        if is_changed && !is_broken {
            steps.push((old.name(), declared(old, fates, listing).unwrap_or("hook".into())));
        }
    }
    steps
}

/// None if only the types can take the step.
fn declared(old: &OpDef, fates: &[Fate], listing: &Listing) -> Option<Value> {
    let Fate::Read { heir, sources } = fates.first()? else { return None };
    let agrees = |fate: &Fate| matches!(fate, Fate::Read { heir: other, .. } if other == heir);
    if !fates.iter().all(agrees) || !listing.has(heir) {
        return None;
    }
    let mut renamed = InlineTable::new();
    for ((name, kind), source) in split_signature(&heir.signature).zip(sources) {
        let operand = &old.operands()[(*source)?];
        if !carries_over(operand.kind(), kind) {
            return None;
        }
        if operand.name() != name {
            renamed.insert(name, operand.name().into());
        }
    }
    let operands = old.operands().iter().enumerate();
    let dropped = operands.filter(|(index, _)| !sources.contains(&Some(*index)));
    let dropped: Array = dropped.map(|(_, operand)| operand.name()).collect();

    let mut step = InlineTable::new();
    if heir.name != old.name() {
        step.insert("to", heir.name.as_str().into());
    }
    if !renamed.is_empty() {
        step.insert("from", renamed.into());
    }
    if !dropped.is_empty() {
        step.insert("drop", dropped.into());
    }
    Some(if step.is_empty() { "by-name".into() } else { step.into() })
}
