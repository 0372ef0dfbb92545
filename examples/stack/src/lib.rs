//! A small stack machine as a dialect of irmod.

mod comparison;
mod format;
mod requirements;
mod table;

use irmod::dialects::Plugin;
use irmod::{Result, Schema};

/// The dialect, for [`Registry::add_plugin`](irmod::Registry::add_plugin).
pub fn plugin() -> Result<Plugin> {
    Ok(Plugin::new(Schema::parse(include_str!("../ops.toml"))?)
        .with_native_format(&format::Stk)
        .with_table_importer(&table::OpcodeList)
        .with_requirements(&requirements::WideNumbers)
        .with_comparison(&comparison::LinesAreDebug))
}
