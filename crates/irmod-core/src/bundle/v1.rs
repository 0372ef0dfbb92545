//! Version 1 of a bundle, whose head lists every part, and whose pages hold every version.

use std::sync::Arc;

use super::coding::{Address, PartKind, mislinked};
use super::history::{self, Log, Older, Record};
use super::index::{Child, Node};
use super::input::Window;
use super::layout::{Guard, HEADER_BYTES, Kind, Part, damaged_head};
use super::page::{self, History, Page, Place, Row};
use crate::error::Result;
use crate::format::compress;
use crate::limits;
use crate::module::Digest;
use crate::wire::Reader;

/// The head's length and its hash.
const TRAILER_BYTES: u64 = 36;
/// Every page but the last has this many.
pub(super) const PAGE_NAMES: u64 = 128;

/// The parts, which fill the file exactly, and the pages among them.
pub(super) fn read_head(window: &Window) -> Result<(Vec<Part>, Node)> {
    let damaged = || damaged_head(window);
    let head_end = window.len.checked_sub(TRAILER_BYTES).ok_or_else(damaged)?;
    let trailer = window.read(head_end, TRAILER_BYTES)?;
    let mut trailer = Reader(&trailer);
    let head_len = u64::from(u32::from_le_bytes(trailer.array()?));
    if head_len > head_end || head_len > limits::BUNDLE_PART_BYTES {
        return Err(damaged());
    }
    let head_start = head_end - head_len;
    let head = window.read(head_start, head_len)?;
    if blake3::hash(&head) != trailer.array::<32>()? {
        return Err(damaged());
    }

    let mut head = Reader(&head);
    let (mut parts, mut pages) = (Vec::new(), Vec::new());
    let mut start = HEADER_BYTES;
    while !head.0.is_empty() {
        let number = parts.len();
        let len = head.number()?;
        let guard = Guard::Hash(head.array()?.into());
        limits::check("bytes in a part of a bundle", len, limits::MODULE_BYTES)?;
        let kind = match head.number()? {
            0 => Kind::Coded(PartKind::Module),
            1 => Kind::Coded(PartKind::Vocabulary),
            2 => Kind::Coded(PartKind::Group { vocabulary: head.u32()? as usize }),
            3 => {
                let ordinal = pages.len() as u64 * PAGE_NAMES;
                pages.push(Child { name: head.text()?.into(), ordinal, part: number });
                Kind::Other
            }
            _ => return Err(damaged()),
        };
        parts.push(Part { number, kind, start, len: Some(len), guard });
        start += len;
    }
    if start == head_start { Ok((parts, Node::checked(pages)?)) } else { Err(damaged()) }
}

pub(super) fn read_page(frame: &[u8], first_ordinal: u64) -> Result<Page> {
    let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
    let mut columns = Columns::split(&content)?;
    let mut page = Page::default();
    let mut logs = Vec::new();
    let mut name = String::new();
    while !columns.names.0.is_empty() {
        limits::check("names in a page", logs.len() as u64 + 1, PAGE_NAMES)?;
        let shared = name.get(..columns.names.u32()? as usize).ok_or_else(page::out_of_order)?;
        name = [shared, columns.names.text()?].concat();
        let mut log = columns.log()?;
        let latest = log.0.last_mut().and_then(|it| it.module.take()).ok_or_else(mislinked)?;
        let row = Row {
            place: Place::Coded(latest.address, latest.digest),
            dialect: logs.len(),
            ordinal: first_ordinal + logs.len() as u64,
            next_in_base: 0,
        };
        page.push(&name, row)?;
        page.dialects.push(latest.dialect);
        logs.push(log);
    }
    [columns.facts, columns.addresses, columns.digests].into_iter().try_for_each(Reader::finish)?;
    page.history = History::Here(Arc::new(logs));
    Ok(page)
}

/// What is left to read of each column.
struct Columns<'a> {
    names: Reader<'a>,
    facts: Reader<'a>,
    addresses: Reader<'a>,
    digests: Reader<'a>,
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
        };
        content.finish().map(|()| columns)
    }

    fn log(&mut self) -> Result<Log> {
        Log::checked((0..self.facts.count()?).map(|_| self.record()).collect::<Result<_>>()?)
    }

    fn record(&mut self) -> Result<Record> {
        let (number, seconds) = (self.facts.number()?, self.facts.number()?);
        let dialect = self.facts.text()?.to_owned();
        let producer = history::texts(&mut self.facts)?.pop();
        let tags = history::texts(&mut self.facts)?;
        let part = self.addresses.u32()? as usize;
        let address = Address { part, slot: self.addresses.u32()? as usize };
        let digest = Some(Digest::from(self.digests.array()?));
        Ok(Record {
            number,
            seconds,
            producer,
            tags,
            module: Some(Older { dialect, address, digest }),
        })
    }
}
