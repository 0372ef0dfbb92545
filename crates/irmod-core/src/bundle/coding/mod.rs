//! How modules are coded together: from an address to a module, or straight to its native file.
//!
//! A *family* of modules shares a *vocabulary*, and lies in *groups* of similar ones. This knows nothing
//! of names, nor of the file in which the parts lie. `docs/bundle-coding.md` gives the bytes.

mod content;
pub mod group;
mod parts;
pub mod vocabulary;
pub mod words;

use std::sync::Arc;

use bytes::Bytes;

use super::cache::Cache;
use crate::error::Result;
use crate::format::Storage;
use crate::format::layout::Version;
use crate::module::{Digest, Module};
pub use content::Content;
use group::Group;
pub use parts::{Address, PartKind, Parts, mislinked};
use vocabulary::Vocabulary;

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

    /// For parts of the current version that are not in a bundle.
    pub fn with_cache_bytes(cache_bytes: usize) -> Self {
        Self::new(Version::Two, cache_bytes)
    }

    /// What is at `address`. `digest` is there if the writer said that it is needed. Errors will call
    /// a module `origin`.
    #[inline]
    pub fn get(
        &self,
        parts: &impl Parts,
        address: Address,
        digest: Option<Digest>,
        origin: impl FnOnce() -> String,
    ) -> Result<Content> {
        let Some(group) = self.group_at(parts, address.part)? else {
            return alone(parts, address.part, digest, origin());
        };
        let vocabulary = self.vocabulary(parts, group.vocabulary)?;
        group.decode(address.slot, &vocabulary.coding, digest, origin)
    }

    /// The file at `address`, yet to be decoded. None if a module is there.
    #[inline]
    pub(super) fn file(&self, parts: &impl Parts, address: Address) -> Result<Option<CodedFile>> {
        let Some(group) = self.group_at(parts, address.part)? else { return Ok(None) };
        let vocabulary = self.vocabulary(parts, group.vocabulary)?;
        let len = group.file_len(address.slot, &vocabulary.coding)?;
        Ok(len.map(|len| CodedFile { group, vocabulary, slot: address.slot, len }))
    }

    /// None if a module has the part to itself.
    #[inline]
    fn group_at(&self, parts: &impl Parts, part: usize) -> Result<Option<Arc<Group>>> {
        if let Some(group) = self.cache.get(part) {
            return Ok(Some(group));
        }
        match parts.kind(part)? {
            PartKind::Group { vocabulary } => self.group(parts, part, vocabulary).map(Some),
            PartKind::Module => Ok(None),
            PartKind::Vocabulary => Err(mislinked()),
        }
    }

    fn group(&self, parts: &impl Parts, part: usize, vocabulary_part: usize) -> Result<Arc<Group>> {
        let vocabulary = self.vocabulary(parts, vocabulary_part)?;
        let parse = |frame: Bytes| Group::read(&frame, &vocabulary, vocabulary_part);
        self.cache.get_or_make(part, || parts.read(part, parse))
    }

    fn vocabulary(&self, parts: &impl Parts, part: usize) -> Result<Arc<Vocabulary>> {
        self.cache.get_or_make(part, || match parts.kind(part)? {
            PartKind::Vocabulary => parts.read(part, |frame| Vocabulary::read(&frame, self.format)),
            _ => Err(mislinked()),
        })
    }
}

/// A file in a group.
pub(super) struct CodedFile {
    group: Arc<Group>,
    vocabulary: Arc<Vocabulary>,
    slot: usize,
    pub len: usize,
}

impl CodedFile {
    /// `file` has its length. Errors will call it `origin`.
    #[inline]
    pub fn decode_into(&self, file: &mut [u8], origin: impl FnOnce() -> String) -> Result<()> {
        self.group.decode_into(self.slot, &self.vocabulary.coding, file, origin)
    }
}

/// The module that has a part to itself.
fn alone(
    parts: &impl Parts,
    part: usize,
    digest: Option<Digest>,
    origin: String,
) -> Result<Content> {
    parts.read(part, |bytes| {
        let module = Module::from_storage(Storage::Memory(bytes), Some(origin))?;
        // A writer always states it, so a program that only reads needs no code to compute it.
        let stated = module.identity().get().ok_or_else(mislinked)?.digest();
        let is_the_one = digest.is_none_or(|it| it == stated);
        if is_the_one { Ok(Content::Module(module)) } else { Err(mislinked()) }
    })
}
