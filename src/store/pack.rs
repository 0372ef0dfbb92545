//! A pack file: a table of digests and lengths, then that many `.irm` files end to end.
//!
//! Each `.irm` checks itself, and the pack is named after the hash of all that comes before them.
//! In a [shared](shared_pack) pack, one body stands for all the files.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use irmod_core::bundle::cache::Cache;
use irmod_core::bundle::coding::Decoder;

use super::object;
use super::shared_pack::{self, Body};
use super::version::short_hash;
use crate::error::{Error, Result};
use crate::format;
use crate::module::Digest;

const MAGIC: [u8; 8] = *b"\x89IRP\r\n\x1a\n";

/// What follows a pack's table. The number is the pack's version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Separate = 1,
    Shared = 2,
}

impl Form {
    fn of(pack: &[u8]) -> Option<Self> {
        let is_stated = |form: &Self| {
            pack.get(VERSION_AT..COUNT_AT).is_some_and(|it| it == (*form as u32).to_le_bytes())
        };
        [Self::Separate, Self::Shared].into_iter().find(is_stated)
    }
}

const EXTENSION: &str = "pack";

/// The magic number, the version, the number of rows and the pack's own number.
pub(super) const HEADER_BYTES: u64 = 24;
const VERSION_AT: usize = 8;
const COUNT_AT: usize = 12;
/// A digest and a length.
pub(super) const ROW_BYTES: u64 = 40;

/// All that precedes the modules. `id` makes the pack's name one that its store has never used.
pub(super) fn head(id: i64, form: Form, modules: &[(Digest, &[u8])]) -> Vec<u8> {
    let count = modules.len() as u32;
    let version = form as u32;
    let mut head =
        [&MAGIC[..], &version.to_le_bytes(), &count.to_le_bytes(), &id.to_le_bytes()].concat();
    for (digest, bytes) in modules {
        head.extend_from_slice(digest.as_bytes());
        head.extend_from_slice(&(bytes.len() as u64).to_le_bytes());
    }
    head
}

/// The digest, offset and length of each module in the pack that should have this name.
pub(super) fn table(pack: &[u8], expected: Name) -> Result<Vec<(Digest, u64, u64)>> {
    let damaged = || Error::malformed("the pack's table is damaged").at_offset(0);
    let head = head_of(pack).ok_or_else(damaged)?;
    if name(head) != expected {
        return Err(damaged());
    }
    if head[..VERSION_AT] != MAGIC || Form::of(head).is_none() {
        return Err(Error::unsupported("the pack needs a newer irmod").at_offset(0));
    }
    let rows = rows(head);
    let mut table = Vec::with_capacity(rows.len());
    let mut offset = head.len() as u64;
    for row in rows {
        let (digest, len) = split(row);
        table.push((digest, offset, len));
        offset = offset.saturating_add(len);
    }
    Ok(table)
}

type Row = [u8; ROW_BYTES as usize];

/// None if the pack is shorter than its count says.
fn head_of(pack: &[u8]) -> Option<&[u8]> {
    let count = u32::from_le_bytes(*pack.get(COUNT_AT..)?.first_chunk()?);
    pack.get(..usize::try_from(HEADER_BYTES + u64::from(count) * ROW_BYTES).ok()?)
}

fn rows(head: &[u8]) -> &[Row] {
    head[HEADER_BYTES as usize..].as_chunks().0
}

fn split(row: &Row) -> (Digest, u64) {
    let digest = Digest::from(*row.first_chunk().expect("a row starts with a digest"));
    (digest, u64::from_le_bytes(*row.last_chunk().expect("and ends in a length")))
}

/// Opens packs, and keeps what has been decompressed of the shared ones, within one bound.
#[derive(Default)]
pub(super) struct Opener {
    /// Made for the first shared pack.
    decoder: std::sync::OnceLock<Arc<Decoder>>,
    next_part: AtomicUsize,
}

impl Opener {
    /// Nothing is remembered from an earlier opening of the same pack.
    pub fn open(&self, bytes: Bytes) -> Pack {
        let head = head_of(&bytes).filter(|head| Form::of(head) == Some(Form::Shared));
        let shared = head.map(|head| {
            let module_count = rows(head).len();
            let parts = shared_pack::most_parts(module_count);
            let first_part = self.next_part.fetch_add(parts, Ordering::Relaxed);
            let body = Body { bytes: bytes.slice(head.len()..), module_count, first_part };
            let new_decoder = || Arc::new(Decoder::with_cache_bytes(Cache::DEFAULT_BYTES));
            Arc::new((body, self.decoder.get_or_init(new_decoder).clone()))
        });
        Pack { bytes, shared }
    }
}

/// A pack that is open.
#[derive(Clone)]
pub(super) struct Pack {
    pub bytes: Bytes,
    shared: Option<Arc<(Body, Arc<Decoder>)>>,
}

impl Pack {
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    /// The `.irm` of one module, unchecked. A shared pack gives the plain form.
    #[inline]
    pub fn irm(&self, offset: u64, len: u64) -> Result<Bytes> {
        if let Some((body, decoder)) = self.shared.as_deref() {
            let (index, digest) = self.share_at(body, offset, len)?;
            return Ok(body.module(index, digest, decoder)?.to_bytes_with_digest()?.into());
        }
        match offset.checked_add(len) {
            Some(end) if end <= self.bytes.len() as u64 => {
                Ok(self.bytes.slice(offset as usize..end as usize))
            }
            _ => Err(Error::malformed("the pack is truncated")),
        }
    }

    /// Whether the module that should have `digest` is undamaged. Where checksums can, they decide.
    pub fn has_sound(&self, offset: u64, len: u64, digest: Digest) -> bool {
        match self.shared.as_deref() {
            Some((body, _)) => {
                let share = self.share_at(body, offset, len);
                share.is_ok_and(|(index, stated)| {
                    stated == digest && body.check(index, digest).is_ok()
                })
            }
            None => self.irm(offset, len).is_ok_and(|irm| {
                format::checksums_hold(&irm) || object::open_whole(irm, digest).is_some()
            }),
        }
    }

    /// The index and the digest of the module whose share of the body this is.
    fn share_at(&self, body: &Body, offset: u64, len: u64) -> Result<(usize, Digest)> {
        let head = &self.bytes[..self.bytes.len() - body.bytes.len()];
        let find = || {
            let start = offset.checked_sub(head.len() as u64)?;
            let index = usize::try_from(start.checked_div(len)?).ok()?;
            let (digest, _) = split(rows(head).get(index)?);
            (start % len == 0).then_some((index, digest))
        };
        find().ok_or_else(|| Error::malformed("the pack has no module at this place"))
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
