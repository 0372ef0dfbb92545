//! Exporting a store as a bundle.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::group::{self, Shared};
use super::layout::{Kind, PartWriter};
use super::page::{self, Address, Log};
use super::similar;
use crate::error::{Error, ErrorKind, Result};
use crate::files;
use crate::format::compress::{Coded, Effort, Vocabulary};
use crate::module::{Digest, Module};
use crate::store::map_all;
use crate::store::options::Progress;
use crate::store::{Select, Snapshot, Store, Version, object};

/// A module of about this many bytes has enough in common with itself, and is stored alone.
const LARGE_BYTES: usize = 256 << 10;
/// A family is the modules that share a vocabulary. These bound the memory that an export takes.
const FAMILY_BYTES: usize = 32 << 20;
pub(super) const FAMILY_MODULES: usize = 4096;
/// A first get decompresses one group, one dictionary and one page, so these trade size for time.
const GROUP_BYTES: usize = 48 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;
const PAGE_NAMES: usize = 128;

/// Which versions go in a bundle. By default, all.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Export<'a> {
    prefix: &'a str,
    latest_only: bool,
    refuses_empty: bool,
}

impl<'a> Export<'a> {
    /// Only the names that start with `prefix`.
    pub fn prefix(self, prefix: &'a str) -> Self {
        Self { prefix, ..self }
    }

    /// Only the latest version of each name.
    pub fn latest_only(self, latest_only: bool) -> Self {
        Self { latest_only, ..self }
    }

    /// Whether a bundle with nothing in it is written. If not, that is
    /// [`NotFound`](ErrorKind::NotFound).
    pub fn allow_empty(self, allow_empty: bool) -> Self {
        Self { refuses_empty: !allow_empty, ..self }
    }
}

impl Store {
    /// Writes named versions, with their numbers and tags, to one compressed file that opens as a
    /// read-only store. It appears whole or not at all. Gives the number of versions in it.
    ///
    /// It shows the store at one moment, whatever others remove meanwhile. A name whose latest
    /// version a pull has yet to bring is an error.
    pub fn export(&self, path: impl AsRef<Path>, which: Export<'_>) -> Result<usize> {
        self.check_outside(path.as_ref())?;
        let snapshot = self.lasting_snapshot()?;
        let mut logs = snapshot.list(which.prefix).collect::<Result<Vec<_>>>()?;
        if logs.is_empty() && which.refuses_empty {
            let message = match which.prefix {
                "" => "there is nothing to export: the store has no names".to_owned(),
                prefix => format!("there is nothing to export: no name starts with {prefix:?}"),
            };
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        logs.iter()
            .filter_map(|log| log.last())
            .try_for_each(Version::check_no_newer_is_missing)?;
        if which.latest_only {
            logs.iter_mut().for_each(|log| drop(log.drain(..log.len() - 1)));
        }
        let count = logs.iter().map(Vec::len).sum();
        files::replace(path.as_ref(), |out| {
            let mut parts = PartWriter::start(out)?;
            let addresses = self.export_modules(&snapshot, &logs, &mut parts)?;
            let locate = |versions: Vec<Version>| Log {
                addresses: versions.iter().map(|version| addresses[&version.digest]).collect(),
                versions,
            };
            let logs: Vec<_> = logs.into_iter().map(locate).collect();
            let pages: Vec<_> = logs.chunks(PAGE_NAMES).collect();
            for (logs, page) in pages.iter().zip(map_all(&pages, |logs| page::write(logs))?) {
                parts.add(&Kind::Page { first_name: logs[0].name().to_owned() }, &page)?;
            }
            parts.finish()
        })?;
        Ok(count)
    }

    fn export_modules(
        &self,
        snapshot: &Snapshot<'_>,
        logs: &[Vec<Version>],
        parts: &mut PartWriter<'_>,
    ) -> Result<HashMap<Digest, Address>> {
        let mut seen = HashSet::default();
        let mut dialects: BTreeMap<&str, Vec<&Version>> = BTreeMap::new();
        for version in logs.iter().flatten().filter(|version| seen.insert(version.digest)) {
            dialects.entry(&version.dialect).or_default().push(version);
        }
        let progress = self.options.progress(seen.len() as u64);
        let mut writer = ModuleWriter { parts, progress, addresses: HashMap::default() };
        for versions in dialects.into_values() {
            let (mut family, mut bytes) = (Vec::new(), 0);
            for version in versions {
                let module = snapshot.get(&version.name, Select::Number(version.number))?;
                module.check_parts()?;
                bytes += rough_bytes(&module);
                family.push(module);
                if bytes >= FAMILY_BYTES || family.len() == FAMILY_MODULES {
                    writer.add(std::mem::take(&mut family))?;
                    bytes = 0;
                }
            }
            writer.add(family)?;
        }
        Ok(writer.addresses)
    }
}

fn rough_bytes(module: &Module) -> usize {
    let attachments =
        module.attachments().map(|attachment| attachment.bytes().map_or(0, <[u8]>::len));
    let blocks = module.blocks().into_iter().flatten().map(|block| block.sheet().data().len());
    attachments.chain(blocks).sum()
}

struct ModuleWriter<'a, 'w> {
    parts: &'a mut PartWriter<'w>,
    progress: Progress<'a>,
    addresses: HashMap<Digest, Address>,
}

impl ModuleWriter<'_, '_> {
    fn add(&mut self, modules: Vec<Module>) -> Result<()> {
        let (small, mut alone): (Vec<_>, _) =
            modules.into_iter().partition(|module| rough_bytes(module) < LARGE_BYTES);
        alone.extend(self.add_groups(small)?);
        let compress =
            |module: &Module| module.compress(Effort::Best).inspect(|_| self.progress.add(1));
        for (module, bytes) in alone.iter().zip(map_all(&alone, compress)?) {
            let part = self.parts.add(&Kind::Module, &bytes)?;
            self.addresses.insert(module.digest()?, Address { part, slot: 0 });
        }
        Ok(())
    }

