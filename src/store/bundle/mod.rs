//! Writing a bundle, checking one, and taking one for a folder. `irmod_core::bundle` reads it.

pub(super) mod coding;
mod encode;
pub(super) mod files;
pub(super) mod inspect;
mod modules;
mod packer;
mod pages;
mod patch;
pub(super) mod write;

pub use packer::{Packed, Packer};
pub use patch::Changes;
