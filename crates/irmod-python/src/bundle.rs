//! The native base of `irmod.Bundle`.

use std::path::PathBuf;

use irmod::bundle::Input;
use irmod::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use crate::arguments::{self, Call, File, OneOrMany, file_name, registry_with};
use crate::errors::{Failure, Result, no_such_key, with_key};
use crate::fork::without_gil;
use crate::handle::Handle;

/// How many names are read at a time, so that a loop that ends early does not pay for them all.
const NAMES_AT_ONCE: u64 = 1024;
/// A file with fewer bytes is decoded in less time than it takes to hand the GIL to another thread.
const SHORT_FILE: usize = 8 << 10;

/// The native base of `irmod.Bundle`.
#[pyclass(module = "irmod._native", frozen, mapping, subclass)]
pub struct Bundle {
    bundle: Handle<irmod::bundle::Bundle>,
    /// What messages call it.
    #[pyo3(get, name = "_origin")]
    origin: String,
    settings: Settings,
}

/// All that it takes to open a bundle again, in another process.
struct Settings {
    file: File,
    patches: Vec<File>,
    part: Option<(u64, u64)>,
    cache_size: Option<usize>,
    schemas: Vec<PathBuf>,
}

#[pymethods]
impl Bundle {
    #[new]
    #[pyo3(signature = (path, *patches, part = None, cache_size = None, schemas = None))]
    fn new(
        py: Python<'_>,
        path: File,
        patches: Vec<File>,
        part: Option<(u64, u64)>,
        cache_size: Option<usize>,
        schemas: Option<OneOrMany<PathBuf>>,
    ) -> Result<Self> {
        let settings = Settings {
            file: path.absolute()?,
            patches: patches.into_iter().map(File::absolute).collect::<Result<_>>()?,
            part,
            cache_size,
            schemas: arguments::absolute_paths(schemas)?,
        };
        let options = registry_with(py, &settings.schemas)?.bundle_options();
        let bundle = without_gil(py, || settings.open(options))?;
        let origin = bundle.origin().display().to_string();
        Ok(Self { bundle: Handle::new("bundle", bundle), origin, settings })
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Result<Bound<'py, PyBytes>> {
        let py = key.py();
        let bundle = self.opened(py)?;
        let name = file_name(key)?.ok_or_else(|| no_such_key(key, &self.origin))?;
        let file = match without_gil(py, || bundle.locate(&name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(with_key(&error, key)),
            file => file?,
        };
        // Straight into the object, since for a large shader a copy is most of what Python adds.
        let fill = |bytes: &mut [u8]| {
            let is_short = bytes.len() < SHORT_FILE;
            let mut read = || file.read_into(bytes).map_err(Failure::from);
            Ok(if is_short { read() } else { without_gil(py, read) }?)
        };
        Ok(PyBytes::new_with(py, file.size(), fill)?)
    }

    fn __contains__(&self, key: &Bound<'_, PyAny>) -> Result<bool> {
        let bundle = self.opened(key.py())?;
        Ok(file_name(key)?.map_or(Ok(false), |name| bundle.contains(&name))?)
    }

    fn __len__(&self, py: Python<'_>) -> Result<usize> {
        let len = self.opened(py)?.len().try_into();
        Ok(len.map_err(|_| Error::new(ErrorKind::Limit, "too many names").in_file(&self.origin))?)
    }

    /// Some of the names, from this place in their order on. None, once there are no more.
    fn _names_from(&self, py: Python<'_>, first: u64) -> Result<Vec<String>> {
        let bundle = self.opened(py)?;
        let places = first..first.saturating_add(NAMES_AT_ONCE);
        let names = places.map_while(|place| bundle.name_at(place).transpose());
        Ok(without_gil(py, || names.collect::<irmod::Result<_>>())?)
    }

    /// The hash of the names and their files, by which a patch knows its base.
    #[getter]
    fn fingerprint(&self, py: Python<'_>) -> Result<String> {
        let bundle = self.opened(py)?;
        Ok(without_gil(py, || bundle.fingerprint())?.to_string())
    }

    /// Close the files. What has been read stays valid.
    fn close(&self, py: Python<'_>) {
        self.bundle.close(py);
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Call<'py>> {
        let Settings { file, patches, part, cache_size, schemas } = &self.settings;
        let files: Vec<_> = std::iter::once(file).chain(patches).collect();
        let options = PyDict::new(py);
        options.set_item("part", part)?;
        options.set_item("cache_size", cache_size)?;
        options.set_item("schemas", schemas)?;
        Ok((PyTuple::new(py, files)?, options))
    }
}

impl Bundle {
    #[inline]
    pub fn opened(&self, py: Python<'_>) -> irmod::Result<irmod::bundle::Bundle> {
        self.bundle.get(py)
    }
}

impl Settings {
    fn open(&self, mut options: irmod::bundle::Options) -> irmod::Result<irmod::bundle::Bundle> {
        if let Some(bytes) = self.cache_size {
            options = options.cache_bytes(bytes);
        }
        let mut base = input(&self.file);
        if let Some((offset, len)) = self.part {
            base = base.part(offset, len);
        }
        let base = options.open(base)?;
        self.patches.iter().try_fold(base, |bundle, patch| bundle.patched(input(patch)))
    }
}

pub fn input(file: &File) -> Input {
    match file {
        File::Path(path) => Input::path(path),
        File::Content(bytes) => Input::bytes(bytes.clone()),
    }
}
