//! Making a new index from the packs, and from whatever can be read of a damaged one.
//!
//! Nothing in the old index is believed unless its seal matches a module that is really there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use foldhash::HashMap;

use super::index::{self, Db, FromRow, Hash};
use super::tags::Tag;
use super::versions::{Record, removal_seal, reserve};
use super::writer::{ObjectId, origin};
use super::{Folder, entries, locks, watermark};
use crate::error::{InFile, Result};
use crate::format::map::map_owned;
use crate::module::Digest;
use crate::store::version::{NO_PARENT, micros, now};
use crate::store::{disk, object, pack};

/// The new index, until it has replaced the old.
const SCRATCH_FILE: &str = "index.new";
/// The same once it is whole, so that a repair which is cut short loses nothing.
const REBUILT_FILE: &str = "index.rebuilt";

/// What a module is named, with its digest, if its own name is lost.
const RECOVERED: &str = "recovered/";

pub(super) struct Rebuilt {
    /// The names and numbers of the versions that could not be kept.
    pub lost: BTreeSet<(String, u64)>,
    pub recovered: Vec<String>,
}

impl Folder {
    pub(super) fn rebuild_index(&self) -> Result<Rebuilt> {
        let _lock = locks::lock_store(&self.root)?;
        let [path, scratch, rebuilt] =
            [index::FILE, SCRATCH_FILE, REBUILT_FILE].map(|file| self.root.join(file));
        let is_emptied = || !Db::open(&path).and_then(|db| db.has_the_schema()).unwrap_or(false);
        let old =
            Old(Db::open(if rebuilt.exists() && is_emptied() { &rebuilt } else { &path }).ok());
        let mark = watermark::read(&self.root);
        let is_current = old.0.as_ref().is_some_and(|db| watermark::check(db, mark).is_ok());
        disk::remove(&scratch)?;
        let new = Db::create(&scratch)?;
        new.run("BEGIN", [])?;
        let mut rebuild =
            Rebuild { old, new: &new, objects: BTreeMap::new(), lost: BTreeSet::new() };
        rebuild.packs(self)?;
        let recovered = rebuild.names(is_current)?;
        let lost = rebuild.lost;
        drop(rebuild.old);
        new.run("COMMIT", [])?;
        new.finish()?;
        disk::sync_file(&scratch)?;
        disk::rename(&scratch, &rebuilt)?;
        disk::sync_folder(&self.root)?;
        disk::announce(disk::Step::Commit { synced: true })?;
        Db::restore(&path, &rebuilt)?;
        disk::remove(&self.root.join(watermark::FILE))?;
        self.pool.clear();
        self.lease.close();
        for suffix in ["", "-wal", "-shm"] {
            disk::remove(&self.root.join(format!("{REBUILT_FILE}{suffix}")))?;
        }
        Ok(Rebuilt { lost, recovered })
    }
}

/// The damaged index, if it opens at all.
struct Old(Option<Db>);

impl Old {
    /// The rows that can be read from each end of a table, and whether those are all.
    fn rows<T: FromRow>(&self, select: &str, [forward, backward]: [&str; 2]) -> (Vec<T>, bool) {
        let Some(db) = &self.0 else { return (Vec::new(), false) };
        let (mut rows, is_whole) = db.salvage(&format!("{select} ORDER BY {forward}"));
        if !is_whole {
            rows.extend(db.salvage(&format!("{select} ORDER BY {backward}")).0);
        }
        (rows, is_whole)
    }

    /// The digests that each object's row may have had: the table's, and its own index's.
    fn digests(&self) -> HashMap<ObjectId, Vec<Digest>> {
        let mut digests: HashMap<_, Vec<_>> = HashMap::default();
        for order in [["id", "id DESC"], ["digest", "digest DESC"]] {
            for (id, Hash(digest)) in self.rows("SELECT id, digest FROM objects", order).0 {
                digests.entry(id).or_default().push(digest);
            }
        }
        digests
    }
}

