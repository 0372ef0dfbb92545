//! Reading a version that is a folder.

use std::fmt;

use super::handle::Store;
use super::listing::{self, Entry, Listing};
use super::version::{self, Select, Version};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::fileset::{Content, FileSet, Source};
use crate::module::{Digest, Module};

/// What a version is, or what is at a path in one.
#[derive(Debug)]
pub enum Item<'a> {
    /// A version that is one module.
    Module(Module),
    /// One file of a folder. [`Registry::to_file`](crate::Registry::to_file) gives its bytes.
    File(Module),
    /// A version that is a folder, or a folder in one.
    Folder(StoredFolder<'a>),
}

/// A version that is a folder, or a folder in one. Its files are read as they are needed, so if the
/// version is removed and collected meanwhile, that is [`NotFound`](ErrorKind::NotFound).
pub struct StoredFolder<'a> {
    store: &'a Store,
    version: Box<Version>,
    root: Listing,
    /// Empty, or a path with a `/` at its end.
    prefix: String,
}

impl Store {
    /// Like [`get`](Self::get), for a version that [`put_file_set`](Self::put_file_set) made.
    pub fn get_folder(&self, name: &str, select: Select<'_>) -> Result<StoredFolder<'_>> {
        self.get_item(name, select)?.into_folder()
    }

    /// Like [`get`](Self::get), for a version that may be a module or a folder.
    pub fn get_item(&self, name: &str, select: Select<'_>) -> Result<Item<'_>> {
        self.reading_through(name, || self.item_here(name, select))
    }

    pub(super) fn item_here(&self, name: &str, select: Select<'_>) -> Result<Item<'_>> {
        let module = self.get_here(name, select)?;
        if !listing::is_listing(&module) {
            return Ok(Item::Module(module));
        }
        let log = self.log(name)?;
        let digest = module.digest()?;
        let version = match select.among(name, &log) {
            Ok(version) if version.digest == digest => version,
            // Another process has just changed the name.
            _ => Select::Digest(digest).among(name, &log)?,
        };
        StoredFolder::new(self, version.clone(), &module).map(Item::Folder)
    }
}

impl<'a> Item<'a> {
    /// The folder. Anything else is an error.
    pub fn into_folder(self) -> Result<StoredFolder<'a>> {
        match self {
            Self::Folder(folder) => Ok(folder),
            Self::Module(module) | Self::File(module) => {
                Err(module.blame(Error::invalid("this is not a folder")))
            }
        }
    }

    /// The module, which for a file may be [opaque](Module::opaque). A folder is an error.
    pub fn into_module(self) -> Result<Module> {
        match self {
            Self::Module(module) | Self::File(module) => Ok(module),
            Self::Folder(folder) => Err(listing::not_a_module().in_file(folder.origin())),
        }
    }
}

impl<'a> StoredFolder<'a> {
    pub(super) fn new(store: &'a Store, version: Version, root: &Module) -> Result<Self> {
        Ok(Self {
            store,
            version: Box::new(version),
            root: Listing::of(root)?,
            prefix: String::new(),
        })
    }

    /// The version that it is, or is in.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// Every file at any depth. This reads their names, and none of them.
    pub fn files(&self) -> Result<FileSet<'a>> {
        let entries = self.entries_under(&self.prefix)?;
        let names: Vec<_> = entries.iter().map(|it| it.path[self.prefix.len()..].into()).collect();
        Ok(FileSet::new(self.origin(), names, Members { store: self.store, entries }))
    }

    /// The file or the folder at `path`, which has `/` on every system. Finding a file takes hardly
    /// longer in a large folder.
    pub fn item(&self, path: &str) -> Result<Item<'a>> {
        let origin = format!("{}/{path}", self.origin());
        let path = format!("{}{}", self.prefix, path.strip_prefix("./").unwrap_or(path));
        let file = listing::find_file(&self.root, &path, &|digest| self.listing(digest));
        if let Some(digest) = file.in_file(self.origin())? {
            return self.store.member(digest).in_file(origin).map(Item::File);
        }
        let prefix = match path.trim_end_matches('/') {
            "" => String::new(),
            folder => format!("{folder}/"),
        };
        if !prefix.is_empty() && self.entries_under(&prefix)?.is_empty() {
            let message = "the version has no such file or folder";
            return Err(Error::new(ErrorKind::NotFound, message).in_file(origin));
        }
        let (version, root) = (self.version.clone(), self.root.clone());
        Ok(Item::Folder(Self { store: self.store, version, root, prefix }))
    }

    fn entries_under(&self, prefix: &str) -> Result<Vec<Entry>> {
        listing::files_under(&self.root, prefix, &|it| self.listing(it)).in_file(self.origin())
    }

    fn listing(&self, digest: Digest) -> Result<Listing> {
        Listing::of(&self.store.member(digest)?)
    }

    /// What messages call it.
    fn origin(&self) -> String {
        let version = version::reference(&self.version.name, self.version.number);
        match self.prefix.strip_suffix('/') {
            Some(path) => format!("{version}/{path}"),
            None => version,
        }
    }
}

impl fmt::Debug for StoredFolder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StoredFolder").field(&self.origin()).finish()
    }
}

/// The files of a stored folder.
struct Members<'a> {
    store: &'a Store,
    entries: Vec<Entry>,
}

impl Source for Members<'_> {
    fn read(&self, index: usize) -> Result<Content> {
        self.store.member(self.entries[index].digest).map(Content::Module)
    }

    fn digest(&self, index: usize) -> Option<Digest> {
        Some(self.entries[index].digest)
    }

    fn is_module(&self, index: usize) -> bool {
        !self.entries[index].is_opaque
    }
}
