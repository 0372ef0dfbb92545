//! Making the dataclasses of `python/irmod/_records.py`.

use irmod::store::Version;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use serde::Serialize;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// `record!(py, Packed { files: 3 })` calls `Packed(files=3)`.
macro_rules! record {
    ($py:expr, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($field)), $value)?;)*
        $crate::records::classes($py)?.getattr(stringify!($class))?.call((), Some(&fields))
    }};
}
pub(crate) use record;

pub fn classes(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static CLASSES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(CLASSES.get_or_try_init(py, || py.import("irmod._records").map(Bound::unbind))?.bind(py))
}

/// A tuple of what `convert` makes of each item.
pub fn each<'py, T>(
    py: Python<'py>,
    items: impl IntoIterator<Item = T>,
    convert: impl Fn(Python<'py>, T) -> Object<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let objects: PyResult<Vec<_>> = items.into_iter().map(|item| convert(py, item)).collect();
    PyTuple::new(py, objects?)
}

/// A variant of an enum, as the command's JSON spells it.
pub fn word(variant: impl Serialize) -> String {
    let json = serde_json::to_value(variant).expect("a variant is a string");
    json.as_str().expect("a variant is a string").to_owned()
}

pub fn version<'py>(py: Python<'py>, version: &Version) -> Object<'py> {
    record!(
        py,
        Version {
            name: &version.name,
            number: version.number,
            digest: version.digest.to_string(),
            time: version.time,
            dialect: &version.dialect,
            producer: &version.producer,
            tags: PyTuple::new(py, &version.tags)?,
            newer_is_missing: version.newer_is_missing,
        }
    )
}
