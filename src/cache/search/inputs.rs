//! What a search finds.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bytes::Bytes;
use foldhash::HashSet;

use super::reader::Names;
use super::reference::{ending, endings};
use crate::cache::disk::Stamp;
use crate::cache::job::{HiddenPaths, Role};
use crate::module::Digest;
use crate::store::Key;

pub(in crate::cache) struct Inputs {
    pub files: Vec<Input>,
    /// The same for two searches that find the same, in whichever folders.
    pub routes: Key,
    /// What a known compiler's sources and modules hold.
    pub contents: Vec<(Role, Bytes)>,
    /// Every path that was tried, whether or not a file is there.
    pub searched: Vec<PathBuf>,
    /// What the sources themselves ask for.
    pub hidden_paths: HiddenPaths,
}

#[derive(Clone)]
pub(in crate::cache) struct Input {
    /// As the compiler would spell it.
    pub path: PathBuf,
    pub canonical: PathBuf,
    pub digest: Digest,
    /// None for a folder, of which only its being there counts.
    pub stamp: Option<Stamp>,
    /// Whether the search had found it by another path, such as `b/../a/x.h` after `a/x.h`. What
    /// it includes is then among the inputs only as that other path leads to it.
    pub is_respelt: bool,
    pub(super) names: Rc<Names>,
}

impl Input {
    /// The names in its `#include` lines, in order.
    pub fn includes(&self) -> &[String] {
        &self.names.needed
    }
}

impl Inputs {
    /// The names in `#include` lines that no input has.
    pub fn missing_includes(&self) -> impl Iterator<Item = &String> {
        let found = FoundNames::of(&self.files);
        let names = self.files.iter().flat_map(Input::includes);
        names.filter(move |name| found.lack(name))
    }
}

/// Each name by which one of some files could have been found.
pub(super) struct FoundNames<'a>(HashSet<&'a Path>);

impl<'a> FoundNames<'a> {
    pub fn of(files: &'a [Input]) -> Self {
        Self(files.iter().flat_map(|file| endings(&file.path)).collect())
    }

    /// Whether an `#include` of `name` can have led to none of the files.
    pub fn lack(&self, name: &str) -> bool {
        !self.0.contains(&*ending(name))
    }
}
