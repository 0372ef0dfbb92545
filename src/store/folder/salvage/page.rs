//! Finding the rows in one page, whatever has happened to its header and its pointers.

use std::ops::Range;

use super::cell::{Cell, Kind, values};
use super::image::Image;
use super::log::{PAGE_BYTES, number_at};
use super::mend::{BITS, mend};
use super::row::{self, Digests, Row};

/// The first page starts with the header of the file.
const FILE_HEADER_BYTES: usize = 100;

/// Where a page's header has these.
const FIRST_FREE_BLOCK_AT: usize = 1;
const CELL_COUNT_AT: usize = 3;
const CONTENT_START_AT: usize = 5;
const FRAGMENTED_BYTES_AT: usize = 7;
const LAST_CHILD_AT: usize = 8;

/// With more bad cells than this, a page has not just had a byte changed here and there.
const MOST_MENDED: usize = 4;

/// How sure it is that a row is still in force. A deleted row can linger, and its checksum holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is where only old rows should be.
    Outdated,
    /// It is in a part of the index that is damaged.
    Likely,
    Certain,
}

#[derive(Default)]
pub struct Content {
    pub rows: Vec<(Row, Standing)>,
    /// False if the page may have held other rows.
    pub is_complete: bool,
}

/// The start of a page, read as a page of some kind.
pub struct Header<'a> {
    page: &'a [u8],
    at: usize,
    kind: Kind,
}

impl<'a> Header<'a> {
    fn new(page: &'a [u8], number: u32, kind: Kind) -> Self {
        Self { page, at: if number == 1 { FILE_HEADER_BYTES } else { 0 }, kind }
    }

    /// The header as the kind that it says it is, if that is one.
    pub fn stated(page: &'a [u8], number: u32) -> Option<Self> {
        let mut headers = Kind::ALL.into_iter().map(|kind| Self::new(page, number, kind));
        headers.find(|header| page[header.at] == header.kind as u8)
    }

    fn offset_at(&self, at: usize) -> usize {
        let bytes = self.page.get(at..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u16::from_be_bytes(*bytes).into())
    }

    fn pointers_start(&self) -> usize {
        self.at + if self.kind.is_interior() { 12 } else { 8 }
    }

    /// Where each cell is, in the order of their keys.
    pub fn pointers(&self) -> Vec<usize> {
        let places = (self.pointers_start()..PAGE_BYTES).step_by(2);
        places.take(self.offset_at(self.at + CELL_COUNT_AT)).map(|at| self.offset_at(at)).collect()
    }

    /// The page with the keys before the cell at `pointer`, or after all cells.
    pub fn child(&self, pointer: Option<usize>) -> Option<u32> {
        self.kind
            .is_interior()
            .then(|| number_at(self.page, pointer.unwrap_or(self.at + LAST_CHILD_AT)))
    }

    /// For each byte, whether the header says that it is in use. None if it makes no sense.
    fn used_bytes(&self) -> Option<Vec<bool>> {
        let start = self.offset_at(self.at + CONTENT_START_AT);
        if start < self.pointers_start() {
            return None;
        }
        let mut used = vec![false; PAGE_BYTES];
        used.get_mut(start..)?.fill(true);
        // A free block starts with the offset of the next, which is greater, and its own length.
        let mut block = self.offset_at(self.at + FIRST_FREE_BLOCK_AT);
        let mut previous = 0;
        while block > previous {
            let len = self.offset_at(block + 2);
            used.get_mut(block..block + len)?.fill(false);
            previous = block;
            block = self.offset_at(block);
        }
        Some(used)
    }

    /// Whether `cells` take all that is in use, apart from the fragments that the header counts.
    fn is_filled_by<'c>(&self, cells: impl Iterator<Item = &'c Found>) -> bool {
        let Some(mut unexplained) = self.used_bytes() else { return false };
        cells.for_each(|cell| unexplained[cell.place.clone()].fill(false));
        let fragments = usize::from(self.page[self.at + FRAGMENTED_BYTES_AT]);
        unexplained.iter().filter(|&&is_unexplained| is_unexplained).count() == fragments
    }
}

struct Found {
    row: Row,
    place: Range<usize>,
}

pub struct Reader<'a> {
    pub image: &'a Image,
    /// Without these, each row that has a checksum is passed over as [`Row::Derived`].
    pub digests: Option<&'a Digests>,
}

