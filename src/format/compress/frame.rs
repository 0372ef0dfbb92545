//! Sections as zstd frames.

use std::borrow::Cow;
use std::io::Write;

use zstd::zstd_safe::CParameter;

use super::pointers;
use crate::error::{Error, Result};
use crate::{files, limits, threads};

/// How hard zstd tries. Either result decodes the same way.
#[derive(Clone, Copy)]
pub(crate) enum Effort {
    /// For what somebody is waiting to send.
    #[cfg(feature = "remote")]
    Quick = 5,
    /// For what is kept.
    Best = 19,
}

/// Starts a frame that zstd skips. Its length follows.
const SKIPPABLE: u32 = 0x184D_2A50;

pub(crate) struct Packed {
    pub frame: Vec<u8>,
    /// Whether [`pointers::swap`] was applied first.
    pub pointers: bool,
}

/// Compresses bytes of unknown kind.
pub(crate) fn pack(bytes: &[u8], effort: Effort) -> Result<Packed> {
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
    Ok(Packed { pointers, frame: pack_pieces(&[content], effort, &[])? })
}

/// Compresses pieces into one frame. Each large one starts a block, to get its own entropy tables.
pub(crate) fn pack_pieces(
    pieces: &[impl AsRef<[u8]>],
    effort: Effort,
    dictionary: &[u8],
) -> Result<Vec<u8>> {
    const OWN_BLOCK_BYTES: usize = 256;
    const JOB_BYTES: usize = 8 << 20;
    let mut encoder = zstd::Encoder::with_dictionary(Vec::new(), effort as i32, dictionary)?;
    let len: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
    encoder.set_pledged_src_size(Some(len as u64))?;
    if len >= 2 * JOB_BYTES && threads::limit() > 1 {
        // The bytes depend on the size of a job, and not on the number of workers.
        encoder.multithread(threads::limit().min(len / JOB_BYTES) as u32)?;
        encoder.set_parameter(CParameter::JobSize(JOB_BYTES as u32))?;
        encoder.set_parameter(CParameter::OverlapSizeLog(7))?;
    }
    for piece in pieces.iter().map(AsRef::as_ref) {
        if piece.len() >= OWN_BLOCK_BYTES {
            encoder.flush()?;
        }
        encoder.write_all(piece)?;
    }
    let mut frame = encoder.finish()?;
    // A reader refuses what expands too much, so content that does is padded.
    let padding = len.div_ceil(limits::EXPANSION as usize).saturating_sub(frame.len());
    if padding > 0 {
        frame.extend([SKIPPABLE, padding as u32].map(u32::to_le_bytes).as_flattened());
        frame.resize(frame.len() + padding, 0);
    }
    Ok(frame)
}

pub(crate) fn unpack(frame: &[u8], pointers: bool) -> Result<Vec<u8>> {
    let mut content = unpack_with(frame, &[], limits::MODULE_BYTES)?;
    if pointers && pointers::SIZES.contains(&content.len()) {
        pointers::swap(&mut content);
    }
    Ok(content)
}

/// The content of a frame, of at most `limit` bytes. The dictionary may be empty.
pub(crate) fn unpack_with(frame: &[u8], dictionary: &[u8], limit: u64) -> Result<Vec<u8>> {
    let Ok(Some(len)) = zstd::zstd_safe::get_frame_content_size(frame) else {
        return Err(Error::malformed("the section is not a zstd frame with a size"));
    };
    limits::check("decompressed bytes", len, limit)?;
    limits::check_expansion(len, frame.len())?;
    let mut content = files::buffer(len)?;
    zstd::bulk::Decompressor::with_dictionary(dictionary)
        .and_then(|mut decompressor| decompressor.decompress_to_buffer(frame, &mut content))
        .map_err(|error| Error::malformed(format_args!("cannot decompress: {error}")))?;
    if content.len() as u64 != len {
        return Err(Error::malformed("the section is not of the size that it states"));
    }
    Ok(content)
}
