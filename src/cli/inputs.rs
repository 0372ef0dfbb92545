//! The modules that a command is given: files, and the modules in folders.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Context, Status, progress, report};
use crate::dialects::{Form, Registry};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::Module;
use crate::threads;

/// How many modules are worked on before their results are printed.
const BATCH: usize = 256;

pub(super) struct Input {
    pub path: PathBuf,
    /// The path within the folder that was given, or else the file's name.
    pub relative: PathBuf,
}

impl Context {
    /// The module that an argument names.
    pub(super) fn open(&self, argument: &Path) -> Result<Module> {
        self.identify(argument).map(|(module, _)| module)
    }

    pub(super) fn identify(&self, argument: &Path) -> Result<(Module, Form)> {
        let Some(reference) = reference_in(argument) else {
            return self.registry.identify(argument);
        };
        let module = self.store_for_get()?.get_reference(reference)?;
        let form = Form::Irm(module.encoding());
        Ok((module, form))
    }
}

/// The `NAME[@VERSION]` of an argument that names a module in the store.
pub(super) fn reference_in(argument: &Path) -> Option<&str> {
    argument.to_str()?.strip_prefix("store:")
}

/// Replaces each folder by the modules in it.
pub(super) fn expand(registry: &Registry, arguments: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in arguments {
        if !path.is_dir() {
            // A stored module's name is never a path.
            let relative = match reference_in(path) {
                Some(reference) => reference.replace(['/', '\\', ':'], "_").into(),
                None => path.file_name().unwrap_or(path.as_os_str()).into(),
            };
            inputs.push(Input { path: path.clone(), relative });
            continue;
        }
        let found = registry.search(path)?;
        note_passed_over(&found.passed_over);
        if found.modules.is_empty() {
            return Err(
                Error::new(ErrorKind::NotFound, "the folder holds no modules").in_file(path)
            );
        }
        inputs.extend(
            found
                .modules
                .into_iter()
                .map(|relative| Input { path: path.join(&relative), relative }),
        );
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
    inputs: &[Input],
    out: &mut dyn Write,
    job: impl Fn(&Input) -> Result<T> + Sync,
    mut print: impl FnMut(&Input, Result<T, &Error>, &mut dyn Write) -> Result<Status>,
) -> Result<Status> {
    let progress = progress::bar(inputs.len() as u64);
    let job = |input: &Input| {
        let result = job(input).in_file(&input.path);
        progress.inc(1);
        result
    };
    let mut worst = Status::Success;
    for batch in inputs.chunks(BATCH) {
        let results = threads::map(batch.len(), |index| job(&batch[index]));
        progress.suspend(|| {
            for (input, result) in batch.iter().zip(results) {
                let status = match result {
                    Ok(value) => print(input, Ok(value), out)?,
                    Err(error) => {
                        print(input, Err(&error), out)?;
                        out.flush()?;
                        report(&error)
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
