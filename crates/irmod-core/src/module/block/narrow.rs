//! Values of one byte, for a block in which few need a second, as in a VM's bytecode.
//!
//! A bit for each value says whether it has a high byte, and those bytes are in a column of their own.
//! A reader puts the two together again, so that every walk has one width to deal with.

use super::Stored;
use super::column_writer::ColumnWriter;
use super::columns::{Columns, Role};

/// About what the two more columns cost.
const OVERHEAD_BYTES: usize = 32;

const FLAGS_PER_WORD: usize = 64;

/// The high bytes of some values, and which values have them.
pub(super) struct HighBytes {
    flags: Vec<u8>,
    bytes: Vec<u8>,
}

impl HighBytes {
    /// For values of two bytes. None unless this saves a quarter of their size.
    pub fn of(values: &[u32]) -> Option<Self> {
        let count: u32 = values.iter().map(|&value| u32::from(value > 0xff)).sum();
        if values.len() / 8 + count as usize + OVERHEAD_BYTES > values.len() / 2 {
            return None;
        }
        let flags: Vec<_> = values.chunks(FLAGS_PER_WORD).map(flags_of).collect();
        let mut bytes = Vec::with_capacity(count as usize);
        for (run, &word) in values.chunks(FLAGS_PER_WORD).zip(&flags) {
            bytes.extend(set_bits(word).map(|bit| (run[bit] >> 8) as u8));
        }
        let mut flags: Vec<_> = flags.into_iter().flat_map(u64::to_le_bytes).collect();
        flags.truncate(values.len().div_ceil(8));
        Some(Self { flags, bytes })
    }

    pub fn write(&self, columns: &mut ColumnWriter) {
        if !self.bytes.is_empty() {
            columns.add_bytes(Role::HighByteFlags, &self.flags);
            columns.add_bytes(Role::HighBytes, &self.bytes);
        }
    }
}

/// The values of a block that has them in one byte. None unless each flag has a value and a byte.
pub(super) fn widen(columns: &Columns) -> Option<Box<[Stored]>> {
    let low_bytes = columns.bytes(Role::Values).iter();
    let mut values: Box<[_]> = low_bytes.map(|&low| u16::from(low).to_le_bytes()).collect();
    let mut high_bytes = columns.bytes(Role::HighBytes).iter();
    let (words, rest) = columns.bytes(Role::HighByteFlags).as_chunks();
    let mut last_word = [0; 8];
    last_word[..rest.len()].copy_from_slice(rest);
    for (index, &word) in words.iter().chain([&last_word]).enumerate() {
        for bit in set_bits(u64::from_le_bytes(word)) {
            values.get_mut(FLAGS_PER_WORD * index + bit)?[1] = *high_bytes.next()?;
        }
    }
    high_bytes.next().is_none().then_some(values)
}

/// A bit for each of up to 64 values that has a high byte.
fn flags_of(values: &[u32]) -> u64 {
    /// Multiplying by this gathers the low bit of each of eight bytes in the top one.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; FLAGS_PER_WORD];
    flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag = u8::from(value > 0xff));
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56;
    flags.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | gathered(eight))
}

/// The positions of the bits that are set, from the lowest.
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
