//! A store as a folder: an index, and the packs that it points into.
//!
//! Readers take no lock. Writers queue on one, publish a pack before the index names it, and
//! delete a pack only once the index has durably forgotten it.

mod aside;
mod census;
mod close;
mod collect;
mod compacted;
mod create;
mod entries;
mod follow;
mod get;
mod heartbeat;
#[cfg(feature = "remote")]
mod history;
mod idle;
mod incomplete;
mod index;
mod key_locks;
mod locks;
mod members;
mod objects;
mod packs;
mod pool;
mod reach;
mod rebuild;
mod reclaim;
mod salvage;
mod shortcuts;
mod space;
mod spared;
mod staging;
mod stamp;
mod tags;
mod usage;
mod usage_log;
mod verify;
mod versions;
mod wait;
mod watermark;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

pub(super) use get::Snapshot;
pub(crate) use idle::keeping_connections;
pub(super) use index::Durability;
pub use index::is_index_damage;
pub(super) use key_locks::{Claim, LockFile};
pub(super) use staging::Staging;
#[cfg(feature = "remote")]
pub(super) use {history::History, tags::Tag, versions::Record, writer::Writer};

use super::options::Options;
use crate::error::{InFile, Result};
use crate::fileset::OpenStore;
use index::Db;
use locks::{Claims, Locks};
use packs::Packs;
use pool::Pool;
use usage::UnsavedUsage;
use wait::{Patience, Waits};

pub(super) struct Folder {
    root: PathBuf,
    pool: Pool,
    locks: Locks,
    claims: Claims,
    packs: Packs,
    usage: UnsavedUsage,
    has_written: AtomicBool,
    has_synced: AtomicBool,
    _open: OpenStore,
}

impl Folder {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        // So that a change of the working directory does not move the store.
        let root = std::path::absolute(path)?;
        let waits = Waits::new(&root, options.on_warning.clone());
        let locks = Locks::new(&root, waits.clone());
        create::prepare(&root, options.create, &locks)?;
        Ok(Self {
            pool: Pool::new(&root, waits),
            locks,
            claims: Claims::default(),
            packs: Packs::new(root.join(packs::FOLDER)),
            usage: UnsavedUsage::default(),
            has_written: AtomicBool::new(false),
            has_synced: AtomicBool::new(false),
            _open: OpenStore::at(&root),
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
}
