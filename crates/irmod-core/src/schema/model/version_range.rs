//! The versions of a dialect that write an op.

use std::fmt;
use std::str::FromStr;

use super::packed::pack_fields;
use super::parse_error::ParseError;

/// The end of a range that is still open.
const CURRENT: &str = "current";

/// A version of three parts, such as 1.4.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DialectVersion {
    /// The first number.
    pub major: u32,
    /// The second.
    pub minor: u32,
    /// The third.
    pub patch: u32,
}

/// The versions of a dialect that write an op, spelled `0.9.0 to 1.4.0` or `1.5.0 to current`.
///
/// A later version still reads the op, for as long as its table lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VersionRange {
    first: DialectVersion,
    last: Option<DialectVersion>,
}

impl VersionRange {
    /// The range between two versions, of which the last may be `current`.
    pub fn between(first: &str, last: &str) -> Result<Self, ParseError> {
        let first: DialectVersion = first.parse()?;
        let last = if last == CURRENT { None } else { Some(last.parse()?) };
        match last {
            Some(last) if last < first => {
                Err(ParseError(format!("the last version, {last}, is before the first, {first}")))
            }
            _ => Ok(Self { first, last }),
        }
    }

    /// The first version that writes the op.
    pub fn first(self) -> DialectVersion {
        self.first
    }

    /// The last that does, or `None` if the current one still does.
    pub fn last(self) -> Option<DialectVersion> {
        self.last
    }
}

impl FromStr for DialectVersion {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parts: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        match parts.as_deref() {
            Some(&[major, minor, patch]) => Ok(Self { major, minor, patch }),
            _ => Err(ParseError(format!("{text:?} is not a version such as \"1.4.0\""))),
        }
    }
}

impl FromStr for VersionRange {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let Some((first, last)) = text.split_once(" to ") else {
            return Err(ParseError(format!(
                "{text:?} is not a range such as \"0.9.0 to 1.4.0\" or \"1.5.0 to {CURRENT}\""
            )));
        };
        Self::between(first, last)
    }
}

impl fmt::Display for DialectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) => write!(f, "{} to {last}", self.first),
            None => write!(f, "{} to {CURRENT}", self.first),
        }
    }
}

pack_fields!(DialectVersion { major, minor, patch });
pack_fields!(VersionRange { first, last });
