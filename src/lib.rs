//! A stable-ID bytecode serializer and versioned module store.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod compat;
pub mod dialects;
mod error;
mod files;
pub mod limits;
pub mod schema;

pub use error::{Error, ErrorKind, Place, Result};
