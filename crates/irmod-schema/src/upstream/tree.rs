//! Reads a table and the files beside it, from disk or from a git revision.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use irmod_core::error::InFile;
use irmod_core::limits;
use irmod_core::schema::Source;
use irmod_core::{Error, ErrorKind, Result};

/// Where paths are looked up.
pub(super) enum Tree {
    Disk,
    /// A commit of the repository that holds the current folder.
    Git {
        revision: String,
        commit: String,
    },
}

#[derive(PartialEq)]
pub(super) enum Entry {
    File,
    Folder,
}

impl Tree {
    pub fn git(revision: &str) -> Result<Self> {
        let commit = format!("{revision}^{{commit}}");
        let found = git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        if found.status.success() {
            let commit = String::from_utf8_lossy(&found.stdout).trim().to_owned();
            return Ok(Self::Git { revision: revision.into(), commit });
        }
        let shallow = stdout(git(&["rev-parse", "--is-shallow-repository"])?)?.starts_with(b"true");
        let fetch = match revision.strip_prefix("origin/") {
            Some(branch) => {
                let branch = branch.split(['~', '^']).next().unwrap_or(branch);
                format!("origin {branch}:refs/remotes/origin/{branch}")
            }
            None => "--tags".into(),
        };
        let advice = if shallow {
            format!("this clone is shallow, so run `git fetch --unshallow {fetch}`")
        } else {
            format!("check its spelling, or run `git fetch {fetch}`")
        };
        let remote = if revision.contains(['/', '~', '^']) {
            String::new()
        } else {
            format!("; a branch of the remote is `origin/{revision}`")
        };
        Err(Error::new(
            ErrorKind::NotFound,
            format_args!("git has no `{revision}`: {advice}{remote}"),
        ))
    }

    /// What messages call a path.
    pub fn name(&self, path: &Path) -> String {
        match self {
            Self::Disk => path.display().to_string(),
            Self::Git { revision, .. } => format!("{revision}:{}", git_path(path)),
        }
    }

    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        let Self::Git { commit, .. } = self else {
            return match std::fs::metadata(path) {
                Ok(found) => Ok(Some(if found.is_dir() { Entry::Folder } else { Entry::File })),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
                Err(error) => Err(error).in_file(path),
            };
        };
        if path.file_name().is_none() {
            return Ok(Some(Entry::Folder));
        }
        // Unlike `cat-file`, this tells a path that is absent from one that a partial clone lacks.
        let from_root =
            !matches!(path.components().next(), Some(Component::CurDir | Component::ParentDir));
        let scope = if from_root { "--full-tree" } else { "--full-name" };
        let listing =
            git(&["--literal-pathspecs", "ls-tree", scope, commit, "--", &git_path(path)]);
        let listing = listing.and_then(stdout).in_file(self.name(path))?;
        let kind = listing.split(|&byte| byte == b' ').nth(1);
        Ok(kind.map(|kind| if kind == b"blob" { Entry::File } else { Entry::Folder }))
    }

    pub fn read(&self, path: &Path) -> Result<Arc<Source>> {
        let Self::Git { commit, revision } = self else { return Ok(Source::read(path)?.into()) };
        let object = format!("{commit}:{}", git_path(path));
        let read = || {
            let size = stdout(git(&["cat-file", "-s", &object])?)?;
            let size = String::from_utf8_lossy(&size).trim().parse().unwrap_or(u64::MAX);
            limits::check("bytes", size, limits::TABLE_BYTES)?;
            stdout(git(&["cat-file", "blob", &object])?)
        };
        let name = self.name(path);
        let mut source = Source::from_bytes(name.clone(), read().in_file(name)?)?;
        source.path_start = revision.len() + 1;
        Ok(source.into())
    }

    /// The names in the folder that holds a file.
    pub fn names_beside(&self, file: &Path) -> Result<Vec<String>> {
        let folder = file.parent().filter(|it| it.components().next().is_some());
        let Self::Git { commit, .. } = self else {
            let folder = folder.unwrap_or(Path::new("."));
            let name = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
            let entries = std::fs::read_dir(folder).in_file(folder)?;
            return entries.map(|entry| entry.map(name).in_file(folder)).collect();
        };
        let folder = folder.map(|it| git_path(it) + "/").unwrap_or_default();
        let object = format!("{commit}:{folder}");
        let listing = git(&["ls-tree", "--full-tree", "--name-only", "-z", &object]);
        let listing = listing.and_then(stdout).in_file(self.name(file))?;
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect())
    }
}

/// The file of that name in the folder of `path`.
pub(super) fn beside(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(path).join(name)
}

fn git_path(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

fn git(arguments: &[&str]) -> Result<Output> {
    let output = Command::new("git").args(arguments).stdin(Stdio::null()).output();
    output.map_err(|error| {
        Error::new(ErrorKind::Io(error.kind()), format_args!("cannot run git: {error}"))
    })
}

fn stdout(output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = String::from_utf8_lossy(&output.stderr);
    let cause = cause.trim().trim_start_matches("fatal: ");
    Err(Error::new(ErrorKind::NotFound, format_args!("git: {cause}")))
}
