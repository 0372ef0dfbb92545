//! The idle connections of all the process's stores, which are closed before it forks.
//!
//! SQLite forbids carrying a connection across a fork, even only to close it in the child. After a
//! fork, parent and child each connect again when they next need to.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, Once};

use super::index::Db;
use crate::store::fork::Handlers;
use crate::store::sharing::locked;

/// Each connection, with the number of the [`Idle`] that it belongs to.
type Connections = Vec<(u64, Db)>;

static ALL: Mutex<Connections> = Mutex::new(Vec::new());

thread_local! {
    /// Keeps other threads out of [`ALL`] during a fork. With no destructor, it can be reached even
    /// while its thread is ending.
    static HELD_FOR_FORK: Cell<Option<ManuallyDrop<MutexGuard<'static, Connections>>>> =
        const { Cell::new(None) };
    static IS_STARTING_PROGRAM: Cell<bool> = const { Cell::new(false) };
}

/// Calls `start`, whose child only starts another program, and so touches no connection.
pub(crate) fn keeping_connections<T>(start: impl FnOnce() -> T) -> T {
    IS_STARTING_PROGRAM.set(true);
    let started = start();
    IS_STARTING_PROGRAM.set(false);
    started
}

extern "C" fn before_fork() {
    if IS_STARTING_PROGRAM.get() {
        return;
    }
    let mut all = locked(&ALL);
    all.clear();
    HELD_FOR_FORK.set(Some(ManuallyDrop::new(all)));
}

extern "C" fn after_fork() {
    drop(HELD_FOR_FORK.take().map(ManuallyDrop::into_inner));
}

/// Closes the idle connections of every store, since several may be open on one folder.
pub(super) fn close_all() {
    locked(&ALL).clear();
}

/// One store's idle connections.
pub(super) struct Idle {
    number: u64,
}

impl Idle {
    pub fn new() -> Self {
        const HANDLERS: Handlers = Handlers {
            before: Some(before_fork),
            in_parent: Some(after_fork),
            in_child: Some(after_fork),
        };
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| HANDLERS.register());

        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        Self { number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed) }
    }

    /// The connection that was used last, whose cache is the warmest.
    pub fn take(&self) -> Option<Db> {
        let mut all = locked(&ALL);
        let index = all.iter().rposition(|(owner, _)| *owner == self.number)?;
        Some(all.remove(index).1)
    }

    pub fn add(&self, db: Db) {
        locked(&ALL).push((self.number, db));
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        locked(&ALL).retain(|(owner, _)| *owner != self.number);
    }
}