struct Rebuild<'a> {
    old: Old,
    new: &'a Db,
    /// The sound modules, and their rows in the new index.
    objects: BTreeMap<Digest, ObjectId>,
    lost: BTreeSet<(String, u64)>,
}

impl Rebuild<'_> {
    /// Indexes each sound module in each pack.
    fn packs(&mut self, folder: &Folder) -> Result<()> {
        // Other processes remember packs by ID, so the new ones must be higher than any so far.
        let mut id = micros(now()) as i64;
        fs::create_dir_all(&folder.packs.folder)?;
        for entry in fs::read_dir(&folder.packs.folder)? {
            let Some(name) = entry?.file_name().to_str().and_then(pack::Name::of_file) else {
                continue;
            };
            let path = folder.packs.path(name);
            let bytes = map_owned(&path).in_file(&path)?;
            let sql = "SELECT digest, offset, len FROM objects WHERE pack = (SELECT id FROM packs WHERE name = ?)";
            let indexed =
                || self.old.0.as_ref()?.rows(sql, [name]).ok().filter(|rows| !rows.is_empty());
            let indexed = || {
                Some(
                    indexed()?
                        .into_iter()
                        .map(|(Hash(digest), at, len)| (digest, at, len))
                        .collect(),
                )
            };
            let Some(table): Option<Vec<_>> = pack::table(&bytes, name).ok().or_else(indexed)
            else {
                // Out of the way of a sweep, in case someone can make more of it.
                disk::rename(&path, &path.with_extension("damaged"))?;
                continue;
            };
            id += 1;
            self.new.run("INSERT INTO packs VALUES (?, ?, ?, 0, 0)", (id, name, bytes.len()))?;
            for (digest, offset, len) in table {
                let module = pack::slice(&bytes, offset, len)
                    .ok()
                    .and_then(|bytes| object::open_whole(bytes, digest));
                let Some(module) = module.filter(|_| !self.objects.contains_key(&digest)) else {
                    continue;
                };
                let origin = origin(
                    self.new,
                    (&module.header().dialect, object::producer(module.header())),
                )?;
                let row = (id, offset, len, Hash(digest), origin, module.is_compressed());
                self.objects.insert(
                    digest,
                    self.new.insert("INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)?,
                );
            }
        }
        self.new.run("UPDATE counters SET last_pack = ?", [id]).map(drop)
    }

    /// Carries over the rows that hold, and gives the names of recovered modules.
    fn names(&mut self, is_current: bool) -> Result<Vec<String>> {
        let digests = self.old.digests();
        let has_all_names = self.versions(&digests)? && is_current;
        self.tags_and_removals()?;
        self.entries(&digests)?;

        let unused = "FROM objects WHERE id NOT IN (SELECT object FROM versions UNION SELECT object FROM entries)";
        let mut recovered = Vec::new();
        if !has_all_names {
            for (id, Hash(digest)) in
                self.new.rows(&format!("SELECT id, digest {unused} ORDER BY digest"), [])?
            {
                let name = format!("{RECOVERED}{digest}");
                let sql = "SELECT coalesce(max(number), 0) + 1 FROM removed WHERE name = ?";
                let number = self.new.value(sql, [&name])?;
                Record { number, time: now().as_secs(), parent: NO_PARENT, digest }
                    .save(self.new, &name, id)?;
                recovered.push(name);
            }
        }
        self.new.run(&format!("DELETE {unused}"), [])?;
        self.new.run(
            "UPDATE packs SET dead = max(0, size - ?1 - (SELECT coalesce(sum(len + ?2), 0) FROM objects WHERE pack = packs.id))",
            [pack::HEADER_BYTES, pack::ROW_BYTES],
        )?;
        self.new.run("UPDATE counters SET cache_bytes = 1 << 60", [])?;
        if let Some(&counts) = self
            .old
            .rows::<(u64, u64, u64)>("SELECT hits, misses, saved FROM counters", ["1", "1"])
            .0
            .first()
        {
            self.new.run("UPDATE counters SET hits = ?, misses = ?, saved = ?", counts)?;
        }
        Ok(recovered)
    }

    /// True if every version was accounted for.
    fn versions(&mut self, digests: &HashMap<ObjectId, Vec<Digest>>) -> Result<bool> {
        let select = "SELECT name, number, object, time, seal, parent FROM versions";
        let (mut rows, mut is_whole) = self.old.rows::<(String, u64, ObjectId, _, i64, _)>(
            select,
            ["name, number DESC", "name DESC, number"],
        );
        // The other index of versions leads to rows that lie between two bad pages.
        let listed = "SELECT name, number FROM versions INDEXED BY versions_by_object";
        let mut expected: BTreeSet<(String, u64)> =
            self.old.rows(listed, ["object", "object DESC"]).0.into_iter().collect();
        for (name, number, ..) in &rows {
            expected.remove(&(name.clone(), *number));
        }
        let one = format!("{select} WHERE name = ? AND number = ?");
        rows.extend(
            expected.iter().filter_map(|(name, number)| {
                self.old.0.as_ref()?.row(&one, (name, number)).ok()?
            }),
        );

        let mut settled = BTreeSet::new();
        for (name, number, object, time, seal, parent) in rows {
            let records = digests.get(&object).into_iter().flatten().map(|&digest| Record {
                number,
                time,
                parent,
                digest,
            });
            let Some(record) = records.into_iter().find(|record| record.seal(&name) == seal) else {
                expected.insert((name, number));
                continue;
            };
            if !settled.insert((name.clone(), number)) {
                continue;
            }
            match self.objects.get(&record.digest) {
                Some(&id) => record.save(self.new, &name, id)?,
                None => {
                    reserve(self.new, &name, number, record.lineage(&name))?;
                    self.lost.insert((name, number));
                }
            }
        }
        for (name, number) in expected.difference(&settled) {
            is_whole = false;
            // A damaged number could be near the end of the range, and leave none to follow it.
            if *number < 1 << 32 {
                reserve(self.new, name, *number, NO_PARENT)?;
            }
            self.lost.insert((name.clone(), *number));
        }
        Ok(is_whole)
    }

    fn tags_and_removals(&self) -> Result<()> {
        let select = "SELECT name, tag, number, time, seal FROM tags";
        for (name, text, number, time, seal) in
            self.old.rows::<(String, _, _, _, i64)>(select, ["name, tag", "name DESC, tag DESC"]).0
        {
            let tag = Tag { text, number, time };
            if tag.seal(&name) == seal {
                tag.save(self.new, &name)?;
            }
        }
        let select = "SELECT name, number, lineage, seal FROM removed";
        for (name, number, lineage, seal) in self
            .old
            .rows::<(String, _, _, i64)>(select, ["name, number", "name DESC, number DESC"])
            .0
        {
            if removal_seal(&name, number, lineage) == seal {
                reserve(self.new, &name, number, lineage)?;
            }
        }
        Ok(())
    }

    fn entries(&self, digests: &HashMap<ObjectId, Vec<Digest>>) -> Result<()> {
        let select = "SELECT key, object, seal, cost, used FROM entries";
        for (Hash(key), object, seal, cost, used) in
            self.old.rows::<(_, ObjectId, i64, u64, u64)>(select, ["key", "key DESC"]).0
        {
            let mut sealed = digests
                .get(&object)
                .into_iter()
                .flatten()
                .filter(|&&digest| entries::seal(key, digest) == seal);
            if let Some(id) = sealed.find_map(|digest| self.objects.get(digest)) {
                self.new.run(
                    "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
                    (Hash(key), id, seal, cost, used),
                )?;
            }
        }
        Ok(())
    }
}
