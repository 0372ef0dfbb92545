//! One change to a store: a transaction, and the packs that it adds and retires.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use foldhash::{HashMap, HashSet};

use super::index::{self, Db, Durability, Hash};
use super::objects::{self, ObjectId};
use super::packs::{Location, SYNCED_AND_SHARED};
use super::shortcuts::Outdated;
use super::usage_log::Backlog;
use super::wait::Patience;
use super::{Folder, create, members, watermark};
use crate::error::{InFile, Result};
use crate::module::Digest;
use crate::store::disk;
use crate::store::object::{self, Object};
use crate::store::pack::{self, Form};
use crate::store::version::now;
use crate::{files, format};

/// A pack is closed once it is this large, which bounds the cost of rewriting one.
pub(super) const PACK_BYTES: u64 = 64 << 20;

/// Only the holder of the lock writes a pack, so one name serves, and leftovers do not pile up.
const SCRATCH_FILE: &str = "pack.tmp";

/// The form of an object's new copy.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Unchanged,
    Plain,
    /// Compressed, or found not to gain by it.
    Compacted,
}

pub(in crate::store) struct Writer<'a> {
    pub(super) folder: &'a Folder,
    pub(super) db: &'a Db,
    durability: Durability,
    /// Files to delete if the change is given up.
    created: Vec<PathBuf>,
    /// Files to delete once it is made.
    pub(super) retired: Vec<pack::Name>,
    /// Packs that were found to hold a damaged copy.
    spoiled: Vec<i64>,
    /// Whether files that the index does not name are to be deleted afterwards.
    pub(super) sweeps: bool,
    pub(super) outdated: RefCell<Outdated>,
    /// Whether the index is known to have the additions to its schema.
    pub(super) is_upgraded: Cell<bool>,
}

impl Folder {
    /// Makes a change, all of it or none.
    pub fn write<T>(
        &self,
        durability: Durability,
        change: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        // What need not survive a power cut is not worth a long wait either.
        let patience = match durability {
            Durability::Synced => Patience::Required,
            Durability::Unsynced => Patience::Cache,
        };
        self.write_within(patience, durability, change)
    }

    pub(super) fn write_within<T>(
        &self,
        patience: Patience,
        durability: Durability,
        change: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        let write = || {
            if patience != Patience::Required && self.pool.is_jammed() {
                return Err(index::jammed());
            }
            let lock = self.locks.lock_store(patience)?;
            let has_clock_gone_back = lock.last_release() > now();
            self.write_locked(patience, durability, |writer| {
                if has_clock_gone_back {
                    writer.clamp_times_of_use()?;
                }
                change(writer)
            })
        };
        write().in_file(&self.root)
    }

    fn write_locked<T>(
        &self,
        patience: Patience,
        durability: Durability,
        change: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        let synced = durability == Durability::Synced;
        let db = self.pool.take_within(patience)?;
        db.prepare_to_write(durability)?;
        db.run("BEGIN IMMEDIATE", [])?;
        let mark = watermark::read(&self.root);
        watermark::check(&db, mark)?;
        let changes = db.total_changes();
        let mut writer = Writer {
            folder: self,
            db: &db,
            durability,
            created: Vec::new(),
            retired: Vec::new(),
            spoiled: Vec::new(),
            sweeps: false,
            outdated: RefCell::default(),
            is_upgraded: Cell::new(false),
        };
        let backlog = Backlog::of(&self.root);
        let own_usage = self.usage.take_for_index();
        let mut usages = backlog.iter().map(|backlog| &backlog.usage).chain([&own_usage]);
        let saved = usages.try_for_each(|usage| writer.save_usage(usage));
        let changed = saved.and_then(|()| change(&mut writer)).and_then(|value| {
            if synced && db.total_changes() != changes {
                watermark::number_change(&db)?;
            }
            disk::announce(disk::Step::Commit { synced })?;
            Ok(value)
        });
        if changed.is_err() {
            writer.created.iter().for_each(|path| drop(disk::remove(path)));
        }
        let value = changed?;
        // A commit that fails may yet have reached the disk, so then the new packs stay.
        db.run("COMMIT", [])?;
        self.update_shortcuts(&db, writer.outdated.get_mut());
        if let Some(backlog) = &backlog {
            // At worst, some hits are counted twice.
            let _ = backlog.remove_from_log(&self.root);
        }
        self.has_written.store(true, Ordering::Relaxed);
        if synced {
            self.has_synced.store(true, Ordering::Relaxed);
            // The caller relies on what it found, whose writer may have died before its sync.
            if db.total_changes() == changes {
                disk::sync_file(&self.root.join(index::LOG_FILE))?;
            }
            watermark::raise(&self.root, &db, mark);
            if writer.sweeps {
                self.sweep(&db, &writer.retired)?;
            }
        }
        self.purge(patience, &writer.spoiled);
        Ok(value)
    }

    /// Gets rid of damaged copies that have been replaced. If that fails, they are only dead weight.
    fn purge(&self, patience: Patience, packs: &[i64]) {
        if !packs.is_empty() {
            let _ = self.write_locked(patience, Durability::Synced, |writer| writer.rewrite(packs));
        }
    }

