//! Unsigned numbers, each as narrow as the largest of its kind allows, over one buffer.
//!
//! The buffer holds records of `F` fields, then `C` columns, then a heap of bytes. Padding at the
//! end lets any number be read with one eight-byte load and a mask. What is read together shares a
//! record, and so one bounds check.

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::limits;

const MAX_RECORD: usize = 31;

/// The bytes that can be loaded from the start of a record: the next one's first field included.
const WINDOW: usize = MAX_RECORD + 8;

const PADDING: usize = 40;

#[derive(Clone, PartialEq)]
#[doc(hidden)]
pub struct Sheet<const F: usize, const C: usize> {
    data: Bytes,
    layout: Layout<F, C>,
    record_len: u8,
    field_offsets: [u8; F],
    field_masks: [u64; F],
    column_starts: [u32; C],
    column_masks: [u64; C],
    heap_start: usize,
}

/// All that is stored beside the buffer. Widths are in bytes.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct Layout<const F: usize, const C: usize> {
    pub records: u32,
    pub field_widths: [u8; F],
    pub column_lens: [u32; C],
    pub column_widths: [u8; C],
}

/// The values that go into one column.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Values<'a> {
    U32(&'a [u32]),
    U64(&'a [u64]),
}

impl<const F: usize, const C: usize> Sheet<F, C> {
    /// Lays `layout` over `data`, if it fits.
    pub fn new(layout: Layout<F, C>, data: Bytes) -> Result<Self> {
        limits::check("bytes in a block", data.len() as u64, limits::BLOCK_BYTES)?;
        let Layout { records, field_widths, column_lens, column_widths } = layout;
        let record_len: usize = field_widths.iter().map(|&width| usize::from(width)).sum();
        // Nothing that is counted can take no bytes, or a tiny file could be slow.
        if !(1..=MAX_RECORD).contains(&record_len)
            || field_widths.iter().any(|&width| width > 8)
            || column_widths.iter().any(|width| !(1..=8).contains(width))
        {
            return Err(Error::malformed("a number has an impossible width"));
        }
        let mut offset = 0;
        let field_offsets = field_widths.map(|width| {
            offset += width;
            offset - width
        });
        let mut end = u64::from(records) * record_len as u64;
        let column_starts = std::array::from_fn(|column| {
            let start = end;
            end += u64::from(column_lens[column]) * u64::from(column_widths[column]);
            start as u32
        });
        if end + PADDING as u64 > data.len() as u64 {
            return Err(Error::malformed("the numbers are longer than their section"));
        }
        Ok(Self {
            data,
            layout,
            record_len: record_len as u8,
            field_offsets,
            field_masks: field_widths.map(mask),
            column_starts,
            column_masks: column_widths.map(mask),
            heap_start: end as usize,
        })
    }

    #[doc(hidden)]
    pub fn pack(records: &[[u64; F]], columns: [Values<'_>; C], heap: &[u8]) -> Result<Self> {
        let mut bits: [u64; F] = std::array::from_fn(|field| u64::from(field == 0));
        for record in records {
            bits = std::array::from_fn(|field| bits[field] | record[field]);
        }
        let layout = Layout {
            records: records.len() as u32,
            field_widths: bits.map(width),
            column_lens: columns.map(|values| values.len() as u32),
            column_widths: columns.map(|values| width(values.bits() | 1)),
        };
        let field_widths = layout.field_widths.map(usize::from);
        let record_len: usize = field_widths.iter().sum();
        let column_size =
            |column: usize| columns[column].len() * usize::from(layout.column_widths[column]);
        let heap_start = records.len() * record_len + (0..C).map(column_size).sum::<usize>();
        let size = heap_start + heap.len() + PADDING;
        limits::check("bytes in a block", size as u64, limits::BLOCK_BYTES)?;

        // Each store is eight bytes wide. The next overwrites its excess, which is zeros.
        let (mut data, mut at) = (vec![0; size], 0);
        for record in records {
            let (window, mut offset) = (&mut data[at..at + WINDOW], 0);
            for (value, width) in record.iter().zip(field_widths) {
                window[offset & MAX_RECORD..][..8].copy_from_slice(&value.to_le_bytes());
                offset += width;
            }
            at += record_len;
        }
        for (values, width) in columns.into_iter().zip(layout.column_widths) {
            let mut put = |value: u64| {
                data[at..at + 8].copy_from_slice(&value.to_le_bytes());
                at += usize::from(width);
            };
            match values {
                Values::U32(values) => values.iter().for_each(|&value| put(value.into())),
                Values::U64(values) => values.iter().for_each(|&value| put(value)),
            }
        }
        data[heap_start..][..heap.len()].copy_from_slice(heap);
        Self::new(layout, data.into())
    }

    pub fn layout(&self) -> &Layout<F, C> {
        &self.layout
    }

    pub fn data(&self) -> &[u8] {
        &self.data
    }

    #[inline(always)]
    pub(super) fn record(&self, index: u32) -> Record<'_, F, C> {
        let at = index as usize * usize::from(self.record_len);
        Record { sheet: self, window: self.data[at..at + WINDOW].try_into().expect("a window") }
    }

    /// Every record, in order.
    #[inline(always)]
    pub(super) fn records(&self) -> impl Iterator<Item = Record<'_, F, C>> {
        let (mut rest, len) = (&self.data[..], usize::from(self.record_len) & MAX_RECORD);
        (0..self.layout.records).map(move |_| {
            let window = rest.first_chunk().expect("a window");
            rest = &rest[len..];
            Record { sheet: self, window }
        })
    }

    /// The values of a column from `start` up to `end`.
    #[inline(always)]
    pub(super) fn run(&self, column: usize, start: u32, end: u32) -> Run<'_> {
        let width = self.layout.column_widths[column];
        let at = |row: u32| self.column_starts[column] as usize + row as usize * usize::from(width);
        let bytes = &self.data[at(start)..at(end) + Run::SPARE];
        Run { bytes, step: width.wrapping_sub(1), mask: self.column_masks[column] }
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> Run<'_> {
        self.run(column, 0, self.layout.column_lens[column])
    }

    #[inline]
    pub(super) fn get(&self, column: usize, row: u32) -> u64 {
        self.run(column, row, row + 1).next().expect("one value")
    }

    #[inline]
    pub(super) fn heap(&self) -> &[u8] {
        &self.data[self.heap_start..self.data.len() - PADDING]
    }
}

