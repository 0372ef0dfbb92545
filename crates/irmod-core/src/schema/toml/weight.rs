//! Roughly how much memory a copy of a value takes.

use std::hash::{Hash, Hasher};

/// What a field, or a string's own record, is taken to cost.
const FIELD_BYTES: usize = 16;

/// `Hash` is the derived visit of every field, so no new field can be forgotten here.
pub(super) fn weight(value: impl Hash) -> usize {
    let mut scale = Scale(0);
    value.hash(&mut scale);
    scale.0
}

struct Scale(usize);

impl Hasher for Scale {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += FIELD_BYTES + bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}
