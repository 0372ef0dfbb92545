//! How any list is stored. That depends on its elements.
//!
//! | Elements | The operand | Its child |
//! |---|---|---|
//! | Numbers | Packed [`Numbers`], or plain bytes | |
//! | None | The literal 0 | |
//! | Structs of numbers | A reference | One instruction, with a list of numbers for each field |
//! | Other structs and enums | A reference | A `list` with their number, and each as a child |
//! | Anything else | A reference | A `list` with an operand for each |

use super::columns::{push_while_some, write_columns};
use super::describe::{Class, Kind};
use super::plan::Integers;
use super::reader::{Reader, numbers_in};
use super::writer::Writer;
use super::{FromIr, Ir, scalars};
use crate::error::Result;
use crate::module::{Entry, InstId, Operand};

const EMPTY: Operand<'static> = Operand::Literal(0);

/// The elements of a list, which may be gone through more than once.
pub(super) trait Elements: ExactSizeIterator<Item: Ir> + Clone {}

impl<I: ExactSizeIterator<Item: Ir> + Clone> Elements for I {}

#[inline]
pub(super) fn has_child<T: Ir>(len: usize) -> bool {
    !T::CLASS.is_number() && len > 0
}

#[inline]
pub(super) fn write_operand<I: Elements>(elements: I, writer: &mut Writer) {
    if I::Item::CLASS.is_number() {
        writer.numbers(I::Item::KIND, elements.map(|element| element.number()));
    } else {
        write_reference(elements.len(), writer);
    }
}

/// The operand of a list that is not of numbers.
#[inline]
pub(super) fn write_reference(len: usize, writer: &mut Writer) {
    if len == 0 { writer.operand(EMPTY) } else { writer.reference() }
}

pub(super) fn write_child<I: Elements>(elements: I, writer: &mut Writer) -> Result<()> {
    let is_labelled = writer.labels.is_list_at(writer.position);
    if I::Item::IS_FLAT && !is_labelled {
        write_columns(elements, writer);
        Ok(())
    } else if I::Item::CLASS.is_record() {
        write_children(elements, is_labelled, writer)
    } else {
        write_operands(elements, writer)
    }
}

fn write_children<I: Elements>(
    mut elements: I,
    is_labelled: bool,
    writer: &mut Writer,
) -> Result<()> {
    writer.literal(elements.len() as u64);
    let op = writer.ops.list();
    let open = writer.end_parent_row(op);
    writer.descend()?;
    let Kind::Record(ty) = I::Item::KIND else { unreachable!("the elements are records") };
    loop {
        let start = writer.position;
        let next = writer.add_plain_rows(ty(), &mut elements);
        if is_labelled {
            writer.labels.add_targets(start..writer.position + u32::from(next.is_some()));
        }
        let Some(element) = next else { break };
        element.write_child(writer)?;
    }
    writer.close(&open);
    Ok(())
}

fn write_operands(elements: impl Elements, writer: &mut Writer) -> Result<()> {
    elements.clone().for_each(|element| element.write_operand(writer));
    let op = writer.ops.list();
    if let Some(open) = writer.end_row(op) {
        writer.descend()?;
        for (index, element) in elements.enumerate() {
            writer.field_child(&open, index, &element)?;
        }
        writer.close(&open);
    }
    Ok(())
}

#[inline]
pub(super) fn read<'a, 'm, T: FromIr<'a>>(
    operand: Operand<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    match operand {
        Operand::Literal(0) => Ok(Vec::new()),
        Operand::Bytes(_) if !T::CLASS.is_record() => read_numbers(operand, reader),
        _ => read_instruction(operand, reader),
    }
}

fn read_numbers<'a, 'm, T: FromIr<'a>>(
    operand: Operand<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    let plain = operand.bytes().filter(|_| reader.integers() == Integers::Bytes);
    if let Some(values) = plain.and_then(T::copy_bytes) {
        return Ok(values);
    }
    let numbers = numbers_in(operand, reader.integers())?;
    let mut values = Vec::with_capacity(numbers.len());
    if let Some(narrow) = numbers.as_narrow() {
        push_while_some(&mut values, narrow.iter().map(T::from_small_literal));
    }
    read_rest(values, numbers.iter().map(Operand::Literal), reader)
}

/// Reads the operands after those that `values` has already.
#[cfg_attr(not(debug_assertions), inline(always))]
fn read_rest<'a, 'm, T: FromIr<'a>>(
    mut values: Vec<T>,
    operands: impl ExactSizeIterator<Item = Operand<'m>>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    if values.len() < operands.len() {
        for operand in operands.skip(values.len()) {
            values.push(T::read(operand, reader)?);
        }
    }
    Ok(values)
}

#[inline(never)]
fn read_texts<'a, 'm, T: FromIr<'a>>(
    list: Entry<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(list.operand_count());
    push_while_some(&mut values, list.operands_likely_bytes().map(scalars::from_text));
    read_rest(values, list.operands(), reader)
}

fn read_instruction<'a, 'm, T: FromIr<'a>>(
    operand: Operand<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    let (entry, outer) = reader.enter(operand)?;
    let values = if reader.list_op != Some(entry.op()) {
        T::read_columns(entry, reader)
    } else if T::CLASS.is_record() {
        read_children(entry, reader)
    } else if matches!(T::CLASS, Class::Text) {
        read_texts(entry, reader)
    } else {
        read_rest(Vec::with_capacity(entry.operand_count()), entry.operands(), reader)
    };
    // An error that no element has named is this list's field's.
    let values = values.inspect_err(|_| reader.scope.slot = outer.slot)?;
    reader.leave(outer);
    Ok(values)
}

fn read_children<'a, 'm, T: FromIr<'a>>(
    list: Entry<'m>,
    reader: &mut Reader<'a, 'm>,
) -> Result<Vec<T>> {
    /// Lists nest, so a false number in each must not reserve much. Deeper ones get less.
    const MOST_RESERVED_BYTES: usize = 1 << 20;
    // It is only a hint, since an edit of the module may have added or removed children.
    let stated = list.operands().next().and_then(Operand::literal).unwrap_or(0);
    let likely = stated.min((reader.scope.end - reader.scope.start).into()) as usize;
    let most_bytes = MOST_RESERVED_BYTES >> (reader.depth.levels() / 8).min(10);
    let mut values = Vec::with_capacity(likely.min(most_bytes / size_of::<T>().max(1)));
    T::read_children(&mut values, reader)?;
    Ok(values)
}

pub(super) fn read_each_child<'a, T: FromIr<'a>>(
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<()> {
    let mut position = reader.scope.start;
    while position < reader.scope.end {
        values.push(T::read(Operand::Ref(InstId::at(position)), reader)?);
        position = reader.last_end;
    }
    Ok(())
}
