//! Writing a bundle, and checking one. `irmod_core::bundle` reads it, and describes its parts.

mod encode;
pub(super) mod inspect;
mod similar;
pub(super) mod write;
