//! What the new module needs of a release that the old one did not.

use super::rules;
use crate::compat::Finding;
use crate::compat::check::Wording;
use crate::compat::check::needs::{Need, Needs, OpKey};
use crate::dialects::Registry;
use crate::error::Result;
use crate::module::Module;
use crate::schema::{Schema, Table};
use irmod_core::comparison::Comparison;

pub(super) fn compare(
    registry: &Registry,
    schema: &Schema,
    comparison: &dyn Comparison,
    modules: [&Module; 2],
) -> Result<Vec<Finding>> {
    let needs = |module| {
        let mut needs = Needs::of(registry, module, registry.default_table(module)?)?;
        needs
            .all
            .retain(|need| comparison.has_chosen_version() || !matches!(need, Need::Version(_)));
        Result::<_>::Ok(needs)
    };
    let (old, new) = (needs(modules[0])?, needs(modules[1])?);
    let had: std::collections::BTreeSet<_> = old.all.iter().map(by_name).collect();
    let added: Vec<_> = new.all.iter().filter(|need| !had.contains(&by_name(need))).collect();

    let wording = Wording { schema, table: schema.latest() };
    let mut findings = Vec::new();
    for need in added.iter().filter(|it| matches!(it, Need::Op(_) | Need::Enumerant { .. })) {
        let message = format!("{} is newly needed{}", wording.subject(need), wording.history(need));
        let (op, id) = wording.identity(need);
        let mut finding = Finding::new(&rules::OP_NEEDED, message);
        finding.op = op.map(str::to_owned);
        finding.id = id;
        findings.push(finding);
    }

    let (before, after) = (old.oldest_release(schema), new.oldest_release(schema));
    // With no release to start from, only what the latest lacks is sure to be worse.
    let start = before.map_or(schema.latest(), |(_, table)| table);
    let unmet: Vec<_> = added.iter().filter(|need| !need.is_met(start)).collect();
    let is_newer = after.is_none_or(|(rank, _)| before.is_some_and(|before| rank > before.0));
    if let (true, [first, rest @ ..]) = (is_newer, &unmet[..]) {
        let name = |release: Option<(usize, &Table)>| {
            release.map_or("none that is known".to_owned(), |(_, table)| table.to_string())
        };
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let message = format!(
            "the oldest release that would do was {} and is now {}, for {}{more}",
            name(before),
            name(after),
            wording.subject(first)
        );
        findings.push(Finding::new(&rules::RELEASE_NEEDED, message));
    }
    Ok(findings)
}

/// A need for a named op is the same need under any number that a reader does not go by.
fn by_name(need: &Need) -> Need {
    match need {
        Need::Op(op) if op.name.is_some() && !op.by_id => {
            Need::Op(OpKey { id: None, ..op.clone() })
        }
        _ => need.clone(),
    }
}
