//! Structs, enums and tuples. A value of one is an instruction, with an operand for each field.

use super::FromIr;
use super::describe::{Form, TUPLE, Type};
use super::label::LabelledList;
use super::list::numbers_in;
use super::location::{Location, LocationField};
use super::plan::{Integers, Reading, Slot};
use super::reader::{Reader, misfit};
use super::unknown::Unknown;
use super::writer::{Open, Writer};
use crate::error::{Error, Result};
use crate::module::{Entry, InstId, Numbers, Operand};

/// What the derive says of a type, for writing it.
#[doc(hidden)]
pub trait Record {
    const TYPE: &'static Type;

    /// Adds an operand for each field, and gives the index of the variant.
    fn write_operands(&self, writer: &mut Writer) -> usize;

    /// Calls [`Writer::field_child`] for each field.
    fn write_children(&self, writer: &mut Writer, open: &Open) -> Result<()>;

    #[inline(always)]
    fn as_unknown(&self) -> Option<&Unknown> {
        None
    }
}

/// What the derive says of a type, for reading it.
#[doc(hidden)]
pub trait ReadRecord<'a>: Record + Sized {
    /// The variant for what the type lacks.
    const UNKNOWN: Option<fn(Unknown) -> Self> = None;

    fn read_variant<'m>(
        index: usize,
        stored: Stored<'m, impl Fields<'m>>,
        reader: &mut Reader<'a, 'm>,
    ) -> Result<Self>;

    /// Calls [`Reading::read`] for one of the old shapes, and converts that.
    fn convert<'m>(
        _old_shape: usize,
        _: &'m Reading,
        _: impl Fields<'m>,
        _: &mut Reader<'a, 'm>,
    ) -> Result<Self> {
        unreachable!("the type has no old shapes")
    }
}

#[inline]
pub fn write_record<T: Record>(value: &T, writer: &mut Writer) -> Result<()> {
    if let Some(unknown) = value.as_unknown() {
        return unknown.write(writer);
    }
    let has_labels = const { T::TYPE.labelled_field.is_some() };
    if has_labels {
        writer.labels.begin(writer.position);
    }
    let variant = value.write_operands(writer);
    let op = writer.ops.of(T::TYPE, variant, Form::Row);
    if let Some(mut open) = writer.end_row(op) {
        open.labelled_field = T::TYPE.labelled_field;
        write_children(value, writer, &open)?;
    }
    if has_labels { writer.settle_labels(T::TYPE) } else { Ok(()) }
}

#[inline(never)]
fn write_children<T: Record>(value: &T, writer: &mut Writer, open: &Open) -> Result<()> {
    writer.descend()?;
    value.write_children(writer, open)?;
    writer.close(open);
    Ok(())
}

#[inline]
pub fn read_record<'a, 'm, T: ReadRecord<'a>>(
    operand: Operand<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<T> {
    let (entry, outer) = reader.enter(operand)?;
    let reading = reader.source.reading(entry.op(), T::TYPE, Form::Row);
    let (scope, budget, levels) = (reader.scope, reader.budget, reader.depth.levels());
    let value = match reading.read(entry, reader) {
        Ok(value) => value,
        Err(error) => {
            std::hint::cold_path();
            let Some(variant) = T::UNKNOWN.filter(|_| reader.failure.is_mismatch) else {
                reader.scope.slot = outer.slot;
                return Err(error);
            };
            (reader.scope, reader.budget) = (scope, budget);
            reader.depth.return_to(levels);
            reader.failure = Default::default();
            variant(Unknown::read(reader)?)
        }
    };
    reader.leave(outer);
    Ok(value)
}

