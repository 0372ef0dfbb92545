//! Dialects that have a file format of their own.
//!
//! A [`NativeFormat`] only converts. [`Schema::import`](crate::Schema::import) and
//! [`Schema::export`](crate::Schema::export) add the checks that every format needs.

mod attach;
mod convert;
mod format;

pub use format::{Naming, NativeFormat, Notation};
