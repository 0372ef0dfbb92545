//! Cache entries in the index, and the record of their use.

use std::io;
use std::time::Duration;

use bytes::Bytes;

use super::index::{self, Db, Durability, Hash};
use super::objects::ObjectId;
use super::packs::Location;
use super::space::{BLOCK_BYTES, ENTRY_BYTES};
use super::usage::Usage;
use super::wait::Patience;
use super::writer::Writer;
use super::{Folder, usage_log};
use crate::error::{ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::store::key::Key;
use crate::store::object::Object;
use crate::store::reasons::Reason;
use crate::store::version::{micros, now, short_hash};

/// How long a reader waits for a writer, only to save its hits.
const PATIENCE: Patience = Patience::AtMost(Duration::from_millis(500));

/// The use of more entries than this goes straight to the index.
const MOST_LOGGED_ENTRIES: usize = 256;
/// A longer log of usage is moved to the index. This is some 200 hits of `irmod run`.
const USAGE_LOG_BYTES: u64 = 64 << 10;

pub(super) fn checksum(key: Key, digest: Digest) -> i64 {
    i64::from_le_bytes(short_hash(&[key.as_bytes(), digest.as_bytes()]))
}

/// The module in `bytes`, if it is sound and is the one that an entry's checksum states.
pub(super) fn open(key: Key, stated: i64, bytes: Bytes) -> Result<Module> {
    let module = Module::from_storage(Storage::Memory(bytes), None)?;
    if checksum(key, module.digest()?) != stated {
        return Err(index::damaged("it points at another module"));
    }
    module.check_parts()?;
    Ok(module)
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
            self.note_use(key);
        }
        Ok(entry)
    }

    pub(super) fn note_use(&self, key: Key) {
        self.usage.lock().note_use(key);
        if self.usage.lock().is_due() {
            self.save_usage();
        }
    }

    fn find_entry(&self, key: Key) -> Result<Option<(Module, Duration)>> {
        let find = |db: &Db| {
            let sql = "SELECT seal,cost,pack,offset,len FROM entries JOIN objects ON id=object WHERE key=?";
            let row = db.row::<(i64, u64, _, _, _)>(sql, [Hash(key)])?;
            Ok(row.map(|(checksum, cost, pack, offset, len)| {
                (Location { pack, offset, len }, (checksum, cost))
            }))
        };
        self.follow(Patience::Cache, find, |bytes, (stated, cost)| {
            Ok((open(key, stated, bytes?)?, Duration::from_micros(cost)))
        })
    }

    pub fn count_hit(&self, saved: Duration) {
        let mut usage = self.usage.lock();
        usage.hits += 1;
        usage.saved = usage.saved.saturating_add(saved);
    }

    pub fn count(&self, reason: Reason) {
        let mut usage = self.usage.lock();
        usage.misses += u64::from(reason.is_miss());
        // Those are the misses that no reason accounts for.
        if reason != Reason::Other {
            usage.reasons.add(reason, 1);
        }
    }

    /// A failure costs only statistics and the order of eviction, and is normal in a read-only store.
    pub(super) fn save_usage(&self) {
        // Every change takes the usage along.
        let move_to_index = || drop(self.write_within(PATIENCE, Durability::Unsynced, |_| Ok(())));
        if self.usage.lock().used.len() > MOST_LOGGED_ENTRIES {
            move_to_index();
        }
        let usage = self.usage.take();
        if usage.is_empty() {
            return;
        }
        if usage_log::append(&self.root, &usage).is_ok_and(|len| len > USAGE_LOG_BYTES) {
            move_to_index();
        }
    }
}

impl Writer<'_> {
    /// Adds or replaces entries, and gives an upper bound of the cache's bytes on disk.
    pub fn insert(&mut self, entries: &[(Key, Object)], cost: Duration) -> Result<u64> {
        let ids = self.add_objects(entries.iter().map(|(_, object)| object))?;
        self.outdated.get_mut().objects.extend(&ids);
        let (mut replaced, mut bytes) = (Vec::new(), BLOCK_BYTES);
        for ((key, object), id) in entries.iter().zip(ids) {
            replaced.extend(
                self.db.row::<(i64,)>("SELECT object FROM entries WHERE key = ?", [Hash(*key)])?,
            );
            let row = (Hash(*key), id, checksum(*key, object.digest), micros(cost), micros(now()));
            self.db.run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)?;
            bytes += object.bytes.len() as u64 + ENTRY_BYTES;
        }
        replaced.into_iter().try_for_each(|(id,)| self.release(id))?;
        self.db.run("UPDATE counters SET cache_bytes = cache_bytes + ?", [bytes])?;
        self.db.value("SELECT cache_bytes FROM counters", [])
    }

    pub(super) fn remove_entry(&self, key: Key, object: ObjectId) -> Result<()> {
        self.db.run("DELETE FROM entries WHERE key = ?", [Hash(key)])?;
        self.outdated.borrow_mut().has_lost_entries = true;
        self.release(object)
    }

    /// Entries that were used while the clock was ahead would outlive all others. Now they age.
    pub(super) fn clamp_times_of_use(&self) -> Result<()> {
        self.db.run("UPDATE entries SET used = ?1 WHERE used > ?1", [micros(now())]).map(drop)
    }

    pub(super) fn save_usage(&self, usage: &Usage) -> Result<()> {
        for (&key, time) in &usage.used {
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
