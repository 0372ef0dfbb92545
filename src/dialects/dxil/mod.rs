//! DXIL: signed containers and the table of `dx.op` operations.

pub(crate) mod table;

pub use table::schema;
