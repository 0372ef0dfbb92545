//! The schema that an argument names.

use std::ffi::OsStr;

use crate::cli::context::Context;
use crate::dialects::upstream::Input;
use crate::error::Result;
use crate::schema::Schema;

/// The schema that a dialect's name or a file stands for.
pub(super) fn named_schema(argument: &OsStr, context: &Context) -> Result<Schema> {
    // A checkout is often in a folder named after its dialect.
    match argument.to_str().map(|name| context.registry.schema(name)) {
        Some(Ok(schema)) => Ok(schema.clone()),
        _ => Ok(Input::open(argument, &context.registry)?.history().clone()),
    }
}
