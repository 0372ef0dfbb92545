//! The release check for derived types: a schema that follows them, and whether they read its past.

mod breaks;
mod document;
pub(crate) mod flags;
mod listing;
mod steps;
mod trial;

use std::path::Path;

use document::Document;
use irmod_core::ir::Root;
use irmod_core::ir::derived::Type;
use irmod_core::schema::Source;
use irmod_core::schema::model::NO_VERSION;
use irmod_core::{Error, ErrorKind, Result, Schema, Table, files};
use listing::Listing;
use trial::Trial;

use crate::table::{Decisions, check};
use crate::upstream::NoDialects;

/// What to do about a schema file that is missing or out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfStale {
    /// Bring it up to date.
    Write,
    /// Leave it, and fail.
    Fail,
}

/// A root type, and all that it holds.
struct Types {
    root: &'static Type,
    dialect: &'static str,
    version: u64,
    listing: Listing,
}

/// [`assert_in_step`](crate::assert_in_step), with an error in place of a panic.
pub fn keep_in_step<T: Root>(path: &Path, if_stale: IfStale) -> Result<()> {
    if T::VERSION == Some(NO_VERSION) {
        return Err(Error::invalid("in a schema, version 0 means none: start `version` at 1"));
    }
    let version = T::VERSION.unwrap_or(NO_VERSION);
    let listing = Listing::of(T::TYPE)?;
    let types = Types { root: T::TYPE, dialect: T::DIALECT, version, listing };
    types.keep_in_step(path, if_stale).map_err(|error| error.in_file(path))
}

impl Types {
    fn keep_in_step(&self, path: &Path, if_stale: IfStale) -> Result<()> {
        let source = if path.exists() { Source::read(path)? } else { Source::new("", "") };
        let text = self.updated_text(&source)?;
        if text != source.text().replace("\r\n", "\n") {
            if if_stale == IfStale::Fail {
                return Err(Error::invalid(
                    "this file is missing, or older than the types. Run this test without the \
                     environment variable `CI`, and commit the file",
                ));
            }
            files::write(path, source.in_same_style(&text).as_bytes())?;
        }

        let schema = Schema::read(path)?;
        let decisions = decisions_for(path)?;
        breaks::refuse_any(self, &schema, &decisions)?;
        let report = check(&schema, &decisions, &NoDialects);
        match report.passes() {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Incompatible, format_args!("\n{report}"))),
        }
    }

    fn updated_text(&self, source: &Source) -> Result<String> {
        let mut document = Document::parse(source)?;
        let past = document.releases()?;
        if let Some(past) = past.as_ref().filter(|past| past.dialect() != self.dialect) {
            let (old, new) = (past.dialect(), self.dialect);
            return Err(Error::new(
                ErrorKind::Incompatible,
                format_args!(
                    "the released modules are of the dialect `{old}`, and `{new}` reads none of \
                     them. Restore `dialect`, or start another schema file"
                ),
            ));
        }
        let last = past.as_ref().map(|past| Trial::of(past.latest(), self.root));
        document.set_heading(self.dialect, self.version);
        document.set_ops(&self.listing, &steps::former_names(last.as_ref(), &self.listing));
        if let Some(last) = &last {
            let keeps_version = version_of(last.release) == self.version;
            let steps = steps::of(last, &self.listing);
            document.set_steps(last.release.release(), steps, keeps_version);
        }
        Ok(document.to_text())
    }
}

fn version_of(release: &Table) -> u64 {
    release.module_versions().map_or(NO_VERSION, |range| *range.end())
}

fn decisions_for(schema: &Path) -> Result<Decisions> {
    const FILE: &str = "irmod.toml";
    let places = [schema.with_file_name(FILE), FILE.into()];
    places.iter().find(|path| path.exists()).map_or(Ok(Decisions::default()), Decisions::read)
}
