//! Choosing slots so that the same thing has the same slot in every file of a family.
//!
//! This is the family's index of types, constants and variables by content. It is never stored: each
//! file says in which slot it keeps an id, so any choice decodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::content::Scope;
use super::mentions::{Kept, Mentions};

/// Those below take values that are not kept, and counters.
const FIRST_FOR_TEMPORARIES: u32 = 8;
/// Temporaries come and go, so a few slots serve most of them.
const FIRST_FOR_OTHERS: u32 = 40;
/// What one file in this many has gets a slot that nothing else is given.
const POPULAR_ONE_IN: usize = 8;
/// A clue votes for the last few slots that it led to, and most for the latest.
const VOTES: [u32; 4] = [8, 5, 4, 3];

pub(super) struct Slots {
    /// For each clue. Zero is no slot.
    latest: HashMap<u64, [u32; VOTES.len()]>,
    popular: HashSet<u64>,
    reserved: HashSet<u32>,
}

impl Slots {
    /// For each file, the slot of each id in its [`Mentions::kept`].
    pub fn choose(files: &[Mentions]) -> Vec<Vec<u32>> {
        let mut counts: HashMap<u64, usize> = HashMap::default();
        for kept in files.iter().flat_map(|file| &file.kept) {
            if kept.scope != Scope::Temporary {
                *counts.entry(kept.content).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count > 1 && *count * POPULAR_ONE_IN >= files.len());
        let popular = counts.into_keys().collect();
        let mut slots = Self { latest: HashMap::default(), popular, reserved: HashSet::default() };
        // Things that took one slot in different files move apart when they first meet. After a
        // round of that, few choices change.
        files.iter().for_each(|file| drop(slots.assign(&file.kept)));
        files.iter().map(|file| slots.assign(&file.kept)).collect()
    }

    fn assign(&mut self, all: &[Kept]) -> Vec<u32> {
        let mut chosen = vec![0; all.len()];
        let mut taken = Taken::default();
        for (_, index, slot) in self.wishes(all) {
            if chosen[index] == 0 && taken.take(slot, &all[index]) {
                chosen[index] = slot;
            }
        }
        let mut lowest_unused = FIRST_FOR_OTHERS;
        for (kept, slot) in all.iter().zip(&mut chosen) {
            if *slot == 0 {
                let is_temporary = kept.scope == Scope::Temporary;
                let few = (FIRST_FOR_TEMPORARIES..FIRST_FOR_OTHERS).filter(|_| is_temporary);
                let mut open = few.chain(lowest_unused..).filter(|it| !self.reserved.contains(it));
                *slot = open.find(|&slot| taken.take(slot, kept)).expect("slots have no end");
                lowest_unused = lowest_unused.max(*slot + 1);
            }
            self.remember(kept, *slot);
        }
        chosen
    }

    /// Each slot that an id's clues vote for, with the id's index, from the most votes down.
    fn wishes(&self, all: &[Kept]) -> Vec<(Reverse<u32>, usize, u32)> {
        let mut wishes: Vec<(Reverse<u32>, usize, u32)> = Vec::new();
        for (index, kept) in all.iter().enumerate() {
            let first = wishes.len();
            for clue in &kept.clues {
                let slots = self.latest.get(&clue.hash).into_iter().flatten();
                for (&slot, votes) in slots.take_while(|&&slot| slot != 0).zip(VOTES) {
                    match wishes[first..].iter_mut().find(|(_, _, other)| *other == slot) {
                        Some((Reverse(sum), ..)) => *sum += votes * clue.weight,
                        None => wishes.push((Reverse(votes * clue.weight), index, slot)),
                    }
                }
            }
        }
        wishes.sort_unstable();
        wishes
    }

    fn remember(&mut self, kept: &Kept, slot: u32) {
        // Once for each thing, so that those that keep moving do not use up the low slots.
        if self.popular.remove(&kept.content) {
            self.reserved.insert(slot);
        }
        for clue in &kept.clues {
            let latest = self.latest.entry(clue.hash).or_default();
            let old_place = latest.iter().position(|&it| it == slot).unwrap_or(VOTES.len() - 1);
            latest[..=old_place].rotate_right(1);
            latest[0] = slot;
        }
    }
}

/// For each slot, the lives of the ids that one file keeps in it: each end, by its start.
#[derive(Default)]
struct Taken(Vec<BTreeMap<u32, u32>>);

impl Taken {
    /// False if the slot is not free for all of the id's life.
    fn take(&mut self, slot: u32, kept: &Kept) -> bool {
        let (slot, (start, end)) = (slot as usize, kept.life);
        if slot >= self.0.len() {
            self.0.resize(slot + 1, BTreeMap::new());
        }
        let lives = &mut self.0[slot];
        let is_free = lives.range(..=end).next_back().is_none_or(|(_, &its_end)| its_end < start);
        if is_free {
            lives.insert(start, end);
        }
        is_free
    }
}
