//! Renaming and deleting files that others may have open. Only Windows minds that.
//!
//! There, a virus scanner or an indexer holds any new file for a moment. A mapped file cannot be
//! deleted. And on FAT and most network drives, an open file cannot be replaced, and keeps its name
//! after it is deleted. But a file that irmod has opened can always be renamed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use super::scratch_name;

/// That of a file which is to be deleted as soon as Windows allows.
const DELETED_EXTENSION: &str = "irmod-deleted";

/// They add up to half a second.
const PAUSES_IN_MILLISECONDS: [u64; 9] = [1, 2, 4, 8, 16, 32, 64, 128, 256];

fn may_be_in_use(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

/// Renames a file or a folder in one step, after a short wait for whoever is using it.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for pause in PAUSES_IN_MILLISECONDS {
        match fs::rename(from, to) {
            Err(error) if may_be_in_use(&error) => thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    fs::rename(from, to)
}

/// The same for a file. If the old one stays in use, it is moved away first.
pub(super) fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    let error = match rename(from, to) {
        Err(error) if may_be_in_use(&error) && to.is_file() => error,
        result => return result,
    };
    let folder = to.parent().unwrap_or(to);
    remove_leftovers(folder);
    let old = scratch_name(folder);
    fs::rename(to, &old).map_err(|_| error)?;
    if let Err(error) = rename(from, to) {
        return rename(&old, to).and(Err(error));
    }
    let _ = remove(&old);
    Ok(())
}

/// Deletes a file, so that its name is free at once. What Windows keeps of it is for
/// [`remove_leftovers`].
pub fn remove(path: &Path) -> io::Result<()> {
    match move_away(path) {
        Some(moved) => {
            let _ = fs::remove_file(moved);
            Ok(())
        }
        None => fs::remove_file(path),
    }
}

fn move_away(path: &Path) -> Option<PathBuf> {
    if !cfg!(windows) || !path.is_file() {
        return None;
    }
    let moved = scratch_name(path.parent()?).with_extension(DELETED_EXTENSION);
    fs::rename(path, &moved).ok().map(|()| moved)
}

/// Deletes the files in a folder that were in use when they were removed, if they no longer are.
pub fn remove_leftovers(folder: &Path) {
    if !cfg!(windows) {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.extension() == Some(OsStr::new(DELETED_EXTENSION)) {
            let _ = fs::remove_file(path);
        }
    }
}