/// Whether `offsets` rise from 0 to `end`.
#[inline]
pub(super) fn divide(mut offsets: impl Iterator<Item = u64>, end: u64) -> bool {
    let rise = |last, offset| (last <= offset).then_some(offset);
    offsets.next() == Some(0) && offsets.try_fold(0, rise) == Some(end)
}

fn mask(width: u8) -> u64 {
    u64::MAX.checked_shr(64 - 8 * u32::from(width)).unwrap_or(0)
}

fn width(bits: u64) -> u8 {
    (64 - bits.leading_zeros()).div_ceil(8) as u8
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a, const F: usize, const C: usize> {
    sheet: &'a Sheet<F, C>,
    window: &'a [u8; WINDOW],
}

impl<const F: usize, const C: usize> Record<'_, F, C> {
    #[inline(always)]
    pub fn get(self, field: usize) -> u64 {
        let offset = if field == 0 { 0 } else { self.sheet.field_offsets[field] };
        self.load(offset) & self.sheet.field_masks[field]
    }

    /// The first field of this record and of the next.
    #[inline(always)]
    pub fn span(self) -> (u64, u64) {
        (self.get(0), self.load(self.sheet.record_len) & self.sheet.field_masks[0])
    }

    #[inline(always)]
    fn load(self, offset: u8) -> u64 {
        // The mask changes nothing, and shows the compiler that the load stays in the window.
        let bytes = &self.window[usize::from(offset) & MAX_RECORD..][..8];
        u64::from_le_bytes(bytes.try_into().expect("eight bytes"))
    }
}

/// Values of a column, with seven bytes to spare. So the bounds check of a load is also the test
/// for the end.
#[derive(Clone)]
pub(super) struct Run<'a> {
    bytes: &'a [u8],
    /// The width, less one.
    step: u8,
    mask: u64,
}

impl Run<'_> {
    const SPARE: usize = 7;

    #[inline(always)]
    fn width(&self) -> usize {
        usize::from(self.step & 7) + 1
    }
}

impl Iterator for Run<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        let word = *self.bytes.first_chunk::<8>()?;
        self.bytes = &self.bytes[self.width()..];
        Some(u64::from_le_bytes(word) & self.mask)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<u64> {
        let all = self.bytes.len() - Self::SPARE;
        self.bytes = &self.bytes[n.saturating_mul(self.width()).min(all)..];
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = ((self.bytes.len() - Self::SPARE) as u32 / self.width() as u32) as usize;
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Run<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u64> {
        let last = self.bytes.len().checked_sub(Self::SPARE + self.width())?;
        let value = Self { bytes: &self.bytes[last..], ..*self }.next();
        self.bytes = &self.bytes[..last + Self::SPARE];
        value
    }
}

impl Values<'_> {
    fn len(self) -> usize {
        match self {
            Self::U32(values) => values.len(),
            Self::U64(values) => values.len(),
        }
    }

    fn bits(self) -> u64 {
        match self {
            Self::U32(values) => values.iter().fold(0, |bits, value| bits | value).into(),
            Self::U64(values) => values.iter().fold(0, |bits, value| bits | value),
        }
    }
}
