//! A run of instructions: the unit that is hashed, checked and read in place.

use std::fmt;
use std::iter::FusedIterator;
use std::num::NonZeroU32;

use super::sheet::{self, Record, Run, Sheet, Values};
use super::{InstId, Module, Operand, Owner};
use crate::error::{Error, Result};
use crate::limits;

/// Instructions in every block but the last.
#[doc(hidden)]
pub const BLOCK_LEN: usize = 2048;

// The fields of an instruction. An optional one is stored plus one, or as 0 if it is absent. One
// more record at the end says where the last operands stop.
const FIRST_OPERAND: usize = 0;
const OP: usize = 1;
const TYPE: usize = 2;
const DESCENDANTS: usize = 3;
const NATIVE_ID: usize = 4;
const LOCATION: usize = 5;
const FIELDS: usize = 6;

const OPERANDS: usize = 0;
const WIDE_LITERALS: usize = 1;
const HEAP_OFFSETS: usize = 2;
const COLUMNS: usize = 3;

// The low two bits of an operand, which say what the rest is.
const NUMBER: u32 = 1;
const INDIRECT: u32 = 2;
const TAG_REF: u32 = 0;
const TAG_LITERAL: u32 = NUMBER;
/// A string's number plus one, or 0 for a null operand.
const TAG_BYTES: u32 = INDIRECT;
const TAG_WIDE: u32 = INDIRECT | NUMBER;

/// Literals from here up go in a column of their own, so that one does not widen every operand.
const FIRST_WIDE_LITERAL: u64 = 1 << 14;

#[derive(Clone)]
#[doc(hidden)]
pub struct Block(Sheet<FIELDS, COLUMNS>);

/// An instruction without its operands.
#[derive(Clone, Copy, Default)]
#[doc(hidden)]
pub struct Row {
    /// An index into the module's op list.
    pub op: u32,
    pub ty: Option<InstId>,
    pub descendants: u32,
    pub native_id: Option<NonZeroU32>,
    pub location: Option<u32>,
}

impl Block {
    /// Checks all that the accessors rely on, for block `index` of `module`.
    pub fn new(sheet: Sheet<FIELDS, COLUMNS>, module: &Module, index: usize) -> Result<Self> {
        let require = |holds: bool, problem: &str| match holds {
            true => Ok(()),
            false => Err(Error::malformed(format_args!("block {index}: {problem}"))),
        };
        let (layout, total, op_count) =
            (sheet.layout(), module.len() as u64, module.op_list().len() as u64);
        let len = |column: usize| u64::from(layout.column_lens[column]);
        require(
            layout.records as usize == (module.len() - index * BLOCK_LEN).min(BLOCK_LEN) + 1,
            "the number of instructions is not what the op list adds up to",
        )?;
        require(
            layout.field_widths[..LOCATION].iter().all(|&width| width <= 4)
                && layout.column_widths[OPERANDS] <= 4,
            "a field is too wide",
        )?;

        // No loop here stops early, since a branch for each value costs more than the test.
        let (mut last, mut rises, mut op, mut ty) = (0, true, 0, 0);
        for record in sheet.records() {
            let first = record.get(FIRST_OPERAND);
            (rises, last) = (rises & (last <= first), first);
            (op, ty) = (op.max(record.get(OP)), ty.max(record.get(TYPE)));
        }
        require(
            rises
                && (sheet.record(0).get(FIRST_OPERAND), last) == (0, len(OPERANDS))
                && sheet::divide(sheet.column(HEAP_OFFSETS), sheet.heap().len() as u64),
            "offsets are out of order",
        )?;
        require(op < op_count && ty <= total, "an op or a type is not there")?;
        let ends =
            [total, FIRST_WIDE_LITERAL, len(HEAP_OFFSETS), len(WIDE_LITERALS)].map(|end| end << 2);
        // An operand's end, less itself, wraps if it is past that.
        let room = |operand: u64| ends[operand as usize & 3].wrapping_sub(operand + 1);
        require(
            sheet.column(OPERANDS).fold(0, |all, operand| all | room(operand)) >> 63 == 0,
            "an operand refers to something that is not there",
        )?;
        let block = Self(sheet);
        require(!block.shares_long_strings(), "operands share a string")?;
        Ok(block)
    }

