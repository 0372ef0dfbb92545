//! Reading and writing modules through an enum of ops: one that `irmod-schema` generates, or one of your own.

mod dialect;
mod fields;
mod list;

#[doc(hidden)]
pub use dialect::fingerprint;
pub use dialect::{Dialect, OpEnum};
#[doc(hidden)]
pub use fields::trailing;
pub use fields::{Field, Fields, Many};
pub use list::{List, ListBuf, ListIter, Number};
