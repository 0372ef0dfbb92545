//! A pack file: a table of digests and lengths, then that many `.irm` files end to end.
//!
//! Each `.irm` checks itself, and the pack is named after the hash of all that comes before them.

use super::version::short_hash;
use crate::module::Digest;

const MAGIC: [u8; 8] = *b"\x89IRP\r\n\x1a\n";
const VERSION: u32 = 1;

pub(super) const EXTENSION: &str = "pack";

/// A digest and a length.
pub(super) const ROW_BYTES: u64 = 40;

/// All that precedes the modules. `id` makes the pack's name one that its store has never used.
pub(super) fn head(id: i64, modules: &[(Digest, &[u8])]) -> Vec<u8> {
    let count = modules.len() as u32;
    let mut head =
        [&MAGIC[..], &VERSION.to_le_bytes(), &count.to_le_bytes(), &id.to_le_bytes()].concat();
    for (digest, bytes) in modules {
        head.extend_from_slice(digest.as_bytes());
        head.extend_from_slice(&(bytes.len() as u64).to_le_bytes());
    }
    head
}

/// The name of the pack that starts with `head`.
pub(super) fn name(head: &[u8]) -> Name {
    Name(u128::from_be_bytes(short_hash(&[head])))
}

/// A number, so that not even a damaged index can name a file elsewhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name(pub u128);

impl Name {
    pub fn file(self) -> String {
        format!("{:032x}.{EXTENSION}", self.0)
    }

    pub fn of_file(file: &str) -> Option<Self> {
        let name = Self(u128::from_str_radix(file.split_once('.')?.0, 16).ok()?);
        (name.file() == file).then_some(name)
    }
}