/// Appends the children of the reader's scope.
pub fn read_children<'a, T: ReadRecord<'a>>(
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<()> {
    let mut position = reader.scope.start;
    while position < reader.scope.end {
        if const { T::TYPE.labelled_field.is_none() } {
            position = read_leaves(position, values, reader)?;
        }
        if position < reader.scope.end {
            values.push(read_other(position, reader)?);
            position = reader.last_end;
        }
    }
    Ok(())
}

/// Reads elements from `start` for as long as there is nothing special to them, and gives the position
/// of the next. Most of a VM's instructions go through this loop, which needs no scope for each.
#[inline(always)]
fn read_leaves<'a, T: ReadRecord<'a>>(
    start: u32,
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<u32> {
    let (source, scope) = (reader.source, reader.scope);
    let mut entries = reader.entries_at(start)?;
    let end = scope.end.min(start.saturating_add(reader.budget));
    // A leaf has no descendants to refer to. Its strings are in the block of the first.
    (reader.scope.start, reader.scope.end) = (start + 1, start + 1);
    let mut position = start;
    while position < end {
        let mut rest = entries.clone();
        let Some(entry) = rest.next_at_hand().filter(|entry| !entry.has_children()) else { break };
        let reading = source.reading(entry.op(), T::TYPE, Form::Row);
        let Reading::Variant { index, slots, operands } = reading else { break };
        if *operands != entry.operand_count() {
            break;
        }
        match T::read_variant(*index, Stored { fields: entry, slots }, reader) {
            Ok(value) => values.push(value),
            // The general way finds it again, and knows what to make of it.
            Err(_) => {
                reader.failure = Default::default();
                break;
            }
        }
        (entries, position) = (rest, position + 1);
    }
    reader.scope = scope;
    reader.budget -= position - start;
    reader.go_on_from(position, entries);
    Ok(position)
}

#[inline(never)]
fn read_other<'a, T: ReadRecord<'a>>(position: u32, reader: &mut Reader<'a, '_>) -> Result<T> {
    read_record(Operand::Ref(InstId::at(position)), reader)
}

/// A list of `T` from the scope's instruction, which has a list of numbers for each field.
pub fn read_columns<'a, 'm, T: ReadRecord<'a>>(
    entry: Entry<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    /// So many columns need no allocation.
    const FEW: usize = 4;
    let reading = reader.source.reading(entry.op(), T::TYPE, Form::Columns);
    let slots = reading.slots(reader)?;
    let count = entry.operands().len();
    let (mut few, mut many) = ([Numbers::default(); FEW], Vec::new());
    if count > FEW {
        many.resize(count, Numbers::default());
    }
    let columns = few.get_mut(..count).unwrap_or(&mut many);
    let mut rows = None;
    for slot in slots {
        let Some(index) = slot.operand.map(usize::from) else { continue };
        let operand = entry.operands().nth(index).unwrap_or(Operand::Null);
        let numbers = numbers_in(operand, slot.integers)?;
        if *rows.get_or_insert(numbers.len()) != numbers.len() {
            return Err(Error::malformed("the fields of a list have different lengths"));
        }
        columns[index] = numbers;
    }
    let Some(rows) = rows else {
        return Err(reader.mismatch(format_args!("no field of `{}` is stored", T::TYPE.name)));
    };
    let mut values = Vec::with_capacity(rows);
    let direct = match reading {
        Reading::Variant { index, slots, operands } if *operands == count => Some((*index, slots)),
        _ => None,
    };
    for row in 0..rows {
        let fields = Cells { columns, row };
        values.push(match direct {
            Some((index, slots)) => T::read_variant(index, Stored { fields, slots }, reader)
                .map_err(|error| name_field(error, T::TYPE, index, reader))?,
            None => read_converted(reading, fields, reader)?,
        });
    }
    Ok(values)
}

#[cold]
fn read_converted<'a, 'm, T: ReadRecord<'a>>(
    reading: &'m Reading,
    cells: Cells<'_>,
    reader: &mut Reader<'a, 'm>,
) -> Result<T> {
    reading.read(cells, reader)
}

impl Reading {
    #[inline(always)]
    pub fn read<'a, 'm, T: ReadRecord<'a>>(
        &'m self,
        fields: impl Fields<'m>,
        reader: &mut Reader<'a, 'm>,
    ) -> Result<T> {
        let (index, slots) = match self {
            Self::Variant { index, slots, operands } if *operands == fields.len() => {
                (*index, slots)
            }
            Self::Converted { old_shape, reading } => {
                return T::convert(*old_shape, reading, fields, reader);
            }
            _ => return Err(self.refusal(reader)),
        };
        let stored = Stored { fields, slots };
        let value = match const { T::TYPE.labelled_field } {
            None => T::read_variant(index, stored, reader),
            Some(field) => {
                let list = slots[field].operand.map(|operand| fields.get(operand.into()));
                let outer = reader.labelled.replace(LabelledList::new(reader.scope, list));
                let value = T::read_variant(index, stored, reader);
                reader.labelled = outer;
                value
            }
        };
        value.map_err(|error| name_field(error, T::TYPE, index, reader))
    }

    /// Those of the shape that is read in the end.
    fn slots(&self, reader: &mut Reader<'_, '_>) -> Result<&[Slot]> {
        match self {
            Self::Variant { slots, .. } => Ok(slots),
            Self::Converted { reading, .. } => reading.slots(reader),
            Self::Refused(_) => Err(self.refusal(reader)),
        }
    }

    #[cold]
    fn refusal(&self, reader: &mut Reader<'_, '_>) -> Error {
        match self {
            Self::Refused(cause) => reader.mismatch(cause),
            _ => Error::malformed(format_args!(
                "instruction {} does not have the operands that its op lists",
                reader.scope.start - 1
            )),
        }
    }
}

