//! Where a bundle or a patch is.

use std::ffi::c_void;

use irmod_core::bundle::Input;

use crate::argument::{self, Text};
use crate::status::{Failure, Result};

/// Where a bundle or a patch is. Zero the struct, and then set either `path` or `data`.
#[repr(C)]
pub struct irmod_input<'a> {
    /// A file. It stays open, and is read as it is needed.
    pub path: Text<'a>,
    /// Bytes in memory, at any alignment.
    pub data: *const c_void,
    /// The number of those bytes.
    pub size: usize,
    /// If set, `data` is not copied. It must then stay as it is until you have freed the bundle, and
    /// every bundle and module that came of it.
    pub borrow: bool,
    /// Where the bundle starts, if it is a part of a larger file such as your own pak.
    pub part_offset: u64,
    /// The length of that part. With both at 0, the bundle is the whole.
    pub part_size: u64,
}

impl irmod_input<'_> {
    /// # Safety
    ///
    /// The fields are as the header says.
    pub(crate) unsafe fn to_input(&self) -> Result<Input> {
        if self.path.is_null() == self.data.is_null() {
            return Err(Failure::invalid("`input` must have either `path` or `data`"));
        }
        let whole = if self.data.is_null() {
            Input::path(self.path.path("path")?)
        } else if self.borrow {
            // SAFETY: with `borrow`, the caller keeps the bytes for as long as anything has them.
            Input::bytes(unsafe { argument::slice(self.data.cast::<u8>(), self.size, "data") }?)
        } else {
            // SAFETY: by the caller's word.
            Input::bytes(unsafe { argument::copy(self.data, self.size) }?)
        };
        Ok(match (self.part_offset, self.part_size) {
            (0, 0) => whole,
            (_, 0) => {
                return Err(Failure::invalid("`input` has `part_offset`, but no `part_size`"));
            }
            (offset, size) => whole.part(offset, size),
        })
    }
}
