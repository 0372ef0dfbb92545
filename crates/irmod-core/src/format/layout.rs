//! The fixed parts of an `.irm` file, which reader and writer share.

use twox_hash::XxHash3_64;

use crate::error::{Error, Place, Result};

/// The high first byte and the line endings show when a transfer has treated the file as text.
#[doc(hidden)]
pub const MAGIC: [u8; 8] = *b"\x89IRM\r\n\x1a\n";

/// The version of the `.irm` format that this library writes. It also reads every earlier one.
pub const VERSION: u32 = 2;

/// The versions that this library reads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Version {
    One,
    Two,
}

// Where the fields of the header are. Numbers are little-endian.
pub(super) const VERSION_AT: usize = 8;
pub(super) const HEAD_LEN_AT: usize = 12;
pub(super) const CHECKSUM_AT: usize = 16;
/// The head's checksum covers it from here on.
pub(super) const SECTION_COUNT_AT: usize = 24;
pub(super) const FORM_AT: usize = 28;
pub(super) const TABLE_AT: usize = 29;

/// Added to the form if the head is the whole file, whose sections then need no checksums of their own.
pub(super) const ALL_IN_HEAD: u8 = 128;

/// A reader of version 1 takes a shorter file for a truncated one, and does not name its version.
pub(super) const SHORTEST_FILE: u64 = 56;

pub(super) const END_BYTES: usize = 4;
pub(super) const CHECKSUM_BYTES: usize = 8;

/// Which sections a file has. Files store the number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The manifest, then blocks, shards and attachments.
    Plain,
    /// The manifest, then one section of code, then attachments. Each may be a zstd frame.
    Compressed,
    /// One section, which is the whole module in the terms of the format's dictionary.
    Preset,
}

impl Form {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Compressed, Self::Preset];
}

/// Where a section's padding ends, and the next one starts.
pub(super) fn padded(end: u64) -> u64 {
    end.next_multiple_of(8).max(SHORTEST_FILE)
}

/// Where the first section starts: after the header, the ends, and the other sections' checksums.
pub(super) fn table_end(sections: u64, is_all_in_head: bool) -> u64 {
    let checksums = if is_all_in_head { 0 } else { sections - 1 };
    TABLE_AT as u64 + sections * END_BYTES as u64 + checksums * CHECKSUM_BYTES as u64
}

pub(super) fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

#[inline]
pub(super) fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    *bytes[offset..].first_chunk().expect("the field is in its record")
}

/// Checks the magic number, and that `start` holds a whole header of a version that can be read.
pub(super) fn read_version(start: &[u8]) -> Result<Version> {
    let magic_len = start.len().min(MAGIC.len());
    if start[..magic_len] != MAGIC[..magic_len] {
        let cause = match start.starts_with(&MAGIC[..4]) {
            true => "the file is damaged, as if its line endings had been converted",
            false => "this is not an .irm file",
        };
        return Err(Error::malformed(cause).at_offset(0));
    }
    if (start.len() as u64) < SHORTEST_FILE {
        return Err(truncated(start.len() as u64, SHORTEST_FILE));
    }
    match u32::from_le_bytes(field(start, VERSION_AT)) {
        1 => Ok(Version::One),
        2 => Ok(Version::Two),
        version => Err(Error::unsupported(format_args!(
            "the file has format version {version}, and this irmod reads up to version {VERSION}"
        ))
        .at_offset(VERSION_AT)),
    }
}

/// Whether the first release can read this file.
#[doc(hidden)]
pub fn is_version_1(file: &[u8]) -> bool {
    read_version(file).is_ok_and(|version| version == Version::One)
}

/// Checks that a file of `len` bytes stops where its sections `end`.
pub(super) fn check_end(len: u64, end: u64) -> Result<()> {
    if len < end {
        return Err(truncated(len, end));
    }
    if len > end {
        let message = format_args!("{} bytes follow the end of the module", len - end);
        return Err(Error::malformed(message).at(Place::Offset(end)));
    }
    Ok(())
}

pub(super) fn truncated(len: u64, needed: u64) -> Error {
    let message = format_args!("the file is truncated: it needs at least {needed} bytes");
    Error::malformed(message).at(Place::Offset(len))
}

pub(super) fn damaged(len: usize) -> Error {
    Error::malformed(format_args!("the file is damaged: {len} bytes do not match their checksum"))
}

pub(super) fn misfit_table() -> Error {
    Error::malformed("the file is damaged: its section table does not fit")
}

pub(super) fn unlisted() -> Error {
    Error::malformed("the sections are not those that the manifest lists")
}
