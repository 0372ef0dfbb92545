//! The quick way through a list of structs or enums. Most of a VM's instructions are *leaves*: they
//! have no children, so they need no scope of their own.

use super::describe::Form;
use super::plan::Plans;
use super::reader::Reader;
use super::record::{ReadRecord, Stored, read_record};
use crate::error::Result;
use crate::module::{Entry, InstId, Operand};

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
            values.push(read_record(Operand::Ref(InstId::at(position)), reader)?);
            position = reader.last_end;
        }
    }
    Ok(())
}

/// Reads elements from `start` for as long as they are leaves of a variant that has not changed, and
/// gives the position of the next.
#[inline(never)]
fn read_leaves<'a, T: ReadRecord<'a>>(
    start: u32,
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<u32> {
    let (plans, scope) = (reader.source.plans(), reader.scope);
    let mut entries = reader.entries_at(start)?;
    let end = scope.end.min(start.saturating_add(reader.budget));
    let mut position = start;
    while position < end {
        let mut rest = entries.clone();
        let Some(entry) = rest.next_at_hand().filter(|entry| entry.is_leaf()) else { break };
        if let Some(value) = read_plain(entry, plans) {
            values.push(value);
        } else {
            std::hint::cold_path();
            (reader.scope.start, reader.scope.end) = (position + 1, position + 1);
            if !read_leaf(entry, values, reader) {
                break;
            }
        }
        (entries, position) = (rest, position + 1);
    }
    reader.failure = Default::default();
    reader.scope = scope;
    reader.budget -= position - start;
    reader.go_on_from(position, entries);
    Ok(position)
}

/// Appends one. False if the general way is needed. That meets any error again, and knows what to make of it.
#[inline(never)]
fn read_leaf<'a, 'm, T: ReadRecord<'a>>(
    entry: Entry<'m>,
    values: &mut Vec<T>,
    reader: &mut Reader<'a, 'm>,
) -> bool {
    let reading = reader.source.reading(entry.op(), T::TYPE, Form::Row);
    let Some((variant, slots)) = reading.as_current(entry.operand_count()) else { return false };
    let value = T::read_variant(variant, Stored::current(entry, slots), reader);
    value.map(|value| values.push(value)).is_ok()
}

/// None unless the operands are a few small numbers, and the op has been met before.
#[inline(always)]
fn read_plain<'a, T: ReadRecord<'a>>(entry: Entry<'_>, plans: Plans<'_>) -> Option<T> {
    let variant = plans.current_variant(entry.op(), entry.operand_count(), T::TYPE)?;
    T::from_numbers(variant, entry.plain_operands()?)
}
