//! The text form of a module, both ways. `docs/text.md` gives its syntax.
//!
//! ```
//! use irmod_core::{Schema, text};
//!
//! let schema = Schema::parse("dialect = 'calc'\n[ops]\nnumber = {}\nsquare = {}")?;
//! let module = text::parse(".dialect calc\n%seven = number 7\nsquare %seven", &schema)?;
//!
//! let printed = text::Printer::new(&module, schema.latest())?.to_text()?;
//! assert!(printed.contains("%0 = number 7\nsquare %0\n"));
//! assert_eq!(text::parse(printed, &schema)?.digest()?, module.digest()?);
//! # Ok::<(), irmod_core::Error>(())
//! ```
//!
//! The `Registry` of the `irmod` crate reads and prints the text form for any dialect that it has, and
//! also gives a module back the digest of its native file.

mod data;
mod later_fields;
mod parse;
mod print;
mod seal;
mod style;
mod syntax;

pub use parse::parse;
#[doc(hidden)]
pub use parse::{is_text, read};
pub use print::Printer;
