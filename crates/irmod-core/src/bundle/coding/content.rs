//! A module as it comes out of a bundle, and how it gets to the form that the caller wants.

use crate::error::{Error, Result};
use crate::module::{Digest, Module};
use crate::schema::Schema;
use crate::verify;

/// What is at an address.
pub enum Content {
    /// The module's native file, which has matched its checksum.
    File(Vec<u8>),
    Module(Module),
}

impl Content {
    /// The module, which is said to be of `dialect` and to have `digest`.
    pub fn into_module(self, dialect: &str, digest: Digest, origin: String) -> Result<Module> {
        match self {
            Self::Module(module) => Ok(module),
            Self::File(file) => {
                let module = built_in(dialect)?.import(file).map_err(|it| it.in_file(origin))?;
                if module.digest()? == digest { Ok(module) } else { Err(super::mislinked()) }
            }
        }
    }

    /// The module's native file.
    pub fn into_file(self) -> Result<Vec<u8>> {
        match self {
            Self::File(file) => Ok(file),
            Self::Module(module) => built_in(&module.header().dialect)?.export(&module),
        }
    }
}

fn built_in(dialect: &str) -> Result<&'static Schema> {
    verify::built_in(dialect).ok_or_else(|| {
        Error::unsupported(format_args!(
            "going between a module and its native file takes the dialect {dialect:?}, which is \
             not built into this program"
        ))
    })
}
