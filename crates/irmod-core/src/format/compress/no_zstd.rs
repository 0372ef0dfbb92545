//! What stands in for zstd without the feature of that name.

use crate::error::{Error, Result};

#[inline(always)]
pub(crate) fn check_available() -> Result<()> {
    refuse()
}

#[inline(always)]
fn refuse<T>() -> Result<T> {
    Err(Error::unsupported("the compressed form needs irmod-core's feature `zstd`"))
}

pub fn compress(_: &[impl AsRef<[u8]>], _: i32, _: &[u8]) -> Result<Vec<u8>> {
    refuse()
}

pub(super) fn content_size(_: &[u8]) -> Result<Option<u64>> {
    refuse()
}

pub(super) fn decompress(_: &[u8], _: &[u8], _: &mut Vec<u8>) -> Result<()> {
    refuse()
}

pub struct Dictionary;

impl Dictionary {
    pub fn new(_: &'static [u8]) -> Self {
        Self
    }

    pub(super) fn compress(&self, _: &[u8], _: super::Effort) -> Result<Vec<u8>> {
        refuse()
    }

    pub(super) fn decompress(&self, _: &[u8], _: &mut Vec<u8>) -> Result<()> {
        refuse()
    }
}
