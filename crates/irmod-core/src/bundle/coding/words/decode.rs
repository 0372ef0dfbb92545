//! Running the steps of one file.

use std::hint::{cold_path, select_unpredictable};

use super::ids::{self, EarlierRuns};
use super::pattern::{
    Action, Field, MOST_WORDS, Pattern, Patterns, Source, Turn, Window, code, damaged,
};
use crate::error::Result;
use crate::limits;
use crate::wire::Reader;

/// The magic number, the version, the generator, the bound on ids, and a zero.
pub const HEADER_WORDS: usize = 5;
const BOUND_WORD: usize = 3;
/// How many of the values that were made last a word can name.
pub const RECENT_VALUES: usize = 32;
/// A file says how many slots it uses in units of this many.
pub const SLOTS_PER_UNIT: u64 = 256;
/// The recent values move down this much room, and are then copied back to its top.
const RECENT_ROOM: usize = 256;

/// How many bytes of any kind must follow a file's code.
pub(crate) const PADDING_BYTES: usize = size_of::<Window>() + 2;

type Word = [u8; 4];

/// The file whose code is the first `len` bytes of `padded`.
pub(crate) fn decode(patterns: &Patterns, padded: &[u8], len: usize) -> Result<Vec<u8>> {
    let program = Program::read(padded, len)?;
    let mut file = vec![0; program.file_len()];
    program.run(patterns, &mut file).map(|()| file)
}

/// A file's steps, and the room that they need.
pub(crate) struct Program<'a> {
    word_count: usize,
    bound: u32,
    slot_count: usize,
    /// With their padding.
    steps: &'a [u8],
}

impl<'a> Program<'a> {
    /// The code is the first `len` bytes of `padded`.
    #[inline]
    pub fn read(padded: &'a [u8], len: usize) -> Result<Self> {
        let mut code = Reader(&padded[..len]);
        let word_count = code.u32()? as usize;
        let bound = code.u32()?;
        let slot_count = u64::from(code.u32()?) * SLOTS_PER_UNIT;
        limits::check("as a bound on ids", bound.into(), limits::CODED_IDS)?;
        limits::check("slots", slot_count, limits::CODED_SLOTS)?;
        // No step of one byte writes more.
        if word_count < HEADER_WORDS || word_count > len * (1 + MOST_WORDS) {
            return Err(damaged("its length does not fit its code"));
        }
        let steps = &padded[len - code.0.len()..len + PADDING_BYTES];
        Ok(Self { word_count, bound, slot_count: slot_count as usize, steps })
    }

    /// In bytes.
    pub fn file_len(&self) -> usize {
        self.word_count * size_of::<Word>()
    }

    /// Writes the file, of which `file` has the length.
    pub fn run(&self, patterns: &Patterns, file: &mut [u8]) -> Result<()> {
        let file = file.as_chunks_mut().0;
        let (mut values, mut ids) = (Zeros::<u32, 512>::new(), Zeros::<bool, 1024>::new());
        let table = values.take((self.slot_count + RECENT_ROOM).next_power_of_two());
        let is_used = ids.take(self.bound as usize);
        if run(&patterns.0, self.steps, table, is_used, file) != Some(self.word_count) {
            return Err(damaged("its steps do not give a file of its length"));
        }
        file[BOUND_WORD] = self.bound.to_le_bytes();
        Ok(())
    }
}

/// Room that is on the stack if a few are enough, since allocating is a part of a small file's time.
struct Zeros<T, const FEW: usize> {
    few: [T; FEW],
    many: Vec<T>,
}

impl<T: Copy + Default, const FEW: usize> Zeros<T, FEW> {
    #[inline(always)]
    fn new() -> Self {
        Self { few: [T::default(); FEW], many: Vec::new() }
    }

    #[inline(always)]
    fn take(&mut self, len: usize) -> &mut [T] {
        if len <= FEW {
            return &mut self.few[..len];
        }
        self.many = vec![T::default(); len];
        &mut self.many
    }
}

