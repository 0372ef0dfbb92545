//! `irmod.Module`.

use std::path::PathBuf;
use std::sync::Arc;

use irmod::dialects::Form;
use irmod::{Encoding, Error, Loader, Op, Registry, Strictness, Table};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PySlice, PyString, PyTuple};

use crate::arguments::{self, Call, File, OneOrMany, registry_with};
use crate::errors::Result;
use crate::fork::without_gil;
use crate::instruction::{Instructions, Reading};
use crate::records::{self, Object, record};

/// What reports call a module or a folder that has no path.
pub const IN_MEMORY: &str = "(memory)";

/// A module, as a read-only sequence of its instructions at every depth, in order.
///
/// `file` is a path or a bytes-like object: a native file, an `.irm` or the text form.
///
/// `reader` is the release to read it under, such as "slang@2026.14.1", with any migration that the
/// schema declares. By default that is the writer's, or else the latest. An instruction that the reader
/// lacks is kept, and is not `recognized`; with `strict`, it raises `IncompatibleError`.
///
/// `schemas` are the paths of schemas that add a dialect, or replace a built-in one.
#[pyclass(module = "irmod", frozen, sequence)]
pub struct Module {
    pub module: irmod::Module,
    /// What reports call it.
    pub name: PathBuf,
    registry: Registry,
    schemas: Vec<PathBuf>,
    /// The release that was asked for.
    reader: Option<String>,
    /// Made on first use, since many modules are only passed on.
    reading: PyOnceLock<Arc<Reading>>,
}

#[pymethods]
impl Module {
    #[new]
    #[pyo3(signature = (file, /, reader = None, *, strict = false, schemas = None))]
    fn new(
        py: Python<'_>,
        file: File,
        reader: Option<String>,
        strict: bool,
        schemas: Option<OneOrMany<PathBuf>>,
    ) -> Result<Self> {
        let schemas = arguments::absolute_paths(schemas)?;
        let registry = registry_with(py, &schemas)?;
        let module = without_gil(py, || open_module(&registry, &file))?;
        let name = if let File::Path(path) = file { path } else { IN_MEMORY.into() };
        Self::of(module, name, registry, schemas).under(py, reader, strict)
    }

    /// The same module, as another release reads it. The arguments are as for `Module`.
    #[pyo3(signature = (reader, *, strict = false))]
    fn read_as(&self, py: Python<'_>, reader: String, strict: bool) -> Result<Self> {
        let Self { module, name, registry, schemas, .. } = self;
        let copy = Self::of(module.clone(), name.clone(), registry.clone(), schemas.clone());
        copy.under(py, Some(reader), strict)
    }

    /// The dialect, such as "spirv".
    #[getter]
    fn dialect(&self) -> &str {
        &self.module.header().dialect
    }

    /// The release whose op table the writer used, as DIALECT@RELEASE, where that is certain.
    #[getter]
    fn writer(&self) -> Option<String> {
        let header = self.module.header();
        header.release.as_ref().map(|release| format!("{}@{release}", header.dialect))
    }

    /// The release that it is read under, as DIALECT@RELEASE. None if the dialect has no schema.
    #[getter]
    fn reader(&self) -> Result<Option<String>> {
        Ok(self.table()?.map(Table::to_string))
    }

    /// The program that wrote the module, in its own words.
    #[getter]
    fn producer(&self) -> Option<&str> {
        self.module.header().producer.as_deref()
    }

    /// The version number in its header.
    #[getter]
    fn version(&self) -> Option<u64> {
        self.module.header().version
    }

    /// The name in its header.
    #[getter(name)]
    fn own_name(&self) -> Option<&str> {
        self.module.header().name.as_deref()
    }

    /// The hash that identifies the module, in hexadecimal.
    #[getter]
    fn digest(&self, py: Python<'_>) -> Result<String> {
        Ok(without_gil(py, || self.module.digest())?.to_string())
    }

