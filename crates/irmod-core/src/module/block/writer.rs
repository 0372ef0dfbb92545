//! Making a block. Equal instructions give equal bytes.

use bytes::Bytes;

use super::column_writer::ColumnWriter;
use super::columns::{Columns, Role};
use super::narrow::HighBytes;
use super::shape::{self, FIRST_KINDS, FLAG_BITS, KINDS_PER_BYTE, NewShape, NewShapes};
use super::{BLOCK_LEN, Block, LONGEST_SHARED_STRING, PLAIN_OPERANDS, Row, pages};
use crate::error::Result;
use crate::hash_index::HashIndex;
use crate::module::Operand;
use crate::wire::put_number;

/// Literals from here up go in a column of their own, so that one does not widen every value.
const FIRST_WIDE_LITERAL: u64 = 1 << 16;
/// Down to minus this, a negative literal needs no place in that column.
const MOST_NEGATIVE: u64 = 1 << 15;

/// Collects the instructions of one block: first an instruction's operands, then its row.
#[doc(hidden)]
pub struct BlockWriter {
    shapes: NewShapes,
    /// By op, the code and the length of its [plain rows](Self::add_plain_row).
    plain_shapes: Vec<Option<(u16, u8)>>,
    codes: Vec<u16>,
    values: Vec<u32>,
    /// Where the values of the instruction in hand start, and the kinds that it has so far.
    first_value: usize,
    first_kinds: u32,
    later_kinds: Vec<u8>,
    /// These three are by row, with 0 for none. Each stays empty until a row has one.
    native_ids: Vec<u32>,
    /// Each plus 1.
    locations: Vec<u64>,
    source_columns: Vec<u64>,
    wide_literals: Vec<u64>,
    strings: Strings,
}

impl BlockWriter {
    /// With room for `rows` instructions.
    pub fn with_capacity(rows: usize) -> Self {
        Self::with_parts(rows, NewShapes::new(rows), Strings::new(rows / 3))
    }

    fn with_parts(rows: usize, shapes: NewShapes, strings: Strings) -> Self {
        Self {
            shapes,
            plain_shapes: Vec::new(),
            codes: Vec::with_capacity(rows),
            values: Vec::with_capacity(4 * rows),
            first_value: 0,
            first_kinds: 0,
            later_kinds: Vec::new(),
            native_ids: Vec::new(),
            locations: Vec::new(),
            source_columns: Vec::new(),
            wide_literals: Vec::with_capacity(32),
            strings,
        }
    }

    /// Becomes the writer of the next block, and gives that of this one, which takes no more rows.
    ///
    /// It keeps the tables that only adding a row needs, which are then still in the processor's cache.
    pub(crate) fn start_next(&mut self) -> Self {
        self.plain_shapes.fill(None);
        let next = Self {
            plain_shapes: std::mem::take(&mut self.plain_shapes),
            ..Self::with_parts(
                BLOCK_LEN,
                self.shapes.for_next_block(),
                self.strings.for_next_block(),
            )
        };
        std::mem::replace(self, next)
    }

    #[inline(always)]
    pub fn operand(&mut self, operand: Operand<'_>) {
        match operand {
            Operand::Ref(target) => self.put(shape::REFERENCE, target.position()),
            Operand::Literal(value) if value < FIRST_WIDE_LITERAL => {
                self.values.push(value as u32);
            }
            Operand::Literal(value) if !value < MOST_NEGATIVE => {
                self.put(shape::WIDE_LITERAL, 2 * !value as u32 + 1);
            }
            Operand::Literal(value) => {
                self.put(shape::WIDE_LITERAL, 2 * self.wide_literals.len() as u32);
                self.wide_literals.push(value);
            }
            Operand::Null => self.put(shape::BYTES, 0),
            Operand::Bytes(bytes) => {
                let index = self.strings.add(bytes);
                self.put(shape::BYTES, index + 1);
            }
        }
    }

    #[inline(always)]
    fn put(&mut self, kind: u8, value: u32) {
        let index = self.values.len() - self.first_value;
        match index.checked_sub(FIRST_KINDS as usize) {
            None => self.first_kinds |= u32::from(kind) << (2 * index),
            Some(later) => self.put_later_kind(later, kind),
        }
        self.values.push(value);
    }

    #[cold]
    fn put_later_kind(&mut self, index: usize, kind: u8) {
        let byte = index / KINDS_PER_BYTE as usize;
        self.later_kinds.resize(byte + 1, 0);
        self.later_kinds[byte] |= kind << (2 * (index % KINDS_PER_BYTE as usize));
    }

