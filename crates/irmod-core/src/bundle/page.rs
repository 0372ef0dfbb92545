//! A page: some names in order, and where the file of each is. Each field is a column of its own.
//!
//! A patch has rows only for the names that it adds, changes or removes.

use super::coding::{Address, mislinked};
use super::history::Log;
use super::version;
use crate::error::{Error, Result};
use crate::format::compress;
use crate::limits;
use crate::module::Digest;
use crate::wire::{Reader, take_long_step};

/// The most rows that a page may have.
pub const MOST_ROWS: usize = 4096;
/// Ends a text in its column, and is no part of any UTF-8.
pub const TEXT_END: u8 = 0xff;
pub const COLUMNS: usize = 9;

/// How a row gives its name: the low bits of its tag.
pub mod naming {
    pub const BITS: u8 = 2;
    /// The start of the name in the row before, and then a text.
    pub const AFTER_PREVIOUS: u8 = 0;
    /// The next name of the base, which this row takes over.
    pub const OF_BASE: u8 = 1;
    /// Any name of the base, with a text in place of a part.
    pub const EDITED: u8 = 2;
}

/// Which [`Place`] a row has: the high bits of its tag.
pub mod placing {
    pub const CODED: u8 = 0;
    pub const CODED_WITH_DIGEST: u8 = 1;
    pub const DELTA: u8 = 2;
    pub const BASE: u8 = 3;
    pub const REMOVED: u8 = 4;
}

/// Where a file is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The digest is there only if the decoder needs it.
    Coded(Address, Option<Digest>),
    Delta(Address),
    /// It is the file of the base that has this ordinal.
    Base(u64),
    Removed,
}

pub(super) struct Row {
    pub place: Place,
    /// Among the page's dialects.
    pub dialect: usize,
    /// That of its name, or if that is removed, of the next name.
    pub ordinal: u64,
    /// The ordinal in the base of the first name after this one.
    pub next_in_base: u64,
}

/// Where the versions of a page's names are.
#[derive(Default)]
pub(super) enum History {
    /// Each name is a file, with no versions.
    #[default]
    None,
    Part(usize),
    /// Version 1 has them in the page.
    Here(std::sync::Arc<Vec<Log>>),
}

#[derive(Default)]
pub(super) struct Page {
    /// End to end.
    names: String,
    /// The start and the end of each.
    spans: Vec<(u32, u32)>,
    pub rows: Vec<Row>,
    pub dialects: Vec<String>,
    pub history: History,
}

impl Page {
    /// `base_name` gives a name of the base by its ordinal.
    pub fn read(
        frame: &[u8],
        first_ordinal: u64,
        base_name: impl Fn(u64) -> Result<String>,
    ) -> Result<Self> {
        let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
        let mut content = Reader(&content);
        let mut page = Self::default();
        if let Some(part) = content.u32()?.checked_sub(1) {
            page.history = History::Part(part as usize);
        }
        let mut next_in_base = content.number()?;
        let dialect_count = content.count()?;
        limits::check("dialects in a page", dialect_count as u64, MOST_ROWS as u64)?;
        for _ in 0..dialect_count {
            page.dialects.push(content.text()?.to_owned());
        }
        let mut columns = Columns::split(content)?;
        limits::check("names in a page", columns.tags.len() as u64, MOST_ROWS as u64)?;
        page.rows.reserve_exact(columns.tags.len());

        let mut ordinal = first_ordinal;
        let mut name = String::new();
        for &tag in columns.tags {
            let untouched = columns.skips.number()?;
            ordinal = ordinal.checked_add(untouched).ok_or_else(mislinked)?;
            next_in_base = next_in_base.checked_add(untouched).ok_or_else(mislinked)?;
            match tag & ((1 << naming::BITS) - 1) {
                naming::AFTER_PREVIOUS => columns.follow(&mut name)?,
                naming::OF_BASE => {
                    name = base_name(next_in_base)?;
                    next_in_base += 1;
                }
                naming::EDITED => name = columns.edit(&base_name)?,
                _ => return Err(mislinked()),
            }
            let (place, dialect) = columns.place(tag >> naming::BITS, dialect_count)?;
            page.push(&name, Row { place, dialect, ordinal, next_in_base })?;
            ordinal = ordinal.saturating_add((place != Place::Removed).into());
        }
        columns.finish().map(|()| page)
    }

    pub fn push(&mut self, name: &str, row: Row) -> Result<()> {
        version::check_name(name)?;
        if self.rows.len().checked_sub(1).is_some_and(|last| self.name(last) >= name) {
            return Err(out_of_order());
        }
        let start = self.names.len() as u32;
        self.names.push_str(name);
        self.spans.push((start, self.names.len() as u32));
        self.rows.push(row);
        Ok(())
    }

    #[inline]
    pub fn name(&self, row: usize) -> &str {
        let (start, end) = self.spans[row];
        &self.names[start as usize..end as usize]
    }

