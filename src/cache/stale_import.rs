//! After `slangc` has failed: which of the modules that it loads another release wrote.
//!
//! Slang itself says only "invalid RIFF", or crashes.

use std::fmt;
use std::path::{Path, PathBuf};

use super::folder::WorkingFolder;
use super::job::Role;
use super::run::Run;
use super::{program, search};
use crate::dialects::Registry;

/// A `.slang-module` that a failed compile imports, and that another release of Slang wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StaleImport {
    /// The file, as the compiler would spell it.
    pub path: PathBuf,
    /// The release that wrote it.
    pub writer: String,
    /// The release of the `slangc` that failed.
    pub reader: String,
}

impl fmt::Display for StaleImport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, writer, reader } = self;
        let path = path.display();
        write!(
            f,
            "{path} was written by Slang {writer}, and needs recompiling with this slangc, which is {reader}"
        )
    }
}

/// None unless the command is `slangc`, and all is known that it takes to tell.
pub(super) fn find(run: &Run) -> Option<Vec<StaleImport>> {
    let here = WorkingFolder::new(run.surroundings.folder()).ok()?;
    let slangc = program::locate_compiler_with_imports(run, &here)?;
    let (files, folders) = named_in_arguments(run);
    let modules = search::compiled_modules(files, &folders, &here);
    if modules.is_empty() {
        return None;
    }
    let reader = release_of_compiler(run, &slangc)?;
    let stale = |path: PathBuf| {
        let writer = release_of_module(&path, &here).filter(|writer| *writer != reader)?;
        Some(StaleImport { path, writer, reader: reader.clone() })
    };
    Some(modules.into_iter().filter_map(stale).collect())
}

/// The inputs and the `-I` folders, even of a command line that is not understood as a whole.
fn named_in_arguments(run: &Run) -> (Vec<(PathBuf, Role)>, Vec<PathBuf>) {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let mut words = run.args.iter().map(|word| word.to_str().unwrap_or_default());
    while let Some(word) = words.next() {
        match word {
            "-o" | "-depfile" | "-reflection-json" => drop(words.next()),
            "-I" => folders.extend(words.next().map(PathBuf::from)),
            "-r" => files.extend(words.next().map(|path| (path.into(), Role::Module))),
            _ if let Some(folder) = word.strip_prefix("-I") => folders.push(folder.into()),
            _ if word.ends_with(".slang-module") || word.ends_with(".slang-lib") => {
                files.push((word.into(), Role::Module));
            }
            _ => files.push((word.into(), Role::Source)),
        }
    }
    (files, folders)
}

/// `slangc -v` prints the same text that it puts in a module.
fn release_of_compiler(run: &Run, slangc: &Path) -> Option<String> {
    let output = run.surroundings.command(slangc).arg("-v").output().ok()?;
    let text = String::from_utf8([output.stdout, output.stderr].concat()).ok()?;
    let release = text.trim();
    let is_one_word = !release.is_empty() && !release.contains(char::is_whitespace);
    (output.status.success() && is_one_word).then(|| release.to_owned())
}

fn release_of_module(path: &Path, here: &WorkingFolder) -> Option<String> {
    let (bytes, _) = here.read(path).ok()?;
    Registry::new().read(bytes).ok()?.header().producer.clone()
}
