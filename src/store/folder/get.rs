//! Opening a named version.

use bytes::Bytes;
use foldhash::HashMap;

use super::index::{self, Db};
use super::packs::Location;
use super::pool::Pooled;
use super::versions::ancestry::{self, Ancestry};
use super::versions::{Record, log, logs_from};
use super::wait::Patience;
use super::{Folder, members, objects};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::store::object;
use crate::store::pack::Pack;
use crate::store::version::{self, Lineage, Select, Version};

/// Enough of a version's row to open it and to check that it is the one.
#[derive(Clone, Copy)]
struct Found {
    number: u64,
    time: u64,
    checksum: i64,
    parent: Lineage,
    at: Location,
}

/// The number, time, checksum and parent of a [`Found`], and its pack, offset and length.
type FoundRow = (u64, u64, i64, Lineage, i64, u64, u64);

/// One read transaction.
pub(in crate::store) struct Snapshot<'a> {
    folder: &'a Folder,
    db: Pooled<'a>,
    /// Packs that stay readable even if their files are deleted.
    held: HashMap<i64, Pack>,
}

impl Folder {
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let find = |db: &Db| self.find(db, name, select).map(|found| Some((found.at, found)));
        let module =
            self.follow(Patience::Required, find, |bytes, found| found.open(name, bytes))?;
        module.ok_or_else(|| version::no_such_name(name))
    }

    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        let begin = || -> Result<_> {
            let db = self.pool.take()?;
            db.run("BEGIN", [])?;
            // SQLite picks the moment at the first read.
            db.value::<i64>("SELECT last_pack FROM counters", [])?;
            Ok(Snapshot { folder: self, db, held: HashMap::default() })
        };
        begin().in_file(&self.root)
    }

    /// A snapshot that holds every pack from the start.
    pub fn lasting_snapshot(&self) -> Result<Snapshot<'_>> {
        /// A pack that is missing every time is damage, and fails only the gets that need it.
        const ATTEMPTS: usize = 8;
        for _ in 1..ATTEMPTS {
            let mut snapshot = self.snapshot()?;
            if snapshot.hold_packs().in_file(&self.root)? {
                return Ok(snapshot);
            }
        }
        self.snapshot()
    }

    #[inline]
    fn find(&self, db: &Db, name: &str, select: Select<'_>) -> Result<Found> {
        macro_rules! found_in {
            ($table:literal, $condition:literal) => {
                concat!(
                    "SELECT number,time,seal,parent,pack,offset,len FROM ",
                    $table,
                    " LEFT JOIN objects ON id=object WHERE ",
                    $condition
                )
            };
        }
        // In a damaged page, SQLite's search can end at another version, whose checksum is good.
        let numbered = |number: u64| {
            let sql = found_in!("versions", "name=? AND number=?");
            match db.row::<FoundRow>(sql, (name, number))? {
                Some((found, ..)) if found != number => {
                    Err(index::damaged("it finds another version"))
                }
                row => Ok(row),
            }
        };
        // The usual selections take one query. The others, and a miss, need the whole log.
        let row = match select {
            Select::Latest => ancestry::or_empty(db, db.row(found_in!("latest", "name=?"), [name])),
            Select::Number(number) if i64::try_from(number).is_ok() => numbered(number),
            _ => Ok(None),
        };
        let row = match row.in_file(&self.root)? {
            None => numbered(self.number_of(db, name, select)?).in_file(&self.root)?,
            row => row,
        };
        let (number, time, checksum, parent, pack, offset, len) =
            row.ok_or_else(|| version::no_such_name(name))?;
        Ok(Found { number, time, checksum, parent, at: Location { pack, offset, len } })
    }

    /// Reads the name's whole log.
    fn number_of(&self, db: &Db, name: &str, select: Select<'_>) -> Result<u64> {
        let versions = log(db, name).in_file(&self.root)?;
        let is_partial = versions.last().is_some_and(|last| last.newer_is_missing);
        let may_yet_arrive = is_partial && matches!(select, Select::Tag(_));
        let version = match select.among(name, &versions) {
            Err(error) if may_yet_arrive && error.kind() == ErrorKind::NotFound => {
                return Err(version::partial(name));
            }
            found => found?,
        };
        let is_by_tag = matches!(select, Select::Tag(tag) if version.has_tag(tag));
        // A record that could not be read may have moved the tag.
        if is_by_tag
            && version.newer_is_missing
            && Ancestry::load(db, name).in_file(&self.root)?.has_unread
        {
            return Err(version::partial(name));
        }
        Ok(version.number)
    }
}

impl Found {
    /// `bytes` is what came of reading at its location.
    #[inline]
    fn open(self, name: &str, bytes: Result<Bytes>) -> Result<Module> {
        let Self { number, time, checksum, parent, .. } = self;
        let origin = || version::reference(name, number);
        let bytes = bytes.map_err(|error| match error.kind() {
            ErrorKind::Io(_) => error.context(format_args!("cannot read {}", origin())),
            _ => Error::malformed(error.message()).in_file(origin()).caused_by(error),
        })?;
        let module = Module::from_storage(Storage::Memory(bytes), Some(origin()))?;
        let record = Record { number, time, parent, digest: module.digest()? };
        if record.checksum(name) != checksum {
            return Err(index::damaged("it points at another module").in_file(origin()));
        }
        Ok(module)
    }
}

impl Snapshot<'_> {
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let found = self.folder.find(&self.db, name, select)?;
        // The pack may have been merged away. A number is never reused, so it still means this version.
        let moved = |_| self.folder.get(name, Select::Number(found.number));
        found.open(name, self.read(found.at)).or_else(moved)
    }

    /// A module that a listing names, checked whole.
    pub fn member(&self, digest: Digest) -> Result<Module> {
        let (_, at) = objects::find(&self.db, digest)?.ok_or_else(|| members::missing(digest))?;
        match self.read(at).ok().and_then(|bytes| object::open_whole(bytes, digest)) {
            Some(module) => Ok(module),
            // It may have moved. If not, this says what is wrong.
            None => self.folder.member(digest),
        }
    }

    #[inline]
    fn read(&self, at: Location) -> Result<Bytes> {
        match self.held.get(&at.pack) {
            Some(held) => held.irm(at.offset, at.len),
            None => self.folder.packs.read(&self.db, at),
        }
    }

    pub(super) fn db(&self) -> &Db {
        &self.db
    }

    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        logs_from(&self.db, first).in_file(&self.folder.root)
    }

    /// False if one has gone since the snapshot began.
    fn hold_packs(&mut self) -> Result<bool> {
        for (id, len) in self.db.rows::<(i64, usize)>("SELECT id, size FROM packs", [])? {
            match self.folder.packs.get(&self.db, id) {
                Ok(pack) if pack.bytes.len() >= len => self.held.insert(id, pack),
                _ => return Ok(false),
            };
        }
        Ok(true)
    }
}
