//! SPIR-V: binary modules and the grammar.

mod binary;
mod comparison;
mod device;
mod dialect;
mod export;
mod format;
mod header;
mod import;
mod interface;
mod json;
mod operands;
mod plan;
mod requirements;
mod scan;
pub(crate) mod sets;
pub(crate) mod table;

pub use table::schema;

use crate::Plugin;

pub(super) const PLUGIN: Plugin = Plugin::built_in(
    dialect::DIALECT,
    schema,
    &format::Format,
    &table::Importer,
    &requirements::SpirvRequirements,
    &comparison::Spirv,
    &interface::SpirvReflection,
);
