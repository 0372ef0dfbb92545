//! Making a new index from the packs, and from whatever can be read of a damaged one.
//!
//! Nothing in the old index is believed unless its checksum matches a module that is really there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::aside::Aside;
use super::index::{self, Db, Hash};
use super::objects::{ObjectId, origin};
use super::packs::SYNCED_AND_SHARED;
use super::salvage::{Counters, Entry, Numbered, Salvage, Wreck};
use super::versions::ancestry::Link;
use super::versions::{Record, ancestry, latest, reserve};
use super::wait::Patience;
use super::{Folder, entries, idle, members, watermark};
use crate::error::Result;
use crate::module::Digest;
use crate::store::listing::{self, Listing, Reach};
use crate::store::version::{NO_PARENT, RECOVERED, micros, now};
use crate::store::{disk, object, pack};

/// The new index, until it has replaced the old.
const SCRATCH_FILE: &str = "index.new";
/// The same once it is whole, so that a repair which is cut short loses nothing.
const REBUILT_FILE: &str = "index.rebuilt";

/// What could not be carried over as it was. The fields are those of [`Verified`].
///
/// [`Verified`]: crate::store::Verified
#[derive(Default)]
pub(super) struct Losses {
    pub versions: BTreeSet<(String, u64)>,
    pub tags: Vec<(String, String)>,
    pub entries: u64,
    pub unlisted: Option<&'static str>,
    pub spared: Vec<(String, u64)>,
    pub recovered: Vec<String>,
}

impl Folder {
    /// Also gives the copy of the old index.
    pub(super) fn rebuild_index(&self) -> Result<(Losses, Aside)> {
        let _lock = self.locks.lock_store(Patience::Required)?;
        let damaged_index = self.index_to_salvage();
        // Closing the file after the copy cancels the POSIX locks of this process's connections.
        idle::close_all();
        let aside = Aside::copy(&self.root, &damaged_index)?;
        let (file, log) = (aside.read(index::FILE)?, aside.read(index::LOG_FILE)?);
        let wreck = Wreck::open(&file, &log, watermark::read(&self.root));

        let scratch = self.root.join(SCRATCH_FILE);
        disk::remove(&scratch)?;
        let new = Db::create(&scratch)?;
        new.run("BEGIN", [])?;
        members::create_table(&new)?;
        let mut rebuild = Rebuild {
            new: &new,
            objects: BTreeMap::new(),
            listings: BTreeMap::new(),
            unknown_packs: Vec::new(),
            losses: Losses::default(),
        };
        rebuild.packs(self, &wreck)?;
        let salvage = wreck.salvage(rebuild.objects.keys().copied());
        let losses = rebuild.carry_over(salvage)?;
        new.run("COMMIT", [])?;
        new.finish()?;

        self.spare(&losses.spared)?;
        self.replace_index(&scratch)?;
        Ok((losses, aside))
    }

    /// The index, unless a repair was cut short while it replaced that.
    fn index_to_salvage(&self) -> PathBuf {
        let [path, rebuilt] = [index::FILE, REBUILT_FILE].map(|file| self.root.join(file));
        let has_the_schema = || {
            Db::open(&path, &self.locks.waits, Patience::Required)
                .and_then(|db| db.has_the_schema())
        };
        if rebuilt.exists() && !has_the_schema().unwrap_or(false) { rebuilt } else { path }
    }

    fn replace_index(&self, new: &Path) -> Result<()> {
        let rebuilt = self.root.join(REBUILT_FILE);
        disk::sync_file(new)?;
        disk::rename(new, &rebuilt)?;
        disk::sync_folder(&self.root)?;
        idle::close_all();
        disk::announce(disk::Step::Commit { synced: true })?;
        Db::restore(&self.root.join(index::FILE), &rebuilt, &self.locks.waits)?;
        disk::remove(&self.root.join(watermark::FILE))?;
        for suffix in ["", "-wal", "-shm"] {
            disk::remove(&self.root.join(format!("{REBUILT_FILE}{suffix}")))?;
        }
        Ok(())
    }
}

struct Rebuild<'a> {
    new: &'a Db,
    /// The sound modules, and their rows in the new index.
    objects: BTreeMap<Digest, ObjectId>,
    /// Those of them that are listings of folders.
    listings: BTreeMap<Digest, Listing>,
    /// The new rows of the packs that the old index does not name.
    unknown_packs: Vec<i64>,
    losses: Losses,
}

