//! One op, while `DxilOperations.cpp` is being read.

use irmod_core::schema::model::{Spot, Traits};

/// One line of the table, while the rest of the file adds to it.
pub(super) struct Row<'a> {
    /// The name of its `OpCode`.
    pub symbol: &'a str,
    pub name: &'a str,
    pub id: u32,
    pub at: Spot,
    pub traits: Traits,
}

/// The memory that a copy of these takes.
pub(super) fn size_of_words(words: &[String]) -> usize {
    size_of_val(words) + words.iter().map(String::len).sum::<usize>()
}
