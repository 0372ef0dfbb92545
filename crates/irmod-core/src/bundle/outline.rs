//! What a bundle or a patch says of itself.

use super::file::BundleFile;
use super::input::Input;
use crate::error::Result;
use crate::module::Digest;

/// What can be told of a bundle, or of a patch without its base.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outline {
    /// The size of the file.
    pub bytes: u64,
    /// The number of names. For a patch, that is once it is applied.
    pub names: u64,
    /// The [fingerprint](super::Bundle::fingerprint) of those. A bundle of version 1 states none.
    pub fingerprint: Option<Digest>,
    /// For a patch, the fingerprint of its base.
    pub base: Option<Digest>,
}

impl Outline {
    /// Reads only the head.
    pub fn read(input: impl Into<Input>) -> Result<Self> {
        BundleFile::open(input.into(), 0).map(|file| Self::of(&file))
    }

    /// Also checks every byte against its checksum, as after a download.
    pub fn read_checked(input: impl Into<Input>) -> Result<Self> {
        /// Enough for the rows of the table that are in use.
        const CACHE_BYTES: usize = 1 << 20;
        let file = BundleFile::open(input.into(), CACHE_BYTES)?;
        file.check_parts().map(|()| Self::of(&file))
    }

    fn of(file: &BundleFile) -> Self {
        let BundleFile { fingerprint, base, .. } = *file;
        Self { bytes: file.window.len, names: file.names.len, fingerprint, base }
    }
}
