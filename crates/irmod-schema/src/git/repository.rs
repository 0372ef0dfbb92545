//! Running git in one repository.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use irmod_core::{Error, ErrorKind, Result};

/// A repository, by a folder in it. The default is the current folder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repository {
    folder: Option<PathBuf>,
}

impl Repository {
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(arguments).stdin(Stdio::null());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    /// Runs git, which may fail.
    pub(super) fn run(&self, arguments: &[&str]) -> Result<Output> {
        self.command(arguments).output().map_err(cannot_run)
    }

    /// What git prints, if it succeeds.
    pub(super) fn output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.run(arguments)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        let cause = cause.trim().trim_start_matches("fatal: ");
        Err(Error::new(ErrorKind::NotFound, format_args!("git: {cause}")))
    }

    /// The same as text, without its last line end.
    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?).trim_end_matches('\n').to_owned())
    }
}

pub(super) fn cannot_run(error: io::Error) -> Error {
    Error::new(ErrorKind::Io(error.kind()), format_args!("cannot run git: {error}"))
}
