//! The idle connections of one store, so that its threads do not wait for each other.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::index::{self, Db};
use super::wait::{Patience, Waits};
use super::{locked, watermark};
use crate::error::Result;

/// For how long the cache leaves a jammed index alone.
const REST: Duration = Duration::from_secs(5);

pub(super) struct Pool {
    root: PathBuf,
    waits: Waits,
    idle: Mutex<Vec<Db>>,
    jammed_at: Mutex<Option<Instant>>,
}

impl Pool {
    pub fn new(root: &Path, waits: Waits) -> Self {
        Self { root: root.to_owned(), waits, idle: Mutex::default(), jammed_at: Mutex::default() }
    }

    pub fn clear(&self) {
        locked(&self.idle).clear();
    }

    pub fn take(&self) -> Result<Pooled<'_>> {
        self.take_within(Patience::Required)
    }

    /// Notes that not even a read could get past SQLite's locks.
    pub fn set_jammed(&self) {
        *locked(&self.jammed_at) = Some(Instant::now());
    }

    /// One compile uses the cache many times, and each would wait again. For some of its locks,
    /// SQLite waits ten seconds whatever it is told.
    pub fn is_jammed(&self) -> bool {
        locked(&self.jammed_at).is_some_and(|time| time.elapsed() < REST)
    }

    pub fn take_within(&self, patience: Patience) -> Result<Pooled<'_>> {
        let idle = locked(&self.idle).pop().filter(|db| !db.is_outdated());
        let db = idle.map_or_else(|| self.connect(patience), Ok)?;
        db.set_patience(patience);
        Ok(Pooled { pool: self, db: Some(db) })
    }

    /// A new connection. The first to open an index is where SQLite drops a damaged log, in silence.
    pub fn connect(&self, patience: Patience) -> Result<Db> {
        let mark = watermark::read(&self.root);
        let db = Db::open(&self.root.join(index::FILE), &self.waits, patience)?;
        watermark::check(&db, mark)?;
        Ok(db)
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
        if !self.is_in_transaction() || self.run("ROLLBACK", []).is_ok() {
            locked(&self.pool.idle).extend(self.db.take());
        }
    }
}
