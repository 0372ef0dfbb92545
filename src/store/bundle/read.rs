//! Reading a bundle, part by part as it is needed.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::group::{self, Group, Shared};
use super::layout::{self, Kind, Part};
use super::page::{self, Address, Log};
use super::recent::Recent;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::module::Module;
use crate::store::folder::locked;
use crate::store::map_all;
use crate::store::{Damage, Options, Select, Stats, Verified, Version, version};

/// How many decompressed parts are kept, each of some tens of kilobytes.
const KEPT_PARTS: usize = 512;

pub(in crate::store) struct Bundle {
    path: PathBuf,
    /// Read and never mapped, since it is the user's file and may be overwritten.
    file: Storage,
    parts: Vec<Part>,
    /// The first name of each page, with the page's part.
    pages: Vec<(String, usize)>,
    kept: Mutex<Recent<Arc<dyn Any + Send + Sync>>>,
}

fn mislinked() -> Error {
    Error::malformed("the parts of the bundle do not fit together")
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path)?;
        let file = Storage::File { len: file.metadata()?.len(), file: Mutex::new(file) };
        let parts = layout::read_head(&file)?;
        let page = |(number, part): (usize, &Part)| match &part.kind {
            Kind::Page { first_name } => Some((first_name.clone(), number)),
            _ => None,
        };
        let pages: Vec<_> = parts.iter().enumerate().filter_map(page).collect();
        if !pages.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(mislinked());
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            parts,
            pages,
            kept: Mutex::new(Recent::new(KEPT_PARTS)),
        })
    }

    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let page = self.page(self.page_of(name))?;
        let log = find(&page, name).ok_or_else(|| version::no_such_name(name))?;
        let version = select.among(name, &log.versions)?;
        let index = log.versions.iter().rposition(|other| other.number == version.number);
        self.module(version, log.addresses[index.expect("it is one of them")])
    }

    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        let page = self.page(self.page_of(name))?;
        Ok(find(&page, name).map(|log| log.versions.clone()).unwrap_or_default())
    }

    /// The logs of some of the names from `first` on. None means that there are no more.
    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        for index in self.page_of(first)..self.pages.len() {
            let page = self.page(index)?;
            let logs = &page[page.partition_point(|log| log.name() < first)..];
            if !logs.is_empty() {
                return Ok(logs.iter().map(|log| log.versions.clone()).collect());
            }
        }
        Ok(Vec::new())
    }

    pub fn stats(&self) -> Result<Stats> {
        let (mut stats, mut modules) =
            (Stats { bytes: self.file.len(), ..Stats::default() }, BTreeSet::new());
        for index in 0..self.pages.len() {
            for log in self.page(index)?.iter() {
                stats.names += 1;
                stats.versions += log.versions.len() as u64;
                modules.extend(log.addresses.iter().copied());
            }
        }
        Ok(Stats { modules: modules.len() as u64, ..stats })
    }

    pub fn verify(&self, options: &Options) -> Result<Verified> {
        let mut report = Verified::default();
        // In the order of the file, so that each group is decompressed once.
        let mut modules: BTreeMap<_, Vec<Version>> = BTreeMap::new();
        for index in 0..self.pages.len() {
            let page = unless_unreadable(self.page(index))?
                .map_err(|error| report.damage.push(error.into()));
            for log in page.iter().flat_map(|page| page.iter()) {
                for (version, &address) in log.versions.iter().zip(&log.addresses) {
                    modules.entry((address, version.digest)).or_default().push(version.clone());
                }
            }
        }
        let (progress, modules) = (options.progress(modules.len() as u64), Vec::from_iter(modules));
        let results = map_all(&modules, |((address, _), versions)| {
            progress.add(1);
            unless_unreadable(
                self.module(&versions[0], *address)
                    .and_then(|module| options.registry.verify(&module)),
            )
        })?;
        for ((_, versions), result) in modules.into_iter().zip(results) {
            let versions = versions.into_iter().map(|version| (version.name, version.number));
            match result {
                Ok(()) => report.modules += 1,
                Err(cause) => {
                    report.damage.push(Damage { cause, versions: versions.collect(), entries: 0 })
                }
            }
        }
        Ok(report)
    }

    fn module(&self, version: &Version, at: Address) -> Result<Module> {
        let origin = version::reference(&version.name, version.number);
        let part = self.parts.get(at.part).ok_or_else(mislinked).in_file(&self.path)?;
        let module = match part.kind {
            Kind::Module => part.read(&self.file, |bytes| {
                let module = Module::from_storage(Storage::Memory(bytes), Some(origin))?;
                if module.digest()? == version.digest { Ok(module) } else { Err(mislinked()) }
            }),
            Kind::Group { vocabulary } => {
                self.grouped(at, vocabulary).and_then(|(shared, group)| {
                    shared.vocabulary.decode(
                        group.get(at.slot).ok_or_else(mislinked)?,
                        version.digest,
                        origin,
                    )
                })
            }
            _ => Err(mislinked()),
        };
        module.in_file(&self.path)
    }

    fn grouped(&self, at: Address, vocabulary: usize) -> Result<(Arc<Shared>, Arc<Group>)> {
        self.parts
            .get(vocabulary)
            .filter(|part| part.kind == Kind::Vocabulary)
            .ok_or_else(mislinked)?;
        let shared = self.part(vocabulary, |frame| Shared::read(&frame))?;
        let group = self.part(at.part, |frame| group::read(&frame, &shared.dictionary))?;
        Ok((shared, group))
    }

    /// The page that would hold `name`.
    fn page_of(&self, name: &str) -> usize {
        self.pages.partition_point(|(first, _)| first.as_str() <= name).saturating_sub(1)
    }

    fn page(&self, index: usize) -> Result<Arc<Vec<Log>>> {
        let Some((first, number)) = self.pages.get(index) else { return Ok(Arc::default()) };
        let parse = |frame: Bytes| {
            let logs = page::read(&frame)?;
            let ends_in_time = |last: &Log| {
                self.pages.get(index + 1).is_none_or(|next| last.name() < next.0.as_str())
            };
            let fits = logs.first().is_some_and(|log| log.name() == first)
                && logs.last().is_some_and(ends_in_time);
            if fits { Ok(logs) } else { Err(mislinked()) }
        };
        self.part(*number, parse).in_file(&self.path)
    }

    /// A part as `parse` gives it, which is remembered.
    fn part<T: Any + Send + Sync>(
        &self,
        number: usize,
        parse: impl FnOnce(Bytes) -> Result<T>,
    ) -> Result<Arc<T>> {
        if let Some(part) = locked(&self.kept).get(number).and_then(|part| part.downcast().ok()) {
            return Ok(part);
        }
        let part = Arc::new(self.parts[number].read(&self.file, parse)?);
        locked(&self.kept).insert(number, part.clone());
        Ok(part)
    }
}

fn find<'a>(page: &'a [Log], name: &str) -> Option<&'a Log> {
    page.binary_search_by(|log| log.name().cmp(name)).ok().map(|index| &page[index])
}

/// Tells a failure to read, which ends a check, from damage, which the check reports.
fn unless_unreadable<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
        result => Ok(result),
    }
}
