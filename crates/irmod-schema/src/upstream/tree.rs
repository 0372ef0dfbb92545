//! Reads a table and the files beside it, from disk or from a git revision.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod_core::error::InFile;
use irmod_core::schema::Source;
use irmod_core::{Result, files, limits};

use crate::git::Commit;
pub(crate) use crate::git::Entry;

/// Where paths are looked up.
#[derive(Clone)]
pub(crate) enum Tree {
    Disk,
    Git(Commit),
}

impl Tree {
    /// What messages call a path.
    pub fn name(&self, path: &Path) -> String {
        match self {
            Self::Disk => path.display().to_string(),
            Self::Git(commit) => commit.name(path),
        }
    }

    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        if let Self::Git(commit) = self {
            return commit.entry(path);
        }
        match std::fs::metadata(path) {
            Ok(found) => Ok(Some(if found.is_dir() { Entry::Folder } else { Entry::File })),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).in_file(path),
        }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        self.read_decoded(path, |bytes| bytes)
    }

    /// `decode` makes UTF-8 of the file's bytes.
    pub fn read_decoded(&self, path: &Path, decode: fn(Vec<u8>) -> Vec<u8>) -> Result<Arc<Source>> {
        let bytes = match self {
            Self::Disk => files::read(path, limits::TABLE_BYTES)?,
            Self::Git(commit) => commit.read(path, limits::TABLE_BYTES)?,
        };
        let mut source = Source::from_bytes(self.name(path), decode(bytes))?;
        match self {
            Self::Disk => source.path = Some(path.into()),
            Self::Git(commit) => source.path_start = commit.revision.len() + 1,
        }
        Ok(source.into())
    }

    /// The names in the folder that holds a file.
    pub fn names_beside(&self, file: &Path) -> Result<Vec<String>> {
        let folder = file.parent().filter(|it| it.components().next().is_some());
        if let Self::Git(commit) = self {
            return commit.names_in(folder.unwrap_or(Path::new("")));
        }
        let folder = folder.unwrap_or(Path::new("."));
        let name = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        let entries = std::fs::read_dir(folder).in_file(folder)?;
        entries.map(|entry| entry.map(name).in_file(folder)).collect()
    }
}

/// The file of that name in the folder of `path`.
pub(super) fn beside(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(path).join(name)
}
