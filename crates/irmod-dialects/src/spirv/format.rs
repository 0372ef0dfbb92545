//! SPIR-V as a [`NativeFormat`].

use std::io::Write;

use bytes::Bytes;
use irmod_core::Result;
use irmod_core::module::{Inst, Module, Op, Operand};
use irmod_core::native::{Naming, NativeFormat, Notation};
use irmod_core::requirements;
use irmod_core::schema::{OpDef, OperandDef, Schema, Table};

use super::requirements::SpirvRequirements;
use super::{export, import, plan, sets};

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
        &["spv"]
    }

    fn owns_extensions(&self) -> bool {
        true
    }

    fn near_miss(&self, start: &[u8]) -> Option<&'static str> {
        let text = String::from_utf8_lossy(start);
        if start.starts_with(b"LOMS") {
            Some("encoded with SMOL-V; decode it to SPIR-V first")
        } else if text.contains("0x07230203") || text.contains("0x03, 0x02, 0x23, 0x07") {
            Some("C source with SPIR-V as an array; have the compiler write a binary file")
        } else if text.contains("OpCapability ") {
            Some("SPIR-V assembly; `spirv-as` assembles it")
        } else if text.contains("#version ") {
            Some("a shader's source; compile it first")
        } else {
            None
        }
    }

    fn refusals(&self, module: &Module, schema: &Schema, release: &Table) -> Result<Vec<String>> {
        requirements::refusals(&SpirvRequirements, module, schema, release)
    }

    fn stores(&self, operand: &OperandDef) -> bool {
        plan::is_stored(operand)
    }

    fn has_compound_operands(&self) -> bool {
        true
    }

    fn notation_of_op(&self, op: &OpDef) -> Option<Notation<'static>> {
        matches!(op.name(), "OpConstant" | "OpSpecConstant").then_some(Notation::OfType)
    }

    fn notation_of_type(&self, ty: Inst<'_, Op<'_>>) -> Notation<'static> {
        match (ty.stored_op().name, ty.operand(0)) {
            (Some("OpTypeFloat"), Some(Operand::Literal(32))) => Notation::Float32,
            _ => Notation::Unsigned,
        }
    }

    fn names_by_instruction(&self, operand: &OperandDef) -> bool {
        operand.kind() == "LiteralExtInstInteger"
    }

    fn name_in(&self, inst: Inst<'_, Op<'_>>, value: u32) -> Option<(&'static str, &'static str)> {
        let import = inst.view().get(inst.operand(0)?.target()?).ok()?;
        let (set, table) = sets::latest(str::from_utf8(import.operand(0)?.bytes()?).ok()?)?;
        Some((set, table.by_id(value)?.name()))
    }

    fn value_named(&self, set: &str, name: &str) -> Option<u32> {
        sets::latest(set)?.1.op(name).ok()?.id()
    }
}
