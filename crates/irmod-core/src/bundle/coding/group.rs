//! A group: the lengths of some coded modules, then all their code, then all their text.

use bytes::Bytes;

use crate::error::Result;
use crate::format::compress::{self, Coded, Vocabulary};
use crate::format::layout::Version;
use crate::limits;
use crate::wire::Reader;

/// The most modules that a group may hold.
pub const MOST_MODULES: usize = 4096;

pub(super) type Group = Vec<Coded<Bytes>>;

/// What some groups have in common.
pub struct Shared {
    pub vocabulary: Vocabulary,
    /// For zstd. It may be empty.
    pub dictionary: Vec<u8>,
}

impl Shared {
    pub(super) fn read(frame: &[u8], version: Version) -> Result<(Self, usize)> {
        let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
        let bytes = content.len();
        let mut content = Reader(&content);
        let shared = Self {
            vocabulary: Vocabulary::read(&mut content, version)?,
            dictionary: content.bytes()?.to_vec(),
        };
        content.finish().map(|()| (shared, bytes))
    }
}

pub(super) fn read(frame: &[u8], dictionary: &[u8]) -> Result<(Group, usize)> {
    let content = Bytes::from(compress::unpack_with(frame, dictionary, limits::BUNDLE_PART_BYTES)?);
    let mut reader = Reader(&content);
    let count = reader.count()?;
    limits::check("modules in a group", count as u64, MOST_MODULES as u64)?;
    let mut lens = Vec::new();
    for _ in 0..count {
        lens.push((reader.count()?, reader.count()?));
    }
    let mut codes = Vec::new();
    for &(code_len, _) in &lens {
        codes.push(content.slice_ref(reader.take(code_len)?));
    }
    let mut modules = Vec::new();
    for (code, (_, text_len)) in codes.into_iter().zip(lens) {
        modules.push(Coded { code, text: content.slice_ref(reader.take(text_len)?) });
    }
    reader.finish()?;
    Ok((modules, content.len()))
}