    /// Deletes retired packs, and whatever a killed writer left.
    fn sweep(&self, db: &Db, retired: &[pack::Name]) -> Result<()> {
        let mut unseen: HashSet<pack::Name> =
            db.column("SELECT name FROM packs", [])?.into_iter().collect();
        let mut strays = Vec::new();
        for entry in fs::read_dir(&self.packs.folder).into_iter().flatten() {
            let name = entry?.file_name().to_str().and_then(pack::Name::of_file);
            let Some(name) = name else { continue };
            let is_indexed = unseen.remove(&name);
            if !is_indexed {
                strays.push(name);
            }
        }
        // Damage to the index may have changed the name in a pack's row, or hidden the row.
        let sql = "SELECT EXISTS (SELECT 1 FROM objects WHERE pack NOT IN (SELECT id FROM packs))";
        let has_unknown = strays.iter().any(|name| !retired.contains(name));
        if has_unknown && (!unseen.is_empty() || db.value(sql, [])?) {
            strays.retain(|name| retired.contains(name));
        }
        for name in strays {
            // If it stays, a later sweep gets it.
            let _ = disk::remove(&self.packs.path(name));
        }
        let _ = disk::remove(&self.packs.folder.join(SCRATCH_FILE));
        files::remove_leftovers(&self.packs.folder);
        self.sweep_key_locks();
        Ok(())
    }
}

/// A module that is too large for any pack gets one to itself.
fn how_many_fit_a_pack(modules: &[(Digest, &[u8])]) -> usize {
    let mut size = 0;
    for (count, (_, bytes)) in modules.iter().enumerate() {
        size += bytes.len() as u64;
        if size > PACK_BYTES {
            return count.max(1);
        }
    }
    modules.len()
}

