//! Arranging modules and names into the parts of a bundle.

use std::collections::BTreeMap;
use std::io::Write;

use foldhash::{HashMap, HashSet};
use irmod_core::bundle::group::{self, Shared};
use irmod_core::bundle::layout::Kind;
use irmod_core::bundle::page::{Address, Log};

use super::encode::{self, PartWriter};
use super::similar;
use crate::error::Result;
use crate::format::compress::{Coded, Effort, Vocabulary};
use crate::module::{Digest, Module};
use crate::store::object;
use crate::store::options::{Options, Progress};
use crate::store::sharing::map_all;
use crate::store::version::Version;

/// A module of about this many bytes has enough in common with itself, and is stored alone.
const LARGE_BYTES: usize = 256 << 10;
/// A family is the modules that share a vocabulary. These bound the memory that an export takes.
const FAMILY_BYTES: usize = 32 << 20;
const FAMILY_MODULES: usize = group::MOST_MODULES;
/// A first get decompresses one group, one dictionary and one page, so these trade size for time.
const GROUP_BYTES: usize = 48 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;
const PAGE_NAMES: usize = 128;

/// Writes a bundle of the versions in `logs`, whose modules `get` gives.
pub(in crate::store) fn write(
    out: &mut dyn Write,
    logs: Vec<Vec<Version>>,
    get: impl Fn(&Version) -> Result<Module>,
    options: &Options,
) -> Result<()> {
    let mut parts = PartWriter::start(out)?;
    let addresses = write_modules(&mut parts, &logs, get, options)?;
    let locate = |versions: Vec<Version>| Log {
        addresses: versions.iter().map(|version| addresses[&version.digest]).collect(),
        versions,
    };
    let logs: Vec<_> = logs.into_iter().map(locate).collect();
    let pages: Vec<_> = logs.chunks(PAGE_NAMES).collect();
    let frames = map_all(&pages, |page| encode::page(page))?;
    for (page, frame) in pages.iter().zip(frames) {
        parts.add(&Kind::Page { first_name: page[0].name().to_owned() }, &frame)?;
    }
    parts.finish()
}

/// Writes each distinct module once, a family at a time, and says where each went.
fn write_modules(
    parts: &mut PartWriter<'_>,
    logs: &[Vec<Version>],
    get: impl Fn(&Version) -> Result<Module>,
    options: &Options,
) -> Result<HashMap<Digest, Address>> {
    let mut seen = HashSet::default();
    let mut by_dialect: BTreeMap<&str, Vec<&Version>> = BTreeMap::new();
    for version in logs.iter().flatten() {
        if seen.insert(version.digest) {
            by_dialect.entry(&version.dialect).or_default().push(version);
        }
    }
    let progress = options.progress(seen.len() as u64);
    let mut writer = ModuleWriter { parts, progress, addresses: HashMap::default() };
    for versions in by_dialect.into_values() {
        let mut family = Vec::new();
        let mut family_bytes = 0;
        for version in versions {
            let module = get(version)?;
            module.check_parts()?;
            family_bytes += rough_bytes(&module);
            family.push(module);
            if family_bytes >= FAMILY_BYTES || family.len() == FAMILY_MODULES {
                writer.add_family(std::mem::take(&mut family))?;
                family_bytes = 0;
            }
        }
        writer.add_family(family)?;
    }
    Ok(writer.addresses)
}

fn rough_bytes(module: &Module) -> usize {
    module.plain_size().unwrap_or(0)
}

struct ModuleWriter<'a, 'w> {
    parts: &'a mut PartWriter<'w>,
    progress: Progress<'a>,
    addresses: HashMap<Digest, Address>,
}

impl ModuleWriter<'_, '_> {
    fn add_family(&mut self, modules: Vec<Module>) -> Result<()> {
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
        let (mut modules, mut coded, mut misfits) = (Vec::new(), Vec::new(), Vec::new());
        for ((module, its_coded), survives) in pairs.into_iter().zip(survive) {
            if survives {
                modules.push(module);
                coded.push(its_coded);
            } else {
                misfits.push(module);
            }
        }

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
        Ok(misfits)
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
        let frames = map_all(groups, |group| encode::group(&members(group), &shared.dictionary))?;
        Ok((encode::vocabulary(shared)?, frames))
    };
    let mut shared = Shared { vocabulary, dictionary: Vec::new() };
    let without = write(&shared)?;
    // Whole groups as samples, so that the dictionary gets what recurs between groups, not within.
    let mut samples = Vec::new();
    for group in groups {
        let mut sample = Vec::new();
        for &index in group {
            sample.extend_from_slice(&coded[index].code);
            sample.extend_from_slice(&coded[index].text);
        }
        samples.push(sample);
    }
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
