//! Keeping the outputs of an earlier build.

use std::fs;
use std::path::{Path, PathBuf};

use super::disk;
use crate::error::{InFile, Result};
use crate::files;

/// An old output under another name. Dropping this puts it back, unless a different one has come.
///
/// `slangc` leaves a text output alone if it has the right content already, and nothing would tell
/// that from a left-over file.
pub(super) struct SetAside<'a> {
    path: &'a Path,
    old: PathBuf,
}

impl<'a> SetAside<'a> {
    /// None for a file that is missing, or where a new one would not do as well, such as a link.
    pub fn new(path: &'a Path) -> Option<Self> {
        // Always the same name, so that what a killed run leaves is cleared by the next.
        let old = path.with_file_name(format!(".{}.irmod-old", path.file_name()?.display()));
        let _ = fs::remove_file(&old);
        let metadata = fs::symlink_metadata(path).ok()?;
        let is_plain = metadata.is_file() && !metadata.permissions().readonly();
        (is_plain && fs::rename(path, &old).is_ok()).then(|| Self { path, old })
    }
}

impl Drop for SetAside<'_> {
    fn drop(&mut self) {
        let Self { path, old } = self;
        // A failure costs a file that the build can make again.
        let _ = match fs::read(&path) {
            Ok(new) if fs::read(&old).is_ok_and(|old| old != new) => fs::metadata(&old)
                .and_then(|metadata| fs::set_permissions(&path, metadata.permissions()))
                .and_then(|()| fs::remove_file(&old)),
            _ => fs::rename(&old, &path),
        };
    }
}

/// What a command's outputs held before it ran, so that the run can be taken back.
pub(super) struct Backup<'a>(Vec<(&'a Path, Option<Vec<u8>>)>);

impl<'a> Backup<'a> {
    pub fn of(paths: &'a [PathBuf]) -> Result<Self> {
        let copy = |path: &'a PathBuf| {
            Ok((
                &**path,
                disk::look(path)?.map(|_| disk::read(path)).transpose()?.map(|(bytes, _)| bytes),
            ))
        };
        paths.iter().map(copy).collect::<Result<_>>().map(Self)
    }

    pub fn restore(self) -> Result<()> {
        for (path, content) in self.0 {
            match (content, path.canonicalize()) {
                (Some(bytes), _) => files::write(path, &bytes)?,
                (None, Ok(made)) => fs::remove_file(made).in_file(path)?,
                (None, Err(_)) => {}
            }
        }
        Ok(())
    }
}
