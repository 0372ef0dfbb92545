//! Gives each call a connection of its own, so that the threads of a store do not wait for each other.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::idle::Idle;
use super::index::{self, Db};
use super::wait::{Patience, Waits};
use super::{census, watermark};
use crate::error::Result;
use crate::store::sharing::locked;

/// For how long the cache leaves a jammed index alone.
const REST: Duration = Duration::from_secs(5);

pub(super) struct Pool {
    root: PathBuf,
    waits: Waits,
    idle: Idle,
    jammed_at: Mutex<Option<Instant>>,
}

impl Pool {
    pub fn new(root: &Path, waits: Waits) -> Self {
        Self { root: root.to_owned(), waits, idle: Idle::new(), jammed_at: Mutex::default() }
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
        let idle = self.idle.take().filter(|db| !db.is_outdated());
        let db = idle.map_or_else(|| self.connect(patience), Ok)?;
        db.set_patience(patience);
        Ok(Pooled { pool: self, db: Some(db) })
    }

    /// A new connection. The first to open an index is where SQLite drops a damaged log, in silence.
    fn connect(&self, patience: Patience) -> Result<Db> {
        let mark = watermark::read(&self.root);
        let db = Db::open(&self.root.join(index::FILE), &self.waits, patience)?;
        watermark::check(&db, mark)?;
        // 8 MiB is enough that the inner pages of a million names stay while leaves come and go.
        db.script("PRAGMA cache_size = -8192")?;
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
        let Some(db) = self.db.take() else { return };
        if census::has_inherited() {
            return std::mem::forget(db);
        }
        if !db.is_in_transaction() || db.run("ROLLBACK", []).is_ok() {
            self.pool.idle.add(db);
        }
    }
}
