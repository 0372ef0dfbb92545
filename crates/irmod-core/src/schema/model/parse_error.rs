//! The error for a misspelled version or operand.

use std::fmt::Display;

/// Why some text is not a version, a range of them or an [`OperandDef`](super::OperandDef).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(pub(super) String);

impl Display for ParseError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParseError {}
