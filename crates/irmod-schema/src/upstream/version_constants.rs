//! The constants in which another project keeps its module versions.

use std::ops::RangeInclusive;

use irmod_core::schema::Location;

/// A project that has one constant reads that version alone, and has it as both.
#[derive(Clone, Debug)]
pub(crate) struct VersionConstants {
    pub oldest: VersionConstant,
    pub newest: VersionConstant,
}

#[derive(Clone, Debug)]
pub(crate) struct VersionConstant {
    pub name: String,
    pub value: u64,
    pub location: Location,
}

impl VersionConstants {
    pub fn versions(&self) -> RangeInclusive<u64> {
        self.oldest.value..=self.newest.value
    }
}
