//! Which program a command starts, and a hash of all the code that it runs.

#[cfg(windows)]
mod dlls;
mod helpers;
mod installation;
mod libraries;
mod locate;

use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::compilers;
use super::folder::WorkingFolder;
use super::run::Run;
use crate::error::{Error, InFile, Result};
use crate::store::{Key, Store};
use installation::Installation;
use locate::Locator;

/// What to do about a program that irmod does not know.
pub(crate) const DECLARE_FILES: &str = "so its inputs and outputs need declaring";

pub(super) struct Program {
    path: PathBuf,
    canonical: PathBuf,
    compiler: Option<&'static Compiler>,
    /// The program's own, and then those of the programs that it may start.
    installations: Vec<Installation>,
}

impl Program {
    /// Fails for a program that is neither a known compiler nor has declared outputs.
    pub fn identify(run: &Run, folder: &WorkingFolder, store: &Store) -> Result<Self> {
        let locator = Locator { surroundings: &run.surroundings, folder };
        let (path, canonical) = find(run, locator)?;
        // Only the file that links lead to says what the program is, but a link may be a wrapper.
        let Some(compiler) = compilers::named(&canonical).or(compilers::named(&path)) else {
            if run.outputs.is_empty() {
                let cause = format!("irmod does not know this program, {DECLARE_FILES}");
                return Err(Error::unsupported(cause).in_file(&run.program));
            }
            return Self::declared(run, folder, store);
        };
        let own = Installation::of(&canonical, locator, store)?;
        match own.check_it_is(compiler) {
            Ok(()) => {
                Ok(Self { path, canonical, compiler: Some(compiler), installations: vec![own] })
            }
            Err(_) if may_be_declared(compiler, run) => Self::declared(run, folder, store),
            Err(doubt) => Err(doubt.in_file(&run.program)),
        }
    }

    /// The program as one that irmod knows only through what the user declares.
    pub fn declared(run: &Run, folder: &WorkingFolder, store: &Store) -> Result<Self> {
        let locator = Locator { surroundings: &run.surroundings, folder };
        let (path, canonical) = find(run, locator)?;
        let own = Installation::of(&canonical, locator, store)?;
        let mut installations = helpers::find(run, &canonical, &own, locator, store)?;
        installations.insert(0, own);
        Ok(Self { path, canonical, compiler: None, installations })
    }

    /// Whether it is a known compiler that [`Self::declared`] may stand in for.
    pub fn may_be_declared(&self, run: &Run) -> bool {
        self.compiler.is_some_and(|compiler| may_be_declared(compiler, run))
    }

    /// The path to start it by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn canonical(&self) -> &Path {
        &self.canonical
    }

    pub fn compiler(&self) -> Option<&'static Compiler> {
        self.compiler
    }

    /// The same for the same code, wherever it is installed.
    pub fn identity(&self) -> Key {
        self.installations.iter().fold(Key::new("program"), |key, part| key.with(part.hash))
    }

    /// The folder of the program, and those of its standard modules.
    pub fn own_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.canonical.parent().unwrap_or(Path::new("")).to_owned()];
        folders.extend_from_slice(&self.installations[0].module_folders);
        folders
    }

    pub fn is_unchanged(&self, folder: &WorkingFolder) -> bool {
        folder.canonical(&self.path).is_ok_and(|now| now == self.canonical)
            && self.installations.iter().all(|installation| installation.is_unchanged(folder))
    }
}

/// The path to start the command's program by, and the file that this leads to.
fn find(run: &Run, locator: Locator<'_>) -> Result<(PathBuf, PathBuf)> {
    let not_found = || Error::unsupported("it was not found").in_file(&run.program);
    let path = locator.locate(&run.program).ok_or_else(not_found)?;
    let canonical = locator.folder.canonical(&path).in_file(&path)?;
    Ok((path, canonical))
}

fn may_be_declared(compiler: &Compiler, run: &Run) -> bool {
    compiler.may_be_declared && !run.outputs.is_empty()
}

/// The program of `run`, if it is such a compiler itself, and no wrapper that has its name.
pub(super) fn locate_compiler_with_imports(run: &Run, folder: &WorkingFolder) -> Option<PathBuf> {
    let path = Locator { surroundings: &run.surroundings, folder }.locate(&run.program)?;
    let compiler = compilers::named(&folder.canonical(&path).ok()?).filter(|it| it.has_imports)?;
    let (code, _) = folder.read(&path).ok()?;
    memchr::memmem::find(&code, compiler.mark.as_bytes()).map(|_| path)
}
