//! What a Slang module needs of a release.

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{Compiler, Match, Needs, Reader, Requirements};

use super::slangc::Slangc;

pub(super) struct SlangRequirements;

impl Requirements for SlangRequirements {
    /// These are for irmod to load the IR. [`Slangc`] answers for the file.
    fn needs(&self, module: &Module, reader: Reader<'_>) -> Result<Needs> {
        let module = reader.schema.name_ops(module, reader.table)?;
        Needs::of_ops(&module, reader, Match::Name)
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        Some(&Slangc)
    }
}
