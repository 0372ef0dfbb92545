//! Compilers that ask more of a file than their op table shows.

use std::collections::BTreeSet;

use super::cause::Cause;
use super::needs::Needs;
use super::reader::Reader;
use crate::error::{Error, Result};
use crate::module::Module;

/// A dialect's compiler, if its files hold parts that only the release which wrote them is sure to load.
///
/// A check then gives two answers: whether the compiler will load the file, and whether irmod can
/// resolve its IR. The oldest release that accepts the file is its writer's, or there is none.
pub trait Compiler: Send + Sync {
    /// The program's name, for reports.
    fn name(&self) -> &'static str;

    /// The option with which the program prints the name of its release, and nothing else.
    fn version_option(&self) -> Option<&'static str> {
        None
    }

    /// Why the compiler of the release `reader` will not, or may not, load the module's file.
    fn causes(&self, module: &Module, needs: &Needs, reader: Reader<'_>) -> Result<Vec<Cause>>;

    /// If an error from importing a file shows that it is sound but no release loads it, the cause.
    fn cause_of_error(&self, _error: &Error) -> Option<Cause> {
        None
    }

    /// The modules that the compiler has to find before it loads this one. None if that cannot be told.
    fn imports(&self, _module: &Module) -> Result<Option<BTreeSet<String>>> {
        Ok(Some(BTreeSet::new()))
    }

    /// The files in which it looks for one of those.
    fn files_of_import(&self, _name: &str) -> ImportFiles {
        ImportFiles::default()
    }
}

/// The paths that an import may have, relative to the folder of the module that imports it.
#[derive(Clone, Debug, Default)]
pub struct ImportFiles {
    /// As a compiled module, in the order that they are tried.
    pub compiled: Vec<String>,
    /// As source, which is used if there is no compiled module.
    pub sources: Vec<String>,
}
