//! The coding of SPIR-V files, from which a get writes words directly.
//!
//! A file is coded as *steps* of a small machine. A step may make one value, such as the next id that
//! is not in use, and then writes up to six words. It names an id by how recently it was made, or by
//! the *slot* in which it was kept. So equal code is equal bytes, whatever its ids are.
//!
//! All of a step but its varying numbers is a *pattern*, and a vocabulary lists the common ones. The
//! decoder knows no op. `docs/bundle-coding.md` gives the bytes.

mod decode;
mod ids;
mod pattern;
#[cfg(test)]
mod tests;

pub use decode::{HEADER_WORDS, RECENT_VALUES, SLOTS_PER_UNIT};
pub(super) use decode::{PADDING_BYTES, Program, decode};
pub use ids::{CURSORS, FARTHEST_SEARCH};
pub(super) use pattern::Patterns;
pub use pattern::{Action, Source, Turn, code, flag, form};
pub use pattern::{MOST_PATTERNS, MOST_WORDS};
