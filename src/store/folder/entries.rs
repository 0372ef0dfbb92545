//! Cache entries in the index, and the record of their use.

use std::io;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::index::{self, Db, Hash};
use super::packs::Location;
use super::space::{BLOCK_BYTES, ENTRY_BYTES};
use super::wait::Patience;
use super::writer::{Durability, ObjectId, Writer};
use super::{Folder, locked};
use crate::error::{ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::store::Key;
use crate::store::object::Object;
use crate::store::version::{micros, now, short_hash};

/// Hits are saved with the next write, on closing, or once they are this many or this old.
const UNSAVED_HITS: usize = 4096;
const UNSAVED_TIME: Duration = Duration::from_secs(5);

/// How long a reader waits for a writer, only to save its hits.
const PATIENCE: Patience = Patience::AtMost(Duration::from_millis(500));

/// What has happened to the cache that the index does not know yet.
#[derive(Default)]
pub(super) struct Usage {
    used: HashMap<Key, u64>,
    since: Option<Instant>,
    hits: u64,
    misses: u64,
    saved: Duration,
}

impl Usage {
    fn is_empty(&self) -> bool {
        self.used.is_empty() && self.hits == 0 && self.misses == 0
    }
}

pub(super) fn seal(key: Key, digest: Digest) -> i64 {
    i64::from_le_bytes(short_hash(&[key.as_bytes(), digest.as_bytes()]))
}

impl Folder {
    /// The whole, checked module under `key`, and how long it took to compile.
    pub fn entry(&self, key: Key) -> Result<Option<(Module, Duration)>> {
        if self.pool.is_jammed() {
            return Ok(None);
        }
        let entry = self.find_entry(key).in_file(&self.root).inspect_err(|error| {
            if error.kind() == ErrorKind::Io(io::ErrorKind::TimedOut) {
                self.pool.set_jammed();
            }
        })?;
        if entry.is_some() {
            let mut usage = locked(&self.usage);
            usage.used.insert(key, micros(now()));
            let age = usage.since.get_or_insert_with(Instant::now).elapsed();
            if usage.used.len() >= UNSAVED_HITS || age >= UNSAVED_TIME {
                drop(usage);
                self.save_usage();
            }
        }
        Ok(entry)
    }

    fn find_entry(&self, key: Key) -> Result<Option<(Module, Duration)>> {
        let find = |db: &Db| {
            let sql = "SELECT seal,cost,pack,offset,len FROM entries JOIN objects ON id=object WHERE key=?";
            let row = db.row::<(i64, u64, _, _, _)>(sql, [Hash(key)])?;
            Ok(row.map(|(seal, cost, pack, offset, len)| {
                (Location { pack, offset, len }, (seal, cost))
            }))
        };
        self.follow_within(Patience::Cache, find, |bytes, (stated, cost)| {
            let module = Module::from_storage(Storage::Memory(bytes?), None)?;
            if seal(key, module.digest()?) != stated {
                return Err(index::damaged("it points at another module"));
            }
            module.check_parts()?;
            Ok((module, Duration::from_micros(cost)))
        })
    }

    pub fn count_hit(&self, saved: Duration) {
        let mut usage = locked(&self.usage);
        usage.hits += 1;
        usage.saved = usage.saved.saturating_add(saved);
    }

    pub fn count_miss(&self) {
        locked(&self.usage).misses += 1;
    }

    /// A failure costs only statistics and the order of eviction, and is normal in a read-only store.
    pub(super) fn save_usage(&self) {
        if locked(&self.usage).is_empty() {
            return;
        }
        let saved = self.write_within(PATIENCE, Durability::Unsynced, |_| Ok(()));
        if saved.is_err() {
            *locked(&self.usage) = Usage::default();
        }
    }
}

impl Writer<'_> {
    /// Adds or replaces entries, and gives an upper bound of the cache's bytes on disk.
    pub fn insert(&mut self, entries: &[(Key, Object)], cost: Duration) -> Result<u64> {
        let ids = self.add_objects(entries.iter().map(|(_, object)| object))?;
        let (mut replaced, mut bytes) = (Vec::new(), BLOCK_BYTES);
        for ((key, object), id) in entries.iter().zip(ids) {
            replaced.extend(
                self.db.row::<(i64,)>("SELECT object FROM entries WHERE key = ?", [Hash(*key)])?,
            );
            let row = (Hash(*key), id, seal(*key, object.digest), micros(cost), micros(now()));
            self.db.run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)?;
            bytes += object.bytes.len() as u64 + ENTRY_BYTES;
        }
        replaced.into_iter().try_for_each(|(id,)| self.release(id))?;
        self.db.run("UPDATE counters SET cache_bytes = cache_bytes + ?", [bytes])?;
        self.db.value("SELECT cache_bytes FROM counters", [])
    }

    pub(super) fn remove_entry(&self, key: Key, object: ObjectId) -> Result<()> {
        self.db.run("DELETE FROM entries WHERE key = ?", [Hash(key)])?;
        self.release(object)
    }

    /// Entries that were used while the clock was ahead would outlive all others. Now they age.
    pub(super) fn clamp_times_of_use(&self) -> Result<()> {
        self.db.run("UPDATE entries SET used = ?1 WHERE used > ?1", [micros(now())]).map(drop)
    }

    pub(super) fn save_usage(&self) -> Result<()> {
        let usage = std::mem::take(&mut *locked(&self.folder.usage));
        for (key, time) in usage.used {
            self.db
                .run("UPDATE entries SET used = max(used, ?) WHERE key = ?", (time, Hash(key)))?;
        }
        if usage.hits + usage.misses > 0 {
            let sql = "UPDATE counters SET hits = hits + ?, misses = misses + ?, saved = min(saved + ?, 1 << 60)";
            self.db.run(sql, (usage.hits, usage.misses, micros(usage.saved)))?;
        }
        Ok(())
    }
}
