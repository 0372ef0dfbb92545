//! The tests of irmod-c that are written in C, for linking into its own test program. So they need no
//! built library, and run wherever `cargo test` does. `support.h` describes them.

#![allow(unsafe_code, missing_docs, reason = "these are declarations of C functions")]

use std::ffi::c_char;

#[repr(C)]
pub struct Places {
    pub fixtures: *const c_char,
    pub scratch: *const c_char,
}

unsafe extern "C" {
    pub fn prepare_bundles(places: &Places) -> bool;
    pub fn test_reader(places: &Places) -> bool;
    pub fn test_reader_with_dialects(places: &Places) -> bool;
    pub fn test_modules(places: &Places) -> bool;
    pub fn test_builder(places: &Places) -> bool;
    pub fn test_check(places: &Places) -> bool;
    pub fn test_store(places: &Places) -> bool;
}
