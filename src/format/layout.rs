//! The fixed parts of an `.irm` file, which reader and writer share.

use bytemuck::{Pod, Zeroable};

/// The high first byte and the line endings show when a transfer has treated the file as text.
pub(crate) const MAGIC: [u8; 8] = *b"\x89IRM\r\n\x1a\n";

/// The version of the `.irm` format that this library writes.
pub const VERSION: u32 = 1;

/// Every section starts at a multiple of this, and so the file ends at one.
pub(super) const ALIGNMENT: usize = 8;

pub(super) const HASH_BYTES: usize = 32;

/// The start of the file. Numbers are little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FileHeader {
    pub magic: [u8; 8],
    pub version: [u8; 4],
    /// The hash of the head, from the next field on.
    pub root: [u8; HASH_BYTES],
    pub section_count: [u8; 4],
    /// How many sections, from the first, lie in the head and so need no hash of their own.
    pub head_section_count: [u8; 4],
    pub head_len: [u8; 4],
}

impl FileHeader {
    pub const LEN: usize = size_of::<Self>();
    pub const HASHED_FROM: usize = std::mem::offset_of!(Self, section_count);
}

/// One row of the section table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SectionEntry {
    pub tag: Tag,
    pub flags: [u8; 4],
    pub offset: [u8; 8],
    pub len: [u8; 8],
}

impl SectionEntry {
    pub const LEN: usize = size_of::<Self>();

    pub fn has(&self, flags: u32) -> bool {
        u32::from_le_bytes(self.flags) & flags != 0
    }

    pub fn offset(&self) -> u64 {
        u64::from_le_bytes(self.offset)
    }

    pub fn len(&self) -> u64 {
        u64::from_le_bytes(self.len)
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

/// Whether this version of irmod gives the tag a meaning.
pub(crate) fn is_own_tag(tag: &Tag) -> bool {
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
