//! A file or a folder, on disk or in a git revision.

use std::path::{Component, Path, PathBuf};

use irmod_core::Result;

use crate::git::{Entry, GitPath};
use crate::upstream::Tree;

#[derive(Clone)]
pub(super) struct Place {
    pub tree: Tree,
    pub path: PathBuf,
}

impl Place {
    /// What an argument names, if that is a file or a folder that exists.
    pub fn of(argument: &Path) -> Result<Option<Self>> {
        Ok(match GitPath::parse(argument)? {
            Some(found) if found.exists() => {
                Some(Self { tree: Tree::Git(found.commit), path: found.path })
            }
            Some(_) => None,
            None => argument.exists().then(|| Self { tree: Tree::Disk, path: argument.into() }),
        })
    }

    pub fn name(&self) -> String {
        self.tree.name(&self.path)
    }

    pub fn entry(&self) -> Result<Option<Entry>> {
        self.tree.entry(&self.path)
    }

    pub fn join(&self, relative: &Path) -> Self {
        let path = self.path.join(relative);
        let path = match self.tree {
            // The system resolves `..`, which may lead out of a link.
            Tree::Disk if self.path == Path::new(".") => relative.into(),
            Tree::Disk => path,
            // In git, a leading dot means the current folder in place of the root.
            Tree::Git(_) if path.starts_with(".") => Path::new(".").join(normalized(&path)),
            Tree::Git(_) => normalized(&path),
        };
        Self { tree: self.tree.clone(), path }
    }

    /// The folder from which `relative` leads here, if the path ends in that.
    pub fn before(&self, relative: &Path) -> Option<Self> {
        let folder = self.path.ancestors().nth(relative.components().count())?;
        self.path.ends_with(relative).then(|| Self { tree: self.tree.clone(), path: folder.into() })
    }
}

/// Without `.`, and without `..` but at the start.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}