    /// Each user of a shared string would get a copy of it. With only short ones that is too little
    /// to be worth a pass over the operands.
    fn shares_long_strings(&self) -> bool {
        let offsets = self.0.column(HEAP_OFFSETS);
        let mut lens = offsets.clone().zip(offsets.skip(1)).map(|(start, end)| end - start);
        let used = || {
            let strings =
                self.0.column(OPERANDS).filter_map(|it| self.operand(it, Owner::ANY).bytes());
            strings.map(|string| string.len() as u64).sum::<u64>()
        };
        lens.any(|len| len > limits::EXPANSION) && used() > self.0.heap().len() as u64
    }

    /// Whether writing these instructions gives this block.
    pub(super) fn is_canonical(&self) -> Result<bool> {
        let mut writer = BlockWriter::with_capacity(self.len() as usize);
        for (row, operands) in self.rows() {
            operands.for_each(|operand| writer.operand(operand));
            writer.end_row(row);
        }
        Ok(writer.finish()?.0 == self.0)
    }

    pub fn sheet(&self) -> &Sheet<FIELDS, COLUMNS> {
        &self.0
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> u32 {
        self.0.layout().records - 1
    }

    pub fn operand_count(&self) -> usize {
        self.0.layout().column_lens[OPERANDS] as usize
    }

    #[inline(always)]
    fn record(&self, row: u32) -> Record<'_, FIELDS, COLUMNS> {
        self.0.record(row)
    }

    #[inline(always)]
    pub fn op(&self, row: u32) -> usize {
        self.record(row).get(OP) as usize
    }

    #[inline(always)]
    pub fn ty(&self, row: u32) -> Option<InstId> {
        (self.record(row).get(TYPE) as u32).checked_sub(1).map(InstId::at)
    }

    /// To be trusted only once the whole module is checked.
    #[inline(always)]
    pub fn descendants(&self, row: u32) -> u32 {
        self.record(row).get(DESCENDANTS) as u32
    }

    #[inline(always)]
    pub fn native_id(&self, row: u32) -> Option<NonZeroU32> {
        NonZeroU32::new(self.record(row).get(NATIVE_ID) as u32)
    }

    #[inline(always)]
    pub fn location(&self, row: u32) -> Option<u32> {
        self.record(row).get(LOCATION).checked_sub(1).map(|location| location as u32)
    }

    #[inline(always)]
    pub fn operands(&self, row: u32) -> Operands<'_> {
        let (start, end) = self.record(row).span();
        Operands {
            block: self,
            run: self.0.run(OPERANDS, start as u32, end as u32),
            owner: Owner::ANY,
        }
    }

    /// Every instruction in order.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (Row, Operands<'_>)> {
        (0..self.len()).map(
            #[inline(always)]
            |row| {
                let fields = Row {
                    op: self.op(row) as u32,
                    ty: self.ty(row),
                    descendants: self.descendants(row),
                    native_id: self.native_id(row),
                    location: self.location(row),
                };
                (fields, self.operands(row))
            },
        )
    }

    #[inline(always)]
    pub(super) fn operand(&self, stored: u64, owner: Owner) -> Operand<'_> {
        let (tag, value) = (stored as u32, (stored >> 2) as u32);
        // Single bits, since a `match` on the whole tag becomes an indirect jump, which is slower.
        if tag & INDIRECT == 0 {
            return if tag & NUMBER == 0 {
                Operand::Ref(InstId::at(value).owned_by(owner))
            } else {
                Operand::Literal(value.into())
            };
        }
        std::hint::cold_path();
        match (tag & NUMBER, value.checked_sub(1)) {
            (NUMBER, _) => Operand::Literal(self.wide_literal(value)),
            (_, Some(index)) => Operand::Bytes(self.string(index)),
            (_, None) => Operand::Null,
        }
    }

    fn wide_literal(&self, index: u32) -> u64 {
        self.0.get(WIDE_LITERALS, index)
    }

    fn string(&self, index: u32) -> &[u8] {
        let offset = |index| self.0.get(HEAP_OFFSETS, index) as usize;
        &self.0.heap()[offset(index)..offset(index + 1)]
    }
}

