//! A filter for attachments that hold self-relative pointers, as serialized object graphs do.
//!
//! Pointers to one distant object all differ. Made absolute they are equal, and compress.

use std::ops::Range;

/// The sizes to which the filter applies.
pub(super) const SIZES: Range<usize> = 1024..1 << 30;

/// A pointer to something this near is better left relative.
const NEAR: u32 = 256;

/// Absolute pointers are moved up here, where no relative one can be.
const ABSOLUTE: u32 = 1 << 31;

/// Swaps each far, aligned, 32-bit relative pointer with the value that stands for its target.
/// Doing so twice restores any input.
pub(super) fn swap(bytes: &mut [u8]) {
    let len = bytes.len() as u32;
    for (index, word) in bytes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let at = 4 * index as u32;
        let is_pointer = |value: u32| {
            // With no branch, the loop is vectorised.
            ((value as i32).unsigned_abs() >= NEAR)
                & value.is_multiple_of(4)
                & (value.wrapping_add(at) < len)
        };
        let value = u32::from_le_bytes(*word);
        let relative = value.wrapping_sub(ABSOLUTE + at);
        let other = if is_pointer(relative) { relative } else { value };
        *word =
            if is_pointer(value) { value.wrapping_add(ABSOLUTE + at) } else { other }.to_le_bytes();
    }
}
