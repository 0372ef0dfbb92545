//! Where the bytes of a bundle are.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::error::{Error, InFile, Result};
use crate::format::Storage;
use crate::format::open_file::OpenFile;

/// A bundle to be opened: a file, bytes in memory, or a part of either. Any path converts to one.
#[must_use]
pub struct Input {
    /// What errors call it.
    name: PathBuf,
    medium: Medium,
    /// An offset and a length.
    part: Option<(u64, u64)>,
}

enum Medium {
    Path(PathBuf),
    File(File),
    Memory(Bytes),
}

impl Input {
    /// The file at `path`.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self { name: path.into(), medium: Medium::Path(path.into()), part: None }
    }

    /// A file that is open already. Its position is not used.
    pub fn file(file: File) -> Self {
        Self { name: "(file)".into(), medium: Medium::File(file), part: None }
    }

    /// Bytes in memory, such as a `Vec<u8>` or `include_bytes!`, at any alignment. They are not copied.
    pub fn bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        let medium = Medium::Memory(Bytes::from_owner(bytes));
        Self { name: "(memory)".into(), medium, part: None }
    }

    /// Only the `len` bytes from `offset` on, for a bundle that lies in a larger file.
    pub fn part(self, offset: u64, len: u64) -> Self {
        Self { part: Some((offset, len)), ..self }
    }

    /// What errors call it.
    pub fn named(self, name: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn open(self) -> Result<Window> {
        let Self { name, medium, part } = self;
        let storage = medium.open().in_file(&name)?;
        let (start, len) = part.unwrap_or((0, storage.len()));
        if start.checked_add(len).is_none_or(|end| end > storage.len()) {
            let message = format_args!(
                "{len} bytes from offset {start} go past the end, which is at {}",
                storage.len()
            );
            return Err(Error::invalid(message).in_file(name));
        }
        Ok(Window { name, storage, start, len })
    }
}

impl Medium {
    fn open(self) -> Result<Storage> {
        Ok(match self {
            Self::Path(path) => Storage::File(OpenFile::new(File::open(path)?)?),
            Self::File(file) => Storage::File(OpenFile::new(file)?),
            Self::Memory(bytes) => Storage::Memory(bytes),
        })
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Self::path(path)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

/// The bytes of an opened [`Input`].
pub(super) struct Window {
    pub name: PathBuf,
    storage: Storage,
    /// Where the bundle starts in its file.
    pub start: u64,
    pub len: u64,
}

impl Window {
    /// The bytes at a range that lies within the bundle.
    pub fn read(&self, offset: u64, len: u64) -> Result<Bytes> {
        self.storage.read(self.start + offset, len)
    }
}
