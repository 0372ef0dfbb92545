//! `.slang-module` files as a [`NativeFormat`].

use std::io::Write;

use bytes::Bytes;
use irmod_core::module::Module;
use irmod_core::native::{Naming, NativeFormat, Notation};
use irmod_core::requirements;
use irmod_core::schema::{OpDef, Schema, Table};
use irmod_core::{Error, Result};

use super::container::{LITERALS, STRING_BYTES};
use super::requirements::SlangRequirements;
use super::{export, import};

pub(super) struct Format;

impl NativeFormat for Format {
    fn matches(&self, start: &[u8]) -> bool {
        import::matches(start)
    }

    fn import(&self, file: &Bytes, naming: Naming<'_>) -> Result<Module> {
        import::import(file, naming)?.into_module()
    }

    fn export(&self, module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
        export::export(module, schema, out)
    }

    fn extensions(&self) -> &[&str] {
        &["slang-module"]
    }

    fn near_miss(&self, start: &[u8]) -> Option<&'static str> {
        let is_source = String::from_utf8_lossy(start).contains("[shader(");
        is_source.then_some("a shader's source; compile it first")
    }

    fn refusals(&self, module: &Module, schema: &Schema, release: &Table) -> Result<Vec<String>> {
        let mut problems = requirements::refusals(&SlangRequirements, module, schema, release)?;
        if !problems.is_empty() {
            problems.push(format!(
                "a Slang file holds an AST in the unversioned layout of the slangc that wrote it, \
                 which irmod cannot rewrite: recompile with {}, or migrate the IR alone",
                release.release()
            ));
        }
        Ok(problems)
    }

    fn check_ir_stands_alone(&self, module: &Module) -> Result<()> {
        // Such a module has the values of its constants in attachments.
        if [LITERALS, STRING_BYTES].iter().any(|name| module.attachment(name).is_some()) {
            return Err(Error::invalid(
                "the module has unknown constants, so its IR does not stand alone",
            ));
        }
        Ok(())
    }

    fn notation_of_op(&self, op: &OpDef) -> Option<Notation<'static>> {
        match op.stable_name() {
            "Constant.boolConst" => Some(Notation::Bool),
            "Constant.integer_constant" => Some(Notation::Signed),
            "Constant.float_constant" => Some(Notation::Float64),
            _ => None,
        }
    }
}
