//! Finding the zstd dictionary with which a family is smallest.
//!
//! zstd's trainer does badly when it is asked for more than the samples have in common, and how much
//! that is cannot be told beforehand. So a few sizes are tried, and no dictionary at all.

use irmod_core::wire::put_bytes;

use super::member::{GroupContent, Member};
use crate::error::Result;
use crate::format::compress::{self, Dictionary, Effort};
use crate::store::sharing::map_all;

/// How many times its own size a dictionary is trained on, at most.
const TRAINING_FACTOR: usize = 48;
/// About how many groups a dictionary is tried on.
const TRIAL_GROUPS: usize = 8;

/// A vocabulary's frame, and the dictionary that is in it.
pub(super) struct Candidate {
    pub vocabulary: Vec<u8>,
    dictionary: Option<Dictionary>,
}

impl Candidate {
    /// `start` is all of the vocabulary but its dictionary.
    fn new(start: &[u8], dictionary: Vec<u8>) -> Result<Self> {
        let mut end = Vec::new();
        put_bytes(&mut end, &dictionary);
        let vocabulary = compress::pack_pieces(&[start, &end], Effort::Best, &[])?;
        Ok(Self {
            vocabulary,
            dictionary: (!dictionary.is_empty()).then(|| Dictionary::new(dictionary)),
        })
    }

    pub fn compress(&self, group: &GroupContent, effort: Effort) -> Result<Vec<u8>> {
        match &self.dictionary {
            Some(dictionary) => compress::pack_prepared(&group.concat(), effort, dictionary),
            None => compress::pack_pieces(group, effort, &[]),
        }
    }

    /// About how many bytes the family would take.
    fn estimate(&self, groups: &[GroupContent], effort: Effort) -> Result<usize> {
        let one_in = groups.len().div_ceil(TRIAL_GROUPS);
        // The first groups have the largest members, so the middle of each stretch is taken.
        let tried: Vec<_> = groups.iter().skip(one_in / 2).step_by(one_in).collect();
        let sizes = map_all(&tried, |group| Ok(self.compress(group, effort)?.len()))?;
        Ok(self.vocabulary.len() + sizes.iter().sum::<usize>() * groups.len() / tried.len())
    }
}

/// The best of no dictionary and of one for each of `sizes`.
pub(super) fn best(
    start: &[u8],
    sizes: &[usize],
    members: &[Member],
    groups: &[GroupContent],
) -> Result<Candidate> {
    let without = Candidate::new(start, Vec::new())?;
    if sizes.is_empty() {
        return Ok(without);
    }
    // A quick trial tells whether a dictionary pays, but it misses much of what a large one has.
    let effort = if sizes.len() == 1 { Effort::Quick } else { Effort::Best };
    let mut tried = vec![(without.estimate(groups, effort)?, without)];
    tried.extend(map_all(sizes, |&bytes| {
        let candidate = Candidate::new(start, train(members, bytes))?;
        Ok((candidate.estimate(groups, effort)?, candidate))
    })?);
    let best = tried.into_iter().min_by_key(|(estimate, _)| *estimate);
    Ok(best.expect("one has no dictionary").1)
}

/// Empty where there is too little to learn from.
fn train(members: &[Member], bytes: usize) -> Vec<u8> {
    let total: usize = members.iter().map(Member::bytes).sum();
    let one_in = total.div_ceil(bytes * TRAINING_FACTOR);
    let sample = |member: &Member| [&member.code[..], &member.rest].concat();
    let samples: Vec<_> = members.iter().step_by(one_in).map(sample).collect();
    zstd::dict::from_samples(&samples, bytes).unwrap_or_default()
}
