//! Reading a bundle: named versions of modules in one compressed, read-only file.
//!
//! ```no_run
//! use irmod_core::bundle::{Bundle, Select};
//!
//! let bundle = Bundle::open("shaders.irb")?;
//! for name in bundle.names() {
//!     let name = name?;
//!     let module = bundle.get(&name, Select::Latest)?;
//!     println!("{name} has {} instructions", module.len());
//! }
//! # Ok::<(), irmod_core::Error>(())
//! ```
//!
//! `Store::export`, in the `irmod` crate, writes one.
//!
//! The file is a series of *parts*. Small modules lie in *groups* of similar ones, each group a zstd
//! frame. Groups share a *vocabulary*: the codec's tables and a zstd dictionary. Names lie in *pages*.
//! A get reads one part of each kind. `docs/store-layout.md` gives the bytes.

#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod coding;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod page;
mod read;
#[doc(hidden)]
pub mod version;

pub use read::Bundle;
pub use version::{Select, Version};
