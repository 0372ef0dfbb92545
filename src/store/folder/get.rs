//! Opening a named version.

use bytes::Bytes;

use super::Folder;
use super::index::{self, Db, Pooled};
use super::packs::Location;
use super::versions::{Record, log};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::Module;
use crate::store::Select;
use crate::store::version::{self, Lineage};

/// Enough of a version's row to open it and to check that it is the one.
#[derive(Clone, Copy)]
struct Found {
    number: u64,
    time: u64,
    seal: i64,
    parent: Lineage,
    at: Location,
}

/// One read transaction.
pub(in crate::store) struct Snapshot<'a> {
    folder: &'a Folder,
    db: Pooled<'a>,
}

impl Folder {
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let find = |db: &Db| self.find(db, name, select).map(|found| Some((found.at, found)));
        let module = self.follow(find, |bytes, found| found.open(name, bytes))?;
        module.ok_or_else(|| version::no_such_name(name))
    }

    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        let begin = || -> Result<_> {
            let db = self.pool.take()?;
            db.run("BEGIN", [])?;
            // SQLite picks the moment at the first read.
            db.value::<i64>("SELECT last_pack FROM counters", [])?;
            Ok(Snapshot { folder: self, db })
        };
        begin().in_file(&self.root)
    }

    #[inline]
    fn find(&self, db: &Db, name: &str, select: Select<'_>) -> Result<Found> {
        macro_rules! versions_where {
            ($condition:literal) => {
                concat!(
                    "SELECT number,time,seal,parent,pack,offset,len FROM versions ",
                    "LEFT JOIN objects ON id=object WHERE name=?",
                    $condition
                )
            };
        }
        let numbered = |number: u64| db.row(versions_where!(" AND number=?"), (name, number));
        let row = match select {
            Select::Latest => db.row(versions_where!(" ORDER BY number DESC"), [name]),
            Select::Number(number) if i64::try_from(number).is_ok() => numbered(number),
            _ => Ok(None),
        };
        let row = match row.in_file(&self.root)? {
            None => {
                let versions = log(db, name).in_file(&self.root)?;
                numbered(select.among(name, &versions)?.number).in_file(&self.root)?
            }
            row => row,
        };
        let (number, time, seal, parent, pack, offset, len) =
            row.ok_or_else(|| version::no_such_name(name))?;
        Ok(Found { number, time, seal, parent, at: Location { pack, offset, len } })
    }
}

impl Found {
    /// `bytes` is what came of reading at its location.
    #[inline]
    fn open(self, name: &str, bytes: Result<Bytes>) -> Result<Module> {
        let Self { number, time, seal, parent, .. } = self;
        let origin = || version::reference(name, number);
        let bytes = bytes.map_err(|error| match error.kind() {
            ErrorKind::Io(_) => error.context(format_args!("cannot read {}", origin())),
            _ => Error::malformed(error.message()).in_file(origin()),
        })?;
        let module = Module::from_storage(Storage::Memory(bytes), Some(origin()))?;
        match (Record { number, time, parent, digest: module.digest()? }).seal(name) == seal {
            true => Ok(module),
            false => Err(index::damaged("it points at another module").in_file(origin())),
        }
    }
}

impl Snapshot<'_> {
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let found = self.folder.find(&self.db, name, select)?;
        // The pack may have been merged away. A number is never reused, so it still means this version.
        let moved = |_| self.folder.get(name, Select::Number(found.number));
        found.open(name, self.folder.packs.read(&self.db, found.at)).or_else(moved)
    }
}
