//! The frame of a bundle: a header, the parts end to end, the head that lists them, and a trailer.

use bytes::Bytes;

use crate::error::{Error, Place, Result};
use crate::format::layout::Version;
use crate::format::open_file::OpenFile;
use crate::limits;
use crate::module::Digest;
use crate::wire::Reader;

pub const MAGIC: [u8; 8] = *b"\x89IRB\r\n\x1a\n";
/// Version 1 differs only in that its large modules and its op lists are as in an `.irm` of version 1.
pub const VERSION: u32 = 2;
/// The magic number and the version.
const HEADER_BYTES: u64 = 12;
/// The head's length and its hash.
const TRAILER_BYTES: u64 = 36;

/// What a part is. Parts are numbered from 0, in the order of the file.
#[derive(Clone, PartialEq)]
pub enum Kind {
    /// A compressed `.irm`, for a module too large to gain from a group.
    Module,
    Vocabulary,
    Group {
        vocabulary: usize,
    },
    Page {
        first_name: String,
    },
}

/// The number that stands for each kind in the head.
impl Kind {
    pub const MODULE: u64 = 0;
    pub const VOCABULARY: u64 = 1;
    pub const GROUP: u64 = 2;
    pub const PAGE: u64 = 3;
}

pub(super) struct Part {
    pub kind: Kind,
    offset: u64,
    len: u64,
    hash: Digest,
}

/// The parts that the head lists, which fill the file exactly.
pub(super) fn read_head(file: &OpenFile) -> Result<Vec<Part>> {
    let damaged = || {
        Error::malformed("the bundle is truncated, or its head is damaged")
            .at(Place::Offset(file.len))
    };
    let head_end = file.len.checked_sub(TRAILER_BYTES).ok_or_else(damaged)?;
    let trailer = file.read(head_end, TRAILER_BYTES)?;
    let mut trailer = Reader(&trailer);
    let head_len = u64::from(u32::from_le_bytes(trailer.array()?));
    let head_hash = Digest::from(trailer.array()?);
    if head_len > head_end || head_len > limits::BUNDLE_PART_BYTES {
        return Err(damaged());
    }
    let head_start = head_end - head_len;
    let head = file.read(head_start, head_len)?;
    if Digest::of(&head) != head_hash {
        return Err(damaged());
    }

    let mut head = Reader(&head);
    let mut parts = Vec::new();
    let mut offset = HEADER_BYTES;
    while !head.0.is_empty() {
        let len = head.number()?;
        let hash = Digest::from(head.array()?);
        limits::check("bytes in a part of a bundle", len, limits::MODULE_BYTES)?;
        let kind = match head.number()? {
            Kind::MODULE => Kind::Module,
            Kind::VOCABULARY => Kind::Vocabulary,
            Kind::GROUP => Kind::Group { vocabulary: head.u32()? as usize },
            Kind::PAGE => Kind::Page { first_name: head.text()?.to_owned() },
            _ => return Err(damaged()),
        };
        parts.push(Part { kind, offset, len, hash });
        offset += len;
    }
    if offset == head_start { Ok(parts) } else { Err(damaged()) }
}

pub(super) fn read_version(file: &OpenFile) -> Result<Version> {
    let header = file.read(0, file.len.min(HEADER_BYTES))?;
    let Some(version) = header.strip_prefix(&MAGIC).and_then(<[u8]>::first_chunk) else {
        return Err(Error::malformed("this file is not a bundle, and a store is a folder"));
    };
    match u32::from_le_bytes(*version) {
        1 => Ok(Version::One),
        2 => Ok(Version::Two),
        version => Err(Error::unsupported(format_args!(
            "the bundle has format version {version}, and this irmod reads up to version {VERSION}"
        ))),
    }
}

impl Part {
    /// Checks the part's bytes and hands them to `parse`. Any error gets the part's offset.
    pub fn read<T>(&self, file: &OpenFile, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        let parsed = self.checked_bytes(file).and_then(parse);
        parsed.map_err(|error| error.at(Place::Offset(self.offset)))
    }

    fn checked_bytes(&self, file: &OpenFile) -> Result<Bytes> {
        let bytes = file.read(self.offset, self.len)?;
        if Digest::of(&bytes) != self.hash {
            return Err(Error::malformed(format_args!(
                "the bundle is damaged: {} bytes do not match their hash",
                self.len
            )));
        }
        Ok(bytes)
    }
}
