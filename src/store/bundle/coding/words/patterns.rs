//! Finding the patterns that suit a family's steps, and writing the steps in their terms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use irmod_core::bundle::coding::words::{MOST_PATTERNS, Source, Turn, code, flag, form};
use irmod_core::wire::put_number;

use super::content::mix;
use super::steps::{AMOUNT, CURSOR, FIRST_WORD, MOST_NUMBERS, Outline, SLOT, Step};

/// A step is counted once for each different run of this many that ends in it. Its other uses cost
/// little whatever its pattern is, since zstd finds them.
const CONTEXT_STEPS: usize = 7;
/// A number gets into a pattern of its own if one step in this many has both.
const FIXED_ONE_IN: u32 = 400;
const LEAST_FOR_FIXED: u32 = 8;
/// A pattern with fewer uses is spelled out at each.
const LEAST_FOR_LISTED: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Number {
    Fixed(u16),
    /// Each step has it, in this many bytes.
    Varying(u8),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    outline: Outline,
    numbers: [Number; MOST_NUMBERS],
}

impl Pattern {
    /// The pattern that fixes only what nearly all such steps have.
    fn loosest(step: &Step) -> Self {
        let mut numbers = [Number::Fixed(0); MOST_NUMBERS];
        for (index, source) in fields(&step.outline) {
            numbers[index] = match step.numbers[index] {
                0 if index == AMOUNT || source == Source::Recent => Number::Fixed(0),
                ..0x100 => Number::Varying(1),
                0x100..0x1_0000 => Number::Varying(2),
                _ => Number::Varying(4),
            };
        }
        Self { outline: step.outline, numbers }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Outline { opcode, turn, action, keeps, has_string, word_count, .. } = self.outline;
        let start = opcode.map_or(0, |opcode| u64::from(opcode) + 1);
        put_number(out, start << 3 | u64::from(word_count));
        let keeps = if keeps { flag::KEEPS } else { 0 };
        let has_string = if has_string { flag::HAS_STRING } else { 0 };
        out.push(action as u8 | (turn as u8) << flag::TURN_SHIFT | keeps | has_string);
        for (index, source) in fields(&self.outline) {
            let mut put_form = |form: u8| out.push(form << form::SHIFT | source as u8);
            match self.numbers[index] {
                Number::Varying(1) => put_form(form::ONE_BYTE),
                Number::Varying(2) => put_form(form::TWO_BYTES),
                Number::Varying(_) => put_form(form::FOUR_BYTES),
                Number::Fixed(small) if small < form::FIXED.into() => put_form(small as u8),
                Number::Fixed(number) => {
                    put_form(form::FIXED);
                    put_number(out, number.into());
                }
            }
        }
    }

    fn write_numbers(&self, step: &Step, out: &mut Vec<u8>) {
        for (number, value) in self.numbers.iter().zip(step.numbers) {
            if let Number::Varying(bytes) = *number {
                out.extend_from_slice(&value.to_le_bytes()[..bytes.into()]);
            }
        }
    }
}

/// The index of each number that such a step has, and its source.
fn fields(outline: &Outline) -> impl Iterator<Item = (usize, Source)> {
    let before_words = [
        (outline.turn != Turn::None).then_some(CURSOR),
        outline.action.makes_a_value().then_some(AMOUNT),
        outline.keeps.then_some(SLOT),
    ];
    let words = (FIRST_WORD..).zip(outline.sources).take(outline.word_count.into());
    before_words.into_iter().flatten().map(|index| (index, Source::Literal)).chain(words)
}

/// The different steps of a family, and how much each is used.
#[derive(Default)]
pub(super) struct Census {
    indexes: HashMap<Step, u32>,
    steps: Vec<Step>,
    uses: Vec<u32>,
    contexts: HashSet<u64>,
}

/// A pattern, with the indexes of the steps that have it.
type Class = (Pattern, Vec<usize>);

/// What a [`Census`] leads to.
pub(super) struct Codes {
    /// The listed patterns, as a vocabulary has them.
    pub patterns: Vec<u8>,
    /// The bytes of each step but its string, and whether it has one.
    pub steps: Vec<(Vec<u8>, bool)>,
}

