//! Sections as zstd frames.

use std::borrow::Cow;

use super::{pointers, zstd};
use crate::error::{Error, Result};
use crate::{files, limits};

/// How hard zstd tries. Either result decodes the same way.
#[derive(Clone, Copy)]
pub enum Effort {
    /// For what somebody is waiting to send.
    Quick = 5,
    /// For what is kept.
    Best = 19,
}

/// Starts a frame that zstd skips. Its length follows.
const SKIPPABLE: u32 = 0x184D_2A50;

pub struct Packed {
    pub frame: Vec<u8>,
    /// Whether the pointer filter was applied first.
    pub pointers: bool,
}

/// Compresses bytes of unknown kind.
pub fn pack(bytes: &[u8], effort: Effort) -> Result<Packed> {
    let mut content = Cow::Borrowed(bytes);
    let mut pointers = false;
    if pointers::SIZES.contains(&bytes.len()) {
        let mut swapped = bytes.to_vec();
        pointers::swap(&mut swapped);
        let quick_size = |bytes: &[u8]| zstd::compress(&[bytes], 1, &[]).map(|frame| frame.len());
        pointers = quick_size(&swapped)? < quick_size(bytes)?;
        if pointers {
            content = Cow::Owned(swapped);
        }
    }
    Ok(Packed { pointers, frame: pack_pieces(&[content], effort, &[])? })
}

/// Compresses pieces into one frame. Each large one starts a block, to get its own entropy tables.
pub fn pack_pieces(
    pieces: &[impl AsRef<[u8]>],
    effort: Effort,
    dictionary: &[u8],
) -> Result<Vec<u8>> {
    let len: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
    let mut frame = zstd::compress(pieces, effort as i32, dictionary)?;
    // A reader refuses what expands too much, so content that does is padded.
    let padding = len.div_ceil(limits::EXPANSION as usize).saturating_sub(frame.len());
    if padding > 0 {
        frame.extend([SKIPPABLE, padding as u32].map(u32::to_le_bytes).as_flattened());
        frame.resize(frame.len() + padding, 0);
    }
    Ok(frame)
}

pub fn unpack(frame: &[u8], pointers: bool) -> Result<Vec<u8>> {
    let mut content = unpack_with(frame, &[], limits::MODULE_BYTES)?;
    if pointers && pointers::SIZES.contains(&content.len()) {
        pointers::swap(&mut content);
    }
    Ok(content)
}

/// The content of a frame, of at most `limit` bytes. The dictionary may be empty.
pub fn unpack_with(frame: &[u8], dictionary: &[u8], limit: u64) -> Result<Vec<u8>> {
    let Some(len) = zstd::content_size(frame)? else {
        return Err(Error::malformed("the section is not a zstd frame with a size"));
    };
    limits::check("decompressed bytes", len, limit)?;
    limits::check_expansion(len, frame.len())?;
    let mut content = files::buffer(len)?;
    zstd::decompress(frame, dictionary, &mut content)?;
    if content.len() as u64 != len {
        return Err(Error::malformed("the section is not of the size that it states"));
    }
    Ok(content)
}
