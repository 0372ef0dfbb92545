//! From a family's coded members to its compressed groups and its vocabulary.
//!
//! A get that misses the reader's cache decompresses one group, and a first get one vocabulary too.
//! So the sizes here trade bytes for time.

use irmod_core::bundle::cache::Cache;
use irmod_core::bundle::coding::vocabulary::tag;
use irmod_core::wire::put_number;

use super::family::{Group, Grouped};
use super::member::{self, Member};
use super::{dictionary, similar};
use crate::error::Result;
use crate::format::compress::Effort;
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

const LEAST_DICTIONARY_BYTES: usize = 64 << 10;
/// Larger dictionaries are tried, up to the size of this many members.
const DICTIONARY_MEMBERS: usize = 6;
const MOST_DICTIONARY_BYTES: usize = 1 << 20;

struct Sizes {
    group_bytes: usize,
    /// Those that are worth a try.
    dictionaries: Vec<usize>,
}

impl Sizes {
    fn choose(members: &[Member], bundle_modules: usize) -> Self {
        let bytes: usize = members.iter().map(Member::bytes).sum();
        let mean = bytes / members.len();
        let is_small_bundle = mean.saturating_mul(bundle_modules) <= SMALL_BUNDLE_BYTES;
        let plain_groups = bytes.div_ceil(PLAIN_GROUP_BYTES).max(1);
        if is_small_bundle && plain_groups <= PLAIN_GROUPS {
            return Self { group_bytes: bytes / plain_groups + 1, dictionaries: Vec::new() };
        }
        let least = if is_small_bundle { SMALL_BUNDLE_GROUP_BYTES } else { LEAST_GROUP_BYTES };
        // A group closes once it is past its size, which on average is half a member later.
        let group_bytes = (mean * GROUP_MEMBERS - mean / 2).clamp(least, MOST_GROUP_BYTES);
        let largest =
            (mean * DICTIONARY_MEMBERS).clamp(LEAST_DICTIONARY_BYTES, MOST_DICTIONARY_BYTES);
        let doubling = (0..).map(|doublings| LEAST_DICTIONARY_BYTES << doublings);
        let dictionaries =
            doubling.take_while(|&size| size <= largest && size <= bytes / 2).collect();
        Self { group_bytes, dictionaries }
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
    let contents: Vec<_> = indexes.iter().map(|it| member::group_content(members, it)).collect();
    let mut start = Vec::new();
    put_number(&mut start, tag);
    start.extend_from_slice(table);
    let best = dictionary::best(&start, &sizes.dictionaries, members, &contents)?;

    // Files as they are have several times the bytes of those that are coded.
    let effort = if tag == tag::BYTES { Effort::Good } else { Effort::Best };
    let frames = map_all(&contents, |content| best.compress(content, effort))?;
    let group = |(frame, indexes): (Vec<u8>, Vec<usize>)| Group {
        frame: frame.into(),
        members: indexes.into_iter().map(|index| (index, members[index].digest)).collect(),
    };
    let groups = frames.into_iter().zip(indexes).map(group).collect();
    Ok(Grouped { vocabulary: best.vocabulary.into(), groups, needs_digests: tag == tag::MODULES })
}
