//! Operands, and how a schema spells them.

use std::fmt;
use std::str::FromStr;

use super::packed::{pack_fields, pack_variants};
use super::parse_error::ParseError;

/// The kind of an operand whose schema gives none: a reference to an instruction.
const REFERENCE: &str = "ref";

/// One operand of an op, written `name: kind` with a final `?` or `*` if it is not required.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OperandDef {
    name: String,
    pub(crate) kind: String,
    quantifier: Quantifier,
}

/// How many times an operand appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Variadic,
}

impl OperandDef {
    #[doc(hidden)]
    pub fn new(name: &str, kind: Option<&str>, quantifier: Quantifier) -> Self {
        let name = if name == "_" { "" } else { name };
        Self { name: name.into(), kind: kind.unwrap_or(REFERENCE).into(), quantifier }
    }

    /// The name, which is empty if the table gives none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind as the dialect spells it, or `ref` if the table gives none.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    #[doc(hidden)]
    pub fn has_kind(&self) -> bool {
        self.kind != REFERENCE
    }

    /// How many times it appears.
    pub fn quantifier(&self) -> Quantifier {
        self.quantifier
    }
}

/// Whether an operand's position alone says which of these it is: the required ones come first,
/// and only the last can repeat.
pub(crate) fn is_positional(operands: &[OperandDef]) -> bool {
    operands
        .is_sorted_by(|a, b| a.quantifier <= b.quantifier && a.quantifier != Quantifier::Variadic)
}

impl FromStr for OperandDef {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (rest, quantifier) = match text.trim_end() {
            text if text.ends_with('?') => (&text[..text.len() - 1], Quantifier::Optional),
            text if text.ends_with('*') => (&text[..text.len() - 1], Quantifier::Variadic),
            text => (text, Quantifier::One),
        };
        let (name, kind) = rest.split_once(':').unwrap_or((rest, REFERENCE));
        let (name, kind) = (name.trim(), kind.trim());
        let is_word = |word: &str| {
            !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || ":?*,".contains(c))
        };
        if !is_word(name) || !is_word(kind) {
            return Err(ParseError(format!(
                "{text:?} is not an operand such as \"lhs\", \"value: int\", \"else?\" or \"args*\""
            )));
        }
        Ok(Self::new(name, Some(kind), quantifier))
    }
}

impl fmt::Display for OperandDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.name.is_empty() { "_" } else { &self.name })?;
        if self.has_kind() {
            write!(f, ": {}", self.kind)?;
        }
        f.write_str(match self.quantifier {
            Quantifier::One => "",
            Quantifier::Optional => "?",
            Quantifier::Variadic => "*",
        })
    }
}

pack_fields!(OperandDef { name, kind, quantifier });
pack_variants!(Quantifier { One, Optional, Variadic });
