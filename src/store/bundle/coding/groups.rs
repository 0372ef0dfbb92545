//! From a family's coded members to its compressed groups and its vocabulary.
//!
//! A get that misses the reader's cache decompresses one group, and a first get one vocabulary too.
//! So the sizes here trade bytes for time.

use irmod_core::bundle::cache::Cache;
use irmod_core::bundle::coding::vocabulary::tag;
use irmod_core::wire::{put_bytes, put_number};

use super::family::{Group, Grouped};
use super::similar;
use crate::error::Result;
use crate::format::compress::{self, Dictionary, Effort};
use crate::module::Digest;
use crate::store::sharing::map_all;

/// A bundle that decompresses to less is *small*: a reader will keep every group that it touches.
const SMALL_BUNDLE_BYTES: usize = Cache::DEFAULT_BYTES / 4;
/// A family of a small bundle that fills only a few groups of this size has no use for a dictionary.
const PLAIN_GROUP_BYTES: usize = 112 << 10;
const PLAIN_GROUPS: usize = 3;
/// Other groups of a small bundle have at least this much.
const SMALL_BUNDLE_GROUP_BYTES: usize = 24 << 10;
/// Decompressing this many members takes about half as long as decoding one.
const GROUP_MEMBERS: usize = 4;
const LEAST_GROUP_BYTES: usize = 2 << 10;
const MOST_GROUP_BYTES: usize = 1 << 20;

/// A dictionary should hold a few whole members.
const DICTIONARY_MEMBERS: usize = 5;
const LEAST_DICTIONARY_BYTES: usize = 64 << 10;
const MOST_DICTIONARY_BYTES: usize = 1 << 20;
/// How many times its own size a dictionary is trained on, at most.
const TRAINING_FACTOR: usize = 48;

/// A coded module, as the three pieces that it adds to a group.
pub(super) struct Member {
    pub digest: Digest,
    pub lens: Vec<u8>,
    pub code: Vec<u8>,
    pub rest: Vec<u8>,
}

impl Member {
    pub fn bytes(&self) -> usize {
        self.code.len() + self.rest.len()
    }
}

struct Sizes {
    group_bytes: usize,
    dictionary_bytes: usize,
}

impl Sizes {
    fn choose(members: &[Member], bundle_modules: usize) -> Self {
        let bytes: usize = members.iter().map(Member::bytes).sum();
        let mean = bytes / members.len();
        let is_small_bundle = mean.saturating_mul(bundle_modules) <= SMALL_BUNDLE_BYTES;
        let plain_groups = bytes.div_ceil(PLAIN_GROUP_BYTES).max(1);
        if is_small_bundle && plain_groups <= PLAIN_GROUPS {
            return Self { group_bytes: bytes / plain_groups + 1, dictionary_bytes: 0 };
        }
        let least = if is_small_bundle { SMALL_BUNDLE_GROUP_BYTES } else { LEAST_GROUP_BYTES };
        // A group closes once it is past its size, which on average is half a member later.
        let group_bytes = (mean * GROUP_MEMBERS - mean / 2).clamp(least, MOST_GROUP_BYTES);
        let dictionary_bytes =
            (mean * DICTIONARY_MEMBERS).clamp(LEAST_DICTIONARY_BYTES, MOST_DICTIONARY_BYTES);
        Self { group_bytes, dictionary_bytes: dictionary_bytes.min(bytes / 4) }
    }
}

/// `table` is what the coding with this `tag` adds to a vocabulary. There is at least one member.
pub(super) fn encode(
    tag: u64,
    table: &[u8],
    members: &[Member],
    bundle_modules: usize,
) -> Result<Grouped> {
    let sizes = Sizes::choose(members, bundle_modules);
    let indexes = similar::groups(members, sizes.group_bytes);
    let contents: Vec<_> = indexes.iter().map(|indexes| content(members, indexes)).collect();
    let dictionary = train(&contents, sizes.dictionary_bytes);
    let vocabulary = vocabulary(tag, table, &dictionary)?.into();

    let has_dictionary = !dictionary.is_empty();
    let dictionary = Dictionary::new(dictionary);
    let frames = map_all(&contents, |pieces| match has_dictionary {
        true => compress::pack_prepared(&pieces.concat(), Effort::Best, &dictionary),
        false => compress::pack_pieces(pieces, Effort::Best, &[]),
    })?;
    let group = |(frame, indexes): (Vec<u8>, Vec<usize>)| Group {
        frame: frame.into(),
        members: indexes.into_iter().map(|index| (index, members[index].digest)).collect(),
    };
    let groups = frames.into_iter().zip(indexes).map(group).collect();
    Ok(Grouped { vocabulary, groups, needs_digests: tag == tag::MODULES })
}

/// A count and the members' lengths, then all their code, then all the rest.
fn content(members: &[Member], indexes: &[usize]) -> [Vec<u8>; 3] {
    let [mut lens, mut code, mut rest] = [const { Vec::new() }; 3];
    put_number(&mut lens, indexes.len() as u64);
    for member in indexes.iter().map(|&index| &members[index]) {
        lens.extend_from_slice(&member.lens);
        code.extend_from_slice(&member.code);
        rest.extend_from_slice(&member.rest);
    }
    [lens, code, rest]
}

/// Empty where there is too little to learn from.
fn train(contents: &[[Vec<u8>; 3]], bytes: usize) -> Vec<u8> {
    if bytes == 0 {
        return Vec::new();
    }
    let total: usize = contents.iter().flatten().map(Vec::len).sum();
    let one_in = total.div_ceil(bytes * TRAINING_FACTOR);
    // Whole groups as samples, so that the dictionary gets what recurs between groups, not within.
    let samples: Vec<_> = contents.iter().step_by(one_in).map(|pieces| pieces.concat()).collect();
    zstd::dict::from_samples(&samples, bytes).unwrap_or_default()
}

fn vocabulary(tag: u64, table: &[u8], dictionary: &[u8]) -> Result<Vec<u8>> {
    let [mut start, mut end] = [const { Vec::new() }; 2];
    put_number(&mut start, tag);
    start.extend_from_slice(table);
    put_bytes(&mut end, dictionary);
    compress::pack_pieces(&[start, end], Effort::Best, &[])
}
