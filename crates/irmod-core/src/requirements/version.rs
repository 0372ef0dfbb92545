//! A module's version, held against a release and against a target.

use super::cause::{Cause, CauseKind, Subject};
use super::need::Need;
use super::reader::Reader;
use crate::schema::{SpecVersion, Table};

/// The version in a module's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct VersionNeed(pub u64);

impl Need for VersionNeed {
    fn is_met(&self, table: &Table) -> bool {
        table.module_versions().is_none_or(|range| range.contains(&self.0))
    }

    fn subject(&self, reader: Reader<'_>) -> Subject {
        let style = reader.version_style;
        Subject::new(style.noun).followed_by((style.spell)(self.0))
    }

    fn problem(&self, reader: Reader<'_>) -> (CauseKind, String) {
        let range = reader.table.module_versions().unwrap_or(0..=0);
        let [low, high] = [*range.start(), *range.end()].map(reader.version_style.spell);
        (CauseKind::Version, format!("is outside the {low} to {high} of {}", reader.table))
    }
}

/// The newest version of a dialect that a target, such as a driver, takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VersionLimit {
    /// The dialect's name.
    pub dialect: &'static str,
    /// What goes before the version in a report, such as "shader model".
    pub noun: &'static str,
    /// The version as people know it.
    pub version: SpecVersion,
    /// The same version as a module's header has it.
    pub module_version: u64,
    /// The version of the graphics API, if that has numbers of its own, as Vulkan does.
    pub api_version: Option<SpecVersion>,
}

impl VersionLimit {
    /// The cause against a module whose own version is later.
    pub(super) fn cause(self, needed: VersionNeed, reader: Reader<'_>) -> Option<Cause> {
        if needed.0 <= self.module_version {
            return None;
        }
        let (own, limit) = (needed.subject(reader), self.version);
        let message = format!("the module is for {own}, and the target is {limit}");
        Some(Cause::new(CauseKind::Target, message))
    }
}
