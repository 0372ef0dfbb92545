//! The native base of `irmod.Folder`.

use std::ffi::OsStr;
use std::sync::Arc;

use irmod::fileset::FileSet;
use irmod::store::StoredFolder;
use irmod::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{VersionName, file_name};
use crate::errors::{Result, no_such_key};
use crate::fork::without_gil;
use crate::records::{self, Object};
use crate::store::{OpenStore, Store};

/// A version that is a folder, and its list of files.
pub struct Listed<'s> {
    pub folder: StoredFolder<'s>,
    files: FileSet<'s>,
}

self_cell::self_cell!(
    /// Such a folder, with the store that it is read from.
    pub struct OpenFolder {
        owner: Arc<OpenStore>,
        #[covariant]
        dependent: Listed,
    }
);

/// The native base of `irmod.Folder`.
#[pyclass(module = "irmod._native", frozen, mapping, subclass)]
pub struct Folder {
    pub opened: Arc<OpenFolder>,
    /// The store that it is in.
    #[pyo3(get)]
    store: Py<Store>,
}

#[pymethods]
impl Folder {
    #[new]
    #[pyo3(signature = (store, name, version = None))]
    fn new(
        py: Python<'_>,
        store: Py<Store>,
        name: &str,
        version: Option<VersionName>,
    ) -> Result<Self> {
        let owner = store.get().opened(py)?;
        let opened = without_gil(py, || {
            OpenFolder::try_new(owner, |owner| {
                let folder = owner.store.get_folder(name, VersionName::select(&version))?;
                folder.files().map(|files| Listed { folder, files })
            })
        })?;
        Ok(Self { opened: Arc::new(opened), store })
    }

    /// The version that it is.
    #[getter]
    fn version<'py>(&self, py: Python<'py>) -> Object<'py> {
        records::version(py, self.opened.borrow_dependent().folder.version())
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Result<Bound<'py, PyBytes>> {
        let files = self.files();
        let file = file_name(key)?.and_then(|name| files.file(&*name));
        let file = file.ok_or_else(|| no_such_key(key, files.origin()))?;
        let registry = &self.opened.borrow_owner().registry;
        let bytes = without_gil(key.py(), || file.bytes(registry)).map_err(not_as_key_error)?;
        Ok(PyBytes::new(key.py(), &bytes))
    }

    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        Ok(file_name(key)?.is_some_and(|name| self.files().file(&*name).is_some()))
    }

    fn __len__(&self) -> usize {
        self.files().files().len()
    }

    fn _names(&self) -> Vec<&OsStr> {
        self.files().files().map(|file| file.name()).collect()
    }
}

impl Folder {
    fn files(&self) -> &FileSet<'_> {
        &self.opened.borrow_dependent().files
    }
}

/// A file that was collected after it was listed must not pass for one that the folder never had.
fn not_as_key_error(error: Error) -> Error {
    if error.kind() == ErrorKind::NotFound { Error::invalid(error) } else { error }
}
