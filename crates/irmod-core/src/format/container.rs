//! A file as a list of sections, each of which is checked when it is read.

use bytes::Bytes;

use super::Storage;
use super::layout::{self, ALL_IN_HEAD, CHECKSUM_BYTES, END_BYTES, Form, field};
use super::layout::{CHECKSUM_AT, FORM_AT, HEAD_LEN_AT, SECTION_COUNT_AT, TABLE_AT, VERSION_AT};
use crate::error::{Error, Place, Result};
use crate::limits;

/// Sections of up to this size in all share the head's checksum.
const SMALL_MODULE_BYTES: usize = 16 << 10;

/// A file whose head is sound, and whose sections fill it exactly.
pub(super) struct Container {
    /// None if the head is the whole file.
    storage: Option<Storage>,
    head: Bytes,
    count: usize,
    pub form: Form,
}

impl Container {
    /// `start` is some of the file, with at least its header.
    pub fn open(storage: Storage, mut start: Bytes) -> Result<Self> {
        let number = |at| u64::from(u32::from_le_bytes(field(&start, at)));
        let (head_len, count) = (number(HEAD_LEN_AT), number(SECTION_COUNT_AT));
        let is_all_in_head = start[FORM_AT] & ALL_IN_HEAD != 0;
        let file_len = storage.len();
        if head_len > file_len {
            return Err(layout::truncated(file_len, head_len));
        }
        if count == 0 || layout::table_end(count, is_all_in_head) > head_len {
            return Err(layout::misfit_table().at_offset(HEAD_LEN_AT));
        }
        if (start.len() as u64) < head_len {
            start = storage.read(0, head_len)?;
        }
        let mut head = start;
        head.truncate(head_len as usize);
        check(&head[SECTION_COUNT_AT..], field(&head, CHECKSUM_AT))
            .map_err(|error| error.at_offset(SECTION_COUNT_AT))?;
        let Some(&form) = Form::ALL.get(usize::from(head[FORM_AT] & !ALL_IN_HEAD)) else {
            let error = Error::unsupported("the file is in a form that needs a newer irmod");
            return Err(error.at_offset(FORM_AT));
        };
        let storage = (!is_all_in_head).then_some(storage);
        let container = Self { storage, head, count: count as usize, form };
        container.check_table(file_len)?;
        Ok(container)
    }

    fn check_table(&self, file_len: u64) -> Result<()> {
        let ends = self.ends().iter().map(|&end| u32::from_le_bytes(end));
        // With no early stop this is vectorised, which a file of many blocks needs to open quickly.
        let last_of_padding = |end: u32| end.wrapping_sub(1) | 7;
        let rises = (ends.clone().zip(ends.skip(1)))
            .fold(true, |all, (end, next)| all & (last_of_padding(end) < next));
        let begins_well = (0..self.count.min(2)).all(|index| self.start(index) <= self.end(index));
        let last_in_head = if self.storage.is_some() { 0 } else { self.count - 1 };
        let fills_head = layout::padded(self.end(last_in_head)) == self.head.len() as u64;
        if !(rises && begins_well && fills_head) {
            return Err(Error::malformed("a section is out of place").at_offset(TABLE_AT));
        }
        layout::check_end(file_len, layout::padded(self.end(self.count - 1)))
    }

    pub fn section_count(&self) -> usize {
        self.count
    }

    /// Equal for equal files, and nearly always different for others.
    pub fn checksum(&self) -> u64 {
        u64::from_le_bytes(field(&self.head, CHECKSUM_AT))
    }

    fn ends(&self) -> &[[u8; END_BYTES]] {
        &self.head[TABLE_AT..].as_chunks().0[..self.count]
    }

    fn end(&self, index: usize) -> u64 {
        u32::from_le_bytes(self.ends()[index]).into()
    }

    /// A section's offset in the file.
    pub fn start(&self, index: usize) -> u64 {
        match index.checked_sub(1) {
            Some(before) => layout::padded(self.end(before)),
            None => layout::table_end(self.count as u64, self.storage.is_none()),
        }
    }

