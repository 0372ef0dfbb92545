//! irmod for C and C++. `include/irmod.h` is generated from this crate, and `docs/c.md` is the manual.
//!
//! Each handle has a file. A function only converts its arguments and calls the library. Pointers
//! that may be null arrive as `Option`s, so a function is `unsafe` only if it takes a length too.

#![allow(non_camel_case_types, reason = "these are the names that C sees")]
#![allow(unsafe_code, reason = "the caller is C")]
#![allow(clippy::missing_safety_doc, reason = "the rules are at the top of the header")]

mod argument;
mod bundle;
mod bytes;
mod call;
mod dialects;
#[cfg(feature = "full")]
mod full;
mod input;
mod status;
#[cfg(all(test, feature = "full"))]
mod tests;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn irmod_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
