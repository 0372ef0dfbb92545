//! Finding the modules in a folder.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::native::SIGNATURE_BYTES;
use super::{Form, Registry};
use crate::error::{Error, InFile, Result};
use crate::module::map_each;

const NATIVE_EXTENSIONS: &[&str] = &["spv", "slang-module", "dxil"];

impl Registry {
    /// Whether a path is meant as a module, by its extension or its content. A pipe is not read.
    pub fn is_module_file(path: &Path) -> bool {
        !path.is_dir() && has_extension(path) || path.is_file() && is_module_file(path)
    }

    /// The module files at any depth in a folder, as sorted paths relative to it. Other files,
    /// such as sources, are left out. Links are followed.
    pub fn find_modules(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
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
        let wanted = map_each(files.len(), |index| Ok(is_module_file(&files[index])))?;
        let relative = |path: &PathBuf| path.strip_prefix(folder).unwrap_or(path).to_owned();
        Ok(files.iter().zip(wanted).filter(|file| file.1).map(|file| relative(file.0)).collect())
    }
}

/// Such a file is meant as a module, so that a damaged one is reported and not skipped.
fn has_extension(path: &Path) -> bool {
    let is_native = |extension| NATIVE_EXTENSIONS.iter().any(|known| extension == *known);
    Form::by_extension(path).is_some() || path.extension().is_some_and(is_native)
}

fn is_module_file(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read = || File::open(path)?.take(SIGNATURE_BYTES).read_to_end(&mut start);
    has_extension(path) || read().is_err() || Registry::is_module(&start)
}
