//! What the decoder needs of the file in which the parts lie.

use bytes::Bytes;

use crate::error::{Error, Result};

/// Where a module is: a part, and if that is a group, the place in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub part: usize,
    pub slot: usize,
}

/// What a part that holds modules is.
///
/// In a large bundle there is a group for every few modules, so little should be spent on each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    /// A compressed `.irm`, for a module too large to gain from a group.
    Module,
    Vocabulary,
    Group {
        vocabulary: usize,
    },
}

/// The numbered parts of a file.
pub trait Parts {
    /// An error if there is no such part, or if it holds something other than modules.
    fn kind(&self, part: usize) -> Result<PartKind>;

    /// Checks the part's bytes and hands them to `parse`. Any error gets the part's place.
    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T>;
}

pub fn mislinked() -> Error {
    Error::malformed("the parts of the bundle do not fit together")
}
