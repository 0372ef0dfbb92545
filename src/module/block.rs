//! A run of instructions as columns: the unit that is hashed, checked and read in place.

use std::num::NonZeroU32;

use super::columns::{Columns, Values};
use super::{InstId, Module, Operand, Operands};
use crate::error::{Error, Result};

/// Instructions in every block but the last.
pub(crate) const BLOCK_LEN: usize = 2048;

// One value per instruction. An optional one is stored plus one, or as 0 if it is absent.
const OP: usize = 0;
const TYPE: usize = 1;
const DESCENDANTS: usize = 2;
const NATIVE_ID: usize = 3;
const LOCATION: usize = 4;
/// Where each instruction's operands start, and where the last one's end.
const OPERAND_OFFSETS: usize = 5;
const OPERANDS: usize = 6;
const WIDE_LITERALS: usize = 7;
const HEAP_OFFSETS: usize = 8;

// The low two bits of an operand, which say what the rest is.
const TAG_REF: u32 = 0;
const TAG_LITERAL: u32 = 1;
const TAG_WIDE: u32 = 2;
const TAG_BYTES: u32 = 3;

/// Literals from here up go in a column of their own, so that one does not widen every operand.
const FIRST_WIDE_LITERAL: u64 = 1 << 14;

#[derive(Clone)]
pub(crate) struct Block(Columns<9>);

/// An instruction without its operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Row {
    /// An index into the module's op list.
    pub op: u32,
    pub ty: Option<InstId>,
    pub descendants: u32,
    pub native_id: Option<NonZeroU32>,
    pub location: Option<u32>,
}

impl Block {
    /// Checks all that the accessors rely on, for block `index` of `module`.
    pub fn new(columns: Columns<9>, module: &Module, index: usize) -> Result<Self> {
        let require = |holds: bool, problem: &str| match holds {
            true => Ok(()),
            false => Err(Error::malformed(format_args!("block {index}: {problem}"))),
        };
        let total = module.len() as u64;
        let rows = (module.len() - index * BLOCK_LEN).min(BLOCK_LEN) as u32;
        let len = |column| u64::from(columns.len(column));
        require(
            (OP..=LOCATION).all(|column| columns.len(column) == rows)
                && columns.len(OPERAND_OFFSETS) == rows + 1,
            "the number of instructions is not what the op list adds up to",
        )?;
        require(columns.at_most(OP, module.op_list().len() as u64 - 1), "an op is not listed")?;
        require(columns.at_most(TYPE, total), "a type refers past the last instruction")?;
        require(columns.at_most(DESCENDANTS, total), "there are too many descendants")?;
        require(columns.at_most(NATIVE_ID, u32::MAX.into()), "a native ID is too large")?;
        require(columns.at_most(LOCATION, 1 << 32), "a source location is too large")?;
        require(
            columns.divides(OPERAND_OFFSETS, len(OPERANDS))
                && columns.divides(HEAP_OFFSETS, columns.heap().len() as u64),
            "offsets are out of order",
        )?;
        let ends = [total + 1, FIRST_WIDE_LITERAL, len(WIDE_LITERALS), len(HEAP_OFFSETS) - 1];
        require(
            columns.all(OPERANDS, |operand| operand >> 2 < ends[operand as usize & 3]),
            "an operand refers to something that is not there",
        )?;
        Ok(Self(columns))
    }

    pub fn columns(&self) -> &Columns<9> {
        &self.0
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.0.len(OP)
    }

    pub fn operand_count(&self) -> usize {
        self.0.len(OPERANDS) as usize
    }

    #[inline]
    pub fn op(&self, row: u32) -> usize {
        self.0.get(OP, row) as usize
    }

    #[inline]
    pub fn ty(&self, row: u32) -> Option<InstId> {
        (self.0.get(TYPE, row) as u32).checked_sub(1).map(InstId)
    }

    #[inline]
    pub fn descendants(&self, row: u32) -> u32 {
        self.0.get(DESCENDANTS, row) as u32
    }

    #[inline]
    pub fn native_id(&self, row: u32) -> Option<NonZeroU32> {
        NonZeroU32::new(self.0.get(NATIVE_ID, row) as u32)
    }

    #[inline]
    pub fn location(&self, row: u32) -> Option<u32> {
        self.0.get(LOCATION, row).checked_sub(1).map(|location| location as u32)
    }

