//! Which program a command starts, and a hash of all the code that it runs.

mod helpers;
mod installation;
mod libraries;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Run, disk};
use crate::error::{Error, InFile, Result};
use crate::store::{Key, Store};
use installation::Installation;

const WRAPPER: &str =
    "this is a wrapper, which may start any compiler, so call the compiler itself";

/// A compiler whose arguments and search rules irmod knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compiler {
    Slangc,
    Glslc,
    Glslang,
}

impl Compiler {
    /// By the name of the file that links lead to, which may end in a version.
    fn named(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let name = name.strip_suffix(".exe").unwrap_or(&name);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c)) {
            "slangc" => Some(Self::Slangc),
            "glslc" => Some(Self::Glslc),
            "glslang" | "glslangvalidator" => Some(Self::Glslang),
            _ => None,
        }
    }

    /// Text that the real program holds, and a launcher of the same name does not.
    fn mark(self) -> &'static str {
        match self {
            Self::Slangc => "spCreateCompileRequest",
            Self::Glslc => "-fshader-stage=",
            Self::Glslang => "auto-map-bindings",
        }
    }

    /// Neither GLSL compiler reads any. Slang may load DXC.
    pub fn may_read_variable(self, name: &OsStr) -> bool {
        let name = name.to_string_lossy().to_ascii_uppercase();
        self == Self::Slangc && (name.starts_with("SLANG_") || name.starts_with("DXC_"))
    }
}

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

/// The file that a shell would start.
fn locate(name: &OsStr) -> Option<PathBuf> {
    let runnable = |path: PathBuf| {
        let mut with_suffix = path.clone().into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        [with_suffix.into(), path].into_iter().find(|path: &PathBuf| {
            path.metadata()
                .is_ok_and(|metadata| metadata.is_file() && disk::is_executable(&metadata))
        })
    };
    if Path::new(name).components().count() > 1 {
        return runnable(name.into());
    }
    // An empty entry means this folder, and the path must not look like a bare name again.
    let in_folder = |folder: PathBuf| runnable(Path::new(".").join(folder).join(name));
    env::split_paths(&env::var_os("PATH")?).find_map(in_folder)
}
