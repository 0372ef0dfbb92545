//! Sharing work and state among threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::Result;
use crate::threads;

/// Locks a mutex even if a thread has panicked under it, which leaves nothing of a store's half changed.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a job that may be large for each item, on several threads. Of several errors, it gives the
/// first in order.
pub(super) fn map_all<I: Sync, T: Send>(
    items: &[I],
    job: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    threads::map(items.len(), |index| job(&items[index])).into_iter().collect()
}