    #[inline]
    pub fn row_named(&self, name: &str) -> Option<usize> {
        let name_at =
            |&(start, end): &(u32, u32)| &self.names.as_bytes()[start as usize..end as usize];
        self.spans.binary_search_by(|span| name_at(span).cmp(name.as_bytes())).ok()
    }

    /// The last row whose ordinal is not greater.
    pub fn row_up_to(&self, ordinal: u64) -> Option<usize> {
        self.rows.partition_point(|row| row.ordinal <= ordinal).checked_sub(1)
    }

    pub fn bytes_in_memory(&self) -> usize {
        let history = match &self.history {
            History::Here(logs) => logs.iter().map(Log::bytes_in_memory).sum(),
            History::None | History::Part(_) => 0,
        };
        let dialects: usize = self.dialects.iter().map(String::len).sum();
        let rows = self.rows.len() * size_of::<(Row, u64)>();
        self.names.capacity() + rows + dialects + history
    }
}

/// What is left to read of each column.
struct Columns<'a> {
    tags: &'a [u8],
    skips: Reader<'a>,
    lengths: Reader<'a>,
    texts: Reader<'a>,
    sources: Reader<'a>,
    dialects: Reader<'a>,
    parts: Reader<'a>,
    slots: Reader<'a>,
    digests: Reader<'a>,
    /// The last that each column gave, from which it goes on in steps.
    source: u64,
    address: Address,
}

impl<'a> Columns<'a> {
    fn split(mut content: Reader<'a>) -> Result<Self> {
        let mut lens = [0; COLUMNS];
        for len in &mut lens {
            *len = content.count()?;
        }
        let mut columns = [Reader::default(); COLUMNS];
        for (column, len) in columns.iter_mut().zip(lens) {
            *column = Reader(content.take(len)?);
        }
        content.finish()?;
        let [Reader(tags), skips, lengths, texts, sources, dialects, parts, slots, digests] =
            columns;
        let address = Address { part: 0, slot: 0 };
        Ok(Self {
            tags,
            skips,
            lengths,
            texts,
            sources,
            dialects,
            parts,
            slots,
            digests,
            source: 0,
            address,
        })
    }

    fn finish(self) -> Result<()> {
        let Self { skips, lengths, texts, sources, dialects, parts, slots, digests, .. } = self;
        [skips, lengths, texts, sources, dialects, parts, slots, digests]
            .into_iter()
            .try_for_each(Reader::finish)
    }

    /// Turns a name into the next.
    fn follow(&mut self, name: &mut String) -> Result<()> {
        let kept = self.lengths.u32()? as usize;
        if !name.is_char_boundary(kept) {
            return Err(out_of_order());
        }
        name.truncate(kept);
        name.push_str(self.text()?);
        Ok(())
    }

    fn edit(&mut self, base_name: impl Fn(u64) -> Result<String>) -> Result<String> {
        let model = base_name(self.source()?)?;
        let (start, rest) =
            model.split_at_checked(self.lengths.u32()? as usize).ok_or_else(mislinked)?;
        let end = rest.get(self.lengths.u32()? as usize..).ok_or_else(mislinked)?;
        Ok([start, self.text()?, end].concat())
    }

    fn text(&mut self) -> Result<&'a str> {
        let len = self.texts.0.iter().position(|&byte| byte == TEXT_END).ok_or_else(mislinked)?;
        let text = &self.texts.take(len + 1)?[..len];
        str::from_utf8(text).map_err(|_| Error::malformed("a name is not UTF-8"))
    }

    fn source(&mut self) -> Result<u64> {
        self.source = take_long_step(self.source, self.sources.number()?);
        Ok(self.source)
    }

    /// With its dialect, which is 0 where a row has none.
    fn place(&mut self, placing: u8, dialect_count: usize) -> Result<(Place, usize)> {
        let place = match placing {
            placing::CODED => Place::Coded(self.address()?, None),
            placing::CODED_WITH_DIGEST => {
                Place::Coded(self.address()?, Some(self.digests.array()?.into()))
            }
            placing::DELTA => Place::Delta(self.address()?),
            placing::BASE => return Ok((Place::Base(self.source()?), 0)),
            placing::REMOVED => return Ok((Place::Removed, 0)),
            _ => return Err(mislinked()),
        };
        let dialect = self.dialects.u32()? as usize;
        if dialect < dialect_count { Ok((place, dialect)) } else { Err(mislinked()) }
    }

    /// Within a part, the slot is a step too.
    fn address(&mut self) -> Result<Address> {
        let part = take_long_step(self.address.part as u64, self.parts.number()?) as usize;
        let slot = match part == self.address.part {
            true => take_long_step(self.address.slot as u64, self.slots.number()?),
            false => self.slots.number()?,
        };
        self.address = Address { part, slot: slot as usize };
        Ok(self.address)
    }
}

pub(super) fn out_of_order() -> Error {
    Error::malformed("a page's names or versions are out of order")
}
