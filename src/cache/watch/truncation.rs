//! Whether a file was cut to nothing, which the kernel reports like any other write.
//!
//! A change to a private mapping of a file is never seen by others, and outlasts their writes.
//! Linux drops it only when the file is truncated. So a mark made there tells the two apart.

#![allow(unsafe_code)]

use std::path::Path;

#[cfg(target_os = "linux")]
const MARK: [u8; 16] = *b"\xff\0not truncated\xfe";

/// A mapping of the start of the file. Only system calls touch it, by way of a pipe: if the file
/// is empty they fail, where a plain access would raise `SIGBUS`.
#[cfg(target_os = "linux")]
pub(super) struct TruncationWatch(*mut libc::c_void);

#[cfg(target_os = "linux")]
impl TruncationWatch {
    /// None if there is no file, it is empty, or it cannot be mapped.
    pub fn start(path: &Path) -> Option<Self> {
        use std::io::Write;
        use std::os::fd::AsRawFd;

        let file = std::fs::File::open(path).ok()?;
        let (anywhere, access) = (std::ptr::null_mut(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new mapping overlaps nothing.
        let start = unsafe {
            libc::mmap(anywhere, MARK.len(), access, libc::MAP_PRIVATE, file.as_raw_fd(), 0)
        };
        if start == libc::MAP_FAILED {
            return None;
        }
        let watch = Self(start);
        let (reader, mut writer) = std::io::pipe().ok()?;
        writer.write_all(&MARK).ok()?;
        // SAFETY: the mapping is that long, and nothing else refers to it.
        let count = unsafe { libc::read(reader.as_raw_fd(), watch.0, MARK.len()) };
        (count == MARK.len() as isize).then_some(watch)
    }

    /// False where that cannot be told, as for a file that is still empty.
    pub fn was_truncated(&self) -> bool {
        use std::io::Read;
        use std::os::fd::AsRawFd;

        let Ok((mut reader, writer)) = std::io::pipe() else { return false };
        // SAFETY: the mapping is that long.
        let count = unsafe { libc::write(writer.as_raw_fd(), self.0, MARK.len()) };
        let mut start = [0; MARK.len()];
        count == MARK.len() as isize && reader.read_exact(&mut start).is_ok() && start != MARK
    }
}

#[cfg(target_os = "linux")]
impl Drop for TruncationWatch {
    fn drop(&mut self) {
        // SAFETY: `start` made this mapping, and nothing else refers to it.
        unsafe { libc::munmap(self.0, MARK.len()) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) struct TruncationWatch;

#[cfg(not(target_os = "linux"))]
impl TruncationWatch {
    pub fn start(_: &Path) -> Option<Self> {
        None
    }

    pub fn was_truncated(&self) -> bool {
        false
    }
}
