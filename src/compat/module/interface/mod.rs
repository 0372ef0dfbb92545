//! Whether a host that was written for one module's shaders would be wrong for another's.

mod constants;
mod label;
mod layouts;
mod matching;
mod resources;
mod subobjects;
mod varyings;

use foldhash::{HashMap, HashSet};
use irmod_schema::module_rules as rules;
use label::{Label, was_and_is};
use layouts::Layouts;
pub(super) use resources::Code;
use serde::Serialize;

use crate::compat::{Finding, Severity};
use crate::dialects::interface::{EntryPoint, Interface, Length, Link};
use crate::error::Result;

/// What became of a module's interface: its entry points, exports and imports. Waivers do not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InterfaceChange {
    /// It is the same, but for names and what is never used.
    Unchanged,
    /// It changed, and what was written for the old one is still right.
    Compatible,
    /// The modules lack what it takes to tell.
    Unknown,
    /// What was written for the old one would be wrong.
    Breaking,
}

impl std::fmt::Display for InterfaceChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Unchanged => "unchanged",
            Self::Compatible => "compatible",
            Self::Unknown => "unknown",
            Self::Breaking => "breaking",
        })
    }
}

/// Puts the findings about the interface before the `others`, which are about the same two modules.
pub(super) fn compare(
    interfaces @ [old, new]: [&Interface; 2],
    code: Code,
    others: &mut Vec<Finding>,
) -> Result<InterfaceChange> {
    let layouts = Layouts::new([&old.structs, &new.structs]);
    let pairs = pair_entry_points(interfaces);
    let mut findings = Vec::new();
    let mut reported = HashSet::default();
    for &entry_points @ [before, after] in &pairs {
        if before.name != after.name {
            excuse_renaming(&before.name, others);
        }
        for mut finding in compare_entry_points(entry_points, &layouts, code)? {
            // Entry points share structures, and those have names of their own.
            if old.entry_points.len() > 1 && !is_about_layout(&finding) {
                finding.message = format!("in `{}`, {}", after.name, finding.message);
            }
            if reported.insert(finding.message.clone()) {
                findings.push(finding);
            }
        }
        findings.extend(compare_payloads(entry_points, &layouts)?);
    }
    findings.extend(subobjects::compare(interfaces));
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

    let are_all_paired = interfaces.iter().all(|it| it.entry_points.len() == pairs.len());
    let has_same_symbols = are_all_paired
        && same_names(&old.imports, &new.imports)
        && same_names(&old.exports, &new.exports);
    let of_symbols =
        others.iter().filter(|it| is_about_symbol(it) && it.severity == Severity::Error);
    let changes = findings.iter().chain(of_symbols).map(change_of);
    let change = changes.chain((!has_same_symbols).then_some(InterfaceChange::Compatible)).max();
    others.splice(..0, findings);
    Ok(change.unwrap_or(InterfaceChange::Unchanged))
}

fn is_about_layout(finding: &Finding) -> bool {
    *finding.rule == rules::LAYOUT_CHANGED
}

fn is_about_symbol(finding: &Finding) -> bool {
    [&rules::SYMBOL_REMOVED, &rules::SYMBOL_RETYPED].contains(&finding.rule)
}

fn same_names(old: &[Link], new: &[Link]) -> bool {
    old.iter().map(|link| &link.name).eq(new.iter().map(|link| &link.name))
}

fn change_of(finding: &Finding) -> InterfaceChange {
    match finding.severity {
        _ if *finding.rule == rules::LAYOUT_UNKNOWN => InterfaceChange::Unknown,
        Severity::Error => InterfaceChange::Breaking,
        _ => InterfaceChange::Compatible,
    }
}

/// One that is left over has a finding as a symbol.
fn pair_entry_points([old, new]: [&Interface; 2]) -> Vec<[&EntryPoint; 2]> {
    fn key(entry: &EntryPoint) -> (Option<&str>, &str) {
        ((!entry.implicit).then_some(&entry.name), &entry.stage)
    }
    let by_key: HashMap<_, _> = new.entry_points.iter().map(|it| (key(it), it)).collect();
    old.entry_points.iter().filter_map(|old| Some([old, by_key.get(&key(old))?])).collect()
}

