//! A check that has nothing to compare with yet.

use std::ffi::OsStr;
use std::path::Path;

use irmod_core::Result;
use irmod_core::schema::model::RELEASED;

use super::handle::Project;
use super::place::Place;
use crate::git::GitPath;

/// Whether a check may pass if its old side does not exist yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// It may not.
    Required,
    /// It may, and the new side is then checked alone.
    Optional,
}

impl Project<'_> {
    /// Whether an argument is a path with nothing at it, or `SCHEMA@released` before the first release.
    ///
    /// A revision that git does not have is an error. It has more often not been fetched than not
    /// been made, and the check would then pass for ever. So is one that lacks its colon.
    pub fn is_yet_to_come(&self, argument: impl AsRef<OsStr>) -> Result<bool> {
        let argument = Path::new(argument.as_ref());
        let exists = |name: &Path| -> Result<bool> {
            let is_dialect = self.known.names().iter().any(|it| name == Path::new(it));
            Ok(is_dialect || Place::of(name)?.is_some())
        };
        if exists(argument)? {
            return Ok(false);
        }
        match argument.to_str().and_then(|text| text.rsplit_once('@')) {
            Some((schema, release)) if exists(schema.as_ref())? => Ok(release == RELEASED
                && self.open(schema)?.history().history().stable_tip().is_none()),
            _ => GitPath::refuse_bare_revision(argument).map(|()| true),
        }
    }
}
