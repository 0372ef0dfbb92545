//! Adding the members of a folder, in several changes, before any version uses them.

use std::fs::File;
use std::path::PathBuf;

use foldhash::HashSet;

use super::index::{Db, Durability, Hash};
use super::members::{create_table, has_table, mark, missing};
use super::objects::{self, ObjectId};
use super::wait::Patience;
use super::writer::Writer;
use super::{Folder, locks};
use crate::error::{InFile, Result};
use crate::module::Digest;
use crate::store::fork::Process;
use crate::store::object::Object;
use crate::store::sharing::map_all;

/// Shared by all who have added members that no version uses yet.
const STAGING_LOCK: &str = "staging";

/// While this lives, no collection removes a member.
pub(in crate::store) struct Staging {
    file: File,
    process: Process,
}

impl Drop for Staging {
    fn drop(&mut self) {
        // A child process that is just starting may share the file, and would keep it locked.
        if self.process.is_current() {
            let _ = self.file.unlock();
        }
    }
}

impl Folder {
    fn staging_lock(&self) -> PathBuf {
        self.root.join(STAGING_LOCK)
    }

    pub fn begin_staging(&self) -> Result<Staging> {
        // A collection looks at the other lock while it has this one, so neither waits for that.
        let _lock = self.locks.lock_store(Patience::Required).in_file(&self.root)?;
        let path = self.staging_lock();
        let file = locks::open(&path).in_file(&path)?;
        file.lock_shared().in_file(&path)?;
        Ok(Staging { file, process: Process::current() })
    }

    /// The caller holds the store's lock.
    pub(super) fn is_staging(&self) -> Result<bool> {
        let path = self.staging_lock();
        let file = locks::open(&path).in_file(&path)?;
        if !locks::try_lock(&file).in_file(&path)? {
            return Ok(true);
        }
        // Closing it would do, but for a child process that is just starting and shares it.
        let _ = file.unlock();
        Ok(false)
    }

    /// Stores objects durably, as members.
    pub fn stage(&self, _: &Staging, objects: &[Object]) -> Result<()> {
        self.write(Durability::Synced, |writer| writer.add_members(objects))
    }

    /// For each digest, whether it is that of a member whose stored copy is sound.
    pub fn are_sound_members(&self, digests: &[Digest]) -> Result<Vec<bool>> {
        /// Enough to pay for a transaction, and for mapping the packs again.
        const AT_ONCE: usize = 4096;
        let check = |digests: &&[Digest]| self.read(|db| self.check_members(db, digests));
        Ok(map_all(&Vec::from_iter(digests.chunks(AT_ONCE)), check)?.concat())
    }

    fn check_members(&self, db: &Db, digests: &[Digest]) -> Result<Vec<bool>> {
        if !has_table(db)? {
            return Ok(vec![false; digests.len()]);
        }
        let mut packs = HashSet::default();
        let mut are_sound = Vec::with_capacity(digests.len());
        for &digest in digests {
            let sql =
                "SELECT pack,offset,len FROM objects JOIN members ON object=id WHERE digest=?";
            let Some((pack, offset, len)) = db.row(sql, [Hash(digest)])? else {
                are_sound.push(false);
                continue;
            };
            // A map outlives its file, which somebody may have deleted.
            if packs.insert(pack) {
                self.packs.unmap(pack);
            }
            let opened = self.packs.get(db, pack);
            are_sound.push(opened.is_ok_and(|pack| pack.has_sound(offset, len, digest)));
        }
        // The pages would otherwise stay resident, for a whole store's worth.
        packs.into_iter().for_each(|pack| self.packs.unmap(pack));
        Ok(are_sound)
    }
}

impl Writer<'_> {
    fn add_members(&mut self, objects: &[Object]) -> Result<()> {
        create_table(self.db)?;
        self.add_objects(objects.iter())?.into_iter().try_for_each(|id| mark(self.db, id))
    }

    /// Marks a listing and what it lists, all of which must be here. So no folder is here in part.
    pub(super) fn mark_listed(
        &self,
        listing: ObjectId,
        listed: impl Iterator<Item = Digest>,
    ) -> Result<()> {
        create_table(self.db)?;
        let mut packs = HashSet::default();
        for digest in listed {
            let (id, at) = objects::find(self.db, digest)?.ok_or_else(|| missing(digest))?;
            mark(self.db, id)?;
            if packs.insert(at.pack) {
                self.sync_pack(at.pack)?;
            }
        }
        mark(self.db, listing)
    }
}
