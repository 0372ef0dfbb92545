//! Integers that are never zero, such as the index of an interned name.

use std::num;

use super::describe::{Class, Kind};
use super::reader::{Reader, misfit};
use super::writer::Writer;
use super::{FromIr, Ir};
use crate::error::Result;
use crate::module::Operand;

/// How one is stored. As a newtype it never matches a plain integer, which may have been zero.
#[derive(irmod_derive::Ir)]
#[irmod(crate = crate)]
struct NonZero<T>(T);

macro_rules! non_zero {
    ($($integer:ty)*) => {$(
        impl Ir for num::NonZero<$integer> {
            const KIND: &'static Kind = NonZero::<$integer>::KIND;
            const CLASS: Class = Class::Number;

            #[inline]
            fn write_operand(&self, writer: &mut Writer) {
                self.get().write_operand(writer);
            }

            #[inline]
            fn number(&self) -> u64 {
                self.get().number()
            }
        }

        impl<'a> FromIr<'a> for num::NonZero<$integer> {
            #[inline]
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                let value = <$integer>::read(operand, reader)?;
                Self::new(value).ok_or_else(|| misfit("0 does not fit in a `NonZero`"))
            }

            #[inline(always)]
            fn from_small_literal(literal: i64) -> Option<Self> {
                Self::new(<$integer>::from_small_literal(literal)?)
            }
        }
    )*};
}

non_zero!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
