//! A run of instructions: the unit that is checked and read in place.
//!
//! Each instruction is the *code* of a [shape] and some *values*. The values of all instructions lie
//! end to end in one column, so a walk needs no offsets. Those for a jump into the block are worked
//! out from the shapes.

mod check;
mod column_writer;
mod columns;
mod narrow;
mod operands;
mod pages;
mod shape;
mod writer;

use std::num::NonZeroU32;
use std::sync::OnceLock;

use bytes::Bytes;

use super::{InstId, Module, Operand};
use crate::error::{Error, Result};
use crate::wire::Reader;
use crate::{limits, threads};
pub(crate) use columns::aligned_copy;
use columns::{Columns, Role};
pub use operands::Operands;
use pages::Pages;
use shape::{Bounds, Shape, Shapes, Type};
pub use writer::BlockWriter;

/// Instructions in every block but the last.
#[doc(hidden)]
pub const BLOCK_LEN: usize = 2048;

/// The most operands of a *plain* row, which has only literals below 65,536 and is quick to read and write.
#[doc(hidden)]
pub const PLAIN_OPERANDS: usize = 4;

/// A walk that starts inside a block adds up the values of fewer instructions than this.
const MARK_ROWS: usize = 32;

/// A value as its column has it. In a large module it needs its [page](pages) too, or its high half.
type Stored = [u8; 2];

/// Each user of a shared string may get a copy of it, so a longer one is stored for each use.
const LONGEST_SHARED_STRING: usize = limits::EXPANSION as usize;

#[derive(Clone)]
#[doc(hidden)]
pub struct Block {
    columns: Columns,
    /// The values, if their column is [narrow].
    widened: Option<Box<[Stored]>>,
    shapes: Shapes,
    pages: Option<Box<Pages>>,
    /// What to add to the numbers of these two columns, where 0 means none.
    native_id_base: u32,
    location_base: u32,
    /// Where the values of every [`MARK_ROWS`]th instruction start in their column.
    marks: [u32; BLOCK_LEN / MARK_ROWS],
    /// The same for each instruction, once one is read by itself.
    starts: OnceLock<Box<[u32]>>,
}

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
    pub column: Option<u32>,
}

pub(crate) fn check_size(bytes: u64) -> Result<()> {
    limits::check("bytes in a block", bytes, limits::BLOCK_BYTES)
}

impl Block {
    /// Reads block `index` of `module` in place, and checks all that the accessors rely on.
    pub(crate) fn read(bytes: Bytes, module: &Module, index: usize) -> Result<Self> {
        check_size(bytes.len() as u64)?;
        let block = Self::over(Columns::read(bytes)?, module.op_list().len())?;
        block.check(module, index)?;
        Ok(block)
    }

    fn over(columns: Columns, op_count: usize) -> Result<Self> {
        let (codes, values) = (columns.column(Role::Codes), columns.column(Role::Values));
        if columns.column(Role::StringEnds).width > 4
            || codes.len as usize > BLOCK_LEN
            || codes.width > 2
            || values.width > 2
        {
            return Err(Error::malformed("a column has an impossible length or width"));
        }
        let table = columns.bytes(Role::Shapes);
        let mut reader = Reader(table);
        let native_id_base = reader.u32()?;
        let location_base = reader.u32()?;
        let bounds = Bounds {
            instructions: codes.len,
            ops: op_count,
            values: values.len,
            has_high_halves: columns.column(Role::HighHalves).len > 0,
        };
        let mut shapes = Shapes::read(reader, table.len(), &bounds)?;
        if codes.width == 2 {
            shapes.list_by_row(columns.numbers(Role::Codes))?;
        }
        let mut pages = None;
        if columns.column(Role::Pages).len > 0 {
            let read = Pages::new(columns.numbers(Role::Pages)).filter(|_| !bounds.has_high_halves);
            pages = Some(read.ok_or_else(|| Error::malformed("the pages are out of order"))?);
        }
        let marks = check::marks(&columns, &shapes.list)?;
        let mut widened = None;
        if values.width == 1 {
            let misfit = || Error::malformed("the high bytes are not those of the values");
            widened = Some(narrow::widen(&columns).ok_or_else(misfit)?);
        }
        let starts = OnceLock::new();
        Ok(Self { columns, widened, shapes, pages, native_id_base, location_base, marks, starts })
    }

