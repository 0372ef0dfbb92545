//! Freezes a schema's working table as a release.

use irmod_core::schema::{Schema, Table};
use irmod_core::{Error, ErrorKind, Result};

use super::append::{Appendix, Heading};
use super::check::check;
use super::update::with_revisions;
use crate::decisions::Decisions;
use crate::rules::BAD_OPERAND;
use crate::upstream::KnownDialects;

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
    let mut appendix = Appendix::to(with_revisions(schema)?);
    appendix.add(&heading, base, schema.latest())?;
    Ok(schema.source().in_same_style(&appendix.finish()?))
}
