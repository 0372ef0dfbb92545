//! Ranges, such as a span of source text. Each is stored as the tuple of its start and its end.

use std::ops::Range;

use super::describe::{Class, Kind};
use super::reader::Reader;
use super::writer::Writer;
use super::{FromIr, Ir};
use crate::error::Result;
use crate::module::{Entry, Operand};

fn ends<T>(range: &Range<T>) -> (&T, &T) {
    (&range.start, &range.end)
}

impl<T: Ir> Ir for Range<T> {
    const KIND: &'static Kind = <(T, T)>::KIND;
    const CLASS: Class = <(T, T)>::CLASS;
    const IS_FLAT: bool = <(T, T)>::IS_FLAT;

    #[inline]
    fn write_operand(&self, writer: &mut Writer) {
        ends(self).write_operand(writer);
    }

    #[inline]
    fn has_child(&self) -> bool {
        ends(self).has_child()
    }

    #[inline]
    fn write_child(&self, writer: &mut Writer) -> Result<()> {
        ends(self).write_child(writer)
    }

    #[inline(always)]
    fn field_number(&self, field: usize) -> u64 {
        ends(self).field_number(field)
    }
}

impl<'a, T: FromIr<'a>> FromIr<'a> for Range<T> {
    #[inline]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        <(T, T)>::read(operand, reader).map(|(start, end)| start..end)
    }

    fn read_columns<'m>(list: Entry<'m>, reader: &mut Reader<'a, 'm>) -> Result<Vec<Self>> {
        let pairs = <(T, T)>::read_columns(list, reader)?;
        Ok(pairs.into_iter().map(|(start, end)| start..end).collect())
    }
}
