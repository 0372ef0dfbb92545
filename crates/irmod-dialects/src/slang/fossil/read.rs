//! Finding the instruction table in an IR blob.

use irmod_core::{Error, Result};

use super::SERIALIZATION_VERSION;
use super::{Array, MAGIC, MODULE_VERSION, ROOT_COMPILER, ROOT_MODULE, ROOT_POINTER};

/// An IR blob's content, in place. The arrays are within bounds, and are not checked further.
pub(in super::super) struct Ir<'a> {
    blob: Blob<'a>,
    pub compiler: Option<&'a str>,
    pub name: Option<&'a str>,
    pub version: u64,
    /// Each instruction's stable ID and operand count.
    pub headers: &'a [[u8; 8]],
    pub child_counts: &'a [[u8; 8]],
    pub locations: &'a [[u8; 4]],
    /// Each instruction's type and then its operands.
    pub references: &'a [[u8; 8]],
    pub string_lengths: &'a [[u8; 8]],
    pub string_bytes: &'a [u8],
    pub literals: &'a [[u8; 8]],
}

#[derive(Clone, Copy)]
struct Blob<'a> {
    bytes: &'a [u8],
    /// Where the blob is in the file.
    offset: usize,
}

impl<'a> Ir<'a> {
    pub fn read(bytes: &'a [u8], offset: usize) -> Result<Self> {
        let blob = Blob { bytes, offset };
        if !bytes.starts_with(MAGIC) {
            return Err(blob.error(0, "the IR is not in the fossil encoding"));
        }
        let root = blob.follow_required(ROOT_POINTER)?;
        let serialization = u64::from_le_bytes(blob.get(root)?);
        if serialization != SERIALIZATION_VERSION {
            return Err(Error::unsupported(format_args!(
                "the IR has serialization version {serialization}, and irmod reads only \
                 {SERIALIZATION_VERSION}"
            ))
            .at_offset(offset + root));
        }
        let module = blob.follow_required(root + ROOT_MODULE)?;
        let array = |array: Array| blob.array(module + array.field(), array.stride());
        Ok(Self {
            blob,
            compiler: blob.string(root + ROOT_COMPILER)?,
            name: blob.string(module)?,
            version: u64::from_le_bytes(blob.get(module + MODULE_VERSION)?),
            headers: array(Array::Headers)?.as_chunks().0,
            child_counts: array(Array::ChildCounts)?.as_chunks().0,
            locations: array(Array::Locations)?.as_chunks().0,
            references: array(Array::References)?.as_chunks().0,
            string_lengths: array(Array::StringLengths)?.as_chunks().0,
            string_bytes: array(Array::StringBytes)?,
            literals: array(Array::Literals)?.as_chunks().0,
        })
    }

    /// An instruction's stable ID and operand count.
    #[inline]
    pub fn header(&self, position: usize) -> (u32, usize) {
        let header = u64::from_le_bytes(self.headers[position]);
        (header as u32, (header >> 32) as usize)
    }

    #[inline]
    pub fn location(&self, position: usize) -> Result<Option<u32>> {
        let target = self.blob.follow(self.blob.position_of(&self.locations[position]))?;
        target.map(|at| self.blob.get(at).map(u32::from_le_bytes)).transpose()
    }

    /// An error about `element`, which lies in one of the arrays. An empty one stands for the blob.
    #[cold]
    pub fn error(&self, element: &[u8], cause: &str) -> Error {
        self.locate(element, Error::malformed(cause))
    }

    /// Gives an error the place of `element`.
    pub fn locate(&self, element: &[u8], error: Error) -> Error {
        let at = if element.is_empty() { 0 } else { self.blob.position_of(element) };
        error.at_offset(self.blob.offset + at)
    }
}

impl<'a> Blob<'a> {
    #[inline]
    fn position_of(self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.bytes.as_ptr().addr()
    }

    #[inline]
    fn get<const N: usize>(self, at: usize) -> Result<[u8; N]> {
        let bytes = self.bytes.get(at..).and_then(<[u8]>::first_chunk);
        bytes.copied().ok_or_else(|| self.error(at.min(self.bytes.len()), "the IR ends too early"))
    }

    #[inline]
    fn follow(self, at: usize) -> Result<Option<usize>> {
        let distance = i32::from_le_bytes(self.get(at)?);
        match at.checked_add_signed(distance as isize) {
            _ if distance == 0 => Ok(None),
            Some(target) if (4..=self.bytes.len()).contains(&target) => Ok(Some(target)),
            _ => Err(self.error(at, "a pointer leads out of the IR")),
        }
    }

    fn follow_required(self, at: usize) -> Result<usize> {
        self.follow(at)?.ok_or_else(|| self.error(at, "a pointer is null"))
    }

    fn array(self, pointer: usize, stride: usize) -> Result<&'a [u8]> {
        let Some(start) = self.follow(pointer)? else { return Ok(&[]) };
        let len = (u32::from_le_bytes(self.get(start - 4)?) as usize).saturating_mul(stride);
        let array = self.bytes[start..].get(..len);
        array.ok_or_else(|| self.error(start - 4, "an array is longer than the IR"))
    }

    fn string(self, pointer: usize) -> Result<Option<&'a str>> {
        let text = str::from_utf8(self.array(pointer, 1)?);
        let text = text.map_err(|_| self.error(pointer, "a name is not UTF-8"))?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    #[cold]
    fn error(self, at: usize, cause: &str) -> Error {
        Error::malformed(cause).at_offset(self.offset + at)
    }
}
