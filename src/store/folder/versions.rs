//! Named versions in the index.

use super::Folder;
use super::index::{self, Db, Hash};
use super::packs::Location;
use super::writer::{ObjectId, Writer};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::store::object::Object;
use crate::store::version::{self, Lineage, NO_PARENT, short_hash};
use crate::store::{Put, Select, Version};

/// SQLite has no checksums, so this is what stops a damaged row from naming the wrong module.
#[inline]
pub(super) fn seal(name: &str, number: u64, time: u64, digest: Digest) -> i64 {
    let (number, time) = (number.to_le_bytes(), time.to_le_bytes());
    i64::from_le_bytes(short_hash(&[digest.as_bytes(), &number, &time, name.as_bytes()]))
}

pub(super) fn tag_seal(name: &str, tag: &str, number: u64, time: u64) -> i64 {
    let numbers = [number, time, name.len() as u64].map(u64::to_le_bytes);
    i64::from_le_bytes(short_hash(&[numbers.as_flattened(), name.as_bytes(), tag.as_bytes()]))
}

/// Enough of a version's row to open it and to check that it is the one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Found {
    number: u64,
    time: u64,
    seal: i64,
    at: Location,
}

#[inline]
fn find(db: &Db, name: &str, select: Select<'_>) -> Result<Found> {
    macro_rules! versions_where {
        ($condition:literal) => {
            concat!(
                "SELECT number,time,seal,pack,offset,len FROM versions ",
                "LEFT JOIN objects ON id=object WHERE name=?",
                $condition
            )
        };
    }
    let numbered = |number: u64| db.row(versions_where!(" AND number=?"), (name, number));
    let row = match select {
        Select::Latest => db.row(versions_where!(" ORDER BY number DESC"), [name])?,
        Select::Number(number) if i64::try_from(number).is_ok() => numbered(number)?,
        _ => None,
    };
    let row = match row {
        Some(row) => Some(row),
        None => numbered(select.among(name, &log(db, name)?)?.number)?,
    };
    let (number, time, seal, pack, offset, len) = row.ok_or_else(|| version::no_such_name(name))?;
    Ok(Found { number, time, seal, at: Location { pack, offset, len } })
}

/// The versions of `name`, oldest first.
pub(super) fn log(db: &Db, name: &str) -> Result<Vec<Version>> {
    let sql = "SELECT number, time, seal, digest, dialect, producer FROM versions
        LEFT JOIN objects ON objects.id = object LEFT JOIN origins ON origins.id = origin
        WHERE name = ? ORDER BY number";
    let mut versions = Vec::new();
    for (number, time, stated, Hash(digest), dialect, producer) in
        db.rows::<(_, _, i64, _, _, _)>(sql, [name])?
    {
        if seal(name, number, time, digest) != stated {
            return Err(index::damaged(format_args!("in a version of {name:?}")));
        }
        let (name, time) = (name.to_owned(), version::time_at(time));
        versions.push(Version { name, number, digest, time, dialect, producer, tags: Vec::new() });
    }
    for (tag, number, _) in tags(db, name)? {
        if let Ok(index) = versions.binary_search_by_key(&number, |version| version.number) {
            versions[index].tags.push(tag);
        }
    }
    Ok(versions)
}

/// Each tag of `name`, with the number of its version and the time at which it was set.
pub(super) fn tags(db: &Db, name: &str) -> Result<Vec<(String, u64, u64)>> {
    let check = |(tag, number, time, stated): (String, u64, u64, i64)| {
        let is_sound = tag_seal(name, &tag, number, time) == stated;
        is_sound
            .then_some((tag, number, time))
            .ok_or_else(|| index::damaged(format_args!("in a tag of {name:?}")))
    };
    let sql = "SELECT tag, number, time, seal FROM tags WHERE name = ? ORDER BY tag";
    db.rows(sql, [name])?.into_iter().map(check).collect()
}

impl Folder {
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let mut failed = None;
        loop {
            let db = self.pool.take().in_file(&self.root)?;
            let found = find(&db, name, select)?;
            match self.open_version(&db, name, found) {
                // A writer may have moved the module since it was looked up.
                Err(_) if failed.replace(found) != Some(found) => self.packs.unmap(found.at.pack),
                result => return result,
            }
        }
    }

    #[inline]
    fn open_version(&self, db: &Db, name: &str, found: Found) -> Result<Module> {
        let origin = || format!("store:{}@{}", name.escape_debug(), found.number);
        let bytes = self.packs.read(db, found.at).map_err(|error| match error.kind() {
            ErrorKind::Io(_) => error.context(format_args!("cannot read {}", origin())),
            _ => Error::malformed(error.message()).in_file(origin()),
        })?;
        let module = Module::from_storage(Storage::Memory(bytes), Some(origin()))?;
        match seal(name, found.number, found.time, module.digest()?) == found.seal {
            true => Ok(module),
            false => Err(index::damaged("it points at another module").in_file(origin())),
        }
    }

    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        let versions = self.read(|db| log(db, name))?;
        if versions.is_empty() { Err(version::no_such_name(name)) } else { Ok(versions) }
    }
}

impl Writer<'_> {
    /// Makes an object the latest version of `name`, unless it is that already.
    pub fn put(&self, name: &str, object: &Object, id: ObjectId) -> Result<Put> {
        let latest = self.latest(name)?;
        if latest.is_some_and(|(_, digest, _)| digest == object.digest) {
            let version = log(self.db, name)?.pop().expect("the name has a version");
            return Ok(Put { version, is_new: false });
        }
        let number = self.next_number(name, latest.map(|(number, ..)| number))?;
        let (time, parent) =
            (version::now().as_secs(), latest.map_or(NO_PARENT, |latest| latest.2));
        self.add_version(name, number, time, parent, (id, object.digest))?;
        let version = Version {
            name: name.to_owned(),
            number,
            digest: object.digest,
            time: version::time_at(time),
            dialect: object.dialect.clone(),
            producer: object.producer.clone(),
            tags: Vec::new(),
        };
        Ok(Put { version, is_new: true })
    }

    /// The number, digest and lineage of the latest version.
    pub(super) fn latest(&self, name: &str) -> Result<Option<(u64, Digest, Lineage)>> {
        let sql = "SELECT number, digest, parent FROM versions LEFT JOIN objects ON id = object
            WHERE name = ? ORDER BY number DESC";
        let row = self.db.row(sql, [name])?;
        Ok(row.map(|(number, Hash(digest), parent)| {
            (number, digest, version::lineage(name, parent, digest))
        }))
    }

    pub(super) fn next_number(&self, name: &str, latest: Option<u64>) -> Result<u64> {
        let removed: Option<u64> =
            self.db.value("SELECT max(number) FROM removed WHERE name = ?", [name])?;
        Ok(latest.max(removed).unwrap_or(0) + 1)
    }

    pub(super) fn add_version(
        &self,
        name: &str,
        number: u64,
        time: u64,
        parent: Lineage,
        (id, digest): (ObjectId, Digest),
    ) -> Result<()> {
        let row = (name, number, id, time, seal(name, number, time, digest), parent);
        self.db.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }
}
