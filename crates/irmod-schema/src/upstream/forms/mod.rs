//! Reads the op table of any project from its source: C, C++, Rust, Python or TableGen.
//!
//! Nothing is run, and only the table has to make sense. That is why these are not whole parsers:
//! one of those would refuse a pasted file, a macro that it has not seen, or a newer language.

mod brackets;
mod c;
mod constants;
mod declared;
mod expression;
mod files;
mod integer;
mod language;
mod listing;
mod lists;
mod markers;
mod numbering;
mod pattern;
mod problem;
mod python;
mod reader;
mod rust;
mod table;
pub mod tablegen;
mod version;
mod wording;

pub use bumpalo::Bump as Arena;
pub use c::{CReader, Row};
pub use files::Files;
pub(super) use numbering::Numbering;
pub(super) use table::{Found, read};
pub(super) use version::constant;
