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
        let Some((least, most)) = least_and_most(numbers.clone()) else { return };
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

    /// The same list, if it is one of the usual kind that is quickest to read.
    #[inline(always)]
    pub(crate) fn as_narrow(self) -> Option<NarrowNumbers<'a>> {
        let base = u32::try_from(self.base).ok().filter(|&base| base <= u32::MAX - 0xff)?;
        (self.log_width == 0).then_some(NarrowNumbers { base, offsets: self.offsets })
    }

    /// The numbers, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }
}

/// As signed numbers. None if there are none.
#[inline(always)]
fn least_and_most(numbers: impl Iterator<Item = u64> + Clone) -> Option<(i64, i64)> {
    fn of<T: Ord + Copy + Into<i64>>(
        numbers: impl Iterator<Item = T> + Clone,
    ) -> Option<(i64, i64)> {
        let first = numbers.clone().next()?;
        let widen = |(least, most): (T, T), it: T| (least.min(it), most.max(it));
        let (least, most) = numbers.fold((first, first), widen);
        Some((least.into(), most.into()))
    }
    // For a narrow type the compiler knows the answer, and has vector instructions.
    match numbers.clone().all(|number| u32::try_from(number).is_ok()) {
        true => of(numbers.map(|number| number as u32)),
        false => of(numbers.map(u64::cast_signed)),
    }
}

/// Numbers of up to 32 bits that take a byte each.
#[derive(Clone, Copy)]
pub(crate) struct NarrowNumbers<'a> {
    base: u32,
    offsets: &'a [u8],
}

impl NarrowNumbers<'_> {
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = i64> {
        self.offsets.iter().map(move |&offset| i64::from(self.base + u32::from(offset)))
    }
}

impl fmt::Debug for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
