//! Lists in messages.

use std::borrow::Borrow;

/// Such as "a, b and c", if `before_last` is " and ".
pub(crate) fn series(items: &[impl Borrow<str>], before_last: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => {
            others.join(", ") + before_last + last.borrow()
        }
        _ => items.concat(),
    }
}