impl Reader<'_> {
    /// The rows of a page in which nothing but the kind is wrong.
    pub fn read_whole(&self, page: &[u8], number: u32) -> Option<Content> {
        let others = Kind::ALL.map(|kind| Header::new(page, number, kind));
        Header::stated(page, number).into_iter().chain(others).find_map(|header| {
            let cells = header.pointers().into_iter().map(|at| self.cell(page, at, header.kind));
            let cells: Vec<_> = cells.collect::<Option<_>>()?;
            header.is_filled_by(cells.iter()).then(|| Content {
                rows: cells.into_iter().map(|cell| (cell.row, Standing::Certain)).collect(),
                is_complete: true,
            })
        })
    }

    pub fn read(&self, page: &[u8], number: u32) -> Content {
        if let Some(content) = self.read_whole(page, number) {
            return content;
        }
        let Some(header) = Header::stated(page, number) else {
            let kinds = [Kind::IndexLeaf, Kind::TableLeaf].into_iter();
            let cells = kinds.flat_map(|kind| self.search(page, kind));
            let rows = cells.map(|cell| (cell.row, Standing::Likely)).collect();
            return Content { rows, is_complete: false };
        };

        let pointed = self.pointed_cells(&header);
        let are_pointers_sound = !pointed.is_empty() && pointed.iter().all(Option::is_some);
        let used = header.used_bytes();
        let standing = |cell: &Found| match &used {
            Some(used) if !used[cell.place.start] => Standing::Outdated,
            _ => Standing::Likely,
        };
        let mut cells = Vec::new();
        for cell in pointed.into_iter().flatten() {
            let standing = if are_pointers_sound { Standing::Certain } else { standing(&cell) };
            cells.push((standing, cell));
        }
        cells.extend(self.search(page, header.kind).map(|cell| (standing(&cell), cell)));

        let current = cells.iter().filter(|(standing, _)| *standing > Standing::Outdated);
        Content {
            is_complete: are_pointers_sound || header.is_filled_by(current.map(|(_, cell)| cell)),
            rows: cells.into_iter().map(|(standing, cell)| (cell.row, standing)).collect(),
        }
    }

    /// The row at each of the header's pointers.
    pub fn pointed_rows(&self, header: &Header<'_>) -> Vec<Option<Row>> {
        self.pointed_cells(header).into_iter().map(|cell| cell.map(|cell| cell.row)).collect()
    }

    fn pointed_cells(&self, header: &Header<'_>) -> Vec<Option<Found>> {
        let pointers = header.pointers();
        let mut cells: Vec<_> =
            pointers.iter().map(|&at| self.cell(header.page, at, header.kind)).collect();
        let may_have_checksums = matches!(header.kind, Kind::IndexLeaf | Kind::IndexInterior)
            && cells.iter().flatten().all(|cell| matches!(cell.row, Row::Checked(_)));
        if may_have_checksums && cells.iter().filter(|cell| cell.is_none()).count() <= MOST_MENDED {
            for (cell, &at) in cells.iter_mut().zip(&pointers).filter(|(cell, _)| cell.is_none()) {
                let later = pointers.iter().copied().filter(|&other| other > at);
                *cell = self.mended(header, at..later.fold(PAGE_BYTES, usize::min));
            }
        }
        cells
    }

    /// The cell in `room` whose checksum holds once one byte is changed.
    fn mended(&self, header: &Header<'_>, room: Range<usize>) -> Option<Found> {
        let digests = self.digests?;
        // Otherwise it is the pointer that is damaged.
        if header.used_bytes()?.get(room.start) != Some(&true) {
            return None;
        }
        let masks = BITS.into_iter().chain((1..=u8::MAX).filter(|mask| !mask.is_power_of_two()));
        mend(&header.page[room.clone()], masks, |bytes| {
            let cell = Cell::parse(bytes, header.kind, self.image)?;
            let row = digests.checked(&values(cell.record.as_ref()?)?)?;
            Some(Found { row, place: room.start..room.start + cell.len })
        })
    }

    /// Tries every byte as the start of a cell.
    fn search(&self, page: &[u8], kind: Kind) -> impl Iterator<Item = Found> {
        (0..PAGE_BYTES).filter_map(move |at| self.cell(page, at, kind))
    }

    fn cell(&self, page: &[u8], at: usize, kind: Kind) -> Option<Found> {
        let cell = Cell::parse(page.get(at..)?, kind, self.image)?;
        let place = at..at + cell.len;
        let Some(record) = &cell.record else { return Some(Found { row: Row::Derived, place }) };
        let values = values(record)?;
        let row = row::without_checksum(&values, cell.row_id).or_else(|| match self.digests {
            Some(known) => {
                known.checked(&values).or_else(|| known.checked_against_unclaimed(&values))
            }
            None => Some(Row::Derived),
        });
        Some(Found { row: row?, place })
    }
}
