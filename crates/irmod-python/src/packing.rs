//! `irmod.pack` and `irmod.unpack`.

use std::path::PathBuf;

use irmod::bundle::{Packed, Packer};
use pyo3::prelude::*;

use crate::arguments::{self, File, OneOrMany, excluded, expected, registry_with};
use crate::bundle::{self, Bundle};
use crate::errors::{Failure, Result};
use crate::fork::without_gil;
use crate::records::record;
use crate::source::Source;

/// Write a folder as a bundle, or with `base` as a patch. The file appears whole or not at all.
///
/// `files` is the path of a folder or a bundle, or a mapping from names to bytes-like objects or
/// `pathlib.Path`s, such as a `Bundle` or a `Folder`. `base` is the bundle that the patch will apply
/// to, with any patches of its own. `exclude` leaves out what its globs match, as `.gitignore` would.
#[pyfunction]
#[pyo3(signature = (files, output, *, base = None, exclude = None, schemas = None))]
pub fn pack<'py>(
    py: Python<'py>,
    files: Source,
    output: PathBuf,
    base: Option<Base>,
    exclude: Option<OneOrMany<String>>,
    schemas: Option<OneOrMany<PathBuf>>,
) -> Result<Bound<'py, PyAny>> {
    let registry = registry_with(py, &arguments::all(schemas))?;
    let exclude = excluded(exclude)?.and_path(&output);
    let Packed { files, bytes, changes, .. } = without_gil(py, || {
        let packer = Packer::new(&registry);
        let packer = match base {
            None => packer,
            Some(Base::Opened(base)) => packer.base(base),
            Some(Base::File(file)) => {
                packer.base(registry.bundle_options().open(bundle::input(&file))?)
            }
        };
        packer.write(&files.files(&registry, &exclude)?, &output)
    })?;
    Ok(record!(
        py,
        Packed {
            files: files,
            size: bytes,
            added: changes.map(|changes| changes.added),
            changed: changes.map(|changes| changes.changed),
            removed: changes.map(|changes| changes.removed),
        }
    )?)
}

/// Make `folder` hold these files and no others. It has the old files or the new, and never a mix.
///
/// `files` is as for `pack`. A folder that exists is replaced only if each file in it is as irmod left
/// it, or is the same as the one that takes its place. Otherwise this raises `InvalidError`.
#[pyfunction]
#[pyo3(signature = (files, folder, *, exclude = None, schemas = None))]
pub fn unpack(
    py: Python<'_>,
    files: Source,
    folder: PathBuf,
    exclude: Option<OneOrMany<String>>,
    schemas: Option<OneOrMany<PathBuf>>,
) -> Result<()> {
    let registry = registry_with(py, &arguments::all(schemas))?;
    let exclude = excluded(exclude)?;
    Ok(without_gil(py, || files.files(&registry, &exclude)?.write(&registry, &folder))?)
}

/// The bundle that a patch applies to.
pub enum Base {
    Opened(irmod::bundle::Bundle),
    File(File),
}

impl FromPyObject<'_, '_> for Base {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(bundle) = object.cast::<Bundle>() {
            return Ok(Self::Opened(bundle.get().opened(object.py()).map_err(Failure::from)?));
        }
        let file = File::of(&object)?.map(Self::File);
        file.ok_or_else(|| expected("a Bundle, a path or a bytes-like object", &object))
    }
}
