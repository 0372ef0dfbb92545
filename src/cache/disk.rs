//! Reading files in a way that shows later whether they have changed.

#[cfg(unix)]
use std::fs;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{files, limits};

/// The longest step of a clock that stamps files with fractions of a second.
const TICK: Duration = Duration::from_millis(20);
/// The same for file systems that keep whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What the file system says of a file. A write changes it, unless it follows the last write
/// within one tick of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: (u64, u64),
    len: u64,
    modified: Duration,
    /// Where the system has one, the time that no program can set back.
    changed: Duration,
}

/// Whether a path that ends in a link stands for that link, or for what it leads to.
#[derive(Clone, Copy)]
pub(super) enum Links {
    Followed,
    Kept,
}

/// The inode of a file for which the system gives none, or no time of its last change.
const NO_INODE: (u64, u64) = (0, 0);

#[cfg(unix)]
impl Stamp {
    /// `metadata` is that of `file`.
    pub fn of(_file: &File, metadata: &Metadata) -> Self {
        Self::from_metadata(metadata)
    }

    pub fn at(path: &Path, links: Links) -> io::Result<Self> {
        let metadata = match links {
            Links::Followed => path.metadata()?,
            Links::Kept => path.symlink_metadata()?,
        };
        Ok(Self::from_metadata(&metadata))
    }

    fn from_metadata(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        Self { inode: (metadata.dev(), metadata.ino()), changed, ..Self::basic(metadata) }
    }
}

#[cfg(windows)]
impl Stamp {
    /// `metadata` is that of `file`.
    pub fn of(file: &File, metadata: &Metadata) -> Self {
        let basic = Self::basic(metadata);
        match (winapi_util::file::information(file), crate::windows::change_time(file)) {
            (Ok(found), Some(changed)) => {
                Self { inode: (found.volume_serial_number(), found.file_index()), changed, ..basic }
            }
            _ => basic,
        }
    }

    pub fn at(path: &Path, links: Links) -> io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;

        use windows_sys::Win32::Storage::FileSystem::{
            FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
        };

        // The first flag lets a folder be opened.
        let flags = match links {
            Links::Followed => FILE_FLAG_BACKUP_SEMANTICS,
            Links::Kept => FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT,
        };
        let file =
            File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path)?;
        Ok(Self::of(&file, &file.metadata()?))
    }
}

impl Stamp {
    /// What every file system tells.
    fn basic(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(since_epoch).unwrap_or_default();
        Self { inode: NO_INODE, len: metadata.len(), modified, changed: modified }
    }

    /// Whether this is of another file than `other`, and not just of a later state.
    pub fn is_of_other_file(&self, other: &Self) -> bool {
        self.inode != other.inode
    }

    /// Whether the last change certainly came before `time`, which is from [`next_tick`].
    pub fn precedes(&self, time: Duration) -> bool {
        let rounding = if self.changed.subsec_nanos() == 0 { COARSE_TICK } else { Duration::ZERO };
        self.changed + rounding < time
    }

    /// Whether any write after `time` is sure to give another stamp.
    pub fn is_settled(&self, time: SystemTime) -> bool {
        self.inode != NO_INODE && self.precedes(since_epoch(time).saturating_sub(TICK))
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// Waits for the clock that stamps files to move, and gives its time: earlier writes have smaller
/// stamps, and later ones do not. That clock lags behind the one that programs read.
pub(super) fn next_tick() -> Result<Duration> {
    const POLLS: u32 = 80;
    let mut file = tempfile::tempfile()?;
    let mut touch = || -> io::Result<_> {
        file.write_all(b".")?;
        Ok(Stamp::of(&file, &file.metadata()?).changed)
    };
    let first = touch()?;
    for _ in 0..POLLS {
        match touch()? {
            time if time == first => std::thread::sleep(TICK / POLLS),
            time => return Ok(time),
        }
    }
    Ok(first)
}

/// A file's content, and its state from before it was read.
pub(super) fn read(path: &Path) -> Result<(Vec<u8>, Stamp)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let stamp = Stamp::of(&file, &metadata);
    Ok((files::read_to_end(file, metadata.len(), limits::MODULE_BYTES)?, stamp))
}

/// If the file at `path` holds `bytes`, gives it the time that a write would, and says so.
/// Replacing it would cost more than all else in a hit, since ext4 then writes to the disk at once.
#[cfg(unix)]
pub(super) fn touch_if_it_holds(path: &Path, bytes: &[u8]) -> bool {
    use std::os::unix::fs::MetadataExt;

    use rustix::fs::{Timespec, Timestamps, UTIME_NOW, futimens};

    let touch = || -> Result<bool> {
        let metadata = path.metadata()?;
        // Under another name, the file is not this command's to touch.
        if !metadata.is_file() || metadata.nlink() != 1 || metadata.len() != bytes.len() as u64 {
            return Ok(false);
        }
        let file = File::options().read(true).write(true).open(path)?;
        if files::read_to_end(file.try_clone()?, metadata.len(), metadata.len())? != bytes {
            return Ok(false);
        }
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        Ok(futimens(&file, &Timestamps { last_access: now, last_modification: now }).is_ok())
    };
    touch().unwrap_or(false)
}

#[cfg(not(unix))]
pub(super) fn touch_if_it_holds(_: &Path, _: &[u8]) -> bool {
    false
}

/// Text without a byte order mark, and with a line feed for every line end.
pub(super) fn plain_text(bytes: &[u8]) -> Vec<u8> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut text = files::with_line_feeds(text.into()).into_owned();
    text.retain(|&byte| byte != b'\r');
    text
}

#[cfg(unix)]
pub(super) fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o111 != 0
}

#[cfg(not(unix))]
pub(super) fn is_executable(_: &Metadata) -> bool {
    false
}

/// Whether only its owner may use a file.
#[cfg(unix)]
pub(super) fn is_private(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 == 0
}

#[cfg(not(unix))]
pub(super) fn is_private(_: &Metadata) -> bool {
    false
}

#[cfg(unix)]
pub(super) fn make_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode & !0o077))
}

#[cfg(not(unix))]
pub(super) fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Lets whoever may read a file run it too.
#[cfg(unix)]
pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
pub(super) fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}
