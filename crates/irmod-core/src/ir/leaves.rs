//! The quick way through a list of structs or enums. Most of a VM's instructions are *leaves*: they
//! have no children, so they need no scope of their own.

use super::describe::Form;
use super::reader::Reader;
use super::record::{ReadRecord, Stored, read_record};
use crate::error::Result;
use crate::module::{InstId, Operand};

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

/// Reads elements from `position` for as long as they are leaves of a variant that has not changed, and
/// gives the position of the next.
#[inline(never)]
fn read_leaves<'a, T: ReadRecord<'a>>(
    mut position: u32,
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<u32> {
    let source = &**reader.source;
    while position < reader.scope.end && reader.budget > 0 {
        position = reader.take_plain(
            position,
            T::TYPE,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |variant, numbers| {
                let Some(value) = T::from_numbers(variant, numbers) else { return false };
                values.push(value);
                true
            },
        )?;
        if position == reader.scope.end || reader.budget == 0 {
            break;
        }
        let Some(entry) = reader.peek().filter(|entry| entry.is_leaf()) else { break };
        if entry.is_plain() && source.learn_plain(entry.op(), T::TYPE) {
            continue;
        }
        if !read_leaf(position, values, reader)? {
            break;
        }
        position += 1;
    }
    Ok(position)
}

/// Appends one. False if the general way is needed. That meets any error again, and knows what to make of it.
#[inline(never)]
fn read_leaf<'a, T: ReadRecord<'a>>(
    position: u32,
    values: &mut Vec<T>,
    reader: &mut Reader<'a, '_>,
) -> Result<bool> {
    let entry = reader.entry_at(position)?;
    let reading = reader.source.reading(entry.op(), T::TYPE, Form::Row);
    let Some((variant, slots)) = reading.as_current(entry.operand_count()) else {
        return Ok(false);
    };
    let outer = reader.scope;
    (reader.scope.start, reader.scope.end) = (position + 1, position + 1);
    let value = T::read_variant(variant, Stored::current(entry, slots), reader);
    reader.scope = outer;
    let Ok(value) = value else {
        reader.failure = Default::default();
        return Ok(false);
    };
    values.push(value);
    reader.budget -= 1;
    Ok(true)
}
