//! Giving a SPIR-V file of the base the ids that its successor has.
//!
//! One new line in a shader shifts every later id, and so changes most instructions. With the shift
//! applied to the old file first, the two differ only where the source did. This needs no grammar:
//! the patch says which words are ids.

use std::ops::Range;

use crate::error::Result;
use crate::wire::{Reader, put_number, step, take_step};

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const HEADER_WORDS: usize = 5;
/// The word of the header that is greater than every id.
const BOUND_WORD: usize = 3;
/// Later operands go with this one.
const LAST_OPERAND: usize = 13;

/// By default, it changes nothing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Renumbering {
    /// Sorted opcodes, each with a [bit](operand_bit) for those of its operands that are ids.
    pub ids: Vec<(u16, u16)>,
    /// Sorted ids, each with what is added to it, and to those before the next.
    pub shifts: Vec<(u32, u32)>,
}

pub fn operand_bit(operand: usize) -> u16 {
    1 << operand.min(LAST_OPERAND)
}

/// The words of a SPIR-V file.
pub struct Words {
    pub words: Vec<u32>,
    /// As far as they are sound.
    pub instructions: Vec<Range<usize>>,
}

impl Words {
    pub fn of(file: &[u8]) -> Option<Self> {
        if !file.starts_with(&MAGIC) || file.len() < 4 * HEADER_WORDS {
            return None;
        }
        let words: Vec<_> = file.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let mut instructions = Vec::new();
        let mut start = HEADER_WORDS;
        while let Some(len) = words.get(start).map(|first| (first >> 16) as usize)
            && (1..=words.len() - start).contains(&len)
        {
            instructions.push(start..start + len);
            start += len;
        }
        Some(Self { words, instructions })
    }

    pub fn bound(&self) -> u32 {
        self.words[BOUND_WORD]
    }
}

impl Renumbering {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let mut renumbering = Self::default();
        let (mut id, mut shift) = (0_u32, 0);
        for _ in 0..reader.count()? {
            id = id.saturating_add(reader.u32()?);
            shift = take_step(shift, reader.u32()?);
            renumbering.shifts.push((id, shift));
        }
        if !renumbering.shifts.is_empty() {
            let mut opcode = 0_u16;
            for _ in 0..reader.count()? {
                opcode = opcode.saturating_add(reader.u32()? as u16);
                renumbering.ids.push((opcode, reader.u32()? as u16));
            }
        }
        Ok(renumbering)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        put_number(out, self.shifts.len() as u64);
        let mut previous = (0, 0);
        for &(id, shift) in &self.shifts {
            put_number(out, (id - previous.0).into());
            put_number(out, step(previous.1, shift).into());
            previous = (id, shift);
        }
        if !self.shifts.is_empty() {
            put_number(out, self.ids.len() as u64);
            let mut previous = 0;
            for &(opcode, operands) in &self.ids {
                put_number(out, (opcode - previous).into());
                put_number(out, operands.into());
                previous = opcode;
            }
        }
    }

    /// The new number of an id.
    pub fn of(&self, id: u32) -> u32 {
        let after = self.shifts.partition_point(|&(first, _)| first <= id);
        after.checked_sub(1).map_or(id, |run| id.wrapping_add(self.shifts[run].1))
    }

    /// Any file but SPIR-V stays as it is.
    pub fn apply(&self, file: &mut [u8]) {
        if self.shifts.is_empty() {
            return;
        }
        let Some(old) = Words::of(file) else { return };
        let new = file.as_chunks_mut().0;
        for instruction in &old.instructions {
            let opcode = old.words[instruction.start] as u16;
            let Ok(found) = self.ids.binary_search_by_key(&opcode, |it| it.0) else { continue };
            for (operand, at) in instruction.clone().skip(1).enumerate() {
                if self.ids[found].1 & operand_bit(operand) != 0 && old.words[at] < old.bound() {
                    new[at] = self.of(old.words[at]).to_le_bytes();
                }
            }
        }
    }
}