    pub fn len(&self, index: usize) -> u64 {
        self.end(index) - self.start(index)
    }

    /// The first section, which is always in the head.
    pub fn first(&self) -> &[u8] {
        &self.head[self.start(0) as usize..self.end(0) as usize]
    }

    pub fn read(&self, index: usize) -> Result<Bytes> {
        let (start, end) = (self.start(index), self.end(index));
        let Some(storage) = self.storage.as_ref().filter(|_| index > 0) else {
            return Ok(self.head.slice(start as usize..end as usize));
        };
        let checksum_at = TABLE_AT + self.count * END_BYTES + (index - 1) * CHECKSUM_BYTES;
        let mut bytes = storage.read(start, layout::padded(end) - start)?;
        check(&bytes, field(&self.head, checksum_at))
            .map_err(|error| error.at(Place::Offset(start)))?;
        bytes.truncate((end - start) as usize);
        Ok(bytes)
    }
}

/// Whether `file` is a whole `.irm` of this version, in which no byte has changed since it was
/// written. Nothing is decoded, so this is far quicker than opening it.
pub fn checksums_hold(file: &Bytes) -> bool {
    if !layout::read_version(file).is_ok_and(|version| version == layout::Version::Two) {
        return false;
    }
    Container::open(Storage::Memory(file.clone()), file.clone()).is_ok_and(|container| {
        container.storage.is_none() || (1..container.count).all(|it| container.read(it).is_ok())
    })
}

fn check(bytes: &[u8], expected: [u8; CHECKSUM_BYTES]) -> Result<()> {
    match layout::checksum(bytes) == u64::from_le_bytes(expected) {
        true => Ok(()),
        false => Err(layout::damaged(bytes.len())),
    }
}

/// The file that has these sections, and its head's checksum.
pub(super) fn assemble(form: Form, sections: &[impl AsRef<[u8]>]) -> Result<(Vec<u8>, u64)> {
    let sections = || sections.iter().map(AsRef::as_ref);
    let count = sections().len();
    let is_all_in_head = sections().map(<[u8]>::len).sum::<usize>() <= SMALL_MODULE_BYTES;
    let table_end = layout::table_end(count as u64, is_all_in_head);
    let len = sections().fold(table_end, |at, section| layout::padded(at + section.len() as u64));
    // An offset has 32 bits.
    limits::check("bytes", len, limits::MODULE_BYTES - 1)?;

    let mut file = Vec::with_capacity(len as usize);
    file.resize(table_end as usize, 0);
    let mut head_len = 0;
    for (index, section) in sections().enumerate() {
        let start = file.len();
        file.extend_from_slice(section);
        let end = file.len();
        file.resize(layout::padded(end as u64) as usize, 0);
        put(&mut file, TABLE_AT + index * END_BYTES, (end as u32).to_le_bytes());
        if is_all_in_head || index == 0 {
            head_len = file.len();
        } else {
            let checksum = layout::checksum(&file[start..]);
            let at = TABLE_AT + count * END_BYTES + (index - 1) * CHECKSUM_BYTES;
            put(&mut file, at, checksum.to_le_bytes());
        }
    }
    put(&mut file, 0, layout::MAGIC);
    put(&mut file, VERSION_AT, layout::VERSION.to_le_bytes());
    put(&mut file, HEAD_LEN_AT, (head_len as u32).to_le_bytes());
    put(&mut file, SECTION_COUNT_AT, (count as u32).to_le_bytes());
    file[FORM_AT] = form as u8 | if is_all_in_head { ALL_IN_HEAD } else { 0 };
    let checksum = layout::checksum(&file[SECTION_COUNT_AT..head_len]);
    put(&mut file, CHECKSUM_AT, checksum.to_le_bytes());
    Ok((file, checksum))
}

fn put<const N: usize>(file: &mut [u8], at: usize, bytes: [u8; N]) {
    file[at..at + N].copy_from_slice(&bytes);
}
