//! The schema that an argument names.

use std::ffi::OsStr;

use crate::cli::context::Context;
use crate::compat::table::Project;
use crate::error::{Error, Result};
use crate::schema::Schema;

/// The schema that a dialect's name, a file or a project's folder stands for.
pub(super) fn named_schema(argument: &OsStr, context: &Context) -> Result<Schema> {
    // A checkout is often in a folder named after its dialect.
    if let Some(Ok(schema)) = argument.to_str().map(|name| context.registry.schema(name)) {
        return Ok(schema.clone());
    }
    let schema = Project::here(&context.registry)?.open(argument)?.history().clone();
    if schema.latest().ops().is_empty() {
        let message = "this table has no history yet: `irmod schema import --tags` makes one";
        return Err(Error::invalid(message).in_file(argument));
    }
    Ok(schema)
}
