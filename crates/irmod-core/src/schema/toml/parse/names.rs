//! What a release or an op may be called.

use crate::schema::model::{RELEASED, UNRELEASED};

#[doc(hidden)]
pub fn check_release_name(name: &str) -> Result<(), String> {
    if ["latest", RELEASED, UNRELEASED].contains(&name) {
        Err(format!("`{name}` has a meaning of its own, and cannot name a release"))
    } else if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c)) {
        Err(format!("{name:?} cannot name a release: use letters, digits, `-`, `_`, `.` and `+`"))
    } else {
        Ok(())
    }
}

/// The stable name of the `n`th op to be born under one name.
#[doc(hidden)]
pub fn numbered(name: &str, n: usize) -> String {
    if n == 1 { name.to_owned() } else { format!("{name}#{n}") }
}
