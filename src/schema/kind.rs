//! What the kind of an operand says about its stored value.

use super::{EnumDef, OperandDef, Table};

/// The kinds that irmod gives a meaning to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind<'t> {
    Ref,
    Int,
    Uint,
    Float,
    Bool,
    String,
    Bytes,
    /// One operand of any sort.
    Any,
    Enum(&'t EnumDef),
    /// An op or a class, which makes it a reference, or else a kind that only the dialect knows.
    Other,
}

impl Table {
    pub(crate) fn kind_of(&self, operand: &OperandDef) -> Kind<'_> {
        match operand.kind() {
            "ref" => Kind::Ref,
            "int" => Kind::Int,
            "uint" => Kind::Uint,
            "float" => Kind::Float,
            "bool" => Kind::Bool,
            "string" => Kind::String,
            "bytes" => Kind::Bytes,
            "any" => Kind::Any,
            other => self.enumeration(other).map_or(Kind::Other, Kind::Enum),
        }
    }
}
