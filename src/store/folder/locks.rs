//! Locks between processes. The system releases one when its holder dies.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Folder;
use crate::error::{InFile, Result};
use crate::module::Digest;
use crate::store::Key;

pub(super) const STORE_LOCK: &str = "lock";
const KEY_LOCKS: &str = "compiling";

fn open(path: &Path) -> std::io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// Waits for the right to change the store.
pub(super) fn lock_store(root: &Path) -> Result<StoreLock> {
    let file = open(&root.join(STORE_LOCK))?;
    file.lock()?;
    Ok(StoreLock(file))
}

/// Like [`lock_store`], for work that is not worth more of a wait than `patience`.
pub(super) fn lock_store_within(root: &Path, patience: Duration) -> Result<StoreLock> {
    let (file, start) = (open(&root.join(STORE_LOCK))?, Instant::now());
    loop {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) if start.elapsed() < patience => {
                std::thread::sleep(Duration::from_micros(200) + start.elapsed() / 16);
            }
            result => return Ok(result.map(|()| StoreLock(file)).map_err(std::io::Error::from)?),
        }
    }
}

pub(super) struct StoreLock(File);

impl Drop for StoreLock {
    fn drop(&mut self) {
        super::lease::revoke(&self.0);
        // A child process that is just starting may share the file, and would keep it locked.
        let _ = self.0.unlock();
    }
}

/// A locked file that is deleted on release.
#[derive(Debug)]
pub(in crate::store) struct LockFile {
    file: File,
    path: PathBuf,
}

impl LockFile {
    /// None if the last holder has deleted this file, so that locking it holds nobody back.
    fn if_current(file: File, path: &Path) -> Result<Option<Self>> {
        Ok((file.metadata()?.len() == 0).then(|| Self { file, path: path.to_owned() }))
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // The length tells those who wait that the file is gone. At worst, two compile at once.
        let _ = fs::remove_file(&self.path).and_then(|()| self.file.set_len(1));
    }
}

impl Folder {
    /// Each key has its own file, so that one compile can ask for another without a deadlock.
    pub fn lock_key(&self, key: Key) -> Result<LockFile> {
        let folder = self.root.join(KEY_LOCKS);
        let path = folder.join(key.to_string());
        loop {
            let file =
                open(&path).or_else(|_| fs::create_dir_all(&folder).and_then(|()| open(&path)))?;
            file.lock().in_file(&path)?;
            if let Some(lock) = LockFile::if_current(file, &path)? {
                return Ok(lock);
            }
            if fs::metadata(&path).is_ok_and(|stale| stale.len() > 0) {
                fs::remove_file(&path)?;
            }
        }
    }

    /// Deletes the lock files of killed processes.
    pub(super) fn sweep_key_locks(&self) {
        for entry in fs::read_dir(self.root.join(KEY_LOCKS)).into_iter().flatten().flatten() {
            let is_ours =
                entry.file_name().to_str().is_some_and(|name| name.parse::<Digest>().is_ok());
            if is_ours
                && let Ok(file) = open(&entry.path())
                && file.try_lock().is_ok()
            {
                drop(LockFile::if_current(file, &entry.path()));
            }
        }
    }
}
