//! Every way in which a store changes its files, so that tests can fail or stop each one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{InFile, Result};
use crate::files;

/// A change that is about to be made.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "only tests look inside")]
pub(super) enum Step<'a> {
    Write(&'a Path),
    Sync(&'a Path),
    Rename(&'a Path, &'a Path),
    Remove(&'a Path),
    Commit { synced: bool },
}

#[cfg(test)]
type Observer = Box<dyn FnMut(Step<'_>) -> io::Result<()>>;

#[cfg(test)]
thread_local! {
    pub(super) static OBSERVER: std::cell::RefCell<Option<Observer>> = const { std::cell::RefCell::new(None) };
}

#[cfg(test)]
pub(super) fn announce(step: Step<'_>) -> io::Result<()> {
    OBSERVER.with_borrow_mut(|observer| observer.as_mut().map_or(Ok(()), |observe| observe(step)))
}

#[cfg(not(test))]
pub(super) fn announce(_: Step<'_>) -> io::Result<()> {
    Ok(())
}

/// Makes `pieces` the content of a file that nobody has mapped.
pub(super) fn write<'a>(path: &Path, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
    const BUFFER_BYTES: usize = 256 << 10;
    let write = || {
        announce(Step::Write(path))?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, File::create(path)?);
        pieces.into_iter().try_for_each(|piece| out.write_all(piece))?;
        out.flush()
    };
    write().in_file(path)
}

pub(super) fn sync_file(path: &Path) -> Result<()> {
    // Windows syncs only a file that is open for writing.
    let open = || File::options().read(true).write(cfg!(windows)).open(path);
    announce(Step::Sync(path)).and_then(|()| open()?.sync_data()).in_file(path)
}

/// Makes the names in a folder durable. Only Unix can, and needs to.
pub(super) fn sync_folder(path: &Path) -> Result<()> {
    announce(Step::Sync(path)).in_file(path)?;
    if cfg!(unix) {
        File::open(path).and_then(|folder| folder.sync_all()).in_file(path)
    } else {
        Ok(())
    }
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    announce(Step::Rename(from, to)).and_then(|()| files::rename(from, to)).in_file(to)
}

/// Removes a file if it is there.
pub(super) fn remove(path: &Path) -> Result<()> {
    match announce(Step::Remove(path)).and_then(|()| files::remove(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.in_file(path),
    }
}
