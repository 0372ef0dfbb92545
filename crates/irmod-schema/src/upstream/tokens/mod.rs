//! Splits source code into tokens, and never fails: users paste these files with page headers around
//! them, and only the table itself has to make sense.

mod cursor;
mod split;
mod token;

pub use cursor::Cursor;
pub use split::{Language, tokens, tokens_of_code};
pub use token::{Kind, Token};
