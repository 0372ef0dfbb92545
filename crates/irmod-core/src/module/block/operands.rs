//! Reading an instruction's operands from its shape and its values.

use std::fmt;
use std::iter::FusedIterator;

use super::columns::Role;
use super::pages::Pages;
use super::shape::{self, FIRST_KINDS, KINDS_PER_BYTE, Shape};
use super::{Block, Entry, Stored};
use crate::module::{InstId, Operand, Owner};

/// The operands of one instruction, read in place.
#[derive(Clone)]
pub struct Operands<'a> {
    block: &'a Block,
    shape: &'a Shape,
    pages: &'a Pages,
    /// Up to the last that is left.
    values: &'a [Stored],
    /// That of the next.
    index: usize,
    /// From the next on, as in [`Shape::quick_kinds`].
    kinds: i64,
    owner: Owner,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    pub(super) fn new(entry: Entry<'a>) -> Self {
        let Entry { block, shape, pages, values, .. } = entry;
        let values = &values[..shape.operands as usize];
        Self { block, shape, pages, values, index: 0, kinds: shape.quick_kinds, owner: Owner::ANY }
    }

    /// The operand at an index that is known to be in range.
    #[inline(always)]
    pub(super) fn at(entry: Entry<'a>, index: usize) -> Operand<'a> {
        let Entry { block, shape, pages, values, .. } = entry;
        let kinds = shape.quick_kinds >> (2 * index.min(FIRST_KINDS as usize));
        let mut rest = Self { block, shape, pages, values, index, kinds, owner: Owner::ANY };
        rest.next().expect("the operand is there")
    }

    #[inline(always)]
    pub(in crate::module) fn owned_by(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    /// For a kind that is not [indirect](shape::INDIRECT).
    #[inline(always)]
    fn direct(&self, kind: u8, value: u32) -> Operand<'a> {
        match kind & shape::REFERENCE {
            0 => Operand::Literal(value.into()),
            _ => Operand::Ref(InstId::at(value).owned_by(self.owner)),
        }
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Operand<'a>> {
        let Self { block, shape, index, owner, .. } = *self;
        let stored = self.values.get(index)?;
        let value = self.pages.value(stored);
        let kind = self.kinds as u8;
        self.kinds >>= 2;
        self.index += 1;
        // Single bits, since a `match` on the whole kind becomes an indirect jump, which is slower.
        if kind & shape::INDIRECT == 0 {
            return Some(self.direct(kind, value));
        }
        std::hint::cold_path();
        Some(match kind & 1 {
            0 => Operand::Literal(block.wide_literal(value)),
            _ => block.any_operand(shape, index as u32, stored, owner),
        })
    }

    #[inline(always)]
    fn nth(&mut self, n: usize) -> Option<Operand<'a>> {
        let skipped = n.min(self.len());
        self.index += skipped;
        self.kinds >>= 2 * skipped.min(FIRST_KINDS as usize);
        self.next()
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Operand<'a>) -> B>(mut self, mut all: B, mut add: F) -> B {
        if !self.shape.is_direct {
            std::hint::cold_path();
            for operand in self {
                all = add(all, operand);
            }
            return all;
        }
        for stored in &self.values[self.index..] {
            all = add(all, self.direct(self.kinds as u8, self.pages.value(stored)));
            self.kinds >>= 2;
        }
        all
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.values.len() - self.index;
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Operands<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let last = self.clone().nth(self.len().checked_sub(1)?);
        self.values = &self.values[..self.values.len() - 1];
        last
    }
}

impl ExactSizeIterator for Operands<'_> {}
impl FusedIterator for Operands<'_> {}

impl fmt::Debug for Operands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a> Entry<'a> {
    /// The same as [`operands`](Self::operands), but quicker if they are strings.
    #[inline(always)]
    pub(crate) fn operands_likely_bytes(self) -> impl ExactSizeIterator<Item = Operand<'a>> {
        let Self { block, shape, values, .. } = self;
        let strings = block.strings();
        let operands = values[..shape.operands as usize].iter().enumerate();
        operands.map(move |(index, stored)| match block.kind(shape, index as u32) {
            shape::BYTES => strings.operand(block.whole_value(stored)),
            _ => block.any_operand(shape, index as u32, stored, Owner::ANY),
        })
    }
}

impl Block {
    /// Operand `index` of an instruction, of whatever kind.
    #[inline(never)]
    fn any_operand(&self, shape: &Shape, index: u32, stored: &Stored, owner: Owner) -> Operand<'_> {
        let value = self.whole_value(stored);
        match self.kind(shape, index) {
            shape::LITERAL => Operand::Literal(value.into()),
            shape::REFERENCE => Operand::Ref(InstId::at(value).owned_by(owner)),
            shape::WIDE_LITERAL => Operand::Literal(self.wide_literal(value)),
            _ => self.strings().operand(value),
        }
    }

    #[inline(always)]
    fn wide_literal(&self, value: u32) -> u64 {
        match value % 2 {
            0 => self.columns.get(Role::WideLiterals, value / 2).unwrap_or(0),
            _ => !u64::from(value / 2),
        }
    }

    #[inline(always)]
    fn kind(&self, shape: &Shape, index: u32) -> u8 {
        let Some(later) = index.checked_sub(FIRST_KINDS) else {
            return (shape.first_kinds >> (2 * index)) as u8 & 3;
        };
        let range = &self.shapes.later_kinds[usize::from(shape.later_kinds)];
        let kinds = &self.columns.bytes(Role::Shapes)[range.start as usize..range.end as usize];
        let byte = kinds.get((later / KINDS_PER_BYTE) as usize).unwrap_or(&0);
        byte >> (2 * (later % KINDS_PER_BYTE)) & 3
    }

    #[inline(always)]
    fn strings(&self) -> Strings<'_> {
        Strings {
            ends: self.columns.bytes(Role::StringEnds),
            end_width: self.columns.column(Role::StringEnds).width,
            bytes: self.columns.bytes(Role::Strings),
        }
    }
}

/// The two columns of a block's strings.
#[derive(Clone, Copy)]
struct Strings<'a> {
    ends: &'a [u8],
    end_width: u8,
    bytes: &'a [u8],
}

impl<'a> Strings<'a> {
    /// Strings are numbered from 1. Any other number is null.
    #[inline(always)]
    fn operand(self, number: u32) -> Operand<'a> {
        let (ends, index) = (self.ends, (number as usize).wrapping_sub(1));
        let span = match self.end_width {
            1 => span(ends, index, |end| end.into()),
            2 => span(ends.as_chunks().0, index, |end| u16::from_le_bytes(end).into()),
            _ => span(ends.as_chunks().0, index, |end| u32::from_le_bytes(end) as usize),
        };
        span.map_or(Operand::Null, |(start, end)| Operand::Bytes(&self.bytes[start..end]))
    }
}

#[inline(always)]
fn span<T: Copy>(ends: &[T], index: usize, offset: impl Fn(T) -> usize) -> Option<(usize, usize)> {
    let end = offset(*ends.get(index)?);
    Some((index.checked_sub(1).map_or(0, |before| offset(ends[before])), end))
}
