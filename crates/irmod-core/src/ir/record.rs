//! Structs, enums and tuples. A value of one is an instruction, with an operand for each field.

use super::FromIr;
use super::describe::{Form, TUPLE, Type};
use super::label::LabelledList;
use super::location::{Location, LocationField};
use super::plan::{Reading, Slot};
use super::reader::{Reader, misfit};
use super::unknown::Unknown;
use super::writer::{Open, Writer};
use crate::error::{Error, Result};
use crate::module::{Entry, Operand, PLAIN_OPERANDS};

/// Too large for plain operands, so that one test finds both.
pub const NOT_NUMBERS: [u64; PLAIN_OPERANDS] = [u64::MAX; _];

/// For [`Record::numbers`], from the [number](super::Ir::number) of each field.
#[inline(always)]
pub fn few_numbers<const N: usize>(numbers: [u64; N]) -> [u64; PLAIN_OPERANDS] {
    let mut few = [0; _];
    let Some(first) = few.get_mut(..N) else { return NOT_NUMBERS };
    first.copy_from_slice(&numbers);
    few
}

/// What the derive says of a type, for writing it.
#[doc(hidden)]
pub trait Record {
    const TYPE: &'static Type;

    /// The index of the variant.
    #[inline(always)]
    fn variant(&self) -> usize {
        0
    }

    /// The [number](super::Ir::number) of each field and then zeros, or [`NOT_NUMBERS`].
    #[inline(always)]
    fn numbers(&self) -> [u64; PLAIN_OPERANDS] {
        NOT_NUMBERS
    }

    /// Adds an operand for each field.
    fn write_operands(&self, writer: &mut Writer);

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

    /// The quick way to a current variant whose fields are a few numbers. None for any other index.
    #[inline(always)]
    fn from_numbers(_variant: usize, _: [i64; PLAIN_OPERANDS]) -> Option<Self> {
        None
    }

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

/// A variant's index, and its literals followed by zeros.
pub type Plain = (usize, [u64; PLAIN_OPERANDS]);

/// None unless the value's fields are a few small numbers.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn as_plain<T: Record>(value: &T) -> Option<Plain> {
    let numbers = value.numbers();
    let are_small = numbers.iter().fold(0, |all, number| all | number) <= u16::MAX.into();
    are_small.then(|| (value.variant(), numbers))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn write_record<T: Record>(value: &T, writer: &mut Writer) -> Result<()> {
    let Some((variant, numbers)) = as_plain(value) else { return write_any_record(value, writer) };
    let op = writer.ops.of(T::TYPE, variant, Form::Row);
    writer.add_plain_row(op, numbers, T::TYPE.variants[variant].fields.len());
    Ok(())
}

#[inline(never)]
fn write_any_record<T: Record>(value: &T, writer: &mut Writer) -> Result<()> {
    if let Some(unknown) = value.as_unknown() {
        return unknown.write(writer);
    }
    let has_labels = const { T::TYPE.labelled_field.is_some() };
    if has_labels {
        writer.labels.begin(writer.position);
    }
    value.write_operands(writer);
    let op = writer.ops.of(T::TYPE, value.variant(), Form::Row);
    if let Some(mut open) = writer.end_row(op) {
        open.labelled_field = T::TYPE.labelled_field;
        writer.descend()?;
        value.write_children(writer, &open)?;
        writer.close(&open);
    }
    if has_labels { writer.settle_labels(T::TYPE) } else { Ok(()) }
}

#[inline(never)]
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

impl Reading {
    #[inline(always)]
    pub fn read<'a, 'm, T: ReadRecord<'a>>(
        &'m self,
        fields: impl Fields<'m>,
        reader: &mut Reader<'a, 'm>,
    ) -> Result<T> {
        let (index, slots, is_current) = match self {
            Self::Variant { index, slots, operands, is_current } if *operands == fields.len() => {
                (*index, slots, *is_current)
            }
            Self::Converted { old_shape, reading } => {
                return T::convert(*old_shape, reading, fields, reader);
            }
            _ => return Err(self.refusal(reader)),
        };
        let stored = Stored { fields, slots, is_current };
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
    pub(super) fn slots(&self, reader: &mut Reader<'_, '_>) -> Result<&[Slot]> {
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
    /// The same as a number, if there is a quick way to it.
    fn small_literal(self, index: usize) -> Option<i64>;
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
    fn small_literal(self, index: usize) -> Option<i64> {
        Entry::small_literal(self, index)
    }

    #[inline]
    fn location(self) -> Option<Location> {
        Some(Location { line: Entry::location(self)?, column: self.column().unwrap_or(0) })
    }
}

/// The operands of one value, by the fields that they are for.
#[derive(Clone, Copy)]
pub struct Stored<'m, F> {
    fields: F,
    slots: &'m [Slot],
    is_current: bool,
}

impl<'m, F: Fields<'m>> Stored<'m, F> {
    /// For a reading that [is current](Reading::as_current).
    #[inline(always)]
    pub(super) fn current(fields: F, slots: &'m [Slot]) -> Self {
        Self { fields, slots, is_current: true }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<'a, T: FromIr<'a>>(&self, field: usize, reader: &mut Reader<'a, 'm>) -> Result<T> {
        if self.is_current
            && let Some(value) = self.fields.small_literal(field).and_then(T::from_small_literal)
        {
            return Ok(value);
        }
        if T::CLASS.is_number() {
            std::hint::cold_path();
        }
        let slot = self.slots[field];
        read_operand(self.fields.get(slot.operand.unwrap_or_default().into()), slot, reader)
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
        self.is_current || self.slots[field].operand.is_some()
    }

    /// The field that is the instruction's own location.
    pub fn location<T: LocationField>(self, reader: &mut Reader<'_, 'm>) -> Result<T> {
        reader.scope.slot.field = u16::MAX;
        T::of(self.fields.location()).ok_or_else(|| misfit("the module has no location for it"))
    }
}

#[inline(never)]
fn read_operand<'a, 'm, T: FromIr<'a>>(
    operand: Operand<'m>,
    slot: Slot,
    reader: &mut Reader<'a, 'm>,
) -> Result<T> {
    reader.scope.slot = slot;
    T::read(operand, reader)
}
