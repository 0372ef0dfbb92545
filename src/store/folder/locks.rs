//! Locks between processes. The system releases one when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use super::heartbeat::Heartbeat;
use super::stamp;
use super::wait::{Patience, Pulse, Waits};
use crate::error::{InFile, Result};
use crate::store::fork::Process;

pub(super) const STORE_LOCK: &str = "lock";

pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// False if another holds the lock.
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// The overlap file of each key that a thread is working on.
pub(super) type Claims = Arc<Mutex<Vec<(ThreadId, PathBuf)>>>;

pub(super) struct Locks {
    store_lock: PathBuf,
    pub waits: Waits,
}

impl Locks {
    pub fn new(root: &Path, waits: Waits) -> Self {
        Self { store_lock: root.join(STORE_LOCK), waits }
    }

    /// Waits for the right to change the store.
    pub fn lock_store(&self, patience: Patience) -> Result<StoreLock> {
        let path = &self.store_lock;
        let file = Arc::new(open(path)?);
        if !try_lock(&file).in_file(path)? {
            let mut wait = self.waits.start("another writer of the store", path, patience);
            let mut last_pulse = Pulse::of(&file);
            while !try_lock(&file).in_file(path)? {
                let pulse = Pulse::of(&file);
                if pulse.zip(last_pulse).is_some_and(|(now, last)| now.shows_release_since(last)) {
                    wait.queue_has_moved();
                }
                last_pulse = pulse;
                wait.pause(pulse)?;
            }
        }
        Ok(StoreLock { _heartbeat: Heartbeat::start(&file), file, process: Process::current() })
    }
}

pub(super) struct StoreLock {
    file: Arc<File>,
    process: Process,
    /// Stopped after the release, so that the next writer does not wait for that.
    _heartbeat: Option<Heartbeat>,
}

impl StoreLock {
    /// When the lock was last released, by the clock of that time.
    pub fn last_release(&self) -> Duration {
        stamp::time(&self.file)
    }
}

impl Drop for StoreLock {
    fn drop(&mut self) {
        // A forked child shares the lock, which is still its parent's.
        if !self.process.is_current() {
            return;
        }
        stamp::renew(&self.file);
        // A child process that is just starting may share the file, and would keep it locked.
        let _ = self.file.unlock();
    }
}
