//! Reading the head of a file, and through it the sections, each checked against its hash.

use bytes::Bytes;

use super::layout::{self, ALIGNMENT, FileHeader, HASH_BYTES, SectionEntry};
use crate::error::{Error, Place, Result};
use crate::format::layout::{check_end, damaged, misfit_table, truncated};
use crate::format::{Storage, compress};
use crate::limits;
use crate::module::Digest;

/// A file whose head is sound, and whose sections fill it exactly.
pub(super) struct Sections {
    storage: Storage,
    head: Bytes,
    root: Digest,
    count: usize,
    in_head: usize,
}

impl Sections {
    pub fn open(storage: Storage, start: &[u8]) -> Result<Self> {
        let file_len = storage.len();
        let header = FileHeader::from_bytes(start);
        let [count, in_head, head_len] =
            [header.section_count, header.head_section_count, header.head_len].map(u64::from);
        if head_len > file_len {
            return Err(truncated(file_len, head_len));
        }
        if in_head > count || layout::table_end(count, in_head) > head_len {
            return Err(misfit_table().at_offset(FileHeader::HASHED_FROM));
        }
        let head = storage.read(0, head_len)?;
        check_hash(&head[FileHeader::HASHED_FROM..], &header.root)
            .map_err(|error| error.at_offset(FileHeader::HASHED_FROM))?;
        let sections = Self {
            storage,
            head,
            root: header.root.into(),
            count: count as usize,
            in_head: in_head as usize,
        };
        sections.check_table()?;
        Ok(sections)
    }

    pub fn root_hash(&self) -> Digest {
        self.root
    }

    pub fn entry(&self, index: usize) -> SectionEntry {
        let rows = self.head[FileHeader::LEN..].as_chunks().0;
        SectionEntry::from_bytes(&rows[index])
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = SectionEntry> {
        (0..self.count).map(|index| self.entry(index))
    }

    /// Checks a section, undoes any compression, and hands it to `parse`. An error from any of
    /// the three gets the section's offset.
    pub fn read<T>(&self, index: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        let entry = self.entry(index);
        let content = self.stored(index).and_then(|bytes| match entry.has(layout::ZSTD) {
            true => compress::unpack_frame(&bytes, entry.has(layout::POINTERS)).map(Bytes::from),
            false => Ok(bytes),
        });
        content.and_then(parse).map_err(|error| error.at(Place::Offset(entry.offset)))
    }

    fn stored(&self, index: usize) -> Result<Bytes> {
        let entry = self.entry(index);
        let (offset, len) = (entry.offset, entry.len);
        let Some(hash_index) = index.checked_sub(self.in_head) else {
            return Ok(self.head.slice(offset as usize..(offset + len) as usize));
        };
        let hashes = &self.head[SectionEntry::position(self.count)..];
        let mut bytes = self.storage.read(offset, len.next_multiple_of(ALIGNMENT as u64))?;
        check_hash(&bytes, &hashes.as_chunks::<HASH_BYTES>().0[hash_index])?;
        bytes.truncate(len as usize);
        Ok(bytes)
    }

    fn check_table(&self) -> Result<()> {
        let mut end = layout::table_end(self.count as u64, self.in_head as u64);
        let mut head_end = end;
        for (index, entry) in self.entries().enumerate() {
            let at = SectionEntry::position(index);
            if entry.offset != end || entry.len > limits::MODULE_BYTES {
                return Err(Error::malformed("a section is out of place").at_offset(at));
            }
            if entry.has(!layout::KNOWN_FLAGS) {
                let error =
                    Error::unsupported("a section is encoded in a way that needs a newer irmod");
                return Err(error.at_offset(at));
            }
            end += entry.len.next_multiple_of(ALIGNMENT as u64);
            if index < self.in_head {
                head_end = end;
            }
        }
        if head_end != self.head.len() as u64 {
            let error = Error::malformed("the head does not end where its sections do");
            return Err(error.at_offset(FileHeader::HASHED_FROM));
        }
        check_end(self.storage.len(), end)
    }
}

fn check_hash(bytes: &[u8], expected: &[u8; HASH_BYTES]) -> Result<()> {
    if Digest::of(bytes).as_bytes() == expected { Ok(()) } else { Err(damaged(bytes.len())) }
}
