//! Putting similar modules in one group, where zstd can find what they share.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::member::Member;

/// A feature is a run of this many bytes, and at most one in `LEAST_SAMPLING` is looked at.
const RUN: usize = 8;
const LEAST_SAMPLING: u64 = 4;
/// About how many are looked at in a family, at most, since each may take a hundred bytes.
const MOST_FEATURES: u64 = 2 << 20;

/// A feature that more modules have says little, and would make grouping slow.
const COMMON: usize = 64;

/// A feature's weight is divided among the modules that have it, so a rare one counts for more.
const FEATURE_WEIGHT: usize = 1 << 20;
/// Added to a module's count of features, so that a tiny one does not win by sharing a few.
const EXTRA_FEATURES: usize = 16;

/// Who has one feature.
#[derive(Default)]
struct Owners {
    modules: Vec<usize>,
    last_group: Option<usize>,
}

fn features(module: &Member, sampling: u64) -> Vec<u64> {
    let runs =
        [&module.code, &module.rest].into_iter().flat_map(|bytes| bytes.array_windows::<RUN>());
    let hashes = runs.map(|run| u64::from_le_bytes(*run).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut features: Vec<_> = hashes.filter(|&hash| hash < u64::MAX / sampling).collect();
    features.sort_unstable();
    features.dedup();
    features
}

/// Splits modules, by index, into groups of about `group_bytes`. A group starts with the largest
/// that is left, and keeps taking the one with the greatest share of features that it already has.
pub(super) fn groups(modules: &[Member], group_bytes: usize) -> Vec<Vec<usize>> {
    let size = |index: usize| modules[index].bytes();
    let bytes: u64 = modules.iter().map(|module| module.bytes() as u64).sum();
    let sampling = (bytes / MOST_FEATURES).max(LEAST_SAMPLING);
    let features: Vec<_> = modules.iter().map(|module| features(module, sampling)).collect();
    let mut owners: HashMap<u64, Owners> = HashMap::default();
    for (index, features) in features.iter().enumerate() {
        for &feature in features {
            owners.entry(feature).or_default().modules.push(index);
        }
    }
    let mut left: Vec<_> = (0..modules.len()).collect();
    let mut groups = Vec::new();
    while !left.is_empty() {
        let group_number = groups.len();
        let mut group = Vec::new();
        let mut bytes = 0;
        // For each module, the weight of its features that the group has.
        let mut shared = vec![0; modules.len()];
        while bytes < group_bytes {
            let merit = |&place: &usize| {
                let index = left[place];
                let share = shared[index] / (features[index].len() + EXTRA_FEATURES);
                (share, size(index), Reverse(index))
            };
            let Some(place) = (0..left.len()).max_by_key(merit) else { break };
            let index = left.swap_remove(place);
            for feature in &features[index] {
                let owners = owners.get_mut(feature).expect("every feature was listed");
                let is_new_to_group = owners.last_group != Some(group_number);
                owners.last_group = Some(group_number);
                if is_new_to_group && owners.modules.len() <= COMMON {
                    for &owner in &owners.modules {
                        shared[owner] += FEATURE_WEIGHT / owners.modules.len();
                    }
                }
            }
            group.push(index);
            bytes += size(index);
        }
        groups.push(group);
    }
    groups
}
