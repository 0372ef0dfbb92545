//! Dialects that have a file format of their own.
//!
//! A [`NativeFormat`] only converts. [`Schema::import`](crate::Schema::import) and
//! [`Schema::export`](crate::Schema::export) add the checks that every format needs.

mod convert;

pub use crate::schema::native_format::{Naming, NativeFormat, Notation};
