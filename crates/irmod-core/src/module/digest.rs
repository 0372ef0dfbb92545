//! What identifies a module, whatever form it is stored in.

use std::fmt;
use std::str::FromStr;

use blake3::hazmat::{ChainingValue, HasherExt, Mode};
use blake3::hazmat::{merge_subtrees_non_root, merge_subtrees_root};

use crate::error::Error;
use crate::threads;

/// What one thread hashes at a time. BLAKE3 is a tree, whose subtrees have a power of two in size.
const SUBTREE_BYTES: usize = 512 << 10;

/// The BLAKE3 hash of a module's native file, or of its content if it has no such file.
///
/// It prints and parses as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

/// A digest, and what it is the hash of.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Identity {
    Native(Digest),
    Content(Digest),
}

impl Identity {
    pub fn digest(self) -> Digest {
        let (Self::Native(digest) | Self::Content(digest)) = self;
        digest
    }
}

impl Digest {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if bytes.len() <= SUBTREE_BYTES || threads::limit() == 1 {
            return Self(blake3::hash(bytes).into());
        }
        let mut subtrees = threads::map(bytes.len().div_ceil(SUBTREE_BYTES), |index| {
            let start = index * SUBTREE_BYTES;
            let piece = &bytes[start..bytes.len().min(start + SUBTREE_BYTES)];
            blake3::Hasher::new().set_input_offset(start as u64).update(piece).finalize_non_root()
        });
        while subtrees.len() > 2 {
            let parent = |pair: &[ChainingValue]| match pair {
                [left, right] => merge_subtrees_non_root(left, right, Mode::Hash),
                _ => pair[0],
            };
            subtrees = subtrees.chunks(2).map(parent).collect();
        }
        Self(merge_subtrees_root(&subtrees[0], &subtrees[1], Mode::Hash).into())
    }

    /// The 32 bytes of the hash.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// A short hash of some lines, in any order.
#[doc(hidden)]
pub fn digest_of_lines(mut lines: Vec<String>) -> String {
    lines.sort_unstable();
    blake3::hash(lines.join("\n").as_bytes()).to_hex()[..16].to_owned()
}

impl From<[u8; 32]> for Digest {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let hash = blake3::Hash::from_hex(text)
            .map_err(|_| Error::invalid(format_args!("{text:?} is not 64 hexadecimal digits")))?;
        Ok(Self(hash.into()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Digest {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[test]
fn a_hash_in_pieces_is_that_of_the_whole() {
    let bytes: Vec<_> = (0..7 * SUBTREE_BYTES as u32).map(|n| (n % 251) as u8).collect();
    for pieces in 1..7 {
        for len in [pieces * SUBTREE_BYTES, pieces * SUBTREE_BYTES + 1] {
            assert_eq!(
                Digest::of(&bytes[..len]).as_bytes(),
                blake3::hash(&bytes[..len]).as_bytes()
            );
        }
    }
}