    /// Each op that it uses, with its number of instructions.
    #[getter]
    fn ops<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        Ok(self.reading(py)?.op_uses(py)?)
    }

    /// The instructions that have no parent.
    #[getter]
    fn roots<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let reading = self.reading(py)?;
        let roots = without_gil(py, || reading.view.roots())?;
        Ok(reading.tuple(py, roots.map(|root| root.id()))?)
    }

    /// Every name for an instruction, sorted.
    #[getter]
    fn symbols<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let reading = self.reading(py)?;
        let symbols = without_gil(py, || reading.view.module().symbols())?;
        Ok(records::each(py, symbols, |py, symbol| {
            // Native formats do not always keep names to UTF-8.
            let name = PyBytes::new(py, symbol.name);
            record!(
                py,
                Symbol {
                    name: name.call_method1("decode", ("utf-8", "surrogateescape"))?,
                    kind: records::word(symbol.kind),
                    index: symbol.target.index(),
                }
            )
        })?)
    }

    /// The instruction that a symbol names, or else `NotFoundError`.
    fn symbol<'py>(&self, name: &Bound<'py, PyString>) -> Result<Bound<'py, PyAny>> {
        let py = name.py();
        let name: Vec<u8> = name.call_method1("encode", ("utf-8", "surrogateescape"))?.extract()?;
        let reading = self.reading(py)?;
        let found = without_gil(py, || reading.view.symbol(name).map(|found| found.id()))?;
        Ok(reading.object(py, found)?)
    }

    /// What it asks of its host, in dictionaries and lists: the "interface" of `irmod info --format json`.
    #[getter]
    fn interface<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let json =
            without_gil(py, || self.registry.interface(&self.module).map(|it| it.to_json()))?;
        Ok(py.import("json")?.call_method1("loads", (json,))?)
    }

    /// What the module holds besides its instructions, by name.
    #[getter]
    fn attachments<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let attachments = PyDict::new(py);
        for attachment in self.module.attachments() {
            if let Some(name) = attachment.name() {
                attachments.set_item(name, without_gil(py, || attachment.bytes())?)?;
            }
        }
        Ok(attachments)
    }

    /// The module as a file: "native", "irm", "compressed" or "text".
    ///
    /// By default, and for `bytes(module)`, that is the native file that it came from, byte for byte,
    /// or else its `.irm`. It is the module as it was written, whatever the reader.
    #[pyo3(signature = (form = None))]
    fn to_bytes<'py>(&self, py: Python<'py>, form: Option<&str>) -> Result<Bound<'py, PyBytes>> {
        let bytes = match form.map(parse_form).transpose()? {
            Some(form) => without_gil(py, || self.registry.encode(&self.module, form))?.into(),
            None => without_gil(py, || self.registry.to_file(&self.module))?,
        };
        Ok(PyBytes::new(py, &bytes))
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        self.to_bytes(py, None)
    }

    /// Write `to_bytes(form)` to a file, which appears whole or not at all.
    ///
    /// With no `form`, a path that ends in `.irm` or `.irt` gets that form.
    #[pyo3(signature = (path, form = None))]
    fn save(&self, py: Python<'_>, path: PathBuf, form: Option<&str>) -> Result<()> {
        let by_name = || Ok(Form::for_output(&path, &self.module, Encoding::Plain));
        let form = form.map_or_else(by_name, parse_form)?;
        Ok(without_gil(py, || self.registry.write(&self.module, &path, form))?)
    }

    /// The text form, with the reader's names for the ops.
    fn dump(&self, py: Python<'_>) -> Result<String> {
        let table = self.table()?;
        Ok(without_gil(py, || self.registry.printer(&self.module, table)?.to_text())?)
    }

    /// Check every byte now, where other calls check only what they read.
    fn verify(&self, py: Python<'_>) -> Result<()> {
        Ok(without_gil(py, || self.registry.verify(&self.module))?)
    }

    fn __len__(&self, py: Python<'_>) -> Result<usize> {
        Ok(self.reading(py)?.view.module().len())
    }

    /// A module with no instructions is still a module.
    fn __bool__(&self) -> bool {
        true
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
        let py = key.py();
        let reading = self.reading(py)?;
        let len = reading.view.module().len() as isize;
        let at = |index: isize| -> Object<'py> {
            let id = usize::try_from(index).ok().and_then(|it| reading.view.module().id_at(it));
            reading.object(py, id.ok_or_else(|| PyIndexError::new_err("no such instruction"))?)
        };
        let Ok(slice) = key.cast::<PySlice>() else {
            let index: isize = key.extract()?;
            return Ok(at(if index < 0 { index + len } else { index })?);
        };
        let range = slice.indices(len)?;
        let indices = (0..range.slicelength as isize).map(|step| range.start + step * range.step);
        Ok(PyList::new(py, indices.map(at).collect::<PyResult<Vec<_>>>()?)?.into_any())
    }

    fn __iter__(&self, py: Python<'_>) -> Result<Instructions> {
        let reading = self.reading(py)?;
        let len = without_gil(py, || reading.view.instructions())?.len();
        Ok(Instructions::new(reading.clone(), 0..len))
    }

    fn __repr__(&self) -> String {
        let (name, dialect) = (self.name.display().to_string(), self.dialect());
        format!("<irmod.Module {name:?}: {} {dialect} instructions>", self.module.len())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Result<Call<'py>> {
        let irm = without_gil(py, || self.module.to_bytes(Encoding::Plain))?;
        let options = PyDict::new(py);
        options.set_item("schemas", &self.schemas)?;
        Ok(((PyBytes::new(py, &irm), &self.reader).into_pyobject(py)?, options))
    }
}

