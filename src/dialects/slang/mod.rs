//! Slang: `.slang-module` files and the tables of its IR.

mod archive;
mod comparison;
pub(crate) mod container;
pub(crate) mod dependencies;
mod export;
mod format;
mod fossil;
mod ids;
mod import;
pub(crate) mod loader;
mod requirements;
mod riff;
mod scan;
pub(crate) mod table;

pub use table::schema;

use super::Plugin;

const DIALECT: &str = "slang";

pub(super) const PLUGIN: Plugin = Plugin::built_in(
    DIALECT,
    schema,
    &format::Format,
    &table::Importer,
    &requirements::SlangRequirements,
    &comparison::Slang,
);
