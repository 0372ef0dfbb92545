//! Whether memory that was filled for one type is right for another.

use std::cell::RefCell;

use foldhash::HashSet;
use irmod_core::limits::Copies;
use irmod_schema::module_rules::LAYOUT_CHANGED;

use super::label::{Label, was_and_is};
use super::matching::{Match, Placed, pair};
use crate::compat::Finding;
use crate::compat::module::side::Side::{self, New, Old};
use crate::dialects::interface::{Length, MatrixOrder, Struct, StructId, Type};
use crate::error::Result;

/// The structures of both modules.
pub(super) struct Layouts<'a> {
    structs: [&'a [Struct]; 2],
    /// Any number of resources can share one large structure.
    copies: RefCell<Copies>,
}

impl<'a> Layouts<'a> {
    pub fn new(structs: [&'a [Struct]; 2]) -> Self {
        Self { structs, copies: RefCell::default() }
    }

    /// Such as "was float3 and is float4".
    pub fn retyped(&self, [old, new]: [&Type; 2]) -> String {
        was_and_is(old.spell(self.structs[Old]), new.spell(self.structs[New]))
    }

    /// The differences between two types of the thing that `label` is.
    pub fn compare(&self, types: [&'a Type; 2], label: &Label) -> Result<Vec<Finding>> {
        let (seen, pending, findings) = Default::default();
        let mut walk = Walk { layouts: self, seen, pending, findings };
        walk.types(types, label);
        let mut done = 0;
        while let Some((ids, label)) = walk.pending.get(done).cloned() {
            walk.structs(ids, &label)?;
            done += 1;
        }
        Ok(walk.findings)
    }
}

/// Each pair of structures is looked at once, since one may point to itself.
struct Walk<'l, 'a> {
    layouts: &'l Layouts<'a>,
    seen: HashSet<[StructId; 2]>,
    pending: Vec<([StructId; 2], Label)>,
    findings: Vec<Finding>,
}

/// A member, which may be one of an inner structure.
struct Field<'a> {
    name: Option<&'a str>,
    spot: Spot,
    ty: &'a Type,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spot {
    Offset(u32),
    /// In a structure that has no offsets.
    Position(usize),
}

impl Spot {
    fn number(self) -> usize {
        match self {
            Self::Offset(offset) => offset as usize,
            Self::Position(position) => position,
        }
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let noun = if matches!(self, Self::Offset(_)) { "offset" } else { "position" };
        write!(f, "{noun} {}", self.number())
    }
}

impl Placed for Field<'_> {
    type Place = Spot;

    fn name(&self) -> Option<&str> {
        self.name
    }

    fn place(&self) -> Spot {
        self.spot
    }
}

