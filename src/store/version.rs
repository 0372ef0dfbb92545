//! What a store adds to a [`Version`]: the rule for tags, lineages, and times.

use std::time::{Duration, SystemTime};

pub(super) use irmod_core::bundle::version::{
    check_name, list_by_pages, no_such_name, partial, reference,
};
pub use irmod_core::bundle::{Select, Version};

use crate::error::{Error, Result};
use crate::limits;
use crate::module::Digest;

/// What a repair starts a name with, for what it has saved and cannot give its own.
pub(super) const RECOVERED: &str = "recovered/";

/// A tag must not read as anything else after an `@`.
pub(super) fn check_tag(tag: &str) -> Result<()> {
    limits::check("bytes in a tag", tag.len() as u64, limits::NAME_BYTES)?;
    if tag.is_empty() || tag.contains('@') || Select::parse(tag) != Select::Tag(tag) {
        let rule = "it may not be empty, `latest`, a version number or a digest, or hold an `@`";
        return Err(Error::invalid(format_args!("{tag:?} cannot be a tag: {rule}")));
    }
    Ok(())
}

/// What identifies a version on every machine: the hash of its name, its digest and the version
/// that it followed. So two machines that put the same things agree, and others can tell.
pub(super) type Lineage = [u8; 16];

/// What a name's first version follows.
pub(super) const NO_PARENT: Lineage = [0; 16];

pub(super) fn lineage(name: &str, parent: Lineage, digest: Digest) -> Lineage {
    short_hash(&[&parent, digest.as_bytes(), name.as_bytes()])
}

/// The start of the hash of `parts`, of which only the last may vary in length.
#[inline]
pub(super) fn short_hash<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part);
    }
    *hasher.finalize().as_bytes().first_chunk().expect("N is at most 32")
}

/// The time since 1970.
pub(super) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Small enough for the index to add two.
pub(super) fn micros(duration: Duration) -> u64 {
    duration.as_micros().min(1 << 60) as u64
}
