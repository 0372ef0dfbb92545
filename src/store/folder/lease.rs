//! Lets a burst of gets share one read transaction, whose locks cost more than a look-up does.
//!
//! Every writer leaves a new stamp in the lock file before it returns, and the transaction is used
//! only while that stamp is unchanged. So a get still sees each change that came before it. An open
//! transaction holds back checkpoints, so none lasts longer than one term.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::index::Db;
use super::pool::Pool;
use super::stamp::{self, Stamp, TERM};
use super::wait::Patience;
use super::{locked, locks};
use crate::error::Result;

/// How many gets within one term, with no change between, make a burst.
const BURST: u32 = 16;

pub(super) struct Lease {
    root: PathBuf,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The lease's own connection, and the lock file.
    handles: Option<(Db, File)>,
    /// While a transaction is open, the stamp from before it.
    stamp: Option<Stamp>,
    /// When this term ends, and how many gets it has had with no transaction.
    term: Option<(Instant, u32)>,
    has_timer: bool,
}

impl Lease {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), state: Arc::default() }
    }

    /// Runs `look_up` in the shared transaction. None if there is none to be had just now.
    #[inline]
    pub fn with<T>(&self, pool: &Pool, look_up: impl FnOnce(&Db) -> Option<T>) -> Option<T> {
        let mut state = self.state.try_lock().ok().filter(|_| cfg!(unix))?;
        let now = Instant::now();
        let is_current = state.term.is_some_and(|(end, _)| now < end)
            && state.stamp.is_some()
            && state
                .handles
                .as_ref()
                .is_some_and(|(_, file)| stamp::read(file).ok() == state.stamp);
        if !is_current && !self.renew(pool, &mut state, now).unwrap_or(false) {
            return None;
        }
        look_up(&state.handles.as_ref()?.0)
    }

    /// Counts a get, and if that makes a burst, opens a transaction.
    fn renew(&self, pool: &Pool, state: &mut State, now: Instant) -> Result<bool> {
        state.end();
        let (end, gets) = state.term.filter(|&(end, _)| now < end).unwrap_or((now + TERM, 0));
        state.term = Some((end, gets + 1));
        if gets < BURST {
            return Ok(false);
        }
        state.term = Some((now + TERM, 0));
        if !state.has_timer {
            let shared = self.state.clone();
            thread::Builder::new().name("irmod-lease".into()).spawn(move || expire(&shared))?;
            state.has_timer = true;
        }
        state.handles.take_if(|(db, _)| db.is_outdated());
        let (db, file) = match &mut state.handles {
            Some(handles) => handles,
            empty => {
                let file = File::open(self.root.join(locks::STORE_LOCK))?;
                let db = pool.connect(Patience::AtMost(Duration::ZERO))?;
                // Enough that the inner pages of a million names stay while leaves come and go.
                db.script("PRAGMA cache_size = -8192")?;
                empty.insert((db, file))
            }
        };
        let stamp = stamp::read(file)?;
        db.run("BEGIN", [])?;
        state.stamp = Some(stamp);
        Ok(true)
    }

    pub fn close(&self) {
        let mut state = locked(&self.state);
        (state.stamp, state.handles) = (None, None);
    }
}

impl State {
    fn end(&mut self) {
        if self.stamp.take().is_some() {
            self.handles.take_if(|(db, _)| db.run("ROLLBACK", []).is_err());
        }
    }
}

/// Ends the transaction once the gets have stopped.
fn expire(state: &Mutex<State>) {
    loop {
        thread::sleep(TERM);
        let mut state = locked(state);
        if state.term.is_none_or(|(end, _)| end <= Instant::now()) {
            state.has_timer = false;
            return state.end();
        }
    }
}
