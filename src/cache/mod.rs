//! A compile cache around other programs: `slangc`, `glslc`, `glslangValidator`, and any command
//! whose files you declare.
//!
//! ```no_run
//! use irmod::Store;
//! use irmod::cache::{Run, Verdict};
//!
//! let store = Store::open("shader-cache")?;
//! let outcome = Run::new("glslc").args(["blur.comp", "-o", "blur.spv"]).execute(&store)?;
//! assert!(outcome.status.success());
//! if let Verdict::Uncached(reason) = outcome.verdict {
//!     println!("cargo::warning=blur.comp is not cached: {reason}");
//! }
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! The key is worked out afresh for every run, from the files as they are: each one that the
//! compiler could find is hashed, whether or not it would choose it. Whatever cannot be accounted
//! for makes the command run uncached. `docs/compile-cache.md` lists what the key covers.

mod aside;
mod compilers;
mod declared;
mod depfile;
mod disk;
mod facts;
mod folder;
mod job;
mod process;
mod program;
mod record;
mod search;
mod session;
mod words;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;

use crate::error::{Error, Result};
use crate::store::Store;
use session::Session;

/// A command to run through the cache, in this process's folder and environment.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    program: OsString,
    args: Vec<OsString>,
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    depfile: Option<PathBuf>,
    variables: Vec<OsString>,
    portable: bool,
}

/// How a [`Run`] ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The command's exit status, which is success for a hit.
    pub status: ExitStatus,
    /// What the cache did.
    pub verdict: Verdict,
    /// Why the store could not take a result that was fit to cache.
    pub store_error: Option<Error>,
}

/// What the cache did with a [`Run`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The result came from the store, and the command never started.
    Hit,
    /// The command ran, for this reason, and its result is now cached.
    Miss(String),
    /// The command ran, and for this reason its result is not cached.
    Uncached(String),
}

impl Run {
    /// A run of `program`: a path, or a name to look up in `PATH`.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            depfile: None,
            variables: Vec::new(),
            portable: false,
        }
    }

    /// Adds arguments. They reach the program as they are, with no shell between.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Declares files, or whole folders, that the command reads.
    pub fn inputs(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Declares files that the command writes. A program that irmod does not know is cached only
    /// if it has some.
    pub fn outputs(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.outputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Declares the file in which the command lists what it read, in Make's syntax.
    pub fn depfile(self, path: impl Into<PathBuf>) -> Self {
        Self { depfile: Some(path.into()), ..self }
    }

    /// Declares environment variables that the command reads.
    pub fn variables(mut self, names: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.variables.extend(names.into_iter().map(Into::into));
        self
    }

    /// Promises that a program which irmod does not know reads only the declared
    /// [`variables`](Self::variables), and depends on where it runs only by writing out paths as
    /// plain text. Without this, its results serve only the same folder and environment.
    pub fn portable(self, portable: bool) -> Self {
        Self { portable, ..self }
    }

    /// Restores the command's outputs and messages from `store`, or else runs it and caches them.
    /// Its messages go to this process's standard output and error.
    ///
    /// This fails only where the command could not run as it would alone, such as when it cannot
    /// be started or its messages cannot be printed.
    pub fn execute(&self, store: &Store) -> Result<Outcome> {
        match Session::prepare(self, store) {
            Ok(prepared) => prepared.execute(),
            Err(doubt) => self.execute_uncached(doubt.to_string()),
        }
    }

    /// Runs the command as if there were no cache, such as when the store cannot be opened.
    pub fn execute_uncached(&self, reason: impl Into<String>) -> Result<Outcome> {
        Ok(Outcome::new(process::pass_through(self)?, Verdict::Uncached(reason.into())))
    }
}

impl Outcome {
    fn new(status: ExitStatus, verdict: Verdict) -> Self {
        Self { status, verdict, store_error: None }
    }
}
