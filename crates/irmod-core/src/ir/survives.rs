//! Finding the serde values that would not come back from CBOR as they went in.

use serde::de::value::Error;
use serde::ser::{self, Serialize};

/// The most that the CBOR decoder takes.
const MOST_LEVELS: u32 = 127;

/// An error that says why, if `value` would not.
pub(super) fn check(value: &impl Serialize) -> Result<(), Error> {
    value.serialize(Probe { levels: 0, is_in_some: false })
}

/// A serializer that writes nothing.
#[derive(Clone, Copy)]
struct Probe {
    levels: u32,
    /// Whether the value is the whole content of a `Some`, which CBOR does not mark.
    is_in_some: bool,
}

impl Probe {
    fn descend(self, levels: u32) -> Result<Self, Error> {
        match self.levels + levels {
            levels @ ..=MOST_LEVELS => Ok(Self { levels, is_in_some: false }),
            _ => Err(ser::Error::custom(format_args!("it nests more than {MOST_LEVELS} levels"))),
        }
    }
}

macro_rules! scalars {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<(), Error> {
            Ok(())
        }
    )*};
}

macro_rules! containers {
    ($($method:ident($($argument:ty),*) $levels:literal)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<Self, Error> {
            self.descend($levels)
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for Probe {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars! {
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_f32(f32) serialize_f64(f64) serialize_bool(bool) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8])
        serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }

    containers! {
        serialize_seq(Option<usize>) 1 serialize_map(Option<usize>) 1
        serialize_tuple(usize) 1 serialize_tuple_struct(Name, usize) 1 serialize_struct(Name, usize) 1
        serialize_tuple_variant(Name, u32, Name, usize) 2
        serialize_struct_variant(Name, u32, Name, usize) 2
    }

    fn serialize_none(self) -> Result<(), Error> {
        match self.is_in_some {
            true => Err(ser::Error::custom("it holds `Some(None)`, which would load as `None`")),
            false => Ok(()),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(Self { is_in_some: true, ..self.descend(1)? })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.descend(1)?)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! parts {
    ($($container:ident { $($method:ident($($key:ty)?))* })*) => {$(
        impl ser::$container for Probe {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? part: &T) -> Result<(), Error> {
                part.serialize(*self)
            })*

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
