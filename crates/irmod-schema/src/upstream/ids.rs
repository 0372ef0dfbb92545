//! New IDs, and a file that has been given some.

use std::path::PathBuf;

use irmod_core::schema::Location;
use irmod_core::{Error, Result};

/// Hands out IDs that no op has ever had.
#[derive(Debug)]
pub struct FreshIds {
    /// Wider than an ID, since the highest may be in use.
    pub(crate) next: u64,
}

impl FreshIds {
    pub(crate) fn above(used: impl Iterator<Item = u32>) -> Self {
        Self { next: used.max().map_or(0, |highest| u64::from(highest) + 1) }
    }

    /// The next one.
    pub fn take(&mut self) -> Result<u32> {
        // The highest number is left for a schema's `next_id`.
        let id = u32::try_from(self.next).ok().filter(|&id| id < u32::MAX);
        self.next += 1;
        id.ok_or_else(|| Error::invalid("no ID is left"))
    }
}

/// A file in which every op has an ID.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Updated {
    /// The file that holds the IDs, if they were read from disk.
    pub file: Option<PathBuf>,
    /// Its new content.
    pub text: String,
    /// Each op that had no ID, with the one that it has now.
    pub assigned: Vec<(String, u32)>,
}

impl Updated {
    /// `text` is the new content of the file that `place` is in. It gets that file's byte order
    /// mark and line ends.
    pub fn new(place: &Location, text: &str, assigned: Vec<(String, u32)>) -> Self {
        let source = place.source();
        Self { file: source.path.clone(), text: source.in_same_style(text), assigned }
    }
}
