//! Pointers, which are stored as what they point to, and `Option`.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::describe::{Class, Kind, Limit};
use super::reader::{Reader, misfit};
use super::record::Plain;
use super::writer::Writer;
use super::{FromIr, Ir, list, scalars};
use crate::error::Result;
use crate::module::{Entry, Operand};

/// Implements [`Ir`] for a type that is stored as another, which it can be borrowed as.
macro_rules! stored_as {
    (@kind $target:ty) => { <$target>::KIND };
    (@kind $target:ty, $own:expr) => { &$own };
    ($([$($parameters:tt)*] $ty:ty: $target:ty $(, $kind:expr)?;)*) => {$(
        impl<$($parameters)*> Ir for $ty {
            const KIND: &'static Kind = stored_as!(@kind $target $(, $kind)?);
            const CLASS: Class = <$target>::CLASS;
            const IS_FLAT: bool = <$target>::IS_FLAT;

            #[inline(always)]
            fn write_operand(&self, writer: &mut Writer) {
                <$target>::write_operand(self, writer);
            }

            #[inline(always)]
            fn has_child(&self) -> bool {
                <$target>::has_child(self)
            }

            #[inline(always)]
            fn write_child(&self, writer: &mut Writer) -> Result<()> {
                <$target>::write_child(self, writer)
            }

            #[inline(always)]
            fn number(&self) -> u64 {
                <$target>::number(self)
            }

            #[inline(always)]
            fn as_plain(&self) -> Option<Plain> {
                <$target>::as_plain(self)
            }

            #[inline(always)]
            fn field_number(&self, field: usize) -> u64 {
                <$target>::field_number(self, field)
            }
        }
    )*};
}

stored_as! {
    [T: Ir + ?Sized] &T: T;
    [T: Ir + ?Sized] Box<T>: T;
    [T: Ir + ?Sized] Rc<T>: T;
    [T: Ir + ?Sized] Arc<T>: T;
    [T: Ir + ToOwned + ?Sized] Cow<'_, T>: T;
    [T: Ir] Vec<T>: [T];
    [T: Ir, const N: usize] [T; N]: [T], Kind::List(T::KIND, Limit::Length(N));
    [] String: str;
}

macro_rules! read_pointers {
    ($($pointer:ident)*) => {$(
        impl<'a, T: FromIr<'a>> FromIr<'a> for $pointer<T> {
            #[inline]
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                T::read(operand, reader).map(Self::new)
            }

            fn read_columns<'m>(list: Entry<'m>, reader: &mut Reader<'a, 'm>) -> Result<Vec<Self>> {
                Ok(T::read_columns(list, reader)?.into_iter().map(Self::new).collect())
            }
        }

        impl<'a, T: FromIr<'a>> FromIr<'a> for $pointer<[T]> {
            #[inline]
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                list::read(operand, reader).map(Self::from)
            }
        }

        impl<'a> FromIr<'a> for $pointer<str> {
            #[inline(always)]
            fn from_text(text: &str) -> Option<Self> {
                Some(text.into())
            }

            #[inline]
            fn read<'m>(operand: Operand<'m>, _: &mut Reader<'a, 'm>) -> Result<Self> {
                scalars::read_str(operand).map(Self::from)
            }
        }
    )*};
}

read_pointers!(Box Rc Arc);

/// Null already stands for a value of such a type, so `Some` of one is stored as a list of one.
const fn is_nullable<T: Ir>() -> bool {
    matches!(T::CLASS, Class::Optional)
}

impl<T: Ir> Ir for Option<T> {
    const KIND: &'static Kind = &Kind::Option(T::KIND);
    const CLASS: Class = Class::Optional;

    #[inline]
    fn write_operand(&self, writer: &mut Writer) {
        match self {
            None => writer.operand(Operand::Null),
            Some(_) if is_nullable::<T>() => writer.reference(),
            Some(value) => value.write_operand(writer),
        }
    }

    #[inline]
    fn has_child(&self) -> bool {
        self.as_ref().is_some_and(|value| is_nullable::<T>() || value.has_child())
    }

    #[inline]
    fn write_child(&self, writer: &mut Writer) -> Result<()> {
        match self {
            Some(value) if !is_nullable::<T>() => value.write_child(writer),
            _ => list::write_child(self.iter(), writer),
        }
    }

    #[inline]
    fn number(&self) -> u64 {
        self.as_ref().filter(|_| !is_nullable::<T>()).map_or(u64::MAX, T::number)
    }
}

impl<'a, T: FromIr<'a>> FromIr<'a> for Option<T> {
    #[inline]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        if matches!(operand, Operand::Null) {
            return Ok(None);
        }
        if !is_nullable::<T>() {
            return T::read(operand, reader).map(Some);
        }
        match <[T; 1]>::try_from(list::read(operand, reader)?) {
            Ok([value]) => Ok(Some(value)),
            Err(_) => Err(misfit("an option holds other than one value")),
        }
    }

    #[inline(always)]
    fn from_small_literal(literal: i64) -> Option<Self> {
        T::from_small_literal(literal).filter(|_| !is_nullable::<T>()).map(Some)
    }
}
