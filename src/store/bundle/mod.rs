//! A bundle: a store's named versions as one compressed, read-only file.
//!
//! Small modules lie in *groups* of similar ones, each group a zstd frame. Groups share a
//! *vocabulary*: the codec's tables and a zstd dictionary. Names lie in *pages*. A get reads the
//! head and one part of each kind.

mod group;
mod layout;
mod page;
mod read;
mod recent;
mod similar;
mod write;

pub(super) use read::Bundle;
pub use write::Export;
