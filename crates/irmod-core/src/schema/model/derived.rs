//! What differs in a schema that describes derived types.
//!
//! Their modules hold no stable name and no revision. They spell each op with the name and the
//! signature that it had when they were written, so any change to either makes another revision.

use super::fit::Fit;
use super::kind::Kind;
use super::op::Op;

/// The op of a list that is neither empty nor of numbers.
pub const LIST: &str = "list";

/// The module version that stands for a root with no `version`.
pub const NO_VERSION: u64 = 0;

impl Op {
    /// The signature that a derived module gives it. It is empty if that has none.
    pub fn signature(&self) -> String {
        let operands = self.traits.operands.iter().filter(|_| self.name() != LIST);
        Vec::from_iter(operands.map(|it| format!("{}:{}", it.name(), it.kind()))).join(",")
    }
}

/// Whether an operand of the `old` kind is, as it stands, one of the `new` kind. The names of types
/// do not count, since a child has an op and a step of its own.
pub fn carries_over(old: &str, new: &str) -> bool {
    let is_packed = |kind: Kind<'_>| kind.packed_item().is_some();
    match (Kind::parse(old), Kind::parse(new)) {
        _ if old == new => true,
        (Kind::Other | Kind::Generic { .. }, Kind::Other | Kind::Generic { .. }) => true,
        (Kind::Newtype { inner: old, .. }, Kind::Newtype { inner: new, .. })
        | (Kind::Option(old), Kind::Option(new)) => carries_over(old, new),
        (before @ Kind::List(old), after @ Kind::List(new)) => {
            is_packed(before) == is_packed(after) && carries_over(old, new)
        }
        (old, new) => Fit::of_kinds(old, new) != Fit::Broken,
    }
}
