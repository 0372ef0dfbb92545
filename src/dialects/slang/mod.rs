//! Slang: `.slang-module` files and the tables of its IR.

mod archive;
pub(crate) mod comparison;
pub(crate) mod container;
pub(crate) mod dependencies;
mod export;
mod fossil;
mod ids;
mod import;
pub(crate) mod loader;
mod riff;
mod scan;
pub(crate) mod table;

pub use table::schema;

pub(super) const NATIVE: super::Native = super::Native {
    dialect: "slang",
    matches: import::matches,
    import: import::import,
    export: export::export,
};
