//! Bytes and strings that the caller owns.

use std::ffi::{c_char, c_void};
use std::mem::{self, ManuallyDrop};

/// `irmod_bytes.data` is a multiple of this.
pub const IRMOD_ALIGNMENT: usize = 8;

/// Bytes that you own, and give back with `irmod_bytes_free`. They outlast the handle that gave them.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_bytes {
    /// Aligned to `IRMOD_ALIGNMENT`, so `vkCreateShaderModule` takes it. After a success it is not NULL.
    pub data: *const u8,
    /// The number of bytes.
    pub size: usize,
    /// For irmod alone.
    allocation: *mut c_void,
    /// For irmod alone.
    capacity: usize,
}

/// Text that you own, and give back with `irmod_string_free`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_string {
    /// UTF-8, with a zero at its end.
    pub data: *const c_char,
    /// The number of bytes before that zero.
    pub size: usize,
    /// For irmod alone.
    allocation: *mut c_void,
    /// For irmod alone.
    capacity: usize,
}

/// Frees the bytes and zeroes the struct. It does nothing to NULL or to a zeroed struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_bytes_free(bytes: Option<&mut irmod_bytes>) {
    let bytes = bytes.map(mem::take).unwrap_or_default();
    // SAFETY: the struct was zeroed, or is as `from` made it.
    unsafe { deallocate(bytes.allocation, bytes.capacity) }
}

/// Frees the text and zeroes the struct. It does nothing to NULL or to a zeroed struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_string_free(string: Option<&mut irmod_string>) {
    let string = string.map(mem::take).unwrap_or_default();
    // SAFETY: the struct was zeroed, or is as `from` made it.
    unsafe { deallocate(string.allocation, string.capacity) }
}

/// # Safety
///
/// `allocation` is null, or else these are the parts of a `Vec<u8>` that nothing else owns.
#[inline]
unsafe fn deallocate(allocation: *mut c_void, capacity: usize) {
    if !allocation.is_null() {
        // SAFETY: by the caller's word.
        drop(unsafe { Vec::from_raw_parts(allocation.cast::<u8>(), 0, capacity) });
    }
}

impl From<Vec<u8>> for irmod_bytes {
    #[inline]
    fn from(mut bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        let is_aligned = bytes.as_ptr().addr().is_multiple_of(IRMOD_ALIGNMENT);
        let padding = if is_aligned { 0 } else { align(&mut bytes) };
        let mut bytes = ManuallyDrop::new(bytes);
        let start = bytes.as_mut_ptr();
        let data = start.wrapping_add(padding);
        Self { data, size, allocation: start.cast(), capacity: bytes.capacity() }
    }
}

/// Puts padding before the bytes, and says how much. An allocator seldom leaves any to do, but
/// promises nothing, and an empty vector has no allocation at all.
#[cold]
pub(crate) fn align(bytes: &mut Vec<u8>) -> usize {
    bytes.reserve_exact(IRMOD_ALIGNMENT);
    let address = bytes.as_ptr().addr();
    let padding = address.next_multiple_of(IRMOD_ALIGNMENT) - address;
    let len = bytes.len();
    bytes.resize(padding + len, 0);
    bytes.copy_within(..len, padding);
    padding
}

impl From<String> for irmod_string {
    fn from(mut text: String) -> Self {
        let size = text.len();
        text.push('\0');
        let irmod_bytes { data, allocation, capacity, .. } = text.into_bytes().into();
        Self { data: data.cast(), size, allocation, capacity }
    }
}
