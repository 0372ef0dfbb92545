//! The newest version of a dialect that a driver takes.

use std::fmt;
use std::str::FromStr;

use irmod_core::requirements::VersionLimit;

use crate::dialects::{Plugin, Registry};
use crate::error::{Error, Result};

/// The newest version of a dialect that a driver takes, such as `vulkan1.1` or `sm6.6`.
///
/// Each dialect has its own spellings. `str::parse` knows those of the built-in ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(VersionLimit);

impl Target {
    /// The target that `text` names, for the first of the registry's dialects that has one.
    pub fn new(registry: &Registry, text: &str) -> Result<Self> {
        let dialects = || registry.plugins().filter_map(Plugin::requirements);
        if let Some(limit) = dialects().find_map(|dialect| dialect.parse_target(text)) {
            return Ok(Self(limit));
        }
        let known: Vec<_> = dialects().filter_map(|dialect| dialect.describe_targets()).collect();
        Err(Error::invalid(match known[..] {
            [] => format!("{text:?} is no target: no dialect has any"),
            [only] => format!("{text:?} is not {only}"),
            _ => format!("{text:?} is neither {}", known.join(", nor ")),
        }))
    }

    /// The dialect that it is for.
    pub fn dialect(self) -> &'static str {
        self.0.dialect
    }

    pub(super) fn limit(self) -> VersionLimit {
        self.0
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(&Registry::new(), text)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0.noun, self.0.version)
    }
}
