//! Slang: `.slang-module` files and the tables of its IR.

pub(crate) mod table;

pub use table::schema;
