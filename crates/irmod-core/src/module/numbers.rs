//! A list of numbers as one operand.

use std::fmt;

use crate::wire::{Reader, put_number};

/// A list of numbers, read in place from the bytes of one operand.
///
/// Each number takes as few bytes as the distance between the least and the greatest needs. A
/// signed one is in two's complement, and a float is its bits, as in a literal.
///
/// ```
/// use irmod_core::module::Numbers;
///
/// let mut bytes = Vec::new();
/// Numbers::pack([1000, 1001, 1003].into_iter(), &mut bytes);
/// assert_eq!(bytes.len(), 6);
/// assert_eq!(Vec::from_iter(Numbers::read(&bytes).unwrap().iter()), [1000, 1001, 1003]);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Numbers<'a> {
    /// What is added to each.
    base: u64,
    /// The bytes in each are 2 to the power of this.
    log_width: u8,
    offsets: &'a [u8],
}

impl<'a> Numbers<'a> {
    /// None unless the bytes are a list.
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let Some((&log_width, rest)) = bytes.split_first() else { return Some(Self::default()) };
        let mut reader = Reader(rest);
        let folded = reader.number().ok()?;
        let base = (folded >> 1) ^ (folded & 1).wrapping_neg();
        let is_whole = log_width <= 3 && reader.0.len().is_multiple_of(1 << log_width);
        is_whole.then_some(Self { base, log_width, offsets: reader.0 })
    }

    /// Appends the bytes for a list. Equal lists give equal bytes.
    #[inline]
    pub fn pack(numbers: impl Iterator<Item = u64> + Clone, out: &mut Vec<u8>) {
        let widen = |(least, most): (i64, i64), it: i64| (least.min(it), most.max(it));
        let (least, most) = numbers.clone().map(u64::cast_signed).fold((i64::MAX, i64::MIN), widen);
        if least > most {
            return;
        }
        let log_width = match most.abs_diff(least) {
            0..=0xff => 0,
            0x100..=0xffff => 1,
            0x1_0000..=0xffff_ffff => 2,
            _ => 3,
        };
        out.push(log_width);
        put_number(out, ((least << 1) ^ (least >> 63)).cast_unsigned());
        let offsets = numbers.map(|number| number.wrapping_sub(least.cast_unsigned()));
        match log_width {
            0 => out.extend(offsets.map(|it| it as u8)),
            1 => out.extend(offsets.flat_map(|it| (it as u16).to_le_bytes())),
            2 => out.extend(offsets.flat_map(|it| (it as u32).to_le_bytes())),
            _ => out.extend(offsets.flat_map(u64::to_le_bytes)),
        }
    }

    /// Plain bytes, as the list of their values.
    #[inline]
    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self { base: 0, log_width: 0, offsets: bytes }
    }

    /// How many numbers there are.
    #[inline]
    pub fn len(self) -> usize {
        self.offsets.len() >> self.log_width
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.offsets.is_empty()
    }

    /// The number at `index`.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u64> {
        let offset = if self.log_width == 0 {
            u64::from(*self.offsets.get(index)?)
        } else if self.log_width == 1 {
            u16::from_le_bytes(*self.offsets.as_chunks().0.get(index)?).into()
        } else if self.log_width == 2 {
            u32::from_le_bytes(*self.offsets.as_chunks().0.get(index)?).into()
        } else {
            u64::from_le_bytes(*self.offsets.as_chunks().0.get(index)?)
        };
        Some(self.base.wrapping_add(offset))
    }

    /// Fills `out` with the numbers from `start`, of which there are enough.
    #[inline]
    pub(crate) fn copy_to(self, start: usize, out: &mut [i64]) {
        if self.log_width == 0 {
            let (base, offsets) = (self.base.cast_signed(), &self.offsets[start..][..out.len()]);
            out.iter_mut().zip(offsets).for_each(|(it, &by)| *it = base.wrapping_add(by.into()));
        } else {
            out.iter_mut()
                .zip(start..)
                .for_each(|(it, at)| *it = self.get(at).unwrap_or_default().cast_signed());
        }
    }

    /// The numbers, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }
}

impl fmt::Debug for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
