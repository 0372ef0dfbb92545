//! Which files of a folder its base has already, and which of the base's each other one resembles.

use foldhash::{HashMap, HashSet};
use irmod_core::Bundle;
use irmod_core::bundle::layout::Fingerprint;

use super::sketch::{Sketch, Sketches};
use crate::error::Result;
use crate::fileset::{File, FileSet};
use crate::module::Digest;
use crate::store::bundle::modules::{self, Surveyed};
use crate::store::options::Options;
use crate::store::sharing::map_all;
use crate::threads;

/// How much more alike another file must be than a file's own predecessor, to be looked at too.
const CLEARLY_MORE_ALIKE: usize = 3;

pub(super) struct Comparison<'a> {
    pub base: &'a Bundle,
    /// By ordinal.
    pub old: Vec<Old>,
    pub new: Vec<New<'a>>,
    pub new_bytes: usize,
    /// Each content that the base lacks, once.
    pub fresh: Vec<Fresh<'a>>,
    /// In the same order.
    pub fresh_modules: Vec<Surveyed<'a>>,
}

/// A file of the base.
pub(super) struct Old {
    pub name: String,
    digest: Digest,
    pub facts: Facts,
}

/// A file of the folder.
pub(super) struct New<'a> {
    pub name: &'a str,
    /// The file of the base that has this name.
    pub namesake: Option<usize>,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// That of this file of the base.
    Old(usize),
    /// By its index among the fresh.
    Fresh(usize),
}

pub(super) struct Fresh<'a> {
    pub file: File<'a>,
    pub len: usize,
    pub hash: Digest,
    /// Files of the base to code it against. The first is its predecessor, if it seems to have one.
    pub models: Vec<usize>,
}

pub(super) struct Facts {
    pub len: usize,
    hash: Digest,
    sketch: Sketch,
}

impl Facts {
    fn of(file: &[u8]) -> Self {
        Self { len: file.len(), hash: Digest::of(file), sketch: Sketch::of(file) }
    }
}

impl<'a> Comparison<'a> {
    pub fn new(base: &'a Bundle, folder: &'a FileSet<'_>, options: &Options) -> Result<Self> {
        let files: Vec<_> = folder.files().collect();
        let names = files.iter().map(|file| file.stored_name()).collect::<Result<Vec<_>>>()?;
        let old = read_base(base, options)?;
        let progress = options.progress(files.len() as u64);
        let facts = map_all(&files, |file| {
            progress.add(1);
            Ok(Facts::of(&file.bytes(&options.registry)?))
        })?;

        let mut finder = Finder::new(&old, &names);
        let (mut new, mut fresh) = (Vec::new(), Vec::new());
        let mut fresh_by_hash = HashMap::default();
        for ((name, &file), facts) in names.iter().zip(&files).zip(&facts) {
            let namesake = old.binary_search_by(|old| old.name.as_str().cmp(name)).ok();
            let content = match finder.equal(facts, namesake) {
                Some(ordinal) => Content::Old(ordinal),
                None => Content::Fresh(*fresh_by_hash.entry(facts.hash).or_insert_with(|| {
                    let models = finder.models(name, facts, namesake);
                    fresh.push(Fresh { file, len: facts.len, hash: facts.hash, models });
                    fresh.len() - 1
                })),
            };
            new.push(New { name, namesake, content });
        }
        let fresh_files: Vec<_> = fresh.iter().map(|fresh| fresh.file).collect();
        let fresh_modules = modules::survey(&fresh_files, options)?;
        let new_bytes = facts.iter().map(|facts| facts.len).sum();
        Ok(Self { base, old, new, new_bytes, fresh, fresh_modules })
    }

    /// For each file of the folder whose content is fresh, the index of that content.
    pub fn fresh_indexes(&self) -> impl Iterator<Item = usize> {
        self.new.iter().filter_map(|new| match new.content {
            Content::Fresh(index) => Some(index),
            Content::Old(_) => None,
        })
    }

    /// That of the folder.
    pub fn fingerprint(&self) -> Digest {
        let mut fingerprint = Fingerprint::default();
        for new in &self.new {
            let digest = match new.content {
                Content::Old(ordinal) => self.old[ordinal].digest,
                Content::Fresh(index) => self.fresh_modules[index].digest,
            };
            fingerprint.add(new.name, digest);
        }
        fingerprint.finish()
    }
}

fn read_base(base: &Bundle, options: &Options) -> Result<Vec<Old>> {
    // First, so that nothing is sized by a count that is not true.
    let names = base.names().collect::<Result<Vec<_>>>()?;
    let progress = options.progress(names.len() as u64);
    threads::try_map(names.len(), |ordinal| {
        let entry = base.entry_at(ordinal as u64)?;
        let facts = Facts::of(&entry.file()?);
        progress.add(1);
        Ok(Old { name: names[ordinal].clone(), digest: entry.digest()?, facts })
    })
}

/// Finds files in the base, for the folder's files in order.
struct Finder<'a> {
    old: &'a [Old],
    by_hash: HashMap<Digest, Vec<usize>>,
    /// Those that the folder lacks, by the last parts of their names.
    gone: HashMap<&'a str, Vec<usize>>,
    sketches: Option<Sketches>,
    /// The files of a renamed folder keep their order, so of several the next is taken.
    last_found: Option<usize>,
}

impl<'a> Finder<'a> {
    fn new(old: &'a [Old], new_names: &[&str]) -> Self {
        let new_names: HashSet<_> = new_names.iter().collect();
        let (mut by_hash, mut gone) = <(HashMap<_, Vec<_>>, HashMap<_, Vec<_>>)>::default();
        for (ordinal, file) in old.iter().enumerate() {
            by_hash.entry(file.facts.hash).or_default().push(ordinal);
            if !new_names.contains(&file.name.as_str()) {
                gone.entry(last_part(&file.name)).or_default().push(ordinal);
            }
        }
        Self { old, by_hash, gone, sketches: None, last_found: None }
    }

    fn equal(&mut self, facts: &Facts, namesake: Option<usize>) -> Option<usize> {
        if namesake.is_some_and(|ordinal| self.old[ordinal].facts.hash == facts.hash) {
            return namesake;
        }
        Some(take_next(self.by_hash.get(&facts.hash)?, &mut self.last_found))
    }

    fn models(&mut self, name: &str, facts: &Facts, namesake: Option<usize>) -> Vec<usize> {
        let moved = || Some(take_next(self.gone.get(last_part(name))?, &mut self.last_found));
        let predecessor = namesake.or_else(moved);
        let old = self.old;
        let likeness = |ordinal: usize| old[ordinal].facts.sketch.likeness(&facts.sketch);
        let to_beat = predecessor.map_or(1, |ordinal| likeness(ordinal) + CLEARLY_MORE_ALIKE);
        if to_beat > Sketch::MOST_LIKENESS {
            return Vec::from_iter(predecessor);
        }
        let index = || Sketches::new(old.iter().map(|old| &old.facts.sketch));
        let similar = self.sketches.get_or_insert_with(index).most_like(&facts.sketch, likeness);
        predecessor.into_iter().chain(similar.filter(|&it| likeness(it) >= to_beat)).collect()
    }
}

/// `ordinals` are sorted, and there is at least one.
fn take_next(ordinals: &[usize], last: &mut Option<usize>) -> usize {
    let next = ordinals.partition_point(|&ordinal| Some(ordinal) <= *last);
    *last.insert(*ordinals.get(next).unwrap_or(&ordinals[0]))
}

fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
