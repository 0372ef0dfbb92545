//! Signatures and columns in serde's binary formats.
//!
//! Such a format may know a field only by its position, so one more field would shift all that irmod 0.1.0
//! has written in it. There these fields take no bytes, and their values are in one more attachment.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Result;
use crate::module::Module;
use crate::wire::{Reader, put_bytes, put_number};

/// A field that only a format for people holds.
pub(super) struct Later<T>(pub Option<T>);

impl<T> Default for Later<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Serialize> Serialize for Later<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.0.serialize(serializer),
            false => serializer.serialize_unit(),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Later<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => Option::deserialize(deserializer).map(Self),
            false => <()>::deserialize(deserializer).map(|()| Self(None)),
        }
    }
}

/// Each op's signature as a string, and then each instruction's column plus 1, or 0. None if the
/// module has neither.
pub(super) fn pack(module: &Module) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    for (op, _) in module.ops() {
        put_bytes(&mut bytes, op.signature.unwrap_or_default().as_bytes());
    }
    for index in 0..module.len().div_ceil(crate::module::BLOCK_LEN) {
        for entry in module.block(index)?.entries() {
            put_number(&mut bytes, entry.column().map_or(0, |column| u64::from(column) + 1));
        }
    }
    Ok(bytes.iter().any(|&byte| byte != 0).then_some(bytes))
}

/// Fills in the fields from what [`pack`] gave.
pub(super) fn unpack<'f, S: From<String> + 'f>(
    bytes: &[u8],
    signatures: impl Iterator<Item = &'f mut Later<S>>,
    columns: impl Iterator<Item = &'f mut Later<u32>>,
) -> Result<()> {
    let mut reader = Reader(bytes);
    for signature in signatures {
        signature.0 = Some(reader.text()?.to_owned().into());
    }
    for column in columns {
        column.0 = reader.number()?.checked_sub(1).map(|column| column as u32);
    }
    reader.finish()
}
