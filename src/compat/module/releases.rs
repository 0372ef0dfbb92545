//! What the new module needs of a release that the old one did not.

use irmod_core::comparison::Comparison;
use irmod_core::requirements::{Need, Needs, Reader};
use irmod_schema::module_rules as rules;

use super::detail::Detail;
use crate::compat::Finding;
use crate::compat::check::requirements_of;
use crate::dialects::Registry;
use crate::error::Result;
use crate::module::Module;
use crate::schema::{Schema, Table};

pub(super) fn compare(
    registry: &Registry,
    schema: &Schema,
    comparison: &dyn Comparison,
    [old, new]: [&Module; 2],
    detail: Detail,
) -> Result<Vec<Finding>> {
    let requirements = requirements_of(registry, schema.dialect());
    let latest = Reader::new(schema, schema.latest(), requirements.version_style());
    let needs_of = |module| -> Result<Needs> {
        let writer = latest.with_table(registry.default_table(module)?);
        let needs = requirements.needs(module, writer)?;
        Ok(if comparison.has_chosen_version() { needs } else { needs.without_version() })
    };
    let new = needs_of(new)?;
    let after = new.oldest_meeting(latest);
    if detail == Detail::Interface && !is_later(after, latest.candidates().next(), latest) {
        // The first release does for most modules, whatever the old one needed.
        return Ok(Vec::new());
    }
    let old = needs_of(old)?;
    let added = new.new_since(&old);

    let listed = added.iter().filter(|need| detail == Detail::Lines && need.is_listed_in_diff());
    let mut findings: Vec<_> = listed.map(|&need| newly_needed(need, latest)).collect();
    let before = old.oldest_meeting(latest);
    if is_later(after, before, latest) {
        findings.extend(later_release_needed(&added, [before, after], latest));
    }
    Ok(findings)
}

fn newly_needed(need: &dyn Need, reader: Reader<'_>) -> Finding {
    let subject = need.subject(reader);
    let message = format!("{subject} is newly needed; {}", need.history(reader));
    let mut finding = Finding::new(&rules::OP_NEEDED, message);
    finding.op = subject.op;
    finding.id = subject.id;
    finding
}

/// `None` is a release that is not known, which may be later than any.
fn is_later(release: Option<&Table>, other: Option<&Table>, reader: Reader<'_>) -> bool {
    let rank = |table: &Table| reader.candidates().position(|it| it.release() == table.release());
    match (release, other) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(release), Some(other)) => rank(release) > rank(other),
    }
}

/// The finding, if one of the `added` needs is why the oldest release that would do has changed.
fn later_release_needed(
    added: &[&dyn Need],
    [before, after]: [Option<&Table>; 2],
    reader: Reader<'_>,
) -> Option<Finding> {
    // With no release to start from, only what the latest lacks is sure to be worse.
    let start = before.unwrap_or(reader.schema.latest());
    let mut unmet = added.iter().filter(|need| !need.is_met(start));
    let first = unmet.next()?.subject(reader);
    let more = match unmet.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let name = |table: Option<&Table>| table.map_or("none that is known".into(), Table::to_string);
    let (before, after) = (name(before), name(after));
    let message = format!(
        "the oldest release that would do was {before} and is now {after}, for {first}{more}"
    );
    Some(Finding::new(&rules::RELEASE_NEEDED, message))
}
