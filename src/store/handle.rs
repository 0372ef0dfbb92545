//! An open store, and its calls for named versions.

use std::fmt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use irmod_core::Bundle;

use super::bundle;
use super::folder::{Durability, Folder};
use super::listing::refuse_listing;
use super::options::Options;
use super::reports::Put;
use super::version::{self, Select, Version, list_by_pages};
use crate::error::{Error, InFile, Result};
use crate::files;
use crate::module::{Digest, Module};

/// A folder of modules, or a bundle, which can only be read.
///
/// Dropping it saves the cache's counters and its record of use.
pub struct Store {
    pub(super) path: PathBuf,
    pub(super) backend: Backend,
    pub(super) options: Options,
}

pub(super) enum Backend {
    Folder(Box<Folder>),
    Bundle(Bundle),
}

impl Options {
    /// Opens the store or the bundle at `path`.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Store> {
        let path = path.as_ref();
        let backend = if path.is_file() {
            Backend::Bundle(self.registry.bundle_options().open(path)?)
        } else {
            Backend::Folder(Box::new(Folder::open(path, &self).in_file(path)?))
        };
        Ok(Store { path: path.to_owned(), backend, options: self })
    }

    /// A bundle that is open already, perhaps from memory or with patches, as a read-only store.
    pub fn open_bundle(self, bundle: Bundle) -> Store {
        Store { path: bundle.origin().to_owned(), backend: Backend::Bundle(bundle), options: self }
    }
}

impl Store {
    /// Opens the store or bundle at `path`, or makes a store if that is missing or an empty folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(path)
    }

    /// The store that the `irmod` command uses unless it is given one: `IRMOD_STORE`, or else
    /// `irmod/store` in the user's data directory.
    pub fn default_path() -> Result<PathBuf> {
        if let Some(path) = std::env::var_os("IRMOD_STORE").filter(|path| !path.is_empty()) {
            return Ok(path.into());
        }
        let folders = etcetera::base_strategy::choose_native_strategy()
            .map_err(|_| Error::invalid("there is no home directory, so set IRMOD_STORE"))?;
        Ok(folders.data_dir().join("irmod").join("store"))
    }

    /// Makes `module` the latest version of `name`, unless it is that already. Once this returns,
    /// the version survives a power cut.
    pub fn put(&self, name: &str, module: &Module) -> Result<Put> {
        let batch = self.batch();
        batch.put(name, module)?;
        Ok(batch.commit()?.remove(0))
    }

    /// One version of `name`, read in place. It stays valid whatever happens to the store.
    ///
    /// If the store lacks it and has a remote, the name is pulled first. If a pull has failed to
    /// bring the latest version, no older one stands in: that is [`NotFound`](crate::ErrorKind::NotFound).
    ///
    /// For a version that is a folder, use [`get_folder`](Self::get_folder).
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        self.reading_through(name, || self.get_here(name, select)).and_then(refuse_listing)
    }

    /// Every version of `name`, each after those that it follows, so that the last is the latest.
    /// The numbers need not rise: a pull may bring an old version late.
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        let versions = match &self.backend {
            Backend::Folder(folder) => folder.log(name),
            Backend::Bundle(bundle) => bundle.log(name),
        }?;
        if versions.is_empty() { Err(version::no_such_name(name)) } else { Ok(versions) }
    }

    /// The [`log`](Self::log) of each name that starts with `prefix`, in the order of their bytes.
    /// Names are read as they are needed.
    pub fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
        list_by_pages(prefix, |first| match &self.backend {
            Backend::Folder(folder) => folder.logs_from(first),
            Backend::Bundle(bundle) => bundle.logs_from(first),
        })
    }

    /// Gives a version a tag, which leaves any other version of that name.
    pub fn tag(&self, name: &str, select: Select<'_>, tag: &str) -> Result<Version> {
        version::check_tag(tag)?;
        self.folder()?.write(Durability::Synced, |writer| writer.tag(name, select, tag))
    }

    /// Removes a tag, and keeps its version.
    pub fn untag(&self, name: &str, tag: &str) -> Result<()> {
        self.folder()?.write(Durability::Synced, |writer| writer.untag(name, tag))
    }

    /// Removes one version of `name`, and gives it. Its space comes back with
    /// [`collect`](Self::collect) or [`compact`](Self::compact).
    pub fn remove(&self, name: &str, select: Select<'_>) -> Result<Version> {
        let folder = self.folder()?;
        Ok(folder.write(Durability::Synced, |writer| writer.remove(name, Some(select)))?.remove(0))
    }

    /// Removes every version of `name`, and gives them.
    pub fn remove_all(&self, name: &str) -> Result<Vec<Version>> {
        self.folder()?.write(Durability::Synced, |writer| writer.remove(name, None))
    }

    #[inline]
    pub(super) fn get_here(&self, name: &str, select: Select<'_>) -> Result<Module> {
        match &self.backend {
            Backend::Folder(folder) => folder.get(name, select),
            Backend::Bundle(bundle) => bundle.get(name, select),
        }
    }

    /// A file or a listing of a folder version.
    pub(super) fn member(&self, digest: Digest) -> Result<Module> {
        match &self.backend {
            Backend::Folder(folder) => folder.member(digest),
            Backend::Bundle(bundle) => bundle::files::member(bundle, digest),
        }
    }

    #[cfg(not(feature = "remote"))]
    pub(super) fn reading_through<T>(&self, _name: &str, get: impl Fn() -> Result<T>) -> Result<T> {
        get()
    }

    /// Refuses to let an output replace the bundle, or land among the store's own files.
    pub(crate) fn check_outside(&self, output: &Path) -> Result<()> {
        // A bundle in memory has no path.
        let Ok(store) = files::real_path(&self.path) else { return Ok(()) };
        let output = std::path::absolute(output)?;
        if files::nearest_existing(&output).is_some_and(|path| path.starts_with(store)) {
            return Err(Error::invalid("this is in the store itself").in_file(output));
        }
        Ok(())
    }

    /// The backend, for a change.
    pub(super) fn folder(&self) -> Result<&Folder> {
        match &self.backend {
            Backend::Folder(folder) => Ok(folder),
            Backend::Bundle(_) => Err(Error::invalid("a bundle is read-only")).in_file(&self.path),
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Backend::Folder(folder) = &self.backend {
            folder.close();
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.path).finish()
    }
}