impl Module {
    /// Under its default reader. `registry` is made of `schemas`.
    pub fn of(
        module: irmod::Module,
        name: PathBuf,
        registry: Registry,
        schemas: Vec<PathBuf>,
    ) -> Self {
        Self { module, name, registry, schemas, reader: None, reading: PyOnceLock::new() }
    }

    /// A reader that was asked for refuses a module at once, and not on first use.
    fn under(self, py: Python<'_>, reader: Option<String>, strict: bool) -> Result<Self> {
        let this = Self { reader, ..self };
        if strict {
            this.reading_with(py, Strictness::Whole)?;
        } else if this.reader.is_some() {
            this.reading_with(py, Strictness::Tolerant)?;
        }
        Ok(this)
    }

    fn reading(&self, py: Python<'_>) -> Result<&Arc<Reading>> {
        self.reading_with(py, Strictness::AnyVersion)
    }

    /// Threads may race to make it: waiting instead could hang a child after a fork.
    fn reading_with(&self, py: Python<'_>, strictness: Strictness) -> Result<&Arc<Reading>> {
        if let Some(reading) = self.reading.get(py) {
            return Ok(reading);
        }
        let no_ops = Table::empty(self.dialect());
        let view = without_gil(py, || self.load(&no_ops, strictness))?;
        let reading = Arc::new(Reading::new(py, view));
        Ok(self.reading.get_or_init(py, || reading))
    }

    fn load<'t>(
        &'t self,
        no_ops: &'t Table,
        strictness: Strictness,
    ) -> Result<irmod::View<Op<'t>>, Error> {
        let loader = match self.table()? {
            Some(table) => Loader::new(self.registry.schema(table.dialect())?, table.release())?,
            None => Loader::of_table(no_ops),
        };
        loader.strictness(strictness).load(&self.module).map_err(|it| it.in_file(&self.name))
    }

    fn table(&self) -> Result<Option<&Table>, Error> {
        match &self.reader {
            Some(reader) if reader.contains('@') => self.registry.table(reader).map(Some),
            Some(reader) => self.registry.schema(self.dialect())?.table(reader).map(Some),
            None => Ok(self.registry.default_table(&self.module).ok()),
        }
    }
}

fn open_module(registry: &Registry, file: &File) -> Result<irmod::Module, Error> {
    match file {
        File::Path(path) => registry.open(path),
        File::Content(bytes) => registry.read(bytes.clone()),
    }
}

fn parse_form(name: &str) -> PyResult<Form> {
    match name {
        "native" => Ok(Form::Native),
        "irm" => Ok(Form::Irm(Encoding::Plain)),
        "compressed" => Ok(Form::Irm(Encoding::Compressed)),
        "text" => Ok(Form::Text),
        _ => Err(PyValueError::new_err(format!(
            "{name:?} is no form: there are native, irm, compressed and text"
        ))),
    }
}
