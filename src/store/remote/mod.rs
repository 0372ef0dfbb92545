//! Sharing a store between machines. `docs/remotes.md` gives the layout.
//!
//! Nothing on a remote is ever deleted, or changed unless it is damaged or a cache entry, and
//! nothing from one is believed until it has been checked.

mod backoff;
mod cache;
mod catalogue;
mod copies;
mod difference;
mod failure;
mod layout;
mod modules;
mod pull;
mod push;
mod records;
mod rest;
mod settings;
mod transport;

use std::fmt;
use std::sync::Arc;

use super::Store;
use crate::error::{Error, ErrorKind, Result};
use settings::Settings;
use transport::{Patience, Transport};

/// A place that several machines reach: a prefix in an S3 bucket, or a shared folder.
///
/// Nothing is contacted until it is needed. Clones share their connections.
#[derive(Clone)]
pub struct Remote {
    /// For push and pull.
    names: Arc<Transport>,
    cache: Arc<Transport>,
}

impl Remote {
    /// The remote at `s3://BUCKET/PREFIX` or `file:///FOLDER`, with the credentials, endpoint and
    /// region that the usual `AWS_` variables give.
    pub fn new(url: &str) -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Self::with_variables(url, std::env::vars_os().filter_map(text))
    }

    /// Like [`new`](Self::new), with these variables in place of the environment's.
    pub fn with_variables(
        url: &str,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let settings = Settings::new(url, variables)?;
        Ok(Self {
            names: Transport::new(settings.clone(), Patience::Long).into(),
            cache: Transport::new(settings, Patience::Short).into(),
        })
    }
}

/// Only the URL, which holds no credentials.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.names.url()).finish()
    }
}

/// What a push or a pull did.
#[derive(Debug, Default)]
#[non_exhaustive]
#[must_use = "a transfer goes on past damage, and lists it in `failures`"]
pub struct Transfer {
    /// Versions that the other side gained.
    pub versions: u64,
    /// Tags that were set or moved there.
    pub tags: u64,
    /// Modules that travelled.
    pub modules: u64,
    /// Their compressed size.
    pub bytes: u64,
    /// Damaged modules and records that a push replaced on the remote.
    pub mended: u64,
    /// Names that were given different versions on different machines. All of those are kept.
    pub diverged: Vec<String>,
    /// What was damaged, and so was left out.
    pub failures: Vec<Error>,
}

impl Transfer {
    fn count_module(&mut self, bytes: u64) {
        self.modules += 1;
        self.bytes += bytes;
    }
}

impl Store {
    /// Runs `get`, and if it finds nothing, pulls `name` and runs it again.
    #[inline]
    pub(super) fn reading_through<T>(&self, name: &str, get: impl Fn() -> Result<T>) -> Result<T> {
        let is_miss =
            |error: &Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Incompatible);
        let remote = match (get(), &self.options.remote) {
            (Err(error), Some(remote)) if is_miss(&error) && self.folder().is_ok() => remote,
            (result, _) => return result,
        };
        let pulled = self.pull_if_there(remote, name)?;
        if !pulled.diverged.is_empty() {
            self.options
                .warn(&Error::invalid(format_args!("{name:?} has diverged from the remote")));
        }
        let mut failures = pulled.failures.into_iter();
        let found = get().map_err(|error| failures.next().unwrap_or(error))?;
        // What was asked for is whole, whatever else is damaged.
        failures.for_each(|failure| self.options.warn(&failure));
        Ok(found)
    }
}

/// Runs `job` for each item, several at a time since they mostly wait, and stops at a failure.
fn concurrently<I: Sync, T: Send>(
    items: &[I],
    job: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    use rayon::prelude::*;
    const REQUESTS: usize = 16;
    if items.len() < 2 {
        return items.iter().map(job).collect();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(REQUESTS.min(items.len())).build();
    pool.map_err(std::io::Error::other)?
        .install(|| items.par_iter().with_max_len(1).map(&job).collect())
}
