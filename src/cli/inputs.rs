//! The modules that a command is given: files, and the modules in folders.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::context::Context;
use super::progress;
use super::status::{Status, print_error};
use super::store::advice::advised;
use crate::dialects::{Form, InputFile, Registry, map_in_batches};
use crate::error::{Error, Result};
use crate::module::Module;

impl Context {
    /// The module that an argument names.
    pub(super) fn open(&self, argument: &Path) -> Result<Module> {
        self.identify(argument).map(|(module, _)| module)
    }

    pub(super) fn identify(&self, argument: &Path) -> Result<(Module, Form)> {
        let Some(reference) = reference_in(argument) else {
            return self.registry.identify(argument);
        };
        let module = self.store_for_get()?.get_reference(reference).map_err(advised)?;
        let form = Form::Irm(module.encoding());
        Ok((module, form))
    }
}

/// The `NAME[@VERSION]` of an argument that names a module in the store.
pub(super) fn reference_in(argument: &Path) -> Option<&str> {
    argument.to_str()?.strip_prefix("store:")
}

/// Replaces each folder by the modules in it.
pub(super) fn expand(registry: &Registry, arguments: &[PathBuf]) -> Result<Vec<InputFile>> {
    let mut inputs = registry.inputs(arguments, note_passed_over)?;
    for input in &mut inputs {
        // A stored module's name is never a path.
        if let Some(reference) = reference_in(&input.path) {
            input.relative = reference.replace(['/', '\\', ':'], "_").into();
        }
    }
    Ok(inputs)
}

pub(super) fn note_passed_over(files: &[(PathBuf, &str)]) {
    let mut counts = BTreeMap::<_, usize>::new();
    for (_, what) in files {
        *counts.entry(what).or_default() += 1;
    }
    for (what, count) in counts {
        let files = if count == 1 { "file" } else { "files" };
        let _ = writeln!(io::stderr(), "note: passed over {count} {files} of {what}");
    }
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
