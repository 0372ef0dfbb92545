//! One commit, and what it has at a path.

use std::path::{Component, Path};

use irmod_core::error::InFile;
use irmod_core::{Error, ErrorKind, Result};

use super::blobs::Blobs;
use super::repository::Repository;

/// Paths count from the root of the repository, unless they start with `.` or `..`.
#[derive(Clone, Debug)]
pub(crate) struct Commit {
    pub(super) repository: Repository,
    /// What the user called it.
    pub revision: String,
    pub(super) hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entry {
    File,
    Folder,
}

impl Commit {
    pub fn find(repository: &Repository, revision: &str) -> Result<Self> {
        let commit = format!("{revision}^{{commit}}");
        let found =
            repository.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        if found.status.success() {
            let hash = String::from_utf8_lossy(&found.stdout).trim().to_owned();
            return Ok(Self { repository: repository.clone(), revision: revision.into(), hash });
        }
        let is_shallow = repository.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        let fetch = match revision.strip_prefix("origin/") {
            Some(branch) => {
                let branch = branch.split(['~', '^']).next().unwrap_or(branch);
                format!("origin {branch}:refs/remotes/origin/{branch}")
            }
            None => "--tags".into(),
        };
        let advice = if is_shallow {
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
        format!("{}:{}", self.revision, git_path(path))
    }

    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        if path.file_name().is_none() {
            return Ok(Some(Entry::Folder));
        }
        // Unlike `cat-file`, this tells a path that is absent from one that a partial clone lacks.
        let from_root =
            !matches!(path.components().next(), Some(Component::CurDir | Component::ParentDir));
        let scope = if from_root { "--full-tree" } else { "--full-name" };
        let arguments =
            ["--literal-pathspecs", "ls-tree", scope, &self.hash, "--", &git_path(path)];
        let listing = self.repository.output(&arguments).in_file(self.name(path))?;
        match listing.split(|&byte| byte == b' ').nth(1) {
            None => Ok(None),
            Some(b"blob") => Ok(Some(Entry::File)),
            Some(b"tree") => Ok(Some(Entry::Folder)),
            Some(_) => {
                let cause = "this is a submodule, so run irmod in it, with a revision of its own";
                Err(Error::invalid(cause).in_file(self.name(path)))
            }
        }
    }

    /// Git lists nothing beyond a submodule or a link, and that must not pass for a file yet to come.
    pub(super) fn check_way_to(&self, path: &Path) -> Result<()> {
        for folder in path.ancestors().skip(1) {
            match self.entry(folder)? {
                Some(Entry::Folder) => break,
                Some(Entry::File) => {
                    let cause =
                        "this is no folder; if it is a link, give the path that it leads to";
                    return Err(Error::invalid(cause).in_file(self.name(folder)));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// A file of at most `limit` bytes. A link is followed.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        let read = || {
            let bytes = Blobs::start(&self.repository)?.read(&self.object(path), limit)?;
            bytes.ok_or_else(|| Error::invalid("this is a link to no file of the revision"))
        };
        read().in_file(self.name(path))
    }

    /// The names in a folder.
    pub fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        let listing = self.list(folder, "--name-only")?;
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect())
    }

    /// What `git ls-tree` prints of a folder, with a zero byte after each entry.
    pub(super) fn list(&self, folder: &Path, option: &str) -> Result<Vec<u8>> {
        let slash = if folder.as_os_str().is_empty() { "" } else { "/" };
        let object = self.object(folder) + slash;
        let listing = self.repository.output(&["ls-tree", "--full-tree", "-z", option, &object]);
        listing.in_file(self.name(folder))
    }

    pub(super) fn object(&self, path: &Path) -> String {
        format!("{}:{}", self.hash, git_path(path))
    }
}

fn git_path(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
