//! How a store is opened.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::Store;
use super::folder::Folder;
use crate::dialects::Registry;
use crate::error::{Error, InFile, Result};

/// The settings of one [`Store`] handle. None of them is saved.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) create: bool,
    pub(super) cache_bytes: u64,
    pub(super) registry: Registry,
    on_warning: Arc<dyn Fn(&Error) + Send + Sync>,
}

impl Options {
    /// The bytes on disk that cache entries may take, unless [`cache_bytes`](Self::cache_bytes)
    /// says otherwise.
    pub const DEFAULT_CACHE_BYTES: u64 = 2 << 30;

    /// What [`Store::open`] uses.
    pub fn new() -> Self {
        Self {
            create: true,
            cache_bytes: Self::DEFAULT_CACHE_BYTES,
            registry: Registry::new(),
            on_warning: Arc::new(|error| drop(writeln!(io::stderr(), "warning: {error}"))),
        }
    }

    /// Whether to make a store where there is none. If not, opening gives
    /// [`NotFound`](crate::ErrorKind::NotFound).
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// The bytes on disk past which adding a cache entry evicts others.
    pub fn cache_bytes(self, cache_bytes: u64) -> Self {
        Self { cache_bytes, ..self }
    }

    /// The dialects with which a module's claim to be a native file is checked.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// What to do with trouble that fails no call, such as a cache entry that could not be
    /// written. The default prints a line on standard error.
    pub fn on_warning(self, on_warning: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { on_warning: Arc::new(on_warning), ..self }
    }

    /// Opens the store at `path`.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Store> {
        let path = path.as_ref();
        Ok(Store { folder: Folder::open(path, self.create).in_file(path)?, options: self })
    }

    /// Turns a failure into a warning.
    pub(super) fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| (self.on_warning)(error)).ok()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("create", &self.create)
            .field("cache_bytes", &self.cache_bytes)
            .finish_non_exhaustive()
    }
}
