//! The mark by which irmod knows a file that it wrote, and that nobody has changed since.
//!
//! It is an extended attribute, or on Windows an alternate stream, so that the folder holds nothing
//! but the build. Where the file system has neither, files go unmarked, except that on Windows the
//! file's time then stands in.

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

/// What a file on disk holds, and whether it is as irmod wrote it.
pub(super) struct Inspected {
    pub content: blake3::Hash,
    pub is_marked: bool,
}

/// `name` is the file's path within its build.
pub(super) fn inspect(path: &Path, name: &OsStr) -> std::io::Result<Inspected> {
    let file = File::open(path)?;
    let content = blake3::Hasher::new().update_reader(&file)?.finalize();
    Ok(Inspected { content, is_marked: system::has(&file, path, of(name, content)) })
}

// `is_evident` tells whether a file has some mark, as far as that shows without its content.
pub(super) use system::{is_evident, write};

#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
mod system {
    use super::*;

    const ATTRIBUTE: &str = "user.irmod";

    pub fn write(file: &File, _: &Path, mark: Mark) {
        let _ = rustix::fs::fsetxattr(file, ATTRIBUTE, &mark, rustix::fs::XattrFlags::empty());
    }

    pub fn has(file: &File, _: &Path, mark: Mark) -> bool {
        read(file) == Some(mark)
    }

    pub fn is_evident(file: &File, _: &Path) -> bool {
        read(file).is_some()
    }

    fn read(file: &File) -> Option<Mark> {
        let mut mark = Mark::default();
        rustix::fs::fgetxattr(file, ATTRIBUTE, &mut mark).ok().map(|_| mark)
    }
}

#[cfg(windows)]
mod system {
    use std::fs;
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use super::*;
    use crate::windows::can_have_streams;

    /// Windows keeps times in steps of 100 ns. Those within the second are enough to hold a short
    /// mark, which a time that irmod did not set has by chance once in this many cases.
    const TICKS_PER_SECOND: u32 = 10_000_000;
    const TICK: Duration = Duration::from_nanos(100);

    pub fn write(file: &File, path: &Path, mark: Mark) {
        if can_have_streams(file) {
            let _ = fs::write(stream(path), mark);
        } else {
            let second = Duration::from_secs(since_epoch(SystemTime::now()).as_secs());
            let _ = file.set_modified(UNIX_EPOCH + second + TICK * as_ticks(mark));
        }
    }

    pub fn has(file: &File, path: &Path, mark: Mark) -> bool {
        match can_have_streams(file) {
            true => fs::read(stream(path)).is_ok_and(|found| found == mark),
            false => ticks_in_time(file) == Some(as_ticks(mark)),
        }
    }

    pub fn is_evident(file: &File, path: &Path) -> bool {
        can_have_streams(file) && fs::exists(stream(path)).unwrap_or(false)
    }

    fn stream(path: &Path) -> std::ffi::OsString {
        [path.as_os_str(), "irmod".as_ref()].join(":".as_ref())
    }

    fn as_ticks(mark: Mark) -> u32 {
        (u128::from_le_bytes(mark) % u128::from(TICKS_PER_SECOND)) as u32
    }

    fn ticks_in_time(file: &File) -> Option<u32> {
        let time = file.metadata().and_then(|metadata| metadata.modified()).ok()?;
        Some(since_epoch(time).subsec_nanos() / TICK.subsec_nanos())
    }

    fn since_epoch(time: SystemTime) -> Duration {
        time.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
mod system {
    use super::*;

    pub fn write(_: &File, _: &Path, _: Mark) {}

    pub fn has(_: &File, _: &Path, _: Mark) -> bool {
        false
    }

    pub fn is_evident(_: &File, _: &Path) -> bool {
        false
    }
}
