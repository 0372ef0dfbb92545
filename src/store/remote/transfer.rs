//! The report of a push or a pull.

use crate::error::Error;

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
    pub(super) fn count_module(&mut self, bytes: u64) {
        self.modules += 1;
        self.bytes += bytes;
    }
}
