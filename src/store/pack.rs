//! A pack file: a table of digests and lengths, then that many `.irm` files end to end.
//!
//! Each `.irm` checks itself, and the pack is named after the hash of all that comes before them.

use bytes::Bytes;

use super::version::short_hash;
use crate::error::{Error, Result};
use crate::module::Digest;

const MAGIC: [u8; 8] = *b"\x89IRP\r\n\x1a\n";
const VERSION: u32 = 1;

const EXTENSION: &str = "pack";

/// The magic number, the version, the number of rows and the pack's own number.
pub(super) const HEADER_BYTES: u64 = 24;
const VERSION_AT: usize = 8;
const COUNT_AT: usize = 12;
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

/// The digest, offset and length of each module in the pack that should have this name.
pub(super) fn table(pack: &[u8], expected: Name) -> Result<Vec<(Digest, u64, u64)>> {
    let damaged = || Error::malformed("the pack's table is damaged").at_offset(0);
    let count = pack.get(COUNT_AT..).and_then(<[u8]>::first_chunk).ok_or_else(damaged)?;
    let head_len = HEADER_BYTES + u64::from(u32::from_le_bytes(*count)) * ROW_BYTES;
    if head_len > pack.len() as u64 {
        return Err(damaged());
    }
    let head = &pack[..head_len as usize];
    if name(head) != expected {
        return Err(damaged());
    }
    if head[..VERSION_AT] != MAGIC || head[VERSION_AT..COUNT_AT] != VERSION.to_le_bytes() {
        return Err(Error::unsupported("the pack needs a newer irmod").at_offset(0));
    }
    let (rows, _) = head[HEADER_BYTES as usize..].as_chunks::<{ ROW_BYTES as usize }>();
    let mut table = Vec::with_capacity(rows.len());
    let mut offset = head_len;
    for row in rows {
        let digest = Digest::from(*row.first_chunk().expect("a row starts with a digest"));
        let len = u64::from_le_bytes(*row.last_chunk().expect("and ends in a length"));
        table.push((digest, offset, len));
        offset = offset.saturating_add(len);
    }
    Ok(table)
}

/// The bytes of one module, unchecked.
#[inline]
pub(super) fn slice(pack: &Bytes, offset: u64, len: u64) -> Result<Bytes> {
    match offset.checked_add(len) {
        Some(end) if end <= pack.len() as u64 => Ok(pack.slice(offset as usize..end as usize)),
        _ => Err(Error::malformed("the pack is truncated")),
    }
}

/// The name of the pack that starts with `head`.
pub(super) fn name(head: &[u8]) -> Name {
    Name(u128::from_be_bytes(short_hash(&[head])))
}

/// A number, so that not even a damaged index can name a file elsewhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name(pub u128);

impl Name {
    /// No pack has it. A store that was of version 1 has a folder of this name among its packs.
    pub const FENCE: Self = Self(0);

    pub fn file(self) -> String {
        format!("{:032x}.{EXTENSION}", self.0)
    }

    pub fn of_file(file: &str) -> Option<Self> {
        let name = Self(u128::from_str_radix(file.split_once('.')?.0, 16).ok()?);
        (name.file() == file && name != Self::FENCE).then_some(name)
    }
}