/// Says in which field an error arose, unless it names an inner one. That of a tuple is not enough.
#[cold]
fn name_field(error: Error, ty: &Type, variant: usize, reader: &mut Reader<'_, '_>) -> Error {
    if reader.failure.names_its_field {
        return error;
    }
    reader.failure.names_its_field = ty.name != TUPLE;
    let mut name = String::new();
    ty.spell_op(variant, Form::Row, &mut name);
    match ty.variants[variant].fields.get(usize::from(reader.scope.slot.field)) {
        Some(field) => error.context(format_args!("in the field `{}` of `{name}`", field.name)),
        None => error.context(format_args!("in `{name}`")),
    }
}

/// The operands of one value.
#[expect(clippy::len_without_is_empty, reason = "nothing asks")]
pub trait Fields<'m>: Copy {
    fn len(self) -> usize;
    /// `index` is less than the length.
    fn get(self, index: usize) -> Operand<'m>;
    /// The same as a value, if there is a quick way to it.
    fn small<'a, T: FromIr<'a>>(self, index: usize, integers: Integers) -> Option<T>;
    fn location(self) -> Option<Location>;
}

impl<'m> Fields<'m> for Entry<'m> {
    #[inline(always)]
    fn len(self) -> usize {
        self.operand_count()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get(self, index: usize) -> Operand<'m> {
        self.operand(index)
    }

    #[inline(always)]
    fn small<'a, T: FromIr<'a>>(self, index: usize, integers: Integers) -> Option<T> {
        T::from_small_literal(self.small_literal(index, integers.may_be_negative::<T>())?)
    }

    #[inline]
    fn location(self) -> Option<Location> {
        Some(Location { line: Entry::location(self)?, column: self.column().unwrap_or(0) })
    }
}

/// One row of a list that is stored as a list for each field.
#[derive(Clone, Copy)]
struct Cells<'c> {
    columns: &'c [Numbers<'c>],
    row: usize,
}

impl<'m> Fields<'m> for Cells<'_> {
    #[inline(always)]
    fn len(self) -> usize {
        self.columns.len()
    }

    #[inline(always)]
    fn get(self, index: usize) -> Operand<'m> {
        self.columns[index].get(self.row).map_or(Operand::Null, Operand::Literal)
    }

    #[inline(always)]
    fn small<'a, T: FromIr<'a>>(self, index: usize, integers: Integers) -> Option<T> {
        integers.small(self.columns.get(index)?.get(self.row)?)
    }

    fn location(self) -> Option<Location> {
        None
    }
}

/// The operands of one value, by the fields that they are for.
#[derive(Clone, Copy)]
pub struct Stored<'m, F> {
    fields: F,
    slots: &'m [Slot],
}

impl<'m, F: Fields<'m>> Stored<'m, F> {
    #[inline(always)]
    pub fn field<'a, T: FromIr<'a>>(self, field: usize, reader: &mut Reader<'a, 'm>) -> Result<T> {
        let slot = self.slots[field];
        match self.fields.small(slot.operand.unwrap_or_default().into(), slot.integers) {
            Some(value) => Ok(value),
            None => {
                if T::CLASS.is_number() {
                    std::hint::cold_path();
                }
                self.read(slot, reader)
            }
        }
    }

    #[inline(never)]
    fn read<'a, T: FromIr<'a>>(self, slot: Slot, reader: &mut Reader<'a, 'm>) -> Result<T> {
        reader.scope.slot = slot;
        T::read(self.fields.get(slot.operand.unwrap_or_default().into()), reader)
    }

    /// Calls `read`, which then need capture nothing. With no optimisation, the captures of every
    /// variant would add to the frame of every level.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with<'a, T>(
        &self,
        reader: &mut Reader<'a, 'm>,
        read: impl FnOnce(&Self, &mut Reader<'a, 'm>) -> T,
    ) -> T {
        read(self, reader)
    }

    /// False if the field takes its default.
    #[inline(always)]
    pub fn has(self, field: usize) -> bool {
        self.slots[field].operand.is_some()
    }

    /// The field that is the instruction's own location.
    pub fn location<T: LocationField>(self, reader: &mut Reader<'_, 'm>) -> Result<T> {
        reader.scope.slot.field = u16::MAX;
        T::of(self.fields.location()).ok_or_else(|| misfit("the module has no location for it"))
    }
}
