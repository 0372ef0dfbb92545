//! Getting space back: merging packs, and evicting cache entries.

use bytes::Bytes;
use foldhash::HashSet;

use super::compacted::Batch;
use super::index::{self, Db, Durability, Hash};
use super::objects::{self, ObjectId};
use super::packs::{Location, SYNCED_AND_SHARED};
use super::wait::Patience;
use super::writer::{Content, PACK_BYTES, Writer};
use super::{Folder, members};
use crate::error::{ErrorKind, Result};
use crate::module::Digest;
use crate::store::key::Key;
use crate::store::pack;

/// What a file system rounds a file's size up to.
pub(super) const BLOCK_BYTES: u64 = 4096;

/// What a cache entry takes beside its module: its rows in the index and in its pack.
pub(super) const ENTRY_BYTES: u64 = 320;

/// Packs merge once this many are in one class of size. So a store has few packs, and a module is
/// copied about once for each class.
const MERGE_AT: usize = 16;
const CLASS_BYTES: [u64; 3] = [32 << 10, 512 << 10, 8 << 20];

/// The packs that are due to merge.
fn crowded_packs(db: &Db) -> Result<Vec<i64>> {
    let mut classes: [Vec<i64>; CLASS_BYTES.len()] = Default::default();
    let sql = "SELECT id, size FROM packs WHERE size < ? AND synced != ?";
    let largest = CLASS_BYTES[CLASS_BYTES.len() - 1];
    for (id, size) in db.rows::<(i64, u64)>(sql, (largest, SYNCED_AND_SHARED))? {
        classes[CLASS_BYTES.partition_point(|&limit| limit <= size)].push(id);
    }
    Ok(classes.into_iter().filter(|class| class.len() >= MERGE_AT).flatten().collect())
}

/// The bytes of packs that hold nothing: dead objects, and the rest of a last block.
pub(super) fn wasted_bytes(db: &Db) -> Result<u64> {
    let sql = "SELECT coalesce(sum(dead + iif(synced, 0, ?1 - size % ?1)), 0) FROM packs";
    db.value(sql, [BLOCK_BYTES])
}

/// A cache entry, as eviction sees it.
pub(super) struct Candidate {
    pub key: Key,
    pub object: ObjectId,
    pub used: u64,
    /// What evicting it frees, once all that were used earlier have gone.
    pub bytes: u64,
}

/// Every cache entry, least recently used first.
pub(super) fn candidates(db: &Db) -> Result<Vec<Candidate>> {
    let sql = "SELECT key, object, used, iif(EXISTS (SELECT 1 FROM versions WHERE versions.object = id), 0, len)
        FROM entries JOIN objects ON id = object ORDER BY used DESC";
    // A module that a folder has does not come free at all.
    let mut seen = HashSet::from_iter(members::cached(db)?);
    let mut candidates = Vec::new();
    for (Hash(key), object, used, len) in db.rows(sql, [])? {
        // A module that several entries share comes free only with the one that was used last.
        let module_bytes: u64 = if seen.insert(object) { len } else { 0 };
        candidates.push(Candidate { key, object, used, bytes: ENTRY_BYTES + module_bytes });
    }
    candidates.reverse();
    Ok(candidates)
}

impl Folder {
    pub fn merge_small_packs(&self) -> Result<()> {
        if self.read_within(Patience::Cache, crowded_packs)?.is_empty() {
            return Ok(());
        }
        self.write_within(Patience::Cache, Durability::Synced, |writer| {
            writer.rewrite(&crowded_packs(writer.db)?)
        })
    }

    /// Brings the cache far enough under `cap` that the next inserts need not do it again.
    pub fn make_room(&self, cap: u64) -> Result<()> {
        let live_goal = cap / 4 * 3;
        let disk_goal = cap / 8 * 7;
        self.write_within(Patience::Cache, Durability::Synced, |writer| {
            if writer.db.value::<u64>("SELECT cache_bytes FROM counters", [])? <= cap {
                return Ok(());
            }
            writer.clamp_times_of_use()?;
            let mut candidates = candidates(writer.db)?;
            // One that cannot stay anyway must not push out the others first.
            candidates.sort_by_key(|entry| entry.bytes <= live_goal);
            let mut live: u64 = candidates.iter().map(|entry| entry.bytes).sum();
            if live + wasted_bytes(writer.db)? > disk_goal {
                for entry in &candidates {
                    if live <= live_goal {
                        break;
                    }
                    writer.evict(entry)?;
                    live -= entry.bytes;
                }
                writer.reclaim(disk_goal - live)?;
            }
            writer.set_cache_bytes(live)
        })
    }
}

