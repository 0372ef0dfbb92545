//! A sheet of numbers as an rkyv archive: the content of a block or a shard.

use bytes::Bytes;
use rkyv::rancor;
use rkyv::ser::writer::IoWriter;
use rkyv::util::AlignedVec;

use crate::error::{Error, Result};
use crate::module::{Layout, Sheet};

#[derive(rkyv::Archive, rkyv::Serialize)]
struct Stored<'a, const F: usize, const C: usize> {
    #[rkyv(with = rkyv::with::AsVec)]
    data: &'a [u8],
    records: u32,
    column_lens: [u32; C],
    field_widths: [u8; F],
    column_widths: [u8; C],
}

/// An archive is at most this much longer than its sheet's data.
pub(super) const MAX_OVERHEAD: u64 = 64;

/// The number of bytes that [`write()`] appends.
pub(super) fn len<const F: usize, const C: usize>(sheet: &Sheet<F, C>) -> usize {
    sheet.data().len().next_multiple_of(align_of::<ArchivedStored<'_, F, C>>())
        + size_of::<ArchivedStored<'_, F, C>>()
}

#[doc(hidden)]
pub fn write<const F: usize, const C: usize>(sheet: &Sheet<F, C>, out: &mut Vec<u8>) {
    let Layout { records, field_widths, column_lens, column_widths } = *sheet.layout();
    let stored = Stored { data: sheet.data(), records, column_lens, field_widths, column_widths };
    rkyv::api::high::to_bytes_in::<_, rancor::Panic>(&stored, IoWriter::new(out))
        .expect("a block is far smaller than rkyv's limit, and a Vec takes any write");
}

/// The sheet shares `bytes`, unless those are misaligned.
#[doc(hidden)]
pub fn read<const F: usize, const C: usize>(mut bytes: Bytes) -> Result<Sheet<F, C>> {
    if !bytes.as_ptr().cast::<ArchivedStored<'_, F, C>>().is_aligned() {
        let mut aligned = AlignedVec::<8>::with_capacity(bytes.len());
        aligned.extend_from_slice(&bytes);
        bytes = Bytes::from_owner(aligned);
    }
    let stored = rkyv::access::<ArchivedStored<'_, F, C>, rancor::Failure>(&bytes)
        .map_err(|_| Error::malformed("the section is not a valid archive"))?;
    let layout = Layout {
        records: stored.records.into(),
        field_widths: stored.field_widths,
        column_lens: stored.column_lens.map(u32::from),
        column_widths: stored.column_widths,
    };
    Sheet::new(layout, bytes.slice_ref(&stored.data))
}
