//! Connections to the index, a SQLite database.

use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, ToSql};

use super::locked;
use crate::error::{Error, ErrorKind, Result};
use crate::module::Digest;
use crate::store::{Key, pack};

pub(super) const FILE: &str = "index.sqlite";
pub(super) const LOG_FILE: &str = "index.sqlite-wal";

/// Writers queue on the store's own lock, so SQLite waits only for recovery and checkpoints.
const PATIENCE: Duration = Duration::from_secs(60);

/// One connection.
pub(in crate::store) struct Db(Connection);

impl Db {
    /// Makes an empty index.
    pub fn create(path: &Path) -> Result<Self> {
        let db = Self(Connection::open(path)?);
        db.script(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
        )?;
        db.script(concat!("BEGIN;", include_str!("schema.sql"), "COMMIT;"))?;
        db.script("PRAGMA journal_mode = WAL")?;
        Ok(db)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::configure(Connection::open_with_flags(path, flags)?)
    }

    fn configure(connection: Connection) -> Result<Self> {
        connection.busy_timeout(PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(64);
        // A checkpoint costs two syncs, which a process that only had a cache hit should not pay.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        Ok(Self(connection))
    }

    pub fn script(&self, sql: &str) -> Result<()> {
        Ok(self.0.execute_batch(sql)?)
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    /// Runs an `INSERT`, and gives the new row's ID.
    pub fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.0.prepare_cached(sql)?.insert(params)?)
    }

    /// The first row of a query, as a tuple.
    pub fn row<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| T::try_from(row)).optional()?)
    }

    /// The one value that a query must give.
    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub fn rows<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        Ok(statement.query_map(params, |row| T::try_from(row))?.collect::<Result<_, _>>()?)
    }

    /// Chooses whether the next commit waits for the disk. Either way, a checkpoint does.
    pub fn prepare_to_write(&self, synced: bool) -> Result<()> {
        self.script(match synced {
            true => "PRAGMA fullfsync = ON; PRAGMA synchronous = FULL",
            false => "PRAGMA fullfsync = ON; PRAGMA synchronous = NORMAL",
        })
    }

    pub fn total_changes(&self) -> u64 {
        self.0.total_changes()
    }

    /// Moves the log into the database and empties it, unless someone is using it.
    pub fn checkpoint(&self) -> Result<()> {
        self.0.busy_timeout(Duration::ZERO)?;
        let result = self.script("PRAGMA wal_checkpoint(TRUNCATE)");
        self.0.busy_timeout(PATIENCE)?;
        result
    }
}

pub(in crate::store) trait FromRow:
    for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>
{
}

impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> FromRow for T {}

/// The idle connections of one store, so that its threads do not wait for each other.
pub(super) struct Pool {
    path: PathBuf,
    idle: Mutex<Vec<Db>>,
}

impl Pool {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default() }
    }

    pub fn take(&self) -> Result<Pooled<'_>> {
        let idle = locked(&self.idle).pop();
        Ok(Pooled { pool: self, db: Some(idle.map_or_else(|| Db::open(&self.path), Ok)?) })
    }
}

/// A connection that goes back to its pool, with any open transaction undone.
pub(in crate::store) struct Pooled<'a> {
    pool: &'a Pool,
    db: Option<Db>,
}

impl Deref for Pooled<'_> {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db.as_ref().expect("present until dropped")
    }
}

impl Drop for Pooled<'_> {
    fn drop(&mut self) {
        if self.0.is_autocommit() || self.run("ROLLBACK", []).is_ok() {
            locked(&self.pool.idle).extend(self.db.take());
        }
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format_args!(
        "the index is damaged ({cause}); `irmod store verify --repair` keeps what is sound"
    ))
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let kind = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => io::ErrorKind::StorageFull,
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                io::ErrorKind::PermissionDenied
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => io::ErrorKind::TimedOut,
            Some(ErrorCode::OutOfMemory) => io::ErrorKind::OutOfMemory,
            Some(
                ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen
                | ErrorCode::FileLockingProtocolFailed,
            ) => io::ErrorKind::Other,
            // The statements are fixed, so whatever else goes wrong is in the file.
            _ => return damaged(error),
        };
        Self::new(ErrorKind::Io(kind), format_args!("cannot use the index: {error}"))
    }
}

/// A hash as a column.
pub(in crate::store) struct Hash<T>(pub T);

impl<T: From<[u8; 32]>> FromSql for Hash<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        <[u8; 32]>::column_result(value).map(|bytes| Self(bytes.into()))
    }
}

impl ToSql for Hash<Digest> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.as_bytes().to_sql(assign)
    }
}

impl ToSql for Hash<Key> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.as_bytes().to_sql(assign)
    }
}

impl FromSql for pack::Name {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(|bytes| Self(u128::from_be_bytes(bytes)))
    }
}

impl ToSql for pack::Name {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_be_bytes().to_sql(assign)
    }
}
