//! A page: some names in order, with all their versions. Each field is a column of its own.

use std::time::SystemTime;

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::format::compress::{self, Effort};
use crate::limits;
use crate::store::version::{self, Version};
use irmod_core::wire::{Reader, put_bytes, put_number};

/// Where a module is: a part, and if that is a group, the place in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Address {
    pub part: usize,
    pub slot: usize,
}

/// The versions of one name, oldest first, and where each is. There is at least one.
pub(super) struct Log {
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

pub(super) fn write(logs: &[Log]) -> Result<Vec<u8>> {
    let [mut names, mut facts, mut addresses, mut digests] = [const { Vec::new() }; 4];
    let mut previous = "";
    for log in logs {
        let shared = previous.bytes().zip(log.name().bytes()).take_while(|(a, b)| a == b).count();
        let shared = log.name().floor_char_boundary(shared);
        put_number(&mut names, shared as u64);
        put_bytes(&mut names, &log.name().as_bytes()[shared..]);
        previous = log.name();
        put_number(&mut facts, log.versions.len() as u64);
        for (version, address) in log.versions.iter().zip(&log.addresses) {
            put_number(&mut facts, version.number);
            put_number(
                &mut facts,
                version.time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs(),
            );
            put_bytes(&mut facts, version.dialect.as_bytes());
            for texts in [version.producer.as_slice(), &version.tags] {
                put_number(&mut facts, texts.len() as u64);
                texts.iter().for_each(|text| put_bytes(&mut facts, text.as_bytes()));
            }
            put_number(&mut addresses, address.part as u64);
            put_number(&mut addresses, address.slot as u64);
            digests.extend_from_slice(version.digest.as_bytes());
        }
    }
    let columns = [names, facts, addresses, digests];
    let mut lens = Vec::new();
    columns.iter().for_each(|column| put_number(&mut lens, column.len() as u64));
    let pieces: Vec<_> = [lens].into_iter().chain(columns).collect();
    limits::check(
        "bytes in a page",
        pieces.iter().map(|piece| piece.len() as u64).sum(),
        limits::BUNDLE_PART_BYTES,
    )?;
    compress::pack_pieces(&pieces, Effort::Best, &[])
}

pub(super) fn read(frame: &[u8]) -> Result<Vec<Log>> {
    let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
    let mut content = Reader(&content);
    let lens = [content.count()?, content.count()?, content.count()?, content.count()?];
    let [names, facts, addresses, digests] = lens.map(|len| content.take(len).map(Reader));
    let [mut names, mut facts, mut addresses, mut digests] = [names?, facts?, addresses?, digests?];
    let disorder = || Error::malformed("a page's names or versions are out of order");
    let texts = |facts: &mut Reader<'_>| {
        (0..facts.count()?).map(|_| facts.text().map(str::to_owned)).collect::<Result<Vec<_>>>()
    };

    let mut logs: Vec<Log> = Vec::new();
    let mut name_bytes = 0;
    while !names.0.is_empty() {
        let previous = logs.last().map_or("", Log::name);
        let name =
            [previous.get(..names.u32()? as usize).ok_or_else(disorder)?, names.text()?].concat();
        version::check_name(&name)?;
        let mut log = Log { versions: Vec::new(), addresses: Vec::new() };
        for _ in 0..facts.count()? {
            name_bytes += name.len() as u64;
            limits::check("bytes of names in a page", name_bytes, limits::BUNDLE_PART_BYTES)?;
            log.versions.push(Version {
                name: name.clone(),
                number: facts.number()?,
                time: version::time_at(facts.number()?),
                dialect: facts.text()?.to_owned(),
                producer: texts(&mut facts)?.pop(),
                tags: texts(&mut facts)?,
                digest: digests.array()?.into(),
                newer_is_missing: false,
            });
            log.addresses
                .push(Address { part: addresses.u32()? as usize, slot: addresses.u32()? as usize });
        }
        if name.as_str() <= previous || log.versions.is_empty() || log.repeats_a_number() {
            return Err(disorder());
        }
        logs.push(log);
    }
    [content, facts, addresses, digests].into_iter().try_for_each(Reader::finish).map(|()| logs)
}
