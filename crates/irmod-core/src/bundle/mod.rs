//! Reading a bundle: a folder, or a store's versions, in one compressed, read-only file.
//!
//! ```no_run
//! use irmod_core::bundle::Bundle;
//!
//! let bundle = Bundle::open("shaders.irb")?.patched("update.irb")?;
//! for name in bundle.names() {
//!     let name = name?;
//!     println!("{name} has {} bytes", bundle.read(&name)?.len());
//! }
//! # Ok::<(), irmod_core::Error>(())
//! ```
//!
//! `Packer` and `Store::export`, in the `irmod` crate, write one.
//!
//! The file is a series of *parts*. Names lie in *pages*, to which an *index* leads. Modules are
//! coded together in other parts, and a patch holds its files as *deltas* against its base.
//! `docs/bundle-layout.md` gives the bytes.

#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod coding;
#[doc(hidden)]
pub mod delta;
mod file;
mod history;
#[doc(hidden)]
pub mod index;
mod input;
mod layer;
#[doc(hidden)]
pub mod layout;
mod located;
#[doc(hidden)]
pub mod logs;
mod natives;
mod outline;
#[doc(hidden)]
pub mod page;
mod read;
#[doc(hidden)]
pub mod renumbering;
mod v1;
#[doc(hidden)]
pub mod version;

pub use input::Input;
pub use located::Located;
pub use outline::Outline;
pub use read::{Bundle, Options};
pub use version::{Select, Version};
