//! Modules whose native file only their own compiler can write.

use super::obstacles;
use crate::error::{Error, Result};
use crate::module::Module;
use crate::native::NativeFormat;
use crate::schema::{Schema, Table};

/// The module itself, if the release loads it.
pub(super) fn unchanged(schema: &Schema, module: &Module, target: &Table) -> Result<Module> {
    let problems = format_of(schema, module)?.refusals(module, schema, target)?;
    if problems.is_empty() {
        return Ok(module.clone());
    }
    let missing_ops =
        schema.name_ops(module, target)?.resolve_ops(target)?.missing_ops(Some(schema));
    Err(obstacles::refusal(module, target, problems).with_missing_ops(missing_ops))
}

pub(super) fn without_container(
    schema: &Schema,
    module: &Module,
    target: &Table,
) -> Result<Module> {
    format_of(schema, module)?
        .check_ir_stands_alone(module)
        .map_err(|error| module.blame(error))?;
    let mut builder = schema.name_ops(module, target)?.edit(target)?;
    for name in module.attachments().filter_map(|attachment| attachment.name()) {
        builder.detach(name);
    }
    // A native file would name the producer as the release that loads it.
    builder.header_mut().producer = None;
    builder.finish()
}

fn format_of(schema: &Schema, module: &Module) -> Result<&'static dyn NativeFormat> {
    schema.native_format().ok_or_else(|| {
        let cause = format_args!("the schema of {} has no native format", schema.dialect());
        module.blame(Error::invalid(cause))
    })
}
