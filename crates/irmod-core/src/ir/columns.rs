//! A list of structs of numbers, which is one instruction with a list of numbers for each field.

use super::Ir;
use super::describe::{Field, Form, Kind};
use super::location::Location;
use super::plan::{Reading, Slot};
use super::reader::{Reader, numbers_in};
use super::record::{Fields, ReadRecord};
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::module::{Entry, Numbers, Operand, PLAIN_OPERANDS};

pub(super) fn write_columns<I: Iterator<Item: Ir> + Clone>(elements: I, writer: &mut Writer) {
    let Kind::Record(ty) = I::Item::KIND else { unreachable!("a flat type is a record") };
    let fields = ty().variants[0].fields;
    // A loop for each of the first fields, so that those do not choose the field at each element.
    write_column::<0>(fields, elements.clone(), writer);
    write_column::<1>(fields, elements.clone(), writer);
    write_column::<2>(fields, elements.clone(), writer);
    for (index, field) in fields.iter().enumerate().skip(3) {
        writer.numbers(field.kind, elements.clone().map(|element| element.field_number(index)));
    }
    let op = writer.ops.of(ty(), 0, Form::Columns);
    writer.end_row(op);
}

#[inline(always)]
fn write_column<const INDEX: usize>(
    fields: &[Field],
    elements: impl Iterator<Item: Ir> + Clone,
    writer: &mut Writer,
) {
    if let Some(field) = fields.get(INDEX) {
        writer.numbers(field.kind, elements.map(|element| element.field_number(INDEX)));
    }
}

/// A list of `T` from the scope's instruction.
pub fn read_columns<'a, 'm, T: ReadRecord<'a>>(
    entry: Entry<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    let reading = reader.source.reading(entry.op(), T::TYPE, Form::Columns);
    let count = entry.operand_count();
    let (mut few, mut many) = ([Numbers::default(); PLAIN_OPERANDS], Vec::new());
    if count > PLAIN_OPERANDS {
        many.resize(count, Numbers::default());
    }
    let columns = few.get_mut(..count).unwrap_or(&mut many);
    let Some(rows) = find_columns(entry, reading.slots(reader)?, columns)? else {
        return Err(reader.mismatch(format_args!("no field of `{}` is stored", T::TYPE.name)));
    };
    let mut values = Vec::with_capacity(rows);
    if let Some((0, _)) = reading.as_current(count).filter(|_| count <= PLAIN_OPERANDS) {
        read_current(columns, rows, &mut values);
    }
    for row in values.len()..rows {
        values.push(read_row(reading, Cells { columns, row }, reader)?);
    }
    Ok(values)
}

/// Fills in the columns that some field reads, and gives their length. None if there are none.
fn find_columns<'m>(
    entry: Entry<'m>,
    slots: &[Slot],
    columns: &mut [Numbers<'m>],
) -> Result<Option<usize>> {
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
    Ok(rows)
}

/// The quick way, for a struct of a few fields that has not changed. It stops at a row that does not fit.
#[inline(never)]
fn read_current<'a, T: ReadRecord<'a>>(columns: &[Numbers<'_>], rows: usize, values: &mut Vec<T>) {
    // A column that the struct lacks is never looked at.
    let column = |index: usize| *columns.get(index).unwrap_or(&columns[0]);
    let (a, b, c, d) = (column(0), column(1), column(2), column(3));
    let value = |row| {
        let cell = |column: Numbers<'_>| column.get(row).unwrap_or(0).cast_signed();
        T::from_numbers(0, [cell(a), cell(b), cell(c), cell(d)])
    };
    push_while_some(values, (0..rows).map(value));
}

/// Appends values up to the first None, to a vector that has room for them.
#[inline(always)]
pub(super) fn push_while_some<T>(values: &mut Vec<T>, more: impl Iterator<Item = Option<T>>) {
    for value in more {
        // With no call to grow the vector, its length stays in a register.
        let Some(value) = value.filter(|_| values.len() < values.capacity()) else { return };
        values.push(value);
    }
}

#[inline(never)]
fn read_row<'a, 'm, T: ReadRecord<'a>>(
    reading: &'m Reading,
    cells: Cells<'_>,
    reader: &mut Reader<'a, 'm>,
) -> Result<T> {
    reading.read(cells, reader)
}

/// One row of the columns.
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
    fn small_literal(self, index: usize) -> Option<i64> {
        Some(self.columns.get(index)?.get(self.row)?.cast_signed())
    }

    fn location(self) -> Option<Location> {
        None
    }
}
