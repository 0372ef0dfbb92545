//! Named versions in the index.

use super::Folder;
use super::index::{self, Db, Hash};
use super::tags::tags;
use super::writer::{ObjectId, Writer};
use crate::error::Result;
use crate::module::Digest;
use crate::store::object::Object;
use crate::store::version::{self, Lineage, NO_PARENT, short_hash};
use crate::store::{Put, Select, Version};

/// How many names are listed at a time.
const PAGE_NAMES: usize = 256;

/// What the index records of a version, apart from its name.
#[derive(Clone, Copy)]
pub(in crate::store) struct Record {
    pub number: u64,
    /// Seconds since 1970.
    pub time: u64,
    pub parent: Lineage,
    pub digest: Digest,
}

impl Record {
    /// SQLite has no checksums, so this is what stops a damaged row from naming the wrong module.
    #[inline]
    pub(super) fn seal(&self, name: &str) -> i64 {
        let numbers = [self.number, self.time].map(u64::to_le_bytes);
        let parts =
            [self.digest.as_bytes(), &self.parent[..], numbers.as_flattened(), name.as_bytes()];
        i64::from_le_bytes(short_hash(&parts))
    }

    pub fn lineage(&self, name: &str) -> Lineage {
        version::lineage(name, self.parent, self.digest)
    }

    pub(super) fn save(&self, db: &Db, name: &str, object: ObjectId) -> Result<()> {
        let row = (name, self.number, object, self.time, self.seal(name), self.parent);
        db.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    fn into_version(self, name: &str, dialect: String, producer: Option<String>) -> Version {
        let (Self { number, digest, .. }, time) = (self, version::time_at(self.time));
        Version { name: name.to_owned(), number, digest, time, dialect, producer, tags: Vec::new() }
    }
}

/// Up to `limit` versions of `name`, newest first, each with its dialect and producer.
pub(super) fn records(
    db: &Db,
    name: &str,
    limit: usize,
) -> Result<Vec<(Record, String, Option<String>)>> {
    let sql = "SELECT number, time, seal, parent, digest, dialect, producer FROM versions
        LEFT JOIN objects ON objects.id = object LEFT JOIN origins ON origins.id = origin
        WHERE name = ? ORDER BY number DESC";
    let check =
        |(number, time, seal, parent, Hash(digest), dialect, producer): (_, _, i64, _, _, _, _)| {
            let record = Record { number, time, parent, digest };
            match record.seal(name) == seal {
                true => Ok((record, dialect, producer)),
                false => Err(index::damaged(format_args!("in a version of {name:?}"))),
            }
        };
    db.first_rows(sql, [name], limit)?.into_iter().map(check).collect()
}

/// The versions of `name`, oldest first.
pub(super) fn log(db: &Db, name: &str) -> Result<Vec<Version>> {
    newest(db, name, usize::MAX)
}

fn newest(db: &Db, name: &str, limit: usize) -> Result<Vec<Version>> {
    let records = records(db, name, limit)?.into_iter().rev();
    let mut versions: Vec<_> = records
        .map(|(record, dialect, producer)| record.into_version(name, dialect, producer))
        .collect();
    for tag in tags(db, name)? {
        if let Ok(index) = versions.binary_search_by_key(&tag.number, |version| version.number) {
            versions[index].tags.push(tag.text);
        }
    }
    Ok(versions)
}

/// Some of the names from `first` on. None means that there are no more.
pub(super) fn names_from(db: &Db, first: &str) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT name FROM versions WHERE name >= ? ORDER BY name";
    let names: Vec<String> =
        db.first_rows(sql, [first], PAGE_NAMES)?.into_iter().map(|(name,)| name).collect();
    // Otherwise a caller that goes on from the last name might never end.
    match names.iter().all(|name| name.as_str() >= first) && names.is_sorted() {
        true => Ok(names),
        false => Err(index::damaged("its names are out of order")),
    }
}

/// Visits the log of every name.
pub(super) fn each_log(db: &Db, mut visit: impl FnMut(Vec<Version>) -> Result<()>) -> Result<()> {
    let mut names = names_from(db, "")?;
    while let Some(last) = names.last() {
        names.iter().try_for_each(|name| visit(log(db, name)?))?;
        names = names_from(db, &format!("{last}\0"))?;
    }
    Ok(())
}

impl Folder {
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        self.read(|db| log(db, name))
    }

    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        let listed = |db: &Db, name: &str| {
            let log = Some(log(db, name)?).filter(|log| !log.is_empty());
            log.ok_or_else(|| index::damaged("its names are out of order"))
        };
        self.read(|db| names_from(db, first)?.iter().map(|name| listed(db, name)).collect())
    }
}

impl Writer<'_> {
    /// Makes an object the latest version of `name`, unless it is that already.
    pub fn put(&self, name: &str, object: &Object, id: ObjectId) -> Result<Put> {
        let latest = records(self.db, name, 1)?.pop().map(|(record, ..)| record);
        if latest.is_some_and(|latest| latest.digest == object.digest) {
            return Ok(Put { version: newest(self.db, name, 1)?.remove(0), is_new: false });
        }
        let (last, parent) = self.tip(name, latest)?;
        let time = version::now().as_secs();
        let record = Record { number: last + 1, time, parent, digest: object.digest };
        record.save(self.db, name, id)?;
        let version = record.into_version(name, object.dialect.clone(), object.producer.clone());
        Ok(Put { version, is_new: true })
    }

    /// The number and the lineage of the last version that `name` was given, even if it is gone.
    pub(super) fn tip(&self, name: &str, latest: Option<Record>) -> Result<(u64, Lineage)> {
        let sql = "SELECT number, lineage FROM removed WHERE name = ? ORDER BY number DESC";
        let latest = latest.map(|latest| (latest.number, latest.lineage(name)));
        Ok(latest.max(self.db.row(sql, [name])?).unwrap_or((0, NO_PARENT)))
    }

    pub fn remove(&self, name: &str, select: Option<Select<'_>>) -> Result<Vec<Version>> {
        let mut versions = log(self.db, name)?;
        let one = select.unwrap_or_default().among(name, &versions)?.number;
        versions.retain(|version| select.is_none() || version.number == one);
        versions.iter().try_for_each(|version| self.remove_version(name, version.number))?;
        Ok(versions)
    }

    /// Keeps the number from being used again, and the place in case a pull restores the version.
    pub(super) fn remove_version(&self, name: &str, number: u64) -> Result<()> {
        let sql = "SELECT object, parent, digest FROM versions JOIN objects ON id = object
            WHERE name = ? AND number = ?";
        let Some((object, parent, Hash(digest))) = self.db.row(sql, (name, number))? else {
            return Ok(());
        };
        self.db.run("DELETE FROM versions WHERE name = ? AND number = ?", (name, number))?;
        self.db.run("DELETE FROM tags WHERE name = ? AND number = ?", (name, number))?;
        reserve(self.db, name, number, version::lineage(name, parent, digest))?;
        self.release(object)
    }
}

pub(super) fn reserve(db: &Db, name: &str, number: u64, lineage: Lineage) -> Result<()> {
    let row = (name, number, lineage, removal_seal(name, number, lineage));
    db.run("INSERT OR REPLACE INTO removed VALUES (?, ?, ?, ?)", row).map(drop)
}

pub(super) fn removal_seal(name: &str, number: u64, lineage: Lineage) -> i64 {
    i64::from_le_bytes(short_hash(&[&lineage, &number.to_le_bytes(), name.as_bytes()]))
}
