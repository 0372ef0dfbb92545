//! The folder in which a command runs, and the files that it sees from there.
//!
//! Paths are kept as the command spells them, for keys and messages. This process may be in another
//! folder, so every such path has to reach the file system through here.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use super::disk::{self, Links, Stamp};
use crate::error::{Error, InFile, Result};
use crate::files;

/// What these lead to depends on which process asks.
const STREAMS: [&str; 5] = ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

#[cfg(unix)]
const LONGEST_PATH: usize = libc::PATH_MAX as usize - 1;
#[cfg(not(unix))]
const LONGEST_PATH: usize = i16::MAX as usize;

/// The command's working directory. Links are resolved, except on Windows, where `..` leads back
/// along the path as it is spelt.
#[derive(Clone)]
pub(super) struct WorkingFolder(PathBuf);

impl WorkingFolder {
    pub fn new(path: &Path) -> Result<Self> {
        let real = files::real_path(path).in_file(path)?;
        if !cfg!(windows) {
            return Ok(Self(real));
        }
        // In a path that starts with `\\?\`, Windows would not read `a.h.` or `NUL` as the command does.
        std::path::absolute(dunce::simplified(path)).map(Self).in_file(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// How this process reaches what the command calls `path`. The empty path still leads nowhere.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        if path.as_os_str().is_empty() { PathBuf::new() } else { self.0.join(path) }
    }

    pub fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        files::real_path(&self.resolve(path)).map(|real| dunce::simplified(&real).to_owned())
    }

    /// The real path of the file at `path`, or of the one that a write would make there.
    pub fn real_place(&self, path: &Path) -> Option<PathBuf> {
        let resolved = self.resolve(path);
        let in_real_folder =
            || Some(self.canonical(resolved.parent()?).ok()?.join(resolved.file_name()?));
        self.canonical(path).ok().or_else(in_real_folder)
    }

    /// None if nothing can be seen at `path`.
    pub fn metadata(&self, path: &Path) -> Option<Metadata> {
        self.resolve(path).metadata().ok()
    }

    pub fn stamp(&self, path: &Path) -> Option<Stamp> {
        Stamp::at(&self.resolve(path), Links::Followed).ok()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.resolve(path).is_file()
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.resolve(path).is_dir()
    }

    /// What is at `path`: a regular file, a folder or nothing. A pipe or a device is an error, since
    /// what irmod read from it would not be what the compiler reads.
    pub fn look(&self, path: &Path) -> Result<Option<Metadata>> {
        use ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
        let resolved = self.resolve(path);
        // The command could find a file there, and irmod could not.
        if bytes(&resolved).len() > LONGEST_PATH && bytes(path).len() <= LONGEST_PATH {
            return Err(Error::unsupported("its absolute path is too long").in_file(path));
        }
        if !resolved.is_absolute() && !path.as_os_str().is_empty() {
            return Err(Error::unsupported("it depends on a drive's current folder").in_file(path));
        }
        if files::is_windows_device(&resolved) {
            return Err(not_a_file(path));
        }
        let is_stream = is_stream(&resolved);
        match fs::metadata(resolved) {
            Ok(metadata) if !is_stream && (metadata.is_file() || metadata.is_dir()) => {
                Ok(Some(metadata))
            }
            Ok(_) => Err(not_a_file(path)),
            Err(error) => match error.kind() {
                NotFound | NotADirectory | InvalidFilename | InvalidInput => Ok(None),
                _ => Err(error).in_file(path),
            },
        }
    }

    /// What a link at `path` holds.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.resolve(path).read_link().ok()
    }

    /// Checks that an output can be a regular file, and is no link to a stream such as `/dev/stdout`.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        // This also refuses a loop of links.
        self.look(path)?;
        let mut place = self.resolve(path);
        while let Ok(target) = place.read_link() {
            place.pop();
            place.push(target);
            if is_stream(&place) {
                return Err(not_a_file(path));
            }
        }
        Ok(())
    }

    /// A file's content, and its state from before it was read.
    pub fn read(&self, path: &Path) -> Result<(Vec<u8>, Stamp)> {
        disk::read(&self.resolve(path)).in_file(path)
    }

    /// Whether two paths lead to one file under one name.
    pub fn is_same_entry(&self, a: &Path, b: &Path) -> bool {
        let name = |path: &Path| path.file_name().map(|it| files::as_the_system_sees(it.as_ref()));
        name(a) == name(b)
            && self.canonical(a).is_ok_and(|a| self.canonical(b).is_ok_and(|b| a == b))
    }

    /// A spelling of `path` that is the same in a checkout elsewhere. Within one folder, no two
    /// paths share one.
    pub fn portable(&self, path: &Path) -> Vec<u8> {
        let shared = shared_components(&self.0, path);
        let is_name = |part| matches!(part, Component::Normal(_));
        let shares_more_than_root = path.components().take(shared).any(is_name);
        if !shares_more_than_root {
            return bytes(path).to_vec();
        }
        let rest: PathBuf = path.components().skip(shared).collect();
        let levels_up = self.0.components().count() - shared;
        [format!("\0{levels_up}\0").as_bytes(), bytes(&rest)].concat()
    }

    /// The way here from the deepest folder that also holds all of `paths`. A relative path from
    /// one of them to another may spell it out.
    pub fn way_in<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> PathBuf {
        let shared = paths.map(|path| shared_components(&self.0, path)).min();
        self.0.components().skip(shared.unwrap_or(usize::MAX)).collect()
    }
}

fn is_stream(path: &Path) -> bool {
    STREAMS.iter().any(|streams| path.starts_with(streams))
}

pub(super) fn not_a_file(path: &Path) -> Error {
    Error::unsupported("it is not a regular file").in_file(path)
}

pub(super) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn shared_components(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_move_with_their_checkout() {
        let spell = |folder: &str, path: &str| WorkingFolder(folder.into()).portable(path.as_ref());
        assert_eq!(spell("/h/a/build", "/h/a/src/x"), spell("/w/deep/b/build", "/w/deep/b/src/x"));
        assert_eq!(spell("/h/a", "/usr/include/x"), spell("/w/deep/b", "/usr/include/x"));
        assert_ne!(spell("/h/a", "/h/a/x"), spell("/h/a", "x"));
        assert_ne!(spell("/h/a", "/h/a/x"), spell("/h/a", "/h/x"));
    }
}
