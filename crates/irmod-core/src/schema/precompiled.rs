//! Schemas that a build script has turned into static data.

use std::sync::Arc;

use super::model::lazy::Lazy;
use super::model::packed::Pack;
use super::{Schema, Source};
use crate::wire::Reader;

/// Rises with any change to the packed form. Committed code may have been made by another irmod.
const LAYOUT: u32 = 1;

impl Schema {
    /// The bytes from which [`precompiled`](Self::precompiled) makes this schema again.
    #[doc(hidden)]
    pub fn precompile(&self) -> Vec<u8> {
        let mut packed = Vec::new();
        (LAYOUT, checksum(self.text())).pack(&mut packed);
        self.history().pack(&mut packed);
        packed
    }

    /// A schema from its text and its packed form, unless those no longer belong together.
    #[doc(hidden)]
    pub fn precompiled(text: &'static str, packed: &'static [u8]) -> Option<Self> {
        let source = Source::new("", text);
        let mut packed = Reader(packed);
        let is_current = u32::unpack(&mut packed) == LAYOUT
            && u64::unpack(&mut packed) == checksum(source.text());
        is_current.then(|| Self::of_packed(packed.0, source))
    }

    /// Like [`precompiled`](Self::precompiled), for a schema that is packed in each build.
    #[doc(hidden)]
    pub fn built_in(name: &str, text: &'static str, packed: &'static [u8]) -> Self {
        let mut source = Source::new(name, text);
        source.built_in = true;
        let mut packed = Reader(packed);
        <(u32, u64)>::unpack(&mut packed);
        Self::of_packed(packed.0, source)
    }

    fn of_packed(history: &'static [u8], source: Source) -> Self {
        // A history starts with that name.
        let dialect = String::unpack(&mut Reader(history));
        Self::of_parts(dialect, Arc::new(Lazy::of_packed(history)), source.into(), None)
    }
}

/// The same for any line ends, which a checkout may change.
fn checksum(text: &str) -> u64 {
    let kept: Vec<_> = text.bytes().filter(|&byte| byte != b'\r').collect();
    let hash = blake3::hash(&kept);
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}
