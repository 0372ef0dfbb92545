//! The bytes of a block: an rkyv archive of a list of columns, each a vector of unsigned numbers.

use bytes::Bytes;
use rkyv::vec::ArchivedVec;
use rkyv::{Archive, Serialize, rancor};

use super::column_writer::Written;
use crate::error::{Error, Result};

/// What a column holds. Files store the number.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Shapes,
    Codes,
    Values,
    Pages,
    HighHalves,
    NativeIds,
    Locations,
    WideLiterals,
    StringEnds,
    Strings,
    SourceColumns,
    HighByteFlags,
    HighBytes,
}

pub(super) const ROLES: usize = Role::HighBytes as usize + 1;

/// The archive's own records follow every column, so a number can be read with a load this wide.
pub(super) const LOAD_BYTES: usize = 8;

/// Where one column is in its block. A column that is absent has no numbers.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub start: u32,
    pub len: u32,
    /// The bytes in each number: 1, 2, 4 or 8.
    pub width: u8,
}

impl Column {
    pub const ABSENT: Self = Self { start: 0, len: 0, width: 1 };

    /// Keeps one number of those in a wider load.
    #[inline(always)]
    fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * u32::from(self.width))
    }
}

#[derive(Clone)]
pub(super) struct Columns {
    pub data: Bytes,
    pub by_role: [Column; ROLES],
}

#[derive(Archive, Serialize)]
pub(super) enum Stored {
    U8(u8, Written<u8>),
    U16(u8, Written<u16>),
    U32(u8, Written<u32>),
    U64(u8, Written<u64>),
}

impl Columns {
    /// Shares `data`, unless that is misaligned.
    pub fn read(mut data: Bytes) -> Result<Self> {
        if !data.as_ptr().cast::<u64>().is_aligned() {
            data = aligned_copy(&data);
        }
        let invalid = || Error::malformed("the section is not a valid archive");
        let list = rkyv::api::low::access::<ArchivedVec<ArchivedStored>, rancor::Failure>(&data)
            .map_err(|_| invalid())?;
        let mut by_role = [Column::ABSENT; ROLES];
        for stored in list.iter() {
            let (role, column) = match stored {
                ArchivedStored::U8(role, numbers) => (role, locate(numbers, &data)),
                ArchivedStored::U16(role, numbers) => (role, locate(numbers, &data)),
                ArchivedStored::U32(role, numbers) => (role, locate(numbers, &data)),
                ArchivedStored::U64(role, numbers) => (role, locate(numbers, &data)),
            };
            *by_role.get_mut(usize::from(*role)).ok_or_else(invalid)? =
                column.ok_or_else(invalid)?;
        }
        Ok(Self { data, by_role })
    }

    /// The whole archive.
    #[inline(always)]
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    #[inline(always)]
    pub fn column(&self, role: Role) -> Column {
        self.by_role[role as usize]
    }

    #[inline(always)]
    pub fn bytes(&self, role: Role) -> &[u8] {
        let Column { start, len, width } = self.column(role);
        &self.data[start as usize..][..len as usize * usize::from(width)]
    }

    /// None past the end of the column.
    #[inline(always)]
    pub fn get(&self, role: Role, index: u32) -> Option<u64> {
        let column = self.column(role);
        if index >= column.len {
            return None;
        }
        let at = column.start as usize + index as usize * usize::from(column.width);
        let word = self.data[at..at + LOAD_BYTES].try_into().expect("eight bytes");
        Some(u64::from_le_bytes(word) & column.mask())
    }

    /// Faster than [`numbers`](Self::numbers), for a short `map`.
    #[inline(always)]
    pub fn map_into<T>(&self, role: Role, out: &mut Vec<T>, map: impl Fn(u64) -> T) {
        let bytes = self.bytes(role);
        match self.column(role).width {
            1 => out.extend(bytes.iter().map(|&it| map(it.into()))),
            2 => {
                out.extend(bytes.as_chunks().0.iter().map(|&it| map(u16::from_le_bytes(it).into())))
            }
            _ => out.extend(self.numbers(role).map(map)),
        }
    }

    pub fn numbers(&self, role: Role) -> impl Iterator<Item = u64> + Clone {
        (0..).map_while(move |index| self.get(role, index))
    }
}

/// A copy that starts at a multiple of eight.
pub(crate) fn aligned_copy(bytes: &[u8]) -> Bytes {
    let mut copy: Vec<u8> = Vec::with_capacity(bytes.len() + 8);
    let skipped = copy.as_ptr().addr().wrapping_neg() % 8;
    copy.resize(skipped, 0);
    copy.extend_from_slice(bytes);
    Bytes::from(copy).slice(skipped..)
}

fn locate<T>(numbers: &[T], data: &[u8]) -> Option<Column> {
    let start = numbers.as_ptr().addr().checked_sub(data.as_ptr().addr())?;
    let fits = start + size_of_val(numbers) + LOAD_BYTES <= data.len();
    let width = size_of::<T>() as u8;
    fits.then_some(Column { start: start as u32, len: numbers.len() as u32, width })
}
