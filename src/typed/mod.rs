//! Reading and writing modules through an enum of ops: one that [`codegen`](crate::codegen)
//! generates, or one of your own.

mod dialect;
mod fields;

pub use dialect::{Dialect, OpEnum};
pub use fields::{Field, Fields, Many, trailing};

#[cfg(doctest)]
#[doc = include_str!("../../docs/codegen.md")]
struct Manual;