/// The operands of one instruction, read in place.
#[derive(Clone)]
pub struct Operands<'a> {
    block: &'a Block,
    run: Run<'a>,
    owner: Owner,
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Operand<'a>> {
        Some(self.block.operand(self.run.next()?, self.owner))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Operand<'a>> {
        Some(self.block.operand(self.run.nth(n)?, self.owner))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.run.size_hint()
    }
}

impl DoubleEndedIterator for Operands<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        Some(self.block.operand(self.run.next_back()?, self.owner))
    }
}

impl ExactSizeIterator for Operands<'_> {}
impl FusedIterator for Operands<'_> {}

impl fmt::Debug for Operands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl Operands<'_> {
    #[inline(always)]
    pub(super) fn owned_by(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }
}

/// Collects the instructions of one block: first an instruction's operands, then its row.
#[doc(hidden)]
pub struct BlockWriter {
    records: Vec<[u64; FIELDS]>,
    first_operand: u64,
    operands: Vec<u32>,
    wide_literals: Vec<u64>,
    heap_offsets: Vec<u64>,
    heap: Vec<u8>,
}

impl BlockWriter {
    pub fn with_capacity(rows: usize) -> Self {
        let mut heap_offsets = Vec::with_capacity(64);
        heap_offsets.push(0);
        Self {
            records: Vec::with_capacity(rows + 1),
            first_operand: 0,
            operands: Vec::with_capacity(3 * rows),
            wide_literals: Vec::with_capacity(32),
            heap_offsets,
            heap: Vec::with_capacity(512),
        }
    }

    #[inline(always)]
    pub fn operand(&mut self, operand: Operand<'_>) {
        let (tag, value) = match operand {
            Operand::Ref(target) => (TAG_REF, target.position()),
            Operand::Null => (TAG_BYTES, 0),
            Operand::Literal(value) if value < FIRST_WIDE_LITERAL => (TAG_LITERAL, value as u32),
            Operand::Literal(value) => {
                self.wide_literals.push(value);
                (TAG_WIDE, self.wide_literals.len() as u32 - 1)
            }
            Operand::Bytes(bytes) => {
                self.heap.extend_from_slice(bytes);
                self.heap_offsets.push(self.heap.len() as u64);
                (TAG_BYTES, self.heap_offsets.len() as u32 - 1)
            }
        };
        self.operands.push(value << 2 | tag);
    }

    #[inline(always)]
    pub fn end_row(&mut self, row: Row) {
        self.records.push([
            std::mem::replace(&mut self.first_operand, self.operands.len() as u64),
            row.op.into(),
            row.ty.map_or(0, |ty| ty.position() + 1).into(),
            row.descendants.into(),
            row.native_id.map_or(0, NonZeroU32::get).into(),
            row.location.map_or(0, |location| u64::from(location) + 1),
        ]);
    }

    pub fn ops_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.records.iter_mut().map(|record| &mut record[OP])
    }

    pub fn set_descendants(&mut self, row: usize, descendants: u32) {
        self.records[row][DESCENDANTS] = descendants.into();
    }

    pub fn finish(mut self) -> Result<Block> {
        self.end_row(Row::default());
        let columns = [
            Values::U32(&self.operands),
            Values::U64(&self.wide_literals),
            Values::U64(&self.heap_offsets),
        ];
        Sheet::pack(&self.records, columns, &self.heap).map(Block)
    }
}
