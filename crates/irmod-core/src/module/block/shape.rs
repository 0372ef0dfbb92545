//! A shape is all that an instruction is apart from its values: its op, and its operands' kinds.
//! A block has few of them, so an instruction is the number of its shape and some bare values.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use crate::error::{Error, Result};
use crate::wire::{Reader, put_bytes, put_number};

// The kinds of operand, in two bits each. A list of numbers is all zeros, which are not stored.
pub(super) const LITERAL: u8 = 0;
pub(super) const REFERENCE: u8 = 1;
/// The value is twice an index into the wide literals, or if it is odd, a small negative number.
pub(super) const WIDE_LITERAL: u8 = INDIRECT;
/// The value is the number of a string, from 1, or 0 for a null operand.
pub(super) const BYTES: u8 = INDIRECT | 1;
/// Set in the kinds whose value is an index.
pub(super) const INDIRECT: u8 = 2;
const ALL_INDIRECT: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// How many operands have their kinds in one word.
pub(super) const FIRST_KINDS: u32 = 16;
/// How many later kinds share a byte.
pub(super) const KINDS_PER_BYTE: u32 = 4;

// The low bits of a stored shape's second number, above which is its number of operands.
pub(super) const HAS_TYPE: u32 = 1;
pub(super) const HAS_CHILDREN: u32 = 2;
pub(super) const FLAG_BITS: u32 = 2;

/// A shape as a reader uses it. An instruction's values are its operands, then its type if it has
/// one, then its number of descendants if it has any.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The first kinds, from the lowest bits.
    pub first_kinds: u32,
    /// The same for a walk, which shifts them out. An operand that needs more than its kind and its
    /// page has both bits set, as for [`BYTES`]. The sign does that for all the later ones.
    pub quick_kinds: i64,
    /// An index into the module's op list.
    pub op: u32,
    pub operands: u32,
    pub values: u32,
    /// An index into [`Shapes::later_kinds`].
    pub later_kinds: u16,
    pub ty: Type,
    /// Whether none of the quick kinds is indirect.
    pub is_direct: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Absent,
    Paged,
    WithHighHalf,
}

impl Shape {
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.quick_kinds == 0 && self.values == self.operands
    }

    #[inline(always)]
    pub fn has_children(&self) -> bool {
        self.values > self.operands + u32::from(self.ty != Type::Absent)
    }
}

/// The shapes of a block.
#[derive(Clone)]
pub(super) struct Shapes {
    pub list: Vec<Shape>,
    /// Where the kinds after the first are, in the column of shapes.
    pub later_kinds: Vec<Range<u32>>,
}

/// What the shapes of a block must keep within.
pub(super) struct Bounds {
    pub instructions: u32,
    pub ops: usize,
    pub values: u32,
    /// Whether a value needs more than its two bytes and its page.
    pub has_high_halves: bool,
}

impl Shapes {
    /// `reader` holds the rest of a column of `column_len` bytes.
    pub fn read(mut reader: Reader<'_>, column_len: usize, bounds: &Bounds) -> Result<Self> {
        let count = reader.count()?;
        if count > bounds.instructions as usize {
            return Err(impossible());
        }
        let mut shapes = Self { list: Vec::with_capacity(count), later_kinds: Vec::new() };
        for _ in 0..count {
            let op = reader.u32()?;
            let form = reader.u32()?;
            let first_kinds = reader.u32()?;
            let operands = form >> FLAG_BITS;
            let has_type = form & HAS_TYPE != 0;
            let has_children = form & HAS_CHILDREN != 0;
            let values = operands + u32::from(has_type) + u32::from(has_children);
            if op as usize >= bounds.ops || values > bounds.values {
                return Err(impossible());
            }
            let later_kinds = shapes.later_kinds.len() as u16;
            let mut quick_kinds: i64 = if bounds.has_high_halves { -1 } else { first_kinds.into() };
            if operands > FIRST_KINDS {
                let len = reader.bytes()?.len() as u32;
                let end = (column_len - reader.0.len()) as u32;
                shapes.later_kinds.push(end - len..end);
                if len > 0 {
                    quick_kinds |= -1 << (2 * FIRST_KINDS);
                }
            }
            let ty = match (has_type, bounds.has_high_halves) {
                (false, _) => Type::Absent,
                (true, false) => Type::Paged,
                (true, true) => Type::WithHighHalf,
            };
            let is_direct = quick_kinds.cast_unsigned() & ALL_INDIRECT == 0;
            shapes.list.push(Shape {
                first_kinds,
                quick_kinds,
                op,
                operands,
                values,
                later_kinds,
                ty,
                is_direct,
            });
        }
        reader.finish().map(|()| shapes)
    }

    /// Replaces the list by the shape for each of these codes.
    pub fn list_by_row(&mut self, codes: impl Iterator<Item = u64>) -> Result<()> {
        let shapes = codes.map(|code| self.list.get(code as usize).copied().ok_or_else(impossible));
        self.list = shapes.collect::<Result<_>>()?;
        Ok(())
    }
}

fn impossible() -> Error {
    Error::malformed("an instruction has an impossible shape")
}

/// A shape as a writer has it, without its later kinds.
#[derive(Clone, Copy)]
pub(super) struct NewShape {
    pub op: u32,
    /// The number of operands, above the flags.
    pub form: u32,
    pub first_kinds: u32,
}

impl NewShape {
    #[inline(always)]
    fn has_later_kinds(self) -> bool {
        self.form >> FLAG_BITS > FIRST_KINDS
    }
}

/// The shapes that a writer has met.
pub(super) struct NewShapes {
    pub list: Vec<NewShape>,
    /// For each shape that has them. Such a shape is never shared.
    later_kinds: Vec<Vec<u8>>,
    /// By all the fields of a shape, as one number.
    codes: HashMap<u64, u16>,
}

impl NewShapes {
    /// For a block of `rows` instructions.
    pub fn new(rows: usize) -> Self {
        let likely = rows.min(112);
        let codes = HashMap::with_capacity(likely);
        Self { list: Vec::with_capacity(likely), later_kinds: Vec::new(), codes }
    }

    /// An empty list, which takes over this one's table.
    pub fn for_next_block(&mut self) -> Self {
        self.codes.clear();
        let list = Vec::with_capacity(self.list.capacity());
        Self { list, later_kinds: Vec::new(), codes: std::mem::take(&mut self.codes) }
    }

    /// The shape's code, which may be new. Takes any `later_kinds`.
    #[inline(always)]
    pub fn code(&mut self, shape: NewShape, later_kinds: &mut Vec<u8>) -> u16 {
        let new = self.list.len() as u16;
        if shape.has_later_kinds() {
            self.later_kinds.push(std::mem::take(later_kinds));
        } else {
            let key = u64::from(shape.first_kinds) << 32 | u64::from(shape.op << 7 | shape.form);
            if let Some(&code) = self.codes.get(&key) {
                return code;
            }
            self.codes.insert(key, new);
        }
        self.list.push(shape);
        new
    }

    pub fn any_has_type(&self) -> bool {
        self.list.iter().any(|shape| shape.form & HAS_TYPE != 0)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let mut later_kinds = self.later_kinds.iter();
        put_number(out, self.list.len() as u64);
        for shape in &self.list {
            put_number(out, shape.op.into());
            put_number(out, shape.form.into());
            put_number(out, shape.first_kinds.into());
            if shape.has_later_kinds() {
                put_bytes(out, later_kinds.next().expect("there are some for each such shape"));
            }
        }
    }
}
