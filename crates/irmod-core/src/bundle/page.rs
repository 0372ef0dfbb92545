//! A page: some names in order, with all their versions. Each field is a column of its own.

use foldhash::HashSet;

pub use super::coding::Address;
use super::version::{self, Version};
use crate::error::{Error, Result};
use crate::format::compress;
use crate::limits;
use crate::wire::Reader;

/// The versions of one name, oldest first, and where each is. There is at least one.
pub struct Log {
    pub versions: Vec<Version>,
    pub addresses: Vec<Address>,
}

impl Log {
    pub fn name(&self) -> &str {
        &self.versions[0].name
    }

    fn repeats_a_number(&self) -> bool {
        if self.versions.is_sorted_by(|a, b| a.number < b.number) {
            return false;
        }
        let mut seen = HashSet::default();
        !self.versions.iter().all(|version| seen.insert(version.number))
    }
}

/// The logs in a page, in the order of their names.
pub(super) fn read(frame: &[u8]) -> Result<Vec<Log>> {
    let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
    let mut columns = Columns::split(&content)?;
    let mut logs: Vec<Log> = Vec::new();
    while !columns.names.0.is_empty() {
        let previous = logs.last().map_or("", Log::name);
        let name = columns.name_after(previous)?;
        let log = columns.log(&name)?;
        if name.as_str() <= previous || log.versions.is_empty() || log.repeats_a_number() {
            return Err(out_of_order());
        }
        logs.push(log);
    }
    columns.facts.finish()?;
    columns.addresses.finish()?;
    columns.digests.finish()?;
    Ok(logs)
}

/// What is left to read of each column.
struct Columns<'a> {
    names: Reader<'a>,
    facts: Reader<'a>,
    addresses: Reader<'a>,
    digests: Reader<'a>,
    /// Each version gets a copy of its name, so a small page could otherwise fill memory.
    copied_name_bytes: u64,
}

impl<'a> Columns<'a> {
    fn split(content: &'a [u8]) -> Result<Self> {
        let mut content = Reader(content);
        let lens = [content.count()?, content.count()?, content.count()?, content.count()?];
        let columns = Self {
            names: Reader(content.take(lens[0])?),
            facts: Reader(content.take(lens[1])?),
            addresses: Reader(content.take(lens[2])?),
            digests: Reader(content.take(lens[3])?),
            copied_name_bytes: 0,
        };
        content.finish()?;
        Ok(columns)
    }

    /// A name is stored as how much it shares with the one before, and the rest.
    fn name_after(&mut self, previous: &str) -> Result<String> {
        let shared_len = self.names.u32()? as usize;
        let shared = previous.get(..shared_len).ok_or_else(out_of_order)?;
        let name = [shared, self.names.text()?].concat();
        version::check_name(&name)?;
        Ok(name)
    }

    fn log(&mut self, name: &str) -> Result<Log> {
        let mut log = Log { versions: Vec::new(), addresses: Vec::new() };
        for _ in 0..self.facts.count()? {
            log.versions.push(self.version(name)?);
            let part = self.addresses.u32()? as usize;
            let slot = self.addresses.u32()? as usize;
            log.addresses.push(Address { part, slot });
        }
        Ok(log)
    }

    fn version(&mut self, name: &str) -> Result<Version> {
        self.copied_name_bytes += name.len() as u64;
        let copied = self.copied_name_bytes;
        limits::check("bytes of names in a page", copied, limits::BUNDLE_PART_BYTES)?;
        let number = self.facts.number()?;
        let seconds = self.facts.number()?;
        let dialect = self.facts.text()?.to_owned();
        let digest = self.digests.array()?.into();
        let mut version = Version::new(name.to_owned(), number, digest, seconds, dialect);
        version.producer = self.texts()?.pop();
        version.tags = self.texts()?;
        Ok(version)
    }

    fn texts(&mut self) -> Result<Vec<String>> {
        (0..self.facts.count()?).map(|_| self.facts.text().map(str::to_owned)).collect()
    }
}

fn out_of_order() -> Error {
    Error::malformed("a page's names or versions are out of order")
}
