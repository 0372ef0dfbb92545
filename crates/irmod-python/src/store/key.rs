//! The key of a cache entry.

use irmod::dialects::Bytes;
use irmod::store::Key;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::arguments::{Buffer, expected};

/// One part or more. They are hashed later, without the GIL.
pub struct CacheKey(Vec<Bytes>);

impl CacheKey {
    pub fn hash(&self) -> Key {
        // Programs in other languages cache modules, and must not be given bytes in their place.
        self.0.iter().fold(Key::new("irmod.Store.cached"), Key::with)
    }
}

impl FromPyObject<'_, '_> for CacheKey {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // Other iterables may have no fixed order, or leave out a mapping's values.
        if !object.is_instance_of::<PyTuple>() && !object.is_instance_of::<PyList>() {
            return Ok(Self(vec![part(&object)?]));
        }
        let parts: Vec<_> = object.try_iter()?.map(|item| part(&item?)).collect::<PyResult<_>>()?;
        if parts.is_empty() {
            return Err(PyValueError::new_err("a key needs at least one part"));
        }
        Ok(Self(parts))
    }
}

fn part(object: &Bound<'_, PyAny>) -> PyResult<Bytes> {
    if object.is_instance_of::<PyString>() {
        return object.extract::<String>().map(Bytes::from);
    }
    let buffer = Buffer::of(object)?.map(|buffer| buffer.0);
    buffer.ok_or_else(|| expected("a string or a bytes-like object as a part of the key", object))
}
