//! Opening a bundle with its patches, and getting its files.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::cache::Cache;
use super::coding::{Content, mislinked};
use super::file::BundleFile;
use super::input::Input;
use super::layer::{Entry, Layer};
use super::layout::{self, Fingerprint};
use super::natives::Natives;
use super::version::FOLDER_DIALECT;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::module::Digest;
use crate::schema::Schema;

/// An open bundle, with any patches. Each part of the file is checked when it is read.
///
/// Clones share the file and what has been decompressed. Threads can use it at once, and so can a
/// process and one that it has forked. It takes no lock on the file.
#[derive(Clone)]
pub struct Bundle {
    pub(super) top: Arc<Layer>,
    cache_bytes: usize,
}

/// How a bundle is opened.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    cache_bytes: usize,
    natives: Natives,
}

impl Default for Options {
    fn default() -> Self {
        Self { cache_bytes: Cache::DEFAULT_BYTES, natives: Natives::default() }
    }
}

impl Options {
    /// The most memory to keep of what has been decompressed, which by default is 64 MiB. Each patch
    /// may keep as much again, and never less than the default, since its parts are larger.
    pub fn cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// A dialect with a native format, for going between its files and its modules. A program that
    /// uses the `irmod` crate has the built-in ones already.
    pub fn dialect(mut self, schema: Schema) -> Self {
        self.natives.add(schema);
        self
    }

    /// Like [`Bundle::open`].
    pub fn open(self, input: impl Into<Input>) -> Result<Bundle> {
        let Self { cache_bytes, natives } = self;
        let file = BundleFile::open(input.into(), cache_bytes)?;
        if let Some(base) = file.base {
            let message = format_args!("this is a patch, and needs its base, which is {base:.12}");
            return Err(Error::invalid(message).in_file(&file.window.name));
        }
        Ok(Bundle { top: Arc::new(Layer { file, base: None, natives }), cache_bytes })
    }
}

impl Bundle {
    /// Opens the bundle at a path, or any other [`Input`]. This reads only its head, which is as
    /// small for a million names as for ten thousand.
    pub fn open(input: impl Into<Input>) -> Result<Self> {
        Options::default().open(input)
    }

    /// The files that a patch makes of this bundle's. A patch for other files is refused.
    pub fn patched(&self, patch: impl Into<Input>) -> Result<Self> {
        self.with_patch(patch.into())
    }

    fn with_patch(&self, patch: Input) -> Result<Self> {
        let file = BundleFile::open(patch, self.cache_bytes.max(Cache::DEFAULT_BYTES))?;
        let refuse = |error: Error| Err(error.in_file(&file.window.name));
        let Some(wanted) = file.base else {
            return refuse(Error::invalid("this is a whole bundle, and no patch"));
        };
        let found = self.fingerprint()?;
        if found != wanted {
            let name = self.top.file.window.name.display();
            let message = format_args!(
                "the patch is for another base: it needs {wanted:.12}, and {name} gives {found:.12}"
            );
            return refuse(Error::invalid(message));
        }
        if let Err(error) = limits::check("patches", self.layers().count() as u64, limits::PATCHES)
        {
            return refuse(error);
        }
        let top = Layer { file, base: Some(self.top.clone()), natives: self.top.natives.clone() };
        Ok(Self { top: Arc::new(top), cache_bytes: self.cache_bytes })
    }

    /// Whether the file at `path` is meant as a bundle or a patch, by its start. A pipe is not read.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let mut start = [0; 4];
        let mut read = || std::fs::File::open(path)?.read_exact(&mut start);
        path.is_file() && read().is_ok() && layout::MAGIC.starts_with(&start)
    }

    /// The file named `name`, byte for byte as it was packed. For a module that a store exported,
    /// that is the native file of its latest version, or its plain `.irm` if it has none.
    #[inline]
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let entry = self.entry(name)?;
        match entry.content()? {
            Content::Module(module) if module.header().dialect == FOLDER_DIALECT => {
                let cause =
                    "this version is a folder; to read its files, export it as NAME@VERSION";
                Err(module.blame(Error::invalid(cause)))
            }
            content => entry.to_file(content),
        }
    }

    /// Whether the bundle has this name.
    pub fn contains(&self, name: &str) -> Result<bool> {
        Ok(self.top.find(name)?.is_some())
    }

    /// The number of names.
    pub fn len(&self) -> u64 {
        self.top.len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name with this place, from 0, in the order of their bytes. None if that is past the end.
    pub fn name_at(&self, index: u64) -> Result<Option<String>> {
        (index < self.len()).then(|| Ok(self.top.at(index)?.name().to_owned())).transpose()
    }

    /// Every name, in the order of their bytes. Names are read as they are needed, and an error is
    /// the last item.
    pub fn names(&self) -> impl Iterator<Item = Result<String>> {
        let mut has_failed = false;
        (0..self.len()).map_while(move |ordinal| {
            let name = (!has_failed).then(|| Ok(self.top.at(ordinal)?.name().to_owned()))?;
            has_failed = name.is_err();
            Some(name)
        })
    }

    /// What identifies the names and their files, by which a patch knows its base. It is the same
    /// whether they were packed whole or reached by patches.
    pub fn fingerprint(&self) -> Result<Digest> {
        if let Some(stated) = self.top.file.fingerprint {
            return Ok(stated);
        }
        // Version 1 has none, but states the digest of every name.
        let mut fingerprint = Fingerprint::default();
        for ordinal in 0..self.len() {
            let entry = self.top.at(ordinal)?;
            let digest = entry.stated_digest().ok_or_else(|| self.top.blame(mislinked()))?;
            fingerprint.add(entry.name(), digest);
        }
        Ok(fingerprint.finish())
    }

    pub(super) fn entry(&self, name: &str) -> Result<Entry<'_>> {
        self.top.find(name)?.ok_or_else(|| self.no_such_name(name))
    }

    #[cold]
    fn no_such_name(&self, name: &str) -> Error {
        let mut message = format!("the bundle has nothing named {name:?}");
        let with_slashes = name.replace('\\', "/");
        if with_slashes != name && self.contains(&with_slashes).unwrap_or(false) {
            message += &format!("; names have `/` on every system, so ask for {with_slashes:?}");
        }
        self.top.blame(Error::new(ErrorKind::NotFound, message))
    }

    /// The last patch comes first.
    fn layers(&self) -> impl Iterator<Item = &Layer> {
        std::iter::successors(Some(&*self.top), |layer| layer.base.as_deref())
    }
}

/// What it takes to go through a whole bundle.
#[doc(hidden)]
impl Bundle {
    /// What errors call the bundle, or its last patch.
    pub fn origin(&self) -> &Path {
        &self.top.file.window.name
    }

    /// The same for the bundle and each of its patches.
    pub fn origins(&self) -> impl Iterator<Item = &Path> {
        self.layers().map(|layer| layer.file.window.name.as_path())
    }

    pub fn file_bytes(&self) -> u64 {
        self.layers().map(|layer| layer.file.window.len).sum()
    }

    pub fn entry_at(&self, ordinal: u64) -> Result<Entry<'_>> {
        self.top.at(ordinal)
    }

    /// Checks every byte against its checksum.
    pub fn check_parts(&self) -> Result<()> {
        self.layers().try_for_each(|layer| layer.file.check_parts())
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundle").field(&self.origin()).finish()
    }
}
