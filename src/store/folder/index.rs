//! Connections to the index, a SQLite database.

use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::backup::Progress;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Statement, ToSql,
};

use super::locked;
use crate::error::{Error, ErrorKind, Result};
use crate::module::Digest;
use crate::store::{Key, pack};

pub(super) const FILE: &str = "index.sqlite";
pub(super) const LOG_FILE: &str = "index.sqlite-wal";

const SCHEMA: &str = concat!("BEGIN;", include_str!("schema.sql"), "COMMIT;");

/// Writers queue on the store's own lock, so SQLite waits only for recovery and checkpoints.
const PATIENCE: Duration = Duration::from_secs(60);

/// One connection.
pub(in crate::store) struct Db(Connection);

impl Db {
    /// Starts an empty index in a scratch file, which is of use only after [`finish`](Self::finish).
    pub fn create(path: &Path) -> Result<Self> {
        let db = Self(Connection::open(path).map_err(failure)?);
        db.script(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
        )?;
        db.script(SCHEMA)?;
        Ok(db)
    }

    pub fn finish(self) -> Result<()> {
        self.script("PRAGMA journal_mode = WAL")?;
        self.0.close().map_err(|(_, error)| failure(error))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let open = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE);
        let db = Self::configure(open.map_err(|error| {
            if path.exists() { failure(error) } else { damaged("it is missing") }
        })?)?;
        // With no log, nobody is writing. SQLite would want to make one, and here it cannot.
        if db.is_read_only()? && !path.with_file_name(LOG_FILE).exists() {
            let flags = flags | OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            return Self::configure(
                Connection::open_with_flags(immutable_uri(path), flags).map_err(failure)?,
            );
        }
        Ok(db)
    }

    /// Gives the index at `path` the content of another. Unlike a rename, this reaches the
    /// processes that have it open.
    pub fn restore(path: &Path, source: &Path) -> Result<()> {
        let mut db = Self::configure(Connection::open(path).map_err(failure)?)?;
        let mut copy = |is_unreadable| -> Result<()> {
            if is_unreadable {
                db.0.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)
                    .map_err(failure)?;
                db.script("VACUUM")?;
                db.0.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)
                    .map_err(failure)?;
            }
            db.prepare_to_write(true)?;
            db.0.restore("main", source, None::<fn(Progress)>).map_err(failure)?;
            db.script("PRAGMA journal_mode = WAL")
        };
        copy(false).or_else(|error| {
            match error.kind() {
                // A damaged header can also say that the file is not to be written.
                ErrorKind::Malformed | ErrorKind::Io(io::ErrorKind::PermissionDenied) => copy(true),
                _ => Err(error),
            }
        })
    }

    /// After the first read, this also reflects what the file's header says.
    pub fn is_read_only(&self) -> Result<bool> {
        self.0.is_readonly("main").map_err(failure)
    }

    pub fn has_the_schema(&self) -> Result<bool> {
        let model = Self(Connection::open_in_memory().map_err(failure)?);
        let sql = "SELECT name, sql FROM sqlite_schema ORDER BY name";
        let own = self.rows::<(String, Option<String>)>(sql, [])?;
        for part in include_str!("schema.sql").split("-- ADDITIONS") {
            model.script(part)?;
            if own == model.rows(sql, [])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn configure(connection: Connection) -> Result<Self> {
        connection.busy_timeout(PATIENCE).map_err(failure)?;
        connection.set_prepared_statement_cache_capacity(64);
        // A checkpoint costs two syncs, which a process that only had a cache hit should not pay.
        connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .map_err(failure)?;
        Ok(Self(connection))
    }

    pub fn script(&self, sql: &str) -> Result<()> {
        self.0.execute_batch(sql).map_err(failure)
    }

    #[inline]
    fn with<T>(
        &self,
        sql: &str,
        act: impl FnOnce(&mut Statement<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.0.prepare_cached(sql).and_then(|mut statement| act(&mut statement)).map_err(failure)
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.with(sql, |statement| statement.execute(params))
    }

    /// Runs an `INSERT`, and gives the new row's ID.
    pub fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.with(sql, |statement| statement.insert(params))
    }

    /// The first row of a query, as a tuple.
    pub fn row<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.with(sql, |statement| statement.query_row(params, |row| T::try_from(row)).optional())
    }

    /// The one value that a query must give.
    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.with(sql, |statement| statement.query_row(params, |row| row.get(0)))
    }

    pub fn rows<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.first_rows(sql, params, usize::MAX)
    }

    pub fn first_rows<T: FromRow>(
        &self,
        sql: &str,
        params: impl Params,
        limit: usize,
    ) -> Result<Vec<T>> {
        self.with(sql, |statement| {
            statement.query_map(params, |row| T::try_from(row))?.take(limit).collect()
        })
    }

    pub fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.rows(sql, params)?.into_iter().map(|(value,)| value).collect())
    }

    /// Visits the rows of a query without holding them all.
    pub fn each<T: FromRow>(
        &self,
        sql: &str,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.with(sql, |statement| {
            let mut rows = statement.query_map([], |row| T::try_from(row))?;
            Ok(rows.try_for_each(|row| visit(row.map_err(failure)?)))
        })?
    }

    /// The rows of a query that can be read, and whether those are all.
    pub fn salvage<T: FromRow>(&self, sql: &str) -> (Vec<T>, bool) {
        let (mut rows, mut is_whole) = (Vec::new(), true);
        let mut read = || -> rusqlite::Result<()> {
            for row in self.0.prepare(sql)?.query_map([], |row| Ok(T::try_from(row)))? {
                row?.map_or_else(|_| is_whole = false, |row| rows.push(row));
            }
            Ok(())
        };
        let has_ended = read().is_ok();
        (rows, has_ended && is_whole)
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

    /// Moves the log into the database and empties it, unless someone goes on using it.
    pub fn checkpoint(&self) -> Result<()> {
        self.0.busy_timeout(4 * super::lease::TERM).map_err(failure)?;
        let result = self.script("PRAGMA wal_checkpoint(TRUNCATE)");
        self.0.busy_timeout(PATIENCE).map_err(failure)?;
        result
    }
}

fn immutable_uri(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    format!("file:{}?immutable=1", bytes.map(|byte| format!("%{byte:02x}")).collect::<String>())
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

    pub fn clear(&self) {
        locked(&self.idle).clear();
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
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::malformed(format_args!(
        "the index is damaged ({cause}); `irmod store verify --repair` keeps what is sound"
    ))
}

/// Not a `From`, which would make SQLite's bindings part of irmod's public API.
fn failure(error: rusqlite::Error) -> Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => io::ErrorKind::StorageFull,
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => io::ErrorKind::PermissionDenied,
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
    Error::new(ErrorKind::Io(kind), format_args!("cannot use the index: {error}"))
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