    /// The block as a file holds it.
    pub fn bytes(&self) -> &[u8] {
        self.columns.data()
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> u32 {
        self.columns.column(Role::Codes).len
    }

    /// The bytes of an operand, as a handle that keeps the block's.
    pub(crate) fn share(&self, bytes: &[u8]) -> Bytes {
        self.columns.data.slice_ref(bytes)
    }

    pub(crate) fn has_source_columns(&self) -> bool {
        self.columns.column(Role::SourceColumns).len > 0
    }

    /// At least the number of operands and types.
    pub fn value_count(&self) -> usize {
        self.columns.column(Role::Values).len as usize
    }

    #[inline(always)]
    fn values(&self) -> &[Stored] {
        match &self.widened {
            Some(values) => values,
            None => self.columns.bytes(Role::Values).as_chunks().0,
        }
    }

    #[inline(always)]
    fn has_high_halves(&self) -> bool {
        self.columns.column(Role::HighHalves).len > 0
    }

    /// `stored` is in this block's column.
    #[inline(always)]
    fn whole_value(&self, stored: &Stored) -> u32 {
        let low = self.pages().value(stored);
        if !self.has_high_halves() {
            return low;
        }
        low | self.high_half(stored) << 16
    }

    #[cold]
    fn high_half(&self, stored: &Stored) -> u32 {
        let index = self.values().element_offset(stored).expect("the value is in its column");
        self.columns.get(Role::HighHalves, index as u32).unwrap_or(0) as u32
    }

    #[inline(always)]
    fn pages(&self) -> &Pages {
        self.pages.as_deref().unwrap_or(Pages::NONE)
    }

    #[inline(always)]
    fn shape(&self, row: u32) -> &Shape {
        let code = self.narrow_codes().map_or(row, |codes| codes[row as usize].into());
        &self.shapes.list[code as usize]
    }

    /// None in the rare block that has too many shapes for a byte. Its shapes are listed by row.
    #[inline(always)]
    fn narrow_codes(&self) -> Option<&[u8]> {
        (self.columns.column(Role::Codes).width == 1).then(|| self.columns.bytes(Role::Codes))
    }

    /// A code for each of the first of some rows, and the shapes that those are for.
    #[inline(never)]
    fn codes_from(&self, start: u32, end: u32) -> (&[u8], &[Shape]) {
        const IN_ORDER: [u8; 256] = {
            let mut codes = [0; 256];
            let mut code = 0;
            while code < codes.len() {
                codes[code] = code as u8;
                code += 1;
            }
            codes
        };
        let (start, end) = (start as usize, end as usize);
        match self.narrow_codes() {
            Some(codes) => (&codes[start..end], &self.shapes.list),
            None => (&IN_ORDER[..IN_ORDER.len().min(end - start)], &self.shapes.list[start..]),
        }
    }

    #[inline(always)]
    pub fn op(&self, row: u32) -> usize {
        self.shape(row).op as usize
    }

    #[inline(always)]
    pub fn native_id(&self, row: u32) -> Option<NonZeroU32> {
        let stored = self.columns.get(Role::NativeIds, row).filter(|&stored| stored != 0)?;
        NonZeroU32::new(self.native_id_base.wrapping_add(stored as u32))
    }

    /// Appends each instruction's native ID, or 0.
    pub fn native_ids(&self, ids: &mut Vec<u32>) {
        let end = ids.len() + self.len() as usize;
        let id =
            |stored| if stored == 0 { 0 } else { self.native_id_base.wrapping_add(stored as u32) };
        self.columns.map_into(Role::NativeIds, ids, id);
        ids.resize(end, 0);
    }

    #[inline(always)]
    pub fn location(&self, row: u32) -> Option<u32> {
        let offset = self.columns.get(Role::Locations, row)?.checked_sub(1)?;
        Some(self.location_base.wrapping_add(offset as u32))
    }

    /// One instruction. To go through them all, [`entries`](Self::entries) is faster.
    #[inline(always)]
    pub fn entry(&self, row: u32) -> Entry<'_> {
        let values = &self.values()[self.start(row)..];
        Entry { block: self, shape: self.shape(row), pages: self.pages(), values, row }
    }

