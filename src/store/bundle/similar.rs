//! Putting similar modules in one group, where zstd can find what they share.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::format::compress::Coded;

/// A feature is a run of this many bytes, and one in `SAMPLING` is looked at.
const RUN: usize = 8;
const SAMPLING: u64 = 4;

/// A feature that more modules have says little, and would make grouping slow.
const COMMON: usize = 64;

fn features(module: &Coded<Vec<u8>>) -> Vec<u64> {
    let runs =
        [&module.code, &module.text].into_iter().flat_map(|bytes| bytes.array_windows::<RUN>());
    let hashes = runs.map(|run| u64::from_le_bytes(*run).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut features: Vec<_> = hashes.filter(|&hash| hash < u64::MAX / SAMPLING).collect();
    features.sort_unstable();
    features.dedup();
    features
}

/// Splits modules, by index, into groups of about `group_bytes`. A group starts with the largest
/// that is left, and keeps taking the one with the greatest share of features that it already has.
pub(super) fn groups(modules: &[Coded<Vec<u8>>], group_bytes: usize) -> Vec<Vec<usize>> {
    let size = |index: usize| modules[index].code.len() + modules[index].text.len();
    let features: Vec<_> = modules.iter().map(features).collect();
    // The modules that have a feature, and the last group that took it.
    let mut owners: HashMap<u64, (Vec<usize>, Option<usize>)> = HashMap::default();
    for (index, features) in features.iter().enumerate() {
        features.iter().for_each(|&feature| owners.entry(feature).or_default().0.push(index));
    }
    let mut left: Vec<_> = (0..modules.len()).collect();
    let mut groups = Vec::new();
    while !left.is_empty() {
        let (mut group, mut bytes, mut shared) = (Vec::new(), 0, vec![0; modules.len()]);
        while bytes < group_bytes {
            let merit = |&place: &usize| {
                let index = left[place];
                (shared[index] / (features[index].len() + 16), size(index), Reverse(index))
            };
            let Some(place) = (0..left.len()).max_by_key(merit) else { break };
            let index = left.swap_remove(place);
            for feature in &features[index] {
                let (owners, taken_by) = owners.get_mut(feature).expect("every feature was listed");
                if taken_by.replace(groups.len()) != Some(groups.len()) && owners.len() <= COMMON {
                    owners.iter().for_each(|&owner| shared[owner] += (1 << 20) / owners.len());
                }
            }
            group.push(index);
            bytes += size(index);
        }
        groups.push(group);
    }
    groups
}
