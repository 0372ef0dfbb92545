//! How a store is opened.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg(feature = "remote")]
use super::remote::Remote;
use crate::dialects::Registry;
use crate::error::{Error, Result};

const CACHE_SIZE: &str = "IRMOD_CACHE_SIZE";

/// Where a store's warnings go.
pub(super) type OnWarning = Arc<dyn Fn(&Error) + Send + Sync>;

/// The settings of one [`Store`](super::Store) handle. None of them is saved.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) create: bool,
    pub(super) cache_bytes: u64,
    pub(super) registry: Registry,
    #[cfg(feature = "remote")]
    pub(super) remote: Option<Remote>,
    pub(super) on_warning: OnWarning,
    on_progress: Arc<dyn Fn(u64, u64) + Send + Sync>,
}

impl Options {
    /// The bytes on disk that cache entries may take, unless [`cache_bytes`](Self::cache_bytes)
    /// says otherwise.
    pub const DEFAULT_CACHE_BYTES: u64 = 2 << 30;

    /// What [`Store::open`](super::Store::open) uses.
    pub fn new() -> Self {
        Self {
            create: true,
            cache_bytes: Self::DEFAULT_CACHE_BYTES,
            registry: Registry::new(),
            #[cfg(feature = "remote")]
            remote: None,
            on_progress: Arc::new(|_, _| {}),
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

    /// Sets [`cache_bytes`](Self::cache_bytes) to `IRMOD_CACHE_SIZE`, such as `500MB`, if that is
    /// set. The `irmod` command does.
    pub fn cache_bytes_from_environment(self) -> Result<Self> {
        let Some(size) = std::env::var_os(CACHE_SIZE).filter(|size| !size.is_empty()) else {
            return Ok(self);
        };
        let bytes = parse_size(&size.to_string_lossy());
        Ok(self.cache_bytes(bytes.map_err(|error| error.context(CACHE_SIZE))?))
    }

    /// The dialects with which a module's claim to be a native file is checked.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// What to do with trouble that fails no call, such as a cache entry that could not be
    /// written, or a long wait for another process. The default prints a line on standard error.
    pub fn on_warning(self, on_warning: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { on_warning: Arc::new(on_warning), ..self }
    }

    /// What to call, from any thread, with how much of a long job is done and how much there is. A
    /// job with several stages starts again for each.
    pub fn on_progress(self, on_progress: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(on_progress), ..self }
    }

    /// A remote to ask for a name or a cache entry that the store lacks. New cache entries are sent
    /// there too; named versions only by [`Store::push`](super::Store::push).
    #[cfg(feature = "remote")]
    pub fn remote(self, remote: Remote) -> Self {
        Self { remote: Some(remote), ..self }
    }

    pub(super) fn warn(&self, warning: &Error) {
        (self.on_warning)(warning);
    }

    /// Turns a failure into a warning.
    pub(super) fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.warn(error)).ok()
    }

    pub(super) fn progress(&self, total: u64) -> Progress<'_> {
        Progress { options: self, done: AtomicU64::new(0), total }
    }
}

pub(crate) fn parse_size(text: &str) -> Result<u64> {
    let size = text.trim().parse::<bytesize::ByteSize>();
    size.map(|size| size.0)
        .map_err(|_| Error::invalid(format_args!("{text:?} is not a size, such as 500MB or 2GiB")))
}

/// One stage of a long job.
pub(super) struct Progress<'a> {
    options: &'a Options,
    done: AtomicU64,
    total: u64,
}

impl Progress<'_> {
    pub fn add(&self, amount: u64) {
        let done = self.done.fetch_add(amount, Ordering::Relaxed) + amount;
        (self.options.on_progress)(done.min(self.total), self.total);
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
