//! A file that is read piece by piece.

use std::fs::File;
use std::io;

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::files;

/// It is read and never mapped, since it is the user's file and may be overwritten.
pub struct OpenFile {
    #[cfg(unix)]
    file: File,
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    pub len: u64,
}

impl OpenFile {
    pub fn new(file: File) -> Result<Self> {
        let len = file.metadata()?.len();
        #[cfg(not(unix))]
        let file = file.into();
        Ok(Self { file, len })
    }

    /// The bytes at a range that lies within the file as it was opened.
    pub fn read(&self, offset: u64, len: u64) -> Result<Bytes> {
        let mut bytes = files::buffer(len)?;
        bytes.resize(len as usize, 0);
        match self.fill(&mut bytes, offset) {
            Ok(()) => Ok(bytes.into()),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(Error::malformed("the file has become shorter since it was opened"))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// This does not use the file's position, which a forked process shares with its parent.
    #[cfg(unix)]
    fn fill(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, bytes, offset)
    }

    #[cfg(not(unix))]
    fn fill(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        use std::io::{Read, Seek};
        let mut file = self.file.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        file.seek(io::SeekFrom::Start(offset))?;
        file.read_exact(bytes)
    }
}
