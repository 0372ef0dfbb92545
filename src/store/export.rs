//! Exporting a store as a bundle.

use std::path::Path;

use super::bundle::write::{Member, Sought};
use super::bundle::{self, Packer};
use super::handle::Store;
use super::listing::{FOLDER_DIALECT, Listing, Reach};
use super::snapshot::Snapshot;
use super::stored_folder::Item;
use super::version::{Select, Version};
use crate::error::{Error, ErrorKind, Result};
use crate::files;
use crate::module::Digest;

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
        self.write_bundle(path.as_ref(), &snapshot, &logs)?;
        Ok(logs.iter().map(Vec::len).sum())
    }

    /// Writes one version as a bundle. For a folder, that is the same bytes as a
    /// [`Packer`] makes of it.
    pub fn export_version(
        &self,
        path: impl AsRef<Path>,
        name: &str,
        select: Select<'_>,
    ) -> Result<()> {
        let path = path.as_ref();
        self.check_outside(path)?;
        if let Item::Folder(folder) = self.get_item(name, select)? {
            return Packer::with_options(self.options.clone())
                .write(&folder.files()?, path)
                .map(drop);
        }
        let version = select.among(name, &self.log(name)?)?.clone();
        self.write_bundle(path, &self.lasting_snapshot()?, &[vec![version]])
    }

    fn write_bundle(
        &self,
        path: &Path,
        snapshot: &Snapshot<'_>,
        logs: &[Vec<Version>],
    ) -> Result<()> {
        let members = members_of(snapshot, logs)?;
        let get = |sought: Sought<'_>| match sought {
            Sought::Version(version) => snapshot.stored(version),
            Sought::Member(digest) => snapshot.member(digest),
        };
        files::replace(path, |out| bundle::write::write(out, logs, &members, get, &self.options))
    }
}

/// The files and the listings of those versions that are folders.
fn members_of(snapshot: &Snapshot<'_>, logs: &[Vec<Version>]) -> Result<Vec<Member>> {
    let mut reach = Reach::default();
    let mut members = Vec::new();
    for root in logs.iter().flatten().filter(|version| version.dialect == FOLDER_DIALECT) {
        let open = |&digest: &Digest| Listing::of(&snapshot.member(digest)?).map(Some);
        for digest in reach.add(root.digest, |digests| digests.iter().map(open).collect())? {
            let dialect = snapshot.member(digest)?.header().dialect.clone();
            members.push(Member { digest, dialect });
        }
    }
    Ok(members)
}
