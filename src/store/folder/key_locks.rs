//! The locks that keep two processes from compiling the same thing at once.
//!
//! One that gives up waiting goes ahead beside the holder, and the two may then write the same
//! output. So it holds the key's *overlap* file, and while that exists neither trusts its result.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::Folder;
use super::heartbeat::Heartbeat;
use super::locks::{Claims, open, try_lock};
use super::wait::{Patience, Pulse};
use crate::error::{ErrorKind, InFile, Result};
use crate::files;
use crate::module::Digest;
use crate::store::fork::Process;
use crate::store::key::Key;
use crate::store::sharing::locked;

const FOLDER: &str = "compiling";
const OVERLAP_EXTENSION: &str = "overlap";

/// The length that tells those who wait for a lock file that it has been deleted.
const DELETED: u64 = 1;

/// A thread's work on one key, with the lock or without it.
pub(in crate::store) struct Claim {
    claims: Claims,
    entry: (ThreadId, PathBuf),
    _lock: Option<LockFile>,
    overlap: Option<File>,
    process: Process,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = locked(&self.claims);
        if let Some(index) = claims.iter().position(|entry| *entry == self.entry) {
            claims.swap_remove(index);
        }
        // Closing is not enough: a child process may share the file, and would keep it locked.
        if let Some(overlap) = &self.overlap
            && self.process.is_current()
        {
            let _ = overlap.unlock();
        }
    }
}

/// A locked file that is deleted on release.
pub(in crate::store) struct LockFile {
    file: Arc<File>,
    path: PathBuf,
    heartbeat: Option<Heartbeat>,
    process: Process,
}

impl LockFile {
    /// None if the last holder has deleted this file, so that locking it holds nobody back.
    fn unless_deleted(file: File, path: &Path) -> io::Result<Option<Self>> {
        if file.metadata()?.len() == DELETED {
            return Ok(None);
        }
        let process = Process::current();
        Ok(Some(Self { file: file.into(), path: path.to_owned(), heartbeat: None, process }))
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // A forked child shares the lock, which is still its parent's.
        if !self.process.is_current() {
            return;
        }
        // A later beat would undo the length that is set below.
        self.heartbeat = None;
        // At worst, two compile at once.
        let _ = files::remove(&self.path).and_then(|()| self.file.set_len(DELETED));
        let _ = self.file.unlock();
    }
}

impl Folder {
    /// Waits for `key`, or warns and goes ahead without it. Each key has its own file, so that one
    /// compile can ask for another without a deadlock.
    pub fn claim_key(&self, key: Key) -> Result<Claim> {
        let path = self.root.join(FOLDER).join(key.to_string());
        let overlap_path = path.with_extension(OVERLAP_EXTENSION);
        // A compile that has given up on one of its keys gains nothing by waiting for the next.
        let has_given_up = self.has_overlap();
        let patience =
            if has_given_up { Patience::AtMost(Duration::ZERO) } else { Patience::Compile };
        let (lock, overlap) = match self.lock_key(&path, patience) {
            Ok(lock) => {
                clear_overlap(&overlap_path);
                (Some(lock), None)
            }
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::TimedOut) => {
                if !has_given_up {
                    self.locks.waits.warn(&error);
                }
                (None, Some(hold_overlap(&overlap_path)?))
            }
            Err(error) => return Err(error),
        };
        let entry = (thread::current().id(), overlap_path);
        locked(&self.claims).push(entry.clone());
        Ok(Claim {
            claims: self.claims.clone(),
            entry,
            _lock: lock,
            overlap,
            process: Process::current(),
        })
    }

    /// Takes `key` if nobody has it, for a moment's work: with no heartbeat, which takes a thread.
    pub fn try_lock_key(&self, key: Key) -> Option<LockFile> {
        let path = self.root.join(FOLDER).join(key.to_string());
        let file = open(&path).ok().filter(|file| file.try_lock().is_ok())?;
        LockFile::unless_deleted(file, &path).ok()?
    }

    /// Whether anyone else has worked on a key while this thread has had its claim to it.
    pub fn has_overlap(&self) -> bool {
        let own = thread::current().id();
        locked(&self.claims).iter().any(|(thread, overlap)| *thread == own && overlap.exists())
    }

    fn lock_key(&self, path: &Path, patience: Patience) -> Result<LockFile> {
        let mut wait = None;
        loop {
            let file = open(path).or_else(|_| {
                fs::create_dir_all(self.root.join(FOLDER))?;
                open(path)
            })?;
            while !try_lock(&file).in_file(path)? {
                let holder = "another compile of the same thing";
                let wait =
                    wait.get_or_insert_with(|| self.locks.waits.start(holder, path, patience));
                wait.pause(Pulse::of(&file))?;
            }
            if let Some(mut lock) = LockFile::unless_deleted(file, path)? {
                lock.heartbeat = Heartbeat::start(&lock.file);
                return Ok(lock);
            }
            if fs::metadata(path).is_ok_and(|stale| stale.len() == DELETED) {
                files::remove(path)?;
            }
        }
    }

    /// Deletes the lock files of killed processes, and the overlap files that nobody needs.
    pub(super) fn sweep_key_locks(&self) {
        files::remove_leftovers(&self.root.join(FOLDER));
        for entry in fs::read_dir(self.root.join(FOLDER)).into_iter().flatten().flatten() {
            let path = entry.path().with_extension("");
            let name = path.file_name().and_then(|name| name.to_str());
            if name.is_some_and(|name| name.parse::<Digest>().is_ok())
                && let Ok(file) = open(&path)
                && file.try_lock().is_ok()
                && let Ok(Some(_lock)) = LockFile::unless_deleted(file, &path)
            {
                clear_overlap(&path.with_extension(OVERLAP_EXTENSION));
            }
        }
    }
}

fn hold_overlap(path: &Path) -> io::Result<File> {
    loop {
        let file = open(path)?;
        // Only one who is about to delete the file keeps others from locking it.
        if file.try_lock_shared().is_err() {
            thread::sleep(Duration::from_millis(10));
        }
        if path.exists() {
            return Ok(file);
        }
    }
}

/// Deletes an overlap file unless someone is still at work under it. The caller holds the key.
fn clear_overlap(path: &Path) {
    if let Ok(file) = File::open(path)
        && file.try_lock().is_ok()
    {
        let _ = files::remove(path);
    }
}
