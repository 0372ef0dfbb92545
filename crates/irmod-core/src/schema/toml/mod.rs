//! A schema as TOML.

mod defaults;
mod fields;
mod migrate_from;
mod parse;
mod value;
mod weight;
pub mod write;

use std::path::Path;
use std::sync::Arc;

pub use parse::{check_release_name, numbered};
pub use value::{Mistake, Node};

use super::model::History;
use super::{Release, Schema, Source, table_of};
use crate::error::{Error, InFile, Result};
use crate::limits;

impl Schema {
    /// Reads a schema from its TOML.
    pub fn parse(text: &str) -> Result<Self> {
        limits::check("bytes", text.len() as u64, limits::TABLE_BYTES)?;
        Self::from_source(Source::new("", text.to_owned()).into())
    }

    /// Reads a schema from a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::read(path.as_ref())?.into())
    }

    #[doc(hidden)]
    pub fn from_source(source: Arc<Source>) -> Result<Self> {
        let mut copies = limits::Copies::for_file(source.text().len());
        let parsed = parse::parse(source.text(), &mut |bytes| copies.add(bytes).is_ok());
        let mut history = parsed.map_err(|mistake| match copies.add(0) {
            Ok(()) => source.mistake(mistake),
            Err(refusal) => source.locate(mistake.at.range().start, refusal),
        })?;
        check_limits(&history, &source)?;
        name_unchanged_working_table(&mut history, &source);
        Ok(Self::new(history, source))
    }

    /// Each release that changed an op, with the change as the schema spells it.
    pub fn changes_to(&self, stable_name: &str) -> impl Iterator<Item = (Release<'_>, String)> {
        self.releases().filter_map(move |release| {
            let op = |release: Release<'_>| {
                Some(release.table().by_stable_name(stable_name)?.op.clone())
            };
            let before = release.parent().and_then(op);
            let change = write::op_change(before.as_ref(), op(release).as_ref())?;
            Some((release, change))
        })
    }
}

impl Source {
    pub fn mistake(&self, mistake: Mistake) -> Error {
        self.error(mistake.at.range().start, mistake.message)
    }
}

fn check_limits(history: &History, source: &Source) -> Result<()> {
    for values in history.releases.iter().flat_map(|release| &release.enums) {
        limits::check_op_name(values.kind()).in_file(&source.name)?;
    }
    for (_, op) in history.states() {
        let class = op.traits.class.as_deref().unwrap_or_default();
        for name in [op.name(), &op.stable_name, class] {
            limits::check_op_name(name)
                .map_err(|error| source.locate(op.at.range().start, error))?;
        }
    }
    let changes = history.releases.iter().flat_map(|release| &release.changes);
    let ops = changes.map(|change| change.identity as u64 + 1).max().unwrap_or(0);
    limits::check("ops", ops, limits::OPS).in_file(&source.name)
}

/// A working table that has not changed is still the last release, and takes its name.
fn name_unchanged_working_table(history: &mut History, source: &Arc<Source>) {
    let last = history.releases.len() - 1;
    let release = &history.releases[last];
    let Some(parent) = release.parent.filter(|_| release.working) else { return };
    let [before, after] = [parent, last].map(|index| table_of(history, source, None, index));
    if write::changes(&before, &after).is_empty() {
        history.releases[last].name = before.release;
    }
}
