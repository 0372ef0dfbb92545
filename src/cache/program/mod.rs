//! Which program a command starts, and a hash of all the code that it runs.

mod helpers;
mod installation;
mod libraries;
mod locate;

use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::run::Run;
use crate::error::{Error, InFile, Result};
use crate::store::{Key, Store};
use installation::{Installation, WRAPPER};
use locate::locate;

pub(super) struct Program {
    path: PathBuf,
    canonical: PathBuf,
    compiler: Option<Compiler>,
    /// The program's own, and then those of the programs that it may start.
    installations: Vec<Installation>,
}

impl Program {
    /// Fails for a program that is neither a known compiler nor has declared outputs.
    pub fn identify(run: &Run, store: &Store) -> Result<Self> {
        let refuse = |cause| Err(Error::unsupported(cause).in_file(&run.program));
        let Some(path) = locate(&run.program) else { return refuse("it was not found") };
        let canonical = path.canonicalize().in_file(&path)?;
        let compiler = Compiler::named(&canonical);
        if compiler.or(Compiler::named(&path)).is_none() && run.outputs.is_empty() {
            return refuse(
                "irmod does not know this program, so its files need declaring with --input and --output",
            );
        }
        let own = Installation::of(&canonical, compiler, store)?;
        if own.is_wrapper(&path, &canonical) {
            return refuse(WRAPPER);
        }
        let mut installations = match compiler {
            Some(_) => Vec::new(),
            None => helpers::find(run, (&canonical, &own), store)?,
        };
        installations.insert(0, own);
        Ok(Self { path, canonical, compiler, installations })
    }

    /// The path to start it by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn canonical(&self) -> &Path {
        &self.canonical
    }

    pub fn compiler(&self) -> Option<Compiler> {
        self.compiler
    }

    /// The same for the same code, wherever it is installed.
    pub fn identity(&self) -> Key {
        self.installations.iter().fold(Key::new("program"), |key, part| key.with(part.hash))
    }

    /// The folders of Slang's standard modules.
    pub fn module_folders(&self) -> &[PathBuf] {
        &self.installations[0].module_folders
    }

    pub fn is_unchanged(&self) -> bool {
        self.path.canonicalize().is_ok_and(|now| now == self.canonical)
            && self.installations.iter().all(Installation::is_unchanged)
    }
}
