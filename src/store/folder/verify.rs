//! Finding damage, and removing it.

use std::path::Path;

use foldhash::HashMap;

use super::incomplete::{Incomplete, Removed};
use super::index::{self, Db, Durability, Hash};
use super::objects::ObjectId;
use super::space::is_lost;
use super::versions::{ancestry, each_log, removal_checksum};
use super::wait::Patience;
use super::writer::Writer;
use super::{Folder, entries, members, tags, watermark};
use crate::error::{Error, ErrorKind, InFile, Place, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::store::object;
use crate::store::options::{Options, Progress};
use crate::store::pack::{self, Pack};
use crate::store::reports::{Damage, Verified};
use crate::store::sharing::map_all;

/// The damage in a store, as the index knows it.
#[derive(Default)]
struct Faults {
    report: Verified,
    packs: Vec<i64>,
    /// Each with the pack that it was in.
    objects: Vec<(ObjectId, i64)>,
    /// The place in the report of each of those, by its digest.
    places: HashMap<Digest, usize>,
}

/// What the index says of a pack.
struct PackRow {
    id: i64,
    name: pack::Name,
    size: u64,
    /// In the order of their offsets.
    objects: Vec<ObjectRow>,
}

struct ObjectRow {
    id: ObjectId,
    digest: Digest,
    offset: u64,
    len: u64,
    dialect: String,
    producer: Option<String>,
}

/// The first pack that was made after the one with this ID.
fn pack_after(db: &Db, last: i64) -> Result<Option<PackRow>> {
    let sql = "SELECT id, name, size FROM packs WHERE id > ? ORDER BY id";
    let Some((id, name, size)) = db.row(sql, [last])? else { return Ok(None) };
    let sql = "SELECT objects.id, digest, offset, len, dialect, producer
        FROM objects JOIN origins ON origins.id = origin WHERE pack = ? ORDER BY offset";
    let mut objects = Vec::new();
    for (id, Hash(digest), offset, len, dialect, producer) in db.rows(sql, [id])? {
        objects.push(ObjectRow { id, digest, offset, len, dialect, producer });
    }
    Ok(Some(PackRow { id, name, size, objects }))
}

impl Folder {
    pub fn verify(&self, options: &Options) -> Result<Verified> {
        if let Some(cause) = self.index_damage()? {
            return Ok(Verified { damage: vec![cause.into()], ..Verified::default() });
        }
        let Faults { mut report, places, .. } = self.check_packs(options)?;
        match self.incomplete_versions(&places.keys().copied().collect()) {
            Ok(incomplete) => {
                for incomplete in incomplete {
                    let place = places.get(&incomplete.fault.digest);
                    add_incomplete(&mut report, incomplete, place.copied());
                }
            }
            Err(cause) if index::is_index_damage(&cause) => report.damage.push(cause.into()),
            Err(error) => return Err(error),
        }
        Ok(report)
    }

    pub fn repair(&self, options: &Options) -> Result<Verified> {
        let mut report = self.verify(options)?;
        if report.damage.is_empty() {
            // This rewrites no pack, but sweeps up what killed writers have left.
            self.write(Durability::Synced, |writer| writer.rewrite(&[]))?;
            return Ok(report);
        }
        // Even for a bad module, since the fault may be in what the index says of it.
        let (mut losses, aside) = self.rebuild_index().in_file(&self.root)?;
        report.old_index = Some(aside.folder);
        // A folder goes only at the end, and is then reported with the damage that was found in it.
        let mut places = HashMap::default();
        for (place, damage) in report.damage.iter_mut().enumerate() {
            places.extend(damage.versions.iter().map(|version| (version.clone(), place)));
            // Report only what was really lost, and each loss once.
            damage.versions.retain(|version| losses.versions.remove(version));
            damage.entries = damage.entries.min(losses.entries);
            losses.entries -= damage.entries;
        }
        report.damage[0].versions.extend(losses.versions);
        report.damage[0].entries += losses.entries;
        report.lost_tags = losses.tags;
        report.unlisted = losses.unlisted.map(str::to_owned);
        report.spared = losses.spared;
        report.recovered = losses.recovered;
        loop {
            let faults = self.check_packs(options)?;
            report.modules = faults.report.modules;
            // Another writer may have carried a damaged object off to a new pack meanwhile.
            let is_done = self.write(Durability::Synced, |writer| writer.excise(&faults))?;
            let more = faults.report.damage.into_iter();
            report.damage.extend(more.filter(|damage| !damage.versions.is_empty()));
            if is_done {
                break;
            }
        }
        for Removed { incomplete, tags, remnant } in self.remove_incomplete()? {
            report.lost_tags.extend(tags.into_iter().map(|tag| (incomplete.name.clone(), tag)));
            report.remnants.extend(remnant);
            let place = places.get(&(incomplete.name.clone(), incomplete.number));
            add_incomplete(&mut report, incomplete, place.copied());
        }
        Ok(report)
    }

    /// For changes that would make lasting what damage only hides.
    pub fn require_sound_index(&self) -> Result<()> {
        self.index_damage()?.map_or(Ok(()), Err)
    }

    fn index_damage(&self) -> Result<Option<Error>> {
        // Not a pooled connection, which would check its own memory of the file.
        let check = || {
            let mark = watermark::read(&self.root);
            let db = Db::open(&self.root.join(index::FILE), &self.locks.waits, Patience::Required)?;
            db.run("BEGIN", [])?;
            check_index(&db)?;
            watermark::check(&db, mark)
        };
        match check().in_file(self.root.join(index::FILE)) {
            Err(error) if error.kind() == ErrorKind::Malformed => Ok(Some(error)),
            result => result.map(|()| None),
        }
    }

    /// Takes packs in the order of their making, so that an object that moves is met again.
    fn check_packs(&self, options: &Options) -> Result<Faults> {
        let total =
            self.read(|db| db.value("SELECT coalesce(sum(size - dead), 0) FROM packs", []))?;
        let progress = options.progress(total);
        let mut faults = Faults::default();
        let mut last = 0;
        while let Some(pack) = self.read(|db| pack_after(db, last))? {
            last = pack.id;
            let found_before = faults.report.damage.len();
            self.check_pack(&pack, options, &progress, &mut faults)?;
            if faults.report.damage.len() > found_before {
                faults.packs.push(pack.id);
            }
        }
        Ok(faults)
    }

    fn check_pack(
        &self,
        pack: &PackRow,
        options: &Options,
        progress: &Progress<'_>,
        faults: &mut Faults,
    ) -> Result<()> {
        let path = self.packs.path(pack.name);
        let missing = || Error::malformed("the pack is missing").in_file(&path);
        let bytes = match self.packs.open(&path) {
            Ok(bytes) => Some(bytes),
            Err(error) if !is_lost(error.kind()) => return Err(error),
            Err(_) if self.has_been_retired(pack.id)? => return Ok(()),
            Err(_) => None,
        };
        let causes = map_all(&pack.objects, |object| {
            progress.add(object.len);
            let Some(bytes) = &bytes else { return Ok(Some(missing())) };
            let error = check_object(bytes, object, options).err();
            Ok(error.map(|error| locate(error, &path, object.offset)))
        })?;
        let are_objects_sound = causes.iter().all(Option::is_none);
        for (object, cause) in pack.objects.iter().zip(causes) {
            let Some(cause) = cause else {
                faults.report.modules += 1;
                continue;
            };
            faults.objects.push((object.id, pack.id));
            faults.places.insert(object.digest, faults.report.damage.len());
            faults.report.damage.push(self.read(|db| spoiled(db, object.id, cause))?);
        }
        if are_objects_sound {
            let rest = bytes.ok_or_else(missing).and_then(|bytes| check_rest(&bytes, pack));
            faults.report.damage.extend(rest.in_file(&path).err().map(Damage::from));
        }
        Ok(())
    }

    fn has_been_retired(&self, pack: i64) -> Result<bool> {
        self.read(|db| db.value("SELECT count(*) = 0 FROM packs WHERE id = ?", [pack]))
    }
}

/// Lists a folder version with the damage at `place`, or else as damage of its own.
fn add_incomplete(report: &mut Verified, incomplete: Incomplete, place: Option<usize>) {
    let place = place.unwrap_or_else(|| {
        report.damage.push(incomplete.error().into());
        report.damage.len() - 1
    });
    let versions = &mut report.damage[place].versions;
    let version = (incomplete.name, incomplete.number);
    if !versions.contains(&version) {
        versions.push(version);
    }
}

/// Turns an error in a module into one at its place in the pack.
fn locate(error: Error, pack: &Path, start: u64) -> Error {
    let within = if let Some(Place::Offset(offset)) = error.place() { offset } else { 0 };
    Error::malformed(error.message())
        .in_file(pack)
        .at(Place::Offset(start + within))
        .caused_by(error)
}

fn spoiled(db: &Db, object: ObjectId, cause: Error) -> Result<Damage> {
    let versions =
        db.rows("SELECT name, number FROM versions WHERE object = ? ORDER BY 1, 2", [object])?;
    let entries = db.value("SELECT count(*) FROM entries WHERE object = ?", [object])?;
    Ok(Damage { cause, versions, entries })
}

fn check_object(pack: &Pack, row: &ObjectRow, options: &Options) -> Result<()> {
    let ObjectRow { digest, offset, len, dialect, producer, .. } = row;
    let module = Module::from_storage(Storage::Memory(pack.irm(*offset, *len)?), None)?;
    let header = module.header();
    if module.digest()? != *digest
        || header.dialect != *dialect
        || object::producer(header) != producer.as_deref()
    {
        return Err(Error::malformed("this is not the module that the index says"));
    }
    options.registry.verify(&module)
}

/// Checks all of a pack but its live objects.
fn check_rest(opened: &Pack, row: &PackRow) -> Result<()> {
    let (bytes, size) = (&opened.bytes, row.size);
    if bytes.len() as u64 != size {
        return Err(Error::malformed(format_args!("the pack should have {size} bytes")));
    }
    for (digest, offset, len) in pack::table(bytes, row.name)? {
        let is_dead = row.objects.binary_search_by_key(&offset, |live| live.offset).is_err();
        if is_dead && object::open_whole(opened.irm(offset, len)?, digest).is_none() {
            let error = Error::malformed("a module that is no longer used is damaged");
            return Err(error.at(Place::Offset(offset)));
        }
    }
    Ok(())
}

fn check_index(db: &Db) -> Result<()> {
    check_structure(db)?;
    check_packs_and_objects(db)?;
    check_names(db)?;
    check_entries(db)
}

fn check_structure(db: &Db) -> Result<()> {
    let was_read_only = db.is_read_only()?;
    let finding: String = db.value("PRAGMA integrity_check(1)", [])?;
    if db.is_read_only()? != was_read_only {
        return Err(index::damaged("in its header"));
    }
    if finding != "ok" {
        return Err(index::damaged(finding.lines().last().unwrap_or_default()));
    }
    if !db.has_the_schema()? {
        return Err(index::damaged("its tables are not a store's"));
    }
    Ok(())
}

fn check_packs_and_objects(db: &Db) -> Result<()> {
    let strays = "SELECT EXISTS (SELECT 1 FROM objects WHERE pack NOT IN (SELECT id FROM packs)
            OR origin NOT IN (SELECT id FROM origins) OR offset < 0 OR len < 0)
        OR EXISTS (SELECT 1 FROM packs WHERE id > (SELECT last_pack FROM counters) OR dead NOT BETWEEN 0 AND size)
        OR EXISTS (SELECT 1 FROM packs WHERE dead + ?1
            + (SELECT coalesce(sum(len + ?2), 0) FROM objects WHERE pack = packs.id) < size)
        OR (SELECT count(*) FROM counters WHERE min(cache_bytes, hits, misses, saved) >= 0) != 1";
    if db.value(strays, [pack::HEADER_BYTES, pack::ROW_BYTES])? {
        return Err(index::damaged("its tables disagree"));
    }
    // Reading the rows checks the type and the range of each value.
    db.rows::<(pack::Name, u64, u64, bool)>("SELECT name, size, dead, synced FROM packs", [])?;
    db.each(
        "SELECT digest, offset, len, compacted FROM objects",
        |_: (Hash<Digest>, u64, u64, bool)| Ok(()),
    )
}