    #[inline(always)]
    pub fn end_row(&mut self, row: Row) {
        // A block that is too large for this is refused when it is finished.
        let operands = (self.values.len() - self.first_value) as u32;
        let mut form = operands << FLAG_BITS;
        if let Some(ty) = row.ty {
            form |= shape::HAS_TYPE;
            self.values.push(ty.position());
        }
        if row.descendants > 0 {
            form |= shape::HAS_CHILDREN;
            self.values.push(row.descendants);
        }
        if let Some(id) = row.native_id {
            set_last(&mut self.native_ids, &self.codes, id.get());
        }
        if let Some(location) = row.location {
            set_last(&mut self.locations, &self.codes, u64::from(location) + 1);
        }
        if let Some(column) = row.column {
            set_last(&mut self.source_columns, &self.codes, u64::from(column) + 1);
        }

        let shape = NewShape { op: row.op, form, first_kinds: self.first_kinds };
        let code = self.shapes.code(shape, &mut self.later_kinds);
        self.codes.push(code);
        self.first_value = self.values.len();
        self.first_kinds = 0;
    }

    /// Adds a whole row, which has only its op and the first `len` of these small literals. One op
    /// always has the same `len`. It gives the same bytes as the general way, with no branch on the op.
    #[inline(always)]
    pub(crate) fn add_plain_row(&mut self, op: u32, literals: [u64; PLAIN_OPERANDS], len: usize) {
        if !self.try_add_plain_row(op, literals) {
            self.prepare_plain_row(op, len);
            let is_added = self.try_add_plain_row(op, literals);
            debug_assert!(is_added);
        }
    }

    /// The same, if the block has had such a row of this op, and has room. It makes no call, so a loop
    /// over it keeps its state in registers.
    #[inline(always)]
    pub(crate) fn try_add_plain_row(&mut self, op: u32, literals: [u64; PLAIN_OPERANDS]) -> bool {
        let Some(&Some((code, len))) = self.plain_shapes.get(op as usize) else { return false };
        let start = self.values.len();
        if self.codes.len() == self.codes.capacity()
            || self.values.capacity() - start < PLAIN_OPERANDS
        {
            return false;
        }
        let [a, b, c, d] = literals;
        self.values.extend_from_slice(&[a as u32, b as u32, c as u32, d as u32]);
        self.first_value = start + usize::from(len);
        self.values.truncate(self.first_value);
        self.codes.push(code);
        true
    }

    #[cold]
    fn prepare_plain_row(&mut self, op: u32, len: usize) {
        self.codes.reserve(1);
        self.values.reserve(PLAIN_OPERANDS);
        let shape = NewShape { op, form: (len as u32) << FLAG_BITS, first_kinds: 0 };
        let code = self.shapes.code(shape, &mut self.later_kinds);
        if self.plain_shapes.len() <= op as usize {
            self.plain_shapes.resize(op as usize + 128, None);
        }
        self.plain_shapes[op as usize] = Some((code, len as u8));
    }

    #[inline]
    pub(crate) fn row_count(&self) -> usize {
        self.codes.len()
    }

    /// How many values there are so far. Those of a row are its operands, and then its type and its
    /// number of descendants, if it has them.
    #[inline]
    pub(crate) fn value_count(&self) -> u32 {
        self.values.len() as u32
    }

    /// Where the values of the instruction in hand start.
    #[inline]
    pub(crate) fn first_value(&self) -> u32 {
        self.first_value as u32
    }

    /// Corrects a reference or a number of descendants that was not known when its row was written.
    #[inline]
    pub(crate) fn set_value(&mut self, index: u32, value: u32) {
        self.values[index as usize] = value;
    }

    /// Each row's op.
    pub(crate) fn ops(&self) -> impl Iterator<Item = u32> {
        self.codes.iter().map(|&code| self.shapes.list[usize::from(code)].op)
    }

    /// Moves the ops to another list, in which distinct ones stay distinct.
    pub(crate) fn renumber_ops(&mut self, indexes: &[u32]) {
        self.shapes.list.iter_mut().for_each(|shape| shape.op = indexes[shape.op as usize]);
    }

    pub fn finish(self) -> Result<Block> {
        Block::over(self.into_columns()?, usize::MAX)
    }

    /// The block as a file holds it, with no work spent on making it ready to read.
    pub(crate) fn into_bytes(self) -> Result<Bytes> {
        Ok(self.into_columns()?.data)
    }

