//! Columns of unsigned numbers, each as narrow as its largest value allows, over one buffer.
//!
//! The buffer holds the columns in order, then a heap of bytes, then padding that lets any value
//! be read with one eight-byte load and a mask.

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::limits;

const PADDING: usize = 8;

/// A column of zeros takes no bytes, up to this length. A longer one could make a tiny file slow.
const FREE_ROWS: usize = 4096;

#[derive(Clone)]
pub(crate) struct Columns<const N: usize> {
    data: Bytes,
    columns: [Column; N],
    heap_start: usize,
}

#[derive(Clone, Copy, Default)]
struct Column {
    mask: u64,
    start: u32,
    len: u32,
    width: u32,
}

/// The values that go into one column.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    U32(&'a [u32]),
    U64(&'a [u64]),
}

/// Calls a function with a width from 1 to 8 as a constant, so that its loop can be vectorised.
macro_rules! with_width {
    ($width:expr, $function:ident $arguments:tt) => {
        match $width {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            4 => $function::<4> $arguments,
            5 => $function::<5> $arguments,
            6 => $function::<6> $arguments,
            7 => $function::<7> $arguments,
            _ => $function::<8> $arguments,
        }
    };
}

impl<const N: usize> Columns<N> {
    /// Lays columns of these lengths and widths over `data`, if they fit it.
    pub fn new(lens: [u32; N], widths: [u8; N], data: Bytes) -> Result<Self> {
        limits::check("bytes in a block", data.len() as u64, limits::BLOCK_BYTES)?;
        let mut columns = [Column::default(); N];
        let mut end = 0;
        for ((column, len), width) in columns.iter_mut().zip(lens).zip(widths.map(u32::from)) {
            if width > 8 || (width == 0 && len as usize > FREE_ROWS) {
                return Err(Error::malformed(format_args!("a column has a width of {width}")));
            }
            let mask = u64::MAX.checked_shr(64 - 8 * width).unwrap_or(0);
            *column = Column { mask, start: end as u32, len, width };
            end += u64::from(len) * u64::from(width);
        }
        if end + PADDING as u64 > data.len() as u64 {
            return Err(Error::malformed("the columns are longer than their block"));
        }
        Ok(Self { data, columns, heap_start: end as usize })
    }

    pub(super) fn pack(columns: [Values<'_>; N], heap: &[u8]) -> Result<Self> {
        let widths = columns.map(Values::width);
        let sizes: [usize; N] = std::array::from_fn(|i| columns[i].len() * widths[i] as usize);
        let size = sizes.iter().sum::<usize>() + heap.len() + PADDING;
        limits::check("bytes in a block", size as u64, limits::BLOCK_BYTES)?;
        let mut data = vec![0; size];
        let mut rest = data.as_mut_slice();
        for ((values, width), size) in columns.into_iter().zip(widths).zip(sizes) {
            let out;
            (out, rest) = rest.split_at_mut(size);
            match values {
                Values::U32(values) => with_width!(width, narrow(values, out)),
                Values::U64(values) => with_width!(width, narrow(values, out)),
            }
        }
        rest[..heap.len()].copy_from_slice(heap);
        Self::new(columns.map(|values| values.len() as u32), widths, data.into())
    }

    pub fn lens(&self) -> [u32; N] {
        self.columns.map(|column| column.len)
    }

    pub fn widths(&self) -> [u8; N] {
        self.columns.map(|column| column.width as u8)
    }

    pub fn data(&self) -> &[u8] {
        &self.data
    }

    #[inline]
    pub(super) fn len(&self, column: usize) -> u32 {
        self.columns[column].len
    }

    #[inline(always)]
    pub(super) fn get(&self, column: usize, row: u32) -> u64 {
        let column = &self.columns[column];
        let at = column.start as usize + row as usize * column.width as usize;
        let word = self.data[at..at + 8].try_into().expect("eight bytes");
        u64::from_le_bytes(word) & column.mask
    }

    /// The bytes of the heap between two neighbouring offsets of a column.
    #[inline]
    pub(super) fn slice(&self, offsets: usize, row: u32) -> &[u8] {
        &self.heap()[self.get(offsets, row) as usize..self.get(offsets, row + 1) as usize]
    }

    #[inline]
    pub(super) fn heap(&self) -> &[u8] {
        &self.data[self.heap_start..self.data.len() - PADDING]
    }

    /// Whether `test` holds for every value of a column, in order.
    #[inline]
    pub(super) fn all(&self, column: usize, mut test: impl FnMut(u64) -> bool) -> bool {
        let Column { start, len, width, .. } = self.columns[column];
        let bytes = &self.data[start as usize..][..len as usize * width as usize];
        match width {
            0 => (0..len).all(|_| test(0)),
            _ => with_width!(width, all(bytes, test)),
        }
    }

    /// Whether no value of a column is above `limit`.
    pub(super) fn at_most(&self, column: usize, limit: u64) -> bool {
        self.columns[column].mask <= limit || self.all(column, |value| value <= limit)
    }

    /// Whether a column holds offsets that rise from 0 to `end`.
    pub(super) fn divides(&self, column: usize, end: u64) -> bool {
        let mut previous = 0;
        self.len(column) > 0
            && self.get(column, 0) == 0
            && self.all(column, |offset| std::mem::replace(&mut previous, offset) <= offset)
            && previous == end
    }
}

impl Values<'_> {
    fn len(self) -> usize {
        match self {
            Self::U32(values) => values.len(),
            Self::U64(values) => values.len(),
        }
    }

    fn width(self) -> u8 {
        let bits = match self {
            Self::U32(values) => values.iter().fold(0, |bits, value| bits | value).into(),
            Self::U64(values) => values.iter().fold(0, |bits, value| bits | value),
        };
        let bits: u64 = bits | u64::from(self.len() > FREE_ROWS);
        (64 - bits.leading_zeros()).div_ceil(8) as u8
    }
}

fn narrow<const WIDTH: usize>(values: &[impl Copy + Into<u64>], out: &mut [u8]) {
    for (out, &value) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
        out.copy_from_slice(&value.into().to_le_bytes()[..WIDTH]);
    }
}

#[inline]
fn all<const WIDTH: usize>(bytes: &[u8], mut test: impl FnMut(u64) -> bool) -> bool {
    // No early exit: the answer is nearly always yes, and a branch would slow that case.
    bytes.as_chunks::<WIDTH>().0.iter().fold(true, |passed, value| {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(value);
        passed & test(u64::from_le_bytes(word))
    })
}
