//! Telling a store from any other folder, making one, and raising its version.
//!
//! The marker file is made first, empty, and filled last. So a folder with an empty marker is a
//! store that somebody is making or was killed making, and one with none is not ours.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::index::{self, Db};
use super::locks::Locks;
use super::packs;
use super::wait::Patience;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::files::STORE_MARKER;
use crate::store::marker::{Marker, is_empty};
use crate::store::{disk, pack};

const MARKER: Marker = Marker { file: STORE_MARKER, kind: "store", version: 2 };

#[derive(PartialEq)]
enum State {
    Unmarked,
    Unfinished,
    Ready { version: u32 },
}

/// Makes sure that `root` is a store that this irmod can read. Any other folder is left as it is.
pub(super) fn prepare(root: &Path, create: bool, locks: &Locks) -> Result<()> {
    let found = state(root)?;
    if matches!(found, State::Ready { .. }) {
        return Ok(());
    }
    // Looks again, since what fills the folder may be a store that was begun just now.
    if found == State::Unmarked && !is_empty(root, |_| false)? && state(root)? == State::Unmarked {
        return Err(Error::invalid("this folder is not a store, and is not empty"));
    }
    if !create && !holds_packs(root)? {
        return Err(Error::new(ErrorKind::NotFound, "there is no store here yet"));
    }
    let existing = root.ancestors().find(|folder| folder.exists()).unwrap_or(root);
    fs::create_dir_all(root)?;
    let marker = root.join(MARKER.file);
    File::options().append(true).create(true).open(&marker)?;
    // Making a store is quick, and it may be a build that waits.
    let _lock = locks.lock_store(Patience::Cache)?;
    if matches!(state(root)?, State::Ready { .. }) {
        return Ok(());
    }
    // An index appears whole. Packs with none are damage, which an empty index would make worse.
    if !holds_packs(root)? && !root.join(index::FILE).exists() {
        fs::create_dir_all(root.join(packs::FOLDER))?;
        create_index(root)?;
    }
    disk::sync_folder(root)?;
    sync_parents(root, existing)?;
    disk::write(&marker, [MARKER.text().as_bytes()])?;
    disk::sync_file(&marker)
}

/// Makes the store one of this version, before it gets a module that an older irmod cannot read, and
/// whose repair would delete it as damaged. No data moves. The caller holds the lock.
pub(super) fn raise_version(root: &Path) -> Result<()> {
    // Tells the next writer that the marker may not have reached the disk, whatever it says.
    let unfinished = root.join("raising");
    if state(root)? != (State::Ready { version: MARKER.version }) && !unfinished.exists() {
        disk::write(&unfinished, [])?;
    }
    if unfinished.exists() {
        // An irmod 0.1.0 that has the store open does not read the marker again. But its repair gives
        // up, before it changes anything, at a pack that is a folder.
        let fence = root.join(packs::FOLDER).join(pack::Name::FENCE.file());
        fs::create_dir_all(&fence).in_file(&fence)?;
        let scratch = root.join("marker.tmp");
        disk::remove(&scratch)?;
        disk::write(&scratch, [MARKER.text().as_bytes()])?;
        disk::sync_file(&scratch)?;
        disk::rename(&scratch, &root.join(MARKER.file))?;
        disk::sync_folder(root)?;
        disk::remove(&unfinished)?;
    }
    Ok(())
}

/// Syncs the folders that were made on the way to `root`, and the one above those. `existing` is the
/// nearest folder that was there before.
fn sync_parents(root: &Path, existing: &Path) -> Result<()> {
    for folder in root.ancestors().skip(1) {
        let is_new = folder != existing && folder.starts_with(existing);
        if is_new {
            disk::sync_folder(folder)?;
            continue;
        }
        // A folder that was there before may be one that can be passed through but not opened.
        return match disk::sync_folder(folder) {
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::PermissionDenied) => Ok(()),
            result => result,
        };
    }
    Ok(())
}

fn create_index(root: &Path) -> Result<()> {
    let (scratch, path) = (root.join("index.tmp"), root.join(index::FILE));
    disk::remove(&scratch)?;
    disk::announce(disk::Step::Write(&scratch))?;
    Db::create(&scratch)?.finish()?;
    disk::sync_file(&scratch)?;
    disk::rename(&scratch, &path)
}

fn state(root: &Path) -> Result<State> {
    let path = root.join(MARKER.file);
    let mut marker = Vec::new();
    match File::open(&path).and_then(|file| file.take(Marker::MAX_BYTES).read_to_end(&mut marker)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(State::Unmarked),
        result => result.in_file(&path)?,
    };
    if marker.is_empty() {
        return Ok(State::Unfinished);
    }
    MARKER.check(&marker).in_file(path).map(|version| State::Ready { version })
}

fn holds_packs(root: &Path) -> Result<bool> {
    Ok(!is_empty(&root.join(packs::FOLDER), |_| false)?)
}
