//! The frame of a bundle: a header, the parts end to end, a row for each, the head and a trailer.

use bytes::Bytes;
use twox_hash::XxHash3_64;

use super::coding::{PartKind, mislinked};
use super::index::Index;
use super::input::Window;
use crate::error::{Error, Place, Result};
use crate::format::layout::Version;
use crate::limits;
use crate::module::Digest;
use crate::wire::Reader;

pub const MAGIC: [u8; 8] = *b"\x89IRB\r\n\x1a\n";
pub const VERSION: u32 = 2;
/// The magic number and the version.
pub const HEADER_BYTES: u64 = 12;
/// The head's length and its checksum.
const TRAILER_BYTES: u64 = 12;
const CHECKSUM_BYTES: usize = 4;

/// What a part is. Parts are numbered from 0, in the order of the file.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One that the coding of modules made.
    Coded(PartKind),
    /// A page, a history, a node or a delta, which is known by what leads to it.
    Other,
}

impl Kind {
    pub fn to_number(self) -> u64 {
        match self {
            Self::Coded(PartKind::Module) => 0,
            Self::Coded(PartKind::Vocabulary) => 1,
            Self::Other => 2,
            Self::Coded(PartKind::Group { vocabulary }) => 3 + vocabulary as u64,
        }
    }

    fn from_number(number: u64) -> Self {
        match number {
            0 => Self::Coded(PartKind::Module),
            1 => Self::Coded(PartKind::Vocabulary),
            2 => Self::Other,
            _ => Self::Coded(PartKind::Group { vocabulary: (number - 3) as usize }),
        }
    }
}

/// The seed makes it cover the rest of the part's row too.
pub fn checksum(part: usize, kind: Kind, bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot_with_seed((part as u64) << 32 ^ kind.to_number(), bytes) as u32
}

pub fn head_checksum(head: &[u8]) -> u64 {
    XxHash3_64::oneshot(head)
}

/// Works out what identifies a bundle's files, from their names in order.
pub struct Fingerprint(blake3::Hasher);

impl Default for Fingerprint {
    fn default() -> Self {
        Self(blake3::Hasher::new_derive_key("irmod bundle fingerprint"))
    }
}

impl Fingerprint {
    pub fn add(&mut self, name: &str, digest: Digest) {
        self.0.update(&(name.len() as u64).to_le_bytes());
        self.0.update(name.as_bytes()).update(digest.as_bytes());
    }

    pub fn finish(&self) -> Digest {
        Digest::from(*self.0.finalize().as_bytes())
    }
}

pub(super) struct Head {
    pub rows: Rows,
    pub fingerprint: Digest,
    /// A patch has the fingerprint of its base.
    pub base: Option<Digest>,
    pub names: Index,
    /// The modules that only the listings of folder versions lead to, by their digests.
    pub members: Index,
    /// How many digits of a digest are the name of a member.
    pub member_digits: usize,
}

impl Head {
    pub fn read(window: &Window) -> Result<Self> {
        let damaged = || damaged_head(window);
        let head_end = window.len.checked_sub(TRAILER_BYTES).ok_or_else(damaged)?;
        let trailer = window.read(head_end, TRAILER_BYTES)?;
        let mut trailer = Reader(&trailer);
        let len = u64::from(u32::from_le_bytes(trailer.array()?));
        if len > head_end || len > limits::BUNDLE_PART_BYTES {
            return Err(damaged());
        }
        let start = head_end - len;
        let head = window.read(start, len)?;
        if head_checksum(&head) != u64::from_le_bytes(trailer.array()?) {
            return Err(damaged());
        }
        Self::parse(&head, start).map_err(|error| error.at(Place::Offset(window.start + start)))
    }

    fn parse(head: &[u8], start: u64) -> Result<Self> {
        let mut reader = Reader(head);
        let rows = Rows::read(&mut reader, start)?;
        let fingerprint = reader.array()?.into();
        let is_patch = reader.number()? != 0;
        let base = if is_patch { Some(reader.array()?.into()) } else { None };
        let names = Index::read(&mut reader)?;
        let members = Index::read(&mut reader)?;
        let member_digits = reader.u32()?.min(64) as usize;
        reader.finish()?;
        Ok(Self { rows, fingerprint, base, names, members, member_digits })
    }
}

