//! The files of a folder, read as they are needed.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::exclude::{Exclude, PassedOver};
use super::open_stores::StoresWithin;
use super::opened::OpenedFile;
use super::{walk, write};
use crate::dialects::{Form, Registry};
use crate::error::{Error, InFile, Result};
use crate::format::Storage;
use crate::module::{Digest, Module};
use crate::{files, limits};

/// Gives the files of a [`FileSet`] that is not on disk, by their places in its list of names.
pub trait Source: Send + Sync {
    /// One file, in whichever form is at hand.
    fn read(&self, index: usize) -> Result<Content>;

    /// The digest of its [stored form](File::to_stored), if that is known without reading it.
    fn digest(&self, _index: usize) -> Option<Digest> {
        None
    }

    /// Whether it is known, without reading it, to be a module that is not opaque.
    fn is_module(&self, _index: usize) -> bool {
        false
    }
}

/// What a [`Source`] has of a file.
#[derive(Clone, Debug)]
pub enum Content {
    /// The file itself.
    Bytes(Bytes),
    /// Its module, which may be [opaque](Module::opaque). If that stands for no native file, the file
    /// is its plain `.irm`.
    Module(Module),
}

/// The names of a folder's files, and the means to read each. Threads can share it.
pub struct FileSet<'a> {
    origin: PathBuf,
    /// Sorted, each with its index in the source.
    names: Vec<(OsString, usize)>,
    /// None for a folder on disk.
    source: Option<Box<dyn Source + 'a>>,
    broken_links: Vec<OsString>,
    passed_over: PassedOver,
}

impl<'a> FileSet<'a> {
    /// Every file at any depth in a folder, but those that are excluded, and those of a store that
    /// this process has open. Links are followed.
    pub fn on_disk(folder: impl AsRef<Path>, exclude: &Exclude) -> Result<Self> {
        let folder = folder.as_ref();
        let walk::Walked { files, broken_links, passed_over } = walk::walk(folder, exclude)?;
        let names = sorted(files);
        Ok(Self { origin: folder.to_owned(), names, source: None, broken_links, passed_over })
    }

    /// The files that `source` gives. Messages call them `ORIGIN/NAME`.
    pub fn new(
        origin: impl Into<PathBuf>,
        names: impl IntoIterator<Item = String>,
        source: impl Source + 'a,
    ) -> Self {
        Self {
            origin: origin.into(),
            names: sorted(names.into_iter().map(OsString::from)),
            source: Some(Box::new(source)),
            broken_links: Vec::new(),
            passed_over: PassedOver::default(),
        }
    }

    /// Counts entries of the folder that are no files.
    pub(super) fn with_special(mut self, count: u64) -> Self {
        self.passed_over.special += count;
        self
    }

    /// Without the files that the globs match.
    #[must_use]
    pub fn excluding(mut self, exclude: &Exclude) -> Self {
        let before = self.names.len();
        self.names.retain(|(name, _)| !exclude.matches(name));
        self.passed_over.excluded += (before - self.names.len()) as u64;
        self
    }

    /// The folder's path, or what else messages call it.
    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// Whether it is a folder on disk.
    pub fn is_on_disk(&self) -> bool {
        self.source.is_none()
    }

    /// What messages call the file with this name.
    pub(crate) fn path_of(&self, name: &OsStr) -> PathBuf {
        if self.is_on_disk() {
            return walk::path_in(&self.origin, name);
        }
        // `REV:` is the root of a revision.
        let separator = if self.origin.to_string_lossy().ends_with(':') { "" } else { "/" };
        // Joining would drop the origin if the name starts with a slash.
        [self.origin.as_os_str(), name].join(separator.as_ref()).into()
    }

    /// How many files of the folder are not in the set.
    pub fn passed_over(&self) -> PassedOver {
        self.passed_over
    }

