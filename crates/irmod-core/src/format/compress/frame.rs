//! Sections as zstd frames.

use bytes::Bytes;

use super::pointers;
use super::zstd::{self, Dictionary};
use crate::error::{Error, Result};
use crate::{files, limits};

/// How hard zstd tries. Every result decodes the same way.
#[derive(Clone, Copy)]
pub enum Effort {
    /// For what somebody is waiting to send.
    Quick = 5,
    /// For what is kept, where the best would take twice as long and gain little.
    Good = 14,
    /// For what is kept.
    Best = 19,
}

/// Starts a frame.
const MAGIC: [u8; 4] = 0xFD2F_B528_u32.to_le_bytes();
/// Starts a frame that zstd skips. Its length follows.
const SKIPPABLE: u32 = 0x184D_2A50;

// The first byte of a section of the compressed form, which says what the rest is.
const STORED: u8 = 0;
const FRAME: u8 = 1;
/// A frame of what the pointer filter gave.
const FILTERED_FRAME: u8 = 2;

/// The section for bytes of unknown kind.
pub fn pack(bytes: &[u8], effort: Effort) -> Result<Vec<u8>> {
    if pointers::SIZES.contains(&bytes.len()) {
        let mut swapped = bytes.to_vec();
        pointers::swap(&mut swapped);
        let quick_size = |bytes: &[u8]| zstd::compress(&[bytes], 1, &[]).map(|frame| frame.len());
        if quick_size(&swapped)? < quick_size(bytes)? {
            return Ok(smaller(&[bytes], FILTERED_FRAME, &pack_pieces(&[swapped], effort, &[])?));
        }
    }
    pack_section(&[bytes], effort)
}

/// The section that holds these pieces, end to end.
pub(super) fn pack_section(pieces: &[impl AsRef<[u8]>], effort: Effort) -> Result<Vec<u8>> {
    Ok(smaller(pieces, FRAME, &pack_pieces(pieces, effort, &[])?))
}

fn smaller(pieces: &[impl AsRef<[u8]>], method: u8, frame: &[u8]) -> Vec<u8> {
    let pieces = pieces.iter().map(AsRef::as_ref);
    if frame.len() < pieces.clone().map(<[u8]>::len).sum() {
        return [&[method], frame].concat();
    }
    std::iter::once(&STORED).chain(pieces.flatten()).copied().collect()
}

/// The content of a section.
pub fn unpack(section: Bytes) -> Result<Bytes> {
    match section.split_first() {
        Some((&STORED, _)) => Ok(section.slice(1..)),
        Some((&FRAME, frame)) => unpack_frame(frame, false).map(Bytes::from),
        Some((&FILTERED_FRAME, frame)) => unpack_frame(frame, true).map(Bytes::from),
        _ => Err(Error::malformed("the section is compressed in an unknown way")),
    }
}

/// Compresses pieces into one frame, or into several from 16 MiB on. Each large piece starts a block,
/// to get its own entropy tables.
pub fn pack_pieces(
    pieces: &[impl AsRef<[u8]>],
    effort: Effort,
    dictionary: &[u8],
) -> Result<Vec<u8>> {
    let len: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
    Ok(padded(zstd::compress(pieces, effort as i32, dictionary)?, len))
}

/// A frame, for a dictionary that many use.
pub fn pack_prepared(bytes: &[u8], effort: Effort, dictionary: &Dictionary) -> Result<Vec<u8>> {
    Ok(padded(dictionary.compress(bytes, effort)?, bytes.len()))
}

/// The content of a frame, of at most `limit` bytes, with room for `spare` more.
#[cfg(feature = "zstd")]
pub(crate) fn unpack_prepared(
    frame: &[u8],
    dictionary: &zstd::DecodingDictionary,
    limit: u64,
    spare: usize,
) -> Result<Vec<u8>> {
    decompress(frame, limit, spare, |content| dictionary.decompress(frame, content))
}

/// A frame without its magic number, for content so small that four bytes count.
pub(super) fn pack_bare(bytes: &[u8], effort: Effort, dictionary: &Dictionary) -> Result<Vec<u8>> {
    Ok(pack_prepared(bytes, effort, dictionary)?.split_off(MAGIC.len()))
}

pub(super) fn unpack_bare(bare: &[u8], dictionary: &Dictionary) -> Result<Vec<u8>> {
    let frame = [&MAGIC, bare].concat();
    decompress(&frame, limits::MODULE_BYTES, 0, |content| dictionary.decompress(&frame, content))
}

/// A reader refuses what expands too much, so a frame of `len` bytes of content that does is padded.
fn padded(mut frame: Vec<u8>, len: usize) -> Vec<u8> {
    let padding = len.div_ceil(limits::EXPANSION as usize).saturating_sub(frame.len());
    if padding > 0 {
        frame.extend([SKIPPABLE, padding as u32].map(u32::to_le_bytes).as_flattened());
        frame.resize(frame.len() + padding, 0);
    }
    frame
}

/// `pointers` says whether the pointer filter was applied.
pub fn unpack_frame(frame: &[u8], pointers: bool) -> Result<Vec<u8>> {
    let mut content = unpack_with(frame, &[], limits::MODULE_BYTES)?;
    if pointers && pointers::SIZES.contains(&content.len()) {
        pointers::swap(&mut content);
    }
    Ok(content)
}

/// The content of a frame, of at most `limit` bytes. The dictionary may be empty.
pub fn unpack_with(frame: &[u8], dictionary: &[u8], limit: u64) -> Result<Vec<u8>> {
    decompress(frame, limit, 0, |content| zstd::decompress(frame, dictionary, content))
}

/// `fill` decompresses the frame into a buffer that has room for it, and for `spare` more bytes.
fn decompress(
    frame: &[u8],
    limit: u64,
    spare: usize,
    fill: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<Vec<u8>> {
    let Some(len) = zstd::content_size(frame)? else {
        return Err(Error::malformed("the section is not a zstd frame with a size"));
    };
    limits::check("decompressed bytes", len, limit)?;
    limits::check_expansion(len, frame.len())?;
    let mut content = files::buffer(len + spare as u64)?;
    fill(&mut content)?;
    if content.len() as u64 != len {
        return Err(Error::malformed("the section is not of the size that it states"));
    }
    Ok(content)
}
