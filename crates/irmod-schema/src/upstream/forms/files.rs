//! The files that one table is read from: the one that the user named, and those that it includes.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashMap;
use irmod_core::schema::model::Spot;
use irmod_core::schema::{Location, Source};
use irmod_core::{Error, limits};

use super::problem::{Outcome, Problem};
use crate::upstream::UpstreamFile;
use crate::upstream::tokens::{Language, Token, tokens};

/// The number of the file that the user named.
pub(super) const MAIN: u8 = 0;

pub struct Files<'a> {
    /// Holds text and tokens for as long as the table is being read.
    pub(super) arena: &'a Bump,
    main: &'a UpstreamFile<'a>,
    language: Language,
    files: Vec<File<'a>>,
    /// Every path that has been tried, with the number of the file that is there.
    tried: HashMap<PathBuf, Option<u8>>,
    tokens_read: u64,
    tokens_expanded: u64,
}

struct File<'a> {
    path: PathBuf,
    source: Arc<Source>,
    tokens: &'a [Token<'a>],
}

impl<'a> Files<'a> {
    pub fn new(main: &'a UpstreamFile<'a>, language: Language, arena: &'a Bump) -> Self {
        let (files, tried) = Default::default();
        let mut this =
            Self { arena, main, language, files, tried, tokens_read: 0, tokens_expanded: 0 };
        this.add(main.path().into(), main.source().clone());
        this.tried.insert(without_detours(main.path()), Some(MAIN));
        this
    }

    /// Adds text that is in no file, under a name for messages.
    pub fn add_text(&mut self, name: &str, text: String) -> u8 {
        let number = self.add(PathBuf::new(), Source::new(name, text).into());
        number.expect("this comes before any file is included")
    }

    /// The new file's number, unless the table has no room for more.
    fn add(&mut self, path: PathBuf, source: Arc<Source>) -> Option<u8> {
        let number = u8::try_from(self.files.len()).ok()?;
        let text = self.arena.alloc_str(source.text());
        let tokens = self.arena.alloc_slice_copy(&tokens(text, self.language, number));
        self.tokens_read += tokens.len() as u64;
        self.files.push(File { path, source, tokens });
        Some(number)
    }

    /// The tokens of a file, of which the last is its end.
    pub(super) fn tokens(&self, file: u8) -> &'a [Token<'a>] {
        self.files[usize::from(file)].tokens
    }

    /// Finds the file that a quoted name stands for: beside the file that has the name, or else from
    /// a folder above that, which is where a project's include paths usually start.
    pub fn include(&mut self, name: &str, from: u8) -> Option<u8> {
        let includer = self.files[usize::from(from)].path.clone();
        let mut folders = includer.ancestors().skip(1).filter(|_| !Path::new(name).has_root());
        folders.find_map(|folder| self.open(without_detours(&folder.join(name))))
    }

    fn open(&mut self, path: PathBuf) -> Option<u8> {
        if let Some(&number) = self.tried.get(&path) {
            return number;
        }
        // One that cannot be read is as one that is missing: an error only if the table needs it.
        let file = self.main.open(&path).ok().flatten();
        let number = file.and_then(|file| self.add(path.clone(), file.source().clone()));
        self.tried.insert(path, number);
        number
    }

    /// Counts tokens that macros or templates have copied, since a few lines can ask for billions.
    pub(super) fn count_expanded(&mut self, count: usize, at: Token<'_>) -> Outcome<()> {
        self.tokens_expanded += count as u64;
        let limit = limits::EXPANDED_TOKENS + limits::EXPANDED_TOKENS_PER_TOKEN * self.tokens_read;
        limits::check("expanded tokens", self.tokens_expanded, limit)
            .map_err(|error| Problem::from_error(at, &error))
    }

    pub fn sources(&self) -> Vec<Arc<Source>> {
        self.files.iter().map(|file| file.source.clone()).collect()
    }

    pub fn location(&self, at: Spot) -> Location {
        Location::new(&self.files[usize::from(at.file)].source, at)
    }

    pub fn error(&self, problem: Problem) -> Error {
        let source = &self.files[usize::from(problem.at.file)].source;
        source.locate(problem.at.range().start, Error::new(problem.kind, problem.message))
    }
}

/// `a/c` for `a/b/../c`, which git would not find.
fn without_detours(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && direct.file_name().is_some() {
            direct.pop();
        } else {
            direct.push(part);
        }
    }
    direct
}
