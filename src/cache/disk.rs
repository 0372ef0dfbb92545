//! Reading files in a way that shows later whether they have changed.

use std::fs::{self, File, Metadata};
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

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(since_epoch).unwrap_or_default();
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let changed =
                Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            ((metadata.dev(), metadata.ino()), changed)
        };
        #[cfg(not(unix))]
        let (inode, changed) = ((0, 0), modified);
        Self { inode, len: metadata.len(), modified, changed }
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
        cfg!(unix) && self.precedes(since_epoch(time).saturating_sub(TICK))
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
        Ok(Stamp::of(&file.metadata()?).changed)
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
pub(super) fn read(path: &Path) -> Result<(Vec<u8>, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((files::read_to_end(file, metadata.len(), limits::MODULE_BYTES)?, metadata))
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
    true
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