    #[inline]
    pub fn operands(&self, row: u32) -> Operands<'_> {
        let offset = |row| self.0.get(OPERAND_OFFSETS, row) as u32;
        Operands { block: self, range: offset(row)..offset(row + 1) }
    }

    /// Every instruction in order.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (Row, Operands<'_>)> {
        (0..self.len()).map(|row| {
            let fields = Row {
                op: self.op(row) as u32,
                ty: self.ty(row),
                descendants: self.descendants(row),
                native_id: self.native_id(row),
                location: self.location(row),
            };
            (fields, self.operands(row))
        })
    }

    #[inline(always)]
    pub(super) fn operand(&self, index: u32) -> Operand<'_> {
        let operand = self.0.get(OPERANDS, index);
        let value = (operand >> 2) as u32;
        let tag = operand as u32 & 3;
        // Tests in order of likelihood predict better than a jump table.
        if tag == TAG_REF {
            return value.checked_sub(1).map(InstId).into();
        }
        if tag == TAG_LITERAL {
            return Operand::Literal(value.into());
        }
        std::hint::cold_path();
        match tag {
            TAG_WIDE => Operand::Literal(self.0.get(WIDE_LITERALS, value)),
            _ => Operand::Bytes(self.0.slice(HEAP_OFFSETS, value)),
        }
    }
}

/// Collects the instructions of one block: first an instruction's operands, then its row.
pub(crate) struct BlockWriter {
    rows: Vec<Row>,
    operand_offsets: Vec<u32>,
    operands: Vec<u32>,
    wide_literals: Vec<u64>,
    heap_offsets: Vec<u64>,
    heap: Vec<u8>,
}

impl BlockWriter {
    pub fn with_capacity(rows: usize) -> Self {
        let mut operand_offsets = Vec::with_capacity(rows + 1);
        operand_offsets.push(0);
        Self {
            rows: Vec::with_capacity(rows),
            operand_offsets,
            operands: Vec::with_capacity(3 * rows),
            wide_literals: Vec::new(),
            heap_offsets: vec![0],
            heap: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn operand(&mut self, operand: Operand<'_>) {
        let (tag, value) = match operand {
            Operand::Ref(target) => (TAG_REF, target.0 + 1),
            Operand::Null => (TAG_REF, 0),
            Operand::Literal(value) if value < FIRST_WIDE_LITERAL => (TAG_LITERAL, value as u32),
            Operand::Literal(value) => {
                self.wide_literals.push(value);
                (TAG_WIDE, self.wide_literals.len() as u32 - 1)
            }
            Operand::Bytes(bytes) => {
                self.heap.extend_from_slice(bytes);
                self.heap_offsets.push(self.heap.len() as u64);
                (TAG_BYTES, self.heap_offsets.len() as u32 - 2)
            }
        };
        self.operands.push(value << 2 | tag);
    }

    #[inline]
    pub fn end_row(&mut self, row: Row) {
        self.rows.push(row);
        self.operand_offsets.push(self.operands.len() as u32);
    }

    pub fn set_descendants(&mut self, row: usize, descendants: u32) {
        self.rows[row].descendants = descendants;
    }

    pub fn finish(&self) -> Result<Block> {
        let len = self.rows.len();
        let mut fields = Vec::with_capacity(4 * len);
        fields.extend(self.rows.iter().map(|row| row.op));
        fields.extend(self.rows.iter().map(|row| row.ty.map_or(0, |ty| ty.0 + 1)));
        fields.extend(self.rows.iter().map(|row| row.descendants));
        fields.extend(self.rows.iter().map(|row| row.native_id.map_or(0, NonZeroU32::get)));
        let field = |column: usize| Values::U32(&fields[column * len..][..len]);
        let locations: Vec<u64> =
            self.rows.iter().map(|row| row.location.map_or(0, |at| u64::from(at) + 1)).collect();
        let columns = [
            field(OP),
            field(TYPE),
            field(DESCENDANTS),
            field(NATIVE_ID),
            Values::U64(&locations),
            Values::U32(&self.operand_offsets),
            Values::U32(&self.operands),
            Values::U64(&self.wide_literals),
            Values::U64(&self.heap_offsets),
        ];
        Columns::pack(columns, &self.heap).map(Block)
    }
}
