//! A group: some similar modules, which are decompressed together.

use std::ops::Range;

use bytes::Bytes;
use twox_hash::XxHash3_64;

use super::vocabulary::{Coding, Vocabulary};
use super::{Content, mislinked, words};
use crate::error::{Error, Result};
use crate::format::compress::{self, Coded};
use crate::limits;
use crate::module::Digest;
use crate::wire::Reader;

/// The most modules that a group may hold.
pub const MOST_MODULES: usize = 4096;

/// What a group holds of each file, to show that it was decoded rightly.
#[inline]
pub fn checksum(file: &[u8]) -> [u8; 4] {
    (XxHash3_64::oneshot(file) as u32).to_le_bytes()
}

pub(super) struct Group {
    /// The number of its vocabulary's part.
    pub vocabulary: usize,
    /// It ends in the padding that the decoder of words needs.
    content: Bytes,
    /// Where each member's two pieces are in `content`.
    members: Vec<Member>,
}

struct Member {
    code: Range<u32>,
    /// A module's text, or a file's checksum.
    rest: Range<u32>,
}

impl Group {
    /// `part` is the number of `vocabulary`. Also gives the bytes of memory that the group takes.
    pub fn read(frame: &[u8], vocabulary: &Vocabulary, part: usize) -> Result<(Self, usize)> {
        let (dictionary, limit) = (&vocabulary.dictionary, limits::BUNDLE_PART_BYTES);
        let mut content =
            compress::unpack_prepared(frame, dictionary, limit, words::PADDING_BYTES)?;
        let members = members(&content, &vocabulary.coding)?;
        content.resize(content.len() + words::PADDING_BYTES, 0);
        let memory = content.len() + size_of_val(&members[..]) + size_of::<Self>();
        Ok((Self { vocabulary: part, content: content.into(), members }, memory))
    }

    #[inline]
    pub fn decode(
        &self,
        slot: usize,
        coding: &Coding,
        digest: Option<Digest>,
        origin: impl FnOnce() -> String,
    ) -> Result<Content> {
        let [code, rest] = self.pieces(slot)?;
        let file = match coding {
            Coding::Modules(table) => {
                let coded =
                    Coded { code: self.content.slice(code), text: self.content.slice(rest) };
                let module = table.decode(&coded, digest.ok_or_else(mislinked)?, origin())?;
                return Ok(Content::Module(module));
            }
            Coding::Bytes => self.content[code].to_vec(),
            Coding::Words(patterns) => {
                words::decode(patterns, &self.content[code.start..], code.len())?
            }
        };
        check_file(&file, &self.content[rest], origin).map(|()| Content::File(file))
    }

    /// The length of a member's file. None if it is coded as a module, which does not say.
    #[inline]
    pub fn file_len(&self, slot: usize, coding: &Coding) -> Result<Option<usize>> {
        let [code, _] = self.pieces(slot)?;
        Ok(match coding {
            Coding::Modules(_) => None,
            Coding::Bytes => Some(code.len()),
            Coding::Words(_) => Some(self.program(code)?.file_len()),
        })
    }

    /// Decodes a member into as many bytes as [`file_len`](Self::file_len) gave.
    #[inline]
    pub fn decode_into(
        &self,
        slot: usize,
        coding: &Coding,
        file: &mut [u8],
        origin: impl FnOnce() -> String,
    ) -> Result<()> {
        let [code, rest] = self.pieces(slot)?;
        match coding {
            Coding::Modules(_) => return Err(mislinked()),
            Coding::Bytes => file.copy_from_slice(&self.content[code]),
            Coding::Words(patterns) => self.program(code)?.run(patterns, file)?,
        }
        check_file(file, &self.content[rest], origin)
    }

    #[inline]
    fn program(&self, code: Range<usize>) -> Result<words::Program<'_>> {
        words::Program::read(&self.content[code.start..], code.len())
    }

    /// Where a member's code is, and its rest.
    #[inline]
    fn pieces(&self, slot: usize) -> Result<[Range<usize>; 2]> {
        let member = self.members.get(slot).ok_or_else(mislinked)?;
        Ok([&member.code, &member.rest].map(|it| it.start as usize..it.end as usize))
    }
}

#[inline]
fn check_file(file: &[u8], stated: &[u8], origin: impl FnOnce() -> String) -> Result<()> {
    if checksum(file) != stated {
        return Err(Error::malformed(format_args!("{} does not match its checksum", origin())));
    }
    Ok(())
}

/// A group has its members' lengths, then all their code, then all the rest.
fn members(content: &[u8], coding: &Coding) -> Result<Vec<Member>> {
    let mut reader = Reader(content);
    let count = reader.count()?;
    limits::check("modules in a group", count as u64, MOST_MODULES as u64)?;
    let mut members = Vec::with_capacity(count);
    for _ in 0..count {
        let code_len = reader.count()? as u32;
        let rest_len = match coding {
            Coding::Modules(_) => reader.count()? as u32,
            Coding::Bytes | Coding::Words(_) => 4,
        };
        members.push(Member { code: 0..code_len, rest: 0..rest_len });
    }
    let mut place = |piece: &mut Range<u32>| {
        let start = (content.len() - reader.0.len()) as u32;
        reader.take(piece.len()).map(|_| *piece = start..start + piece.end)
    };
    members.iter_mut().try_for_each(|member| place(&mut member.code))?;
    members.iter_mut().try_for_each(|member| place(&mut member.rest))?;
    reader.finish().map(|()| members)
}
