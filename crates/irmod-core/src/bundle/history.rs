//! The versions of a page's names, in a bundle that a store exported. Getting the latest needs none.

use foldhash::HashSet;

use super::coding::Address;
use crate::error::{Error, Result};
use crate::format::compress;
use crate::limits;
use crate::module::Digest;
use crate::wire::Reader;

/// The versions of one name, oldest first. There is at least one.
pub(super) struct Log(pub Vec<Record>);

pub(super) struct Record {
    pub number: u64,
    /// Since 1970.
    pub seconds: u64,
    pub producer: Option<String>,
    pub tags: Vec<String>,
    /// None for the latest, whose module the page gives.
    pub module: Option<Older>,
}

/// The module of a version that is not the latest.
pub(super) struct Older {
    pub dialect: String,
    pub address: Address,
    pub digest: Option<Digest>,
}

/// A log for each of a page's `count` names.
pub(super) fn read(frame: &[u8], count: usize) -> Result<Vec<Log>> {
    let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
    let mut content = Reader(&content);
    let mut facts = Reader(content.bytes()?);
    let mut digests = content;
    let mut logs = Vec::with_capacity(count);
    for _ in 0..count {
        let mut records = Vec::new();
        for newer in (0..facts.count()?).rev() {
            let (number, seconds) = (facts.number()?, facts.number()?);
            let (producer, tags) = (texts(&mut facts)?.pop(), texts(&mut facts)?);
            let module = (newer > 0).then(|| older(&mut facts, &mut digests)).transpose()?;
            records.push(Record { number, seconds, producer, tags, module });
        }
        logs.push(Log::checked(records)?);
    }
    facts.finish()?;
    digests.finish().map(|()| logs)
}

fn older(facts: &mut Reader<'_>, digests: &mut Reader<'_>) -> Result<Older> {
    let dialect = facts.text()?.to_owned();
    let address = Address { part: facts.u32()? as usize, slot: facts.u32()? as usize };
    let has_digest = facts.number()? != 0;
    let digest = if has_digest { Some(digests.array()?.into()) } else { None };
    Ok(Older { dialect, address, digest })
}

pub(super) fn texts(facts: &mut Reader<'_>) -> Result<Vec<String>> {
    (0..facts.count()?).map(|_| facts.text().map(str::to_owned)).collect()
}

impl Log {
    pub fn checked(records: Vec<Record>) -> Result<Self> {
        let mut seen = HashSet::default();
        let are_distinct = records.is_sorted_by(|a, b| a.number < b.number)
            || records.iter().all(|record| seen.insert(record.number));
        if records.is_empty() || !are_distinct {
            return Err(Error::malformed("a name has no version, or two with one number"));
        }
        Ok(Self(records))
    }

    pub fn bytes_in_memory(&self) -> usize {
        let of_record = |record: &Record| {
            let dialect = record.module.iter().map(|module| &module.dialect);
            let texts = record.tags.iter().chain(&record.producer).chain(dialect);
            size_of::<Record>() + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
        };
        self.0.iter().map(of_record).sum()
    }
}
