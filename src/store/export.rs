//! Exporting a store as a bundle.

use std::path::Path;

use super::bundle;
use super::handle::Store;
use super::version::{Select, Version};
use crate::error::{Error, ErrorKind, Result};
use crate::files;

/// Which versions go in a bundle. By default, all.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Export<'a> {
    prefix: &'a str,
    latest_only: bool,
    refuses_empty: bool,
}

impl<'a> Export<'a> {
    /// Only the names that start with `prefix`.
    pub fn prefix(self, prefix: &'a str) -> Self {
        Self { prefix, ..self }
    }

    /// Only the latest version of each name.
    pub fn latest_only(self, latest_only: bool) -> Self {
        Self { latest_only, ..self }
    }

    /// Whether a bundle with nothing in it is written. If not, that is
    /// [`NotFound`](ErrorKind::NotFound).
    pub fn allow_empty(self, allow_empty: bool) -> Self {
        Self { refuses_empty: !allow_empty, ..self }
    }
}

impl Store {
    /// Writes named versions, with their numbers and tags, to one compressed file that opens as a
    /// read-only store. It appears whole or not at all. Gives the number of versions in it.
    ///
    /// It shows the store at one moment, whatever others remove meanwhile. A name whose latest
    /// version a pull has yet to bring is an error.
    pub fn export(&self, path: impl AsRef<Path>, which: Export<'_>) -> Result<usize> {
        self.check_outside(path.as_ref())?;
        let snapshot = self.lasting_snapshot()?;
        let mut logs = snapshot.list(which.prefix).collect::<Result<Vec<_>>>()?;
        if logs.is_empty() && which.refuses_empty {
            let message = match which.prefix {
                "" => "there is nothing to export: the store has no names".to_owned(),
                prefix => format!("there is nothing to export: no name starts with {prefix:?}"),
            };
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        for log in &mut logs {
            let latest = log.len() - 1;
            log[latest].check_no_newer_is_missing()?;
            if which.latest_only {
                log.drain(..latest);
            }
        }
        let count = logs.iter().map(Vec::len).sum();
        let get = |version: &Version| snapshot.get(&version.name, Select::Number(version.number));
        files::replace(path.as_ref(), |out| bundle::write::write(out, logs, get, &self.options))?;
        Ok(count)
    }
}
