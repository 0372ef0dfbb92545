//! Finding the modules in a folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::files::SIGNATURE_BYTES;
use super::form::Form;
use super::registry::Registry;
use crate::error::Result;
use crate::fileset::{Exclude, FileSet};
use crate::threads;

/// What a search of a folder found. Paths are sorted, and relative to the folder.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The files that are meant as modules.
    pub modules: Vec<PathBuf>,
    /// Sound files that only look like modules, such as shaders for shader model 5, each with what
    /// it is.
    pub passed_over: Vec<(PathBuf, &'static str)>,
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

    /// The module files at any depth in a folder, as sorted paths relative to it. Other files,
    /// such as sources, are left out. Links are followed.
    pub fn find_modules(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        self.search(folder).map(|found| found.modules)
    }

    /// Like [`find_modules`](Self::find_modules), and also tells what was passed over.
    pub fn search(&self, folder: impl AsRef<Path>) -> Result<Found> {
        let set = FileSet::on_disk(folder, &Exclude::default())?;
        // A module that cannot be read is reported when it is opened.
        let unreadable = set.broken_links().filter(|link| self.has_extension(link.name().as_ref()));
        let mut files: Vec<_> = set.files().chain(unreadable).collect();
        files.sort_by_key(|file| Path::new(file.name()));
        let kinds = threads::try_map(files.len(), |index| Ok(self.kind_of(&files[index].path())))?;
        let mut found = Found::default();
        for (file, kind) in files.into_iter().zip(kinds) {
            match kind {
                FileKind::Module => found.modules.push(file.name().into()),
                FileKind::Lookalike(what) => found.passed_over.push((file.name().into(), what)),
                FileKind::Other => {}
            }
        }
        Ok(found)
    }

    /// Such a file is meant as a module, so that a damaged one is reported and not skipped.
    fn has_extension(&self, path: &Path) -> bool {
        let Some(extension) = path.extension() else { return false };
        let mut native = self.native_formats().flat_map(|(_, format)| format.extensions());
        Form::by_extension(path).is_some() || native.any(|known| extension == *known)
    }

    /// A file that cannot be read counts as a module, and is reported when it is opened.
    fn kind_of(&self, path: &Path) -> FileKind {
        let read = || -> io::Result<FileKind> {
            let mut file = File::open(path)?;
            let mut start = Vec::with_capacity(SIGNATURE_BYTES as usize);
            (&mut file).take(SIGNATURE_BYTES).read_to_end(&mut start)?;
            if let Some((_, format)) = self.native_formats().find(|it| it.1.matches(&start))
                && let Some(what) = format.lookalike(&start, &mut file)?
            {
                return Ok(FileKind::Lookalike(what));
            }
            let is_module = self.has_extension(path) || self.is_module(&start);
            Ok(if is_module { FileKind::Module } else { FileKind::Other })
        };
        read().unwrap_or(FileKind::Module)
    }
}
