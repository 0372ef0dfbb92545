//! Running git in one repository.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use irmod_core::error::InFile;
use irmod_core::{Error, ErrorKind, Result};

/// A repository, by a folder in it. The default is the current folder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repository {
    folder: Option<PathBuf>,
}

impl Repository {
    /// The repository that holds a path, and the way there from its root. The path need not exist.
    pub fn holding(path: &Path) -> Result<(Self, PathBuf)> {
        let folder = path.ancestors().find(|folder| folder.is_dir());
        let rest = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let repository = Self { folder: folder.map(Path::to_owned) };
        let prefix = repository.text(&["rev-parse", "--show-prefix"]).in_file(path)?;
        Ok((repository, Path::new(&prefix).components().chain(rest.components()).collect()))
    }

    /// The way from the root to a folder on disk, if that is in this repository.
    pub fn path_from_root(&self, folder: &Path) -> Option<PathBuf> {
        let root = Path::new(&self.text(&["rev-parse", "--show-toplevel"]).ok()?).canonicalize();
        Some(folder.canonicalize().ok()?.strip_prefix(root.ok()?).ok()?.into())
    }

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
