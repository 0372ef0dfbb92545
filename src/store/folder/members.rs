//! Members: the objects that folder versions may use, which are their files and their listings.
//!
//! The listings say exactly what each version uses. The index only marks what some version might, so
//! that a put changes few rows. Nothing but a collection or a repair takes a mark away.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::index::{Db, Durability, Hash, MEMBERS_SCHEMA};
use super::objects::{self, ObjectId};
use super::versions::latest;
use super::wait::Patience;
use super::writer::Writer;
use super::{Folder, locks};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::{Digest, Module};
use crate::store::fork::Process;
use crate::store::listing::{self, FOLDER_DIALECT, Listing, Reach};
use crate::store::object::Object;
use crate::store::sharing::map_all;

/// Shared by all who have added members that no version uses yet.
const STAGING_LOCK: &str = "staging";

fn has_table(db: &Db) -> Result<bool> {
    db.value("SELECT count(*) FROM sqlite_schema WHERE name = 'members'", [])
}

/// The result of a query of the table, which is empty if the index lacks it.
fn or_empty<T: Default>(db: &Db, query: impl FnOnce() -> Result<T>) -> Result<T> {
    if has_table(db)? { query() } else { Ok(T::default()) }
}

/// Call this before [`mark`].
pub(super) fn create_table(db: &Db) -> Result<()> {
    if has_table(db)? {
        return Ok(());
    }
    latest::upgrade(db)?;
    db.script(MEMBERS_SCHEMA)
}

pub(super) fn contains(db: &Db, object: ObjectId) -> Result<bool> {
    or_empty(db, || db.value("SELECT count(*) FROM members WHERE object = ?", [object]))
}

pub(super) fn any(db: &Db) -> Result<bool> {
    or_empty(db, || db.value("SELECT EXISTS (SELECT 1 FROM members)", []))
}

pub(super) fn all(db: &Db) -> Result<HashMap<Digest, ObjectId>> {
    let sql = "SELECT digest, id FROM members JOIN objects ON id = object";
    let rows = or_empty(db, || db.rows(sql, []))?;
    Ok(rows.into_iter().map(|(Hash(digest), id)| (digest, id)).collect())
}

/// Those that are also cache entries.
pub(super) fn cached(db: &Db) -> Result<Vec<ObjectId>> {
    or_empty(db, || db.column("SELECT object FROM entries WHERE object IN members", []))
}

/// The packs that hold one.
pub(super) fn packs(db: &Db) -> Result<Vec<i64>> {
    or_empty(db, || db.column("SELECT DISTINCT pack FROM members JOIN objects ON id = object", []))
}

pub(super) fn unmark(db: &Db, object: ObjectId) -> Result<()> {
    or_empty(db, || db.run("DELETE FROM members WHERE object = ?", [object]).map(drop))
}

pub(super) fn mark(db: &Db, object: ObjectId) -> Result<()> {
    db.run("INSERT OR IGNORE INTO members VALUES (?)", [object]).map(drop)
}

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
    fn is_staging(&self) -> Result<bool> {
        let path = self.staging_lock();
        let file = locks::open(&path).in_file(&path)?;
        if !locks::try_lock(&file).in_file(&path)? {
            return Ok(true);
        }
        file.unlock().in_file(&path).map(|()| false)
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

    /// A module that a listing names, checked whole.
    pub fn member(&self, digest: Digest) -> Result<Module> {
        self.object(digest)?.map(|(_, module)| module).ok_or_else(|| missing(digest))
    }

    pub fn listing(&self, digest: Digest) -> Result<Listing> {
        self.member(digest).and_then(|module| Listing::of(&module)).in_file(&self.root)
    }

    /// All that the folders hold which were put after `time`, which is since 1970.
    pub(super) fn members_put_after(&self, time: Duration) -> Result<Reach> {
        let sql = "SELECT digest FROM versions JOIN objects ON objects.id = object
            WHERE time > ? AND origin IN (SELECT id FROM origins WHERE dialect = ?)";
        let roots = self.read(|db| db.column(sql, (time.as_secs(), FOLDER_DIALECT)))?;
        let mut reach = Reach::default();
        for Hash(root) in roots {
            // One that has just been removed, or is damaged, keeps nothing in use.
            reach.add(root, |digests| map_all(digests, |&it| Ok(self.listing(it).ok())))?;
        }
        Ok(reach)
    }

    /// All that the folders with these roots hold.
    fn reach_of(&self, roots: impl IntoIterator<Item = Digest>) -> Result<Reach> {
        let mut reach = Reach::default();
        for root in roots {
            reach.add(root, |digests| map_all(digests, |&it| self.listing(it).map(Some)))?;
        }
        Ok(reach)
    }
}

/// The error for a module that a listing names, and that the store does not have.
pub(super) fn missing(digest: Digest) -> Error {
    let message = format_args!(
        "the store lacks the module {digest:.12}, which is part of a folder; that has just been \
         removed, or the store is damaged"
    );
    Error::new(ErrorKind::NotFound, message)
}

impl Writer<'_> {
    pub(super) fn add_members(&mut self, objects: &[Object]) -> Result<()> {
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

    /// Releases the members that no folder uses any more. If that cannot be told, they all stay, and
    /// this gives the reason.
    pub(super) fn sweep_members(&self) -> Result<Option<Error>> {
        if !any(self.db)? {
            return Ok(None);
        }
        let reach = match self.roots().and_then(|roots| self.folder.reach_of(roots)) {
            Ok(reach) => reach,
            Err(cause) => return Ok(Some(cause)),
        };
        let mut unused = all(self.db)?;
        unused.retain(|digest, _| !reach.contains(*digest));
        if !unused.is_empty() && self.folder.is_staging()? {
            let kind = ErrorKind::Io(std::io::ErrorKind::ResourceBusy);
            return Ok(Some(Error::new(kind, "a folder is being put or pulled")));
        }
        let mut unused = Vec::from_iter(unused.into_values());
        unused.sort_unstable();
        for id in unused {
            unmark(self.db, id)?;
            self.release(id)?;
        }
        Ok(None)
    }

    /// The listings that versions and entries use.
    fn roots(&self) -> Result<Vec<Digest>> {
        // Neither a dialect nor a mark has a checksum, so either will do, and the module decides.
        let sql = "SELECT digest FROM objects
            WHERE id IN (SELECT object FROM versions UNION SELECT object FROM entries)
            AND (id IN members OR origin IN (SELECT id FROM origins WHERE dialect = ?))";
        let candidates: Vec<Hash<Digest>> = self.db.column(sql, [FOLDER_DIALECT])?;
        let roots = map_all(&candidates, |&Hash(digest)| {
            Ok(listing::is_listing(&self.folder.member(digest)?).then_some(digest))
        })?;
        Ok(roots.into_iter().flatten().collect())
    }
}
