//! Unsigned numbers, each as narrow as the largest of its kind allows.
//!
//! A sheet is records of `F` fields, then `C` columns, then a heap of bytes, then padding that lets
//! any number be read with one load and a mask. A root with the sizes ends it.

use crate::error::{Error, Result};
use crate::module::check_block_size;
use crate::wire::Reader;

const MAX_RECORD: usize = 31;
const PADDING: usize = 40;

/// A section is at most this much longer than its sheet's numbers and heap.
pub(super) const MAX_OVERHEAD: u64 = 64;

pub(super) struct Sheet<'a, const F: usize, const C: usize> {
    data: &'a [u8],
    pub records: usize,
    record_len: usize,
    fields: [Place; F],
    columns: [Place; C],
    pub column_lens: [usize; C],
    pub heap: &'a [u8],
}

/// Where the first of some numbers is, and their width in bytes.
#[derive(Clone, Copy)]
struct Place {
    start: usize,
    width: usize,
    mask: u64,
}

fn root_len(fields: usize, columns: usize) -> usize {
    (12 + 4 * columns + fields + columns).next_multiple_of(4)
}

impl<'a, const F: usize, const C: usize> Sheet<'a, F, C> {
    pub fn read(section: &'a [u8]) -> Result<Self> {
        let invalid = || Error::malformed("the section is not a valid archive");
        let root_at = section.len().checked_sub(root_len(F, C)).ok_or_else(invalid)?;
        let mut root = Reader(&section[root_at..]);
        let distance = i32::from_le_bytes(root.array()?);
        let mut count = || root.array().map(|bytes| u32::from_le_bytes(bytes) as usize);
        let (data_len, records) = (count()?, count()?);
        let mut column_lens = [0; C];
        for len in &mut column_lens {
            *len = count()?;
        }
        let (field_widths, column_widths): ([u8; F], [u8; C]) = (root.array()?, root.array()?);
        let data_at = root_at.checked_add_signed(distance as isize).ok_or_else(invalid)?;
        let data = section[..root_at].get(data_at..).and_then(|rest| rest.get(..data_len));
        let data = data.ok_or_else(invalid)?;

        let record_len: usize = field_widths.iter().map(|&width| usize::from(width)).sum();
        // Nothing that is counted can take no bytes, or a tiny file could be slow.
        if !(1..=MAX_RECORD).contains(&record_len)
            || field_widths.iter().any(|&width| width > 8)
            || column_widths.iter().any(|width| !(1..=8).contains(width))
        {
            return Err(Error::malformed("a number has an impossible width"));
        }
        let mut end = 0;
        let fields = field_widths.map(|width| Place::next(&mut end, width, 1));
        end = records as u64 * record_len as u64;
        let columns =
            std::array::from_fn(|at| Place::next(&mut end, column_widths[at], column_lens[at]));
        if end + PADDING as u64 > data.len() as u64 {
            return Err(Error::malformed("the numbers are longer than their section"));
        }
        let heap = &data[end as usize..data.len() - PADDING];
        Ok(Self { data, records, record_len, fields, columns, column_lens, heap })
    }

    /// `record` is one of the sheet's.
    #[inline]
    pub fn field(&self, record: usize, field: usize) -> u64 {
        let Place { start, mask, .. } = self.fields[field];
        self.load(start + record * self.record_len) & mask
    }

    /// None past the end of the column.
    #[inline]
    pub fn get(&self, column: usize, index: u64) -> Option<u64> {
        let Place { start, width, mask } = self.columns[column];
        let is_there = index < self.column_lens[column] as u64;
        is_there.then(|| self.load(start + index as usize * width) & mask)
    }

    /// None unless the heap has these bytes.
    pub fn in_heap(&self, start: u64, end: u64) -> Option<&'a [u8]> {
        self.heap.get(start.try_into().ok()?..end.try_into().ok()?)
    }

    #[inline]
    fn load(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.data[at..at + 8].try_into().expect("eight bytes"))
    }
}

impl Place {
    /// That of `count` numbers at `end`, which moves past them.
    fn next(end: &mut u64, width: u8, count: usize) -> Self {
        let start = *end as usize;
        *end += u64::from(width) * count as u64;
        let mask = u64::MAX.checked_shr(64 - 8 * u32::from(width)).unwrap_or(0);
        Self { start, width: width.into(), mask }
    }
}

/// A section as pieces, since strings that a block shares can make it far larger than that block.
pub(super) struct Written<'a> {
    numbers: Vec<u8>,
    heap: Vec<&'a [u8]>,
    /// With the padding before it.
    root: Vec<u8>,
}

impl Written<'_> {
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> + Clone {
        [&self.numbers[..]].into_iter().chain(self.heap.iter().copied()).chain([&self.root[..]])
    }
}

/// The section that holds these numbers.
pub(super) fn write<'a, const F: usize, const C: usize>(
    records: &[[u64; F]],
    columns: [&[u64]; C],
    heap: Vec<&'a [u8]>,
) -> Result<Written<'a>> {
    let width = |bits: u64| (64 - bits.leading_zeros()).div_ceil(8) as usize;
    let mut bits: [u64; F] = std::array::from_fn(|field| u64::from(field == 0));
    for record in records {
        bits = std::array::from_fn(|field| bits[field] | record[field]);
    }
    let field_widths = bits.map(width);
    let column_widths = columns.map(|column| width(column.iter().fold(1, |all, it| all | it)));
    let column_bytes: usize = (0..C).map(|at| columns[at].len() * column_widths[at]).sum();
    let heap_start = records.len() * field_widths.iter().sum::<usize>() + column_bytes;
    let heap_len: u64 = heap.iter().map(|piece| piece.len() as u64).sum();
    let data_len = (heap_start + PADDING) as u64 + heap_len;
    check_block_size(data_len)?;

    // Each store is eight bytes wide. The next overwrites its excess, which is zeros.
    let mut numbers = vec![0; heap_start + 8];
    let mut at = 0;
    let mut put = |number: u64, width: usize| {
        numbers[at..at + 8].copy_from_slice(&number.to_le_bytes());
        at += width;
    };
    for record in records {
        record.iter().zip(field_widths).for_each(|(&number, width)| put(number, width));
    }
    for (column, width) in columns.into_iter().zip(column_widths) {
        column.iter().for_each(|&number| put(number, width));
    }
    numbers.truncate(heap_start);

    let data_len = data_len as usize;
    let root_at = data_len.next_multiple_of(4);
    let padding = PADDING + root_at - data_len;
    let mut root = vec![0; padding];
    root.extend((root_at as u32).wrapping_neg().to_le_bytes());
    for count in [data_len, records.len()].into_iter().chain(columns.map(<[u64]>::len)) {
        root.extend((count as u32).to_le_bytes());
    }
    root.extend(field_widths.into_iter().chain(column_widths).map(|width| width as u8));
    root.resize(padding + root_len(F, C), 0);
    Ok(Written { numbers, heap, root })
}
