//! Connections to the index, a SQLite database.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::backup::Progress;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Statement, ToSql,
};

use super::census::{self, Counted};
use super::wait::{Patience, Waits};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::files;
use crate::module::Digest;
use crate::store::key::Key;
use crate::store::pack;
use crate::store::sharing::locked;

pub(super) const FILE: &str = "index.sqlite";
pub(super) const LOG_FILE: &str = "index.sqlite-wal";
const SHARED_MEMORY_FILE: &str = "index.sqlite-shm";

const SCHEMA: &str = concat!("BEGIN;", include_str!("schema.sql"), "COMMIT;");
pub(super) const MEMBERS_SCHEMA: &str = include_str!("members.sql");

/// The way of using files in which SQLite takes no locks.
const UNLOCKED: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

const DAMAGED: &str = "the index is damaged";

/// Whether a change waits for the disk.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::store) enum Durability {
    /// The change survives a power cut.
    Synced,
    /// A power cut may undo the change, or leave its packs short of their content.
    Unsynced,
}

/// One connection.
pub(in crate::store) struct Db {
    connection: Connection,
    /// For SQLite's own locks. Writers queue on the store's, so these are held for long only by
    /// recovery, a checkpoint, a suspended process or another program.
    patience: Arc<Mutex<Patience>>,
    /// If this connection counts on there being no writer, the missing file that one would make.
    sign_of_a_writer: Option<PathBuf>,
    /// How often this connection has checked a name for hidden versions, and found none.
    pub(super) hidden_checks: Cell<u64>,
    /// Last, so that it is dropped after the connection.
    _counted: Counted,
}

impl Db {
    fn new(connect: impl FnOnce() -> rusqlite::Result<Connection>) -> Result<Self> {
        let counted = Counted::new()?;
        Ok(Self {
            connection: connect().map_err(failure)?,
            patience: Arc::new(Mutex::new(Patience::Required)),
            sign_of_a_writer: None,
            hidden_checks: Cell::new(0),
            _counted: counted,
        })
    }

    /// Starts an empty index in a scratch file, which is of use only after [`finish`](Self::finish).
    pub fn create(path: &Path) -> Result<Self> {
        create_file(path)?;
        let db = Self::new(|| Connection::open(within_reach(path)))?;
        db.script(
            "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = ON;
            PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
        )?;
        db.script(SCHEMA)?;
        Ok(db)
    }

    pub fn finish(self) -> Result<()> {
        self.script("PRAGMA journal_mode = WAL")?;
        self.connection.close().map_err(|(_, error)| failure(error))
    }

    pub(super) fn open(path: &Path, waits: &Waits, patience: Patience) -> Result<Self> {
        let db = Self::open_shared(path, waits, patience)?;
        let exists = |file| path.with_file_name(file).exists();
        // SQLite makes these two files at its first read. Without them, nobody is writing.
        let can_share = if db.is_read_only()? {
            exists(SHARED_MEMORY_FILE) && exists(LOG_FILE)
        } else {
            exists(SHARED_MEMORY_FILE) || !Self::is_folder_unwritable(path, waits)
        };
        if can_share { Ok(db) } else { Self::open_alone(path, waits) }
    }

    /// Whether SQLite tries to make its files beside the index, and fails.
    fn is_folder_unwritable(path: &Path, waits: &Waits) -> bool {
        use io::ErrorKind::{Other, PermissionDenied, StorageFull};
        let probe = Self::open_shared(path, waits, Patience::AtMost(Duration::ZERO));
        let read = probe.and_then(|probe| probe.script("PRAGMA schema_version"));
        let kind = read.err().map(|error| error.kind());
        matches!(kind, Some(ErrorKind::Io(Other | PermissionDenied | StorageFull)))
            && !path.with_file_name(SHARED_MEMORY_FILE).exists()
    }

