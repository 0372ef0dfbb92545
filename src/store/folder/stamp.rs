//! The stamp that each writer leaves in the store's lock file: the time, and its process.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::time::Duration;

use crate::store::version::now;

/// Tells those who wait that the lock has changed hands. The caller holds it.
pub(super) fn renew(mut lock: &File) {
    let stamp = now().as_nanos() | u128::from(std::process::id()) << 96;
    // Without it, a waiter only announces its wait sooner.
    let _ = lock.rewind().and_then(|()| lock.write_all(&stamp.to_le_bytes()));
}

/// The time since 1970 in the stamp, or zero if there is none. The caller holds the lock.
pub(super) fn time(mut lock: &File) -> Duration {
    let mut nanoseconds = [0; 8];
    match lock.rewind().and_then(|()| lock.read_exact(&mut nanoseconds)) {
        Ok(()) => Duration::from_nanos(u64::from_le_bytes(nanoseconds)),
        Err(_) => Duration::ZERO,
    }
}
