//! A bundle, or a patch with all that lies beneath it: from a name to its file.

use std::sync::Arc;

use super::coding::{Address, CodedFile, Content, mislinked};
use super::delta::Delta;
use super::file::BundleFile;
use super::index::Key;
use super::natives::{self, Natives};
use super::page::{Page, Place, Row};
use crate::error::{Error, InFile, Result};
use crate::module::{Digest, Module};

pub(super) struct Layer {
    pub file: BundleFile,
    /// A patch has one.
    pub base: Option<Arc<Layer>>,
    pub natives: Natives,
}

impl Layer {
    pub fn len(&self) -> u64 {
        self.file.names.len
    }

    pub fn find(&self, name: &str) -> Result<Option<Entry<'_>>> {
        if let Some(page) = self.page_for(Key::Name(name))?
            && let Some(row) = page.row_named(name)
        {
            let is_removed = page.rows[row].place == Place::Removed;
            return Ok((!is_removed).then_some(Entry { layer: self, page, row }));
        }
        self.base.as_ref().map_or(Ok(None), |base| base.find(name))
    }

    /// The name with this place in the order of all names.
    pub fn at(&self, ordinal: u64) -> Result<Entry<'_>> {
        if ordinal >= self.len() {
            return Err(self.blame(mislinked()));
        }
        let page = self.page_for(Key::Ordinal(ordinal))?;
        let Some((row, page)) = page.and_then(|page| Some((page.row_up_to(ordinal)?, page))) else {
            return self.base()?.at(ordinal);
        };
        let Row { place, ordinal: own, next_in_base, .. } = page.rows[row];
        let is_present = place != Place::Removed;
        match (ordinal - own).checked_sub(is_present.into()) {
            None => Ok(Entry { layer: self, page, row }),
            Some(untouched) => self.base()?.at(next_in_base.saturating_add(untouched)),
        }
    }

    /// A module that the listing of a folder version names.
    pub fn member(&self, digest: Digest) -> Result<Option<Entry<'_>>> {
        let name = &digest.to_string()[..self.file.member_digits];
        let Some(page) = self.page_of_members(Key::Name(name))? else { return Ok(None) };
        Ok(page.row_named(name).map(|row| Entry { layer: self, page, row }))
    }

    pub fn page_of_members(&self, key: Key<'_>) -> Result<Option<Arc<Page>>> {
        let page = self.file.page_for(&self.file.members, key, |_| Err(mislinked()));
        page.in_file(&self.file.window.name)
    }

    #[inline]
    fn page_for(&self, key: Key<'_>) -> Result<Option<Arc<Page>>> {
        let base_name = |ordinal| Ok(self.base()?.at(ordinal)?.name().to_owned());
        self.file.page_for(&self.file.names, key, base_name).map_err(|error| self.blame(error))
    }

    fn base(&self) -> Result<&Self> {
        self.base.as_deref().ok_or_else(|| self.blame(mislinked()))
    }

    /// Errors will call the module `name`.
    #[inline]
    pub fn coded(&self, address: Address, digest: Option<Digest>, name: &str) -> Result<Content> {
        let origin = || self.origin(name);
        self.file.decoder.get(&self.file, address, digest, origin).map_err(|it| self.blame(it))
    }

    fn in_delta(&self, address: Address) -> Result<Content> {
        let base_file = |ordinal| self.base()?.at(ordinal)?.file();
        let delta = self.file.parsed(address.part, |part| Delta::read(&part, base_file));
        let file = delta.and_then(|delta| Ok(delta.file(address.slot)?.to_vec()));
        file.map(Content::File).map_err(|error| self.blame(error))
    }

    pub fn origin(&self, name: &str) -> String {
        format!("{}/{name}", self.file.window.name.display())
    }

    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        error.in_file(&self.file.window.name)
    }
}

/// One name of a bundle, with its latest version.
pub struct Entry<'a> {
    pub(super) layer: &'a Layer,
    pub(super) page: Arc<Page>,
    pub(super) row: usize,
}

impl<'a> Entry<'a> {
    pub fn name(&self) -> &str {
        self.page.name(self.row)
    }

    pub(super) fn place(&self) -> Place {
        self.page.rows[self.row].place
    }

    /// Calls `read` with the entry that holds the file, which for a renamed one is in a base.
    #[inline]
    fn holder<T>(&self, read: impl FnOnce(&Entry<'a>) -> Result<T>) -> Result<T> {
        let mut renamed: Option<Entry<'a>> = None;
        loop {
            let entry = renamed.as_ref().unwrap_or(self);
            match entry.place() {
                Place::Base(ordinal) => renamed = Some(entry.layer.base()?.at(ordinal)?),
                _ => return read(entry),
            }
        }
    }

    pub fn dialect(&self) -> Result<String> {
        self.holder(|entry| Ok(entry.own_dialect()?.to_owned()))
    }

    fn own_dialect(&self) -> Result<&str> {
        let dialect = self.page.dialects.get(self.page.rows[self.row].dialect);
        dialect.map(String::as_str).ok_or_else(mislinked)
    }

    /// The file or its module, whichever the bundle holds.
    #[inline]
    pub fn content(&self) -> Result<Content> {
        self.content_with(None)
    }

    /// For a member, whose digest the caller knows. Each inlined copy would add 7 kB to a reader.
    #[inline(never)]
    pub(super) fn content_with(&self, known: Option<Digest>) -> Result<Content> {
        self.holder(|entry| match entry.place() {
            Place::Coded(address, digest) => {
                entry.layer.coded(address, digest.or(known), self.name())
            }
            Place::Delta(address) => entry.layer.in_delta(address),
            Place::Base(_) | Place::Removed => Err(entry.layer.blame(mislinked())),
        })
    }

    /// The file and the layer that holds it, if it can be decoded into any buffer.
    #[inline]
    pub(super) fn coded_file(&self) -> Result<Option<(CodedFile, &'a Layer)>> {
        self.holder(|&Entry { layer, ref page, row }| {
            let Place::Coded(address, _) = page.rows[row].place else { return Ok(None) };
            let file =
                layer.file.decoder.file(&layer.file, address).map_err(|it| layer.blame(it))?;
            Ok(file.map(|file| (file, layer)))
        })
    }

    pub fn file(&self) -> Result<Vec<u8>> {
        self.to_file(self.content()?)
    }

    #[inline]
    pub(super) fn to_file(&self, content: Content) -> Result<Vec<u8>> {
        self.layer.natives.file(content).map_err(|error| self.blame(error))
    }

    /// The module as it is stored, so that of an `.irm` file is opaque.
    pub fn module(&self) -> Result<Module> {
        self.to_module(self.content()?)
    }

    pub(super) fn to_module(&self, content: Content) -> Result<Module> {
        self.layer.natives.module(content, &self.dialect()?).map_err(|error| self.blame(error))
    }

    /// The digest, if the bundle states it.
    pub fn stated_digest(&self) -> Option<Digest> {
        match self.place() {
            Place::Coded(_, digest) => digest,
            _ => None,
        }
    }

    pub fn digest(&self) -> Result<Digest> {
        match self.stated_digest() {
            Some(digest) => Ok(digest),
            None => natives::digest(self.content()?, &self.dialect()?),
        }
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        error.in_file(self.layer.origin(self.name()))
    }
}
