//! Memory maps.

#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

use bytes::Bytes;
use memmap2::Mmap;

use super::Storage;
use crate::error::{InFile, Result};
use crate::module::Module;

impl Module {
    /// Maps an `.irm` file, and reads it in place. [`Module::open`] is the safe way.
    ///
    /// # Safety
    ///
    /// Nothing may write to the file or shorten it while this module, a clone or a view of it
    /// lives. Deleting it or renaming another file over it is fine, and is all that irmod does.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).in_file(path)?;
        // SAFETY: the caller keeps the file unchanged.
        let map = unsafe { Mmap::map(&file) }.in_file(path)?;
        Self::from_storage(
            Storage::Memory(Bytes::from_owner(map)),
            Some(path.display().to_string()),
        )
    }
}

/// Maps a file that a store owns. A store publishes such a file whole, by rename, and from then on
/// only ever deletes it.
#[doc(hidden)]
pub fn map_owned(path: &Path) -> std::io::Result<Bytes> {
    // SAFETY: no version of irmod changes a published file, and the store's folder is irmod's alone.
    unsafe { Mmap::map(&File::open(path)?) }.map(Bytes::from_owner)
}
