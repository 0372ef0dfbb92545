//! How the operands of an op are spelled. Every spelling reads back as the same bits, so a wrong
//! guess at an operand's meaning costs only clarity.

use crate::module::{Inst, Op, StoredOp};
use crate::native::Notation;
use crate::schema::model::{Integer, split_signature};
use crate::schema::{Kind, OpDef, OperandDef, Quantifier, Table};

/// How one operand is spelled.
#[derive(Clone, Copy)]
pub(super) struct Style<'t> {
    /// For a literal, or for each number of a list.
    pub notation: Notation<'t>,
    pub bytes: BytesStyle,
}

/// What an operand's bytes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BytesStyle {
    /// They could be anything.
    Unknown,
    String,
    Hex,
    List,
}

impl<'t> Style<'t> {
    pub const UNKNOWN: Self = Self { notation: Notation::Bits, bytes: BytesStyle::Unknown };

    /// By operand. The last one repeats. A signature says what the writer meant, so it comes first.
    pub fn of_operands(stored: StoredOp<'_>, op: Op<'t>, table: Option<&'t Table>) -> Vec<Self> {
        match (stored.signature, table.zip(op.known())) {
            (Some(signature), _) => Self::of_signature(signature),
            (None, Some((table, op))) => Self::of_definition(table, op),
            (None, None) => vec![Self::UNKNOWN],
        }
    }

    fn of_signature(signature: &str) -> Vec<Self> {
        let kinds = split_signature(signature).map(|(_, kind)| Kind::parse(kind));
        kinds.map(Self::of_kind).chain([Self::UNKNOWN]).collect()
    }

    fn of_definition(table: &'t Table, op: &'t OpDef) -> Vec<Self> {
        if let Some(notation) = table.native_format().and_then(|format| format.notation_of_op(op)) {
            return vec![Self { notation, ..Self::UNKNOWN }];
        }
        let mut styles = Vec::new();
        for operand in table.stored_operands(op) {
            styles.push(Self::of(table, operand));
            if operand.quantifier() == Quantifier::Variadic {
                return styles;
            }
        }
        styles.push(Self::UNKNOWN);
        styles
    }

    pub fn of(table: &'t Table, operand: &'t OperandDef) -> Self {
        if table.native_format().is_some_and(|format| format.names_by_instruction(operand)) {
            return Self { notation: Notation::ByInstruction, ..Self::UNKNOWN };
        }
        match table.kind(operand.kind()) {
            Kind::Enum(values) => {
                Self { notation: Notation::Enum(values), bytes: BytesStyle::String }
            }
            kind => Self::of_kind(kind),
        }
    }

    fn of_kind(kind: Kind<'_>) -> Self {
        let kind = kind.stored();
        let item = kind.packed_item();
        let bytes = match kind {
            _ if item.is_some() => BytesStyle::List,
            Kind::Any | Kind::Other => BytesStyle::Unknown,
            Kind::Serde | Kind::Integer(Integer { bits: 128, .. }) => BytesStyle::Hex,
            _ => BytesStyle::String,
        };
        let notation = match item.unwrap_or(kind) {
            Kind::Integer(Integer { is_signed: true, .. }) => Notation::Signed,
            Kind::Integer(_) | Kind::Char => Notation::Unsigned,
            Kind::Float32 => Notation::Float32,
            Kind::Float64 => Notation::Float64,
            Kind::Bool => Notation::Bool,
            _ => Notation::Bits,
        };
        Self { notation, bytes }
    }
}

/// What [`Notation::OfType`] stands for in an instruction of this type.
pub(super) fn notation_of_type(table: Option<&Table>, ty: Inst<'_, Op<'_>>) -> Notation<'static> {
    let format = table.and_then(|table| table.native_format());
    format.map_or(Notation::Bits, |format| format.notation_of_type(ty))
}
