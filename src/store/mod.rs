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
mod cache;
mod disk;
mod folder;
mod key;
mod object;
mod options;
mod pack;
mod version;

use std::path::Path;

pub use batch::{Batch, Put};
pub use cache::{Blob, KeyLock};
pub use key::Key;
pub use options::Options;
pub use version::{Select, Version};

use crate::error::Result;
use crate::module::Module;
use folder::Folder;

/// A folder of modules.
pub struct Store {
    folder: Folder,
    options: Options,
}

impl Store {
    /// Opens the store at `path`, or makes one if that is missing or an empty folder.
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
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        self.folder.get(name, select)
    }

    /// Every version of `name`, oldest first.
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        self.folder.log(name)
    }

    fn folder(&self) -> Result<&Folder> {
        Ok(&self.folder)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.options.tolerate(self.folder.close());
    }
}