    /// Gives back the modules that would not come out of a group as they went in.
    fn add_groups(&mut self, modules: Vec<Module>) -> Result<Vec<Module>> {
        let (vocabulary, coded) = Vocabulary::of(&modules)?;
        let pairs: Vec<_> = modules.into_iter().zip(coded).collect();
        let survive = map_all(&pairs, |(module, Coded { code, text })| {
            let coded = Coded { code: code.clone().into(), text: text.clone().into() };
            let copy = vocabulary.decode(&coded, module.digest()?, String::new());
            Ok(copy.is_ok_and(|copy| object::is_same(&copy, module)))
        })?;
        let (fitting, misfits): (Vec<_>, Vec<_>) =
            pairs.into_iter().zip(survive).partition(|pair| pair.1);
        let (modules, coded): (Vec<_>, Vec<_>) = fitting.into_iter().map(|(pair, _)| pair).unzip();

        if !modules.is_empty() {
            let groups = similar::groups(&coded, GROUP_BYTES);
            let (shared, frames) = smallest(vocabulary, &coded, &groups)?;
            let vocabulary = self.parts.add(&Kind::Vocabulary, &shared)?;
            for (group, frame) in groups.iter().zip(frames) {
                let part = self.parts.add(&Kind::Group { vocabulary }, &frame)?;
                for (slot, &index) in group.iter().enumerate() {
                    self.addresses.insert(modules[index].digest()?, Address { part, slot });
                }
            }
            self.progress.add(modules.len() as u64);
        }
        Ok(misfits.into_iter().map(|((module, _), _)| module).collect())
    }
}

/// The vocabulary's part and each group's, with a dictionary if that pays for itself.
fn smallest(
    vocabulary: Vocabulary,
    coded: &[Coded<Vec<u8>>],
    groups: &[Vec<usize>],
) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let write = |shared: &Shared| -> Result<_> {
        let members =
            |group: &[usize]| group.iter().map(|&index| &coded[index]).collect::<Vec<_>>();
        let frames = map_all(groups, |group| group::write(&members(group), &shared.dictionary))?;
        Ok((shared.write()?, frames))
    };
    let mut shared = Shared { vocabulary, dictionary: Vec::new() };
    let without = write(&shared)?;
    // Whole groups as samples, so that the dictionary gets what recurs between groups, not within.
    let sample = |group: &Vec<usize>| {
        group
            .iter()
            .flat_map(|&index| [&coded[index].code, &coded[index].text])
            .flatten()
            .copied()
            .collect::<Vec<u8>>()
    };
    let samples: Vec<_> = groups.iter().map(sample).collect();
    // Training fails where there are too few samples to learn from.
    let Ok(dictionary) = zstd::dict::from_samples(&samples, DICTIONARY_BYTES) else {
        return Ok(without);
    };
    shared.dictionary = dictionary;
    let size = |(shared, frames): &(Vec<u8>, Vec<Vec<u8>>)| {
        shared.len() + frames.iter().map(Vec::len).sum::<usize>()
    };
    let with = write(&shared)?;
    Ok(std::cmp::min_by_key(without, with, size))
}