/// Gives the number of words written, or none at a step that cannot be taken.
#[inline(never)]
fn run(
    patterns: &[Pattern],
    mut steps: &[u8],
    table: &mut [u32],
    is_used: &mut [bool],
    file: &mut [Word],
) -> Option<usize> {
    let mut bases = [0; 3];
    let mut values = Values::new(table, &mut bases)?;
    let mut cursor = 0;
    let mut earlier_runs = EarlierRuns::default();
    let mut written = 0;
    // Where the last instruction starts. The header is written as if it went on with one.
    let mut instruction = BOUND_WORD;
    let mut mark = Mark::Unset;
    let mut spelled_out;
    while steps.len() > PADDING_BYTES {
        let first = usize::from(steps[0]);
        let (pattern, step): (_, &Window) = if first == code::SPELLED_OUT {
            cold_path();
            let mut rest = Reader(&steps[1..]);
            spelled_out = Pattern::read(&mut rest).ok()?;
            steps = rest.0;
            (&spelled_out, steps.first_chunk()?)
        } else {
            let is_long = first >= code::FIRST_LONG;
            let long = (first << 8 | usize::from(steps[1])).wrapping_sub(255 * code::FIRST_LONG);
            steps = &steps[1 + usize::from(is_long)..];
            (patterns.get(select_unpredictable(is_long, long, first))?, steps.first_chunk()?)
        };
        steps = &steps[usize::from(pattern.bytes)..];

        if pattern.action != Action::None {
            if pattern.turn != Turn::None {
                cursor = earlier_runs.turn(cursor, pattern.turn, pattern.cursor.number(step))?;
            }
            let amount = pattern.amount.number(step);
            let slot = pattern.slot.number(step);
            if pattern.action == Action::Next {
                cursor = ids::take_after(is_used, cursor, amount)?;
                values.push(cursor, slot);
            } else {
                cold_path();
                match pattern.action {
                    Action::Aside => values.push(ids::take_after(is_used, cursor, amount)?, slot),
                    Action::Jump => {
                        cursor = ids::take_at(is_used, cursor, amount)?;
                        values.push(cursor, slot);
                    }
                    Action::Add => values.push(values.at(slot as usize).wrapping_add(amount), slot),
                    Action::Set => values.push(amount, slot),
                    action => mark.take(action, file.get_mut(HEADER_WORDS..written)?)?,
                }
            }
        }

        let word_count = usize::from(pattern.word_count);
        if pattern.first_word == 0 {
            cold_path();
            lengthen(&mut file[instruction], word_count);
        } else {
            instruction = written;
            *file.get_mut(written)? = pattern.first_word.to_le_bytes();
            written += 1;
        }
        let words = file.get_mut(written..written + word_count)?;
        for (word, field) in words.iter_mut().zip(&pattern.words) {
            *word = values.word(field, step).to_le_bytes();
        }
        written += word_count;

        if pattern.has_string {
            let (bytes, words) = copy_string(steps, &mut file[written..])?;
            lengthen(&mut file[instruction], words);
            steps = &steps[bytes..];
            written += words;
        }
    }
    (steps.len() == PADDING_BYTES).then_some(written)
}

/// Adds to the count in an instruction's first word.
#[inline(always)]
fn lengthen(first_word: &mut Word, words: usize) {
    *first_word = u32::from_le_bytes(*first_word).wrapping_add((words as u32) << 16).to_le_bytes();
}

/// Copies a string with its zero, and pads it with more. Gives the bytes read and the words written.
#[inline(always)]
fn copy_string(code: &[u8], file: &mut [Word]) -> Option<(usize, usize)> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let pairs = file.as_flattened_mut().as_chunks_mut::<8>().0;
    for (index, (from, to)) in code.as_chunks::<8>().0.iter().zip(pairs).enumerate() {
        let bytes = u64::from_le_bytes(*from);
        // The lowest bit that this sets is the top one of the first byte that is zero.
        let zeros = bytes.wrapping_sub(ONES) & !bytes & ONES << 7;
        *to = (bytes & (zeros ^ zeros.wrapping_sub(1))).to_le_bytes();
        if zeros != 0 {
            let len = 8 * index + zeros.trailing_zeros() as usize / 8;
            return Some((len + 1, len / 4 + 1));
        }
    }
    copy_last_string(code, file)
}

/// The same, for a string that ends in the file's last word, which may be in no pair.
#[cold]
fn copy_last_string(code: &[u8], file: &mut [Word]) -> Option<(usize, usize)> {
    let len = code.iter().position(|&byte| byte == 0)?;
    let words = len / 4 + 1;
    let (text, padding) = file.get_mut(..words)?.as_flattened_mut().split_at_mut(len);
    text.copy_from_slice(&code[..len]);
    padding.fill(0);
    Some((len + 1, words))
}

/// The slots and then the recent values, in one table, so that naming either takes no branch.
struct Values<'a> {
    /// Its length is a power of two. An index past that wraps, which the file's checksum then shows.
    table: &'a mut [u32],
    /// What is added to a word's number for each [`Source`]. Recent values follow the latest.
    bases: &'a mut [usize; 3],
}

impl<'a> Values<'a> {
    const LATEST: usize = Source::Recent as usize;

    #[inline(always)]
    fn new(table: &'a mut [u32], bases: &'a mut [usize; 3]) -> Option<Self> {
        *bases = [0, 0, table.len().checked_sub(RECENT_VALUES)?];
        Some(Self { table, bases })
    }

    #[inline(always)]
    fn at(&self, index: usize) -> u32 {
        self.table[index & (self.table.len() - 1)]
    }

    #[inline(always)]
    fn push(&mut self, value: u32, slot: u32) {
        let len = self.table.len();
        let mut latest = self.bases[Self::LATEST];
        if latest == len - RECENT_ROOM {
            cold_path();
            self.table.copy_within(latest..latest + RECENT_VALUES, len - RECENT_VALUES);
            latest = len - RECENT_VALUES;
        }
        self.bases[Self::LATEST] = latest - 1;
        self.table[(latest - 1) & (len - 1)] = value;
        self.table[slot as usize & (len - 1)] = value;
    }

    #[inline(always)]
    fn word(&self, field: &Field, step: &Window) -> u32 {
        let number = field.number(step);
        let value = self.at(self.bases[field.source as usize].wrapping_add(number as usize));
        select_unpredictable(field.source == Source::Literal, number, value)
    }
}

/// Where the words start that go to the front. That happens at most once.
enum Mark {
    Unset,
    At(usize),
    Used,
}

impl Mark {
    /// `body` is all that has been written after the header.
    #[cold]
    fn take(&mut self, action: Action, body: &mut [Word]) -> Option<()> {
        *self = match (&*self, action) {
            (Self::Unset, Action::Mark) => Self::At(body.len()),
            (&Self::At(start), Action::MoveToFront) => {
                body.rotate_left(start);
                Self::Used
            }
            _ => return None,
        };
        Some(())
    }
}
