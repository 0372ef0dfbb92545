//! Coding modules together, as the parts that `irmod_core::bundle::coding` decodes.

mod similar;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use irmod_core::bundle::coding::group::{self, Shared};
use irmod_core::bundle::coding::{Address, PartKind};
use irmod_core::wire::{put_bytes, put_number};

use crate::error::Result;
use crate::format::compress::{self, Coded, Effort, Vocabulary};
use crate::module::{Digest, Module};
use crate::store::object;
use crate::store::options::{Options, Progress};
use crate::store::sharing::map_all;

/// A module of about this many bytes has enough in common with itself, and is stored alone.
const LARGE_BYTES: usize = 256 << 10;
/// A family is the modules that share a vocabulary. These bound the memory that an export takes.
const FAMILY_BYTES: usize = 32 << 20;
const FAMILY_MODULES: usize = group::MOST_MODULES;
/// A first get decompresses one group, one dictionary and one page, so these trade size for time.
const GROUP_BYTES: usize = 48 << 10;
const DICTIONARY_BYTES: usize = 64 << 10;

/// What is known of a module before it is read.
pub(in crate::store) struct Wanted<'a> {
    pub digest: Digest,
    pub dialect: &'a str,
}

/// Where a module went.
#[derive(Clone, Copy)]
pub(in crate::store) struct Placed {
    pub address: Address,
    /// Whether the decoder must be told the digest. If not, the bundle saves its 32 bytes, and works
    /// it out on demand from what the decoder gives.
    pub needs_digest: bool,
}

/// Writes a part, and gives its number.
pub(in crate::store) type AddPart<'a> = dyn FnMut(PartKind, &[u8]) -> Result<usize> + 'a;

/// Writes each distinct module once, and says where each went. `get` gives a module by its index in
/// `wanted`. The parts depend only on the modules and their order.
pub(in crate::store) fn write(
    wanted: &[Wanted<'_>],
    get: impl Fn(usize) -> Result<Module>,
    add: &mut AddPart<'_>,
    options: &Options,
) -> Result<HashMap<Digest, Placed>> {
    let mut seen = HashSet::default();
    let mut by_dialect: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, module) in wanted.iter().enumerate() {
        if seen.insert(module.digest) {
            by_dialect.entry(module.dialect).or_default().push(index);
        }
    }
    let progress = options.progress(seen.len() as u64);
    let mut writer = ModuleWriter { add, progress, addresses: HashMap::default() };
    for indices in by_dialect.into_values() {
        let mut family = Vec::new();
        let mut family_bytes = 0;
        for index in indices {
            let module = get(index)?;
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
    add: &'a mut AddPart<'w>,
    progress: Progress<'a>,
    addresses: HashMap<Digest, Placed>,
}

impl ModuleWriter<'_, '_> {
    fn add_family(&mut self, modules: Vec<Module>) -> Result<()> {
        let (small, mut alone): (Vec<_>, _) =
            modules.into_iter().partition(|module| rough_bytes(module) < LARGE_BYTES);
        alone.extend(self.add_groups(small)?);
        let compress =
            |module: &Module| module.compress(Effort::Best).inspect(|_| self.progress.add(1));
        for (module, bytes) in alone.iter().zip(map_all(&alone, compress)?) {
            let part = (self.add)(PartKind::Module, &bytes)?;
            let placed = Placed { address: Address { part, slot: 0 }, needs_digest: false };
            self.addresses.insert(module.digest()?, placed);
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
            let vocabulary = (self.add)(PartKind::Vocabulary, &shared)?;
            for (group, frame) in groups.iter().zip(frames) {
                let part = (self.add)(PartKind::Group { vocabulary }, &frame)?;
                for (slot, &index) in group.iter().enumerate() {
                    let placed = Placed { address: Address { part, slot }, needs_digest: true };
                    self.addresses.insert(modules[index].digest()?, placed);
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
        let frames = map_all(groups, |group| write_group(&members(group), &shared.dictionary))?;
        Ok((write_vocabulary(shared)?, frames))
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

fn write_vocabulary(shared: &Shared) -> Result<Vec<u8>> {
    let mut tables = Vec::new();
    shared.vocabulary.write(&mut tables);
    let mut dictionary = Vec::new();
    put_bytes(&mut dictionary, &shared.dictionary);
    compress::pack_pieces(&[tables, dictionary], Effort::Best, &[])
}

/// The lengths of some coded modules, then all their code, then all their text.
fn write_group(modules: &[&Coded<Vec<u8>>], dictionary: &[u8]) -> Result<Vec<u8>> {
    let [mut lens, mut code, mut text] = [const { Vec::new() }; 3];
    put_number(&mut lens, modules.len() as u64);
    for module in modules {
        put_number(&mut lens, module.code.len() as u64);
        put_number(&mut lens, module.text.len() as u64);
        code.extend_from_slice(&module.code);
        text.extend_from_slice(&module.text);
    }
    compress::pack_pieces(&[[lens, code].concat(), text], Effort::Best, dictionary)
}
