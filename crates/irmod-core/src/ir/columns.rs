//! A list of structs of numbers, which is one instruction with a list of numbers for each field.

use super::Ir;
use super::describe::{Form, Kind};
use super::location::Location;
use super::plan::{Reading, Slot};
use super::reader::{Reader, numbers_in};
use super::record::{Fields, ReadRecord};
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::module::{Entry, Numbers, Operand, PLAIN_OPERANDS};

pub(super) fn write_columns<I: Iterator<Item: Ir> + Clone>(elements: I, writer: &mut Writer) {
    let Kind::Record(ty) = I::Item::KIND else { unreachable!("a flat type is a record") };
    for (index, field) in ty().variants[0].fields.iter().enumerate() {
        writer.numbers(field.kind, elements.clone().map(|element| element.field_number(index)));
    }
    let op = writer.ops.of(ty(), 0, Form::Columns);
    writer.end_row(op);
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
    const RUN: usize = 64;
    let mut runs = [[0; RUN]; PLAIN_OPERANDS];
    for start in (0..rows).step_by(RUN) {
        let len = RUN.min(rows - start);
        for (column, run) in columns.iter().zip(&mut runs) {
            column.copy_to(start, &mut run[..len]);
        }
        let [a, b, c, d] = &runs;
        let value = |row: usize| T::from_numbers(0, [a[row], b[row], c[row], d[row]]);
        if !(0..len).fold(true, |all, row| all & value(row).is_some()) {
            return;
        }
        values.extend((0..len).map(|row| value(row).expect("it fits")));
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
