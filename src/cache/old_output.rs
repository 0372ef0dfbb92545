//! What an output may hold before a hit overwrites it.
//!
//! No key covers that, and a declared command may build on it, as `ar q lib.a x.o` does. So each
//! result keeps what its runs showed, and serves only where the command would give it again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::WorkingFolder;
use super::overwriters::is_known_to_overwrite;
use super::run::Run;
use crate::error::Result;
use crate::module::Digest;

/// How many contents of an output one result remembers.
const STARTS: usize = 8;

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
}

/// What runs have shown about the file that was in the place of an output.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum OldOutput {
    /// The command discards it unread.
    Ignored,
    /// The command may build on it, and gives this result from each of these. None is for no file.
    OneOf(Vec<Option<Content>>),
}

impl OldOutput {
    /// For a run that found `old` at `path` and left `new` there, but was not seen to discard `old`.
    pub fn maybe_used(
        run: &Run,
        folder: &WorkingFolder,
        path: &Path,
        old: Option<Content>,
        new: &[u8],
    ) -> Self {
        let mut starts = vec![old];
        if is_known_to_overwrite(run, folder, path) {
            starts.extend([None, Some(Content::of(new))]);
        }
        Self::OneOf(starts)
    }

    /// Adds what an earlier run with the same result showed.
    pub fn add(&mut self, earlier: &Self) {
        if let (Self::OneOf(starts), Self::OneOf(earlier)) = (self, earlier) {
            for start in earlier {
                if starts.len() < STARTS && !starts.contains(start) {
                    starts.push(*start);
                }
            }
        }
    }

    /// Whether the result may replace what is at `path` now.
    pub fn allows_hit(&self, folder: &WorkingFolder, path: &Path) -> bool {
        match self {
            Self::Ignored => folder.look(path).is_ok(),
            Self::OneOf(starts) => Content::at(folder, path).is_ok_and(|now| starts.contains(&now)),
        }
    }
}
