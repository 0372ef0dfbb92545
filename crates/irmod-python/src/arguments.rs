//! The kinds of argument that several calls take.

use std::path::{Path, PathBuf};

use irmod::dialects::Bytes;
use irmod::fileset::Exclude;
use irmod::store::Select;
use irmod::{Error, Registry};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyDict, PyInt, PyMemoryView, PyString, PyTuple};

use crate::errors::Result;
use crate::fork::without_gil;

/// The positional and the keyword arguments with which `pickle` makes an object again.
pub type Call<'py> = (Bound<'py, PyTuple>, Bound<'py, PyDict>);

/// The content of any object with the buffer protocol.
pub struct Buffer(pub Bytes);

impl Buffer {
    /// None if the object is no buffer.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let py = object.py();
        let bytes = match object.cast::<PyBytes>() {
            Ok(bytes) => bytes.clone(),
            // Copied, since another thread may change it while irmod reads.
            Err(_) => match PyMemoryView::from(object) {
                Ok(view) => view.call_method0(intern!(py, "tobytes"))?.cast_into()?,
                Err(error) if error.is_instance_of::<PyTypeError>(py) => return Ok(None),
                Err(error) => return Err(error),
            },
        };
        Ok(Some(Self(Bytes::from_owner(PyBackedBytes::from(bytes)))))
    }
}

impl FromPyObject<'_, '_> for Buffer {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Self::of(&object)?.ok_or_else(|| expected("a bytes-like object", &object))
    }
}

/// Where a file is, or the file itself. `bytes` are always the file.
#[derive(Clone)]
pub enum File {
    Path(PathBuf),
    Content(Bytes),
}

impl File {
    /// None if the object is neither a path nor a buffer.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        if object.is_instance_of::<PyString>() || is_path_like(object)? {
            return Ok(Some(Self::Path(object.extract()?)));
        }
        Ok(Buffer::of(object)?.map(|buffer| Self::Content(buffer.0)))
    }

    /// The same file, wherever the current folder is later.
    pub fn absolute(self) -> Result<Self> {
        match self {
            Self::Path(path) => absolute(&path).map(Self::Path),
            content => Ok(content),
        }
    }
}

impl<'py> IntoPyObject<'py> for &File {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self {
            File::Path(path) => path.into_pyobject(py),
            File::Content(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        }
    }
}

impl FromPyObject<'_, '_> for File {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Self::of(&object)?.ok_or_else(|| expected("a path or a bytes-like object", &object))
    }
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(path).map_err(|error| Error::from(error).in_file(path))?)
}

pub fn absolute_paths(paths: Option<OneOrMany<PathBuf>>) -> Result<Vec<PathBuf>> {
    all(paths).iter().map(|path| absolute(path)).collect()
}

fn is_path_like(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    object.hasattr(intern!(object.py(), "__fspath__"))
}

/// The name of a file in a bundle or a folder. None if no file can have this key.
#[inline]
pub fn file_name(key: &Bound<'_, PyAny>) -> PyResult<Option<PyBackedStr>> {
    if let Ok(text) = key.cast::<PyString>() {
        return Ok(text.clone().try_into().ok());
    }
    let pure_path = key.py().import("pathlib")?.getattr("PurePath")?;
    if !key.is_instance(&pure_path)? {
        return Ok(None);
    }
    Ok(key.call_method0("as_posix")?.extract().ok())
}

/// One value, or an iterable of them.
pub struct OneOrMany<T>(pub Vec<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for OneOrMany<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let not_one: PyErr = match object.extract::<T>() {
            Ok(one) => return Ok(Self(vec![one])),
            Err(error) => error.into(),
        };
        // The items of a string or a mapping are never what is meant.
        let may_be_many = not_one.is_instance_of::<PyTypeError>(py)
            && !object.is_instance_of::<PyString>()
            && !object.hasattr(intern!(py, "keys"))?;
        let Some(items) = object.try_iter().ok().filter(|_| may_be_many) else {
            return Err(not_one);
        };
        let many = items.map(|item| item?.extract::<T>().map_err(Into::into));
        many.collect::<PyResult<_>>().map(Self)
    }
}

/// The values of an argument that may be left out.
pub fn all<T>(argument: Option<OneOrMany<T>>) -> Vec<T> {
    argument.map_or_else(Vec::new, |values| values.0)
}

/// What the argument `exclude` leaves out.
pub fn excluded(globs: Option<OneOrMany<String>>) -> Result<Exclude> {
    Ok(Exclude::globs(all(globs))?)
}

/// The dialects that the argument `schemas` asks for.
pub fn registry_with(py: Python<'_>, schemas: &[PathBuf]) -> Result<Registry> {
    if schemas.is_empty() {
        return Ok(Registry::new());
    }
    Ok(without_gil(py, || Registry::with_schemas(schemas))?)
}

/// A version as a caller names it: by its number, or as people type it.
pub enum VersionName {
    Number(u64),
    Text(String),
}

impl VersionName {
    /// With no name, the latest.
    pub fn select(name: &Option<Self>) -> Select<'_> {
        match name {
            None => Select::Latest,
            Some(Self::Number(number)) => Select::Number(*number),
            Some(Self::Text(text)) => Select::parse(text),
        }
    }
}

impl FromPyObject<'_, '_> for VersionName {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyInt>() {
            object.extract().map(Self::Number)
        } else if object.is_instance_of::<PyString>() {
            object.extract().map(Self::Text)
        } else {
            Err(expected("a version's number, tag or digest", &object))
        }
    }
}

/// The `TypeError` for an argument that is not `what`.
pub fn expected(what: &str, found: &Bound<'_, PyAny>) -> PyErr {
    match found.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {what}, not {name}")),
        Err(error) => error,
    }
}
