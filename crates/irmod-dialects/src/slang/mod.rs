//! Slang: `.slang-module` files and the tables of its IR.

mod archive;
mod comparison;
pub(crate) mod container;
mod dependencies;
mod dialect;
mod export;
mod format;
mod fossil;
mod ids;
mod import;
mod interface;
mod requirements;
mod riff;
mod scan;
mod slangc;
pub(crate) mod table;

pub use dependencies::Dependencies;
pub use table::schema;

use crate::Plugin;

pub(super) const PLUGIN: Plugin = Plugin::built_in(
    dialect::DIALECT,
    schema,
    &format::Format,
    &table::Importer,
    &requirements::SlangRequirements,
    &comparison::Slang,
    &interface::SlangReflection,
);
