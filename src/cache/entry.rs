//! The keys and values under which the compile cache uses the store.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::module::Module;
use crate::store::{Blob, Key};

/// Raise this whenever a fix makes the key cover more, so that no earlier entry is served.
const PRODUCER: &str = "irmod run 6";

/// A key in the compile cache's own part of the store.
pub(super) fn key(purpose: &str) -> Key {
    Key::new(PRODUCER).with(purpose)
}

pub(super) fn encode(value: &impl Serialize) -> Module {
    Blob::wrap(postcard::to_stdvec(value).unwrap_or_default())
}

pub(super) fn decode<T: DeserializeOwned>(entry: Option<Module>) -> Option<T> {
    postcard::from_bytes(&Blob::of(&entry?)?).ok()
}
