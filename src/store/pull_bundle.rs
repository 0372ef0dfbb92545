//! Bringing the versions of a bundle into a store.
//!
//! A bundle has no lineages. Each of its versions is taken to follow the one before it, which for a
//! whole history gives the lineages that it had.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use irmod_core::Bundle;

use super::folder::{Durability, History, Record, Tag, Writer};
use super::handle::Store;
use super::intake::Intake;
use super::listing::FOLDER_DIALECT;
use super::object::Object;
use super::sharing::map_all;
use super::tree::Link;
use super::version::{self, Lineage, NO_PARENT, Select, Version, micros, now};
use crate::error::{Error, InFile, Result};
use crate::module::Digest;

/// How many names are read at once.
const NAMES_AT_ONCE: usize = 64;
/// Modules wait in memory until they take about this much. Then their names are stored.
const BATCH_BYTES: usize = 32 << 20;
/// What a version takes in memory besides its module.
const BYTES_PER_VERSION: usize = 2 << 10;
/// A greater number is not kept, so that a name cannot run out of them.
const GREATEST_NUMBER: u64 = u32::MAX as u64;

/// What [`Store::pull_bundle`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pulled {
    /// Versions that the store gained.
    pub versions: u64,
    /// Tags that were set or moved.
    pub tags: u64,
    /// Names that have other versions here than in the bundle. All of those are kept.
    pub diverged: Vec<String>,
}

/// A name's versions, each with its module.
type Log = Vec<(Version, Object)>;

impl Store {
    /// Adds the versions and tags of `names`, or of every name if that is empty, that this store
    /// lacks. They keep their times, and their numbers where those are free. So an old bundle does
    /// not displace a newer version. A file that was packed from a folder is [put](Self::put).
    ///
    /// Every module is verified. Each name arrives whole or not at all.
    pub fn pull_bundle(&self, bundle: &Bundle, names: &[&str]) -> Result<Pulled> {
        let folder = self.folder()?;
        let source = self.options.clone().open_bundle(bundle.clone());
        let logs = match names {
            [] => source.list("").collect::<Result<Vec<_>>>()?,
            _ => names.iter().map(|name| source.log(name)).collect::<Result<_>>()?,
        };
        let has_folders = logs.iter().flatten().any(|version| version.dialect == FOLDER_DIALECT);
        let intake = has_folders.then(|| Intake::begin(folder)).transpose()?;
        let object_of = |version: &Version| match &intake {
            Some(intake) if version.dialect == FOLDER_DIALECT => {
                let files = source.get_folder(&version.name, Select::Number(version.number))?;
                self.stage_file_set(intake, &files.files()?)
            }
            _ => {
                let module = bundle.get_stored(&version.name, Select::Number(version.number))?;
                Object::new(&module, &self.options.registry)
            }
        };
        let read_log = |log: &Vec<Version>| -> Result<Log> {
            let objects = log.iter().map(|version| checked(version, object_of(version)?));
            Ok(log.iter().cloned().zip(objects.collect::<Result<Vec<_>>>()?).collect())
        };

        let progress = self.options.progress(logs.len() as u64);
        let mut pulled = Pulled::default();
        let mut batch: Vec<Log> = Vec::new();
        let mut batch_bytes = 0;
        let mut chunks = logs.chunks(NAMES_AT_ONCE).peekable();
        while let Some(logs) = chunks.next() {
            let read = map_all(logs, read_log).in_file(bundle.origin())?;
            let objects = read.iter().flatten().map(|(_, object)| object);
            batch_bytes += objects.map(|it| it.bytes.len() + BYTES_PER_VERSION).sum::<usize>();
            batch.extend(read);
            progress.add(logs.len() as u64);
            if batch_bytes >= BATCH_BYTES || chunks.peek().is_none() {
                folder
                    .write(Durability::Synced, |writer| receive_all(writer, &batch, &mut pulled))?;
                self.options.tolerate(folder.merge_small_packs());
                (batch, batch_bytes) = (Vec::new(), 0);
            }
        }
        Ok(pulled)
    }
}

fn checked(version: &Version, object: Object) -> Result<Object> {
    version.tags.iter().try_for_each(|tag| version::check_tag(tag))?;
    if object.digest != version.digest {
        let name = &version.name;
        return Err(Error::malformed(format_args!("a version of {name:?} has another digest")));
    }
    Ok(object)
}

fn receive_all(writer: &mut Writer<'_>, logs: &[Log], pulled: &mut Pulled) -> Result<()> {
    writer.upgrade()?;
    let histories = logs.iter().map(|log| writer.history(&log[0].0.name));
    let histories = histories.collect::<Result<Vec<_>>>()?;
    let plans: Vec<_> = logs.iter().zip(&histories).map(|(log, it)| plan(log, it)).collect();
    let steps = logs.iter().flatten().zip(plans.iter().flatten());
    let lacking = steps.filter(|(_, step)| !matches!(step, Step::Have(..)));
    let mut ids = writer.add_objects(lacking.map(|((_, object), _)| object))?.into_iter();

    for ((log, steps), history) in logs.iter().zip(plans).zip(histories) {
        let name = &history.name;
        let before = pulled.versions;
        for ((_, object), step) in log.iter().zip(&steps) {
            let mut next_id = || ids.next().expect("each that is lacking was added");
            let is_new = match *step {
                Step::Have(..) => false,
                Step::Put => writer.put(name, object, next_id())?.is_new,
                Step::Add(record) => {
                    writer.reserve(name, record.number, record.lineage(name))?;
                    writer.receive(name, record, next_id())?
                }
            };
            pulled.versions += u64::from(is_new);
        }
        let numbers: HashSet<_> = steps.iter().filter_map(Step::number).collect();
        if pulled.versions > before && !numbers.is_empty() {
            keep_order(writer, &steps, &history)?;
            writer.settle(name)?;
            let ends = writer.history(name)?.ancestry.ends_of_sides();
            if ends.len() > 1 && !ends.is_subset(&numbers) {
                pulled.diverged.push(name.clone());
            }
        }
        for ((version, _), step) in log.iter().zip(&steps) {
            for tag in version.tags.iter().filter_map(|it| setting(it, version, step, &history)) {
                writer.set_tag(name, &tag)?;
                pulled.tags += 1;
            }
        }
    }
    Ok(())
}