    /// Every file, in the order of the bytes of their names.
    pub fn files(&self) -> impl ExactSizeIterator<Item = File<'_>> {
        self.names.iter().map(|(name, index)| File { set: self, name, index: *index })
    }

    /// The same without those of a store that has been opened since the folder was listed.
    pub(crate) fn files_outside_open_stores(&self) -> Vec<File<'_>> {
        let mut files: Vec<_> = self.files().collect();
        if self.is_on_disk() {
            let stores = StoresWithin::find(&self.origin, files.iter().map(|file| file.name));
            files.retain(|file| !stores.hold(file.name));
        }
        files
    }

    /// The file with this name.
    pub fn file(&self, name: impl AsRef<OsStr>) -> Option<File<'_>> {
        let place = self.names.binary_search_by(|(other, _)| (**other).cmp(name.as_ref())).ok()?;
        let (name, index) = &self.names[place];
        Some(File { set: self, name, index: *index })
    }

    /// Opens the file with this name.
    pub(crate) fn open_file(&self, name: &Path) -> Result<OpenedFile> {
        match self.file(name) {
            Some(file) => file.open(),
            // A link that leads nowhere, for the error.
            None => OpenedFile::on_disk(self.path_of(name.as_ref())),
        }
    }

    /// The links that lead nowhere, as files that cannot be read.
    pub(crate) fn broken_links(&self) -> impl Iterator<Item = File<'_>> {
        self.broken_links.iter().map(|name| File { set: self, name, index: 0 })
    }

    /// Makes `folder` hold these files and no others. It appears whole or not at all, and nothing is
    /// written outside it, whatever the names say.
    ///
    /// If the folder exists, it is replaced, but only if each file in it is as an earlier call left
    /// it, or is the same as the one that takes its place. Otherwise nothing changes.
    pub fn write(&self, registry: &Registry, folder: impl AsRef<Path>) -> Result<()> {
        let files: Vec<_> = self.files().collect();
        let names: Vec<_> = files.iter().map(|file| file.name).collect();
        super::names::check_writable(&names).in_file(&self.origin)?;
        write::write(folder.as_ref(), &names, |index| files[index].bytes(registry))
    }
}

fn sorted(names: impl IntoIterator<Item = OsString>) -> Vec<(OsString, usize)> {
    let mut names: Vec<_> = names.into_iter().zip(0..).collect();
    names.sort_unstable();
    names
}

impl fmt::Debug for FileSet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FileSet").field(&self.origin).finish()
    }
}

/// One file of a [`FileSet`].
#[derive(Clone, Copy, Debug)]
pub struct File<'s> {
    set: &'s FileSet<'s>,
    name: &'s OsStr,
    index: usize,
}

impl<'s> File<'s> {
    /// Its path within the folder, with `/` on every system.
    pub fn name(self) -> &'s OsStr {
        self.name
    }

    /// The name as a store or a bundle keeps it.
    pub fn stored_name(self) -> Result<&'s str> {
        let not_text = || Error::invalid("the path is not UTF-8, so it cannot be a name");
        let name = self.name.to_str().ok_or_else(not_text).in_file(self.path())?;
        irmod_core::bundle::version::check_name(name).in_file(self.path())?;
        Ok(name)
    }

    /// What messages call it. For a file on disk, that is where it is.
    pub fn path(self) -> PathBuf {
        self.set.path_of(self.name)
    }

    /// Whether [`path`](Self::path) can be opened.
    pub fn is_on_disk(self) -> bool {
        self.set.is_on_disk()
    }

    /// The file, in whichever form is at hand.
    pub fn content(self) -> Result<Content> {
        match &self.set.source {
            Some(source) => source.read(self.index).map_err(|error| error.in_file(self.path())),
            None => Ok(Content::Bytes(files::read(&self.path(), limits::OPAQUE_BYTES)?.into())),
        }
    }

    /// The file, byte for byte.
    pub fn bytes(self, registry: &Registry) -> Result<Bytes> {
        match self.content()? {
            Content::Bytes(bytes) => Ok(bytes),
            Content::Module(module) => registry.to_file(&module).in_file(self.path()),
        }
    }

    /// The module that a store or a bundle keeps for it. See [`Registry::store_file`].
    pub fn to_stored(self, registry: &Registry) -> Result<Module> {
        match self.content()? {
            Content::Bytes(bytes) => registry.store_file(bytes).in_file(self.path()),
            Content::Module(module) => Ok(module),
        }
    }

    /// The digest of that module, if it is known without reading the file.
    pub fn known_digest(self) -> Option<Digest> {
        self.set.source.as_ref()?.digest(self.index)
    }

    /// See [`Source::is_module`].
    pub(crate) fn is_known_module(self) -> bool {
        self.set.source.as_ref().is_some_and(|source| source.is_module(self.index))
    }

    /// Opens it as [`Registry::identify`] does a file on disk.
    pub fn identify(self, registry: &Registry) -> Result<(Module, Form)> {
        self.open()?.identify(registry)
    }

    fn open(self) -> Result<OpenedFile> {
        if self.is_on_disk() {
            return OpenedFile::on_disk(self.path());
        }
        let bytes = match self.content()? {
            Content::Bytes(bytes) => bytes,
            Content::Module(module) => match module.opaque_bytes()? {
                Some(bytes) => bytes,
                None => return Ok(OpenedFile::Stored(module)),
            },
        };
        Ok(OpenedFile::Bytes(Storage::Memory(bytes), self.path()))
    }
}
