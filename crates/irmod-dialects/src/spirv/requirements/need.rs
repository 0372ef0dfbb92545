//! What a SPIR-V module can need besides an op.

use irmod_core::requirements::{CauseKind, Need, Reader, Subject};
use irmod_core::schema::{Enumerant, OpDef, Table};

use super::shape::{Grammar, Misfit, Token, UndefinedIds};
use crate::spirv::sets;

/// Causes are listed in the order of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum SpirvNeed {
    /// A named value, or one bit of a mask.
    Enumerant { kind: String, value: u32 },
    /// An op with operands that not every grammar may list.
    Operands { opcode: u32, tokens: Vec<Token> },
    /// A reader need not know an extension, but it may call for a later version.
    Extension(String),
    /// An extended instruction set, by the name that the module imports.
    Set(String),
    /// An instruction of such a set, with its operands.
    Extended { set: String, number: u32, tokens: Vec<Token> },
}

impl Need for SpirvNeed {
    fn is_met(&self, table: &Table) -> bool {
        match self {
            Self::Enumerant { kind, value } => enumerant(kind, *value, table).is_some(),
            Self::Operands { opcode, tokens } => {
                let Some(op) = table.by_id(*opcode) else { return true };
                let reading = Grammar::core(table).read(op, tokens, UndefinedIds::Refused);
                // An unknown value is a need of its own.
                reading.fit != Err(Misfit::Operands)
            }
            Self::Extension(_) => true,
            Self::Set(name) => sets::is_non_semantic(name) || sets::imported(name, table).is_some(),
            Self::Extended { set, number, tokens } => {
                let Some(own) = sets::imported(set, table) else { return true };
                let Some(op) = own.by_id(*number) else { return false };
                let reading = Grammar { own, core: table }.read(op, tokens, UndefinedIds::Allowed);
                reading.fit.is_ok()
            }
        }
    }

    fn subject(&self, reader: Reader<'_>) -> Subject {
        let mut tables = reader.own_and_latest();
        match self {
            Self::Enumerant { kind, value } => {
                let known = tables.find_map(|table| enumerant(kind, *value, table));
                Subject::named(kind, known.map(Enumerant::name), Some(*value))
            }
            Self::Operands { opcode, tokens } => {
                let name = reader.table.by_id(*opcode).map(OpDef::name);
                Subject::named("op", name, Some(*opcode))
                    .followed_by(format_args!("with these {} operands", tokens.len()))
            }
            Self::Extension(name) => Subject::named("the extension", Some(name), None),
            Self::Set(name) => Subject::named("the instruction set", Some(name), None),
            Self::Extended { set, number, .. } => {
                let known = tables.find_map(|table| extended_op(set, *number, table));
                Subject::named("instruction", known.map(OpDef::name), Some(*number))
                    .followed_by(format_args!("of {set}"))
            }
        }
    }

    fn problem(&self, reader: Reader<'_>) -> (CauseKind, String) {
        let table = reader.table;
        let kind = match self {
            Self::Extended { .. } if self.applies_to(table) => {
                return (CauseKind::Operands, format!("has operands that do not fit {table}"));
            }
            Self::Enumerant { .. } => CauseKind::MissingEnumerant,
            Self::Operands { .. } => CauseKind::Operands,
            Self::Extension(_) | Self::Set(_) | Self::Extended { .. } => CauseKind::MissingOp,
        };
        (kind, format!("is not in {table}"))
    }

    fn applies_to(&self, table: &Table) -> bool {
        match self {
            Self::Operands { opcode, .. } => table.by_id(*opcode).is_some(),
            Self::Extended { set, number, .. } => extended_op(set, *number, table).is_some(),
            _ => true,
        }
    }

    fn is_listed_in_diff(&self) -> bool {
        matches!(self, Self::Enumerant { .. })
    }
}

pub(super) fn enumerant<'t>(kind: &str, value: u32, table: &'t Table) -> Option<&'t Enumerant> {
    table.enumeration(kind)?.enumerant(value)
}

pub(super) fn extended_op(set: &str, number: u32, core: &Table) -> Option<&'static OpDef> {
    sets::imported(set, core)?.by_id(number)
}
