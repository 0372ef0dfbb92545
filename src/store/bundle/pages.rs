//! Writing names as pages, and the index that leads to them. `irmod_core::bundle::page` reads them.

use irmod_core::bundle::coding::Address;
use irmod_core::bundle::index::Child;
use irmod_core::bundle::page::{COLUMNS, Place, TEXT_END, naming, placing};
use irmod_core::wire::{long_step, put_bytes, put_number};

use super::encode::PartWriter;
use crate::error::Result;
use crate::format::compress::{self, Effort};
use crate::store::sharing::map_all;

/// A first get decompresses one page, so this trades size for time.
pub(super) const PAGE_ROWS: usize = 256;
/// Opening reads the root, so this bounds what that takes.
const ROOT_CHILDREN: usize = 32;
const NODE_CHILDREN: usize = 128;

/// One name as a page gives it.
pub(super) struct Row<'a> {
    pub name: &'a str,
    pub naming: Naming<'a>,
    /// In a patch, how many names of the base come between the row before and this one.
    pub untouched: u64,
    pub place: Place,
    /// Ignored unless the file is in this bundle.
    pub dialect: &'a str,
}

/// How a name is spelled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming<'a> {
    AfterPrevious,
    /// It is the next name of the base.
    OfBase,
    /// As a change to the name of the base that has this ordinal.
    Edited(u64, &'a str),
}

impl<'a> Row<'a> {
    /// For a bundle that is no patch.
    pub fn new(name: &'a str, place: Place, dialect: &'a str) -> Self {
        Self { name, naming: Naming::AfterPrevious, untouched: 0, place, dialect }
    }
}

/// The rows of one page.
pub(super) struct Page<'a> {
    pub rows: &'a [Row<'a>],
    /// The part with the versions of its names.
    pub history: Option<usize>,
}

/// Cuts sorted rows into pages with no history.
pub(super) fn cut<'a>(rows: &'a [Row<'a>], rows_per_page: usize) -> Vec<Page<'a>> {
    rows.chunks(rows_per_page).map(|rows| Page { rows, history: None }).collect()
}

/// Writes the pages and any nodes, and gives the index for the head. `len` is the number of names.
pub(super) fn write(parts: &mut PartWriter<'_>, pages: &[Page<'_>], len: usize) -> Result<Vec<u8>> {
    let mut starts = Vec::new();
    let mut position = Position::default();
    for page in pages {
        starts.push((page, position.after(page.rows[0].untouched)));
        position = page.rows.iter().fold(position, Position::past);
    }
    let frames = map_all(&starts, |(page, start)| encode(page, start.in_base))?;
    let mut children = Vec::new();
    for ((page, start), frame) in starts.iter().zip(frames) {
        let name = page.rows[0].name.into();
        children.push(Child { name, ordinal: start.ordinal, part: parts.add(&frame)? });
    }

    let mut height = 0;
    while children.len() > ROOT_CHILDREN {
        let add_node =
            |below: &[Child]| Ok(Child { part: parts.add(&node(below))?, ..below[0].clone() });
        children = children.chunks(NODE_CHILDREN).map(add_node).collect::<Result<_>>()?;
        height += 1;
    }
    let mut index = Vec::new();
    put_number(&mut index, len as u64);
    put_number(&mut index, height);
    index.extend(node(&children));
    Ok(index)
}

/// How many names come before some point, in the bundle and in its base.
#[derive(Clone, Copy, Default)]
struct Position {
    ordinal: u64,
    in_base: u64,
}

impl Position {
    fn after(self, untouched: u64) -> Self {
        Self { ordinal: self.ordinal + untouched, in_base: self.in_base + untouched }
    }

    fn past(self, row: &Row<'_>) -> Self {
        let Self { ordinal, in_base } = self.after(row.untouched);
        Self {
            ordinal: ordinal + u64::from(row.place != Place::Removed),
            in_base: in_base + u64::from(row.naming == Naming::OfBase),
        }
    }
}

fn node(children: &[Child]) -> Vec<u8> {
    let mut node = Vec::new();
    put_number(&mut node, children.len() as u64);
    for child in children {
        put_bytes(&mut node, child.name.as_bytes());
        put_number(&mut node, child.ordinal);
        put_number(&mut node, child.part as u64);
    }
    node
}

fn encode(page: &Page<'_>, start_in_base: u64) -> Result<Vec<u8>> {
    let mut columns = Columns::default();
    for (index, row) in page.rows.iter().enumerate() {
        // The page starts at its first row.
        put_number(&mut columns.skips, if index == 0 { 0 } else { row.untouched });
        let naming = columns.put_name(row);
        let placing = columns.put_place(row);
        columns.tags.push(naming | placing << naming::BITS);
    }

    let mut start = Vec::new();
    put_number(&mut start, page.history.map_or(0, |part| part as u64 + 1));
    put_number(&mut start, start_in_base);
    put_number(&mut start, columns.dialect_names.len() as u64);
    for dialect in &columns.dialect_names {
        put_bytes(&mut start, dialect.as_bytes());
    }
    let columns = columns.into_array();
    for column in &columns {
        put_number(&mut start, column.len() as u64);
    }
    let pieces: Vec<_> = [start].into_iter().chain(columns).collect();
    pack_smallest(&pieces)
}

