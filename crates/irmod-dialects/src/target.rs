//! How the built-in dialects spell a target.

use irmod_core::schema::SpecVersion;

/// The word before a target's version, in lower case, and the version. `SM_6_6` gives `sm` and 6.6.
pub(super) fn split_target(text: &str) -> Option<(String, SpecVersion)> {
    let (prefix, number) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let version = number.replace('_', ".").parse().ok()?;
    Some((prefix.trim_end_matches(['-', '_', ' ']).to_ascii_lowercase(), version))
}
