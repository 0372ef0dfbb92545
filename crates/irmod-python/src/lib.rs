//! `irmod._native`, the native part of the Python package. `docs/python.md` is the manual.
//!
//! The comments on what Python sees are its docstrings, and `python/irmod/_native.pyi` has the types.
//! Arguments become Rust values first, so that the work can be done without the GIL.

mod arguments;
mod bundle;
mod check;
mod diff;
mod errors;
mod folder;
mod fork;
mod handle;
mod instruction;
mod module;
mod packing;
mod records;
mod source;
mod store;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::arguments::{OneOrMany, registry_with};
use crate::errors::Result;

/// The names of a dialect's releases, oldest first, each as DIALECT@RELEASE.
#[pyfunction]
#[pyo3(signature = (dialect, *, schemas = None))]
fn releases(
    py: Python<'_>,
    dialect: &str,
    schemas: Option<OneOrMany<PathBuf>>,
) -> Result<Vec<String>> {
    let registry = registry_with(py, &arguments::all(schemas))?;
    let releases = registry.schema(dialect)?.releases();
    Ok(releases.map(|release| format!("{dialect}@{}", release.name())).collect())
}

/// Let each call use up to this many threads, its own included. With 1, irmod starts none.
///
/// The default is the number of cores.
#[pyfunction]
fn set_thread_limit(threads: NonZeroUsize) {
    irmod::threads::set_limit(threads);
}

/// The native part of irmod. Import its names from `irmod`.
#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        bundle::Bundle,
        check::check,
        diff::diff,
        folder::Folder,
        instruction::Instruction,
        module::Module,
        packing::{pack, unpack},
        releases, set_thread_limit,
        store::Store,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::fork::register(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
