//! Sections as zstd frames.

use std::borrow::Cow;
use std::io::{Read, Write};

use super::pointers;
use crate::error::{Error, Result};
use crate::limits;

const LEVEL: i32 = 19;

/// Up to this ratio, a frame's stated size is trusted with an allocation.
const USUAL_RATIO: u64 = 64;

pub(crate) struct Packed {
    pub frame: Vec<u8>,
    /// Whether [`pointers::swap`] was applied first.
    pub pointers: bool,
}

/// Compresses bytes of unknown kind.
pub(crate) fn pack(bytes: &[u8]) -> Result<Packed> {
    let mut content = Cow::Borrowed(bytes);
    let mut pointers = false;
    if pointers::SIZES.contains(&bytes.len()) {
        let mut swapped = bytes.to_vec();
        pointers::swap(&mut swapped);
        let quick_size = |bytes| zstd::bulk::compress(bytes, 1).map(|frame| frame.len());
        pointers = quick_size(&swapped)? < quick_size(bytes)?;
        if pointers {
            content = Cow::Owned(swapped);
        }
    }
    Ok(Packed { pointers, ..pack_pieces(&[content])? })
}

/// Compresses pieces into one frame. Each large one starts a block, to get its own entropy tables.
pub(super) fn pack_pieces(pieces: &[impl AsRef<[u8]>]) -> Result<Packed> {
    const OWN_BLOCK_BYTES: usize = 256;
    let mut encoder = zstd::Encoder::new(Vec::new(), LEVEL)?;
    let len: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
    encoder.set_pledged_src_size(Some(len as u64))?;
    for piece in pieces.iter().map(AsRef::as_ref) {
        if piece.len() >= OWN_BLOCK_BYTES {
            encoder.flush()?;
        }
        encoder.write_all(piece)?;
    }
    Ok(Packed { frame: encoder.finish()?, pointers: false })
}

pub(crate) fn unpack(frame: &[u8], pointers: bool) -> Result<Vec<u8>> {
    let Ok(Some(len)) = zstd::zstd_safe::get_frame_content_size(frame) else {
        return Err(Error::malformed("the section is not a zstd frame with a size"));
    };
    limits::check("decompressed bytes", len, limits::MODULE_BYTES)?;
    let content = if len <= USUAL_RATIO * frame.len() as u64 {
        zstd::bulk::decompress(frame, len as usize)
    } else {
        let mut content = Vec::new();
        let decoder = zstd::Decoder::with_buffer(frame)?;
        decoder.single_frame().take(len + 1).read_to_end(&mut content).map(|_| content)
    };
    let mut content =
        content.map_err(|error| Error::malformed(format_args!("cannot decompress: {error}")))?;
    if content.len() as u64 != len {
        return Err(Error::malformed("the section is not of the size that it states"));
    }
    if pointers && pointers::SIZES.contains(&content.len()) {
        pointers::swap(&mut content);
    }
    Ok(content)
}
