//! From the library's errors to the exceptions of `python/irmod/_errors.py`.

use std::error::Error as _;
use std::io;
use std::path::Path;

use irmod::compat::module::ADD_SCHEMA;
use irmod::dialects::ADD_DIALECT;
use irmod::{Error, ErrorKind, Place};
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Either side's error. It becomes an exception only once the GIL is held again.
pub enum Failure {
    Library(Error),
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Library(error) => Python::attach(|py| {
                exception(py, &error).map_or_else(|failed| failed, Self::from_value)
            }),
            Failure::Python(error) => error,
        }
    }
}

/// The exception for an error.
pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let class = py.import("irmod._errors")?.getattr(class_of(error.kind()))?;
    let details = PyDict::new(py);
    details.set_item("filename", error.file())?;
    match error.place() {
        Some(Place::Offset(offset)) => details.set_item("offset", offset)?,
        Some(Place::Text { line, column }) => {
            details.set_item("line", line)?;
            details.set_item("column", column)?;
        }
        _ => {}
    }
    let exception = class.call((with_arguments(&error.to_string()),), Some(&details))?;
    let system = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    if let Some(code) = system.and_then(io::Error::raw_os_error) {
        exception.setattr(if cfg!(windows) { "winerror" } else { "errno" }, code)?;
    }
    Ok(exception)
}

fn class_of(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Io(io::ErrorKind::NotFound) => "NoSuchFileError",
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => "AccessError",
        ErrorKind::Io(_) => "IoError",
        ErrorKind::Malformed => "MalformedError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::Incompatible => "IncompatibleError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::Invalid => "InvalidError",
        _ => "Error",
    }
}

/// The error of a mapping that lacks `key`.
#[cold]
pub fn no_such_key(key: &Bound<'_, PyAny>, mapping: impl AsRef<Path>) -> Failure {
    let message = format_args!("there is no file named {key:?}");
    with_key(&Error::new(ErrorKind::NotFound, message).in_file(mapping), key)
}

/// As for any `KeyError`, the key is the exception's argument.
#[cold]
pub fn with_key(error: &Error, key: &Bound<'_, PyAny>) -> Failure {
    let exception = exception(key.py(), error);
    let with_key = exception.and_then(|it| it.setattr("args", (key,)).map(|()| it));
    with_key.map_or_else(|failed| failed, PyErr::from_value).into()
}

/// A message of the library's, with any advice at its end put in terms of Python's arguments.
pub fn with_arguments(message: &str) -> String {
    let advice = [
        (ADD_DIALECT, "`schemas=` adds another"),
        (ADD_SCHEMA, "give the dialect's schema with `schemas=`"),
    ];
    let reword = |(general, own)| Some(format!("{}{own}", message.strip_suffix(general)?));
    advice.into_iter().find_map(reword).unwrap_or_else(|| message.to_owned())
}
