//! What a type asks of a module beyond its signatures. A schema has it in an op's `flags`.

use irmod_core::Table;
use irmod_core::ir::derived::{Kind, Limit, Type, Variant};
use irmod_core::schema::OpDef;

/// A whole module is one instruction of an op with this flag.
pub(super) const ROOT: &str = "root";

const LOCATED: &str = "located";

const LABELLED_SUFFIX: &str = ": labelled";

/// The flags of a variant's op. `stored_name` gives what a module calls a field, if it has it.
pub(super) fn of<'a>(
    ty: &Type,
    variant: &Variant,
    stored_name: impl Fn(usize) -> Option<&'a str>,
) -> Vec<String> {
    let mut flags = Vec::from_iter(variant.needs_location.then(|| LOCATED.to_owned()));
    flags.extend(ty.labelled_field.and_then(&stored_name).map(labelled));
    for (index, field) in variant.fields.iter().enumerate() {
        if let Some(name) = stored_name(index) {
            add_limits(field.kind, name, &mut flags);
        }
    }
    flags
}

/// The flag of the field that labels point into.
pub(super) fn labelled(field: &str) -> String {
    format!("{field}{LABELLED_SUFFIX}")
}

/// A type's arguments count too, since its op does not tell a `Vec` among them from an array.
fn add_limits(kind: &Kind, place: &str, flags: &mut Vec<String>) {
    match kind {
        Kind::List(element, limit) => {
            match limit {
                Limit::None => {}
                Limit::Length(length) => flags.push(format!("{place}: length {length}")),
                Limit::DistinctElements => flags.push(format!("{place}: distinct elements")),
                Limit::DistinctKeys => flags.push(format!("{place}: distinct keys")),
            }
            add_limits(element, &format!("{place}[]"), flags);
        }
        Kind::Option(inner) => add_limits(inner, place, flags),
        Kind::Record(ty) => {
            for (index, argument) in ty().arguments.iter().enumerate() {
                add_limits(argument, &format!("{place}<{index}>"), flags);
            }
        }
        Kind::Byte | Kind::Integer(_) | Kind::Plain(_) | Kind::Newtype(_) => {}
    }
}

/// Why a type with these flags does not read every instruction of `old`, an op of `release`.
pub(crate) fn unmet(release: &Table, old: &OpDef, flags: &[String]) -> Option<String> {
    let is_labelled = |flag: &&String| flag.ends_with(LABELLED_SUFFIX);
    if let Some(lost) = old.flags().iter().filter(is_labelled).find(|it| !flags.contains(it)) {
        let field = lost.trim_end_matches(LABELLED_SUFFIX);
        return Some(format!("its labels point into `{field}`, which is no longer `labelled`"));
    }
    // With no labelled list, labels were plain numbers, which any list can take.
    let had_references = || release.ops().iter().flat_map(OpDef::flags).any(|it| is_labelled(&it));
    let mut gained = flags.iter().filter(|flag| !old.flags().contains(flag));
    Some(match gained.find(|flag| !is_labelled(flag) || had_references())? {
        flag if flag == LOCATED => "it may have no location, and the type now needs one".into(),
        flag if is_labelled(&flag) => "its labels may point into an outer list".into(),
        flag => format!("the type now asks for `{flag}`, which it need not have"),
    })
}
