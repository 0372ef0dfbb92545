//! The IDs by which instructions refer to each other.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Digest;
use crate::limits;

/// The position of a builder's first label. No instruction has it, and a builder's operand holds it.
const FIRST_LABEL: u32 = 2 * limits::INSTRUCTIONS as u32;

/// An instruction of one module: its position in preorder.
///
/// A [`Builder`](super::Builder) hands out IDs in order of creation, and numbers the instructions
/// afresh when it finishes. An ID remembers where it came from, so that a builder can refuse one of
/// another module. Comparisons go by the position alone.
#[derive(Clone, Copy)]
pub struct InstId {
    position: u32,
    owner: Owner,
}

/// Tells one module or builder from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Owner(pub u32);

impl InstId {
    /// An ID that any builder takes, for code that works on positions.
    #[inline]
    #[doc(hidden)]
    pub const fn at(position: u32) -> Self {
        Self { position, owner: Owner::ANY }
    }

    /// The position, which is less than [`Module::len`](super::Module::len). Use it for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.position as usize
    }

    #[inline]
    #[doc(hidden)]
    pub fn position(self) -> u32 {
        self.position
    }

    pub(super) fn label(number: u32) -> Self {
        Self::at(FIRST_LABEL + number)
    }

    /// Which of a builder's [labels](super::Builder::label) this is, if it is one.
    #[inline]
    pub(super) fn label_number(self) -> Option<usize> {
        let number = self.position.checked_sub(FIRST_LABEL)?;
        (u64::from(number) < limits::INSTRUCTIONS).then_some(number as usize)
    }

    #[inline]
    pub(super) fn owner(self) -> Owner {
        self.owner
    }

    #[inline]
    pub(super) fn owned_by(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }
}

impl Owner {
    pub const ANY: Self = Self(0);

    /// Odd, so that it is never that of a file.
    pub fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(2, Relaxed))
    }

    /// The same for every file that states this digest.
    pub fn of_digest(digest: Digest) -> Self {
        Self::of_checksum(u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("8 of 32")))
    }

    /// The same each time that one file is opened.
    pub fn of_checksum(checksum: u64) -> Self {
        Self((checksum as u32) << 2 | 2)
    }

    pub fn is_of_file(self) -> bool {
        self.0 % 4 == 2
    }
}

impl PartialEq for InstId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position
    }
}

impl Eq for InstId {}

impl PartialOrd for InstId {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for InstId {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.position.cmp(&other.position)
    }
}

impl Hash for InstId {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.position.hash(state);
    }
}

impl fmt::Debug for InstId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label_number() {
            Some(number) => write!(f, "label {number}"),
            None => write!(f, "%{}", self.position),
        }
    }
}
