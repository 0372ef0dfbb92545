//! Doing one job on many modules: the files that a user names, and the modules in folders.

use std::path::{Path, PathBuf};

use super::registry::Registry;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::threads;

/// How many results wait in memory before they are handed on.
const BATCH: usize = 256;

/// One module to work on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// Where to open it.
    pub path: PathBuf,
    /// The path within the folder that was given, or else the file's name.
    pub relative: PathBuf,
}

impl InputFile {
    /// A file that was named itself, and not found in a folder.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let relative = path.file_name().unwrap_or(path.as_os_str()).into();
        Self { path, relative }
    }
}

impl Registry {
    /// The modules that `paths` stand for: each file itself, and the modules at any depth in each
    /// folder. A folder that holds none is an error.
    ///
    /// For each folder, `passed_over` is told of the files that only look like modules, as in
    /// [`Found::passed_over`](super::Found::passed_over).
    pub fn inputs(
        &self,
        paths: &[impl AsRef<Path>],
        mut passed_over: impl FnMut(&[(PathBuf, &'static str)]),
    ) -> Result<Vec<InputFile>> {
        let mut inputs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            if !path.is_dir() {
                inputs.push(InputFile::file(path));
                continue;
            }
            let found = self.search(path)?;
            passed_over(&found.passed_over);
            if found.modules.is_empty() {
                let error = Error::new(ErrorKind::NotFound, "the folder holds no modules");
                return Err(error.in_file(path));
            }
            for relative in found.modules {
                inputs.push(InputFile { path: path.join(&relative), relative });
            }
        }
        Ok(inputs)
    }
}

/// Runs `job` for each input, on several threads. An error names its file, and does not stop the rest.
///
/// The results come in the order of the inputs, a batch at a time, and a batch is worked on only when
/// it is asked for. Use `flatten` to get them one by one.
pub fn map_in_batches<T: Send>(
    inputs: &[InputFile],
    job: impl Fn(&InputFile) -> Result<T> + Sync,
) -> impl Iterator<Item = Vec<(&InputFile, Result<T>)>> {
    inputs.chunks(BATCH).map(move |batch| {
        let results = threads::map(batch.len(), |index| {
            let input = &batch[index];
            job(input).in_file(&input.path)
        });
        batch.iter().zip(results).collect()
    })
}
