//! The bytes of a block: an rkyv archive of a list of columns, each a vector of unsigned numbers.

use bytes::Bytes;
use rkyv::rancor::{self, Fallible};
use rkyv::util::AlignedVec;
use rkyv::vec::{ArchivedVec, VecResolver};
use rkyv::{Archive, Archived, Place, Serialize};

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
}

const ROLES: usize = Role::Strings as usize + 1;

/// The archive's own records follow every column, so a number can be read with a load this wide.
const LOAD_BYTES: usize = 8;

/// Where one column is in its block. A column that is absent has no numbers.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub start: u32,
    pub len: u32,
    /// The bytes in each number: 1, 2, 4 or 8.
    pub width: u8,
}

impl Column {
    const ABSENT: Self = Self { start: 0, len: 0, width: 1 };

    /// Keeps one number of those in a wider load.
    #[inline(always)]
    fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * u32::from(self.width))
    }
}

#[derive(Clone)]
pub(super) struct Columns {
    data: Bytes,
    by_role: [Column; ROLES],
}

#[derive(Archive, Serialize)]
enum Stored {
    U8(u8, Written<u8>),
    U16(u8, Written<u16>),
    U32(u8, Written<u32>),
    U64(u8, Written<u64>),
}

impl Columns {
    /// Shares `data`, unless that is misaligned.
    pub fn read(mut data: Bytes) -> Result<Self> {
        if !data.as_ptr().cast::<u64>().is_aligned() {
            let mut aligned = AlignedVec::<8>::with_capacity(data.len());
            aligned.extend_from_slice(&data);
            data = Bytes::from_owner(aligned);
        }
        let invalid = || Error::malformed("the section is not a valid archive");
        let list = rkyv::access::<ArchivedVec<ArchivedStored>, rancor::Failure>(&data)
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

fn locate<T>(numbers: &[T], data: &[u8]) -> Option<Column> {
    let start = numbers.as_ptr().addr().checked_sub(data.as_ptr().addr())?;
    let fits = start + size_of_val(numbers) + LOAD_BYTES <= data.len();
    let width = size_of::<T>() as u8;
    fits.then_some(Column { start: start as u32, len: numbers.len() as u32, width })
}

/// Lays columns end to end.
pub(super) struct ColumnWriter {
    data: Vec<u8>,
    by_role: [Column; ROLES],
}

impl ColumnWriter {
    /// `bytes` is a guess at the size of all columns.
    pub fn with_capacity(bytes: usize) -> Self {
        let records = ROLES * (size_of::<ArchivedStored>() + LOAD_BYTES);
        Self { data: Vec::with_capacity(bytes + records), by_role: [Column::ABSENT; ROLES] }
    }

    /// Adds a column in the least width that holds `bits`, which has every bit of any of its numbers.
    #[inline]
    pub fn add(&mut self, role: Role, bits: u64, numbers: impl ExactSizeIterator<Item = u64>) {
        let len = numbers.len();
        match bits {
            _ if len == 0 => {}
            0..=0xff => self.fill(role, len, numbers.map(|it| [it as u8])),
            0x100..=0xffff => self.fill(role, len, numbers.map(|it| (it as u16).to_le_bytes())),
            0x1_0000..=0xffff_ffff => {
                self.fill(role, len, numbers.map(|it| (it as u32).to_le_bytes()))
            }
            _ => self.fill(role, len, numbers.map(u64::to_le_bytes)),
        }
    }

    pub fn add_bytes(&mut self, role: Role, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.start(role, bytes.len(), 1);
            self.data.extend_from_slice(bytes);
        }
    }

    #[inline]
    fn fill<const N: usize>(
        &mut self,
        role: Role,
        len: usize,
        numbers: impl Iterator<Item = [u8; N]>,
    ) {
        let start = self.start(role, len, N);
        self.data.resize(start + N * len, 0);
        for (place, number) in self.data[start..].as_chunks_mut().0.iter_mut().zip(numbers) {
            *place = number;
        }
    }

    fn start(&mut self, role: Role, len: usize, width: usize) -> usize {
        let start = self.data.len().next_multiple_of(width);
        self.data.resize(start, 0);
        self.by_role[role as usize] =
            Column { start: start as u32, len: len as u32, width: width as u8 };
        start
    }

    pub fn finish(self) -> Result<Columns> {
        let Self { data, by_role } = self;
        let records = (ROLES * size_of::<ArchivedStored>() + 2 * LOAD_BYTES) as u64;
        super::check_size(data.len() as u64 + records)?;
        let mut list = Vec::with_capacity(ROLES);
        for (role, column) in (0..).zip(by_role).filter(|(_, column)| column.len > 0) {
            list.push(match column.width {
                1 => Stored::U8(role, Written::new(column)),
                2 => Stored::U16(role, Written::new(column)),
                4 => Stored::U32(role, Written::new(column)),
                _ => Stored::U64(role, Written::new(column)),
            });
        }
        let data = rkyv::api::high::to_bytes_in::<_, rancor::Panic>(&list, data)
            .expect("a block is far smaller than rkyv's limit, and a Vec takes any write");
        Ok(Columns { data: data.into(), by_role })
    }
}

/// Archives as a `Vec<T>` whose numbers are in the buffer already, which spares copying them.
struct Written<T>(Column, std::marker::PhantomData<T>);

impl<T> Written<T> {
    fn new(column: Column) -> Self {
        Self(column, std::marker::PhantomData)
    }
}

impl<T: Archive> Archive for Written<T> {
    type Archived = ArchivedVec<Archived<T>>;
    type Resolver = ();

    fn resolve(&self, (): (), out: Place<Self::Archived>) {
        let Column { start, len, .. } = self.0;
        ArchivedVec::resolve_from_len(len as usize, VecResolver::from_pos(start as usize), out);
    }
}

impl<T: Archive, S: Fallible + ?Sized> Serialize<S> for Written<T> {
    fn serialize(&self, _: &mut S) -> Result<(), S::Error> {
        Ok(())
    }
}
