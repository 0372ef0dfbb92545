//! The rows of versions, and of versions that are gone.

use crate::error::Result;
use crate::module::Digest;
use crate::store::folder::index::{self, Db, Hash};
use crate::store::folder::objects::ObjectId;
use crate::store::version::{self, Lineage, Version, short_hash};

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
    /// SQLite does not notice a changed byte, so this is what stops a damaged row from naming the wrong module.
    #[inline]
    pub fn checksum(&self, name: &str) -> i64 {
        let numbers = [self.number, self.time].map(u64::to_le_bytes);
        let parts =
            [self.digest.as_bytes(), &self.parent[..], numbers.as_flattened(), name.as_bytes()];
        i64::from_le_bytes(short_hash(&parts))
    }

    pub fn lineage(&self, name: &str) -> Lineage {
        version::lineage(name, self.parent, self.digest)
    }

    pub fn save(&self, db: &Db, name: &str, object: ObjectId) -> Result<()> {
        let row = (name, self.number, object, self.time, self.checksum(name), self.parent);
        db.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }
}

/// A version's record, with what the index says of its module.
pub struct Stored {
    pub record: Record,
    pub dialect: String,
    pub producer: Option<String>,
}

/// A version's number, time, checksum and parent, and its module's digest, dialect and producer.
pub type Row = (u64, u64, i64, Lineage, Hash<Digest>, String, Option<String>);

impl Stored {
    pub fn checked(name: &str, row: Row) -> Result<Self> {
        let (number, time, checksum, parent, Hash(digest), dialect, producer) = row;
        let record = Record { number, time, parent, digest };
        if record.checksum(name) != checksum {
            return Err(index::damaged(format_args!("in a version of {name:?}")));
        }
        Ok(Self { record, dialect, producer })
    }

    /// With no tags.
    pub fn into_version(self, name: &str) -> Version {
        let Record { number, digest, time, .. } = self.record;
        let mut version = Version::new(name.to_owned(), number, digest, time, self.dialect);
        version.producer = self.producer;
        version
    }
}

/// The versions of `name`, in the order of their numbers.
pub fn by_number(db: &Db, name: &str) -> Result<Vec<Stored>> {
    let sql = "SELECT number, time, seal, parent, digest, dialect, producer FROM versions
        LEFT JOIN objects ON objects.id = object LEFT JOIN origins ON origins.id = origin
        WHERE name = ? ORDER BY number DESC";
    db.rows(sql, [name])?.into_iter().rev().map(|row| Stored::checked(name, row)).collect()
}

/// Some of the names from `first` on. None means that there are no more.
pub fn names_from(db: &Db, first: &str) -> Result<Vec<String>> {
    page_of_names(db, "SELECT DISTINCT name FROM versions WHERE name >= ? ORDER BY name", first)
}

/// The first names that `sql` gives from `first` on.
pub fn page_of_names(db: &Db, sql: &str, first: &str) -> Result<Vec<String>> {
    let names: Vec<String> =
        db.first_rows(sql, [first], PAGE_NAMES)?.into_iter().map(|(name,)| name).collect();
    // Otherwise a caller that goes on from the last name might never end.
    if !names.is_sorted() || names.iter().any(|name| name.as_str() < first) {
        return Err(index::damaged("its names are out of order"));
    }
    Ok(names)
}

/// Visits every name that has a version. `visit` may change the index.
pub fn each_name(db: &Db, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut names = names_from(db, "")?;
    while let Some(last) = names.last() {
        names.iter().try_for_each(|name| visit(name))?;
        names = names_from(db, &format!("{last}\0"))?;
    }
    Ok(())
}

/// The number and the lineage of each version of `name` that was removed or has yet to arrive.
pub fn reserved(db: &Db, name: &str) -> Result<Vec<(u64, Lineage)>> {
    let check = |(number, lineage, checksum): (_, _, i64)| {
        if removal_checksum(name, number, lineage) != checksum {
            return Err(index::damaged(format_args!("in a removed version of {name:?}")));
        }
        Ok((number, lineage))
    };
    let sql = "SELECT number, lineage, seal FROM removed WHERE name = ? ORDER BY number";
    db.rows(sql, [name])?.into_iter().map(check).collect()
}

/// Keeps a number for a version that is not in the store.
pub fn reserve(db: &Db, name: &str, number: u64, lineage: Lineage) -> Result<()> {
    let row = (name, number, lineage, removal_checksum(name, number, lineage));
    db.run("INSERT OR REPLACE INTO removed VALUES (?, ?, ?, ?)", row).map(drop)
}

pub fn removal_checksum(name: &str, number: u64, lineage: Lineage) -> i64 {
    i64::from_le_bytes(short_hash(&[&lineage, &number.to_le_bytes(), name.as_bytes()]))
}
