//! The calls into zstd.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Write;
use std::sync::OnceLock;

use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::{self, DCtx, DDict};

use super::Effort;
use crate::error::{Error, Result};
use crate::threads;

/// Content of twice this size or more is cut into frames of this size, which threads compress at once.
const FRAME_BYTES: usize = 8 << 20;

pub(crate) fn check_available() -> Result<()> {
    Ok(())
}

/// The bytes do not depend on the number of threads.
pub fn compress(pieces: &[impl AsRef<[u8]>], level: i32, dictionary: &[u8]) -> Result<Vec<u8>> {
    let pieces: Vec<_> = pieces.iter().map(AsRef::as_ref).collect();
    if total_len(&pieces) < 2 * FRAME_BYTES {
        return frame(&pieces, level, dictionary);
    }
    let contents = cut_into_frames(&pieces);
    let frames = threads::map(contents.len(), |index| frame(&contents[index], level, dictionary));
    Ok(frames.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn total_len(pieces: &[&[u8]]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}

/// The pieces of each frame.
fn cut_into_frames<'a>(pieces: &[&'a [u8]]) -> Vec<Vec<&'a [u8]>> {
    let mut frames = vec![Vec::new(); total_len(pieces).div_ceil(FRAME_BYTES)];
    let mut done = 0;
    for mut rest in pieces.iter().copied() {
        while !rest.is_empty() {
            let room = FRAME_BYTES - done % FRAME_BYTES;
            let (taken, after) = rest.split_at(room.min(rest.len()));
            frames[done / FRAME_BYTES].push(taken);
            done += taken.len();
            rest = after;
        }
    }
    frames
}

fn frame(pieces: &[&[u8]], level: i32, dictionary: &[u8]) -> Result<Vec<u8>> {
    const OWN_BLOCK_BYTES: usize = 256;
    let mut encoder = zstd::Encoder::with_dictionary(Vec::new(), level, dictionary)?;
    encoder.set_pledged_src_size(Some(total_len(pieces) as u64))?;
    for piece in pieces {
        if piece.len() >= OWN_BLOCK_BYTES {
            encoder.flush()?;
        }
        encoder.write_all(piece)?;
    }
    Ok(encoder.finish()?)
}

/// The sum over all frames. None if the bytes do not start with a frame, or one does not state it.
pub(super) fn content_size(frames: &[u8]) -> Result<Option<u64>> {
    let sum = || {
        let (mut rest, mut sum) = (frames, 0_u64);
        loop {
            sum = sum.saturating_add(zstd_safe::get_frame_content_size(rest).ok()??);
            // Decompressing says what is wrong with a frame whose end cannot be found.
            let len = zstd_safe::find_frame_compressed_size(rest).unwrap_or(rest.len());
            rest = rest.get(len..)?;
            if rest.is_empty() {
                return Some(sum);
            }
        }
    };
    Ok(sum())
}

/// Fills `content` up to its capacity.
pub(super) fn decompress(frames: &[u8], dictionary: &[u8], content: &mut Vec<u8>) -> Result<()> {
    with_context(|context| context.decompress_using_dict(content, frames, dictionary))
}

/// Each thread keeps its context, since making one costs more than a small frame does.
fn with_context(job: impl FnOnce(&mut DCtx<'static>) -> zstd_safe::SafeResult) -> Result<()> {
    thread_local!(static KEPT: Cell<Option<DCtx<'static>>> = const { Cell::new(None) });
    let kept = KEPT.try_with(Cell::take).ok().flatten();
    let no_memory = || std::io::Error::from(std::io::ErrorKind::OutOfMemory);
    let mut context = kept.or_else(DCtx::try_create).ok_or_else(no_memory)?;
    let result = job(&mut context);
    // This fails only while the thread ends.
    let _ = KEPT.try_with(|kept| kept.set(Some(context)));
    result.map(drop).map_err(|code| {
        Error::malformed(format_args!("cannot decompress: {}", zstd_safe::get_error_name(code)))
    })
}

/// A dictionary that is ready for decompressing. It may be empty.
pub(crate) struct DecodingDictionary(Option<DDict<'static>>);

impl DecodingDictionary {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self(None));
        }
        let prepared = DDict::try_create(bytes);
        Ok(Self(Some(prepared.ok_or_else(|| Error::malformed("a zstd dictionary is damaged"))?)))
    }

    pub fn memory(&self) -> usize {
        self.0.as_ref().map_or(0, DDict::sizeof)
    }

    /// Fills `content` up to its capacity.
    pub(super) fn decompress(&self, frames: &[u8], content: &mut Vec<u8>) -> Result<()> {
        with_context(|context| match &self.0 {
            Some(prepared) => context.decompress_using_ddict(content, frames, prepared),
            None => context.decompress(content, frames),
        })
    }
}

/// A dictionary that is prepared once for each use, since that costs more than a small frame does.
pub struct Dictionary {
    bytes: Cow<'static, [u8]>,
    to_decode: OnceLock<DecodingDictionary>,
    to_encode_quickly: OnceLock<Compress>,
    to_encode_well: OnceLock<Compress>,
    to_encode_best: OnceLock<Compress>,
}

/// It hides its prepared dictionary, so that the code to drop one, and with that all of zstd's
/// compressor, is not linked into a program that only reads.
type Compress = Box<dyn Fn(&[u8]) -> Result<Vec<u8>> + Send + Sync>;

impl Dictionary {
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let (to_decode, to_encode_quickly, to_encode_well, to_encode_best) = Default::default();
        Self { bytes: bytes.into(), to_decode, to_encode_quickly, to_encode_well, to_encode_best }
    }

    pub(super) fn compress(&self, bytes: &[u8], effort: Effort) -> Result<Vec<u8>> {
        if self.bytes.is_empty() {
            return compress(&[bytes], effort as i32, &[]);
        }
        let slot = match effort {
            Effort::Quick => &self.to_encode_quickly,
            Effort::Good => &self.to_encode_well,
            Effort::Best => &self.to_encode_best,
        };
        threads::get_or_race(slot, || self.prepare_to_encode(effort))(bytes)
    }

    fn prepare_to_encode(&self, effort: Effort) -> Compress {
        let prepared = EncoderDictionary::copy(&self.bytes, effort as i32);
        Box::new(move |bytes| {
            let mut compressor = Compressor::with_prepared_dictionary(&prepared)?;
            compressor.include_dictid(false)?;
            Ok(compressor.compress(bytes)?)
        })
    }

    /// Fills `content` up to its capacity.
    pub(super) fn decompress(&self, frame: &[u8], content: &mut Vec<u8>) -> Result<()> {
        let prepare = || DecodingDictionary::new(&self.bytes);
        threads::try_get_or_race(&self.to_decode, prepare)?.decompress(frame, content)
    }
}
