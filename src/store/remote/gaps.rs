//! Records that are missing from a name's series, as the later ones show.
//!
//! Such a record may have held the latest version or moved a tag, so it counts as damaged until a
//! push restores it or a user gives it up.

use bytes::Bytes;
use foldhash::HashMap;

use super::copies::Copies;
use super::layout;
use super::transport::{Listed, Transport};
use crate::error::Result;

/// What the name of the empty file that gives up a gap starts with.
const GIVEN_UP: &str = "given-up-";

/// The positions from `first` to `last`.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    first: u64,
    last: u64,
}

impl Gap {
    /// The name of the empty file that gives these records up.
    pub fn file_name(self) -> String {
        format!("{GIVEN_UP}{}-{}", self.first, self.last)
    }

    /// What the file at `path` gives up, if it is such a file.
    fn given_up_by(path: &str) -> Option<Self> {
        let (_, file_name) = path.rsplit_once('/')?;
        let (first, last) = file_name.strip_prefix(GIVEN_UP)?.split_once('-')?;
        Some(Self { first: first.parse().ok()?, last: last.parse().ok()? })
    }

    fn covers(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }
}

/// Each gap that has not been given up, with the folder of its name. `files` are sorted.
fn open_gaps(files: &[Listed]) -> Vec<(&str, Gap)> {
    let mut gaps = Vec::new();
    for files in files.chunk_by(|a, b| layout::folder_of(&a.path) == layout::folder_of(&b.path)) {
        let Some(folder) = layout::folder_of(&files[0].path) else { continue };
        let given_up: Vec<_> = files.iter().filter_map(|it| Gap::given_up_by(&it.path)).collect();
        let mut expected = 1;
        for position in files.iter().filter_map(|file| layout::position(&file.path)) {
            if position > expected {
                let gap = Gap { first: expected, last: position - 1 };
                if !given_up.iter().any(|it| it.covers(gap)) {
                    gaps.push((folder, gap));
                }
            }
            expected = position + 1;
        }
    }
    gaps
}

impl Transport {
    /// The paths of records that the sorted `files` lack, each with its gap. Of a gap, these are as
    /// many as this store can restore, and one more.
    pub fn missing_records(
        &self,
        files: &[Listed],
        copies: &Copies<'_>,
    ) -> Result<HashMap<String, Gap>> {
        let gaps = open_gaps(files);
        if gaps.is_empty() || self.is_of_first_version()? {
            return Ok(HashMap::default());
        }
        let mut missing = HashMap::default();
        for (folder, gap) in gaps {
            for position in gap.first..=gap.last {
                let path = layout::record_in(folder, position);
                let has_copy = copies.last_seen(&path).is_some();
                missing.insert(path, gap);
                if !has_copy {
                    break;
                }
            }
        }
        Ok(missing)
    }

    /// Makes a marked remote one of this version, before it gets a module that an older irmod would
    /// take for damage, and tell its user to delete.
    ///
    /// That irmod also told its user to delete a damaged record, so the gaps so far are given up.
    pub fn raise_version(&self) -> Result<()> {
        if !self.is_of_first_version()? {
            return Ok(());
        }
        let mut files = self.list(layout::NAMES)?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        for (folder, gap) in open_gaps(&files) {
            self.create(&format!("{folder}/{}", gap.file_name()), Bytes::new())?;
        }
        self.replace_marker()
    }
}
