//! SPIR-V: binary modules and the grammar.

mod binary;
pub(crate) mod comparison;
mod export;
mod import;
mod operands;
mod plan;
mod scan;
pub(crate) mod sets;
pub(crate) mod shape;
pub(crate) mod table;
pub(crate) mod usage;

pub(crate) use plan::is_stored;
pub use table::schema;

pub(super) const NATIVE: super::Native = super::Native {
    dialect: "spirv",
    matches: import::matches,
    import: import::import,
    export: export::export,
};
