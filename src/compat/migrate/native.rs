//! Modules whose native file only their own compiler can write.

use super::obstacles;
use crate::compat::check::{Answer, Checker};
use crate::dialects::Registry;
use crate::dialects::slang::container::{LITERALS, STRING_BYTES};
use crate::error::{Error, Result};
use crate::module::Module;
use crate::schema::{Schema, Table};

/// The module itself, if the release loads it.
pub(super) fn unchanged(schema: &Schema, module: &Module, target: &Table) -> Result<Module> {
    let verdict = Checker::new(&registry(schema), &target.to_string())?.check(module)?;
    if verdict.answer == Answer::Accepted {
        return Ok(module.clone());
    }
    let mut problems: Vec<_> = verdict.causes.into_iter().map(|cause| cause.message).collect();
    problems.extend(match target.dialect() {
        "slang" => Some(format!(
            "a Slang file holds an AST in the unversioned layout of the slangc that wrote it, which \
             irmod cannot rewrite: recompile with {}, or migrate the IR alone",
            target.release()
        )),
        "dxil" => Some(format!(
            "a DXIL container is signed, so irmod cannot rewrite it: recompile with {}",
            target.release()
        )),
        _ => None,
    });
    Err(obstacles::refusal(module, target, problems))
}

pub(super) fn without_container(
    schema: &Schema,
    module: &Module,
    target: &Table,
) -> Result<Module> {
    let refuse = |cause| Err(module.blame(Error::invalid(cause)));
    if !["slang", "dxil"].contains(&schema.dialect()) {
        return refuse("only Slang and DXIL modules have a container to leave behind");
    }
    // Such a module has the values of its constants in attachments.
    if [LITERALS, STRING_BYTES].iter().any(|name| module.attachment(name).is_some()) {
        return refuse("the module has unknown constants, so its IR does not stand alone");
    }
    let mut builder = registry(schema).name_ops(module, target)?.edit(target)?;
    module.attachments().filter_map(|it| it.name()).for_each(|name| builder.detach(name));
    // A native file would name the producer as the release that loads it.
    builder.header_mut().producer = None;
    builder.finish()
}

fn registry(schema: &Schema) -> Registry {
    let mut registry = Registry::new();
    registry.add(schema.clone());
    registry
}
