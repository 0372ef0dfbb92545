//! Finding the modules in a folder.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use irmod_core::native::NativeFormat;

use super::files::SIGNATURE_BYTES;
use super::form::Form;
use super::registry::Registry;
use crate::error::Result;
use crate::fileset::{self, Content, Exclude, FileSet, GitPath, PassedOver};
use crate::{limits, threads};

/// What a search of a folder found. Paths are sorted, and relative to the folder.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The files that are meant as modules.
    pub modules: Vec<PathBuf>,
    /// Sound files that only look like modules, such as shaders for shader model 5, each with what
    /// it is.
    pub passed_over: Vec<(PathBuf, &'static str)>,
    /// How many other files were left out.
    pub others: PassedOver,
}

enum FileKind {
    Module,
    Lookalike(&'static str),
    Other,
}

impl Registry {
    /// Whether a path is meant as a module, by its extension or its content. A pipe is not read.
    pub fn is_module_file(&self, path: &Path) -> bool {
        match path.is_file() {
            true => !matches!(self.kind_of(path), FileKind::Other),
            false => !path.is_dir() && self.has_extension(path),
        }
    }

    /// Whether a file of a git revision is meant as a module, by its extension or its content.
    pub fn is_module_in_git(&self, file: &GitPath) -> bool {
        let has_content = |bytes: Vec<u8>| self.is_module(&bytes);
        let is_module = || {
            self.has_extension(file.name().as_ref())
                || file.read(limits::MODULE_BYTES).is_ok_and(has_content)
        };
        !file.is_folder() && is_module()
    }

    /// The module files at any depth in a folder, as sorted paths relative to it. Other files,
    /// such as sources, are left out. Links are followed.
    pub fn find_modules(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        self.search(folder).map(|found| found.modules)
    }

    /// Like [`find_modules`](Self::find_modules), and also tells what was passed over.
    pub fn search(&self, folder: impl AsRef<Path>) -> Result<Found> {
        self.search_set(&FileSet::on_disk(folder, &Exclude::default())?)
    }

    /// Like [`search`](Self::search), for a folder that need not be on disk.
    pub fn search_set(&self, set: &FileSet<'_>) -> Result<Found> {
        self.search_sparing(set, |_| false)
    }

    /// The same, but a file that is spared is not opened, and so is judged by its name.
    pub(crate) fn search_sparing(
        &self,
        set: &FileSet<'_>,
        is_spared: impl Fn(fileset::File<'_>) -> bool + Sync,
    ) -> Result<Found> {
        let kind_of = |file: fileset::File<'_>| match !file.is_known_module() && is_spared(file) {
            true if self.has_extension(file.name().as_ref()) => FileKind::Module,
            true => FileKind::Other,
            false => self.kind_in_set(file),
        };
        // A module that cannot be read is reported when it is opened.
        let unreadable = set.broken_links().filter(|link| self.has_extension(link.name().as_ref()));
        let mut files: Vec<_> = set.files().chain(unreadable).collect();
        files.sort_by_key(|file| Path::new(file.name()));
        let kinds = threads::try_map(files.len(), |index| Ok(kind_of(files[index])))?;
        let mut found = Found { others: set.passed_over(), ..Found::default() };
        found.others.special -= (files.len() - set.files().len()) as u64;
        for (file, kind) in files.into_iter().zip(kinds) {
            match kind {
                FileKind::Module => found.modules.push(file.name().into()),
                FileKind::Lookalike(what) => found.passed_over.push((file.name().into(), what)),
                FileKind::Other => found.others.not_modules += 1,
            }
        }
        Ok(found)
    }

    /// Such a file is meant as a module, so that a damaged one is reported and not skipped.
    fn has_extension(&self, path: &Path) -> bool {
        Form::by_extension(path).is_some() || self.has_native_extension(path)
    }

    pub(crate) fn has_native_extension(&self, path: &Path) -> bool {
        self.formats_by_extension(path).next().is_some()
    }

    fn has_owned_extension(&self, path: &Path) -> bool {
        self.formats_by_extension(path).any(NativeFormat::owns_extensions)
    }

    fn formats_by_extension(&self, path: &Path) -> impl Iterator<Item = &'static dyn NativeFormat> {
        let extension = path.extension().and_then(OsStr::to_str);
        let formats = self.native_formats().map(|(_, format)| format);
        formats.filter(move |it| extension.is_some_and(|own| it.extensions().contains(&own)))
    }

    /// A file that cannot be read counts as a module, and is reported when it is opened.
    fn kind_of(&self, path: &Path) -> FileKind {
        let kind = File::open(path).and_then(|file| self.kind_by_content(path, file));
        kind.unwrap_or(FileKind::Module)
    }

    fn kind_in_set(&self, file: fileset::File<'_>) -> FileKind {
        if file.is_known_module() || self.has_owned_extension(file.name().as_ref()) {
            return FileKind::Module;
        }
        if file.is_on_disk() {
            return self.kind_of(&file.path());
        }
        let bytes = match file.content() {
            Ok(Content::Bytes(bytes)) => Some(bytes),
            Ok(Content::Module(module)) => module.opaque_bytes().ok().flatten(),
            Err(_) => None,
        };
        let kind = bytes.and_then(|it| self.kind_by_content(file.name().as_ref(), &it[..]).ok());
        kind.unwrap_or(FileKind::Module)
    }

    fn kind_by_content(&self, path: &Path, mut content: impl Read) -> io::Result<FileKind> {
        let mut start = Vec::with_capacity(SIGNATURE_BYTES as usize);
        (&mut content).take(SIGNATURE_BYTES).read_to_end(&mut start)?;
        if let Some((_, format)) = self.native_formats().find(|it| it.1.matches(&start))
            && let Some(what) = format.lookalike(&start, &mut content)?
        {
            return Ok(FileKind::Lookalike(what));
        }
        let is_module = self.has_extension(path) || self.is_module(&start);
        Ok(if is_module { FileKind::Module } else { FileKind::Other })
    }
}
