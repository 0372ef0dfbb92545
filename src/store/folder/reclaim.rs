//! Giving back the space of what has been removed, even on a disk that is full.

use std::io;

use super::index::{Db, Durability, Hash};
use super::space::{BLOCK_BYTES, wasted_bytes};
use super::wait::Patience;
use super::writer::Writer;
use super::{Folder, members};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::store::key::Key;
use crate::store::reports::{Collect, Collected};
use crate::store::{disk, pack};

/// A pack with waste in it.
struct Wasteful {
    id: i64,
    /// What copying it takes.
    live_bytes: u64,
}

/// The packs that are cheapest to rewrite so that at most `allowed` bytes are wasted.
fn wasteful_packs(db: &Db, allowed: u64) -> Result<Vec<Wasteful>> {
    let sql = "SELECT id, dead + iif(synced, 0, ?1 - size % ?1) AS waste, max(0, size - dead)
        FROM packs WHERE waste > 0 ORDER BY 1.0 * waste / size DESC";
    let mut wasted = wasted_bytes(db)?;
    let mut packs = Vec::new();
    for (id, waste, live_bytes) in db.rows::<(i64, u64, u64)>(sql, [BLOCK_BYTES])? {
        if wasted > allowed {
            packs.push(Wasteful { id, live_bytes });
            wasted -= waste;
        }
    }
    Ok(packs)
}

fn is_full(error: &Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    matches!(error.kind(), ErrorKind::Io(StorageFull | QuotaExceeded))
}

impl Folder {
    /// Removes what `rule` says, and gives back its space.
    pub fn collect_and_reclaim(&self, rule: Collect) -> Result<Collected> {
        // A row that damage hides may be the tag that protects a version, or a folder's version.
        if rule.keep_versions.is_some() || self.read(members::any)? {
            self.require_sound_index()?;
        }
        if rule.dry_run {
            return self.collect(rule);
        }
        let mut room = Room::new(self);
        room.make_for(|| self.write(Durability::Synced, |writer| writer.clamp_times_of_use()))?;
        let mut collected = room.make_for(|| self.collect(rule))?;
        match self.reclaim_all(&mut room).and_then(|()| self.checkpoint()) {
            // The removals have been made, so the caller must hear of them.
            Err(error) if is_full(&error) => {
                let sql = "SELECT coalesce(sum(dead), 0) FROM packs";
                let left: u64 = self.read(|db| db.value(sql, []))?;
                collected.bytes = collected.bytes.saturating_sub(left);
                self.locks.waits.warn(&error.context("not all the space could be given back"));
            }
            result => result?,
        }
        collected.entries.append(&mut room.evicted);
        collected.bytes += room.freed_bytes;
        Ok(collected)
    }

    fn reclaim_all(&self, room: &mut Room<'_>) -> Result<()> {
        // A shared pack is coded again, which takes seconds. Other writers get a turn after each.
        let shared = self.read(|db| {
            let mut packs = wasteful_packs(db, 0)?;
            packs.retain(|pack| self.packs.get(db, pack.id).is_ok_and(|pack| pack.is_shared()));
            Ok(packs)
        })?;
        for pack in shared {
            match self.write(Durability::Synced, |writer| writer.repack(&[pack.id])) {
                Err(error) if is_full(&error) => break,
                result => result?,
            }
        }
        match self.write(Durability::Synced, |writer| writer.reclaim(0)) {
            Err(error) if is_full(&error) => {}
            result => return result,
        }
        // Each small copy makes room for a larger one.
        let mut packs = self.read(|db| wasteful_packs(db, 0))?;
        packs.sort_by_key(|pack| pack.live_bytes);
        for pack in packs {
            room.make_for(|| self.write(Durability::Synced, |writer| writer.repack(&[pack.id])))?;
        }
        Ok(())
    }

    /// Rewrites the index without its unused pages.
    pub(super) fn shrink_index(&self) -> Result<()> {
        let shrink = || {
            let _lock = self.locks.lock_store(Patience::Required)?;
            self.pool.take()?.script("VACUUM")
        };
        shrink().in_file(&self.root)?;
        self.checkpoint()
    }
}

