//! How modules are coded together: from an address to a module, or straight to its native file.
//!
//! This knows nothing of names, nor of the file in which the parts lie.

mod content;
pub mod group;

use std::sync::Arc;

use bytes::Bytes;

use super::cache::Cache;
use crate::error::{Error, Result};
use crate::format::Storage;
use crate::format::layout::Version;
use crate::module::{Digest, Module};
pub use content::Content;
use group::Shared;

/// Where a module is: a part, and if that is a group, the place in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub part: usize,
    pub slot: usize,
}

/// What a part that holds modules is.
///
/// In a large bundle there is a group for every few modules, so little should be spent on each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    /// A compressed `.irm`, for a module too large to gain from a group.
    Module,
    Vocabulary,
    Group {
        vocabulary: usize,
    },
}

/// The numbered parts of a file.
pub trait Parts {
    /// An error if there is no such part, or if it holds something other than modules.
    fn kind(&self, part: usize) -> Result<PartKind>;

    /// Checks the part's bytes and hands them to `parse`. Any error gets the part's place.
    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T>;
}

/// Decodes the modules in one file's parts.
pub struct Decoder {
    format: Version,
    /// The file's other parts may be kept here too, under their own numbers.
    pub cache: Cache,
}

impl Decoder {
    pub(crate) fn new(format: Version, cache_bytes: usize) -> Self {
        Self { format, cache: Cache::new(cache_bytes) }
    }

    /// What is at `address`. `digest` is there if the writer said that it is needed. Errors will call
    /// a module `origin`.
    pub fn get(
        &self,
        parts: &impl Parts,
        address: Address,
        digest: Option<Digest>,
        origin: impl FnOnce() -> String,
    ) -> Result<Content> {
        let module = match parts.kind(address.part)? {
            PartKind::Module => parts.read(address.part, |bytes| {
                let module = Module::from_storage(Storage::Memory(bytes), Some(origin()))?;
                let stated = module.digest()?;
                if digest.is_none_or(|it| it == stated) { Ok(module) } else { Err(mislinked()) }
            }),
            PartKind::Group { vocabulary } => {
                let shared = self.vocabulary(parts, vocabulary)?;
                let read = |frame: Bytes| group::read(&frame, &shared.dictionary);
                let group =
                    self.cache.get_or_make(address.part, || parts.read(address.part, read))?;
                let coded = group.get(address.slot).ok_or_else(mislinked)?;
                shared.vocabulary.decode(coded, digest.ok_or_else(mislinked)?, origin())
            }
            PartKind::Vocabulary => Err(mislinked()),
        };
        module.map(Content::Module)
    }

    fn vocabulary(&self, parts: &impl Parts, part: usize) -> Result<Arc<Shared>> {
        self.cache.get_or_make(part, || match parts.kind(part)? {
            PartKind::Vocabulary => parts.read(part, |frame| Shared::read(&frame, self.format)),
            _ => Err(mislinked()),
        })
    }
}

pub fn mislinked() -> Error {
    Error::malformed("the parts of the bundle do not fit together")
}
