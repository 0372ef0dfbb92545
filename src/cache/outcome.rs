//! How a run ended.

use std::process::ExitStatus;

use super::run::Run;
use super::stale_import::{self, StaleImport};
use super::surroundings::Messages;
use crate::error::Error;

/// How a [`Run`](super::Run) ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunOutcome {
    /// The command's exit status, which is success for a hit.
    pub status: ExitStatus,
    /// What the cache did.
    pub cache_use: CacheUse,
    /// The command's standard output, unless it was [sent elsewhere](super::Surroundings::stdout).
    pub stdout: Vec<u8>,
    /// The command's standard error, unless it was [sent elsewhere](super::Surroundings::stderr).
    pub stderr: Vec<u8>,
    /// Why the store could not take a result that was fit to cache.
    pub store_error: Option<Error>,
    /// The last signal that was [passed on](super::Run::relay_signals) to the command.
    pub interruption: Option<i32>,
    /// If `slangc` has failed, the modules that it imports and that another release wrote.
    pub stale_imports: Vec<StaleImport>,
}

/// What the cache did with a [`Run`](super::Run).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheUse {
    /// The result came from the store, and the command never started.
    Hit,
    /// The command ran, for this reason, and its result is now cached.
    Miss(String),
    /// The command ran, and for this reason its result is not cached.
    Uncached(String),
}

impl RunOutcome {
    pub(super) fn new(status: ExitStatus, cache_use: CacheUse, messages: Messages) -> Self {
        let Messages { stdout, stderr } = messages;
        Self {
            status,
            cache_use,
            stdout,
            stderr,
            store_error: None,
            interruption: None,
            stale_imports: Vec::new(),
        }
    }

    /// Adds what may explain a failure.
    pub(super) fn with_advice(mut self, run: &Run) -> Self {
        if !self.status.success() && self.interruption.is_none() {
            self.stale_imports = stale_import::find(run).unwrap_or_default();
        }
        self
    }
}
