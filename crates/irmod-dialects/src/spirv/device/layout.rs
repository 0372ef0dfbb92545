//! The sizes of types, and whether their offsets keep to one of Vulkan's layouts. The rules are those
//! of the specification's "Offset and Stride Assignment".

use foldhash::HashMap;
use irmod_core::limits;

use crate::interface::{Length, MatrixOrder, Member, Scalar, Struct, StructId, Type};

const POINTER_BYTES: u64 = 8;

/// What an extended alignment is a multiple of, and what a vector may not straddle.
const ROW_BYTES: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alignment {
    /// That of `std430`.
    Base,
    /// That of `std140`.
    Extended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vectors {
    Aligned,
    /// A vector may be at any multiple of its scalar's size, unless it then straddles a row.
    Relaxed,
}

#[derive(Clone, Copy)]
pub(super) struct Measure {
    /// Up to the end of the last number. Where the module gives no offsets, the layout's are used.
    pub size: u64,
    /// With no padding at all.
    pub packed: u64,
    pub alignment: u64,
    /// Whether every offset and stride keeps to the layout.
    pub fits: bool,
}

/// Measures the types of one module under one layout.
pub(super) struct Layout<'a> {
    structs: &'a [Struct],
    alignment: Alignment,
    vectors: Vectors,
    measured: HashMap<StructId, Option<Measure>>,
}

impl<'a> Layout<'a> {
    pub fn new(structs: &'a [Struct], alignment: Alignment, vectors: Vectors) -> Self {
        Self { structs, alignment, vectors, measured: HashMap::default() }
    }

    /// None if the type holds one that irmod does not know, or a length that it cannot work out.
    pub fn measure(&mut self, ty: &Type) -> Option<Measure> {
        self.nested(ty, 0)
    }

    /// As the members of a structure, in this order.
    pub fn measure_together(&mut self, types: &[Type]) -> Option<Measure> {
        let member = |ty: &Type| Member { name: None, offset: None, ty: ty.clone() };
        self.structure(&types.iter().map(member).collect::<Vec<_>>(), 0)
    }

    fn nested(&mut self, ty: &Type, depth: u64) -> Option<Measure> {
        if depth > limits::SYNTAX_DEPTH {
            return None;
        }
        match *ty {
            Type::Scalar { scalar } => Some(vector(scalar, 1)),
            Type::Vector { scalar, components } => Some(vector(scalar, components)),
            Type::Matrix { scalar, rows, columns, order, stride } => {
                let (count, components) = match order {
                    Some(MatrixOrder::RowMajor) => (rows, columns),
                    _ => (columns, rows),
                };
                Some(self.array(vector(scalar, components), count.into(), stride))
            }
            Type::Array { ref element, ref length, stride } => {
                let count = if *length == Length::Unbounded { 0 } else { length.by_default()? };
                let element = self.nested(element, depth + 1)?;
                Some(self.array(element, count, stride))
            }
            Type::Struct { index } => {
                if let Some(&known) = self.measured.get(&index) {
                    return known;
                }
                // A structure that holds itself has no size.
                self.measured.insert(index, None);
                let measure = self.structure(&self.structs.get(index)?.members, depth + 1);
                self.measured.insert(index, measure);
                measure
            }
            Type::Pointer { .. } => {
                let size = POINTER_BYTES;
                Some(Measure { size, packed: size, alignment: size, fits: true })
            }
            Type::Other { .. } => None,
        }
    }

    fn array(&self, element: Measure, count: u64, stride: Option<u32>) -> Measure {
        let alignment = self.alignment_of_aggregate(element.alignment);
        let stride = stride.map_or(round_up(element.size, alignment), u64::from);
        let last = count.checked_sub(1).map(|index| index.saturating_mul(stride));
        Measure {
            size: last.map_or(0, |offset| offset.saturating_add(element.size)),
            packed: element.packed.saturating_mul(count),
            alignment,
            fits: element.fits && stride.is_multiple_of(alignment),
        }
    }

    fn structure(&mut self, members: &[Member], depth: u64) -> Option<Measure> {
        let mut members: Vec<_> = members.iter().collect();
        members.sort_by_key(|member| member.offset);
        let mut whole = Measure { size: 0, packed: 0, alignment: 1, fits: true };
        let mut first_free = 0;
        for member in members {
            let own = self.nested(&member.ty, depth)?;
            let offset = member.offset.map_or(round_up(first_free, own.alignment), u64::from);
            let end = offset.saturating_add(own.size);
            whole.fits &=
                own.fits && offset >= first_free && self.is_aligned(&member.ty, own, offset);
            whole.size = whole.size.max(end);
            whole.packed = whole.packed.saturating_add(own.packed);
            whole.alignment = whole.alignment.max(own.alignment);
            // Nothing may lie in the padding at the end of an aggregate.
            let is_aggregate = member.ty.components().is_none();
            first_free = if is_aggregate { round_up(end, own.alignment) } else { end };
        }
        Some(Measure { alignment: self.alignment_of_aggregate(whole.alignment), ..whole })
    }

    fn is_aligned(&self, ty: &Type, own: Measure, offset: u64) -> bool {
        match *ty {
            Type::Vector { scalar, .. } if self.vectors == Vectors::Relaxed => {
                let in_row = offset % ROW_BYTES;
                let straddles = in_row > 0 && in_row + own.size > ROW_BYTES;
                offset.is_multiple_of(vector(scalar, 1).size) && !straddles
            }
            _ => offset.is_multiple_of(own.alignment),
        }
    }

    fn alignment_of_aggregate(&self, of_parts: u64) -> u64 {
        match self.alignment {
            Alignment::Base => of_parts,
            Alignment::Extended => round_up(of_parts, ROW_BYTES),
        }
    }
}

fn vector(scalar: Scalar, components: u32) -> Measure {
    let each = u64::from(scalar.bits / 8).max(1);
    let size = each * u64::from(components);
    let alignment = each * u64::from(components.clamp(1, 4).next_power_of_two());
    Measure { size, packed: size, alignment, fits: true }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
