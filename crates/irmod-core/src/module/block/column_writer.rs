//! Writing the [columns](super::columns) of a block.

use std::mem::MaybeUninit;

use rkyv::rancor::{self, Fallible};
use rkyv::ser::allocator::SubAllocator;
use rkyv::ser::{Allocator, Positional, Writer};
use rkyv::vec::{ArchivedVec, VecResolver};
use rkyv::{Archive, Archived, Place, Serialize};

use super::columns::{ArchivedStored, Column, Columns, LOAD_BYTES, ROLES, Role, Stored};
use crate::error::Result;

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
        let mut scratch = [MaybeUninit::uninit(); 256];
        let (out, scratch) = (Out(data), SubAllocator::new(&mut scratch));
        let Out(data) = rkyv::api::low::to_bytes_in_with_alloc::<_, _, rancor::Panic>(
            &List(&list),
            out,
            scratch,
        )
        .expect("a block is far smaller than rkyv's limit, and a Vec takes any write");
        Ok(Columns { data: data.into(), by_role })
    }
}

/// Archives as a `Vec<Stored>`.
struct List<'a>(&'a [Stored]);

impl Archive for List<'_> {
    type Archived = ArchivedVec<ArchivedStored>;
    type Resolver = VecResolver;

    fn resolve(&self, resolver: VecResolver, out: Place<Self::Archived>) {
        ArchivedVec::resolve_from_slice(self.0, resolver, out);
    }
}

impl<S: Fallible + Allocator + Writer + ?Sized> Serialize<S> for List<'_> {
    fn serialize(&self, serializer: &mut S) -> Result<VecResolver, S::Error> {
        ArchivedVec::serialize_from_slice(self.0, serializer)
    }
}

/// rkyv writes to a `Vec` only with a feature that brings one more crate.
struct Out(Vec<u8>);

impl Positional for Out {
    fn pos(&self) -> usize {
        self.0.len()
    }
}

impl<E> Writer<E> for Out {
    fn write(&mut self, bytes: &[u8]) -> Result<(), E> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

/// Archives as a `Vec<T>` whose numbers are in the buffer already, which spares copying them.
pub(super) struct Written<T>(Column, std::marker::PhantomData<T>);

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
