//! Telling a store from any other folder, and making one.
//!
//! The marker file is made first, empty, and filled last. So a folder with an empty marker is a
//! store that somebody is making or was killed making, and one with none is not ours.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::index::{self, Db};
use super::{locks, packs};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::store::disk;

pub(super) const MARKER_FILE: &str = "irmod-store";
const MARKER_START: &str = "irmod store, format ";
const VERSION: u32 = 1;

/// What a file system or a desktop puts in a folder that its user takes for empty.
const CLUTTER: &[&str] = &["lost+found", ".DS_Store"];

#[derive(PartialEq)]
enum State {
    Unmarked,
    Unfinished,
    Ready,
}

/// Makes sure that `root` is a store of this version. Any other folder is left as it is.
pub(super) fn prepare(root: &Path, create: bool) -> Result<()> {
    let found = state(root)?;
    if found == State::Ready {
        return Ok(());
    }
    // Looks again, since what fills the folder may be a store that was begun just now.
    if found == State::Unmarked && !is_empty(root)? && state(root)? == State::Unmarked {
        return Err(Error::invalid("this folder is not a store, and is not empty"));
    }
    if !create && !holds_packs(root)? {
        return Err(Error::new(ErrorKind::NotFound, "there is no store here yet"));
    }
    let existing = root.ancestors().find(|folder| folder.exists()).unwrap_or(root);
    fs::create_dir_all(root)?;
    let marker = root.join(MARKER_FILE);
    File::options().append(true).create(true).open(&marker)?;
    let _lock = locks::lock_store(root)?;
    if state(root)? == State::Ready {
        return Ok(());
    }
    // Otherwise the store was in use, and only its marker has been emptied.
    if !holds_packs(root)? && !index_is_in_use(root) {
        fs::create_dir_all(root.join(packs::FOLDER))?;
        create_index(root)?;
    }
    for folder in root.ancestors() {
        disk::sync_folder(folder)?;
        if folder == existing && folder != root {
            break;
        }
    }
    disk::write(&marker, [format!("{MARKER_START}{VERSION}\n").as_bytes()])?;
    disk::sync_file(&marker)
}

fn create_index(root: &Path) -> Result<()> {
    let (scratch, path) = (root.join("index.tmp"), root.join(index::FILE));
    disk::remove(&scratch)?;
    disk::announce(disk::Step::Write(&scratch))?;
    drop(Db::create(&scratch)?);
    disk::sync_file(&scratch)?;
    disk::rename(&scratch, &path)
}

/// The index appears whole, so one that is there needs no more work.
fn index_is_in_use(root: &Path) -> bool {
    root.join(index::FILE).exists()
}

fn state(root: &Path) -> Result<State> {
    let path = root.join(MARKER_FILE);
    let mut marker = Vec::new();
    match File::open(&path).and_then(|file| file.take(256).read_to_end(&mut marker)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(State::Unmarked),
        result => result.in_file(&path)?,
    };
    let version =
        || str::from_utf8(&marker).ok()?.lines().next()?.strip_prefix(MARKER_START)?.parse().ok();
    match version() {
        Some(VERSION) => Ok(State::Ready),
        Some(version) => Err(Error::unsupported(format_args!(
            "the store has format version {version}, and this irmod reads version {VERSION}"
        ))),
        None if marker.is_empty() => Ok(State::Unfinished),
        None => Err(Error::malformed(format_args!(
            "this is damaged, or from a newer irmod: it should say \"{MARKER_START}{VERSION}\""
        ))
        .in_file(path)),
    }
}

fn holds_packs(root: &Path) -> Result<bool> {
    Ok(!is_empty(&root.join(packs::FOLDER))?)
}

fn is_empty(folder: &Path) -> Result<bool> {
    let is_clutter = |entry: fs::DirEntry| CLUTTER.iter().any(|name| entry.file_name() == *name);
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        entries => Ok(entries?.all(|entry| entry.is_ok_and(is_clutter))),
    }
}