impl Writer<'_> {
    /// Retires the packs in which nothing is live. Unlike copying, this needs no room.
    pub(super) fn retire_empty_packs(&mut self) -> Result<()> {
        let sql =
            "SELECT id FROM packs WHERE NOT EXISTS (SELECT 1 FROM objects WHERE pack = packs.id)";
        self.rewrite(&self.db.column(sql, [])?)
    }

    /// Rewrites packs until at most `allowed` bytes are wasted.
    pub(super) fn reclaim(&mut self, allowed: u64) -> Result<()> {
        let packs = wasteful_packs(self.db, allowed)?;
        self.repack(&packs.iter().map(|pack| pack.id).collect::<Vec<_>>())
    }

    /// Rewrites packs, and takes their waste off the cache's account.
    fn repack(&mut self, packs: &[i64]) -> Result<()> {
        let wasted = wasted_bytes(self.db)?;
        self.rewrite(packs)?;
        let freed = wasted.saturating_sub(wasted_bytes(self.db)?);
        self.db.run("UPDATE counters SET cache_bytes = max(0, cache_bytes - ?)", [freed])?;
        self.db.script("PRAGMA incremental_vacuum")
    }
}

/// Makes room on a full disk by deleting whole packs of cache entries.
///
/// Even to forget a pack the index needs room, so the file goes first. Until the index follows, the
/// entries are misses, as they are after a power cut.
struct Room<'a> {
    folder: &'a Folder,
    /// The packs that have been deleted, and that the index still names.
    deleted: Vec<i64>,
    evicted: Vec<Key>,
    freed_bytes: u64,
    /// A damaged index could hide that a pack holds a named version.
    has_checked_index: bool,
}

impl<'a> Room<'a> {
    fn new(folder: &'a Folder) -> Self {
        Self {
            folder,
            deleted: Vec::new(),
            evicted: Vec::new(),
            freed_bytes: 0,
            has_checked_index: false,
        }
    }

    /// Tries `change` until there is room for it, or nothing more can go.
    fn make_for<T>(&mut self, change: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            match self.forget_deleted().and_then(|()| change()) {
                Err(error) if is_full(&error) && self.delete_coldest_pack()? => {}
                result => return result,
            }
        }
    }

    /// False if every pack that is left holds a named version.
    fn delete_coldest_pack(&mut self) -> Result<bool> {
        let folder = self.folder;
        if !self.has_checked_index {
            folder.require_sound_index()?;
            self.has_checked_index = true;
        }
        let _lock = folder.locks.lock_store(Patience::Required)?;
        let sql = "SELECT id, name, max(0, size - dead) FROM packs
            WHERE id NOT IN (SELECT pack FROM versions JOIN objects ON objects.id = object)
            ORDER BY (SELECT max(used) FROM objects JOIN entries ON object = objects.id
                WHERE pack = packs.id)";
        let packs = folder.read(|db| db.rows::<(i64, pack::Name, u64)>(sql, []))?;
        let of_folders = folder.read(members::packs)?;
        let may_go = |id: &i64| !self.deleted.contains(id) && !of_folders.contains(id);
        let Some((id, name, live_bytes)) = packs.into_iter().find(|(id, ..)| may_go(id)) else {
            return Ok(false);
        };
        folder.packs.unmap(id);
        disk::remove(&folder.packs.path(name))?;
        self.deleted.push(id);
        self.freed_bytes += live_bytes;
        Ok(true)
    }

    fn forget_deleted(&mut self) -> Result<()> {
        if self.deleted.is_empty() {
            return Ok(());
        }
        let evicted = self.folder.write(Durability::Synced, |writer| {
            let sql = "SELECT key, object FROM objects JOIN entries ON object = id WHERE pack = ?";
            let mut evicted = Vec::new();
            for &pack in &self.deleted {
                for (Hash(key), object) in writer.db.rows(sql, [pack])? {
                    writer.remove_entry(key, object)?;
                    evicted.push(key);
                }
            }
            writer.rewrite(&self.deleted)?;
            Ok(evicted)
        })?;
        self.evicted.extend(evicted);
        self.deleted.clear();
        Ok(())
    }
}
