//! The text form, with what the built-in dialects add to it.

use super::{Registry, spirv};
use crate::error::Result;
use crate::module::{Identity, Inst, Module, Op, Operand};
use crate::schema::Table;
use crate::text::{self, Hints, Notation, Printer};

const SLANG: Hints = Hints {
    of_op: |op| match op.stable_name() {
        "Constant.boolConst" => Some(Notation::Bool),
        "Constant.integer_constant" => Some(Notation::Signed),
        "Constant.float_constant" => Some(Notation::Float64),
        _ => None,
    },
    ..Hints::NONE
};

const SPIRV: Hints = Hints {
    of_op: |op| matches!(op.name(), "OpConstant" | "OpSpecConstant").then_some(Notation::OfType),
    of_type: spirv_notation,
    is_stored: spirv::is_stored,
};

fn spirv_notation(ty: Inst<'_, Op<'_>>) -> Notation<'static> {
    match (ty.stored_op().name, ty.operand(0)) {
        (Some("OpTypeFloat"), Some(Operand::Literal(32))) => Notation::Float32,
        _ => Notation::Unsigned,
    }
}

fn hints(dialect: &str) -> Hints {
    match dialect {
        "slang" => SLANG,
        "spirv" => SPIRV,
        _ => Hints::NONE,
    }
}

impl Registry {
    /// A printer of the text form, with the names of `reader`, or else those of the module's
    /// [`default_table`](Self::default_table). A dialect with no schema prints its stable names.
    pub fn printer<'t>(
        &'t self,
        module: &Module,
        reader: Option<&'t Table>,
    ) -> Result<Printer<'t>> {
        let hints = hints(&module.header().dialect);
        let table = reader.or_else(|| self.default_table(module).ok());
        let named = table.map(|table| self.name_ops(module, table)).transpose()?;
        Printer::with_hints(named.as_ref().unwrap_or(module), table, hints)
    }

    pub(super) fn read_text(&self, text: &[u8]) -> Result<Module> {
        let (module, native) = text::read(text, |dialect| self.schema(dialect), hints)?;
        let Some(digest) = native else { return Ok(module) };
        // Going through the native file proves the digest, and drops any names that only the
        // printer's release gave to ops.
        module.identity().get_or_init(|| Identity::Native(digest));
        self.read(self.to_native(&module)?)
    }
}
