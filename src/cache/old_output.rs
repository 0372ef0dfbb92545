//! What an output may hold before a hit overwrites it.
//!
//! No key covers that, and a declared command may build on it, as `ar r lib.a x.o` does. So each
//! result keeps what its run showed, and serves only where the command would give it again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::WorkingFolder;
use crate::error::Result;
use crate::module::Digest;

/// Stands for the bytes of a file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Content {
    len: usize,
    digest: [u8; 32],
}

impl Content {
    /// None if there is no file.
    pub fn at(folder: &WorkingFolder, path: &Path) -> Result<Option<Self>> {
        match folder.look(path)? {
            Some(_) => Ok(Some(Self::of(&folder.read(path)?.0))),
            None => Ok(None),
        }
    }

    fn of(bytes: &[u8]) -> Self {
        Self { len: bytes.len(), digest: *Digest::of(bytes).as_bytes() }
    }

    /// Whether `bytes` are this content and then some more.
    fn is_extended_by(self, bytes: &[u8]) -> bool {
        bytes.len() > self.len && Self::of(&bytes[..self.len]) == self
    }
}

/// What a run showed about the file that was in the place of an output.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum OldOutput {
    /// The command replaces it without reading it.
    Ignored,
    /// There was none, so the run showed nothing.
    Absent,
    /// It was empty, so the run showed nothing.
    Empty,
    /// The new file starts with it. The command may have appended, or the result may simply have
    /// grown at its end.
    MaybeExtended(Content),
}

impl OldOutput {
    /// For a command that was not seen to read `old`, and left `new` in its place.
    pub fn judge(old: Option<Content>, new: &[u8]) -> Self {
        match old {
            None => Self::Absent,
            Some(old) if old.len == 0 => Self::Empty,
            Some(old) if old.is_extended_by(new) => Self::MaybeExtended(old),
            Some(_) => Self::Ignored,
        }
    }

    /// Whether `result` may replace what is at `path` now.
    pub fn allows_hit(self, folder: &WorkingFolder, path: &Path, result: &[u8]) -> bool {
        let Ok(metadata) = folder.look(path) else { return false };
        let len = metadata.map(|metadata| metadata.len());
        let holds = |content: Content| {
            len == Some(content.len as u64) && Content::at(folder, path).ok() == Some(Some(content))
        };
        match self {
            Self::Ignored => true,
            Self::Absent => len.is_none() || holds(Content::of(result)),
            Self::Empty => len.is_none_or(|len| len == 0) || holds(Content::of(result)),
            Self::MaybeExtended(old) => holds(old),
        }
    }
}
