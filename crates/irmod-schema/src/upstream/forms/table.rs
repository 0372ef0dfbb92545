//! Chooses a file's ops, and makes tables of them.

use std::collections::BTreeMap;

use bumpalo::Bump;
use foldhash::HashSet;
use irmod_core::error::InFile;
use irmod_core::{Error, ErrorKind, Result, Table};

use super::language;
use super::listing::Candidate;
use super::numbering::Numbering;
use super::pattern::Pattern;
use super::reader::Reader;
use super::wording::some;
use crate::upstream::{Selection, UpstreamFile};

/// The dialect of a table for which the user names none.
const DEFAULT_DIALECT: &str = "ops";

pub(in crate::upstream) struct Found {
    /// By the name of each enum or the like. There is at least one.
    pub tables: BTreeMap<String, Table>,
    pub assumed: Vec<String>,
    pub numbering: Option<Numbering>,
}

/// The ops that `selection` names. It is `None` if that names none and the file has no candidate.
pub(in crate::upstream) fn read(
    file: &UpstreamFile<'_>,
    selection: &Selection,
) -> Result<Option<Found>> {
    let arena = Bump::new();
    let mut reader = language::reader(file, &selection.defines, &arena)?;
    let refuse = |message: String| Err(Error::invalid(message)).in_file(&file.source().name);
    let mut pattern = selection.ops.as_deref().map(Pattern::parse).transpose()?.unwrap_or_default();
    if pattern.is_open() {
        let mut candidates = reader.candidates().map_err(|it| reader.files().error(it))?;
        candidates.retain(|it| !pattern.leaves_out(it.name));
        match (&candidates[..], reader.all_assumed()) {
            ([only], _) => pattern = pattern.or_only(only.name),
            ([], None) => return Ok(None),
            ([], Some(assumed)) => {
                return refuse(format!("not an op table, assuming that {assumed}"));
            }
            _ => {
                return refuse(format!(
                    "say with `--ops` which holds the ops: {}",
                    listed(candidates)
                ));
            }
        }
    }
    let listings = reader.listings(&pattern).map_err(|it| reader.files().error(it))?;
    if listings.iter().all(|it| it.entries.is_empty()) {
        let error = Error::new(ErrorKind::NotFound, why_nothing(&mut *reader, &pattern)?);
        return Err(error.in_file(&file.source().name));
    }

    let assumed = reader.assumed().map_err(|it| reader.files().error(it))?;
    let mut found = Found { tables: BTreeMap::new(), assumed, numbering: None };
    let dialect = selection.dialect.as_deref().unwrap_or(DEFAULT_DIALECT);
    for mut listing in listings {
        found.assumed.append(&mut listing.assumed);
        let name = listing.name.to_owned();
        found.numbering = listing.numbering.take();
        let table =
            listing.into_table(dialect, reader.files()).map_err(|it| reader.files().error(it))?;
        found.tables.insert(name, table);
    }
    let mut seen = HashSet::default();
    found.assumed.retain(|it| seen.insert(it.clone()));
    Ok(Some(found))
}

fn why_nothing(reader: &mut dyn Reader<'_>, pattern: &Pattern) -> Result<String> {
    let candidates = reader.candidates().map_err(|it| reader.files().error(it))?;
    let mut message = format!("no ops are in `{}`", pattern.text());
    if let Some(assumed) = reader.all_assumed().filter(|_| candidates.is_empty()) {
        message += &format!(", assuming that {assumed}");
    }
    if !candidates.is_empty() {
        message += &format!(": the file has {}", listed(candidates));
    }
    Ok(message)
}

/// The largest first, each with its size.
fn listed(mut candidates: Vec<Candidate<'_>>) -> String {
    candidates.sort_by_key(|it| std::cmp::Reverse(it.ops));
    let described = |it: &Candidate<'_>| {
        format!("`{}` ({})", &it.name[..it.name.floor_char_boundary(80)], it.ops)
    };
    some(candidates.iter().map(described).collect(), 60)
}