pub(super) fn damaged_head(window: &Window) -> Error {
    Error::malformed("the bundle is truncated, or its head is damaged")
        .at(Place::Offset(window.start + window.len))
}

pub(super) fn read_version(window: &Window) -> Result<Version> {
    let header = window.read(0, window.len.min(HEADER_BYTES))?;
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

/// The table of parts. Its rows have one width, so that any can be read without the rest.
pub(super) struct Rows {
    pub count: usize,
    /// Where the table starts, and so where the parts end.
    start: u64,
    end_width: usize,
    kind_width: usize,
}

impl Rows {
    fn read(head: &mut Reader<'_>, head_start: u64) -> Result<Self> {
        let count = head.u32()? as usize;
        let start = head.number()?;
        let [end_width, kind_width] = head.array()?.map(usize::from);
        let rows = Self { count, start, end_width, kind_width };
        let end = start.checked_add(count as u64 * rows.width() as u64);
        let fits = end_width <= 8 && kind_width <= 8 && end == Some(head_start);
        if fits { Ok(rows) } else { Err(mislinked()) }
    }

    fn width(&self) -> usize {
        self.end_width + self.kind_width + CHECKSUM_BYTES
    }

    /// The parts with these numbers, which exist.
    pub fn parts(&self, window: &Window, numbers: std::ops::Range<usize>) -> Result<Vec<Part>> {
        // A part starts where the one before it ends.
        let first = numbers.start.saturating_sub(1);
        let offset = self.start + first as u64 * self.width() as u64;
        let table = window.read(offset, ((numbers.end - first) * self.width()) as u64)?;
        let mut parts = Vec::with_capacity(numbers.len());
        let mut start = HEADER_BYTES;
        for (number, row) in (first..).zip(table.chunks_exact(self.width())) {
            let (end, row) = row.split_at(self.end_width);
            let (kind, checksum) = row.split_at(self.kind_width);
            let end = little_endian(end);
            if number >= numbers.start {
                let kind = Kind::from_number(little_endian(kind));
                let guard = Guard::Checksum(little_endian(checksum) as u32);
                let len = end.checked_sub(start).filter(|_| end <= self.start);
                parts.push(Part { number, kind, start, len, guard });
            }
            start = end;
        }
        Ok(parts)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub number: usize,
    pub kind: Kind,
    pub start: u64,
    /// None if a damaged row puts it outside the file.
    pub len: Option<u64>,
    pub guard: Guard,
}

/// What shows that a part is undamaged.
#[derive(Clone, Copy)]
pub(super) enum Guard {
    Checksum(u32),
    /// In version 1.
    Hash(Digest),
}

impl Part {
    /// Checks the part's bytes and hands them to `parse`. Any error gets the part's offset.
    pub fn read<T>(&self, window: &Window, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        let parsed = self.checked_bytes(window).and_then(parse);
        parsed.map_err(|error| error.at(Place::Offset(window.start.saturating_add(self.start))))
    }

    fn checked_bytes(&self, window: &Window) -> Result<Bytes> {
        let len = self.len.ok_or_else(|| Error::malformed("the bundle's table is damaged"))?;
        limits::check("bytes in a part of a bundle", len, limits::MODULE_BYTES)?;
        let bytes = window.read(self.start, len)?;
        let is_sound = match self.guard {
            Guard::Checksum(stated) => checksum(self.number, self.kind, &bytes) == stated,
            // Not `Digest::of`, which may start threads.
            Guard::Hash(stated) => blake3::hash(&bytes) == *stated.as_bytes(),
        };
        if !is_sound {
            return Err(Error::malformed(format_args!(
                "the bundle is damaged: {len} bytes do not match their checksum"
            )));
        }
        Ok(bytes)
    }
}
