//! A store as a folder: an index, and the packs that it points into.
//!
//! Readers take no lock. Writers queue on one, publish a pack before the index names it, and
//! delete a pack only once the index has durably forgotten it.

mod create;
mod entries;
mod index;
mod locks;
mod packs;
mod space;
mod versions;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) use locks::LockFile;
pub(super) use writer::Durability;

use crate::error::{InFile, Result};
use entries::Usage;
use index::{Db, Pool};
use packs::Packs;

/// Whoever opens an idle store reads the index's whole log, so it is kept shorter than this.
const IDLE_LOG_BYTES: u64 = 256 << 10;

pub(super) struct Folder {
    root: PathBuf,
    pool: Pool,
    packs: Packs,
    usage: Mutex<Usage>,
    has_written: AtomicBool,
    has_synced: AtomicBool,
}

impl Folder {
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        // So that a change of the working directory does not move the store.
        let root = std::path::absolute(path)?;
        create::prepare(&root, create)?;
        Ok(Self {
            pool: Pool::new(root.join(index::FILE)),
            packs: Packs::new(root.join(packs::FOLDER)),
            usage: Mutex::default(),
            has_written: AtomicBool::new(false),
            has_synced: AtomicBool::new(false),
            root,
        })
    }

    /// Runs queries that all see one state of the index.
    fn read<T>(&self, queries: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let read = || {
            let db = self.pool.take()?;
            db.run("BEGIN", [])?;
            queries(&db)
        };
        read().in_file(&self.root)
    }

    /// Saves what is only in memory, and leaves the index quick to open.
    pub fn close(&self) -> Result<()> {
        self.save_usage();
        let log_len = || fs::metadata(self.root.join(index::LOG_FILE)).map_or(0, |log| log.len());
        // SQLite drops a damaged log in silence, so named versions do not rest in it.
        let is_due = self.has_synced.load(Ordering::Relaxed)
            || self.has_written.load(Ordering::Relaxed) && log_len() > IDLE_LOG_BYTES;
        if is_due { self.pool.take()?.checkpoint().in_file(&self.root) } else { Ok(()) }
    }
}

/// Nothing that a store guards is left half changed by a panic.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
