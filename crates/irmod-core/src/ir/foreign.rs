//! A field that goes through its serde impl. It is stored as CBOR, which describes itself, so that a
//! change to the foreign type is an error and is not misread.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::describe::{Class, Kind};
use super::reader::{Reader, unexpected};
use super::writer::Writer;
use super::{FromIr, Ir, survives};
use crate::error::{Error, Result};
use crate::module::Operand;

pub const SERDE: &Kind = &Kind::Plain("serde");

pub fn write_foreign<T: Serialize>(value: &T, writer: &mut Writer) {
    match encode(value) {
        Ok(bytes) => writer.bytes(&bytes),
        Err(error) => {
            let name = std::any::type_name::<T>();
            writer.fail(Error::invalid(format_args!("cannot serialize a `{name}`: {error}")));
        }
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>, String> {
    survives::check(value).map_err(|error| error.to_string())?;
    cbor4ii::serde::to_vec(Vec::new(), value).map_err(|error| error.to_string())
}

/// What derived code reads such a field as.
pub struct Foreign<T>(pub T);

impl<T: Serialize> Ir for Foreign<T> {
    const KIND: &'static Kind = SERDE;
    const CLASS: Class = Class::Other;

    fn write_operand(&self, writer: &mut Writer) {
        write_foreign(&self.0, writer);
    }
}

impl<'a, T: Serialize + DeserializeOwned> FromIr<'a> for Foreign<T> {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        let bytes = operand.bytes().ok_or_else(|| unexpected(operand, "serialized bytes"))?;
        cbor4ii::serde::from_slice(bytes).map(Self).map_err(|error| {
            let name = std::any::type_name::<T>();
            reader.mismatch(format_args!("it is not a serialized `{name}`: {error}"))
        })
    }
}
