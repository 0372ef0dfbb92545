//! Named versions and cache entries, on disk.
//!
//! ```
//! use irmod::store::{Key, Select, Store};
//! # let scratch = tempfile::tempdir()?;
//! # let path = scratch.path();
//! # let schema = irmod::Schema::parse("dialect = 'calc'\n[ops]\nnumber = {}")?;
//! # let compile = |_: &str| irmod::Builder::new(schema.latest()).finish();
//!
//! let store = Store::open(path)?;
//!
//! // A cache entry is compiled once, and stays until it is evicted.
//! let source = "7 * 7";
//! let key = Key::new("calc 1.2").with(source);
//! let module = store.get_or_insert_with(key, || compile(source))?;
//!
//! // A named version stays until you remove it.
//! assert_eq!(store.put("answer", &module)?.version.number, 1);
//! assert_eq!(store.get("answer", Select::Latest)?.digest()?, module.digest()?);
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! Any number of threads and processes may use one store at once. `docs/store-layout.md` describes
//! the files.

mod batch;
mod bundle;
mod cache;
mod disk;
mod folder;
mod key;
mod marker;
mod object;
mod options;
mod pack;
mod reference;
#[cfg(feature = "remote")]
mod remote;
#[cfg(test)]
mod tests;
mod tree;
mod upkeep;
mod version;

use std::fmt;
use std::path::{Path, PathBuf};

pub use batch::{Batch, Put};
pub use bundle::Export;
pub use cache::Blob;
pub(crate) use cache::KeyLock;
pub use key::Key;
pub use options::Options;
#[cfg(feature = "remote")]
pub use remote::{Remote, Transfer};
pub use upkeep::{Collect, Collected, Compacted, Damage, Stats, Verified};
pub use version::{Select, Version};

use crate::compat::check::{Answer, Checker};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::Module;
use bundle::Bundle;
use folder::{Durability, Folder};

/// The file by which a folder is known to be a store.
pub(crate) const MARKER_FILE: &str = "irmod-store";

/// A folder of modules, or a bundle, which can only be read.
///
/// Dropping it saves the cache's counters and its record of use.
pub struct Store {
    path: PathBuf,
    backend: Backend,
    options: Options,
}

enum Backend {
    Folder(Box<Folder>),
    Bundle(Box<Bundle>),
}

impl Store {
    /// Opens the store or bundle at `path`, or makes a store if that is missing or an empty folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(path)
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
    /// bring the latest version, no older one stands in: that is [`ErrorKind::NotFound`].
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        self.reading_through(name, || self.get_here(name, select))
    }

    /// The newest version of `name` that a release, such as `slang@2025.19.1`, accepts. If there is
    /// none, the error is [`ErrorKind::Incompatible`], and says why the latest will not do.
    pub fn get_readable(&self, name: &str, release: &str) -> Result<(Version, Module)> {
        let checker = Checker::new(&self.options.registry, release)?;
        let dialect = checker.table().dialect();
        self.reading_through(name, || {
            let mut refusal = None;
            for version in
                self.log(name)?.into_iter().rev().filter(|version| version.dialect == dialect)
            {
                let module = self.get_here(name, Select::Number(version.number))?;
                let verdict = checker.check(&module)?;
                if verdict.answer == Answer::Accepted {
                    version.check_no_newer_is_missing()?;
                    return Ok((version, module));
                }
                let causes = verdict.causes.iter().map(|cause| format!("\n  {}", cause.message));
                refusal.get_or_insert_with(|| {
                    format!("for version {}:{}", version.number, causes.collect::<String>())
                });
            }
            let why = refusal.unwrap_or_else(|| format!("none is {dialect}"));
            let message = format_args!("{} accepts no version of {name:?}; {why}", checker.table());
            Err(Error::new(ErrorKind::Incompatible, message))
        })
    }

    /// The versions as they are now, for many gets that agree with each other and cost less.
    ///
    /// Drop it when done: the index's log cannot shrink while it lives.
    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        Ok(Snapshot(match &self.backend {
            Backend::Folder(folder) => Frozen::Folder(folder.snapshot()?),
            Backend::Bundle(bundle) => Frozen::Bundle(bundle),
        }))
    }

    /// A snapshot whose modules stay, even if they are removed and collected.
    fn lasting_snapshot(&self) -> Result<Snapshot<'_>> {
        match &self.backend {
            Backend::Folder(folder) => Ok(Snapshot(Frozen::Folder(folder.lasting_snapshot()?))),
            Backend::Bundle(_) => self.snapshot(),
        }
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
    fn get_here(&self, name: &str, select: Select<'_>) -> Result<Module> {
        match &self.backend {
            Backend::Folder(folder) => folder.get(name, select),
            Backend::Bundle(bundle) => bundle.get(name, select),
        }
    }

    #[cfg(not(feature = "remote"))]
    fn reading_through<T>(&self, _name: &str, get: impl Fn() -> Result<T>) -> Result<T> {
        get()
    }

    /// Refuses to let an output replace the bundle, or land among the store's own files.
    pub(crate) fn check_outside(&self, output: &Path) -> Result<()> {
        let (own, output) = (self.path.canonicalize()?, std::path::absolute(output)?);
        match output.ancestors().find_map(|path| path.canonicalize().ok()) {
            Some(real) if real.starts_with(own) => {
                Err(Error::invalid("this is in the store itself")).in_file(output)
            }
            _ => Ok(()),
        }
    }

    /// The backend, for a change.
    fn folder(&self) -> Result<&Folder> {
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

/// The named versions of a store at one moment. See [`Store::snapshot`].
pub struct Snapshot<'a>(Frozen<'a>);

enum Frozen<'a> {
    Folder(folder::Snapshot<'a>),
    Bundle(&'a Bundle),
}

impl Snapshot<'_> {
    /// Like [`Store::get`], with no remote. A version that has since been removed and collected may
    /// be [`NotFound`](ErrorKind::NotFound).
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        match &self.0 {
            Frozen::Folder(snapshot) => snapshot.get(name, select),
            Frozen::Bundle(bundle) => bundle.get(name, select),
        }
    }

    fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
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

/// The logs of the names that start with `prefix`. `logs_from` gives some from a name on.
fn list_by_pages<'a>(
    prefix: &'a str,
    logs_from: impl Fn(&str) -> Result<Vec<Vec<Version>>> + 'a,
) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
    let mut from = Some(prefix.to_owned());
    let pages = std::iter::from_fn(move || {
        let page = logs_from(&from.take()?);
        // The first name that could follow.
        from = page.iter().flatten().last().map(|log| format!("{}\0", log[0].name));
        Some(page.map_or_else(|error| vec![Err(error)], |logs| logs.into_iter().map(Ok).collect()))
    });
    pages
        .flatten()
        .take_while(move |log| log.as_ref().map_or(true, |log| log[0].name.starts_with(prefix)))
}

/// Runs jobs that may each be large on all cores. Of several errors it gives the first in order.
fn map_all<I: Sync, T: Send>(
    items: &[I],
    job: impl Fn(&I) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    use rayon::prelude::*;
    items.par_iter().map(job).collect::<Vec<_>>().into_iter().collect()
}