impl Census {
    /// Counts a file's steps, and gives the index of each.
    pub fn add(&mut self, steps: &[Step]) -> Vec<u32> {
        let mut indexes = Vec::with_capacity(steps.len());
        for step in steps {
            let index = *self.indexes.entry(*step).or_insert_with(|| {
                self.steps.push(*step);
                self.uses.push(0);
                self.steps.len() as u32 - 1
            });
            indexes.push(index);
            let context = indexes.iter().rev().take(CONTEXT_STEPS);
            if self.contexts.insert(context.map(|&index| index.into()).fold(0, mix)) {
                self.uses[index as usize] += 1;
            }
        }
        indexes
    }

    pub fn codes(&self) -> Codes {
        let mut classes = self.classes();
        classes.sort_by_cached_key(|(_, members)| Reverse(self.uses_of(members)));
        let is_listed = |(_, members): &Class| self.uses_of(members) >= LEAST_FOR_LISTED;
        let listed = classes.partition_point(is_listed).min(MOST_PATTERNS);

        let mut patterns = Vec::new();
        put_number(&mut patterns, listed as u64);
        classes[..listed].iter().for_each(|(pattern, _)| pattern.write(&mut patterns));
        let mut steps = vec![Default::default(); self.steps.len()];
        for (number, (pattern, members)) in classes.iter().enumerate() {
            let mut start = Vec::new();
            match number.checked_sub(code::FIRST_LONG) {
                _ if number >= listed => {
                    start.push(code::SPELLED_OUT as u8);
                    pattern.write(&mut start);
                }
                None => start.push(number as u8),
                Some(past) => start.extend([(code::FIRST_LONG + past / 256) as u8, past as u8]),
            }
            for &index in members {
                let mut bytes = start.clone();
                pattern.write_numbers(&self.steps[index], &mut bytes);
                steps[index] = (bytes, pattern.outline.has_string);
            }
        }
        Codes { patterns, steps }
    }

    /// Starts from the loosest patterns, and splits off the steps that share a number.
    fn classes(&self) -> Vec<Class> {
        let mut loosest: BTreeMap<Pattern, Vec<usize>> = BTreeMap::new();
        for (index, step) in self.steps.iter().enumerate() {
            loosest.entry(Pattern::loosest(step)).or_default().push(index);
        }
        let least_uses = (self.uses.iter().sum::<u32>() / FIXED_ONE_IN).max(LEAST_FOR_FIXED);
        let mut unsplit = Vec::from_iter(loosest);
        let mut classes = Vec::new();
        while let Some((pattern, members)) = unsplit.pop() {
            let least_uses = least_uses.min(self.uses_of(&members));
            match self.commonest_number(&pattern, &members) {
                Some((uses, field, value)) if uses >= least_uses => {
                    let has_it =
                        |&index: &usize| self.steps[index].numbers[field] == u32::from(value);
                    let (with, without): (_, Vec<_>) = members.into_iter().partition(has_it);
                    let mut narrower = pattern;
                    narrower.numbers[field] = Number::Fixed(value);
                    unsplit.push((narrower, with));
                    unsplit.extend((!without.is_empty()).then_some((pattern, without)));
                }
                _ => classes.push((pattern, members)),
            }
        }
        classes
    }

    /// Of the numbers that could be fixed: the uses, the index and the value of the most used.
    fn commonest_number(&self, pattern: &Pattern, members: &[usize]) -> Option<(u32, usize, u16)> {
        let mut uses: HashMap<(usize, u16), u32> = HashMap::default();
        for (field, number) in pattern.numbers.iter().enumerate() {
            if let Number::Varying(1 | 2) = number {
                for &index in members {
                    let value = self.steps[index].numbers[field] as u16;
                    *uses.entry((field, value)).or_default() += self.uses[index];
                }
            }
        }
        uses.into_iter().map(|((field, value), uses)| (uses, field, value)).max()
    }

    fn uses_of(&self, members: &[usize]) -> u32 {
        members.iter().map(|&index| self.uses[index]).sum()
    }
}
