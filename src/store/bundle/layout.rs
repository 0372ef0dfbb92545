//! The frame of a bundle: a header, the parts end to end, the head that lists them, and a trailer.

use std::io::Write;

use bytes::Bytes;

use crate::error::{Error, Place, Result};
use crate::format::Storage;
use crate::limits;
use crate::module::Digest;
use irmod_core::wire::{Reader, put_bytes, put_number};

const MAGIC: [u8; 8] = *b"\x89IRB\r\n\x1a\n";
const VERSION: u32 = 1;
/// The magic number and the version.
const HEADER_BYTES: u64 = 12;
/// The head's length and its hash.
const TRAILER_BYTES: u64 = 36;

/// What a part is. Parts are numbered from 0, in the order of the file.
#[derive(Clone, PartialEq)]
pub(super) enum Kind {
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

pub(super) struct Part {
    pub kind: Kind,
    pub offset: u64,
    len: u64,
    hash: Digest,
}

/// Writes a bundle from start to end.
pub(super) struct PartWriter<'a> {
    out: &'a mut dyn Write,
    head: Vec<u8>,
    count: usize,
}

impl<'a> PartWriter<'a> {
    pub fn start(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, head: Vec::new(), count: 0 })
    }

    /// Gives the part's number.
    pub fn add(&mut self, kind: &Kind, bytes: &[u8]) -> Result<usize> {
        self.out.write_all(bytes)?;
        put_number(&mut self.head, bytes.len() as u64);
        self.head.extend_from_slice(Digest::of(bytes).as_bytes());
        match kind {
            Kind::Module => self.head.push(0),
            Kind::Vocabulary => self.head.push(1),
            Kind::Group { vocabulary } => {
                self.head.push(2);
                put_number(&mut self.head, *vocabulary as u64);
            }
            Kind::Page { first_name } => {
                self.head.push(3);
                put_bytes(&mut self.head, first_name.as_bytes());
            }
        }
        self.count += 1;
        Ok(self.count - 1)
    }

    pub fn finish(self) -> Result<()> {
        limits::check(
            "bytes in a bundle's head",
            self.head.len() as u64,
            limits::BUNDLE_PART_BYTES,
        )?;
        let (len, hash) = ((self.head.len() as u32).to_le_bytes(), Digest::of(&self.head));
        Ok(self.out.write_all(&[&self.head[..], &len, hash.as_bytes()].concat())?)
    }
}

/// The parts that the head lists, which fill the file exactly.
pub(super) fn read_head(file: &Storage) -> Result<Vec<Part>> {
    let header = file.read(0, file.len().min(HEADER_BYTES))?;
    let Some(version) = header.strip_prefix(&MAGIC).and_then(<[u8]>::first_chunk) else {
        return Err(Error::malformed("this file is not a bundle, and a store is a folder"));
    };
    let version = u32::from_le_bytes(*version);
    if version != VERSION {
        return Err(Error::unsupported(format_args!(
            "the bundle has format version {version}, and this irmod reads version {VERSION}"
        )));
    }
    let damaged = || {
        Error::malformed("the bundle is truncated, or its head is damaged")
            .at(Place::Offset(file.len()))
    };
    let head_end = file.len().checked_sub(TRAILER_BYTES).ok_or_else(damaged)?;
    let trailer = file.read(head_end, TRAILER_BYTES)?;
    let mut trailer = Reader(&trailer);
    let len = u64::from(u32::from_le_bytes(trailer.array()?));
    let head_start = head_end
        .checked_sub(len)
        .filter(|_| len <= limits::BUNDLE_PART_BYTES)
        .ok_or_else(damaged)?;
    let head = file.read(head_start, len)?;
    if Digest::of(&head) != trailer.array()?.into() {
        return Err(damaged());
    }

    let (mut head, mut parts, mut offset) = (Reader(&head), Vec::new(), HEADER_BYTES);
    while !head.0.is_empty() {
        let (len, hash) = (head.number()?, head.array()?.into());
        limits::check("bytes in a part of a bundle", len, limits::MODULE_BYTES)?;
        let kind = match head.number()? {
            0 => Kind::Module,
            1 => Kind::Vocabulary,
            2 => Kind::Group { vocabulary: head.u32()? as usize },
            3 => Kind::Page { first_name: head.text()?.to_owned() },
            _ => return Err(damaged()),
        };
        parts.push(Part { kind, offset, len, hash });
        offset += len;
    }
    if offset == head_start { Ok(parts) } else { Err(damaged()) }
}

impl Part {
    /// Checks the part's bytes and hands them to `parse`. Any error gets the part's offset.
    pub fn read<T>(&self, file: &Storage, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        let read = || match file.read(self.offset, self.len)? {
            bytes if Digest::of(&bytes) == self.hash => parse(bytes),
            _ => Err(Error::malformed(format_args!(
                "the bundle is damaged: {} bytes do not match their hash",
                self.len
            ))),
        };
        read().map_err(|error| error.at(Place::Offset(self.offset)))
    }
}
