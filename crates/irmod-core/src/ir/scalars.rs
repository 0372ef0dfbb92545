//! Numbers and strings: what is one operand with no child.

use std::any::type_name;
use std::borrow::Cow;
use std::fmt::Display;

use super::describe::{Class, Kind};
use super::plan::Integers;
use super::reader::{Reader, misfit, unexpected};
use super::writer::Writer;
use super::{FromIr, Ir};
use crate::error::{Error, Result};
use crate::module::Operand;
use crate::utf8;

/// Implements [`Ir`] for types that are always a literal.
macro_rules! numbers {
    ($($ty:ty: $kind:expr, $literal:expr;)*) => {$(
        impl Ir for $ty {
            const KIND: &'static Kind = &$kind;
            const CLASS: Class = Class::Number;

            #[inline]
            fn write_operand(&self, writer: &mut Writer) {
                writer.literal(self.number());
            }

            #[inline]
            fn number(&self) -> u64 {
                $literal(*self)
            }
        }
    )*};
}

fn signed(value: impl Into<i64>) -> u64 {
    value.into().cast_unsigned()
}

numbers! {
    u8: Kind::Byte, u64::from;
    u16: Kind::Integer("u16"), u64::from;
    u32: Kind::Integer("u32"), u64::from;
    u64: Kind::Integer("u64"), u64::from;
    usize: Kind::Integer("u64"), |it| it as u64;
    i8: Kind::Integer("i8"), signed;
    i16: Kind::Integer("i16"), signed;
    i32: Kind::Integer("i32"), signed;
    i64: Kind::Integer("i64"), signed;
    isize: Kind::Integer("i64"), |it| signed(it as i64);
    f32: Kind::Plain("f32"), |it: f32| it.to_bits().into();
    f64: Kind::Plain("f64"), f64::to_bits;
    bool: Kind::Plain("bool"), u64::from;
    char: Kind::Plain("char"), u64::from;
}

/// Implements [`Ir`] for integers that are a literal if they fit the narrower type, and else bytes.
macro_rules! long_integers {
    ($($ty:ty: $narrower:ty;)*) => {$(
        impl Ir for $ty {
            const KIND: &'static Kind = &Kind::Integer(stringify!($ty));
            const CLASS: Class = Class::Other;

            fn write_operand(&self, writer: &mut Writer) {
                match <$narrower>::try_from(*self) {
                    Ok(narrower) => narrower.write_operand(writer),
                    Err(_) => writer.bytes(&self.to_le_bytes()),
                }
            }
        }
    )*};
}

long_integers! {
    u128: u64;
    i128: i64;
}

#[inline(always)]
fn read_integer<T>(operand: Operand<'_>, reader: &Reader<'_, '_>) -> Result<T>
where
    T: TryFrom<i64> + TryFrom<u128> + TryFrom<i128>,
{
    if let Operand::Literal(bits) = operand
        && (bits.cast_signed() >= 0 || reader.integers() == Integers::Signed)
        && let Ok(value) = T::try_from(bits.cast_signed())
    {
        return Ok(value);
    }
    read_large_integer(operand, reader.integers())
}

#[cold]
fn read_large_integer<T: TryFrom<u128> + TryFrom<i128>>(
    operand: Operand<'_>,
    stored: Integers,
) -> Result<T> {
    let bits = match operand {
        Operand::Literal(bits) if stored == Integers::Signed => {
            i128::from(bits.cast_signed()).cast_unsigned()
        }
        Operand::Literal(bits) => bits.into(),
        Operand::Bytes(bytes) if let Ok(bytes) = bytes.try_into() => u128::from_le_bytes(bytes),
        _ => return Err(unexpected(operand, "an integer")),
    };
    match stored {
        Integers::Signed => {
            T::try_from(bits.cast_signed()).map_err(|_| too_large::<T>(bits.cast_signed()))
        }
        _ => T::try_from(bits).map_err(|_| too_large::<T>(bits)),
    }
}

fn too_large<T>(value: impl Display) -> Error {
    misfit(format_args!("{value} does not fit in a `{}`", type_name::<T>()))
}

macro_rules! read_integers {
    ($($ty:ty)*) => {$(
        impl<'a> FromIr<'a> for $ty {
            #[inline(always)]
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                read_integer(operand, reader)
            }

            #[inline(always)]
            fn from_small_literal(literal: i64) -> Option<Self> {
                literal.try_into().ok()
            }
        }
    )*};
}

