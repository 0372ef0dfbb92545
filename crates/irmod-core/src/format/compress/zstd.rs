//! The calls into zstd.

use std::io::{self, Write};
use std::sync::OnceLock;

use zstd::bulk::{Compressor, Decompressor};
use zstd::dict::{DecoderDictionary, EncoderDictionary};

use super::Effort;
use crate::error::{Error, Result};
use crate::threads;

pub(crate) fn check_available() -> Result<()> {
    Ok(())
}

pub fn compress(pieces: &[impl AsRef<[u8]>], level: i32, dictionary: &[u8]) -> Result<Vec<u8>> {
    const OWN_BLOCK_BYTES: usize = 256;
    let mut encoder = zstd::Encoder::with_dictionary(Vec::new(), level, dictionary)?;
    let len: usize = pieces.iter().map(|piece| piece.as_ref().len()).sum();
    encoder.set_pledged_src_size(Some(len as u64))?;
    #[cfg(feature = "threads")]
    share_among_threads(&mut encoder, len)?;
    for piece in pieces.iter().map(AsRef::as_ref) {
        if piece.len() >= OWN_BLOCK_BYTES {
            encoder.flush()?;
        }
        encoder.write_all(piece)?;
    }
    Ok(encoder.finish()?)
}

#[cfg(feature = "threads")]
fn share_among_threads(encoder: &mut zstd::Encoder<'_, Vec<u8>>, len: usize) -> Result<()> {
    use zstd::zstd_safe::CParameter;
    const JOB_BYTES: usize = 8 << 20;
    if len >= 2 * JOB_BYTES && threads::limit() > 1 {
        // The bytes depend on the size of a job, and not on the number of workers.
        encoder.multithread(threads::limit().min(len / JOB_BYTES) as u32)?;
        encoder.set_parameter(CParameter::JobSize(JOB_BYTES as u32))?;
        encoder.set_parameter(CParameter::OverlapSizeLog(7))?;
    }
    Ok(())
}

/// None if the bytes are not a frame that states it.
pub(super) fn content_size(frame: &[u8]) -> Result<Option<u64>> {
    Ok(zstd::zstd_safe::get_frame_content_size(frame).ok().flatten())
}

/// Fills `content` up to its capacity.
pub(super) fn decompress(frame: &[u8], dictionary: &[u8], content: &mut Vec<u8>) -> Result<()> {
    decompress_by(Decompressor::with_dictionary(dictionary), frame, content)
}

fn decompress_by(
    decompressor: io::Result<Decompressor<'_>>,
    frame: &[u8],
    content: &mut Vec<u8>,
) -> Result<()> {
    match decompressor.and_then(|mut it| it.decompress_to_buffer(frame, content)) {
        Ok(_) => Ok(()),
        Err(error) => {
            Err(Error::malformed(format_args!("cannot decompress: {error}")).caused_by(error))
        }
    }
}

/// A dictionary that is prepared once for each use, since that costs more than a small frame does.
pub(super) struct Dictionary {
    bytes: &'static [u8],
    to_decode: OnceLock<DecoderDictionary<'static>>,
    to_encode_quickly: OnceLock<EncoderDictionary<'static>>,
    to_encode_best: OnceLock<EncoderDictionary<'static>>,
}

impl Dictionary {
    pub fn new(bytes: &'static [u8]) -> Self {
        let (to_decode, to_encode_quickly, to_encode_best) = Default::default();
        Self { bytes, to_decode, to_encode_quickly, to_encode_best }
    }

    pub fn compress(&self, bytes: &[u8], effort: Effort) -> Result<Vec<u8>> {
        let slot = match effort {
            Effort::Quick => &self.to_encode_quickly,
            Effort::Best => &self.to_encode_best,
        };
        let prepared =
            threads::get_or_race(slot, || EncoderDictionary::copy(self.bytes, effort as i32));
        let mut compressor = Compressor::with_prepared_dictionary(prepared)?;
        compressor.include_dictid(false)?;
        Ok(compressor.compress(bytes)?)
    }

    /// Fills `content` up to its capacity.
    pub fn decompress(&self, frame: &[u8], content: &mut Vec<u8>) -> Result<()> {
        let prepared =
            threads::get_or_race(&self.to_decode, || DecoderDictionary::copy(self.bytes));
        decompress_by(Decompressor::with_prepared_dictionary(prepared), frame, content)
    }
}