    fn into_columns(mut self) -> Result<Columns> {
        let rows = self.codes.len();
        super::check_size(self.values.len().max(self.strings.bytes.len()) as u64)?;
        fill_up(&mut self.native_ids, rows);
        fill_up(&mut self.locations, rows);
        fill_up(&mut self.source_columns, rows);
        let id_base = rebase(&mut self.native_ids);
        let location_base = rebase(&mut self.locations);
        let mut table = Vec::with_capacity(16 + 4 * self.shapes.list.len());
        put_number(&mut table, id_base.into());
        put_number(&mut table, location_base);
        self.shapes.write(&mut table);

        let value_bits = bits(&self.values) as u32;
        let pages = match value_bits {
            ..=0xffff => None,
            _ => pages::divide(&mut self.values, value_bits),
        };
        let has_high_halves = value_bits > 0xffff && pages.is_none();
        // Shaders and their like have types. They are read in place, with no copy at all.
        let may_be_narrow = !has_high_halves && !self.shapes.any_has_type();
        let high_bytes = if may_be_narrow { HighBytes::of(&self.values) } else { None };
        let size = table.len()
            + 3 * rows
            + 2 * self.values.len()
            + 4 * (self.locations.len() + self.wide_literals.len() + self.strings.ends.len())
            + self.strings.bytes.len()
            + pages.as_ref().map_or(0, |pages| 2 * pages.len());
        let mut columns = ColumnWriter::with_capacity(size);
        columns.add_bytes(Role::Shapes, &table);
        add(&mut columns, Role::Codes, &self.codes);
        let stored_bits = if high_bytes.is_some() { 0xff } else { 0xffff };
        columns.add(Role::Values, stored_bits, self.values.iter().map(|&value| value.into()));
        add(&mut columns, Role::Pages, &pages.unwrap_or_default());
        if has_high_halves {
            let halves = self.values.iter().map(|&value| (value >> 16).into());
            columns.add(Role::HighHalves, (value_bits >> 16).into(), halves);
        }
        add(&mut columns, Role::NativeIds, &self.native_ids);
        add(&mut columns, Role::Locations, &self.locations);
        add(&mut columns, Role::WideLiterals, &self.wide_literals);
        add(&mut columns, Role::StringEnds, &self.strings.ends);
        columns.add_bytes(Role::Strings, &self.strings.bytes);
        add(&mut columns, Role::SourceColumns, &self.source_columns);
        if let Some(high_bytes) = high_bytes {
            high_bytes.write(&mut columns);
        }
        columns.finish()
    }
}

/// Sets the number for the row that comes after `codes`.
#[inline(always)]
fn set_last<T: Copy + Default>(numbers: &mut Vec<T>, codes: &Vec<u16>, number: T) {
    if numbers.len() <= codes.len() {
        std::hint::cold_path();
        numbers.resize(codes.capacity().max(codes.len() + 1), T::default());
    }
    numbers[codes.len()] = number;
}

/// Gives a column that is in use one number for each row.
fn fill_up<T: Copy + Default>(numbers: &mut Vec<T>, rows: usize) {
    if !numbers.is_empty() {
        numbers.resize(rows, T::default());
    }
}

fn bits<T: Copy + Into<u64> + std::ops::BitOr<Output = T> + Default>(numbers: &[T]) -> u64 {
    numbers.iter().fold(T::default(), |all, &number| all | number).into()
}

fn add<T>(columns: &mut ColumnWriter, role: Role, numbers: &[T])
where
    T: Copy + Into<u64> + std::ops::BitOr<Output = T> + Default,
{
    columns.add(role, bits(numbers), numbers.iter().map(|&number| number.into()));
}

/// Lowers the numbers that are not 0 so that the least is 1, and gives what it took off.
fn rebase<T>(numbers: &mut [T]) -> T
where
    T: Copy + Ord + From<u8> + std::ops::Sub<Output = T>,
{
    let zero = T::from(0);
    let Some(least) = numbers.iter().copied().filter(|&number| number != zero).min() else {
        return zero;
    };
    let base = least - T::from(1);
    if base != zero {
        numbers.iter_mut().for_each(|number| *number = (*number).max(base) - base);
    }
    base
}

/// The strings of a block, of which each short one is there once.
struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    /// How many to make room for, once there is one.
    likely: usize,
    short: HashIndex,
}

impl Strings {
    fn new(likely: usize) -> Self {
        Self { bytes: Vec::new(), ends: Vec::new(), likely, short: HashIndex::default() }
    }

    fn for_next_block(&mut self) -> Self {
        self.short.clear();
        Self { short: std::mem::take(&mut self.short), ..Self::new(BLOCK_LEN / 3) }
    }

    fn add(&mut self, string: &[u8]) -> u32 {
        let Self { bytes, ends, likely, short } = self;
        let new = ends.len() as u32;
        if new == 0 {
            bytes.reserve(12 * *likely);
            ends.reserve(*likely);
            short.reserve(*likely);
        }
        let is_same = |index: u32| {
            let start = index.checked_sub(1).map_or(0, |before| ends[before as usize]);
            bytes[start as usize..ends[index as usize] as usize] == *string
        };
        if string.len() <= LONGEST_SHARED_STRING
            && let Some(index) = short.find_or_add(string, is_same, new)
        {
            return index;
        }
        bytes.extend_from_slice(string);
        // A block that is too large for this is refused when it is finished.
        ends.push(u32::try_from(bytes.len()).unwrap_or(u32::MAX));
        new
    }
}
