//! A file of a folder that has been opened, but not yet read as a module.

use std::path::PathBuf;

use crate::dialects::{Form, Registry};
use crate::error::Result;
use crate::format::Storage;
use crate::module::Module;

pub(crate) enum OpenedFile {
    /// With what messages call it.
    Bytes(Storage, PathBuf),
    /// A store or a bundle holds only the module that the file stands for.
    Stored(Module),
}

impl OpenedFile {
    pub fn on_disk(path: PathBuf) -> Result<Self> {
        Ok(Self::Bytes(Storage::open(&path)?, path))
    }

    /// The file's length, unless that takes an export to learn.
    pub fn byte_count(&self) -> Option<u64> {
        match self {
            Self::Bytes(storage, _) => Some(storage.len()),
            Self::Stored(_) => None,
        }
    }

    /// False too if either is so large that it has not been read.
    pub fn has_same_bytes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(Storage::Memory(a), _), Self::Bytes(Storage::Memory(b), _)) => a == b,
            _ => false,
        }
    }

    pub fn identify(self, registry: &Registry) -> Result<(Module, Form)> {
        match self {
            Self::Bytes(storage, path) => registry.identify_storage(storage, &path),
            Self::Stored(module) => {
                let form = Form::of_stored(&module);
                Ok((module, form))
            }
        }
    }
}