/// One frame, with a block for each large piece if that pays.
pub(super) fn pack_smallest(pieces: &[Vec<u8>]) -> Result<Vec<u8>> {
    let apart = compress::pack_pieces(pieces, Effort::Best, &[])?;
    let together = compress::pack_pieces(&[pieces.concat()], Effort::Best, &[])?;
    Ok(std::cmp::min_by_key(apart, together, Vec::len))
}

#[derive(Default)]
struct Columns<'a> {
    tags: Vec<u8>,
    skips: Vec<u8>,
    lengths: Vec<u8>,
    texts: Vec<u8>,
    sources: Vec<u8>,
    dialects: Vec<u8>,
    parts: Vec<u8>,
    slots: Vec<u8>,
    digests: Vec<u8>,
    dialect_names: Vec<&'a str>,
    /// The last of each, from which the next is a step.
    name: &'a str,
    source: u64,
    address: (usize, usize),
}

impl<'a> Columns<'a> {
    fn into_array(self) -> [Vec<u8>; COLUMNS] {
        let Self { tags, skips, lengths, texts, sources, dialects, parts, slots, digests, .. } =
            self;
        [tags, skips, lengths, texts, sources, dialects, parts, slots, digests]
    }

    fn put_name(&mut self, row: &Row<'a>) -> u8 {
        let previous = std::mem::replace(&mut self.name, row.name);
        match row.naming {
            Naming::OfBase => naming::OF_BASE,
            Naming::AfterPrevious => {
                let kept = common_start(row.name, previous);
                put_number(&mut self.lengths, kept as u64);
                self.put_text(&row.name[kept..]);
                naming::AFTER_PREVIOUS
            }
            Naming::Edited(ordinal, model) => {
                let edit = Edit::between(model, row.name);
                self.put_source(ordinal);
                put_number(&mut self.lengths, edit.kept as u64);
                put_number(&mut self.lengths, edit.dropped as u64);
                self.put_text(edit.text);
                naming::EDITED
            }
        }
    }

    fn put_text(&mut self, text: &str) {
        self.texts.extend_from_slice(text.as_bytes());
        self.texts.push(TEXT_END);
    }

    fn put_source(&mut self, ordinal: u64) {
        put_number(&mut self.sources, long_step(self.source, ordinal));
        self.source = ordinal;
    }

    fn put_place(&mut self, row: &Row<'a>) -> u8 {
        let (placing, address) = match row.place {
            Place::Coded(address, None) => (placing::CODED, address),
            Place::Coded(address, Some(digest)) => {
                self.digests.extend_from_slice(digest.as_bytes());
                (placing::CODED_WITH_DIGEST, address)
            }
            Place::Delta(address) => (placing::DELTA, address),
            Place::Base(ordinal) => {
                self.put_source(ordinal);
                return placing::BASE;
            }
            Place::Removed => return placing::REMOVED,
        };
        self.put_address(address);
        self.put_dialect(row.dialect);
        placing
    }

    fn put_address(&mut self, Address { part, slot }: Address) {
        let (last_part, last_slot) = std::mem::replace(&mut self.address, (part, slot));
        put_number(&mut self.parts, long_step(last_part as u64, part as u64));
        match part == last_part {
            true => put_number(&mut self.slots, long_step(last_slot as u64, slot as u64)),
            false => put_number(&mut self.slots, slot as u64),
        }
    }

    fn put_dialect(&mut self, dialect: &'a str) {
        let known = self.dialect_names.iter().position(|&known| known == dialect);
        put_number(&mut self.dialects, known.unwrap_or(self.dialect_names.len()) as u64);
        if known.is_none() {
            self.dialect_names.push(dialect);
        }
    }
}

/// What turns one name into another: after the bytes that are kept, some give way to a text.
pub(super) struct Edit<'a> {
    kept: usize,
    dropped: usize,
    pub text: &'a str,
}

impl<'a> Edit<'a> {
    pub fn between(model: &str, name: &'a str) -> Self {
        let kept = common_start(name, model);
        let (model, name) = (&model[kept..], &name[kept..]);
        let equal_ends = model.bytes().rev().zip(name.bytes().rev()).take_while(|(a, b)| a == b);
        let text = &name[..name.ceil_char_boundary(name.len() - equal_ends.count())];
        Self { kept, dropped: model.len() - (name.len() - text.len()), text }
    }
}

pub(super) fn common_start(name: &str, other: &str) -> usize {
    name.floor_char_boundary(name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count())
}
