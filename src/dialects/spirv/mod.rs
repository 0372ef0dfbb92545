//! SPIR-V: binary modules and the grammar.

mod binary;
mod comparison;
mod export;
mod format;
mod import;
mod operands;
mod plan;
mod requirements;
mod scan;
pub(crate) mod sets;
pub(crate) mod shape;
pub(crate) mod table;
pub(crate) mod usage;

pub use table::schema;

use super::Plugin;

const DIALECT: &str = "spirv";

pub(super) const PLUGIN: Plugin = Plugin::built_in(
    DIALECT,
    schema,
    &format::Format,
    &table::Importer,
    &requirements::SpirvRequirements,
    &comparison::Spirv,
);
