//! What the kind of an operand says about its stored value.

use super::enums::EnumDef;

/// The kinds that irmod gives a meaning to.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'t> {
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

impl<'t> Kind<'t> {
    /// `values` are those that the table gives the name, if any.
    pub fn named(name: &str, values: Option<&'t EnumDef>) -> Self {
        match name {
            "ref" => Self::Ref,
            "int" => Self::Int,
            "uint" => Self::Uint,
            "float" => Self::Float,
            "bool" => Self::Bool,
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "any" => Self::Any,
            _ => values.filter(|it| !it.is_empty()).map_or(Self::Other, Self::Enum),
        }
    }
}
