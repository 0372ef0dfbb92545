//! Doing one job on many modules: the files that a user names, and the modules in folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::folder::Found;
use super::form::Form;
use super::registry::Registry;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::fileset::{Exclude, File, FileSet};
use crate::module::Module;
use crate::threads;

/// How many results wait in memory before they are handed on.
const BATCH: usize = 256;

/// The same with no threads to keep busy. So few are still in the processor's cache.
const BATCH_OF_ONE_THREAD: usize = 16;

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

/// The modules to work on. Unlike a list from [`Registry::inputs`], some may not be on disk.
#[derive(Debug, Default)]
pub struct Inputs<'a> {
    modules: Vec<InputFile>,
    sets: Vec<FileSet<'a>>,
    /// The set that holds each module that is not on disk, by the module's path.
    holders: HashMap<OsString, usize>,
    /// The modules that are in no folder, by their names.
    opened: HashMap<OsString, Module>,
}

impl<'a> Inputs<'a> {
    /// Adds a module that is named itself.
    pub fn add_file(&mut self, file: InputFile) {
        self.modules.push(file);
    }

    /// Adds a module that is open already. Reports call it `name`, which no other input may have.
    pub fn add_module(&mut self, name: impl Into<PathBuf>, module: Module) {
        let input = InputFile::file(name);
        self.opened.insert(input.path.clone().into(), module);
        self.modules.push(input);
    }

    /// Adds the modules that a [search](Registry::search_set) found in a folder. A folder with none
    /// is an error.
    pub fn add_set(&mut self, set: FileSet<'a>, found: &Found) -> Result<()> {
        if found.modules.is_empty() {
            let error = Error::new(ErrorKind::NotFound, "the folder holds no modules");
            return Err(error.in_file(set.origin()));
        }
        for relative in &found.modules {
            let path = set.path_of(relative.as_os_str());
            if !set.is_on_disk() {
                self.holders.insert(path.clone().into(), self.sets.len());
            }
            self.modules.push(InputFile { path, relative: relative.clone() });
        }
        if !set.is_on_disk() {
            self.sets.push(set);
        }
        Ok(())
    }

    /// The modules, in the order that they were added.
    pub fn modules(&self) -> &[InputFile] {
        &self.modules
    }

    /// One of the modules, unless it is on disk.
    pub fn held(&self, input: &InputFile) -> Option<File<'_>> {
        self.sets[*self.holders.get(input.path.as_os_str())?].file(&input.relative)
    }

    /// Opens one of the modules.
    pub fn identify(&self, registry: &Registry, input: &InputFile) -> Result<(Module, Form)> {
        if let Some(module) = self.opened.get(input.path.as_os_str()) {
            return Ok((module.clone(), Form::of_stored(module)));
        }
        match self.held(input) {
            Some(file) => file.identify(registry),
            None => registry.identify(&input.path),
        }
    }

    /// The path of one of the modules, unless it is in no folder, so that nothing lies beside it.
    pub(crate) fn path_in_folder<'i>(&self, input: &'i InputFile) -> Option<&'i Path> {
        let is_in_folder = !self.opened.contains_key(input.path.as_os_str());
        is_in_folder.then_some(&input.path)
    }

    /// The paths of the files, modules or not, that are in the folders but not on disk.
    pub(crate) fn held_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.sets.iter().flat_map(FileSet::files).map(File::path)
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
        let mut inputs = Inputs::default();
        for path in paths.iter().map(AsRef::as_ref) {
            if !path.is_dir() {
                inputs.add_file(InputFile::file(path));
                continue;
            }
            let set = FileSet::on_disk(path, &Exclude::default())?;
            let found = self.search_set(&set)?;
            passed_over(&found.passed_over);
            inputs.add_set(set, &found)?;
        }
        Ok(inputs.modules)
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
    // Counting the cores reads several files, which a command on one module can do without.
    let has_threads = inputs.len() > 1 && threads::limit() > 1;
    let size = if has_threads { BATCH } else { BATCH_OF_ONE_THREAD };
    inputs.chunks(size).map(move |batch| {
        let results = threads::map(batch.len(), |index| {
            let input = &batch[index];
            job(input).in_file(&input.path)
        });
        batch.iter().zip(results).collect()
    })
}
