//! The fixed parts of a file of version 1.

use crate::format::layout::field;

/// Every section starts at a multiple of this, and so the file ends at one.
pub(super) const ALIGNMENT: usize = 8;

pub(super) const HASH_BYTES: usize = 32;

/// What follows the magic number and the version. Numbers are little-endian.
#[derive(Clone, Copy)]
pub(super) struct FileHeader {
    /// The hash of the head, from the next field on.
    pub root: [u8; HASH_BYTES],
    pub section_count: u32,
    /// How many sections, from the first, lie in the head and so need no hash of their own.
    pub head_section_count: u32,
    pub head_len: u32,
}

impl FileHeader {
    pub const LEN: usize = 56;
    pub const HASHED_FROM: usize = 44;

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self {
            root: field(bytes, 12),
            section_count: u32::from_le_bytes(field(bytes, 44)),
            head_section_count: u32::from_le_bytes(field(bytes, 48)),
            head_len: u32::from_le_bytes(field(bytes, 52)),
        }
    }
}

/// One row of the section table.
#[derive(Clone, Copy)]
pub(super) struct SectionEntry {
    pub tag: Tag,
    pub flags: u32,
    pub offset: u64,
    pub len: u64,
}

impl SectionEntry {
    pub const LEN: usize = 24;

    /// Where the row with this index is in the file.
    pub fn position(index: usize) -> usize {
        FileHeader::LEN + index * Self::LEN
    }

    pub fn from_bytes(bytes: &[u8; Self::LEN]) -> Self {
        Self {
            tag: field(bytes, 0),
            flags: u32::from_le_bytes(field(bytes, 4)),
            offset: u64::from_le_bytes(field(bytes, 8)),
            len: u64::from_le_bytes(field(bytes, 16)),
        }
    }

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend(self.tag);
        out.extend(self.flags.to_le_bytes());
        out.extend(self.offset.to_le_bytes());
        out.extend(self.len.to_le_bytes());
    }

    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

/// Where the sections start: after the header, the table and the hashes.
pub(super) fn table_end(sections: u64, head_sections: u64) -> u64 {
    FileHeader::LEN as u64
        + sections * SectionEntry::LEN as u64
        + (sections - head_sections) * HASH_BYTES as u64
}

pub(super) type Tag = [u8; 4];

pub(super) const MANIFEST: Tag = *b"MANI";
pub(super) const BLOCK: Tag = *b"INST";
pub(super) const SHARD: Tag = *b"SYMB";
/// All instructions and symbols, in place of blocks and shards.
pub(super) const CODE: Tag = *b"CODE";
pub(super) const ATTACHMENT: Tag = *b"ATTA";

/// Whether the tag is one of the format's own, and so cannot label an attachment.
#[doc(hidden)]
pub fn is_own_tag(tag: &Tag) -> bool {
    [MANIFEST, BLOCK, SHARD, CODE, ATTACHMENT].contains(tag)
}

/// A reader that does not know the section must refuse the file.
pub(super) const REQUIRED: u32 = 1;
/// The section depends on the instructions.
pub(super) const BOUND: u32 = 2;
/// The section is a zstd frame.
pub(super) const ZSTD: u32 = 4;
/// Relative pointers were made absolute before compression.
pub(super) const POINTERS: u32 = 8;
pub(super) const KNOWN_FLAGS: u32 = REQUIRED | BOUND | ZSTD | POINTERS;