    /// Every instruction in order.
    #[inline]
    pub fn entries(&self) -> Entries<'_> {
        self.entries_in(0, self.len())
    }

    /// The instructions from row `start`, which is in the block, up to `end`.
    #[inline]
    pub(crate) fn entries_in(&self, start: u32, end: u32) -> Entries<'_> {
        let mark = start as usize / MARK_ROWS;
        let (skipped, shapes) = self.codes_from((mark * MARK_ROWS) as u32, start);
        let skipped: u32 = skipped.iter().map(|&code| shapes[usize::from(code)].values).sum();
        let first_value = (self.marks[mark] + skipped) as usize;
        let (codes, shapes) = self.codes_from(start, end);
        Entries {
            block: self,
            shapes,
            pages: self.pages(),
            codes: codes.iter(),
            codes_end: start + codes.len() as u32,
            end,
            values: &self.values()[first_value..],
        }
    }

    /// Every instruction in order, with all its fields.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (Row, Operands<'_>)> {
        self.entries().map(
            #[inline(always)]
            |entry| {
                let fields = Row {
                    op: entry.op() as u32,
                    ty: entry.ty(),
                    descendants: entry.descendants(),
                    native_id: entry.native_id(),
                    location: entry.location(),
                    column: entry.column(),
                };
                (fields, entry.operands())
            },
        )
    }

    #[inline(always)]
    fn start(&self, row: u32) -> usize {
        threads::get_or_race(&self.starts, || self.find_starts())[row as usize] as usize
    }

    #[cold]
    fn find_starts(&self) -> Box<[u32]> {
        let mut starts = Vec::with_capacity(self.len() as usize);
        let mut next = 0;
        for entry in self.entries() {
            starts.push(next);
            next += entry.shape.values;
        }
        starts.into()
    }
}

/// One instruction of a block.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Entry<'a> {
    block: &'a Block,
    shape: &'a Shape,
    pages: &'a Pages,
    /// From the instruction's first value to the end of the column.
    values: &'a [Stored],
    row: u32,
}

impl<'a> Entry<'a> {
    /// The position in the block.
    #[inline(always)]
    pub fn row(self) -> u32 {
        self.row
    }

    /// An index into the module's op list.
    #[inline(always)]
    pub fn op(self) -> usize {
        self.shape.op as usize
    }

    #[inline(always)]
    pub fn ty(self) -> Option<InstId> {
        let stored = || &self.values[self.shape.operands as usize];
        if self.shape.ty == Type::Paged {
            return Some(InstId::at(self.pages.value(stored())));
        }
        if self.shape.ty == Type::Absent {
            return None;
        }
        std::hint::cold_path();
        Some(InstId::at(self.block.whole_value(stored())))
    }

    /// To be trusted only once the whole module is checked.
    #[inline(always)]
    pub fn descendants(self) -> u32 {
        match self.shape.has_children() {
            true => self.block.whole_value(&self.values[self.shape.values as usize - 1]),
            false => 0,
        }
    }

    #[inline(always)]
    pub fn native_id(self) -> Option<NonZeroU32> {
        self.block.native_id(self.row)
    }

    #[inline(always)]
    pub fn location(self) -> Option<u32> {
        self.block.location(self.row)
    }

    #[inline(always)]
    pub fn column(self) -> Option<u32> {
        Some(self.block.columns.get(Role::SourceColumns, self.row)?.checked_sub(1)? as u32)
    }

