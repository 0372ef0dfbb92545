//! A folder as a git revision has it.

use irmod_schema::git::{GitFolder, GitPath};

use super::exclude::Exclude;
use super::set::{Content, FileSet, Source};
use crate::error::Result;
use crate::limits;

impl FileSet<'static> {
    /// Every file at any depth in a folder of a revision, but those that are excluded.
    pub fn in_git(folder: &GitPath, exclude: &Exclude) -> Result<Self> {
        let files = folder.folder()?;
        let names: Vec<_> = files.names().map(str::to_owned).collect();
        let special = files.passed_over();
        Ok(Self::new(folder.name(), names, files).with_special(special).excluding(exclude))
    }
}

impl Source for GitFolder {
    fn read(&self, index: usize) -> Result<Content> {
        Ok(Content::Bytes(self.read(index, limits::OPAQUE_BYTES)?.into()))
    }
}