/// Reading a row checks its checksum.
fn check_names(db: &Db) -> Result<()> {
    each_log(db, |_| Ok(()))?;
    ancestry::check_all(db)?;
    let sql =
        "SELECT EXISTS (SELECT name, number FROM latest EXCEPT SELECT name, number FROM versions)";
    if ancestry::or_empty(db, db.value(sql, []))? {
        return Err(index::damaged("in the latest version of a name"));
    }
    db.each("SELECT DISTINCT name FROM tags", |(name,): (String,)| {
        tags::tags(db, &name).map(drop)
    })?;
    db.each(
        "SELECT name, number, lineage, seal FROM removed",
        |(name, number, lineage, checksum): (String, _, _, i64)| {
            require(removal_checksum(&name, number, lineage) == checksum, "in a removed version")
        },
    )
}

fn check_entries(db: &Db) -> Result<()> {
    let sql = "SELECT key, digest, seal, cost, used FROM entries LEFT JOIN objects ON id = object";
    db.each(sql, |(Hash(key), Hash(digest), checksum, _, _): (_, _, i64, u64, u64)| {
        require(entries::checksum(key, digest) == checksum, "in a cache entry")
    })
}

fn require(is_sound: bool, place: &str) -> Result<()> {
    if is_sound { Ok(()) } else { Err(index::damaged(place)) }
}

impl Writer<'_> {
    /// Removes damaged objects and all that uses them. False if one is no longer where it was found.
    fn excise(&mut self, faults: &Faults) -> Result<bool> {
        let mut is_done = true;
        for &(object, pack) in &faults.objects {
            if self.db.row("SELECT pack FROM objects WHERE id = ?", [object])? != Some((pack,)) {
                is_done = false;
                continue;
            }
            self.db.run("DELETE FROM entries WHERE object = ?", [object])?;
            let sql = "SELECT name, number FROM versions WHERE object = ?";
            for (name, number) in self.db.rows::<(String, u64)>(sql, [object])? {
                self.remove_version(&name, number)?;
            }
            members::unmark(self.db, object)?;
            self.release(object)?;
        }
        faults.packs.iter().for_each(|&pack| self.folder.packs.unmap(pack));
        self.rewrite(&faults.packs)?;
        Ok(is_done)
    }
}