    #[inline(always)]
    pub fn operands(self) -> Operands<'a> {
        Operands::new(self)
    }

    #[inline(always)]
    pub(crate) fn operand_count(self) -> usize {
        self.shape.operands as usize
    }

    /// Whether it has neither children nor a type.
    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.shape.values == self.shape.operands
    }

    /// Whether it is a leaf, and all its operands are literals that need no other column.
    #[inline(always)]
    pub(crate) fn is_plain(self) -> bool {
        self.shape.is_plain()
    }

    /// The operand at `index`, if it is one of the first and a literal that needs no other column.
    #[inline(always)]
    pub(crate) fn small_literal(self, index: usize) -> Option<i64> {
        let kind = self.shape.quick_kinds.checked_shr(2 * index as u32)? as u8 & 3;
        let value = i64::from(self.pages.value(self.values.get(index)?));
        let is_negative = kind == shape::WIDE_LITERAL && value % 2 == 1;
        let literal = std::hint::select_unpredictable(is_negative, !(value / 2), value);
        (is_negative | (kind == shape::LITERAL)).then_some(literal)
    }

    /// `index` is less than the number of operands.
    #[inline(always)]
    pub(crate) fn operand(self, index: usize) -> Operand<'a> {
        Operands::at(self, index)
    }
}

/// Instructions of a block, in order.
#[derive(Clone)]
#[doc(hidden)]
pub struct Entries<'a> {
    block: &'a Block,
    shapes: &'a [Shape],
    pages: &'a Pages,
    /// Those of the next rows, up to row `codes_end`.
    codes: std::slice::Iter<'a, u8>,
    codes_end: u32,
    /// The row after the last to give.
    end: u32,
    values: &'a [Stored],
}

impl<'a> Entries<'a> {
    #[inline(always)]
    pub(super) fn len_at_hand(&self) -> u32 {
        self.codes.len() as u32
    }

    /// Goes through up to `most` [plain](Entry::is_plain) instructions, and gives how many.
    ///
    /// `variant_of` gets an op and its number of operands. `take` gets that answer and the first values,
    /// of which any after the operands mean nothing. It must refuse `usize::MAX`, which ends the run.
    #[inline(always)]
    pub(crate) fn take_plain(
        &mut self,
        most: u32,
        variant_of: impl Fn(usize, u32) -> usize,
        mut take: impl FnMut(usize, [i64; PLAIN_OPERANDS]) -> bool,
    ) -> u32 {
        let Self { shapes, pages, mut values, .. } = *self;
        let codes = self.codes.as_slice();
        let wanted = &codes[..codes.len().min(most as usize)];
        let look_up = |index: usize| match wanted.get(index).map(|&code| &shapes[usize::from(code)])
        {
            Some(shape) if shape.is_plain() => {
                (variant_of(shape.op as usize, shape.operands), shape.operands)
            }
            _ => (usize::MAX, 0),
        };
        let mut taken = 0;
        let mut next = look_up(0);
        loop {
            // The processor often guesses the jump in `take` wrong. It recovers sooner if the next
            // jump's target has been looked up before that.
            let (variant, operands) = std::mem::replace(&mut next, look_up(taken + 1));
            let Some([a, b, c, d]) = values.first_chunk() else { break };
            // Spelled out, since `array::map` is not always inlined.
            let value = |stored| i64::from(pages.value(stored));
            if !take(variant, [value(a), value(b), value(c), value(d)]) {
                break;
            }
            values = &values[operands as usize..];
            taken += 1;
        }
        (self.codes, self.values) = (codes[taken..].iter(), values);
        taken as u32
    }

    /// The next instruction of those whose codes are at hand.
    #[inline(always)]
    pub(crate) fn next_at_hand(&mut self) -> Option<Entry<'a>> {
        let row = self.codes_end - self.len_at_hand();
        let shape = &self.shapes[usize::from(*self.codes.next()?)];
        let values = self.values;
        self.values = &values[shape.values as usize..];
        Some(Entry { block: self.block, shape, pages: self.pages, values, row })
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        if self.codes.len() == 0 {
            std::hint::cold_path();
            let (codes, shapes) = self.block.codes_from(self.codes_end, self.end);
            self.codes_end += codes.len() as u32;
            (self.codes, self.shapes) = (codes.iter(), shapes);
        }
        self.next_at_hand()
    }
}
