//! Reading and writing modules through an enum of ops: one that [`codegen`](crate::codegen)
//! generates, or one of your own.

mod dialect;
mod fields;

pub(crate) use dialect::fingerprint;
pub use dialect::{Dialect, OpEnum};
#[doc(hidden)]
pub use fields::trailing;
pub use fields::{Field, Fields, Many};

#[cfg(doctest)]
#[doc = include_str!("../../docs/codegen.md")]
struct Manual;
