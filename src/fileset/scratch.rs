//! The folder in which a build is made, and clearing away those that killed processes have left.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{access, mark, walk};

/// Holds nothing but the files that are being written.
pub(super) const NEW: &str = "new";
/// May hold the files that they replace.
pub(super) const OLD: &str = "old";
/// Locked for as long as the folder is in use, and from before it has anything else.
const LOCK: &str = "lock";

/// Dropping it deletes all that it holds.
pub(super) struct Scratch {
    /// Dropped first, since Windows deletes no folder with an open file.
    lock: Option<Lock>,
    folder: TempDir,
}

/// Dropping it deletes its file, after which nobody clears the folder.
pub(super) struct Lock {
    path: PathBuf,
    file: Option<File>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // On some of Windows's file systems, an open file keeps its name after it is deleted.
        drop(self.file.take());
        let _ = fs::remove_file(&self.path);
    }
}

impl Scratch {
    /// One in `parent`, with an empty [`NEW`], for writing the folder `target`.
    pub fn new(parent: &Path, target: &Path) -> io::Result<Self> {
        let prefix = prefix(target);
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix);
        // The target may be more private than its parent.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.tempdir_in(parent)?;

        let path = folder.path().join(LOCK);
        let file = File::create_new(&path)?;
        let is_locked = file.try_lock().is_ok();
        // Some network drives have no locks.
        let lock = Some(Lock { path, file: Some(file) }).filter(|_| is_locked);
        fs::create_dir(folder.path().join(NEW))?;
        Ok(Self { lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Leaves the deleting to the caller, who drops the lock just before the folder goes.
    pub fn keep(self) -> (PathBuf, Option<Lock>) {
        (self.folder.keep(), self.lock)
    }
}

fn prefix(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default();
    format!(".irmod-{:.8}-", blake3::hash(name.as_encoded_bytes()).to_hex())
}

/// Deletes what killed processes have left in `parent` of their work on `target`.
pub(super) fn clear_abandoned(parent: &Path, target: &Path) {
    let prefix = prefix(target);
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_scratch = entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && entry.file_type().is_ok_and(|it| it.is_dir())
            && access::is_own(&entry.path());
        if is_scratch && let Some(lock) = lock_if_abandoned(&entry.path()) {
            let _ = fs::remove_dir_all(entry.path().join(NEW));
            delete_marked(&entry.path().join(OLD));
            drop(lock);
            let _ = fs::remove_dir(entry.path());
        }
    }
}

fn lock_if_abandoned(scratch: &Path) -> Option<Lock> {
    // Until then, its maker may be just about to lock it.
    let was_locked = scratch.join(NEW).exists() || scratch.join(OLD).exists();
    let path = scratch.join(LOCK);
    let file = File::options().write(true).open(&path).ok()?;
    (was_locked && file.try_lock().is_ok()).then(|| Lock { path, file: Some(file) })
}

/// Deletes the files that are as irmod wrote them, and the folders that this empties.
fn delete_marked(build: &Path) {
    let entries = walkdir::WalkDir::new(build).follow_root_links(false).contents_first(true);
    for entry in entries.into_iter().flatten() {
        let path = entry.path();
        let name = walk::name_of(path.strip_prefix(build).expect("it is within"));
        if entry.file_type().is_dir() {
            let _ = fs::remove_dir(path);
        } else if entry.file_type().is_file()
            && mark::inspect(path, &name).is_ok_and(|file| file.is_marked)
        {
            let _ = fs::remove_file(path);
        }
    }
}