    /// A read-only connection that makes no file and takes no lock.
    fn open_alone(path: &Path, waits: &Waits) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_NO_MUTEX
            | OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI;
        let (query, missing) = if path.with_file_name(LOG_FILE).exists() {
            (format!("vfs={UNLOCKED}"), SHARED_MEMORY_FILE)
        } else {
            ("immutable=1".to_owned(), LOG_FILE)
        };
        let mut db = Self::new(|| Connection::open_with_flags(uri(path, &query), flags))?;
        db.configure(path, waits)?;
        // This makes SQLite keep its guide to the log in its own memory.
        db.script("PRAGMA locking_mode = EXCLUSIVE")?;
        db.sign_of_a_writer = Some(path.with_file_name(missing));
        Ok(db)
    }

    fn open_shared(path: &Path, waits: &Waits, patience: Patience) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_READ_WRITE;
        let mut db = Self::new(|| Connection::open_with_flags(within_reach(path), flags))
            .map_err(|error| if path.exists() { error } else { damaged("it is missing") })?;
        db.configure(path, waits)?;
        db.set_patience(patience);
        Ok(db)
    }

    /// Whether a writer has come to a store that this connection took for one without any.
    pub fn is_outdated(&self) -> bool {
        self.sign_of_a_writer.as_ref().is_some_and(|file| file.exists())
    }

    pub fn is_in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }

    pub fn set_patience(&self, patience: Patience) {
        *locked(&self.patience) = patience;
    }

    /// Gives the index at `path` the content of another. Unlike a rename, this reaches the
    /// processes that have it open.
    pub(super) fn restore(path: &Path, source: &Path, waits: &Waits) -> Result<()> {
        create_file(path)?;
        // A connection keeps what it first read in the header, such as a damaged text encoding.
        let connect = || Self::open_shared(path, waits, Patience::Required);
        let copy = |mut db: Db| -> Result<()> {
            db.prepare_to_write(Durability::Synced)?;
            db.connection
                .restore("main", within_reach(source), None::<fn(Progress)>)
                .map_err(failure)?;
            drop(db);
            connect()?.script("PRAGMA journal_mode = WAL")
        };
        // A damaged header can also say that the file is not to be written.
        let may_be_damage = |error: &Error| {
            use io::ErrorKind::PermissionDenied;
            matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Io(PermissionDenied))
        };
        match connect().and_then(copy) {
            Err(error) if may_be_damage(&error) => {
                let db = connect()?;
                db.wipe()?;
                copy(db)
            }
            result => result,
        }
    }

    /// Empties the database, however damaged it is.
    fn wipe(&self) -> Result<()> {
        let reset = DbConfig::SQLITE_DBCONFIG_RESET_DATABASE;
        self.connection.set_db_config(reset, true).map_err(failure)?;
        self.script("VACUUM")?;
        self.connection.set_db_config(reset, false).map_err(failure)?;
        Ok(())
    }

    /// After the first read, this also reflects what the file's header says.
    pub fn is_read_only(&self) -> Result<bool> {
        self.connection.is_readonly("main").map_err(failure)
    }

    pub fn has_the_schema(&self) -> Result<bool> {
        let model = Self::new(Connection::open_in_memory)?;
        let sql = "SELECT name, sql FROM sqlite_schema ORDER BY name";
        let own = self.rows::<(String, Option<String>)>(sql, [])?;
        for part in include_str!("schema.sql").split("-- ADDITIONS").chain([MEMBERS_SCHEMA]) {
            model.script(part)?;
            if own == model.rows(sql, [])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn configure(&mut self, path: &Path, waits: &Waits) -> Result<()> {
        let (path, waits, patience) = (path.to_owned(), waits.clone(), self.patience.clone());
        let mut wait = None;
        let should_retry = move |tries| {
            if tries == 0 {
                let holder = "a process that has locked the index";
                wait = Some(waits.start(holder, &path, *locked(&patience)));
            }
            wait.as_mut().is_some_and(|wait| wait.pause(None).is_ok())
        };
        self.connection.busy_handler(Some(should_retry)).map_err(failure)?;
        self.connection.set_prepared_statement_cache_capacity(64);
        // A checkpoint costs two syncs, which a process that only had a cache hit should not pay.
        self.connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .map_err(failure)?;
        Ok(())
    }

    pub fn script(&self, sql: &str) -> Result<()> {
        census::check_none_inherited()?;
        self.connection.execute_batch(sql).map_err(failure)
    }

    #[inline]
    fn with<T>(
        &self,
        sql: &str,
        act: impl FnOnce(&mut Statement<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        census::check_none_inherited()?;
        self.connection
            .prepare_cached(sql)
            .and_then(|mut statement| act(&mut statement))
            .map_err(failure)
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

    /// Chooses whether the next commit waits for the disk. Either way, a checkpoint does.
    ///
    /// Deleted rows are wiped. Their checksums hold, so a damaged pointer could bring them back.
    pub fn prepare_to_write(&self, durability: Durability) -> Result<()> {
        self.script("PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
        self.script(match durability {
            Durability::Synced => "PRAGMA synchronous = FULL",
            Durability::Unsynced => "PRAGMA synchronous = NORMAL",
        })
    }

    pub fn total_changes(&self) -> u64 {
        self.connection.total_changes()
    }

    /// Moves the log into the database and empties it, unless someone goes on using it.
    pub fn checkpoint(&self) -> Result<()> {
        self.script("PRAGMA wal_checkpoint(TRUNCATE)")
    }
}

/// Makes an empty file if there is none. SQLite would keep a group from writing it, whatever the
/// umask says, and gives the log the same permissions.
fn create_file(path: &Path) -> Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error).in_file(path),
        _ => Ok(()),
    }
}

/// An absolute path, as SQLite has to be given it. On Windows, that opens a long path
/// only in its `\\?\` form.
fn within_reach(path: &Path) -> PathBuf {
    /// This leaves room for what SQLite adds to the name.
    const LONGEST_PLAIN_PATH: usize = 240;
    let is_too_long = cfg!(windows) && path.as_os_str().len() > LONGEST_PLAIN_PATH;
    if is_too_long { files::verbatim(path) } else { path.to_owned() }
}

fn uri(path: &Path, query: &str) -> String {
    let path = within_reach(path);
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    format!("file:{}?{query}", bytes.map(|byte| format!("%{byte:02x}")).collect::<String>())
}

pub(in crate::store) trait FromRow:
    for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>
{
}

impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> FromRow for T {}

pub(super) fn jammed() -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::TimedOut), "another process has locked the index")
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string().replace(char::is_control, " ");
    Error::malformed(format_args!("{DAMAGED} ({cause})"))
}

/// Whether an error says that a store's index is damaged, for which the cure is
/// [`Store::repair`](crate::Store::repair).
pub fn is_index_damage(error: &Error) -> bool {
    // The message is what survives when one error is reported as part of another.
    error.message().contains(&format!("{DAMAGED} ("))
}

/// Not a `From`, which would make SQLite's bindings part of irmod's public API.
fn failure(error: rusqlite::Error) -> Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => io::ErrorKind::StorageFull,
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => io::ErrorKind::PermissionDenied,
        Some(
            ErrorCode::DatabaseBusy
            | ErrorCode::DatabaseLocked
            | ErrorCode::FileLockingProtocolFailed,
        ) => io::ErrorKind::TimedOut,
        Some(ErrorCode::OutOfMemory) => io::ErrorKind::OutOfMemory,
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => io::ErrorKind::Other,
        // The statements are fixed, so whatever else goes wrong is in the file.
        _ => return damaged(&error).caused_by(error),
    };
    Error::new(ErrorKind::Io(kind), format_args!("cannot use the index: {error}")).caused_by(error)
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
