//! The mark by which irmod knows a file that it wrote, and that nobody has changed since.
//!
//! It is an extended attribute, or on Windows an alternate stream, so that the folder holds nothing
//! but the build. Where the file system has neither, files go unmarked.

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;

/// Short enough for ext4 to keep in the inode.
pub(super) type Mark = [u8; 16];

/// A copy under another name is the user's own, so the name counts too.
pub(super) fn of(name: &OsStr, content: blake3::Hash) -> Mark {
    let hash = blake3::keyed_hash(content.as_bytes(), name.as_encoded_bytes());
    *hash.as_bytes().first_chunk().expect("a hash is longer")
}

pub(super) use system::{read, write};

#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
mod system {
    use super::*;

    const ATTRIBUTE: &str = "user.irmod";

    pub fn write(file: &File, _: &Path, mark: Mark) {
        let _ = rustix::fs::fsetxattr(file, ATTRIBUTE, &mark, rustix::fs::XattrFlags::empty());
    }

    pub fn read(file: &File, _: &Path) -> Option<Mark> {
        let mut mark = Mark::default();
        rustix::fs::fgetxattr(file, ATTRIBUTE, &mut mark).ok().map(|_| mark)
    }
}

#[cfg(windows)]
mod system {
    use super::*;

    fn stream(path: &Path) -> std::ffi::OsString {
        [path.as_os_str(), "irmod".as_ref()].join(":".as_ref())
    }

    pub fn write(_: &File, path: &Path, mark: Mark) {
        let _ = std::fs::write(stream(path), mark);
    }

    pub fn read(_: &File, path: &Path) -> Option<Mark> {
        std::fs::read(stream(path)).ok()?.try_into().ok()
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
mod system {
    use super::*;

    pub fn write(_: &File, _: &Path, _: Mark) {}

    pub fn read(_: &File, _: &Path) -> Option<Mark> {
        None
    }
}
