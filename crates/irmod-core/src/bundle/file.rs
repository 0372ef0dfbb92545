//! One bundle or patch on its own: its head, and its parts by their numbers.

use std::sync::Arc;

use bytes::Bytes;

use super::coding::{Decoder, PartKind, Parts, mislinked};
use super::history::{self, Log};
use super::index::{Child, Index, Key, Node};
use super::input::{Input, Window};
use super::layout::{self, Head, Kind, Part, Rows};
use super::page::{History, Page};
use super::v1;
use crate::error::{InFile, Result};
use crate::format::layout::Version;
use crate::module::Digest;
use crate::wire::Reader;

/// How many rows of the table are read at once.
const ROWS_AT_ONCE: usize = 128;

pub(super) struct BundleFile {
    pub window: Window,
    table: Table,
    pub decoder: Decoder,
    /// Version 1 states none.
    pub fingerprint: Option<Digest>,
    pub base: Option<Digest>,
    pub names: Index,
    pub members: Index,
    pub member_digits: usize,
}

enum Table {
    Rows(Rows),
    /// Version 1 has them all in its head.
    Listed(Vec<Part>),
}

impl BundleFile {
    pub fn open(input: Input, cache_bytes: usize) -> Result<Self> {
        let window = input.open()?;
        let version = layout::read_version(&window).in_file(&window.name)?;
        let decoder = Decoder::new(version, cache_bytes);
        if version == Version::One {
            return Self::open_first_version(window, decoder);
        }
        let Head { rows, fingerprint, base, names, members, member_digits } =
            Head::read(&window).in_file(&window.name)?;
        let (table, fingerprint) = (Table::Rows(rows), Some(fingerprint));
        Ok(Self { window, table, decoder, fingerprint, base, names, members, member_digits })
    }

    fn open_first_version(window: Window, decoder: Decoder) -> Result<Self> {
        let (parts, root) = v1::read_head(&window).in_file(&window.name)?;
        let mut file = Self {
            window,
            table: Table::Listed(parts),
            decoder,
            fingerprint: None,
            base: None,
            names: Index { len: 0, height: 0, root },
            members: Index::default(),
            member_digits: 0,
        };
        if let Some(last) = file.names.root.0.last() {
            // If the last page is damaged, that is reported when it is needed.
            let page = file.page(last, |_| Err(mislinked()));
            file.names.len = last.ordinal + page.map_or(1, |page| page.rows.len() as u64);
        }
        Ok(file)
    }

    pub fn part_count(&self) -> usize {
        match &self.table {
            Table::Rows(rows) => rows.count,
            Table::Listed(parts) => parts.len(),
        }
    }

    #[inline]
    fn part(&self, number: usize) -> Result<Part> {
        let rows = match &self.table {
            Table::Rows(rows) if number < rows.count => rows,
            Table::Rows(_) => return Err(mislinked()),
            Table::Listed(parts) => return parts.get(number).copied().ok_or_else(mislinked),
        };
        let block = number / ROWS_AT_ONCE;
        let read = || {
            let first = block * ROWS_AT_ONCE;
            let parts = rows.parts(&self.window, first..rows.count.min(first + ROWS_AT_ONCE))?;
            let bytes = size_of_val(&parts[..]);
            Ok((parts, bytes))
        };
        // The numbers past the last part are free in the cache.
        let parts = self.decoder.cache.get_or_make(rows.count + block, read)?;
        Ok(parts[number % ROWS_AT_ONCE])
    }

    /// A part as `parse` gives it, with the bytes of memory that it takes. It is kept for a while.
    #[inline]
    pub fn parsed<T: Send + Sync + 'static>(
        &self,
        part: usize,
        parse: impl FnOnce(Bytes) -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        self.decoder.cache.get_or_make(part, || self.read(part, parse))
    }

    /// The page that would hold `key`. `base_name` gives a name of the base by its ordinal.
    #[inline]
    pub fn page_for(
        &self,
        index: &Index,
        key: Key<'_>,
        base_name: impl Fn(u64) -> Result<String>,
    ) -> Result<Option<Arc<Page>>> {
        index.descend(key, |part| self.node(part), |child| self.page(child, base_name))
    }

    fn node(&self, part: usize) -> Result<Arc<Node>> {
        self.parsed(part, |bytes| {
            let mut reader = Reader(&bytes);
            let node = Node::read(&mut reader)?;
            let bytes = node.bytes_in_memory();
            reader.finish().map(|()| (node, bytes))
        })
    }

    #[inline]
    fn page(&self, child: &Child, base_name: impl Fn(u64) -> Result<String>) -> Result<Arc<Page>> {
        self.parsed(child.part, |frame| {
            let page = match self.table {
                Table::Rows(_) => Page::read(&frame, child.ordinal, base_name)?,
                Table::Listed(_) => v1::read_page(&frame, child.ordinal)?,
            };
            if page.rows.is_empty() || page.name(0) != &*child.name {
                return Err(mislinked());
            }
            let bytes = page.bytes_in_memory();
            Ok((page, bytes))
        })
    }

    /// A log for each row, if the page has versions.
    pub fn logs(&self, page: &Page) -> Result<Option<Arc<Vec<Log>>>> {
        let logs = match &page.history {
            History::None => return Ok(None),
            History::Here(logs) => logs.clone(),
            History::Part(part) => self.parsed(*part, |frame| {
                let logs = history::read(&frame, page.rows.len())?;
                let bytes = logs.iter().map(Log::bytes_in_memory).sum();
                Ok((logs, bytes))
            })?,
        };
        if logs.len() == page.rows.len() { Ok(Some(logs)) } else { Err(mislinked()) }
    }

    /// Checks every part against its checksum.
    pub fn check_parts(&self) -> Result<()> {
        let check = |part| self.read(part, |_| Ok(()));
        (0..self.part_count()).try_for_each(check).in_file(&self.window.name)
    }
}

impl Parts for BundleFile {
    #[inline]
    fn kind(&self, part: usize) -> Result<PartKind> {
        match self.part(part)?.kind {
            Kind::Coded(kind) => Ok(kind),
            Kind::Other => Err(mislinked()),
        }
    }

    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        self.part(part)?.read(&self.window, parse)
    }
}
