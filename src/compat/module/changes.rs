//! How much each module of a folder changed.

use serde::Serialize;

use super::InterfaceChange;
use crate::dialects::Registry;
use crate::fileset::File;
use crate::module::Module;

/// A module that was added, removed or changed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModuleChange {
    /// Its path in the folders.
    pub name: String,
    /// `None` if it was added.
    pub before: Option<Size>,
    /// `None` if it was removed.
    pub after: Option<Size>,
    /// What became of its interface, if both folders have it.
    pub interface: Option<InterfaceChange>,
}

/// How large a module is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// Of its file.
    pub bytes: u64,
    /// As `irmod info` counts them. A file that is damaged has none.
    pub instructions: u64,
}

impl Size {
    pub(super) fn of(file: Option<File<'_>>, module: Option<&Module>, registry: &Registry) -> Self {
        let bytes = file.and_then(|file| file.bytes(registry).ok()).map_or(0, |it| it.len());
        Self { bytes: bytes as u64, instructions: module.map_or(0, Module::len) as u64 }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |total, size| Self {
            bytes: total.bytes + size.bytes,
            instructions: total.instructions + size.instructions,
        })
    }
}
