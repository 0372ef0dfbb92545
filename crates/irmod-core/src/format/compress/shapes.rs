//! Shapes: all that an instruction is apart from its values. Few are distinct, so each instruction
//! starts with the number of its shape, and needs no counts or tags.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::native_ids::NativeIds;
use crate::error::{Error, Result};
use crate::module::{Module, Operand};
use crate::wire::{Reader, put_bytes, put_number};

pub(super) const HAS_TYPE: u8 = 1;
pub(super) const HAS_LOCATION: u8 = 2;
/// The native ID is the predicted one.
pub(super) const NEXT_ID: u8 = 4;
/// The native ID is given.
pub(super) const OTHER_ID: u8 = 8;
pub(super) const HAS_CHILDREN: u8 = 16;
/// The last child of its parent. With `HAS_CHILDREN`, this gives the whole forest.
pub(super) const LAST_CHILD: u8 = 32;
pub(super) const HAS_COLUMN: u8 = 64;

// The kinds of operand.
pub(super) const REFERENCE: u8 = 0;
pub(super) const LITERAL: u8 = 1;
/// Bytes with no zero among them, so that one can end them.
pub(super) const TEXT: u8 = 2;
pub(super) const BLOB: u8 = 3;

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Shape {
    pub op: u32,
    pub flags: u8,
    pub operands: Vec<u8>,
}

/// The distinct shapes, with the most frequent first.
#[derive(Default)]
pub(super) struct Shapes {
    /// Those of a preset, which are numbered first and are not written.
    pub preset: &'static [Shape],
    pub own: Vec<Shape>,
}

impl Shapes {
    pub fn new(own: Vec<Shape>) -> Self {
        Self { preset: &[], own }
    }

    #[inline]
    pub fn get(&self, code: usize) -> Option<&Shape> {
        match code.checked_sub(self.preset.len()) {
            Some(own) => self.own.get(own),
            None => self.preset.get(code),
        }
    }

    /// The shapes of a sound module, and the number of each instruction's.
    pub fn of(module: &Module) -> Result<(Self, Vec<u32>)> {
        let mut seen: HashMap<Shape, u32> = HashMap::default();
        let mut counts: Vec<u32> = Vec::new();
        let mut codes = Vec::with_capacity(module.len());
        let mut ids = NativeIds::new(module.len());
        // The last descendant of each open ancestor.
        let mut ancestors: Vec<u32> = Vec::new();
        let mut shape = Shape::default();
        let rows = module.blocks()?.into_iter().flat_map(|block| block.rows());
        for ((row, operands), position) in rows.zip(0..) {
            let last = position + row.descendants;
            let is_next = row.native_id.map(|id| ids.advance(id.get()) == id.get());
            let flags = [
                (HAS_TYPE, row.ty.is_some()),
                (HAS_LOCATION, row.location.is_some()),
                (HAS_COLUMN, row.column.is_some()),
                (NEXT_ID, is_next == Some(true)),
                (OTHER_ID, is_next == Some(false)),
                (HAS_CHILDREN, row.descendants > 0),
                (LAST_CHILD, ancestors.last() == Some(&last)),
            ];
            ancestors.push(last);
            while ancestors.pop_if(|last| *last == position).is_some() {}
            shape.op = row.op;
            shape.flags = flags.into_iter().map(|(flag, set)| flag * u8::from(set)).sum();
            shape.operands.clear();
            shape.operands.extend(operands.map(kind));
            let code = seen.get(&shape).copied().unwrap_or_else(|| {
                counts.push(0);
                *seen.entry(shape.clone()).or_insert(counts.len() as u32 - 1)
            });
            counts[code as usize] += 1;
            codes.push(code);
        }

        let mut shapes: Vec<_> = seen.into_iter().collect();
        shapes.sort_unstable_by_key(|&(_, code)| (Reverse(counts[code as usize]), code));
        let mut ranks = counts;
        shapes.iter().zip(0..).for_each(|((_, code), rank)| ranks[*code as usize] = rank);
        codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
        Ok((Self::new(shapes.into_iter().map(|(shape, _)| shape).collect()), codes))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        put_number(out, self.own.len() as u64);
        for shape in &self.own {
            put_number(out, shape.op.into());
            out.push(shape.flags);
            put_bytes(out, &shape.operands);
        }
    }

    pub fn read(reader: &mut Reader<'_>, op_count: usize) -> Result<Self> {
        let len = reader.count()?;
        let shape = |_| {
            let (op, [flags], operands) = (reader.u32()?, reader.array()?, reader.bytes()?);
            let sound = (op as usize) < op_count
                && flags < 2 * HAS_COLUMN
                && operands.iter().all(|&kind| kind <= BLOB);
            let shape = sound.then(|| Shape { op, flags, operands: operands.to_vec() });
            shape.ok_or_else(|| Error::malformed("an instruction has an impossible shape"))
        };
        (0..len).map(shape).collect::<Result<_>>().map(Self::new)
    }
}

fn kind(operand: Operand<'_>) -> u8 {
    match operand {
        Operand::Ref(_) | Operand::Null => REFERENCE,
        Operand::Literal(_) => LITERAL,
        Operand::Bytes(bytes) if bytes.contains(&0) => BLOB,
        Operand::Bytes(_) => TEXT,
    }
}
