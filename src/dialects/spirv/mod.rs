//! SPIR-V: binary modules and the grammar.

pub(crate) mod table;

pub use table::schema;
