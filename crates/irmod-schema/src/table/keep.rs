//! Adds releases to a schema's history.

use irmod_core::schema::{Ids, Schema, Table};
use irmod_core::{Error, ErrorKind, Result};

use super::append::{Heading, append, preamble};
use super::check::check;
use super::identify::identify;
use super::pairs::Pairs;
use super::update::with_revisions;
use crate::decisions::{self, Decisions};
use crate::rules::BAD_OPERAND;
use crate::upstream::{Input, KnownDialects, Origin};

/// Where an imported table goes in a history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRelease {
    /// Its name, such as `2026.17`.
    pub name: String,
    /// Its tag upstream, such as `v2026.17`.
    pub tag: Option<String>,
    /// The release that it follows; by default, the newest stable one.
    pub after: Option<String>,
    /// Whether it branches off the stable line.
    pub preview: bool,
}

impl NewRelease {
    /// A stable release that follows the newest one.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), tag: None, after: None, preview: false }
    }
}

/// The TOML of `history` with an upstream table added as a release. With no history, it starts one.
///
/// Breaks are recorded as they are. A new name on an old ID that neither evidence nor `decisions`
/// explain is refused, with [`ErrorKind::Incompatible`].
pub fn import(
    upstream: &Input,
    history: Option<&Schema>,
    release: &NewRelease,
    decisions: &Decisions,
) -> Result<String> {
    let table = importable(upstream).map_err(|error| error.in_file(upstream.name()))?;
    let empty = Table::empty(table.dialect());
    let (text, base) = match history {
        Some(schema) => (schema.text().to_owned(), base(schema, table, release)?),
        None => (preamble(table), &empty),
    };
    let table = identify(table, base, history, decisions);

    let undecided = undecided_renames(base, &table, decisions);
    if !undecided.is_empty() {
        let message = format!(
            "nothing shows whether these new names on old IDs are renames. Add each line to the \
             decisions file, with `reuse` in place of `rename` if it is a different op:\n{}",
            undecided.join("\n")
        );
        return Err(Error::new(ErrorKind::Incompatible, message).in_file(upstream.name()));
    }
    let heading = Heading {
        name: &release.name,
        tag: release.tag.as_deref().filter(|tag| *tag != release.name),
        after: release.after.as_ref().map(|_| base.release()),
        preview: release.preview,
        kinds: Vec::new(),
    };
    let text = append(&text, &heading, base, &table)?;
    Ok(match history {
        Some(schema) => schema.source().in_same_style(&text),
        None => text,
    })
}

/// The line that would record a rename, for each new op that has the ID of a removed one.
fn undecided_renames(old: &Table, new: &Table, decisions: &Decisions) -> Vec<String> {
    let pairs = Pairs::by_stable_name(old, new);
    let mut lines = Vec::new();
    for removed in pairs.removed() {
        let Some(heir) = removed.id().and_then(|id| new.by_id(id)) else { continue };
        if pairs.predecessor(heir).is_none() && !decisions.is_reuse(removed, heir) {
            lines.push(decisions::line("rename", removed.name(), heir.name()));
        }
    }
    lines
}

/// The TOML of `schema` with its working table frozen as the release `name`.
///
/// It is refused, with [`ErrorKind::Incompatible`], unless [`check`] passes.
pub fn release(
    schema: &Schema,
    name: &str,
    decisions: &Decisions,
    known: &dyn KnownDialects,
) -> Result<String> {
    let refuse = |kind, cause: String| Err(Error::new(kind, cause).in_file(&schema.source().name));
    let Some(working) = schema.working_index() else {
        return refuse(ErrorKind::Invalid, "the schema has no `[ops]` table to release".into());
    };
    if schema.releases().any(|known| known.name() == name) {
        return refuse(ErrorKind::Invalid, format!("the schema already has a release `{name}`"));
    }
    let mut decisions = decisions.clone();
    decisions.deny(&BAD_OPERAND);
    let report = check(schema, &decisions, known);
    if !report.passes() {
        return refuse(
            ErrorKind::Incompatible,
            format!("the table is not fit to release:\n{report}"),
        );
    }
    let empty = Table::empty(schema.dialect());
    let base = schema.history().stable_tip().map_or(&empty, |parent| schema.table_at(parent));
    let kinds = schema.history().kinds_adopted_by(working);
    let heading = Heading { name, kinds, ..Heading::default() };
    let text = append(&with_revisions(schema)?, &heading, base, schema.latest())?;
    Ok(schema.source().in_same_style(&text))
}

fn importable(upstream: &Input) -> Result<&Table> {
    let Origin::Upstream(table) = &upstream.origin else {
        return Err(Error::invalid(
            "this is in a schema already: only upstream tables are imported",
        ));
    };
    if let Some(flaw) = table.flaws.first()
        && let Some(location) = table.locate(flaw.at)
    {
        return Err(location.error(&flaw.message));
    }
    if table.coverage.ids != Ids::Stable {
        Err(Error::invalid("a history needs stable IDs, and this table comes without them"))
    } else if !table.coverage.definitions || !table.without_operands.is_empty() {
        Err(Error::invalid("a history needs operands and flags, and this table lacks them"))
    } else {
        Ok(table)
    }
}

/// The table of the release that the new one follows.
fn base<'a>(schema: &'a Schema, table: &Table, release: &NewRelease) -> Result<&'a Table> {
    let refusal = if schema.dialect() != table.dialect() {
        format!("the schema is for {}, but the table is for {}", schema.dialect(), table.dialect())
    } else if schema.working_index().is_some() {
        "the schema has an `[ops]` table of its own: edit that, then release it".into()
    } else if schema.releases().any(|known| known.name() == release.name) {
        format!("the schema already has a release `{}`", release.name)
    } else {
        return schema.table(release.after.as_deref().unwrap_or("latest"));
    };
    Err(Error::invalid(refusal).in_file(&schema.source().name))
}
