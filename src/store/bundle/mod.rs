//! Writing a bundle, and checking one. `irmod_core::bundle` reads it, and describes its parts.

pub(super) mod coding;
mod encode;
pub(super) mod inspect;
pub(super) mod write;