/// A version that came without its history does not descend from the older ones that come now. So
/// those are given a moment before its own.
fn keep_order(writer: &Writer<'_>, steps: &[Step], history: &History) -> Result<()> {
    let name = &history.name;
    let mut next_here: Option<&Link> = None;
    for step in steps.iter().rev() {
        match (step, next_here) {
            (Step::Have(lineage, _), _) => next_here = history.ancestry.tree.link(*lineage),
            (Step::Add(record), Some(next)) if record.time >= next.time => {
                let (lineage, parent) = (record.lineage(name), record.parent);
                let place = next.place.saturating_sub(1);
                writer.set_link(name, &Link { lineage, parent, place, ..*next })?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// What becomes of one version.
enum Step {
    /// The store has it, with this lineage and this number.
    Have(Lineage, u64),
    Add(Record),
    /// It has no time, so it is the newest.
    Put,
}

impl Step {
    /// The version's number in the store, if that is known beforehand.
    fn number(&self) -> Option<u64> {
        match self {
            Self::Have(_, number) | Self::Add(Record { number, .. }) => Some(*number),
            Self::Put => None,
        }
    }
}

fn plan(log: &Log, history: &History) -> Vec<Step> {
    if let [(version, _)] = &log[..]
        && seconds(version) == 0
        && version.tags.is_empty()
    {
        return vec![Step::Put];
    }
    let mut unmatched = Unmatched::new(history);
    let mut last_number = history.ancestry.last_number;
    let mut parent = first_parent(&log[0].0, history);
    let mut steps = Vec::new();
    for (version, _) in log {
        let Version { number, digest, .. } = *version;
        let record = Record { number, time: seconds(version), parent, digest };
        let lineage = record.lineage(&history.name);
        if let Some((lineage, number)) = unmatched.take(lineage, record) {
            parent = lineage;
            steps.push(Step::Have(lineage, number));
            continue;
        }
        // One that was removed gets its old number back.
        let number = history.ancestry.numbers.get(&lineage).copied().unwrap_or_else(|| {
            let own = if number <= GREATEST_NUMBER { number } else { 0 };
            last_number = own.max(last_number + 1);
            last_number
        });
        parent = lineage;
        steps.push(Step::Add(Record { number, ..record }));
    }
    steps
}

/// The store's versions of a name that none of the bundle's has been taken for.
struct Unmatched(HashMap<Digest, VecDeque<(Lineage, Record)>>);

impl Unmatched {
    fn new(history: &History) -> Self {
        let mut by_digest = HashMap::<_, VecDeque<_>>::default();
        for (lineage, record) in history.versions() {
            by_digest.entry(record.digest).or_default().push_back((lineage, record));
        }
        Self(by_digest)
    }

    /// Gives the lineage and the number that the store has for a version of the bundle.
    fn take(&mut self, lineage: Lineage, theirs: Record) -> Option<(Lineage, u64)> {
        let same_module = self.0.get_mut(&theirs.digest)?;
        // Where the bundle lacks versions, the lineage is a guess. A pull never lowers a number.
        let seems_it = |ours: &Record| ours.time == theirs.time && ours.number >= theirs.number;
        let by_lineage = same_module.iter().position(|(ours, _)| *ours == lineage);
        let place = by_lineage.or_else(|| same_module.iter().position(|(_, it)| seems_it(it)))?;
        same_module.remove(place).map(|(lineage, record)| (lineage, record.number))
    }
}

/// If the bundle lacks the start of the history, what was newest here at the time stands in for it.
fn first_parent(version: &Version, history: &History) -> Lineage {
    let is_earlier =
        |record: &Record| (record.time, record.number) < (seconds(version), version.number);
    let earlier = history.versions().rfind(|(_, record)| version.number > 1 && is_earlier(record));
    earlier.map_or(NO_PARENT, |(lineage, _)| lineage)
}

/// What a tag of `version` becomes in the store, unless it stays as it is.
///
/// A bundle does not say when a tag was set. So one that the store knows moves only forward, and
/// only to a version that has just come. It counts as set as early as it can have been, or else an
/// old bundle would undo a later setting on a remote.
fn setting(text: &str, version: &Version, step: &Step, history: &History) -> Option<Tag> {
    let mut time = micros(Duration::from_secs(seconds(version)).min(now()));
    if let Some(ours) = history.tags.iter().find(|ours| ours.text == text) {
        let tagged = history.versions().find(|(_, record)| record.number == ours.number);
        let is_forward = tagged.is_none_or(|(_, record)| record.time <= seconds(version));
        if !matches!(step, Step::Add(_)) || !is_forward {
            return None;
        }
        time = time.max(ours.time + 1);
    }
    Some(Tag { text: text.to_owned(), number: step.number()?, time })
}

fn seconds(version: &Version) -> u64 {
    version.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
