//! What `REV:PATH` names.

use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use irmod_core::error::InFile;
use irmod_core::{Error, ErrorKind, Result};

use super::blobs::Blobs;
use super::commit::{Commit, Entry};
use super::repository::Repository;

/// How git marks a link among the entries of a folder.
const LINK_MODE: &str = "120000";

/// A path in a revision of the git repository that holds the current folder.
#[derive(Clone, Debug)]
pub struct GitPath {
    pub(crate) commit: Commit,
    pub(crate) path: PathBuf,
    entry: Option<Entry>,
}

/// The files at any depth in a folder of a revision. Threads can share it.
#[derive(Debug)]
pub struct GitFolder {
    /// The name of each file, and what git calls its content.
    files: Vec<(String, String)>,
    passed_over: u64,
    blobs: Mutex<Blobs>,
}

impl GitPath {
    /// The `REV` and the `PATH` of an argument. A path that exists on disk has none.
    pub fn split(argument: &Path) -> Option<(&str, &str)> {
        let (revision, path) = argument.to_str()?.split_once(':')?;
        let has_drive = matches!(argument.components().next(), Some(Component::Prefix(_)));
        let is_on_disk = has_drive || argument.has_root() || argument.exists();
        (!revision.is_empty() && !is_on_disk).then_some((revision, path))
    }

    /// What an argument names, if it has the form `REV:PATH`. It fails if git has no such revision.
    ///
    /// Git counts from the root of the repository, but a path from the current folder works too.
    pub fn parse(argument: &Path) -> Result<Option<Self>> {
        let Some((revision, typed)) = Self::split(argument) else { return Ok(None) };
        let commit = Commit::find(&Repository::default(), revision).in_file(argument)?;
        let entry = commit.entry(typed.as_ref())?;
        let from_here = Path::new(".").join(typed);
        if entry.is_none()
            && let Ok(entry @ Some(_)) = commit.entry(&from_here)
        {
            return Ok(Some(Self { commit, path: from_here, entry }));
        }
        if entry.is_none() {
            commit.check_way_to(typed.as_ref())?;
        }
        Ok(Some(Self { commit, path: typed.into(), entry }))
    }

    /// Fails if a path with nothing at it is a revision, whose colon has been forgotten.
    pub(crate) fn refuse_bare_revision(argument: &Path) -> Result<()> {
        let Some(text) = argument.to_str().filter(|text| !text.contains(':')) else {
            return Ok(());
        };
        if Commit::find(&Repository::default(), text).is_err() {
            return Ok(());
        }
        let cause = format!(
            "no such file or folder; for the git revision, write `{text}:` or `{text}:PATH`"
        );
        Err(Error::new(ErrorKind::NotFound, cause).in_file(argument))
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.commit.name(&self.path)
    }

    /// Whether the revision has a file or a folder there.
    pub fn exists(&self) -> bool {
        self.entry.is_some()
    }

    /// Whether it has a folder there.
    pub fn is_folder(&self) -> bool {
        self.entry == Some(Entry::Folder)
    }

    /// The file, unless it has more than `limit` bytes.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let error = match self.entry {
            Some(Entry::File) => return self.commit.read(&self.path, limit),
            Some(Entry::Folder) => Error::invalid("this is a folder"),
            None => Error::new(ErrorKind::NotFound, "no such file or folder"),
        };
        Err(error.in_file(self.name()))
    }

    /// The folder's files. A link to a file is followed.
    pub fn folder(&self) -> Result<GitFolder> {
        let listing = self.commit.list(&self.path, "-r")?;
        let not_text =
            |_| Error::invalid("a path in this folder is not UTF-8").in_file(self.name());
        let listing = String::from_utf8(listing).map_err(not_text)?;
        let mut blobs = Blobs::start(&self.commit.repository)?;
        let (mut files, mut passed_over) = (Vec::new(), 0);
        for (about, name) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let object = match about.split(' ').collect::<Vec<_>>()[..] {
                [LINK_MODE, ..] => {
                    let object = self.commit.object(&self.path.join(name));
                    blobs.read(&object, u64::MAX).in_file(self.name())?.map(|_| object)
                }
                [_, "blob", hash] => Some(hash.to_owned()),
                _ => None,
            };
            match object {
                Some(object) => files.push((name.to_owned(), object)),
                None => passed_over += 1,
            }
        }
        Ok(GitFolder { files, passed_over, blobs: blobs.into() })
    }
}

impl GitFolder {
    /// The path of each file within the folder.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// How many submodules, and links that lead to no file, are not among the names.
    pub fn passed_over(&self) -> u64 {
        self.passed_over
    }

    /// The file at this place among the [names](Self::names), unless it has more than `limit` bytes.
    pub fn read(&self, index: usize, limit: u64) -> Result<Vec<u8>> {
        let no_file = || Error::new(ErrorKind::NotFound, "no such file");
        let (_, object) = self.files.get(index).ok_or_else(no_file)?;
        let mut blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        blobs.read(object, limit)?.ok_or_else(no_file)
    }
}