/// No host gives the name of this entry point, so none misses it.
fn excuse_renaming(name: &str, findings: &mut [Finding]) {
    for finding in findings {
        if *finding.rule == rules::SYMBOL_REMOVED && finding.symbol.as_deref() == Some(name) {
            finding.severity = Severity::Info;
        }
    }
}

fn compare_entry_points<'a>(
    entry_points @ [old, new]: [&'a EntryPoint; 2],
    layouts: &Layouts<'a>,
    code: Code,
) -> Result<Vec<Finding>> {
    let mut findings = resources::compare(entry_points, layouts, code)?;
    findings.extend(constants::compare(entry_points.map(|it| &it.specialization_constants[..])));
    findings.extend(varyings::compare_inputs([&old.inputs, &new.inputs], layouts)?);
    findings.extend(varyings::compare_outputs([&old.outputs, &new.outputs], layouts)?);
    findings.extend(compare_workgroups(entry_points));
    findings.extend(compare_settings(entry_points));
    Ok(findings)
}

/// A host counts its dispatches by the size, so a smaller one is as wrong as a larger.
fn compare_workgroups([old, new]: [&EntryPoint; 2]) -> Option<Finding> {
    if old.workgroup_size == new.workgroup_size {
        return None;
    }
    let stays = |(old, new): (&Length, &Length)| match old {
        Length::Fixed(size) => new.by_default() == Some(*size),
        _ => old == new,
    };
    let is_as_before = match (&old.workgroup_size, &new.workgroup_size) {
        (Some(old), Some(new)) => old.iter().zip(new).all(stays),
        (_, new) => new.is_none(),
    };
    let [before, after] = [old, new].map(|entry| match &entry.workgroup_size {
        Some([x, y, z]) => format!("({x}, {y}, {z})"),
        None => "open".to_owned(),
    });
    let label = Label::nameless(old.name.clone(), "the workgroup size".to_owned());
    Some(match is_as_before {
        true => label.note(was_and_is(before, after)),
        false => label.finding(&rules::WORKGROUP_CHANGED, was_and_is(before, after)),
    })
}

fn compare_settings([old, new]: [&EntryPoint; 2]) -> Vec<Finding> {
    let [before, after] = [old, new].map(|entry| {
        entry.settings.iter().map(|it| (it.name, &it.value[..])).collect::<HashMap<_, _>>()
    });
    let label = |name: &str| Label::nameless(name.to_owned(), format!("the setting \"{name}\""));
    let mut findings = Vec::new();
    for setting in &old.settings {
        let now = after.get(setting.name).copied().unwrap_or("gone");
        if now != before[setting.name] {
            let change = was_and_is(&setting.value, now);
            findings.push(label(setting.name).finding(&rules::SETTING_CHANGED, change));
        }
    }
    let added = new.settings.iter().filter(|setting| !before.contains_key(setting.name));
    findings.extend(added.map(|setting| label(setting.name).note("is new")));
    findings
}

/// Other shaders have the same type for a payload, so it may neither grow nor shrink. One that the old
/// entry point never touched is there all the same.
fn compare_payloads<'a>(
    [old, new]: [&'a EntryPoint; 2],
    layouts: &Layouts<'a>,
) -> Result<Option<Finding>> {
    /// An entry point can trace rays with several payloads, but never with many.
    const MOST_TRIED: usize = 64;
    for payload in &new.payloads {
        let label = Label::nameless(String::new(), format!("the {}", payload.role));
        let mut nearest = None;
        for known in old.payloads.iter().take(MOST_TRIED).filter(|it| it.role == payload.role) {
            nearest = layouts.compare([&known.ty, &payload.ty], &label)?.into_iter().next();
            if nearest.is_none() {
                break;
            }
        }
        if let Some(difference) = nearest {
            let label = Label::of("entry point", Some(&old.name), "");
            let finding = label.finding(&rules::SYMBOL_RETYPED, "has another type");
            return Ok(Some(
                finding.help(format!("in its {}, {}", payload.role, difference.message)),
            ));
        }
    }
    Ok(None)
}
