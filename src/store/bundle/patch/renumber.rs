//! Finding how the ids of a SPIR-V file moved between two builds.
//!
//! Instructions are paired by all that cannot be an id. Each pair then votes on what its words have
//! become. A wrong guess costs bytes, and nothing else.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use irmod_core::bundle::renumbering::{Renumbering, Words, operand_bit};

/// After a difference, pairing goes on where a run of instructions is found again: the longest first,
/// each at up to this distance from where it left off.
const SOUGHT_RUNS: [(usize, usize); 3] = [(12, usize::MAX), (4, 400), (1, 4)];
/// A long run of pairs is to be trusted more, up to this length.
const MOST_WEIGHT: usize = 64;
/// About what one word that differs costs in a delta.
const BYTES_PER_WORD: i64 = 2;

/// It changes nothing unless both files are SPIR-V, and that pays.
pub(super) fn between(old: &[u8], new: &[u8]) -> Renumbering {
    let Some((old, new)) = Words::of(old).zip(Words::of(new)) else {
        return Renumbering::default();
    };
    let words = paired_words(&old, &new);
    // Only a word that changed can show where ids are. The second round drops the literals that did.
    let ids = operands_with_gain(&words, |word| (word.old != word.new).into());
    let mut renumbering = Renumbering { ids, shifts: Vec::new() };
    for _ in 0..2 {
        renumbering.shifts = elect_shifts(&words, &renumbering);
        renumbering.ids = operands_with_gain(&words, |word| word.gain(&renumbering));
    }

    let ids = words.iter().filter(|word| word.is_id_in(&renumbering));
    let gain: i64 = ids.map(|word| word.gain(&renumbering)).sum();
    let mut written = Vec::new();
    renumbering.write(&mut written);
    if gain * BYTES_PER_WORD > written.len() as i64 { renumbering } else { Renumbering::default() }
}

/// For each instruction, a hash of its opcode, its length and its words that are no ids.
pub(super) fn keys(file: &Words, bound: u32) -> Vec<u64> {
    let key = |words: &[u32]| {
        let operands = words[1..].iter().map(|&word| if word < bound { 0 } else { word });
        mix(operands.chain([words[0]]).map(u64::from))
    };
    file.instructions.iter().map(|range| key(&file.words[range.clone()])).collect()
}

fn mix(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(0, |hash, value| (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// One operand of a pair of instructions, which may be an id.
struct Word {
    opcode: u16,
    operand: u16,
    old: u32,
    new: u32,
    weight: usize,
}

impl Word {
    fn is_id_in(&self, renumbering: &Renumbering) -> bool {
        let found = renumbering.ids.binary_search_by_key(&self.opcode, |it| it.0);
        found.is_ok_and(|index| renumbering.ids[index].1 & self.operand != 0)
    }

    /// 1 if taking it for an id puts it right, and -1 if that puts it wrong.
    fn gain(&self, renumbering: &Renumbering) -> i64 {
        i64::from(renumbering.of(self.old) == self.new) - i64::from(self.old == self.new)
    }
}

fn paired_words(old: &Words, new: &Words) -> Vec<Word> {
    let bound = old.bound().max(new.bound());
    let mut words = Vec::new();
    for run in runs(&keys(old, bound), &keys(new, bound)) {
        for offset in 0..run.len {
            let before = &old.words[old.instructions[run.old + offset].clone()];
            let after = &new.words[new.instructions[run.new + offset].clone()];
            let (opcode, weight) = (before[0] as u16, run.len.min(MOST_WEIGHT));
            for (operand, (&was, &is)) in before[1..].iter().zip(&after[1..]).enumerate() {
                if was < old.bound() {
                    let operand = operand_bit(operand);
                    words.push(Word { opcode, operand, old: was, new: is, weight });
                }
            }
        }
    }
    words
}

/// Instructions whose keys are the same in both files.
struct Run {
    old: usize,
    new: usize,
    len: usize,
}

fn runs(old: &[u64], new: &[u64]) -> Vec<Run> {
    let hash = |keys: &[u64]| mix(keys.iter().copied());
    // Most files differ in a few places, if at all, so this is made only when needed.
    let mut places = None;
    let find_places = || {
        SOUGHT_RUNS.map(|(len, _)| {
            let mut places = HashMap::<_, Vec<_>>::default();
            for (start, keys) in old.windows(len).enumerate() {
                places.entry(hash(keys)).or_default().push(start);
            }
            places
        })
    };
    let mut runs = Vec::new();
    let (mut at_old, mut at_new) = (0, 0);
    while at_new < new.len() {
        let equal_from = |start: usize| {
            old[start..].iter().zip(&new[at_new..]).take_while(|(a, b)| a == b).count()
        };
        let mut start = at_old;
        if equal_from(at_old) < SOUGHT_RUNS[0].0 {
            let places = places.get_or_insert_with(find_places);
            let found = SOUGHT_RUNS.iter().zip(&*places).find_map(|(&(len, distance), places)| {
                let found = nearest(places.get(&hash(new[at_new..].get(..len)?))?, at_old)?;
                (found.abs_diff(at_old) <= distance).then_some(found)
            });
            start = found.unwrap_or(at_old);
        }
        let len = equal_from(start);
        runs.push(Run { old: start, new: at_new, len });
        at_old = start + len;
        at_new += len.max(1);
    }
    runs
}

fn nearest(sorted: &[usize], place: usize) -> Option<usize> {
    let after = sorted.partition_point(|&other| other < place);
    let around = &sorted[after.saturating_sub(1)..sorted.len().min(after + 1)];
    around.iter().rev().copied().min_by_key(|other| other.abs_diff(place))
}

/// The operands whose words gain on the whole.
fn operands_with_gain(words: &[Word], gain: impl Fn(&Word) -> i64) -> Vec<(u16, u16)> {
    let mut gains = HashMap::<_, i64>::default();
    for word in words {
        *gains.entry((word.opcode, word.operand)).or_default() += gain(word);
    }
    let mut operands = BTreeMap::<_, u16>::new();
    for ((opcode, operand), _) in gains.into_iter().filter(|&(_, gain)| gain > 0) {
        *operands.entry(opcode).or_default() |= operand;
    }
    operands.into_iter().collect()
}

/// Gives each id the shift with the most votes. One with none keeps that of the id before.
fn elect_shifts(words: &[Word], renumbering: &Renumbering) -> Vec<(u32, u32)> {
    let ids = words.iter().filter(|word| word.is_id_in(renumbering));
    let mut votes: Vec<_> =
        ids.map(|it| (it.old, it.new.wrapping_sub(it.old), it.weight)).collect();
    votes.sort_unstable();
    let mut shifts = Vec::new();
    let mut current = 0;
    for of_id in votes.chunk_by(|a, b| a.0 == b.0) {
        let standing = |same: &[(u32, u32, usize)]| {
            let weight: usize = same.iter().map(|vote| vote.2).sum();
            (weight, same[0].1 == current, Reverse(same[0].1))
        };
        let best = of_id.chunk_by(|a, b| a.1 == b.1).map(standing).max();
        let (_, _, Reverse(shift)) = best.expect("a chunk is not empty");
        if shift != current {
            shifts.push((of_id[0].0, shift));
            current = shift;
        }
    }
    shifts
}
