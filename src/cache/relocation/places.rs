//! The paths of one run, by names that hold for the same run in any other folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::cache::compiler::{Compiler, Escapes, Spelling};
use crate::cache::folder::bytes;
use crate::cache::job::Job;
use crate::cache::search::{Inputs, folder_of, simplified};

/// A path that a compiler may print. Equal keys number inputs and targets alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::cache) enum Place {
    /// An input, as the search for it spelt it.
    Found(usize),
    /// The same with each `name/..` struck out.
    Simplified(usize),
    /// The same with links resolved.
    Canonical(usize),
    /// The folder of a [respelt](crate::cache::search::Input::is_respelt) input.
    Beside(usize),
    /// One of [`Job::depfile_targets`].
    Target(usize),
}

pub(super) struct Places<'a> {
    pub compiler: &'static Compiler,
    pub job: &'a Job,
    pub inputs: &'a Inputs,
    targets: Vec<&'a Path>,
    /// Compilers differ in which backslashes of an argument they turn into slashes.
    has_backslashes: bool,
}

impl<'a> Places<'a> {
    /// None for a declared command, of which nobody knows how it prints a path.
    pub fn new(job: &'a Job, inputs: &'a Inputs) -> Option<Self> {
        let mut paths = job.input_arguments();
        let has_backslashes = paths.any(|path| path.has_root() && bytes(path).contains(&b'\\'));
        let targets = job.depfile_targets();
        Some(Self { compiler: job.compiler?, job, inputs, targets, has_backslashes })
    }

    /// The text of all of `places`. None unless that is known, and the same for each.
    pub fn spell(&self, places: &[Place]) -> Option<String> {
        let mut spellings = places.iter().map(|&place| self.spell_one(place));
        let first = spellings.next()??;
        spellings.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    fn spell_one(&self, place: Place) -> Option<String> {
        let file = |index: usize| self.inputs.files.get(index);
        let found: PathBuf = match place {
            Place::Target(index) => return Some(self.targets.get(index)?.to_str()?.to_owned()),
            Place::Canonical(index) => return Some(file(index)?.canonical.to_str()?.to_owned()),
            Place::Found(index) => file(index)?.path.clone(),
            Place::Beside(index) => folder_of(&file(index)?.path).to_owned(),
            Place::Simplified(index) => simplified(&file(index)?.path),
        };
        // A relative path is the same wherever the key is.
        if !found.is_absolute() || self.has_backslashes {
            return None;
        }
        Some(found.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// Finds the inputs in a text that spells them so.
    pub fn inputs(&self, spelling: Spelling, escapes: Escapes) -> Index {
        let mut places = Vec::new();
        for (index, file) in self.inputs.files.iter().enumerate() {
            if spelling == Spelling::Canonical {
                places.push(Place::Canonical(index));
                continue;
            }
            places.push(Place::Found(index));
            if self.compiler.simplifies_paths {
                places.push(Place::Simplified(index));
            } else if file.is_respelt {
                places.push(Place::Beside(index));
            }
        }
        self.index(places.into_iter(), escapes)
    }

    pub fn targets(&self, escapes: Escapes) -> Index {
        self.index((0..self.targets.len()).map(Place::Target), escapes)
    }

    fn index(&self, places: impl Iterator<Item = Place>, escapes: Escapes) -> Index {
        let mut index = Index::default();
        for place in places {
            let Some(path) = self.spell_one(place) else { continue };
            index.add(escapes.apply(&path).into_bytes(), place);
        }
        index
    }
}

/// Places by their text. Several have the same if, say, a path has nothing to simplify.
#[derive(Default)]
pub(super) struct Index {
    places: HashMap<Vec<u8>, Vec<Place>>,
    lengths: BTreeSet<usize>,
    starts: BTreeSet<[u8; 2]>,
}

/// Where a text names a path.
pub(super) struct Mention {
    pub start: usize,
    pub end: usize,
    pub places: Vec<Place>,
}

impl Index {
    fn add(&mut self, text: Vec<u8>, place: Place) {
        self.lengths.insert(text.len());
        self.starts.extend(text.first_chunk().copied());
        self.places.entry(text).or_default().push(place);
    }

    /// The longest path that starts at `start`, and of which `fits` accepts what follows.
    pub fn at(&self, text: &[u8], start: usize, fits: fn(&[u8]) -> bool) -> Option<Mention> {
        self.lengths.iter().rev().find_map(|length| {
            let (path, rest) = text[start..].split_at_checked(*length)?;
            let places = self.places.get(path).filter(|_| fits(rest))?;
            Some(Mention { start, end: start + length, places: places.clone() })
        })
    }

    /// Every path in `text`, in order.
    pub fn find_in(&self, text: &[u8]) -> Vec<Mention> {
        let starts = self.starts.iter().flat_map(|start| memchr::memmem::find_iter(text, start));
        let mut mentions: Vec<Mention> = Vec::new();
        for start in starts.collect::<BTreeSet<_>>() {
            let is_in_last = mentions.last().is_some_and(|last| start < last.end);
            if !is_in_last && may_precede_path(&text[..start]) {
                mentions.extend(self.at(text, start, |_| true));
            }
        }
        mentions
    }
}

/// False where `/src/a.h` would be only the end of `../src/a.h`.
fn may_precede_path(before: &[u8]) -> bool {
    let is_colour = |rest: &[u8]| {
        let numbers = rest.iter().rev().take_while(|byte| b"0123456789;".contains(byte)).count();
        rest[..rest.len() - numbers].ends_with(b"\x1b[")
    };
    match before {
        [] => true,
        [rest @ .., b'm'] => is_colour(rest),
        [.., last] => last.is_ascii_whitespace() || b"\"'`(<[:=".contains(last),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_longer_path_is_no_mention() {
        let mut index = Index::default();
        index.add(b"/src/a.h".to_vec(), Place::Found(0));
        let text = b"/src/a.h ../src/a.h item/src/a.h \"/src/a.h\" \x1b[1;31m/src/a.h";
        let starts: Vec<_> = index.find_in(text).iter().map(|mention| mention.start).collect();
        assert_eq!(starts, [0, 34, 51]);
    }
}
