//! What a check could not look at, because a table does not say it.

use irmod_core::schema::Ids;

use crate::upstream::Input;

/// Each line has the form "WHAT, as WHY".
pub(super) fn skipped_rules(old: &Input, new: &Input) -> Vec<String> {
    let mut skipped = Vec::new();
    for input in [old, new] {
        skipped.extend(skipped_definition_rules(input));
        skipped.extend(skipped_id_rules(input));
    }
    skipped.extend(skipped_version_rules(old, new));
    skipped.dedup();
    skipped
}

fn skipped_definition_rules(input: &Input) -> Vec<String> {
    let (table, name) = (input.table(), input.name());
    let mut skipped = Vec::new();
    if !table.coverage.definitions {
        skipped
            .push(format!("the rules on operands and flags, as {name} gives only names and IDs"));
    } else if !table.coverage.availability {
        skipped.push(format!("{}, as {name} gives none", input.importer.availability_in_words()));
    }
    if !table.without_operands.is_empty() {
        let count = table.without_operands.len();
        skipped.push(format!("the operands of {count} ops, as {name} gives none"));
    }
    if !table.unknown_flags.is_empty() {
        let flags = table.unknown_flags.join(" and ");
        skipped.push(format!("the flags {flags}, as {name} does not list them"));
    }
    skipped
}

pub(super) fn skipped_id_rules(input: &Input) -> Option<String> {
    let name = input.name();
    match input.table().coverage.ids {
        Ids::Unknown => {
            Some(format!("the rules on IDs, as {name} has no stable-names file beside it"))
        }
        Ids::Ordinal => Some(format!(
            "renames and reuse, as {name} has no stable IDs: its ops are matched by struct name \
             and numbered by position"
        )),
        Ids::Absent | Ids::Stable => None,
    }
}

fn skipped_version_rules(old: &Input, new: &Input) -> Option<String> {
    let lacks_versions = |input: &Input| {
        input.table().conventions.version_bumps && input.module_versions().is_none()
    };
    let why = match (lacks_versions(old), lacks_versions(new)) {
        (false, false) => return None,
        (true, true) => "neither side gives any".to_owned(),
        (true, false) => format!("{} gives none", old.name()),
        (false, true) => format!("{} gives none", new.name()),
    };
    Some(format!("the rules on module versions, as {why}"))
}
