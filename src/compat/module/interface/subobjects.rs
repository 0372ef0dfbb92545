//! Whether a host that built its pipeline and its shader table on a library's subobjects is still right.

use foldhash::{HashMap, HashSet};
use irmod_schema::module_rules::SETTING_CHANGED;

use super::label::{Label, was_and_is};
use crate::compat::Finding;
use crate::dialects::interface::{Interface, Subobject, SubobjectKind};

pub(super) fn compare([old, new]: [&Interface; 2]) -> Vec<Finding> {
    if old.subobjects == new.subobjects {
        return Vec::new();
    }
    let (old_names, new_names) = (names_in(old), names_in(new));
    // The old host cannot use what only the new library has.
    let is_known = |name: &&str| old_names.contains(name) || !new_names.contains(name);
    let known_users = |subobject: &'_ Subobject| -> Vec<String> {
        let names = subobject.applies_to.iter().map(String::as_str);
        names.filter(is_known).map(|name| format!("`{name}`")).collect()
    };

    let mut added: HashMap<_, _> = new.subobjects.iter().map(|it| (&it.name, it)).collect();
    let mut findings = Vec::new();
    for before in &old.subobjects {
        let change = match added.remove(&before.name) {
            None => "is gone".to_owned(),
            Some(after) if after.kind != before.kind => format!("is now a {}", after.kind),
            Some(after) if after.value != before.value => {
                was_and_is(format_args!("({})", before.value), format_args!("({})", after.value))
            }
            Some(after) if known_users(after) != known_users(before) => {
                was_and_is(for_whom(&known_users(before)), for_whom(&known_users(after)))
            }
            Some(after) if after.applies_to != before.applies_to => {
                findings.push(label(after).note("is also for new exports"));
                continue;
            }
            Some(_) => continue,
        };
        findings.push(label(before).finding(&SETTING_CHANGED, change));
    }
    for after in new.subobjects.iter().filter(|it| added.contains_key(&it.name)) {
        let users = known_users(after);
        findings.push(if users.is_empty() || !may_lay_out_records(after.kind) {
            label(after).note("is new")
        } else {
            label(after).finding(&SETTING_CHANGED, format_args!("is new, {}", for_whom(&users)))
        });
    }
    findings
}

/// A host had to give every other kind itself, and what it gives outranks the library's.
fn may_lay_out_records(kind: SubobjectKind) -> bool {
    matches!(kind, SubobjectKind::LocalRootSignature | SubobjectKind::External)
}

fn names_in(interface: &Interface) -> HashSet<&str> {
    let entry_points = interface.entry_points.iter().map(|it| it.name.as_str());
    entry_points.chain(interface.subobjects.iter().map(|it| it.name.as_str())).collect()
}

fn label(subobject: &Subobject) -> Label {
    Label::of(subobject.kind, Some(&subobject.name), "")
}

fn for_whom(users: &[String]) -> String {
    if users.is_empty() { "for new exports".into() } else { format!("for {}", users.join(", ")) }
}
