//! Patterns: what a step does, and where each of its numbers is.

use crate::error::{Error, Result};
use crate::limits;
use crate::wire::Reader;

/// The most words that one step writes, besides an instruction's first word and a string.
pub const MOST_WORDS: usize = 6;
/// The most patterns that a vocabulary can list.
pub const MOST_PATTERNS: usize = code::FIRST_LONG + 256 * (code::SPELLED_OUT - code::FIRST_LONG);

/// The first byte of a step.
pub mod code {
    /// A lower byte is a pattern's number. From here on, it takes a second byte.
    pub const FIRST_LONG: usize = 248;
    /// The pattern itself follows.
    pub const SPELLED_OUT: usize = 255;
}

/// The bits in a pattern's byte of flags, above its [`Action`].
pub mod flag {
    pub const TURN_SHIFT: u8 = 4;
    pub const KEEPS: u8 = 1 << 6;
    pub const HAS_STRING: u8 = 1 << 7;
}

/// How a pattern gives a number, in the bits above its [`Source`]. A lower form is the number itself.
pub mod form {
    pub const SHIFT: u8 = 2;
    /// The number follows in the pattern.
    pub const FIXED: u8 = 60;
    // Each step has the number, in this many bytes.
    pub const ONE_BYTE: u8 = 61;
    pub const TWO_BYTES: u8 = 62;
    pub const FOUR_BYTES: u8 = 63;
}

/// What a step does before it writes. Those from `Next` to `Set` make a value from an *amount*.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    #[default]
    None = 0,
    /// The first unused id after the cursor, once `amount` such have been passed. The cursor goes there.
    Next = 1,
    /// The same, but the cursor stays.
    Aside = 2,
    /// The id at a signed distance from the cursor, which goes there.
    Jump = 3,
    /// The amount plus what is in the slot that will keep the sum.
    Add = 4,
    /// The amount itself.
    Set = 5,
    /// What is written from here to `MoveToFront` belongs right after the file's header.
    Mark = 6,
    MoveToFront = 7,
}

impl Action {
    pub fn makes_a_value(self) -> bool {
        !matches!(self, Self::None | Self::Mark | Self::MoveToFront)
    }
}

/// A change to another cursor, which comes before the action.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Turn {
    #[default]
    None = 0,
    /// Goes on with an earlier cursor.
    Resume = 1,
    /// Goes on with a copy of one.
    Fork = 2,
}

/// How a word is got from its number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// It is the number.
    #[default]
    Literal = 0,
    /// It is the value in that slot.
    Slot = 1,
    /// It is the value that was made that many before the last.
    Recent = 2,
}

/// The bytes from a step's numbers on: so many that no [`Field`] needs a check of its bounds.
pub(super) type Window = [u8; 256 + 4];

/// One number of a step, laid out so that reading it takes no branch.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    /// Zero if the number is fixed.
    mask: u32,
    fixed: u16,
    /// Where it is among the step's bytes.
    offset: u8,
    pub source: Source,
}

impl Field {
    #[inline(always)]
    pub fn number(&self, step: &Window) -> u32 {
        let bytes = step[usize::from(self.offset)..].first_chunk().expect("the window has room");
        u32::from_le_bytes(*bytes) & self.mask | u32::from(self.fixed)
    }
}

#[derive(Clone, Default)]
pub(super) struct Pattern {
    /// The first word of the instruction that the step starts, or zero if it adds to the last one.
    pub first_word: u32,
    /// How many bytes the step's numbers take.
    pub bytes: u8,
    pub word_count: u8,
    pub has_string: bool,
    pub turn: Turn,
    pub action: Action,
    pub cursor: Field,
    pub amount: Field,
    /// Where the value is kept. Slot 0 takes those that are not wanted again.
    pub slot: Field,
    pub words: [Field; MOST_WORDS],
}

impl Pattern {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let start = reader.u32()?;
        let [flags] = reader.array()?;
        let (opcode, word_count) = ((start >> 3).checked_sub(1), start & 7);
        if word_count as usize > MOST_WORDS || opcode > Some(0xffff) {
            return Err(unknown());
        }
        let mut pattern = Self {
            first_word: opcode.map_or(0, |opcode| (1 + word_count) << 16 | opcode),
            word_count: word_count as u8,
            has_string: flags & flag::HAS_STRING != 0,
            turn: turn(flags)?,
            action: action(flags)?,
            ..Self::default()
        };
        if pattern.turn != Turn::None {
            pattern.cursor = pattern.read_field(reader)?;
        }
        if pattern.action.makes_a_value() {
            pattern.amount = pattern.read_field(reader)?;
        }
        if flags & flag::KEEPS != 0 {
            pattern.slot = pattern.read_field(reader)?;
        }
        for index in 0..word_count as usize {
            pattern.words[index] = pattern.read_field(reader)?;
        }
        Ok(pattern)
    }

    #[inline(always)]
    fn read_field(&mut self, reader: &mut Reader<'_>) -> Result<Field> {
        const SOURCES: [Source; 3] = [Source::Literal, Source::Slot, Source::Recent];
        let [byte] = reader.array()?;
        let source = *SOURCES.get(usize::from(byte & 3)).ok_or_else(unknown)?;
        let (width, fixed) = match byte >> form::SHIFT {
            form::ONE_BYTE => (1, 0),
            form::TWO_BYTES => (2, 0),
            form::FOUR_BYTES => (4, 0),
            form::FIXED => (0, reader.u32()?.try_into().map_err(|_| unknown())?),
            small => (0, small.into()),
        };
        let mask = ((1_u64 << (8 * width)) - 1) as u32;
        let field = Field { mask, fixed, offset: self.bytes, source };
        self.bytes += width;
        Ok(field)
    }
}

fn turn(flags: u8) -> Result<Turn> {
    const TURNS: [Turn; 3] = [Turn::None, Turn::Resume, Turn::Fork];
    TURNS.get(usize::from(flags >> flag::TURN_SHIFT & 3)).copied().ok_or_else(unknown)
}

fn action(flags: u8) -> Result<Action> {
    use Action::{Add, Aside, Jump, Mark, MoveToFront, Next, Set};
    const ACTIONS: [Action; 8] = [Action::None, Next, Aside, Jump, Add, Set, Mark, MoveToFront];
    ACTIONS.get(usize::from(flags & 15)).copied().ok_or_else(unknown)
}

#[cold]
pub(super) fn damaged(cause: &str) -> Error {
    Error::malformed(format_args!("a coded SPIR-V file is damaged: {cause}"))
}

#[cold]
fn unknown() -> Error {
    damaged("a pattern means nothing")
}

/// The patterns that a vocabulary lists.
pub(crate) struct Patterns(pub(super) Vec<Pattern>);

impl Patterns {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let count = reader.count()?;
        limits::check("patterns", count as u64, MOST_PATTERNS as u64)?;
        let mut patterns = Vec::with_capacity(count);
        for _ in 0..count {
            patterns.push(Pattern::read(reader)?);
        }
        Ok(Self(patterns))
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