read_integers!(u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl<'a> FromIr<'a> for u8 {
    #[inline(always)]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        read_integer(operand, reader)
    }

    #[inline(always)]
    fn from_small_literal(literal: i64) -> Option<Self> {
        literal.try_into().ok()
    }

    #[inline]
    fn copy_bytes(bytes: &[u8]) -> Option<Vec<Self>> {
        Some(bytes.to_vec())
    }
}

/// Implements [`FromIr`] for types that some literals stand for.
macro_rules! read_literals {
    ($($ty:ty: $what:literal, $value:expr;)*) => {$(
        impl<'a> FromIr<'a> for $ty {
            #[inline]
            fn read<'m>(operand: Operand<'m>, _: &mut Reader<'a, 'm>) -> Result<Self> {
                operand.literal().and_then($value).ok_or_else(|| unexpected(operand, $what))
            }

            #[inline(always)]
            fn from_small_literal(literal: i64) -> Option<Self> {
                $value(literal.cast_unsigned())
            }
        }
    )*};
}

read_literals! {
    f32: "an `f32`", |bits: u64| bits.try_into().ok().map(f32::from_bits);
    f64: "an `f64`", |bits| Some(f64::from_bits(bits));
    bool: "a `bool`", |bits: u64| bits.try_into().ok();
    char: "a `char`", |bits: u64| char::from_u32(bits.try_into().ok()?);
}

impl Ir for str {
    const KIND: &'static Kind = &Kind::Plain("string");
    const CLASS: Class = Class::Text;

    #[inline]
    fn write_operand(&self, writer: &mut Writer) {
        writer.bytes(self.as_bytes());
    }
}

/// The quick way to a value that owns a copy of a string.
#[inline(always)]
pub(super) fn from_text<'a, T: FromIr<'a>>(operand: Operand<'_>) -> Option<T> {
    T::from_text(utf8::as_str(operand.bytes()?)?)
}

#[inline]
pub(super) fn read_str(operand: Operand<'_>) -> Result<&str> {
    as_str(operand.bytes(), operand)
}

#[inline]
fn as_str<'s>(bytes: Option<&'s [u8]>, operand: Operand<'_>) -> Result<&'s str> {
    let text = bytes.and_then(utf8::as_str);
    text.ok_or_else(|| unexpected(operand, "a string"))
}

/// None if the bytes cannot be borrowed.
fn borrow_str<'a>(operand: Operand<'_>, reader: &Reader<'a, '_>) -> Result<Option<&'a str>> {
    let bytes = operand.bytes().ok_or_else(|| unexpected(operand, "a string"))?;
    reader.borrow(bytes).map(|bytes| as_str(Some(bytes), operand)).transpose()
}

/// None if the bytes cannot be borrowed.
fn borrow_bytes<'a>(operand: Operand<'_>, reader: &Reader<'a, '_>) -> Option<&'a [u8]> {
    reader.borrow(operand.bytes().filter(|_| reader.integers() == Integers::Bytes)?)
}

#[cold]
fn cannot_borrow() -> Error {
    Error::unsupported("only a plain file can be borrowed from; open it, and call `from_module`")
}

impl<'a> FromIr<'a> for String {
    #[inline(always)]
    fn from_text(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }

    #[inline]
    fn read<'m>(operand: Operand<'m>, _: &mut Reader<'a, 'm>) -> Result<Self> {
        read_str(operand).map(str::to_owned)
    }
}

impl<'a: 'b, 'b> FromIr<'a> for &'b str {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        borrow_str(operand, reader)?.ok_or_else(cannot_borrow)
    }
}

impl<'a: 'b, 'b> FromIr<'a> for &'b [u8] {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        if reader.integers() != Integers::Bytes {
            return Err(reader.mismatch("it is stored as a list of wider numbers"));
        }
        operand.bytes().ok_or_else(|| unexpected(operand, "bytes"))?;
        borrow_bytes(operand, reader).ok_or_else(cannot_borrow)
    }
}

impl<'a: 'b, 'b> FromIr<'a> for Cow<'b, str> {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        match borrow_str(operand, reader)? {
            Some(text) => Ok(Cow::Borrowed(text)),
            None => String::read(operand, reader).map(Cow::Owned),
        }
    }
}

impl<'a: 'b, 'b> FromIr<'a> for Cow<'b, [u8]> {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        match borrow_bytes(operand, reader) {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => Vec::read(operand, reader).map(Cow::Owned),
        }
    }
}
