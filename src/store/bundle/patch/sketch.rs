//! Telling cheaply how alike two files are, by the least hashes of their short runs of bytes.

use std::cmp::Reverse;

use foldhash::HashMap;
use irmod_core::bundle::renumbering::Words;

const BUCKETS: usize = 32;
const EMPTY: u32 = u32::MAX;
/// What very many files have says little, and would make a search take as long as there are files.
const MOST_FILES_PER_HASH: usize = 16;

/// The least hash in each bucket.
pub(super) struct Sketch([u32; BUCKETS]);

impl Sketch {
    pub const MOST_LIKENESS: usize = BUCKETS;

    pub fn of(file: &[u8]) -> Self {
        match Words::of(file) {
            // Two builds of one shader have few ids in common, so only the rest counts.
            Some(spirv) => Self::of_units(super::renumber::keys(&spirv, spirv.bound()).into_iter()),
            None => Self::of_units(file.iter().map(|&byte| byte.into())),
        }
    }

    /// Each run is eight units long.
    fn of_units(units: impl Iterator<Item = u64>) -> Self {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mut least = [EMPTY; BUCKETS];
        let mut run = 0_u64;
        for unit in units {
            run = (run << 8).wrapping_add(unit);
            let hash = (run ^ run >> 29).wrapping_mul(MIXER);
            let bucket = &mut least[(hash >> (u64::BITS - BUCKETS.ilog2())) as usize];
            *bucket = (*bucket).min((hash >> 24) as u32);
        }
        Self(least)
    }

    pub fn likeness(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).filter(|(a, b)| a == b).count()
    }

    fn hashes(&self) -> impl Iterator<Item = u32> {
        self.0.into_iter().filter(|&hash| hash != EMPTY)
    }
}

/// Some files, by the hashes in their sketches.
pub(super) struct Sketches(HashMap<u32, Vec<u32>>);

impl Sketches {
    pub fn new<'a>(sketches: impl Iterator<Item = &'a Sketch>) -> Self {
        let mut by_hash = HashMap::<_, Vec<_>>::default();
        for (sketch, index) in sketches.zip(0..) {
            for hash in sketch.hashes() {
                let files = by_hash.entry(hash).or_default();
                if files.len() < MOST_FILES_PER_HASH {
                    files.push(index);
                }
            }
        }
        Self(by_hash)
    }

    /// Of the files that share a hash with `sketch`, the first with the greatest likeness.
    pub fn most_like(&self, sketch: &Sketch, likeness: impl Fn(usize) -> usize) -> Option<usize> {
        let sharing = sketch.hashes().filter_map(|hash| self.0.get(&hash)).flatten();
        sharing.map(|&index| index as usize).max_by_key(|&index| (likeness(index), Reverse(index)))
    }
}
