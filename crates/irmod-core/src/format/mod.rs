//! The `.irm` file. `docs/format.md` gives its byte layout.
//!
//! Reading and writing are methods of [`Module`](crate::Module): `open`, `map`, `from_bytes`,
//! `write` and `to_bytes`.

#[doc(hidden)]
pub mod compress;
mod container;
pub(crate) mod layout;
pub(crate) mod manifest;
#[cfg(feature = "map")]
#[doc(hidden)]
pub mod map;
mod op_list;
pub(crate) mod open_file;
mod read;
mod storage;
mod v1;
mod write;

#[doc(hidden)]
pub use container::checksums_hold;
pub use layout::VERSION;
#[doc(hidden)]
pub use layout::{MAGIC, is_version_1};
#[doc(hidden)]
pub use storage::Storage;
#[doc(hidden)]
pub use v1::is_own_tag;
pub(crate) use write::plain_of_blocks;

/// The form in which a module is written. Both hold the same content and have the same digest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Read in place, one block at a time. Equal modules give equal bytes.
    #[default]
    Plain,
    /// Several times smaller. All instructions are decoded when the first is needed.
    Compressed,
}
