//! A store as a folder: an index, and the packs that it points into.
//!
//! Readers take no lock. Writers queue on one, publish a pack before the index names it, and
//! delete a pack only once the index has durably forgotten it.

mod aside;
mod collect;
mod create;
mod entries;
mod get;
mod heartbeat;
#[cfg(feature = "remote")]
mod history;
mod index;
mod key_locks;
mod lease;
mod locks;
mod packs;
mod pool;
mod rebuild;
mod reclaim;
mod salvage;
mod space;
mod spared;
mod stamp;
mod tags;
mod verify;
mod versions;
mod wait;
mod watermark;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

pub(super) use get::Snapshot;
pub(super) use key_locks::Claim;
pub(super) use wait::OnWarning;
pub(super) use writer::Durability;
#[cfg(feature = "remote")]
pub(super) use {history::History, tags::Tag, versions::Record, writer::Writer};

use super::object;
use crate::error::{Error, InFile, Result};
use crate::module::{Digest, Module};
use entries::Usage;
use index::Db;
use locks::Locks;
use packs::{Location, Packs};
use pool::Pool;
use wait::{Patience, Waits};

/// Whoever opens an idle store reads the index's whole log, so it is kept shorter than this.
const IDLE_LOG_BYTES: u64 = 256 << 10;

pub(super) struct Folder {
    root: PathBuf,
    pool: Pool,
    locks: Locks,
    claims: key_locks::Claims,
    lease: lease::Lease,
    packs: Packs,
    usage: Mutex<Usage>,
    has_written: AtomicBool,
    has_synced: AtomicBool,
}

impl Folder {
    pub fn open(path: &Path, create: bool, on_warning: OnWarning) -> Result<Self> {
        // So that a change of the working directory does not move the store.
        let root = std::path::absolute(path)?;
        let waits = Waits::new(&root, on_warning);
        let locks = Locks::new(&root, waits.clone());
        create::prepare(&root, create, &locks)?;
        Ok(Self {
            pool: Pool::new(&root, waits),
            locks,
            claims: key_locks::Claims::default(),
            lease: lease::Lease::new(&root),
            packs: Packs::new(root.join(packs::FOLDER)),
            usage: Mutex::default(),
            has_written: AtomicBool::new(false),
            has_synced: AtomicBool::new(false),
            root,
        })
    }

    /// Runs queries that all see one state of the index.
    fn read<T>(&self, queries: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.read_within(Patience::Required, queries)
    }

    fn read_within<T>(
        &self,
        patience: Patience,
        queries: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let read = || {
            let db = self.pool.take_within(patience)?;
            db.run("BEGIN", [])?;
            queries(&db)
        };
        read().in_file(&self.root)
    }

    /// Saves what is only in memory, and leaves the index quick to open.
    pub fn close(&self) {
        self.lease.close();
        self.save_usage();
        let log_len = || fs::metadata(self.root.join(index::LOG_FILE)).map_or(0, |log| log.len());
        // SQLite drops a damaged log in silence, so named versions do not rest in it.
        let is_due = self.has_synced.load(Ordering::Relaxed)
            || self.has_written.load(Ordering::Relaxed) && log_len() > IDLE_LOG_BYTES;
        if is_due {
            // All is safe in the log, and a later process will try again.
            let _ = self.checkpoint();
        }
    }

    fn checkpoint(&self) -> Result<()> {
        self.lease.close();
        // Long enough for the leases of other processes to end.
        let patience = Patience::AtMost(4 * stamp::TERM);
        self.pool.take_within(patience).and_then(|db| db.checkpoint()).in_file(&self.root)
    }

    /// The stored bytes of the module with this digest, and that module, checked whole.
    pub fn object(&self, digest: Digest) -> Result<Option<(Bytes, Module)>> {
        let find = |db: &Db| Ok(writer::find(db, digest)?.map(|(_, at)| (at, ())));
        let open = |bytes: Result<Bytes>, ()| {
            let damaged = || Error::malformed(format_args!("the module {digest:.12} is damaged"));
            let bytes = bytes?;
            Ok((bytes.clone(), object::open_whole(bytes, digest).ok_or_else(damaged)?))
        };
        self.follow(find, open).in_file(&self.root)
    }

    /// Opens what `find` finds, and looks again if a writer has moved that in between.
    #[inline]
    fn follow<Row, T>(
        &self,
        find: impl Fn(&Db) -> Result<Option<(Location, Row)>>,
        open: impl Fn(Result<Bytes>, Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.follow_within(Patience::Required, find, open)
    }

    #[inline]
    fn follow_within<Row, T>(
        &self,
        patience: Patience,
        find: impl Fn(&Db) -> Result<Option<(Location, Row)>>,
        open: impl Fn(Result<Bytes>, Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let leased = self.lease.with(&self.pool, |db| {
            let (at, row) = find(db).ok()??;
            Some((self.packs.read(db, at), row))
        });
        if let Some(Ok(opened)) = leased.map(|(bytes, row)| open(bytes, row)) {
            return Ok(Some(opened));
        }
        let mut failed = None;
        loop {
            let db = self.pool.take_within(patience).in_file(&self.root)?;
            let Some((at, row)) = find(&db)? else { return Ok(None) };
            match open(self.packs.read(&db, at), row) {
                Err(_) if failed.replace(at) != Some(at) => self.packs.unmap(at.pack),
                result => return result.map(Some),
            }
        }
    }
}

/// Nothing that a store guards is left half changed by a panic.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
