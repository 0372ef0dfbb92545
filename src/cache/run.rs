//! A command, and what the user declares about it.

use std::ffi::OsString;
use std::path::PathBuf;

use super::surroundings::Surroundings;

/// A command to run through the cache. Its relative paths start at the folder of its [`Surroundings`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    pub(super) program: OsString,
    pub(super) surroundings: Surroundings,
    pub(super) args: Vec<OsString>,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) outputs: Vec<PathBuf>,
    pub(super) depfile: Option<PathBuf>,
    pub(super) variables: Vec<OsString>,
    pub(super) portable: bool,
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(super) relays_signals: bool,
}

impl Run {
    /// A run of `program`: a path, or a name to look up in `PATH`.
    pub fn new(program: impl Into<OsString>, surroundings: Surroundings) -> Self {
        Self {
            surroundings,
            program: program.into(),
            args: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            depfile: None,
            variables: Vec::new(),
            portable: false,
            relays_signals: false,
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

    /// Passes signals such as `SIGTERM` on to the command and waits for it to end, where they would
    /// otherwise end this process.
    /// [`RunOutcome::interruption`](super::RunOutcome::interruption) tells of one.
    ///
    /// This installs signal handlers, so it is for a program that has none of its own and runs one
    /// command at a time. It does nothing on Windows.
    pub fn relay_signals(self) -> Self {
        Self { relays_signals: true, ..self }
    }
}
