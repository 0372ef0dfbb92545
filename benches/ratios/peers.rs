//! The same instructions in the form that suits serializers best: five flat vectors of plain
//! numbers, with no names or nesting.

use std::ops::Range;

use irmod::{Inst, Operand};

#[derive(Default, bitcode::Encode, bitcode::Decode, rkyv::Archive, rkyv::Serialize)]
pub struct Flat {
    ops: Vec<u16>,
    types: Vec<u32>,
    ids: Vec<u32>,
    operand_counts: Vec<u32>,
    operands: Vec<u32>,
}

/// Some instructions of a [`Flat`], with where their operands start.
#[derive(Clone)]
pub struct Span {
    instructions: Range<usize>,
    first_operand: usize,
}

impl Flat {
    pub fn of<'a, O: Copy + 'a>(instructions: impl Iterator<Item = Inst<'a, O>>) -> Self {
        let mut flat = Self::default();
        for inst in instructions {
            let first_operand = flat.operands.len();
            inst.operands().for_each(|operand| flat.push_operand(operand));
            flat.operand_counts.push((flat.operands.len() - first_operand) as u32);
            flat.ops.push(inst.stored_op().id.unwrap_or(0) as u16);
            flat.types.push(inst.ty().map_or(0, |ty| ty.index() as u32));
            flat.ids.push(inst.native_id().map_or(0, u32::from));
        }
        flat
    }

    fn push_operand(&mut self, operand: Operand<'_>) {
        match operand {
            Operand::Ref(target) => self.operands.push(target.index() as u32),
            Operand::Null => self.operands.push(u32::MAX),
            Operand::Literal(value) => {
                self.operands.push(value as u32);
                self.operands.extend(Some((value >> 32) as u32).filter(|&high| high != 0));
            }
            Operand::Bytes(bytes) => {
                let word = |bytes: &[u8]| bytes.iter().fold(0, |all, &it| all << 8 | u32::from(it));
                self.operands.extend(bytes.chunks(4).map(word));
            }
        }
    }

    pub fn span(&self, instructions: Range<usize>) -> Span {
        let counts = &self.operand_counts[..instructions.start];
        Span { instructions, first_operand: counts.iter().sum::<u32>() as usize }
    }

    pub fn visit_all(&self) -> u64 {
        visit(&self.ops, &self.types, &self.operand_counts, &self.operands)
    }
}

impl ArchivedFlat {
    pub fn visit_all(&self) -> u64 {
        self.visit(&Span { instructions: 0..self.ops.len(), first_operand: 0 })
    }

    pub fn visit(&self, span: &Span) -> u64 {
        let range = || span.instructions.clone();
        let operands = &self.operands[span.first_operand..];
        visit(&self.ops[range()], &self.types[range()], &self.operand_counts[range()], operands)
    }
}

/// Reads each instruction's op, type and operands.
fn visit<Short: Copy + Into<u16>, Word: Copy + Into<u32>>(
    ops: &[Short],
    types: &[Word],
    operand_counts: &[Word],
    mut operands: &[Word],
) -> u64 {
    let number = |word: Word| u64::from(word.into());
    let mut total = 0u64;
    for ((&op, &ty), &count) in ops.iter().zip(types).zip(operand_counts) {
        let own = operands.split_off(..number(count) as usize).unwrap();
        let start = u64::from(op.into()) + number(ty);
        total = total.wrapping_add(own.iter().fold(start, |sum, &it| sum + number(it)));
    }
    total
}
