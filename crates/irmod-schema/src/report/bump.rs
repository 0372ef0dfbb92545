//! The version bump that a change needs.

use std::fmt;
use std::ops::RangeInclusive;

/// How far a version has to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Level {
    /// Old and new read each other's modules.
    None,
    /// New modules may need a new reader: the newest module version rises.
    Minor,
    /// Old modules break: the oldest module version rises too.
    Major,
}

/// The version bump that a change needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bump {
    /// How far.
    pub level: Level,
    /// The least module versions that declare the change, if the old side has any to raise.
    pub module_versions: Option<RangeInclusive<u64>>,
    /// Whether the new side has made it, if that can be told.
    pub made: Option<bool>,
    /// There are errors that this bump does not account for, and mending them may call for another.
    pub errors_first: bool,
    /// The constants that hold the minimum and the maximum, which may be one.
    pub(crate) names: Option<[String; 2]>,
}

impl Bump {
    /// Whether a reader could take it for all that the new side needs.
    pub(super) fn sounds_sufficient(&self) -> bool {
        match self.made {
            Some(true) => true,
            Some(false) => self.level == Level::None,
            None => self.level != Level::Major,
        }
    }
}

impl fmt::Display for Bump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("version bump needed: ")?;
        match (self.level, self.module_versions.as_ref().map(|it| (it.start(), it.end()))) {
            (Level::None, _) if self.errors_first => return f.write_str("fix the errors first"),
            (Level::None, _) => return f.write_str("none"),
            (Level::Minor, None) => f.write_str("minor, as new modules may need a new reader")?,
            (Level::Major, None) => f.write_str("major, as old modules break")?,
            (Level::Minor, Some((_, newest))) => match &self.names {
                Some([_, maximum]) => write!(f, "minor, `{maximum}` to {newest}")?,
                None => write!(f, "minor, to maximum module version {newest}")?,
            },
            (Level::Major, Some((oldest, newest))) => match &self.names {
                Some([one, other]) if one == other => write!(f, "major, `{one}` to {newest}")?,
                Some([minimum, maximum]) => {
                    write!(f, "major, `{minimum}` to {oldest} and `{maximum}` to {newest}")?
                }
                None => {
                    write!(f, "major, to minimum module version {oldest} and maximum {newest}")?
                }
            },
        }
        f.write_str(match self.made {
            Some(true) => " (made)",
            Some(false) => " (not made)",
            None => "",
        })?;
        f.write_str(if self.errors_first { ", but fix the errors first" } else { "" })
    }
}
