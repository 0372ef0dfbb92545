//! Compressing new files against files of the base. `irmod_core::bundle::delta` undoes it.

use foldhash::HashMap;
use irmod_core::bundle::coding::Address;
use irmod_core::bundle::delta::MOST_FILES;
use irmod_core::bundle::page::Place;
use irmod_core::bundle::renumbering::Renumbering;
use irmod_core::wire::{long_step, put_bytes, put_number};
use zstd::zstd_safe::{self, CCtx, CParameter};

use super::compare::{Comparison, Fresh};
use super::renumber;
use crate::error::{Error, Result};
use crate::module::Digest;
use crate::store::bundle::encode::PartWriter;
use crate::store::bundle::{modules, pages};
use crate::store::options::Options;
use crate::store::sharing::map_all;

/// How far a delta looks. The first get of one of its files reads all that it looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// A few files, against their models, renumbered.
    Near,
    /// As many files as a reader can keep, against the whole base if that is not too large. This is
    /// what zstd would make of two archives.
    Wide,
}

/// The most bytes that a delta refers to, unless one file is larger.
const REFERENCE_BYTES: usize = 128 << 20;

/// How zstd is set up. On small edits, any of these may beat the others by a tenth.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    level: i32,
    shortest_match: u32,
}

impl Settings {
    pub const USUAL: Self = Self { level: 19, shortest_match: 3 };
    pub const LONGER_MATCHES: Self = Self { level: 19, shortest_match: 5 };
    /// This searches furthest back.
    pub const ULTRA: Self = Self { level: 22, shortest_match: 3 };
}

impl Reach {
    /// The most bytes of files in a delta, unless one is larger.
    fn content_bytes(self) -> usize {
        match self {
            Self::Near => 1 << 20,
            Self::Wide => 48 << 20,
        }
    }

    fn reference_bytes(self) -> usize {
        match self {
            Self::Near => 4 << 20,
            Self::Wide => REFERENCE_BYTES,
        }
    }
}

/// Says where each file with a fresh content went.
pub(super) fn write(
    parts: &mut PartWriter<'_>,
    comparison: &Comparison<'_>,
    reach: Reach,
    settings: Settings,
    options: &Options,
) -> Result<Vec<Place>> {
    let Grouping { groups, slots, .. } = Grouping::new(comparison, reach);
    let progress = options.progress(groups.len() as u64);
    let encode = |group: &Vec<usize>| {
        let delta = Delta::gather(comparison, group, reach, options)?.encode(settings);
        delta.inspect(|_| progress.add(1))
    };
    // One against the whole base may take a gigabyte to make, and another wide one a quarter of that.
    let at_once = match reach {
        Reach::Wide if base_fits(comparison) => 1,
        Reach::Wide => 4,
        Reach::Near => 256,
    };
    let mut numbers = Vec::new();
    for groups in groups.chunks(at_once) {
        for delta in map_all(groups, encode)? {
            numbers.push(parts.add(&delta)?);
        }
    }
    let place =
        |(group, slot): (usize, usize)| Place::Delta(Address { part: numbers[group], slot });
    Ok(slots.into_iter().map(place).collect())
}

/// Whether a delta can refer to all of the base.
pub(super) fn base_fits(comparison: &Comparison<'_>) -> bool {
    let bytes: usize = comparison.old.iter().map(|old| old.facts.len).sum();
    bytes <= REFERENCE_BYTES && comparison.old.len() <= MOST_FILES
}

/// Which fresh contents go in which delta.
#[derive(Default)]
struct Grouping {
    /// For each delta, the indexes of its contents.
    groups: Vec<Vec<usize>>,
    /// For each of the folder's files with a fresh content, in order: its delta and its slot there.
    slots: Vec<(usize, usize)>,
    /// The bytes of the last delta's contents, and of their models.
    content_bytes: usize,
    reference_bytes: usize,
}

impl Grouping {
    fn new(comparison: &Comparison<'_>, reach: Reach) -> Self {
        // A reader can keep only one full wide delta. So a copy of a file in an earlier one is held
        // again, or else going through the files would decode both once more for each such copy.
        let fresh_bytes: usize = comparison.fresh.iter().map(|fresh| fresh.len).sum();
        let repeats_copies = reach == Reach::Wide && fresh_bytes > reach.content_bytes();
        let mut grouping = Self::default();
        let mut held = vec![None; comparison.fresh.len()];
        for index in comparison.fresh_indexes() {
            let slot = match held[index] {
                Some((group, slot)) if !repeats_copies || group + 1 == grouping.groups.len() => {
                    (group, slot)
                }
                _ => grouping.add(comparison, index, reach),
            };
            held[index] = Some(slot);
            grouping.slots.push(slot);
        }
        grouping
    }

    /// Gives the content's delta and slot.
    fn add(&mut self, comparison: &Comparison<'_>, index: usize, reach: Reach) -> (usize, usize) {
        let fresh = &comparison.fresh[index];
        let of_models: usize = models_of(comparison, fresh).map(|(_, len)| len).sum();
        let fits = self.content_bytes + fresh.len <= reach.content_bytes()
            && self.reference_bytes + of_models <= reach.reference_bytes()
            // Each file has up to two models.
            && self.groups.last().is_some_and(|group| group.len() < MOST_FILES / 2);
        if !fits {
            self.groups.push(Vec::new());
            (self.content_bytes, self.reference_bytes) = (0, 0);
        }
        self.content_bytes += fresh.len;
        self.reference_bytes += of_models;
        let group = self.groups.len() - 1;
        self.groups[group].push(index);
        (group, self.groups[group].len() - 1)
    }
}

