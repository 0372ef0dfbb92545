//! Many gets from one moment.

use std::fmt;

use irmod_core::Bundle;

use super::handle::{Backend, Store};
use super::listing::refuse_listing;
use super::version::{Select, Version, list_by_pages};
use super::{bundle, folder};
use crate::error::Result;
use crate::module::{Digest, Module};

impl Store {
    /// The versions as they are now, for many gets that agree with each other and cost less.
    ///
    /// Drop it when done: the index's log cannot shrink while it lives, and a process that is
    /// forked meanwhile cannot use a store.
    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        Ok(Snapshot(match &self.backend {
            Backend::Folder(folder) => Frozen::Folder(folder.snapshot()?),
            Backend::Bundle(bundle) => Frozen::Bundle(bundle),
        }))
    }

    /// A snapshot whose modules stay, even if they are removed and collected.
    pub(super) fn lasting_snapshot(&self) -> Result<Snapshot<'_>> {
        match &self.backend {
            Backend::Folder(folder) => Ok(Snapshot(Frozen::Folder(folder.lasting_snapshot()?))),
            Backend::Bundle(_) => self.snapshot(),
        }
    }
}

/// The named versions of a store at one moment. See [`Store::snapshot`].
pub struct Snapshot<'a>(Frozen<'a>);

enum Frozen<'a> {
    Folder(folder::Snapshot<'a>),
    Bundle(&'a Bundle),
}

impl Snapshot<'_> {
    /// Like [`Store::get`], with no remote. A version that has since been removed and collected may
    /// be [`NotFound`](crate::ErrorKind::NotFound).
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        self.get_or_root(name, select).and_then(refuse_listing)
    }

    /// For a folder, this is its root listing.
    pub(super) fn get_or_root(&self, name: &str, select: Select<'_>) -> Result<Module> {
        match &self.0 {
            Frozen::Folder(snapshot) => snapshot.get(name, select),
            Frozen::Bundle(bundle) => bundle.get(name, select),
        }
    }

    /// The module whose digest the log gives.
    pub(super) fn stored(&self, version: &Version) -> Result<Module> {
        let select = Select::Number(version.number);
        match &self.0 {
            Frozen::Folder(snapshot) => snapshot.get(&version.name, select),
            Frozen::Bundle(bundle) => bundle.get_stored(&version.name, select),
        }
    }

    /// A file or a listing of a folder version.
    pub(super) fn member(&self, digest: Digest) -> Result<Module> {
        match &self.0 {
            Frozen::Folder(snapshot) => snapshot.member(digest),
            Frozen::Bundle(bundle) => bundle::files::member(bundle, digest),
        }
    }

    pub(super) fn list<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
        list_by_pages(prefix, |first| match &self.0 {
            Frozen::Folder(snapshot) => snapshot.logs_from(first),
            Frozen::Bundle(bundle) => bundle.logs_from(first),
        })
    }
}

impl fmt::Debug for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}
