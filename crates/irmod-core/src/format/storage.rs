//! Where the bytes of a stored module are.

use std::fs::File;
use std::path::Path;

use bytes::Bytes;

use super::open_file::OpenFile;
use crate::error::{InFile, Result};
use crate::{files, limits};

/// A file up to this size is read at once and closed.
const SMALL_FILE_BYTES: u64 = 128 << 10;

#[doc(hidden)]
pub enum Storage {
    /// A buffer or a map.
    Memory(Bytes),
    /// A file that is read piece by piece.
    File(OpenFile),
}

impl Storage {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            limits::check("bytes", len, limits::MODULE_BYTES)?;
            // A pipe has no length, so it counts as small.
            Ok(match len {
                ..=SMALL_FILE_BYTES => {
                    Self::Memory(files::read_to_end(file, len, limits::MODULE_BYTES)?.into())
                }
                _ => Self::File(OpenFile::new(file)?),
            })
        };
        open().in_file(path)
    }

    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.len,
        }
    }

    /// The bytes at a range that lies within [`len`](Self::len).
    pub fn read(&self, offset: u64, len: u64) -> Result<Bytes> {
        match self {
            Self::Memory(bytes) => Ok(bytes.slice(offset as usize..(offset + len) as usize)),
            Self::File(file) => file.read(offset, len),
        }
    }
}
