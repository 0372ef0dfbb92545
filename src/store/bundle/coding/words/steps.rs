//! From a file's instructions to the steps that write them.

use irmod_core::bundle::coding::words::{Action, HEADER_WORDS, MOST_WORDS, RECENT_VALUES};
use irmod_core::bundle::coding::words::{Source, Turn};

use super::listing::{BOUND_WORD, Listing, Role, op};
use super::mentions::{Mentions, Naming, Order};
use super::runs::{Making, Runs};

/// The most numbers in a step: a cursor, an amount, a slot, and one for each word.
pub(super) const MOST_NUMBERS: usize = 3 + MOST_WORDS;
pub(super) const CURSOR: usize = 0;
pub(super) const AMOUNT: usize = 1;
pub(super) const SLOT: usize = 2;
pub(super) const FIRST_WORD: usize = 3;

/// All of a step but its numbers and its string.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Outline {
    /// None if the step adds to the instruction before.
    pub opcode: Option<u16>,
    pub turn: Turn,
    pub action: Action,
    pub keeps: bool,
    pub has_string: bool,
    pub word_count: u8,
    pub sources: [Source; MOST_WORDS],
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub outline: Outline,
    /// Those that the outline has no use for are zero.
    pub numbers: [u32; MOST_NUMBERS],
}

pub(super) struct Steps {
    pub steps: Vec<Step>,
    /// Those of the steps that have one, each with its zero.
    pub strings: Vec<u8>,
}

/// A literal that tends to rise a little from one instruction to the next. Its number is its slot.
#[derive(Clone, Copy)]
enum Counter {
    Member = 1,
    Offset = 2,
    Line = 3,
    /// See [`Naming::Counted`].
    Target = 4,
}

impl Counter {
    /// For the operand with this index.
    fn of(opcode: u16, operands: &[u32], index: usize) -> Option<Self> {
        const OFFSET_DECORATION: u32 = 35;
        match (opcode, index) {
            (op::MEMBER_NAME | op::MEMBER_DECORATE, 1) => Some(Self::Member),
            (op::MEMBER_DECORATE, 3) if operands[2] == OFFSET_DECORATION => Some(Self::Offset),
            (op::LINE, 1) => Some(Self::Line),
            _ => None,
        }
    }
}

/// `slots` has one for each of the kept ids in `mentions`.
pub(super) fn of(listing: &Listing, mentions: &Mentions, slots: &[u32]) -> Steps {
    let mut writer = Writer {
        listing,
        mentions,
        runs: Runs::new(listing.id_count),
        ids: vec![IdState::default(); listing.id_count],
        counters: [0; _],
        values_made: 0,
        step: Step::default(),
        out: Steps { steps: Vec::with_capacity(listing.len() * 9 / 8), strings: Vec::new() },
    };
    for (kept, &slot) in mentions.kept.iter().zip(slots) {
        writer.ids[kept.id].slot = slot;
    }
    for at in 0..HEADER_WORDS {
        // The bound differs from file to file, and is given apart.
        writer.add_word(Source::Literal, if at == BOUND_WORD { 0 } else { listing.words[at] });
    }
    writer.end_step();

    let ends = match mentions.order {
        Order::AsInFile => [None; 3],
        Order::GlobalsFirst => [Some(Action::Mark), Some(Action::MoveToFront), None],
    };
    for (section, end) in mentions.order.sections(listing).into_iter().zip(ends) {
        section.for_each(|inst| writer.instruction(inst));
        if let Some(action) = end {
            writer.step.outline.action = action;
            writer.end_step();
        }
    }
    writer.out
}

#[derive(Clone, Copy, Default)]
struct IdState {
    /// Zero if it is not kept.
    slot: u32,
    /// How many values had been made once it was. Zero until then.
    made_as: u32,
}

struct Writer<'a> {
    listing: &'a Listing,
    mentions: &'a Mentions,
    runs: Runs,
    ids: Vec<IdState>,
    counters: [u32; 5],
    values_made: u32,
    /// The one that is being filled.
    step: Step,
    out: Steps,
}

impl Writer<'_> {
    fn instruction(&mut self, inst: usize) {
        let listing = self.listing;
        let (opcode, operands) = (listing.opcode(inst), listing.operands(inst));
        self.step.outline.opcode = Some(opcode);
        for (index, at) in operands.clone().enumerate() {
            let word = listing.words[at];
            match listing.roles[at] {
                Role::Id | Role::Result => self.id(inst, at),
                Role::Literal => match Counter::of(opcode, &listing.words[operands.clone()], index)
                {
                    Some(counter) => self.count(counter, word),
                    None => self.add_word(Source::Literal, word),
                },
                Role::String => self.string(&listing.words[at..operands.end]),
                Role::RestOfString => {}
            }
        }
        self.end_step();
    }

    fn id(&mut self, inst: usize, at: usize) {
        let id = self.listing.words[at];
        let IdState { slot, made_as } = self.ids[id as usize];
        let values_since = self.values_made - made_as;
        let naming = self.mentions.namings[at];
        if naming == Naming::Counted {
            self.count(Counter::Target, id);
        } else if made_as == 0 {
            let making = self.runs.make(id, self.listing.roles[at], self.listing.section(inst));
            self.add_value(making, slot);
            self.ids[id as usize].made_as = self.values_made;
        } else if naming == Naming::Usual {
            self.add_word(Source::Slot, slot);
        } else if values_since + 1 < RECENT_VALUES as u32 {
            self.add_word(Source::Recent, values_since);
        } else {
            // Counters have come between.
            self.add_word(Source::Literal, id);
        }
    }

    fn count(&mut self, counter: Counter, word: u32) {
        let before = std::mem::replace(&mut self.counters[counter as usize], word);
        let (action, amount) = match word.checked_sub(before) {
            Some(rise @ ..256) if word != 0 => (Action::Add, rise),
            _ => (Action::Set, word),
        };
        self.add_value(Making { action, amount, ..Making::default() }, counter as u32);
    }

    fn string(&mut self, words: &[u32]) {
        if self.step.outline.has_string {
            self.end_step();
        }
        self.step.outline.has_string = true;
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        self.out.strings.extend(bytes.take_while(|&byte| byte != 0).chain([0]));
    }

    /// Makes a value, and writes it as the next word.
    fn add_value(&mut self, making: Making, slot: u32) {
        if self.step.outline.action != Action::None || self.is_full() {
            self.end_step();
        }
        let Step { outline, numbers } = &mut self.step;
        // The value is made before any of the step's words is written, even those listed already.
        let words = outline.sources.iter().zip(&mut numbers[FIRST_WORD..]);
        words.filter(|(source, _)| **source == Source::Recent).for_each(|(_, back)| *back += 1);
        (outline.turn, outline.action, outline.keeps) = (making.turn, making.action, slot != 0);
        (numbers[CURSOR], numbers[AMOUNT], numbers[SLOT]) = (making.cursor, making.amount, slot);
        self.values_made += 1;
        self.add_word(Source::Recent, 0);
    }

    fn add_word(&mut self, source: Source, number: u32) {
        if self.is_full() {
            self.end_step();
        }
        let index = usize::from(self.step.outline.word_count);
        self.step.outline.sources[index] = source;
        self.step.numbers[FIRST_WORD + index] = number;
        self.step.outline.word_count += 1;
    }

    fn is_full(&self) -> bool {
        self.step.outline.has_string || usize::from(self.step.outline.word_count) == MOST_WORDS
    }

    fn end_step(&mut self) {
        self.out.steps.push(std::mem::take(&mut self.step));
    }
}
