//! A file that an importer is asked to read.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod_core::Result;
use irmod_core::schema::model::Spot;
use irmod_core::schema::{Location, Source};

use super::tokens::Language;
use super::tree::{Entry, Tree, beside};

/// A text file of another project, on disk or in a git revision.
pub struct UpstreamFile<'a> {
    tree: &'a Tree,
    path: PathBuf,
    source: Arc<Source>,
}

impl<'a> UpstreamFile<'a> {
    pub(super) fn read(tree: &'a Tree, path: &Path) -> Result<Self> {
        let source = match Language::of_path(path) {
            Some(_) => tree.read_decoded(path, as_utf8)?,
            None => tree.read(path)?,
        };
        Ok(Self { tree, path: path.into(), source })
    }

    /// Its path. The file may be in git and not on disk, so read others through [`Self::open`].
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its text, without any byte order mark.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// Each line without its line end, and where it is.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Location)> {
        let mut next_start = 0;
        self.text().split_inclusive('\n').map(move |whole| {
            let start = next_start;
            next_start += whole.len();
            let line = whole.trim_end_matches(['\r', '\n']);
            (line, self.location(start..start + line.len()))
        })
    }

    /// The place of these bytes of [`Self::text`], for a report or an error to point at.
    pub fn location(&self, bytes: Range<usize>) -> Location {
        Location::new(&self.source, Spot::new(0, bytes))
    }

    /// Another file on the same disk or in the same revision, if there is one at `path`.
    pub fn open(&self, path: &Path) -> Result<Option<Self>> {
        match self.tree.entry(path)? {
            Some(Entry::File) => Self::read(self.tree, path).map(Some),
            Some(Entry::Folder) | None => Ok(None),
        }
    }

    /// The file with this name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Result<Option<Self>> {
        self.open(&beside(&self.path, name))
    }

    #[doc(hidden)]
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }
}

/// Compilers also take UTF-16 with a byte order mark, and comments in any code page.
fn as_utf8(source_code: Vec<u8>) -> Vec<u8> {
    encoding_rs::UTF_8.decode(&source_code).0.into_owned().into_bytes()
}