/// Each with its length. Only the first may be too large to go with another.
fn models_of(
    comparison: &Comparison<'_>,
    fresh: &Fresh<'_>,
) -> impl Iterator<Item = (usize, usize)> {
    let mut total = 0;
    let models = fresh.models.iter().map(|&ordinal| (ordinal, comparison.old[ordinal].facts.len));
    models.enumerate().map_while(move |(index, (ordinal, len))| {
        total += len;
        (index == 0 || total <= REFERENCE_BYTES).then_some((ordinal, len))
    })
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Reference {
    ordinal: usize,
    renumbering: Renumbering,
}

#[derive(Default)]
struct Delta {
    references: Vec<Reference>,
    /// The index and the length of each.
    known: HashMap<Reference, (usize, usize)>,
    /// The references, end to end.
    prefix: Vec<u8>,
    /// Each file's length, with the index and the length of its first reference.
    files: Vec<(usize, Option<(usize, usize)>)>,
    content: Vec<u8>,
}

impl Delta {
    fn gather(
        comparison: &Comparison<'_>,
        group: &[usize],
        reach: Reach,
        options: &Options,
    ) -> Result<Self> {
        let read_old = |ordinal: usize| comparison.base.entry_at(ordinal as u64)?.file();
        let mut delta = Self::default();
        if reach == Reach::Wide && base_fits(comparison) {
            for ordinal in 0..comparison.old.len() {
                let renumbering = Renumbering::default();
                delta.refer_to(Reference { ordinal, renumbering }, read_old(ordinal)?);
            }
        }
        for fresh in group.iter().map(|&index| &comparison.fresh[index]) {
            let file = fresh.file.bytes(&options.registry)?;
            if Digest::of(&file) != fresh.hash {
                return Err(modules::changed_meanwhile(fresh.file));
            }
            let mut first = None;
            for (ordinal, _) in models_of(comparison, fresh) {
                let old = read_old(ordinal)?;
                let renumbering = match reach {
                    Reach::Near => renumber::between(&old, &file),
                    Reach::Wide => Renumbering::default(),
                };
                let reference = delta.refer_to(Reference { ordinal, renumbering }, old);
                first.get_or_insert(reference);
            }
            delta.files.push((file.len(), first));
            delta.content.extend_from_slice(&file);
        }
        Ok(delta)
    }

    /// Gives the reference's index and length.
    fn refer_to(&mut self, reference: Reference, mut file: Vec<u8>) -> (usize, usize) {
        *self.known.entry(reference).or_insert_with_key(|reference| {
            reference.renumbering.apply(&mut file);
            self.prefix.extend_from_slice(&file);
            self.references.push(reference.clone());
            (self.references.len() - 1, file.len())
        })
    }

    fn encode(&self, settings: Settings) -> Result<Vec<u8>> {
        let mut part = Vec::new();
        put_bytes(&mut part, &pages::pack_smallest(&self.plan())?);
        let frame = self.compress(settings).map_err(|code| {
            Error::invalid(format_args!("cannot compress: {}", zstd_safe::get_error_name(code)))
        })?;
        part.extend(frame);
        Ok(part)
    }

    fn plan(&self) -> [Vec<u8>; 4] {
        let ordinals = self.references.iter().map(|reference| reference.ordinal);
        let mut renumberings = Vec::new();
        for reference in &self.references {
            reference.renumbering.write(&mut renumberings);
        }
        let models = self.files.iter().map(|(_, model)| model.map_or(0, |(index, _)| index + 1));
        let mut lens = Vec::new();
        for &(len, model) in &self.files {
            put_number(&mut lens, long_step(model.map_or(0, |(_, len)| len as u64), len as u64));
        }
        [counted_steps(ordinals), renumberings, counted_steps(models), lens]
    }

    fn compress(&self, settings: Settings) -> Result<Vec<u8>, zstd_safe::ErrorCode> {
        const WINDOW_LOGS: std::ops::RangeInclusive<u32> = 10..=30;
        let window = (self.prefix.len() + self.content.len()).next_power_of_two().ilog2();
        let mut context = CCtx::create();
        for parameter in [
            CParameter::CompressionLevel(settings.level),
            CParameter::MinMatch(settings.shortest_match),
            CParameter::WindowLog(window.clamp(*WINDOW_LOGS.start(), *WINDOW_LOGS.end())),
            CParameter::EnableLongDistanceMatching(true),
            CParameter::ChecksumFlag(true),
            CParameter::ContentSizeFlag(false),
        ] {
            context.set_parameter(parameter)?;
        }
        context.ref_prefix(&self.prefix)?;
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(self.content.len()));
        context.compress2(&mut frame, &self.content)?;
        Ok(frame)
    }
}

/// A count, and then as a string the step to each number from the one before.
fn counted_steps(numbers: impl ExactSizeIterator<Item = usize>) -> Vec<u8> {
    let (mut out, mut steps) = (Vec::new(), Vec::new());
    put_number(&mut out, numbers.len() as u64);
    let mut previous = 0;
    for number in numbers {
        put_number(&mut steps, long_step(previous, number as u64));
        previous = number as u64;
    }
    put_bytes(&mut out, &steps);
    out
}
