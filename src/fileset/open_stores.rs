//! The stores that this process has open, whose files it must not read as those of a folder.
//!
//! On Unix, closing any descriptor of a file drops all of the process's record locks on it. SQLite
//! relies on those, and without them another process may delete a log that is still in use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::files::{self, STORE_MARKER};

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, a store counts as open.
pub(crate) struct OpenStore(PathBuf);

impl OpenStore {
    pub fn at(absolute: &Path) -> Self {
        folders().push(absolute.to_owned());
        Self(absolute.to_owned())
    }
}

impl Drop for OpenStore {
    fn drop(&mut self) {
        let mut folders = folders();
        if let Some(index) = folders.iter().position(|folder| *folder == self.0) {
            folders.swap_remove(index);
        }
    }
}

pub(super) fn real_paths() -> Vec<PathBuf> {
    let folders = folders().clone();
    folders.iter().filter_map(|folder| files::real_path(folder).ok()).collect()
}

/// The paths within a folder at which there is an open store, by whatever link.
pub(super) struct StoresWithin(Vec<PathBuf>);

impl StoresWithin {
    /// `names` are those of the files in `folder`.
    pub fn find<'n>(folder: &Path, names: impl Iterator<Item = &'n OsStr>) -> Self {
        let is_marker = |name: &&OsStr| name.as_encoded_bytes().ends_with(STORE_MARKER.as_bytes());
        let is_open = |store: &&Path| {
            files::real_path(&folder.join(store)).is_ok_and(|real| real_paths().contains(&real))
        };
        let stores = names.filter(is_marker).filter_map(|marker| Path::new(marker).parent());
        Self(stores.filter(is_open).map(Path::to_owned).collect())
    }

    pub fn hold(&self, name: &OsStr) -> bool {
        self.0.iter().any(|store| Path::new(name).starts_with(store))
    }
}
