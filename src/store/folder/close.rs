//! Leaving a store in good order for the next process.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::wait::Patience;
use super::{Folder, index};
use crate::error::{InFile, Result};

/// Whoever opens an idle store reads the index's whole log, so it is kept shorter than this.
const IDLE_LOG_BYTES: u64 = 256 << 10;
/// The same where hits take shortcuts, and only misses read it. Each checkpoint costs five syncs.
const IDLE_LOG_BYTES_WITH_SHORTCUTS: u64 = 1 << 20;

/// Long enough for the gets of other processes to end, though not their snapshots.
const CHECKPOINT_PATIENCE: Patience = Patience::AtMost(Duration::from_millis(20));

impl Folder {
    /// Saves what is only in memory, and leaves the index quick to open.
    pub fn close(&self) {
        self.save_usage();
        if self.is_checkpoint_due() {
            // All is safe in the log, and a later process will try again.
            let _ = self.checkpoint();
        }
    }

    fn is_checkpoint_due(&self) -> bool {
        // SQLite drops a damaged log in silence, so named versions do not rest in it.
        if self.has_synced.load(Relaxed) {
            return true;
        }
        let log = self.root.join(index::LOG_FILE);
        let limit =
            || if self.has_shortcuts() { IDLE_LOG_BYTES_WITH_SHORTCUTS } else { IDLE_LOG_BYTES };
        self.has_written.load(Relaxed) && fs::metadata(log).is_ok_and(|log| log.len() > limit())
    }

    pub(super) fn checkpoint(&self) -> Result<()> {
        let db = self.pool.take_within(CHECKPOINT_PATIENCE);
        db.and_then(|db| db.checkpoint()).in_file(&self.root)
    }
}
