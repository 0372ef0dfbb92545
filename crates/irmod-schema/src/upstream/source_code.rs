//! Tables from source code, as the sides of a check.

use std::borrow::Cow;
use std::collections::BTreeMap;

use irmod_core::{Error, Result, Schema, Table};

use super::forms::Found;
use super::input::{Input, Origin};
use super::known::KnownDialects;
use super::reading::Reading;

pub(super) fn input(name: String, found: Found, known: &dyn KnownDialects) -> Input {
    let Found { tables, assumed, numbering } = found;
    let (_, first) = tables.first_key_value().expect("there is at least one");
    let history = known.schema(first.dialect()).cloned();
    let history = history.unwrap_or_else(|_| Schema::without_ops(first.dialect()));
    let mut lists = BTreeMap::new();
    for (list, table) in tables {
        let mut input = Input::new(name.clone(), &history, Origin::Upstream(table.into()), known);
        input.reading.list = Some(list.clone());
        lists.insert(list, input);
    }
    let mut input = match lists.len() {
        1 => lists.into_values().next().expect("there is one"),
        _ => as_sets(lists),
    };
    input.reading = Reading { is_source_code: true, assumed, numbering, ..input.reading };
    input
}

/// Several enums each have numbers of their own, and so become the instruction sets of an empty table.
fn as_sets(lists: BTreeMap<String, Input>) -> Input {
    let first = lists.values().next().expect("there is at least one");
    let (name, schema) = (first.name.clone(), first.schema.clone());
    let origin = Origin::Upstream(Table::empty(schema.dialect()).into());
    let reading = Reading { list: None, ..first.reading.clone() };
    let version_constants = first.version_constants.clone();
    let Input { importer, has_native_format, .. } = *first;
    Input {
        name,
        schema,
        origin,
        importer,
        has_native_format,
        version_constants,
        checkout_sets: Some(lists),
        reading,
    }
}

/// The two sides in one shape. It fails if their X-macros were taken to number ops in different ways.
pub(crate) fn comparable<'a>(old: &'a Input, new: &'a Input) -> Result<[Cow<'a, Input>; 2]> {
    if let (Some(before), Some(after)) = (&old.reading.numbering, &new.reading.numbering)
        && before.contradicts(after)
    {
        let (old, new) = (old.name(), new.name());
        return Err(Error::invalid(format_args!(
            "{old} reads as `{before}`, but {new} as `{after}`: say with `--ops` which is right"
        )));
    }
    // A glob may match one enum on one side, and more on the other.
    let has_sets = old.checkout_sets.is_some() || new.checkout_sets.is_some();
    Ok([old, new].map(|side| match side.reading.list.clone().filter(|_| has_sets) {
        Some(list) => Cow::Owned(as_sets(BTreeMap::from([(list, side.clone())]))),
        None => Cow::Borrowed(side),
    }))
}

/// Fails if the two are compatible only by a guess at how an X-macro numbers its ops.
pub(crate) fn check_grounds(old: &Input, new: &Input) -> Result<()> {
    let Some(numbering) = &new.reading.numbering else { return Ok(()) };
    let refuses_old_modules = match (old.module_versions(), new.module_versions()) {
        (Some(before), Some(after)) => after.start() > before.end(),
        _ => false,
    };
    match numbering.hidden_move(old.reading.numbering.as_ref(), old.table(), new.table()) {
        Some(doubt) if !refuses_old_modules => Err(Error::invalid(doubt).in_file(new.name())),
        _ => Ok(()),
    }
}
