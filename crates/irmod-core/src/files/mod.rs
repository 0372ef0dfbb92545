//! Reading whole files within a limit, and replacing them without a half-written state.

mod access;
mod in_use;
mod names;

use std::borrow::Cow;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile, Result};
use crate::limits;
#[cfg(windows)]
pub use access::copy_access_list;
pub use in_use::{remove, remove_leftovers, rename};
pub use names::{as_the_system_sees, is_windows_device, real_path, verbatim};

/// The file that makes a folder a store.
pub const STORE_MARKER: &str = "irmod-store";

/// Reads a file, or a pipe, of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || -> Result<Vec<u8>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        read_to_end(file, size, limit)
    };
    read().in_file(path)
}

/// Reads an open file that reports `size`, which a pipe does wrongly.
pub fn read_to_end(file: File, size: u64, limit: u64) -> Result<Vec<u8>> {
    limits::check("bytes", size, limit)?;
    let mut bytes = buffer(size)?;
    file.take(limit + 1).read_to_end(&mut bytes)?;
    limits::check("bytes", bytes.len() as u64, limit)?;
    Ok(bytes)
}

/// Text in which a carriage return that ends a line by itself has become a line feed, so that it
/// also ends a comment.
pub fn with_line_feeds(mut text: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if !text.contains(&b'\r') {
        return text;
    }
    for at in 0..text.len() {
        if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
            text.to_mut()[at] = b'\n';
        }
    }
    text
}

/// Room for as many bytes as a file says. Where there is not that much memory, this is an error and
/// not the end of the process.
pub fn buffer(len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reserved = bytes.try_reserve_exact(len.try_into().unwrap_or(usize::MAX));
    reserved.map(|()| bytes).map_err(|_| io::ErrorKind::OutOfMemory.into())
}

/// [`replace`], for content that is at hand.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |out| Ok(out.write_all(bytes)?))
}

/// Publishes what `fill` writes under `path`, by rename: a reader, even one that has the old file
/// mapped, sees the old content or the new, and a failure leaves nothing behind.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill_file = |file: &File| -> Result<()> {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        Ok(writer.flush()?)
    };
    let publish = || -> Result<()> {
        if is_windows_device(path) {
            return fill_file(&File::options().write(true).open(path)?);
        }
        let existing = fs::metadata(path).ok();
        // A rename would replace a device or a pipe instead of feeding it, or else the file that a
        // shell has opened as /dev/stdout.
        let is_descriptor =
            (path.starts_with("/dev") || path.starts_with("/proc")) && path.is_symlink();
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fill_file(&File::options().append(true).open(path)?);
        }
        // Write through a symbolic link, as other tools do.
        let target = match fs::canonicalize(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => end_of_links(path)?,
            target => target.or_else(|_| std::path::absolute(path))?,
        };
        check_outside_stores(&target)?;
        let folder = target.parent().unwrap_or(&target);
        let (scratch, file) = create_scratch(folder)?;
        let finish = || -> Result<()> {
            if let Some(metadata) = existing {
                access::copy_permissions(&metadata, &file)?;
                #[cfg(windows)]
                copy_access_list(&target, &scratch)?;
            }
            fill_file(&file)?;
            drop(file);
            Ok(in_use::rename_over(&scratch, &target)?)
        };
        finish().inspect_err(|_| drop(fs::remove_file(&scratch)))
    };
    publish().in_file(path)
}

/// Makes a file with a name that nothing else has.
fn create_scratch(folder: &Path) -> io::Result<(PathBuf, File)> {
    loop {
        let path = scratch_name(folder);
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((path, file?)),
        }
    }
}

fn scratch_name(folder: &Path) -> PathBuf {
    folder.join(format!(".irmod-{:016x}", RandomState::new().hash_one(folder)))
}

/// Refuses a path in any store, where only that store may write.
pub fn check_outside_stores(path: &Path) -> Result<()> {
    let Some(real) = nearest_existing(&std::path::absolute(path)?) else { return Ok(()) };
    let is_store = |folder: &&Path| {
        let mut start = [0; 11];
        let marker = folder.join(STORE_MARKER);
        let mut read = || File::open(&marker)?.read_exact(&mut start);
        marker.is_file() && read().is_ok() && start == *b"irmod store"
    };
    match real.ancestors().find(is_store) {
        Some(store) => Err(Error::invalid(format_args!(
            "this is in the store {}, which only store commands may change",
            store.display()
        ))),
        None => Ok(()),
    }
}

/// The real path of `absolute`, or else of the nearest folder above it that exists.
pub fn nearest_existing(absolute: &Path) -> Option<PathBuf> {
    absolute.ancestors().find_map(|path| real_path(path).ok())
}

/// Where a file that is not there yet would be made. The links do not loop: that is another error.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    Ok(path)
}