impl Writer<'_> {
    pub(super) fn evict(&self, entry: &Candidate) -> Result<()> {
        self.remove_entry(entry.key, entry.object)
    }

    pub(super) fn set_cache_bytes(&self, live: u64) -> Result<()> {
        self.db
            .run("UPDATE counters SET cache_bytes = ?", [live + wasted_bytes(self.db)?])
            .map(drop)
    }

    /// Copies what is live in `packs` to new ones, and retires them. The change must be synced.
    pub(super) fn rewrite(&mut self, packs: &[i64]) -> Result<()> {
        self.sweeps = true;
        let (mut moving, mut bytes) = (Vec::new(), 0);
        for &pack in packs {
            let is_shared = self.is_shared(pack);
            let mut sharing = Vec::new();
            let sql = "SELECT id, digest, offset, len FROM objects WHERE pack = ? ORDER BY offset";
            for (id, Hash(digest), offset, len) in self.db.rows(sql, [pack])? {
                let at = Location { pack, offset, len };
                // Damage moves with its object. What is not there stays, and so does its pack.
                let content = match self.folder.packs.read(self.db, at) {
                    Err(error) if is_lost(error.kind()) => continue,
                    content => content?,
                };
                if is_shared {
                    sharing.push((digest, content));
                    continue;
                }
                if bytes + len > PACK_BYTES {
                    self.move_objects(&std::mem::take(&mut moving), Content::Unchanged)?;
                    bytes = 0;
                }
                bytes += len + pack::ROW_BYTES;
                moving.push(Moving { id, digest, from: at, content });
            }
            self.store_compacted(Batch::of(sharing, || ())?)?;
        }
        self.move_objects(&moving, Content::Unchanged)?;
        for &pack in packs {
            let sql = "SELECT name, size, dead FROM packs WHERE id = ?1
                AND NOT EXISTS (SELECT 1 FROM objects WHERE pack = ?1)";
            if let Some((name, size, dead)) = self.db.row::<(_, u64, u64)>(sql, [pack])? {
                // Otherwise damage hides the row of an object, whose only copy this is.
                if dead + pack::HEADER_BYTES < size {
                    return Err(index::damaged("it does not account for all of a pack"));
                }
                self.db.run("DELETE FROM packs WHERE id = ?", [pack])?;
                self.retired.push(name);
            }
            self.folder.packs.unmap(pack);
        }
        Ok(())
    }

    /// Stores the compacted form of each object that is still there, and counts those that shrank.
    pub(super) fn store_compacted(&mut self, batch: Batch) -> Result<u64> {
        let mut moving = Vec::new();
        for (digest, content) in batch.separate {
            if let Some((id, from)) = objects::find(self.db, digest)? {
                moving.push(Moving { id, digest, from, content });
            }
        }
        self.move_objects(&moving, Content::Compacted)?;
        let is_smaller = |object: &&Moving| (object.content.len() as u64) < object.from.len;
        let mut shrunk = moving.iter().filter(is_smaller).count() as u64;

        let Some((digests, body)) = batch.shared else { return Ok(shrunk) };
        for (&digest, to) in digests.iter().zip(self.write_shared_pack(&digests, &body)?) {
            match objects::find(self.db, digest)? {
                Some((id, from)) => {
                    shrunk += u64::from(!self.is_shared(from.pack));
                    self.relocate(id, from, to, Content::Compacted)?;
                }
                None => self.count_dead(to.pack, to.len)?,
            }
        }
        Ok(shrunk)
    }

    fn is_shared(&self, pack: i64) -> bool {
        self.folder.packs.get(self.db, pack).is_ok_and(|pack| pack.is_shared())
    }

    fn move_objects(&mut self, objects: &[Moving], content: Content) -> Result<()> {
        let contents: Vec<_> =
            objects.iter().map(|object| (object.digest, &object.content[..])).collect();
        let locations = self.write_packs(&contents, Durability::Synced)?;
        objects
            .iter()
            .zip(locations)
            .try_for_each(|(object, to)| self.relocate(object.id, object.from, to, content))
    }
}

/// Whether a failure to read an object means that its bytes are gone, and not just out of reach.
pub(super) fn is_lost(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Malformed | ErrorKind::Io(std::io::ErrorKind::NotFound))
}

/// An object on its way to another pack.
struct Moving {
    id: ObjectId,
    digest: Digest,
    from: Location,
    content: Bytes,
}