impl Rebuild<'_> {
    /// Indexes each sound module in each pack.
    fn packs(&mut self, folder: &Folder, wreck: &Wreck) -> Result<()> {
        // Other processes remember packs by ID, so the new ones must be higher than any so far.
        let mut id = micros(now()) as i64;
        fs::create_dir_all(&folder.packs.folder)?;
        for entry in fs::read_dir(&folder.packs.folder)? {
            let Some(name) = entry?.file_name().to_str().and_then(pack::Name::of_file) else {
                continue;
            };
            let path = folder.packs.path(name);
            let opened = folder.packs.open(&path)?;
            let indexed = || Some(wreck.objects_in(name)).filter(|rows| !rows.is_empty());
            let Some(table) = pack::table(&opened.bytes, name).ok().or_else(indexed) else {
                // Out of the way of a sweep, in case someone can make more of it.
                disk::rename(&path, &path.with_extension("damaged"))?;
                continue;
            };
            id += 1;
            if !wreck.names_pack(name) {
                self.unknown_packs.push(id);
            }
            let synced = if opened.is_shared() { SYNCED_AND_SHARED } else { 0 };
            let row = (id, name, opened.bytes.len(), synced);
            self.new.run("INSERT INTO packs VALUES (?, ?, ?, 0, ?)", row)?;
            for (digest, offset, len) in table {
                let module = opened
                    .irm(offset, len)
                    .ok()
                    .and_then(|bytes| object::open_whole(bytes, digest));
                let Some(module) = module else { continue };
                if self.objects.contains_key(&digest) {
                    continue;
                }
                if listing::is_listing(&module) {
                    let Ok(listing) = Listing::of(&module) else { continue };
                    self.listings.insert(digest, listing);
                }
                let header = module.header();
                let origin = origin(self.new, (&header.dialect, object::producer(header)))?;
                let is_compacted = module.is_compressed() || opened.is_shared();
                let row = (id, offset, len, Hash(digest), origin, is_compacted);
                let sql = "INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?)";
                self.objects.insert(digest, self.new.insert(sql, row)?);
            }
        }
        self.new.run("UPDATE counters SET last_pack = ?", [id]).map(drop)
    }

    fn carry_over(mut self, salvage: Salvage) -> Result<Losses> {
        if salvage.is_behind {
            self.losses.unlisted =
                Some("the latest changes may be lost, so any name or tag may be out of date");
        } else if salvage.has_unknown_versions {
            self.losses.unlisted = Some("versions may be lost of which nothing is left to list");
        }
        self.versions(&salvage)?;
        self.tags(&salvage)?;
        self.cache(&salvage)?;
        let lacks_a_listing = self.mark_members()?;
        self.name_orphans(&salvage, lacks_a_listing)?;
        self.mark_members()?;
        self.new.run(&format!("DELETE {UNUSED_OBJECTS}"), [])?;
        self.new.run(
            "UPDATE packs SET dead = max(0, size - ?1 - (SELECT coalesce(sum(len + ?2), 0) FROM objects WHERE pack = packs.id))",
            [pack::HEADER_BYTES, pack::ROW_BYTES],
        )?;
        latest::derive_all(self.new)?;
        Ok(self.losses)
    }

    fn versions(&mut self, salvage: &Salvage) -> Result<()> {
        for ((name, number), numbered) in &salvage.numbered {
            match numbered {
                Numbered::Removed(lineage) => reserve(self.new, name, *number, *lineage)?,
                Numbered::Version(record) => match self.objects.get(&record.digest) {
                    Some(&id) => record.save(self.new, name, id)?,
                    None => {
                        let lineage = record.lineage(name);
                        reserve(self.new, name, *number, lineage)?;
                        // Its children stay on their side. A link that was saved replaces this one.
                        Link::unshared(lineage, record.parent, record.time, *number)
                            .save(self.new, name)?;
                        self.losses.versions.insert((name.clone(), *number));
                    }
                },
            }
        }
        for (name, number) in salvage.lost_versions.keys() {
            // A damaged number could be near the end of the range, and leave none to follow it.
            if *number < 1 << 32 {
                reserve(self.new, name, *number, NO_PARENT)?;
            }
            self.losses.versions.insert((name.clone(), *number));
        }
        salvage.links.iter().try_for_each(|(name, link)| link.save(self.new, name))?;
        for (name, number) in salvage.lost_versions.keys() {
            let sql = "SELECT coalesce(max(number) < ?, 0) FROM versions WHERE name = ?";
            // So that a get fails, and does not take an older version for the latest.
            if self.new.value(sql, (number, name))? {
                ancestry::UNREAD.save(self.new, name)?;
            }
        }
        Ok(())
    }

    fn tags(&mut self, salvage: &Salvage) -> Result<()> {
        self.losses.tags = salvage.lost_tags.clone();
        for (name, tag) in &salvage.tags {
            // Even that of a lost version, for which a pull may yet make up.
            tag.save(self.new, name)?;
            if self.losses.versions.contains(&(name.clone(), tag.number)) {
                self.losses.tags.push((name.clone(), tag.text.clone()));
            }
        }
        self.losses.tags.sort();
        let sql = "SELECT name, max(number) FROM versions GROUP BY name ORDER BY name";
        self.new.each(sql, |(name, last): (String, u64)| {
            if salvage.tag_gaps.contains(&name) {
                self.losses.spared.push((name, last));
            }
            Ok(())
        })
    }

    fn cache(&mut self, salvage: &Salvage) -> Result<()> {
        let mut kept = 0;
        for (&key, &Entry { digest, cost, used }) in &salvage.entries {
            if let Some(id) = self.objects.get(&digest) {
                let row = (Hash(key), id, entries::checksum(key, digest), cost, used);
                kept += self.new.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", row)? as u64;
            }
        }
        self.losses.entries = salvage.entry_count.max(salvage.entries.len() as u64) - kept;
        for (path, etag, body) in &salvage.fetched {
            self.new.run("INSERT OR IGNORE INTO fetched VALUES (?, ?, ?)", (path, etag, body))?;
        }
        let Counters { hits, misses, saved, .. } = salvage.counters;
        let sql = "UPDATE counters SET cache_bytes = 1 << 60, hits = ?, misses = ?, saved = ?";
        self.new.run(sql, (hits, misses, saved)).map(drop)
    }

    /// Marks all that is left of each folder, and says whether a listing is missing.
    fn mark_members(&self) -> Result<bool> {
        let sql = "SELECT digest FROM objects
            WHERE id IN (SELECT object FROM versions UNION SELECT object FROM entries)";
        let used = self.new.column(sql, [])?.into_iter().map(|Hash::<Digest>(digest)| digest);
        let mut reach = Reach::default();
        let mut lacks_a_listing = false;
        for root in used.filter(|digest| self.listings.contains_key(digest)) {
            let new = reach.add(root, |digests| {
                let listings = digests.iter().map(|digest| self.listings.get(digest).cloned());
                Ok(listings.inspect(|listing| lacks_a_listing |= listing.is_none()).collect())
            })?;
            for &object in new.iter().filter_map(|digest| self.objects.get(digest)) {
                members::mark(self.new, object)?;
            }
        }
        Ok(lacks_a_listing)
    }

    /// Gives a name to each module that may have lost its own, or its path in a folder.
    fn name_orphans(&mut self, salvage: &Salvage, lacks_a_listing: bool) -> Result<()> {
        let mut orphans = BTreeSet::new();
        let mut are_all_known = self.losses.unlisted.is_none();
        for digests in salvage.lost_versions.values() {
            let found = digests.iter().find(|digest| self.objects.contains_key(digest));
            are_all_known &= found.is_some();
            orphans.extend(found);
        }
        let unused = self.new.column(&format!("SELECT digest {UNUSED_OBJECTS}"), [])?;
        let unused = unused.into_iter().map(|Hash::<Digest>(digest)| digest);
        let mut suspects = BTreeSet::new();
        if !are_all_known {
            suspects.extend(unused);
        } else if lacks_a_listing || !self.losses.versions.is_empty() {
            suspects.extend(unused.filter(|digest| salvage.members.contains(digest)));
        }
        if !self.losses.versions.is_empty() {
            suspects.extend(self.unused_in_unknown_packs()?);
        }
        // What a listing that is kept leads to needs no name.
        let kept = orphans.iter().chain(&suspects).filter_map(|digest| self.listings.get(digest));
        let listed: BTreeSet<_> = kept.flat_map(Listing::digests).collect();
        orphans.extend(suspects.difference(&listed));
        for digest in orphans {
            let name = format!("{RECOVERED}{digest}");
            let sql = "SELECT coalesce(max(number), 0) + 1 FROM (
                SELECT number FROM removed WHERE name = ?1
                UNION SELECT number FROM versions WHERE name = ?1)";
            let number = self.new.value(sql, [&name])?;
            let record = Record { number, time: now().as_secs(), parent: NO_PARENT, digest };
            record.save(self.new, &name, self.objects[&digest])?;
            self.losses.recovered.push(name);
        }
        Ok(())
    }

    /// The nameless modules in packs that the old index knows nothing of. A killed writer leaves
    /// such packs, but where modules are also missing, the index may be another store's.
    fn unused_in_unknown_packs(&self) -> Result<Vec<Digest>> {
        let mut digests = Vec::new();
        for id in &self.unknown_packs {
            let sql = "SELECT digest FROM objects WHERE pack = ?
                    AND NOT EXISTS (SELECT 1 FROM versions WHERE object = id)
                    AND NOT EXISTS (SELECT 1 FROM entries WHERE object = id)
                    AND id NOT IN members";
            let unused = self.new.column(sql, [id])?;
            digests.extend(unused.into_iter().map(|Hash::<Digest>(digest)| digest));
        }
        Ok(digests)
    }
}

const UNUSED_OBJECTS: &str = "FROM objects WHERE id NOT IN members
    AND id NOT IN (SELECT object FROM versions UNION SELECT object FROM entries)";
