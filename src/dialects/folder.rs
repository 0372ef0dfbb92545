//! Finding the modules in a folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::native::SIGNATURE_BYTES;
use super::{Form, Registry, dxil};
use crate::error::{Error, InFile, Result};
use crate::module::map_each;

const NATIVE_EXTENSIONS: &[&str] = &["spv", "slang-module", "dxil"];

/// What a search of a folder found. Paths are sorted, and relative to the folder.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The files that are meant as modules.
    pub modules: Vec<PathBuf>,
    /// Sound files that only look like modules: `DXBC` containers with no DXIL, such as shaders for
    /// shader model 5 and root signatures.
    pub passed_over: Vec<PathBuf>,
}

enum FileKind {
    Module,
    Lookalike,
    Other,
}

impl Registry {
    /// Whether a path is meant as a module, by its extension or its content. A pipe is not read.
    pub fn is_module_file(path: &Path) -> bool {
        match path.is_file() {
            true => !matches!(kind_of(path), FileKind::Other),
            false => !path.is_dir() && has_extension(path),
        }
    }

    /// The module files at any depth in a folder, as sorted paths relative to it. Other files,
    /// such as sources, are left out. Links are followed.
    pub fn find_modules(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        Self::search(folder).map(|found| found.modules)
    }

    /// Like [`find_modules`](Self::find_modules), and also tells what was passed over.
    pub fn search(folder: impl AsRef<Path>) -> Result<Found> {
        let folder = folder.as_ref();
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(_) => {}
                // What a loop leads to has been seen already.
                Err(error) if error.loop_ancestor().is_some() => {}
                // A file that cannot be read is reported when it is opened.
                Err(error) => match error.path().filter(|path| !path.is_dir() && *path != folder) {
                    Some(path) => files.extend(has_extension(path).then(|| path.to_owned())),
                    None => {
                        let path = error.path().unwrap_or(folder).to_owned();
                        let cause = error.into_io_error().map(Error::from);
                        return Err(cause.unwrap_or_else(|| Error::invalid("cannot be read")))
                            .in_file(path);
                    }
                },
            }
        }
        let kinds = map_each(files.len(), |index| Ok(kind_of(&files[index])))?;
        let mut found = Found::default();
        for (path, kind) in files.into_iter().zip(kinds) {
            let relative = path.strip_prefix(folder).unwrap_or(&path).to_owned();
            match kind {
                FileKind::Module => found.modules.push(relative),
                FileKind::Lookalike => found.passed_over.push(relative),
                FileKind::Other => {}
            }
        }
        Ok(found)
    }
}

/// Such a file is meant as a module, so that a damaged one is reported and not skipped.
fn has_extension(path: &Path) -> bool {
    let is_native = |extension| NATIVE_EXTENSIONS.iter().any(|known| extension == *known);
    Form::by_extension(path).is_some() || path.extension().is_some_and(is_native)
}

/// A file that cannot be read counts as a module, and is reported when it is opened.
fn kind_of(path: &Path) -> FileKind {
    let read = || -> io::Result<FileKind> {
        let mut file = File::open(path)?;
        let mut start = Vec::with_capacity(SIGNATURE_BYTES as usize);
        (&mut file).take(SIGNATURE_BYTES).read_to_end(&mut start)?;
        Ok(if dxil::is_other_container(&start, &mut file)? {
            FileKind::Lookalike
        } else if has_extension(path) || Registry::is_module(&start) {
            FileKind::Module
        } else {
            FileKind::Other
        })
    };
    read().unwrap_or(FileKind::Module)
}
