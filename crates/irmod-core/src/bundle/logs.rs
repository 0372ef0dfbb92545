//! A bundle as a store: its modules and their versions.
//!
//! A file that was packed from a folder is the one version of its name.

use std::sync::Arc;

use super::coding::{Address, Content, mislinked};
use super::history::{Log, Older, Record};
use super::index::Key;
use super::layer::Entry;
use super::natives;
use super::page::Place;
use super::read::Bundle;
use super::version::{self, Select, Version};
use crate::error::{InFile, Result};
use crate::format::{MAGIC, Storage};
use crate::module::{Digest, Module};

/// How many names are listed at a time.
const LISTED_AT_ONCE: u64 = 128;

impl Bundle {
    /// The module of one version of `name`. It stays valid once the bundle is dropped.
    ///
    /// A packed `.irm` file gives the module in it, and any other file that is no native module gives
    /// an [opaque](Module::opaque) one.
    pub fn get(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let module = self.get_stored(name, select)?;
        match module.opaque_bytes()?.filter(|file| file.starts_with(&MAGIC)) {
            Some(irm) => Module::from_storage(Storage::Memory(irm), Some(self.top.origin(name))),
            None => Ok(module),
        }
    }

    /// Every version of `name`. The last is the latest. A file that was packed from a folder has
    /// one, numbered 1, whose time is the start of 1970.
    ///
    /// Most digests are not stored, so this reads the modules.
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        self.versions_of(self.entry(name)?)?.iter().map(Held::version).collect()
    }

    /// The [`log`](Self::log) of each name that starts with `prefix`, in the order of their bytes.
    pub fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Result<Vec<Version>>> + 'a {
        version::list_by_pages(prefix, |first| self.logs_from(first))
    }
}

/// What a store needs besides.
#[doc(hidden)]
impl Bundle {
    /// The module whose digest the log gives, which for a packed `.irm` is opaque.
    pub fn get_stored(&self, name: &str, select: Select<'_>) -> Result<Module> {
        let entry = self.entry(name)?;
        if select == Select::Latest {
            return entry.module();
        }
        let held = self.versions_of(entry)?;
        let is_plainly_meant = |held: &&Held<'_>| match select {
            Select::Number(number) => held.number() == number,
            Select::Tag(tag) => held.record().is_some_and(|it| it.tags.iter().any(|it| it == tag)),
            _ => false,
        };
        if let Some(held) = held.iter().rfind(is_plainly_meant) {
            return held.module();
        }
        let log = held.iter().map(Held::version).collect::<Result<Vec<_>>>()?;
        let number = select.among(name, &log)?.number;
        held.iter().find(|held| held.number() == number).expect("it is one of them").module()
    }

    /// A module that the listing of a folder version names.
    pub fn member(&self, digest: Digest) -> Result<Option<Module>> {
        let Some(entry) = self.top.member(digest)? else { return Ok(None) };
        let module = entry.to_module(entry.content_with(Some(digest))?)?;
        Ok((module.digest()? == digest).then_some(module))
    }

    /// Where each of those is.
    pub fn member_addresses(&self) -> Result<Vec<Address>> {
        let mut addresses = Vec::new();
        while (addresses.len() as u64) < self.top.file.members.len {
            let next = addresses.len() as u64;
            let page = self.top.page_of_members(Key::Ordinal(next))?;
            let page = page.filter(|page| page.rows[0].ordinal == next).ok_or_else(mislinked)?;
            for row in &page.rows {
                let Place::Coded(address, _) = row.place else { return Err(mislinked()) };
                addresses.push(address);
            }
        }
        Ok(addresses)
    }

    /// The logs of some of the names from `first` on. None means that there are no more.
    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        let start = self.count_before(first)?;
        let mut logs: Vec<Vec<Version>> = Vec::new();
        for ordinal in start..self.len().min(start.saturating_add(LISTED_AT_ONCE)) {
            let entry = self.top.at(ordinal)?;
            // Otherwise a caller that goes on from the last name might never end.
            if logs.last().map_or(entry.name() < first, |log| entry.name() <= &*log[0].name) {
                return Err(self.top.blame(mislinked()));
            }
            logs.push(self.versions_of(entry)?.iter().map(Held::version).collect::<Result<_>>()?);
        }
        Ok(logs)
    }

    /// Oldest first.
    pub fn versions_of<'a>(&'a self, entry: Entry<'a>) -> Result<Vec<Held<'a>>> {
        // A patch is between two folders, whatever its base is.
        let logs = match self.top.base {
            None => self.top.file.logs(&entry.page).in_file(self.origin())?,
            Some(_) => None,
        };
        let count = logs.as_ref().map_or(1, |logs| logs[entry.row].0.len());
        let entry = Arc::new(entry);
        Ok((0..count)
            .map(|index| Held { entry: entry.clone(), logs: logs.clone(), index })
            .collect())
    }

    /// How many names come before `name`.
    fn count_before(&self, name: &str) -> Result<u64> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if self.top.at(middle)?.name() < name { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }
}

/// One version of a name, of which nothing has been decoded.
pub struct Held<'a> {
    entry: Arc<Entry<'a>>,
    logs: Option<Arc<Vec<Log>>>,
    index: usize,
}

impl Held<'_> {
    fn record(&self) -> Option<&Record> {
        Some(&self.logs.as_ref()?[self.entry.row].0[self.index])
    }

    fn older(&self) -> Option<&Older> {
        self.record()?.module.as_ref()
    }

    pub fn name(&self) -> &str {
        self.entry.name()
    }

    pub fn number(&self) -> u64 {
        self.record().map_or(1, |record| record.number)
    }

    /// Versions with one place have one module. None for a file of a patch.
    pub fn place(&self) -> Option<Place> {
        match self.older() {
            Some(older) => Some(Place::Coded(older.address, older.digest)),
            None => self.entry.layer.base.is_none().then(|| self.entry.place()),
        }
    }

    pub fn module(&self) -> Result<Module> {
        let Some(older) = self.older() else { return self.entry.module() };
        let layer = self.entry.layer;
        let module = layer.natives.module(self.content_of(older)?, &older.dialect);
        module.map_err(|error| layer.blame(error))
    }

    fn content_of(&self, older: &Older) -> Result<Content> {
        let name = format!("{}@{}", self.name(), self.number());
        self.entry.layer.coded(older.address, older.digest, &name)
    }

    pub fn version(&self) -> Result<Version> {
        let name = self.name().to_owned();
        let Some(record) = self.record() else {
            let module = self.module()?;
            let header = module.header();
            let mut version = Version::new(name, 1, module.digest()?, 0, header.dialect.clone());
            version.producer = header.producer.clone().or_else(|| header.release.clone());
            return Ok(version);
        };
        let (dialect, digest) = match self.older() {
            None => (self.entry.dialect()?, self.entry.digest()?),
            Some(Older { dialect, digest: Some(digest), .. }) => (dialect.clone(), *digest),
            Some(older) => {
                (older.dialect.clone(), natives::digest(self.content_of(older)?, &older.dialect)?)
            }
        };
        let mut version = Version::new(name, record.number, digest, record.seconds, dialect);
        version.producer.clone_from(&record.producer);
        version.tags.clone_from(&record.tags);
        Ok(version)
    }
}
