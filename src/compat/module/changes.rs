//! How much each module of a folder changed.

use serde::Serialize;

use super::InterfaceChange;
use crate::dialects::Registry;
use crate::error::Result;
use crate::fileset::OpenedFile;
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

/// A module, with the length of the file that it was read from.
#[derive(Clone)]
pub(super) struct Measured {
    pub module: Module,
    /// None if a store or a bundle held the module, and not its file.
    bytes: Option<u64>,
}

impl Measured {
    pub fn of(file: OpenedFile, registry: &Registry) -> Result<Self> {
        let bytes = file.byte_count();
        Ok(Self { module: file.identify(registry)?.0, bytes })
    }

    pub fn size(&self, registry: &Registry) -> Result<Size> {
        let bytes = match self.bytes {
            Some(bytes) => bytes,
            None => registry.to_file(&self.module)?.len() as u64,
        };
        Ok(Size { bytes, instructions: self.module.len() as u64 })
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
