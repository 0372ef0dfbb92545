//! The operands of a builder, in four bytes each.

use std::ops::Range;

use crate::error::Result;
use crate::limits;
use crate::module::{InstId, Operand};

// The low bits of a held operand, which say what the rest is.
const NUMBER: u32 = 1;
/// The rest is an index into `large`.
const LARGE: u32 = 2;
const LARGEST_VALUE: u32 = u32::MAX >> 2;

#[derive(Clone, Copy)]
pub(super) struct Held(u32);

enum Large {
    Null,
    Literal(u64),
    Bytes(Range<usize>),
}

#[derive(Default)]
pub(super) struct Pool {
    /// Those of each instruction are contiguous.
    pub held: Vec<Held>,
    large: Vec<Large>,
    heap: Vec<u8>,
}

impl Pool {
    pub fn with_capacity(operands: usize) -> Self {
        Self { held: Vec::with_capacity(operands), ..Self::default() }
    }

    #[inline(always)]
    pub fn hold(&mut self, operand: Operand<'_>) -> Held {
        match operand {
            Operand::Ref(target) => Held::reference(target),
            Operand::Literal(value) if value <= LARGEST_VALUE.into() => {
                Held((value as u32) << 2 | NUMBER)
            }
            Operand::Literal(value) => self.hold_large(Large::Literal(value)),
            Operand::Null => self.hold_large(Large::Null),
            Operand::Bytes(bytes) => {
                let start = self.heap.len();
                self.heap.extend_from_slice(bytes);
                self.hold_large(Large::Bytes(start..self.heap.len()))
            }
        }
    }

    fn hold_large(&mut self, large: Large) -> Held {
        self.large.push(large);
        Held((self.large.len() as u32 - 1) << 2 | LARGE)
    }

    #[inline(always)]
    pub fn get(&self, Held(held): Held) -> Operand<'_> {
        let value = held >> 2;
        if held & LARGE == 0 {
            return match held & NUMBER {
                0 => Operand::Ref(InstId::at(value)),
                _ => Operand::Literal(value.into()),
            };
        }
        std::hint::cold_path();
        match &self.large[value as usize] {
            Large::Null => Operand::Null,
            Large::Literal(value) => Operand::Literal(*value),
            Large::Bytes(range) => Operand::Bytes(&self.heap[range.clone()]),
        }
    }

    pub fn redirect(&mut self, mut target: impl FnMut(InstId) -> InstId) {
        for held in self.held.iter_mut().filter(|held| held.0 & (LARGE | NUMBER) == 0) {
            *held = Held::reference(target(InstId::at(held.0 >> 2)));
        }
    }

    pub fn check_len(&self) -> Result<()> {
        let len = self.held.len().max(self.large.len());
        limits::check("operands", len as u64, LARGEST_VALUE.into())
    }
}

impl Held {
    /// An ID that saturates is past the limit on instructions, which `finish` reports.
    #[inline(always)]
    fn reference(target: InstId) -> Self {
        Self(target.position().min(LARGEST_VALUE) << 2)
    }
}
