//! How a run ended.

use std::process::ExitStatus;

use crate::error::Error;

/// How a [`Run`](super::Run) ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The command's exit status, which is success for a hit.
    pub status: ExitStatus,
    /// What the cache did.
    pub verdict: Verdict,
    /// Why the store could not take a result that was fit to cache.
    pub store_error: Option<Error>,
    /// The last signal that was [passed on](super::Run::relay_signals) to the command.
    pub interruption: Option<i32>,
}

/// What the cache did with a [`Run`](super::Run).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The result came from the store, and the command never started.
    Hit,
    /// The command ran, for this reason, and its result is now cached.
    Miss(String),
    /// The command ran, and for this reason its result is not cached.
    Uncached(String),
}

impl Outcome {
    pub(super) fn new(status: ExitStatus, verdict: Verdict) -> Self {
        Self { status, verdict, store_error: None, interruption: None }
    }
}
