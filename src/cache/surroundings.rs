//! The folder, the environment and the streams in which a command runs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::error::Result;

/// The folder, the environment and the streams of a [`Run`](super::Run).
///
/// A run uses these and none of the process's own, so threads can compile in different folders at once.
#[derive(Clone)]
#[must_use]
pub struct Surroundings {
    folder: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    stdin: Option<Arc<File>>,
    stdout: Option<Arc<File>>,
    stderr: Option<Arc<File>>,
}

impl Surroundings {
    /// A folder, with no variables and an empty standard input. The command's messages are
    /// collected in its [`RunOutcome`](super::RunOutcome).
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            variables: BTreeMap::new(),
            stdin: None,
            stdout: None,
            stderr: None,
        }
    }

    /// What any child of this process would get: its folder, its variables and its three streams.
    pub fn of_this_process() -> Result<Self> {
        Ok(Self::new(".")
            .variables(std::env::vars_os())
            .stdin(duplicate(io::stdin())?)
            .stdout(duplicate(io::stdout())?)
            .stderr(duplicate(io::stderr())?))
    }

    /// Sets environment variables. A program that is given by its name alone needs `PATH`.
    pub fn variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        for (name, value) in variables {
            let name = name.into();
            let name = self.spelling_of(&name).to_owned();
            self.variables.insert(name, value.into());
        }
        self
    }

    /// Gives the command this file, pipe or terminal to read.
    pub fn stdin(self, file: File) -> Self {
        Self { stdin: Some(file.into()), ..self }
    }

    /// Sends the command's standard output here, in place of collecting it.
    pub fn stdout(self, file: File) -> Self {
        Self { stdout: Some(file.into()), ..self }
    }

    /// Sends the command's standard error here, in place of collecting it.
    pub fn stderr(self, file: File) -> Self {
        Self { stderr: Some(file.into()), ..self }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn input(&self) -> Option<&File> {
        self.stdin.as_deref()
    }

    pub(super) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(self.spelling_of(name.as_ref())).map(OsString::as_os_str)
    }

    pub(super) fn all_variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.variables
    }

    /// The folders in a variable such as `PATH`.
    pub(super) fn folders_in(&self, variable: &str) -> Vec<PathBuf> {
        self.variable(variable).into_iter().flat_map(std::env::split_paths).collect()
    }

    /// To Windows, `Path` and `PATH` are one variable.
    fn spelling_of<'a>(&'a self, name: &'a OsStr) -> &'a OsStr {
        if !cfg!(windows) {
            return name;
        }
        let known = self.variables.keys().find(|known| known.eq_ignore_ascii_case(name));
        known.map_or(name, OsString::as_os_str)
    }

    /// A command in this folder and environment. Its streams are still to be set.
    pub(super) fn command(&self, program: &Path) -> Command {
        // Windows would look for `tools\a.exe` from this process's folder.
        let needs_folder = cfg!(windows) && program.components().count() > 1;
        let mut command =
            Command::new(if needs_folder { self.folder.join(program) } else { program.into() });
        command.env_clear().envs(&self.variables);
        // A process may be in a folder that it is not allowed to enter.
        if self.folder != Path::new(".") {
            command.current_dir(&self.folder);
        }
        command
    }

    pub(super) fn connect_input(&self, command: &mut Command) -> io::Result<()> {
        command.stdin(shared(&self.stdin)?.unwrap_or_else(Stdio::null));
        Ok(())
    }

    /// Lets the command write to the streams itself, and pipes the messages that are to be collected.
    pub(super) fn connect_messages(&self, command: &mut Command) -> io::Result<()> {
        command.stdout(shared(&self.stdout)?.unwrap_or_else(Stdio::piped));
        command.stderr(shared(&self.stderr)?.unwrap_or_else(Stdio::piped));
        Ok(())
    }

    /// Prints a command's messages, byte for byte. Gives back those that are to be collected.
    pub(super) fn deliver(&self, stdout: &[u8], stderr: &[u8]) -> Result<Messages> {
        let stderr = print_or_keep(self.stderr.as_deref(), stderr)?;
        let stdout = print_or_keep(self.stdout.as_deref(), stdout)?;
        Ok(Messages { stdout, stderr })
    }
}

/// Leaves out the variables' values, which may be secrets.
impl std::fmt::Debug for Surroundings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Surroundings")
            .field("folder", &self.folder)
            .field("variables", &self.variables.keys())
            .finish_non_exhaustive()
    }
}

/// What a command said on the streams that lead to no file.
pub(super) struct Messages {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

fn shared(file: &Option<Arc<File>>) -> io::Result<Option<Stdio>> {
    file.as_deref().map(|file| file.try_clone().map(Stdio::from)).transpose()
}

fn print_or_keep(stream: Option<&File>, bytes: &[u8]) -> io::Result<Vec<u8>> {
    let Some(mut stream) = stream else { return Ok(bytes.to_vec()) };
    match stream.write_all(bytes) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(Vec::new()),
    }
}

#[cfg(not(windows))]
fn duplicate(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn duplicate(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
