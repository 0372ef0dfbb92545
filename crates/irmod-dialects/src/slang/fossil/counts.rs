//! How long each array of a blob is.

use super::Array;

/// The sizes of the table, which fix where everything goes.
#[derive(Clone, Copy, Default)]
pub(in super::super) struct Counts {
    pub instructions: usize,
    /// Operands only, without the types.
    pub references: usize,
    pub locations: usize,
    pub strings: usize,
    pub string_bytes: usize,
    pub literals: usize,
}

impl Counts {
    pub(super) fn of(&self, array: Array) -> usize {
        match array {
            Array::Headers | Array::ChildCounts | Array::Locations => self.instructions,
            Array::References => self.instructions + self.references,
            Array::StringLengths => self.strings,
            Array::StringBytes => self.string_bytes,
            Array::Literals => self.literals,
        }
    }
}
