//! Whom a change breaks.

use std::fmt;

/// Kinds of stored module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Files {
    /// The dialect's own files, which hold IDs.
    pub native: bool,
    /// `.irm` files, which hold stable names.
    pub irm: bool,
}

impl Files {
    /// Neither kind.
    pub const NONE: Self = Self { native: false, irm: false };
    /// Only native files.
    pub const NATIVE: Self = Self { native: true, irm: false };
    /// Both kinds.
    pub const ALL: Self = Self { native: true, irm: true };

    /// Whether it includes either kind.
    pub fn any(self) -> bool {
        self.native || self.irm
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.native, self.irm) {
            (true, true) => "native and .irm",
            (true, false) => "native",
            (false, true) => ".irm",
            (false, false) => "none",
        })
    }
}

/// Whom a change breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Breaks {
    /// The modules from before the change that a reader from after it refuses or misreads.
    pub old_modules_in_new_reader: Files,
    /// The modules from after the change that a reader from before it refuses or misreads.
    pub new_modules_in_old_reader: Files,
}

impl Breaks {
    /// Whether it breaks anyone.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl fmt::Display for Breaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OLD: &str = "old modules in a new reader";
        const NEW: &str = "new modules in an old reader";
        match (self.old_modules_in_new_reader, self.new_modules_in_old_reader) {
            (Files::NONE, Files::NONE) => f.write_str("nobody"),
            (old, Files::NONE) => write!(f, "{OLD} ({old})"),
            (Files::NONE, new) => write!(f, "{NEW} ({new})"),
            (old, new) if old == new => write!(f, "{OLD} and {NEW} ({old})"),
            (old, new) => write!(f, "{OLD} ({old}) and {NEW} ({new})"),
        }
    }
}
