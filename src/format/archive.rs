//! Columns as an rkyv archive: the content of a block or a shard.

use bytes::Bytes;
use rkyv::rancor;
use rkyv::ser::writer::IoWriter;
use rkyv::util::AlignedVec;

use crate::error::{Error, Result};
use crate::module::Columns;

#[derive(rkyv::Archive, rkyv::Serialize)]
struct Stored<'a, const N: usize> {
    lens: [u32; N],
    #[rkyv(with = rkyv::with::AsVec)]
    data: &'a [u8],
    widths: [u8; N],
}

/// The number of bytes that [`write`] appends.
pub(super) fn len<const N: usize>(columns: &Columns<N>) -> usize {
    columns.data().len().next_multiple_of(align_of::<ArchivedStored<'_, N>>())
        + size_of::<ArchivedStored<'_, N>>()
}

pub(super) fn write<const N: usize>(columns: &Columns<N>, out: &mut Vec<u8>) {
    let stored = Stored { lens: columns.lens(), data: columns.data(), widths: columns.widths() };
    rkyv::api::high::to_bytes_in::<_, rancor::Panic>(&stored, IoWriter::new(out))
        .expect("a block is far smaller than rkyv's limit, and a Vec takes any write");
}

/// The columns share `bytes`, unless those are misaligned.
pub(super) fn read<const N: usize>(mut bytes: Bytes) -> Result<Columns<N>> {
    if !bytes.as_ptr().cast::<ArchivedStored<'_, N>>().is_aligned() {
        let mut aligned = AlignedVec::<8>::with_capacity(bytes.len());
        aligned.extend_from_slice(&bytes);
        bytes = Bytes::from_owner(aligned);
    }
    let stored = rkyv::access::<ArchivedStored<'_, N>, rancor::Failure>(&bytes)
        .map_err(|_| Error::malformed("the section is not a valid archive"))?;
    Columns::new(stored.lens.map(u32::from), stored.widths, bytes.slice_ref(&stored.data))
}
