//! How a literal is spelled. Every spelling reads back as the same bits, so a wrong guess at an
//! operand's meaning costs only clarity.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::module::{Inst, Op};
use crate::native::Notation;
use crate::schema::{EnumDef, Enumerant, Kind, OpDef, OperandDef, Quantifier, Table};
use crate::text::syntax::{is_plain_word, push_number};

impl<'t> Notation<'t> {
    /// By operand. The last one repeats.
    pub(in crate::text) fn of_operands(table: &'t Table, op: &OpDef) -> Vec<Self> {
        if let Some(notation) = table.native_format().and_then(|format| format.notation_of_op(op)) {
            return vec![notation];
        }
        let mut notations = Vec::new();
        for operand in table.stored_operands(op) {
            notations.push(Self::of(table, operand));
            if operand.quantifier() == Quantifier::Variadic {
                return notations;
            }
        }
        notations.push(Self::Bits);
        notations
    }

    pub(in crate::text) fn of_type(table: Option<&Table>, ty: Inst<'_, Op<'_>>) -> Self {
        let format = table.and_then(|table| table.native_format());
        format.map_or(Self::Bits, |format| format.notation_of_type(ty))
    }

    pub(super) fn of(table: &'t Table, operand: &OperandDef) -> Self {
        match table.kind(operand.kind()) {
            Kind::Int => Self::Signed,
            Kind::Float => Self::Float64,
            Kind::Bool => Self::Bool,
            Kind::Enum(kind) => Self::Enum(kind),
            Kind::Uint => Self::Unsigned,
            _ => Self::Bits,
        }
    }

    #[inline]
    pub(super) fn push(self, value: u64, out: &mut String) {
        let (narrow, wide) = (u32::try_from(value).map(f32::from_bits), f64::from_bits(value));
        let _ = match (self, narrow) {
            (Self::Float32, Ok(narrow)) if narrow.is_finite() => write!(out, "{narrow:?}f32"),
            (Self::Float64, _) if wide.is_finite() => write!(out, "{wide:?}"),
            // No decimal spelling keeps the payload of a NaN.
            (Self::Float32 | Self::Float64, _) => write!(out, "{value:#x}"),
            (Self::Bool, _) if value <= 1 => write!(out, "{}", value == 1),
            (Self::Signed, _) => return push_number(out, value.cast_signed()),
            _ => return push_number(out, value),
        };
    }
}

/// The enumerants that have been printed, by kind and name.
#[derive(Default)]
pub(super) struct NamedValues<'t>(BTreeMap<(&'t str, &'t str), u32>);

impl<'t> NamedValues<'t> {
    /// Prints a value by name if it has one, and gives the operands that follow from it.
    pub fn push(&mut self, kind: &'t EnumDef, value: u64, out: &mut String) -> Vec<&'t OperandDef> {
        let Some(enumerants) = enumerants(kind, value) else {
            push_number(out, value);
            return Vec::new();
        };
        let mut separator = "";
        for enumerant in &enumerants {
            out.extend([
                std::mem::replace(&mut separator, "|"),
                kind.kind(),
                ".",
                enumerant.name(),
            ]);
            self.0.insert((kind.kind(), enumerant.name()), enumerant.value());
        }
        enumerants.into_iter().flat_map(Enumerant::parameters).collect()
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'t str, &'t str, u32)> {
        self.0.iter().map(|(&(kind, name), &value)| (kind, name, value))
    }
}

/// The enumerants that add up to a value, if there are such and their names can be read back.
fn enumerants(kind: &EnumDef, value: u64) -> Option<Vec<&Enumerant>> {
    let value = u32::try_from(value).ok()?;
    let name = kind.kind();
    if !name.starts_with(char::is_alphabetic) || name.contains('.') || !is_plain_word(name) {
        return None;
    }
    let is_spellable = |it: &&Enumerant| is_plain_word(it.name()) || it.name() == "none";
    let named = |value| kind.enumerant(value).filter(is_spellable);
    if !kind.is_bits() || value == 0 {
        return Some(vec![named(value)?]);
    }
    (0..32).map(|bit| value & 1 << bit).filter(|&bit| bit != 0).map(named).collect()
}
