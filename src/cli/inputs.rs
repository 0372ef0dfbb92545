//! The modules that a command is given: files, and the modules in folders.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::status::{Status, print_error};
use super::store::advice::advised;
use super::{exclude, progress};
use crate::dialects::{Form, InputFile, Inputs, map_in_batches};
use crate::error::{Error, Result};
use crate::fileset::{Exclude, FileSet, GitPath};
use crate::module::Module;
use crate::store::{Bundle, Item};

impl Context {
    /// The module that an argument names.
    pub(super) fn open(&self, argument: &Path) -> Result<Module> {
        self.identify(argument).map(|(module, _)| module)
    }

    pub(super) fn identify(&self, argument: &Path) -> Result<(Module, Form)> {
        let Some(reference) = reference_in(argument) else {
            return match GitPath::parse(argument)? {
                Some(file) => self.registry.identify_in_git(&file),
                None => self.registry.identify(argument),
            };
        };
        let module = self.store_for_get()?.get_reference(reference).map_err(advised)?;
        if let Some(file) = module.opaque_bytes()? {
            return self.registry.identify_bytes(file, argument);
        }
        let form = Form::Irm(module.encoding());
        Ok((module, form))
    }

    /// The folder that an argument names, wherever that is. A module gives none.
    pub(super) fn file_set(
        &self,
        argument: &Path,
        exclude: &Exclude,
    ) -> Result<Option<FileSet<'_>>> {
        let Some(reference) = reference_in(argument) else {
            if Bundle::is_at(argument) {
                return Ok(Some(FileSet::of_bundle(&self.bundle(argument)?)?.excluding(exclude)));
            }
            if let Ok(Some(found)) = GitPath::parse(argument) {
                return FileSet::open_in_git(&self.registry, &found, exclude);
            }
            return FileSet::open(&self.registry, argument, exclude);
        };
        match self.store_for_get().and_then(|store| store.get_item_reference(reference)) {
            Ok(Item::Folder(folder)) => {
                Ok(Some(folder.files().map_err(advised)?.excluding(exclude)))
            }
            // As for a missing file, the error comes when it is opened, and does not stop the rest.
            Ok(_) | Err(_) => Ok(None),
        }
    }

    /// Replaces each folder by the modules in it, and says what that passed over.
    pub(super) fn inputs(&self, arguments: &[PathBuf], exclude: &Exclude) -> Result<Inputs<'_>> {
        let mut inputs = Inputs::default();
        for argument in arguments {
            let Some(set) = self.file_set(argument, exclude)? else {
                inputs.add_file(named_input(argument));
                continue;
            };
            let found = self.registry.search_set(&set)?;
            exclude::note_lookalikes(&found.passed_over);
            exclude::note_passed_over(found.others);
            inputs.add_set(set, &found)?;
        }
        Ok(inputs)
    }

    pub(super) fn open_input(&self, inputs: &Inputs<'_>, input: &InputFile) -> Result<Module> {
        self.identify_input(inputs, input).map(|(module, _)| module)
    }

    pub(super) fn identify_input(
        &self,
        inputs: &Inputs<'_>,
        input: &InputFile,
    ) -> Result<(Module, Form)> {
        match inputs.held(input) {
            Some(file) => file.identify(&self.registry),
            None => self.identify(&input.path),
        }
    }
}

/// The `NAME[@VERSION]` of an argument that names a module in the store.
pub(super) fn reference_in(argument: &Path) -> Option<&str> {
    argument.to_str()?.strip_prefix("store:")
}

fn named_input(argument: &Path) -> InputFile {
    let mut input = InputFile::file(argument);
    // A stored module's name is never a path.
    if let Some(reference) = reference_in(argument) {
        input.relative = reference.replace(['/', '\\', ':'], "_").into();
    } else if let Some((_, path)) = GitPath::split(argument) {
        input.relative = InputFile::file(path).relative;
    }
    input
}

/// Runs `job` for each input on all cores, and hands the results to `print` in order. A failure is
/// reported and does not stop the rest. Returns the worst status.
pub(super) fn for_each<T: Send>(
    inputs: &[InputFile],
    out: &mut dyn Write,
    job: impl Fn(&InputFile) -> Result<T> + Sync,
    mut print: impl FnMut(&InputFile, Result<T, &Error>, &mut dyn Write) -> Result<Status>,
) -> Result<Status> {
    let progress = progress::bar(inputs.len() as u64);
    let job = |input: &InputFile| {
        let result = job(input);
        progress.inc(1);
        result
    };
    let mut worst = Status::Success;
    for batch in map_in_batches(inputs, job) {
        progress.suspend(|| {
            for (input, result) in batch {
                let status = match result {
                    Ok(value) => print(input, Ok(value), out)?,
                    Err(error) => {
                        print(input, Err(&error), out)?;
                        out.flush()?;
                        print_error(&error)
                    }
                };
                worst = worst.max(status);
            }
            Result::<_>::Ok(out.flush()?)
        })?;
    }
    progress.finish_and_clear();
    Ok(worst)
}
