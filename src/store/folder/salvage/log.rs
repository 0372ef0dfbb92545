//! SQLite's write-ahead log: a header, then frames that each replace one page.
//!
//! SQLite ignores all that follows a damaged frame. Each frame states the checksum that the next
//! starts from, so here the others can still be checked.

use bytes::Bytes;

use super::mend::{BITS, mend};

pub const PAGE_BYTES: usize = 4096;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const BIG_ENDIAN_MAGIC: u32 = 0x377f_0683;

/// Where the log's header has these.
const LOG_SALT_AT: usize = 16;
const LOG_CHECKSUM_AT: usize = 24;

/// Where a frame's header has these.
const PAGE_NUMBER_AT: usize = 0;
const COMMIT_AT: usize = 4;
const SALT_AT: usize = 8;
const CHECKSUM_AT: usize = 16;

/// The number in four bytes, or zero if they are not there.
pub fn number_at(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_be_bytes(*word))
}

fn pair_at(bytes: &[u8], at: usize) -> [u32; 2] {
    [number_at(bytes, at), number_at(bytes, at + 4)]
}

pub struct Frame {
    /// The page that it replaces. None if its header is destroyed, or is of an earlier log.
    pub number: Option<u32>,
    /// If it ends a transaction, how many pages the index then has.
    pub commit: Option<u32>,
    pub is_sound: bool,
    pub page: Bytes,
}

/// What the next frame is checked with.
#[derive(Clone, Copy)]
struct Chain {
    is_big_endian: bool,
    /// Tells the frames of this log from those of earlier ones, which it overwrites.
    salt: [u32; 2],
    checksum: [u32; 2],
}

impl Chain {
    fn stated_by(header: &[u8]) -> Self {
        let is_big_endian = number_at(header, 0) == BIG_ENDIAN_MAGIC;
        Self {
            is_big_endian,
            salt: pair_at(header, LOG_SALT_AT),
            checksum: pair_at(header, LOG_CHECKSUM_AT),
        }
    }

    fn of_sound(header: &[u8]) -> Option<Self> {
        let chain = Self::stated_by(header);
        let checksum = Self { checksum: [0, 0], ..chain }.sum(&[&header[..LOG_CHECKSUM_AT]]);
        (checksum == chain.checksum && chain.salt != [0, 0]).then_some(chain)
    }

    fn sum(&self, parts: &[&[u8]]) -> [u32; 2] {
        let word = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let [mut first, mut second] = self.checksum;
        for part in parts {
            for [even, odd] in part.as_chunks::<4>().0.as_chunks::<2>().0 {
                first = first.wrapping_add(word(*even)).wrapping_add(second);
                second = second.wrapping_add(word(*odd)).wrapping_add(first);
            }
        }
        [first, second]
    }

    fn has_checksum(&self, header: &[u8], page: &[u8]) -> bool {
        number_at(header, PAGE_NUMBER_AT) != 0
            && self.sum(&[&header[..SALT_AT], page]) == pair_at(header, CHECKSUM_AT)
    }

    /// The header of a frame if the frame is sound, or is once a bit in that header is mended.
    fn sound_header(&self, header: &[u8], page: &[u8]) -> Option<Vec<u8>> {
        let check = |header: &[u8]| {
            let is_sound = pair_at(header, SALT_AT) == self.salt && self.has_checksum(header, page);
            is_sound.then(|| header.to_vec())
        };
        check(header).or_else(|| mend(header, BITS, check))
    }
}

/// For a log whose header is destroyed: the salt of the first frame that follows its predecessor.
fn first_salt(mut chain: Chain, frames: &[u8]) -> Option<[u32; 2]> {
    for frame in frames.chunks_exact(FRAME_HEADER_BYTES + PAGE_BYTES) {
        let (header, page) = frame.split_at(FRAME_HEADER_BYTES);
        if chain.has_checksum(header, page) {
            return Some(pair_at(header, SALT_AT));
        }
        chain.checksum = pair_at(header, CHECKSUM_AT);
    }
    None
}

/// The frames of a log, up to the last that is known to belong to it.
pub fn frames(log: &Bytes) -> Vec<Frame> {
    let Some((header, body)) = log.split_at_checked(HEADER_BYTES) else { return Vec::new() };
    let chain = Chain::of_sound(header).or_else(|| mend(header, BITS, Chain::of_sound));
    let chain = chain.or_else(|| {
        let stated = Chain::stated_by(header);
        Some(Chain { salt: first_salt(stated, body)?, ..stated })
    });
    let Some(mut chain) = chain else { return Vec::new() };

    let mut frames = Vec::new();
    for frame in body.chunks_exact(FRAME_HEADER_BYTES + PAGE_BYTES) {
        let (stated, page) = frame.split_at(FRAME_HEADER_BYTES);
        let sound = chain.sound_header(stated, page);
        let header = sound.as_deref().unwrap_or(stated);
        let field = |at| {
            let is_of_this_log = pair_at(header, SALT_AT) == chain.salt;
            Some(number_at(header, at)).filter(|&value| is_of_this_log && value != 0)
        };
        let number = field(PAGE_NUMBER_AT);
        let commit = field(COMMIT_AT);
        frames.push(Frame { number, commit, is_sound: sound.is_some(), page: log.slice_ref(page) });
        chain.checksum = pair_at(header, CHECKSUM_AT);
    }
    let last = frames.iter().rposition(|frame| frame.number.is_some());
    frames.truncate(last.map_or(0, |last| last + 1));
    frames
}