impl Writer<'_> {
    /// Makes sure that the store has a sound copy of each object, and gives their rows.
    pub fn add_objects<'o>(
        &mut self,
        objects: impl Iterator<Item = &'o Object>,
    ) -> Result<Vec<ObjectId>> {
        const RESIDENT_BYTES: u64 = 1 << 20;
        let mut ids: HashMap<Digest, ObjectId> = HashMap::default();
        let mut order = Vec::new();
        // Each object that needs writing, with the row of its damaged copy if it has one.
        let mut missing = Vec::new();
        // The packs that hold a sound copy of one.
        let mut relied_on = HashSet::default();
        let mut compared_bytes = 0;
        let mut listings = Vec::new();
        for object in objects {
            order.push(object.digest);
            if ids.contains_key(&object.digest) {
                continue;
            }
            listings.extend(object.listing.is_some().then_some(object));
            let found = objects::find(self.db, object.digest)?;
            ids.insert(object.digest, found.map_or(0, |(id, _)| id));
            compared_bytes += found.map_or(0, |(_, at)| at.len);
            match found {
                Some((_, at)) if self.is_sound(at, object) => drop(relied_on.insert(at.pack)),
                _ => missing.push((object, found)),
            }
        }
        // Pages that have been compared would otherwise stay resident, for a whole store's worth.
        if compared_bytes > RESIDENT_BYTES {
            relied_on.iter().for_each(|&pack| self.folder.packs.unmap(pack));
        }
        if self.durability == Durability::Synced {
            relied_on.into_iter().try_for_each(|pack| self.sync_pack(pack))?;
        }

        // The copy that heals an object may be one that a named version needs.
        let heals = missing.iter().any(|(_, found)| found.is_some());
        let contents: Vec<_> =
            missing.iter().map(|(new, _)| (new.digest, &new.bytes[..])).collect();
        let durability = if heals { Durability::Synced } else { self.durability };
        let locations = self.write_packs(&contents, durability)?;
        let mut origins = HashMap::default();
        for ((object, found), at) in missing.into_iter().zip(locations) {
            if let Some((id, old)) = found {
                self.relocate(id, old, at, Content::Plain)?;
                if !self.spoiled.contains(&old.pack) {
                    self.spoiled.push(old.pack);
                }
                continue;
            }
            let origin = (object.dialect.as_str(), object.producer.as_deref());
            let origin = match origins.get(&origin) {
                Some(&id) => id,
                None => *origins.entry(origin).or_insert(objects::origin(self.db, origin)?),
            };
            let row = (at.pack, at.offset, at.len, Hash(object.digest), origin);
            let id = self.db.insert("INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, 0)", row)?;
            ids.insert(object.digest, id);
        }
        for listing in listings {
            self.mark_listed(ids[&listing.digest], listing.listed())?;
        }
        Ok(order.iter().map(|digest| ids[digest]).collect())
    }

    fn is_sound(&self, at: Location, object: &Object) -> bool {
        let is_sound = self.folder.packs.read(self.db, at).is_ok_and(|stored| {
            stored == object.bytes || object::open_whole(stored, object.digest).is_some()
        });
        // A map outlives its file, which somebody may have deleted.
        is_sound && self.pack_path(at.pack).is_ok_and(|path| path.exists())
    }

    fn pack_path(&self, id: i64) -> Result<PathBuf> {
        Ok(self.folder.packs.path(self.db.value("SELECT name FROM packs WHERE id = ?", [id])?))
    }

    /// Makes durable a pack that may have been written for the cache.
    pub(super) fn sync_pack(&self, id: i64) -> Result<()> {
        if self.db.run("UPDATE packs SET synced = 1 WHERE id = ? AND NOT synced", [id])? > 0 {
            disk::sync_file(&self.pack_path(id)?)?;
            disk::sync_folder(&self.folder.packs.folder)?;
        }
        Ok(())
    }

    /// Writes `.irm` files into as few packs as hold them, and says where each went.
    pub(super) fn write_packs(
        &mut self,
        mut modules: &[(Digest, &[u8])],
        durability: Durability,
    ) -> Result<Vec<Location>> {
        let sync = durability == Durability::Synced;
        let mut locations = Vec::with_capacity(modules.len());
        while !modules.is_empty() {
            let count = how_many_fit_a_pack(modules);
            self.write_pack(&modules[..count], Form::Separate, sync, &mut locations)?;
            modules = &modules[count..];
        }
        if sync && !locations.is_empty() {
            disk::sync_folder(&self.folder.packs.folder)?;
        }
        Ok(locations)
    }

    /// Writes the body that these modules share, and says where the share of each went.
    pub(super) fn write_shared_pack(
        &mut self,
        digests: &[Digest],
        body: &[u8],
    ) -> Result<Vec<Location>> {
        let shares = body.chunks(body.len() / digests.len());
        let modules: Vec<_> = digests.iter().copied().zip(shares).collect();
        let mut locations = Vec::with_capacity(modules.len());
        self.write_pack(&modules, Form::Shared, true, &mut locations)?;
        disk::sync_folder(&self.folder.packs.folder).map(|()| locations)
    }

    fn write_pack(
        &mut self,
        modules: &[(Digest, &[u8])],
        form: Form,
        sync: bool,
        locations: &mut Vec<Location>,
    ) -> Result<()> {
        if form == Form::Shared || !modules.iter().all(|(_, irm)| format::is_version_1(irm)) {
            create::raise_version(&self.folder.root)?;
        }
        let packs = &self.folder.packs;
        let id = watermark::advance(self.db)?;
        let head = pack::head(id, form, modules);
        let name = pack::name(&head);
        let mut size = head.len() as u64;
        for (_, bytes) in modules {
            locations.push(Location { pack: id, offset: size, len: bytes.len() as u64 });
            size += bytes.len() as u64;
        }
        let (scratch, path) = (packs.folder.join(SCRATCH_FILE), packs.path(name));
        self.created.extend([scratch.clone(), path.clone()]);
        // Version control and archivers drop an empty folder.
        if !packs.folder.exists() {
            fs::create_dir(&packs.folder)?;
            disk::sync_folder(&self.folder.root)?;
        }
        let contents = modules.iter().map(|&(_, bytes)| bytes);
        disk::write(&scratch, std::iter::once(&head[..]).chain(contents))?;
        if sync {
            disk::sync_file(&scratch)?;
        }
        disk::rename(&scratch, &path)?;
        let synced = if form == Form::Shared { SYNCED_AND_SHARED } else { sync.into() };
        self.db.run("INSERT INTO packs VALUES (?, ?, ?, 0, ?)", (id, name, size, synced)).map(drop)
    }

    /// Points an object at another copy of itself.
    pub(super) fn relocate(
        &self,
        id: ObjectId,
        old: Location,
        new: Location,
        content: Content,
    ) -> Result<()> {
        let compacted = match content {
            Content::Unchanged => None,
            Content::Plain => Some(false),
            Content::Compacted => Some(true),
        };
        let sql = "UPDATE objects SET pack = ?, offset = ?, len = ?, compacted = coalesce(?, compacted) WHERE id = ?";
        self.db.run(sql, (new.pack, new.offset, new.len, compacted, id))?;
        self.outdated.borrow_mut().objects.push(id);
        self.count_dead(old.pack, old.len)
    }

    /// Forgets an object, unless a version or an entry still uses it, or a folder may.
    pub(super) fn release(&self, id: ObjectId) -> Result<()> {
        let sql = "SELECT pack, len FROM objects WHERE id = ?1
            AND NOT EXISTS (SELECT 1 FROM versions WHERE object = ?1)
            AND NOT EXISTS (SELECT 1 FROM entries WHERE object = ?1)";
        let Some((pack, len)) = self.db.row(sql, [id])? else { return Ok(()) };
        if members::contains(self.db, id)? {
            return Ok(());
        }
        self.db.run("DELETE FROM objects WHERE id = ?", [id])?;
        self.count_dead(pack, len)
    }

    pub(super) fn count_dead(&self, pack: i64, len: u64) -> Result<()> {
        let sql = "UPDATE packs SET dead = dead + ? + ? WHERE id = ?";
        self.db.run(sql, (len, pack::ROW_BYTES, pack)).map(drop)
    }
}
