//! Table against table: the release check, and keeping a history.
#![allow(dead_code)]

mod decisions;
mod identify;
mod keep;

pub use decisions::Decisions;
pub use keep::{NewRelease, import};