impl<'a> Walk<'_, 'a> {
    fn fail(&mut self, label: &Label, what: String) {
        self.findings.push(label.finding(&LAYOUT_CHANGED, what));
    }

    fn types(&mut self, types @ [old, new]: [&'a Type; 2], label: &Label) {
        match (old, new) {
            (Type::Struct { index: old }, Type::Struct { index: new }) => {
                if self.seen.insert([*old, *new]) {
                    self.pending.push(([*old, *new], label.clone()));
                }
            }
            (
                Type::Array { element: old, length: old_length, stride: old_stride },
                Type::Array { element: new, length: new_length, stride: new_stride },
            ) => {
                self.strides("an array stride", [*old_stride, *new_stride], label);
                let change = || format!("had a length of {old_length} and has {new_length}");
                if *new_length != Length::Unbounded && !is_within(new_length, old_length) {
                    self.fail(label, change());
                } else if old_length != new_length {
                    self.findings.push(label.note(change()));
                }
                self.types([old, new], label);
            }
            (
                Type::Pointer { target: old, stride: old_stride },
                Type::Pointer { target: new, stride: new_stride },
            ) => {
                self.strides("a stride", [*old_stride, *new_stride], label);
                self.types([old, new], label);
            }
            (
                &Type::Matrix { scalar, rows, columns, order: old_order, stride: old_stride },
                &Type::Matrix { order, stride, .. },
            ) if *new == (Type::Matrix { scalar, rows, columns, order, stride }) => {
                if let (Some(old), Some(new)) = (old_order, order)
                    && old != new
                {
                    self.fail(label, was_and_is(old, new));
                }
                self.strides("a matrix stride", [old_stride, stride], label);
            }
            _ if old == new => {}
            // Some releases of Slang write a matrix as a structure that holds an array of vectors.
            _ if is_matrix_as_array(old, new) || is_matrix_as_array(new, old) => {}
            _ if let Some(old) = self.only_member(Old, old) => self.types([old, new], label),
            _ if let Some(new) = self.only_member(New, new) => self.types([old, new], label),
            _ if is_prefix(new, old) => self.findings.push(label.note(self.layouts.retyped(types))),
            _ => self.fail(label, self.layouts.retyped(types)),
        }
    }

    /// What a structure wraps, if that is all of it and no structure itself.
    fn only_member(&self, side: Side, ty: &Type) -> Option<&'a Type> {
        let Type::Struct { index } = *ty else { return None };
        let [only] = &self.layouts.structs[side].get(index)?.members[..] else { return None };
        (only.offset == Some(0) && !matches!(only.ty, Type::Struct { .. })).then_some(&only.ty)
    }

    fn strides(&mut self, what: &str, strides: [Option<u32>; 2], label: &Label) {
        if let [Some(old), Some(new)] = strides
            && old != new
        {
            self.fail(label, format!("had {what} of {old} and has {new}"));
        }
    }

    /// `user` is what has this type, for when the structure has no name.
    fn structs(&mut self, ids: [StructId; 2], user: &Label) -> Result<()> {
        let name = |side: Side| self.layouts.structs[side].get(ids[side])?.name.as_deref();
        let owner = name(New).or(name(Old)).map_or_else(|| user.clone(), Label::named);
        let (mut old, mut new) = (self.fields(Old, ids[Old], 0)?, self.fields(New, ids[New], 0)?);
        // Members can be gathered into an inner structure, or taken out of one, and stay where they are.
        let inner_count = |fields: &[Field<'_>]| fields.iter().filter_map(inner).count();
        if inner_count(&old) != inner_count(&new) {
            (old, new) = (self.flatten(Old, old)?, self.flatten(New, new)?);
        }

        let matches = pair(&new, &old);
        for (field, found) in matches.wanted {
            let label = |old: Option<&Field<'_>>| {
                owner.member(field.name.or(old.and_then(|it| it.name)), field.spot)
            };
            self.layouts.copies.borrow_mut().add(owner.bytes() + field.name.map_or(0, str::len))?;
            match found {
                Match::InPlace(old) => self.types([old[0].ty, field.ty], &label(Some(old[0]))),
                Match::Moved(old) => {
                    let change = format!("moved from {} to {}", old.spot, field.spot.number());
                    self.fail(&label(None), change);
                    self.types([old.ty, field.ty], &label(None));
                }
                Match::Missing => self.fail(&label(None).at(field.spot), "is new".to_owned()),
            }
        }
        for field in matches.spare {
            let label = owner.member(field.name, field.spot).at(field.spot);
            self.layouts.copies.borrow_mut().add(label.bytes())?;
            self.findings.push(label.note("is gone"));
        }
        Ok(())
    }

    /// The members of a structure that starts at the offset `start`.
    fn fields(&self, side: Side, id: StructId, start: u32) -> Result<Vec<Field<'a>>> {
        let members = self.layouts.structs[side].get(id).map_or(&[][..], |it| &it.members);
        self.layouts.copies.borrow_mut().add(size_of::<Field<'_>>() * (1 + members.len()))?;
        let mut fields = Vec::new();
        for (position, member) in members.iter().enumerate() {
            let spot = match member.offset {
                Some(offset) => Spot::Offset(start.saturating_add(offset)),
                None => Spot::Position(position),
            };
            fields.push(Field { name: member.name.as_deref(), spot, ty: &member.ty });
        }
        Ok(fields)
    }

    /// With the members of each inner structure in its place.
    fn flatten(&self, side: Side, mut pending: Vec<Field<'a>>) -> Result<Vec<Field<'a>>> {
        let mut flat = Vec::new();
        while let Some(field) = pending.pop() {
            match inner(&field) {
                Some((id, offset)) => pending.extend(self.fields(side, id, offset)?),
                None => flat.push(field),
            }
        }
        flat.reverse();
        Ok(flat)
    }
}

/// The structure that a member is, and its offset.
fn inner(field: &Field<'_>) -> Option<(StructId, u32)> {
    match (field.ty, field.spot) {
        (&Type::Struct { index }, Spot::Offset(offset)) => Some((index, offset)),
        _ => None,
    }
}

/// Whether an array has the vectors of a matrix, in the same places.
fn is_matrix_as_array(matrix: &Type, array: &Type) -> bool {
    let &Type::Matrix { scalar, rows, columns, order: Some(order), stride } = matrix else {
        return false;
    };
    let (count, components) = match order {
        MatrixOrder::RowMajor => (rows, columns),
        MatrixOrder::ColumnMajor => (columns, rows),
    };
    let element = Type::vector(scalar, components).into();
    *array == Type::Array { element, length: Length::Fixed(count.into()), stride }
}

/// Whether one vector is the first components of another.
pub(super) fn is_prefix(part: &Type, whole: &Type) -> bool {
    match (part.components(), whole.components()) {
        (Some(part), Some(whole)) => part.0 == whole.0 && part.1 <= whole.1,
        _ => false,
    }
}

/// Whether a host that supplied `old` elements has enough for `new`, whichever constants it sets.
pub(super) fn is_within(new: &Length, old: &Length) -> bool {
    let is_no_more =
        matches!((new.by_default(), old.by_default()), (Some(new), Some(old)) if new <= old);
    match (old, new) {
        _ if old == new => true,
        (Length::Fixed(_), _) => is_no_more,
        (Length::Specialized { formula: old, .. }, Length::Specialized { formula: new, .. }) => {
            old == new && is_no_more
        }
        _ => false,
    }
}
