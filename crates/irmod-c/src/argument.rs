//! Checking what C passes. Each function takes the argument's name, for its message.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::path::Path;

use crate::status::{Failure, Result};

#[inline]
pub(crate) fn required<T>(value: Option<T>, argument: &str) -> Result<T> {
    value.ok_or_else(|| is_null(argument))
}

#[cold]
fn is_null(argument: &str) -> Failure {
    Failure::invalid(format!("`{argument}` is NULL"))
}

/// A `const char *` from the caller. Rust cannot make one, so its methods are safe.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub fn bytes(self, argument: &str) -> Result<&'a [u8]> {
        if self.is_null() {
            return Err(is_null(argument));
        }
        // SAFETY: C passes null, or a terminated string that outlasts the call.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    #[inline]
    pub fn utf8(self, argument: &str) -> Result<&'a str> {
        let bytes = self.bytes(argument)?;
        // For a short name, this is quicker than the full check.
        if bytes.is_ascii() {
            // SAFETY: ASCII is UTF-8.
            return Ok(unsafe { str::from_utf8_unchecked(bytes) });
        }
        str::from_utf8(bytes).map_err(|error| not_utf8(argument, bytes, error.valid_up_to()))
    }

    #[cfg(feature = "full")]
    pub fn optional_utf8(self, argument: &str) -> Result<Option<&'a str>> {
        (!self.is_null()).then(|| self.utf8(argument)).transpose()
    }

    pub fn path(self, argument: &str) -> Result<&'a Path> {
        #[cfg(unix)]
        let path: &std::ffi::OsStr =
            std::os::unix::ffi::OsStrExt::from_bytes(self.bytes(argument)?);
        #[cfg(not(unix))]
        let path = self.utf8(argument)?;
        if path.is_empty() {
            return Err(Failure::invalid(format!("`{argument}` is empty")));
        }
        Ok(Path::new(path))
    }
}

#[cold]
fn not_utf8(argument: &str, bytes: &[u8], offset: usize) -> Failure {
    /// The text may be a whole schema.
    const SHOWN_AROUND: usize = 60;
    let around = offset.saturating_sub(SHOWN_AROUND)..bytes.len().min(offset + SHOWN_AROUND);
    let shown = bytes[around].escape_ascii();
    let advice = if cfg!(windows) { "; convert it from the ANSI code page" } else { "" };
    Failure::invalid(format!("`{argument}` is not UTF-8, at byte {offset}: \"{shown}\"{advice}"))
}

/// An array that may be null if it is empty.
///
/// # Safety
///
/// Unless it is null, `start` points to `len` items that last for `'a`.
pub(crate) unsafe fn slice<'a, T>(start: *const T, len: usize, argument: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    if start.is_null() {
        return Err(is_null(argument));
    }
    // Such as the -1 of a failed `ftell`.
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format!("`{argument}` cannot have a length of {len}")));
    }
    // SAFETY: by the caller's word, and the checks above.
    Ok(unsafe { std::slice::from_raw_parts(start, len) })
}

/// A copy of the arguments `data` and `size`.
///
/// # Safety
///
/// As for [`slice`].
pub(crate) unsafe fn copy(data: *const c_void, size: usize) -> Result<Vec<u8>> {
    // SAFETY: by the caller's word.
    let bytes = unsafe { slice(data.cast::<u8>(), size, "data") }?;
    let mut copy = irmod_core::files::buffer(size as u64).map_err(irmod_core::Error::from)?;
    copy.extend_from_slice(bytes);
    Ok(copy)
}

/// The value that a numbered constant of the header stands for.
#[cfg(feature = "full")]
pub(crate) fn choice<T: Copy>(number: u32, choices: &[(u32, T)], argument: &str) -> Result<T> {
    let found = choices.iter().find(|(constant, _)| *constant == number);
    let unknown = || format!("`{argument}` is {number}, which is none of its constants");
    found.map(|(_, value)| *value).ok_or_else(|| Failure::invalid(unknown()))
}

/// The error for an index that is past the last of `count` things.
#[cold]
pub(crate) fn out_of_range(argument: &str, index: u64, count: u64, things: &str) -> Failure {
    Failure::invalid(format!("`{argument}` is {index}, but there are {count} {things}"))
}
