//! Numbers and strings of variable length: unsigned LEB128, and a length before the bytes.

use std::ffi::CStr;

use crate::error::{Error, Result};

#[inline]
pub fn put_number(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// The wrapping step from `base` to `value`, folded so that short steps either way are small.
#[inline]
pub fn step(base: u32, value: u32) -> u32 {
    let step = value.wrapping_sub(base) as i32;
    ((step << 1) ^ (step >> 31)) as u32
}

/// The inverse of [`step`].
#[inline]
pub(crate) fn take_step(base: u32, step: u32) -> u32 {
    base.wrapping_add((step >> 1) ^ (step & 1).wrapping_neg())
}

/// Like `step`, for 64 bits.
pub fn long_step(base: u64, value: u64) -> u64 {
    let step = value.wrapping_sub(base) as i64;
    ((step << 1) ^ (step >> 63)) as u64
}

/// The inverse of [`long_step`].
pub fn take_long_step(base: u64, step: u64) -> u64 {
    base.wrapping_add((step >> 1) ^ (step & 1).wrapping_neg())
}

#[derive(Clone, Copy, Default)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        match self.0.split_first() {
            Some((&byte, rest)) if byte < 0x80 => {
                self.0 = rest;
                Ok(byte.into())
            }
            _ => self.long_number(),
        }
    }

    fn long_number(&mut self) -> Result<u64> {
        let mut value = 0;
        for (index, &byte) in self.0.iter().enumerate() {
            if index == 9 && byte > 1 {
                return Err(too_large());
            }
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return Ok(value);
            }
        }
        Err(ends_early())
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32> {
        self.number()?.try_into().map_err(|_| too_large())
    }

    /// The length of a list whose items follow, so that it is safe to allocate for.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        if count <= self.0.len() as u64 { Ok(count as usize) } else { Err(ends_early()) }
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(ends_early)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("N bytes"))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    /// The bytes before the next zero, which is consumed too.
    pub fn terminated(&mut self) -> Result<&'a [u8]> {
        let bytes = CStr::from_bytes_until_nul(self.0).map_err(|_| ends_early())?.to_bytes();
        self.0 = &self.0[bytes.len() + 1..];
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Error::malformed("a name is not UTF-8"))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            len => Err(Error::malformed(format_args!("{len} bytes are left over in a section"))),
        }
    }
}

fn ends_early() -> Error {
    Error::malformed("a section ends too early")
}

fn too_large() -> Error {
    Error::malformed("a number is too large")
}
