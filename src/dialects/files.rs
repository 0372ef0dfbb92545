//! Reading and writing modules as files of any form.

use std::path::Path;

use bytes::Bytes;
use irmod_schema::git::GitPath;

use super::foreign;
use super::form::Form;
use super::registry::Registry;
use crate::error::{ErrorKind, InFile, Result};
use crate::format::{self, Encoding, Storage};
use crate::module::{Digest, Identity, Module};
use crate::schema::{Schema, Table};
use crate::text::Printer;
use crate::{files, limits, text};

/// Enough of a file to tell its kind.
pub(super) const SIGNATURE_BYTES: u64 = 4096;

impl Registry {
    /// Opens a module file of any kind, told apart by content: an `.irm`, a native file or the text
    /// form.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Module> {
        self.identify(path).map(|(module, _)| module)
    }

    /// Like [`open`](Self::open), and also says which kind of file it was.
    pub fn identify(&self, path: impl AsRef<Path>) -> Result<(Module, Form)> {
        let path = path.as_ref();
        self.identify_storage(Storage::open(path)?, path)
    }

    /// Like [`identify`](Self::identify), for a file of a git revision.
    pub fn identify_in_git(&self, file: &GitPath) -> Result<(Module, Form)> {
        self.identify_bytes(file.read(limits::MODULE_BYTES)?.into(), file.name().as_ref())
    }

    /// Like [`open`](Self::open), for a file's content.
    ///
    /// A native file is accepted only if [`to_native`](Self::to_native) would give it back.
    pub fn read(&self, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Module> {
        self.read_storage(Storage::Memory(Bytes::from_owner(bytes)), None).map(|(module, _)| module)
    }

    /// Like [`identify`](Self::identify), for the content of a file that errors call `path`.
    pub(crate) fn identify_bytes(&self, bytes: Bytes, path: &Path) -> Result<(Module, Form)> {
        self.identify_storage(Storage::Memory(bytes), path)
    }

    pub(crate) fn identify_storage(&self, storage: Storage, path: &Path) -> Result<(Module, Form)> {
        self.read_storage(storage, Some(path.display().to_string())).in_file(path)
    }

    /// The module that a store or a bundle keeps for any file, and from which
    /// [`to_file`](Self::to_file) gives it back byte for byte. A sound native file is imported.
    /// Anything else is [opaque](Module::opaque), an `.irm` and the text form included.
    pub fn store_file(&self, file: impl Into<Bytes>) -> Result<Module> {
        let file = file.into();
        match self.importer_of(&file).map(|schema| schema.import(file.clone())) {
            Some(Ok(module)) => Ok(module),
            // Such as a lack of memory, which says nothing of the file.
            Some(Err(error)) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
            Some(Err(_)) | None => Module::opaque(file),
        }
    }

    /// The digest of [`store_file`](Self::store_file)'s module, for the cost of a hash. It is wrong
    /// only for a native file that cannot be imported, and then no module has it.
    pub fn likely_digest(&self, file: &Bytes) -> Result<Digest> {
        match self.importer_of(file) {
            Some(_) => Ok(Digest::of(file)),
            None => Module::opaque(file.clone())?.digest(),
        }
    }

    /// The file that a stored module stands for: a native or [opaque](Module::opaque) one, or else
    /// its plain `.irm`.
    pub fn to_file(&self, module: &Module) -> Result<Bytes> {
        match module.opaque_bytes()? {
            Some(bytes) => Ok(bytes),
            None if module.native_digest().is_some() => Ok(self.to_native(module)?.into()),
            None => Ok(self.to_irm(module, Encoding::Plain)?.into()),
        }
    }

    pub(crate) fn importer_of(&self, file: &[u8]) -> Option<&Schema> {
        let start = &file[..file.len().min(SIGNATURE_BYTES as usize)];
        let (plugin, _) = self.native_formats().find(|(_, format)| format.matches(start))?;
        Some(plugin.schema())
    }

    /// Whether a file that starts with these bytes is meant as a module. Give 16 or more, and for
    /// the text form enough to pass any comments at its start.
    pub fn is_module(&self, start: &[u8]) -> bool {
        is_irm(start)
            || text::is_text(start) == Some(true)
            || self.native_formats().any(|(_, format)| format.matches(start))
    }

    /// The module as a native file. If it came from one, this is that file byte for byte, as its
    /// digest confirms.
    pub fn to_native(&self, module: &Module) -> Result<Vec<u8>> {
        if let Some(bytes) = module.opaque_bytes()? {
            return Ok(bytes.into());
        }
        let schema = self.schema(&module.header().dialect).map_err(|error| module.blame(error))?;
        schema.export(module)
    }

    /// The module as an `.irm`. Unlike [`Module::to_bytes`], this does not pass on the digest that
    /// a stored module claims without checking it.
    pub fn to_irm(&self, module: &Module, encoding: Encoding) -> Result<Vec<u8>> {
        self.verify(module)?;
        module.to_bytes(encoding)
    }

    /// The module as a file of any form.
    pub fn encode(&self, module: &Module, form: Form) -> Result<Vec<u8>> {
        match form {
            Form::Native => self.to_native(module),
            Form::Text => Ok(self.printer(module, None)?.to_text()?.into_bytes()),
            Form::Irm(encoding) => self.to_irm(module, encoding),
        }
    }

    /// Writes a file of any form. It appears whole, by rename, or not at all.
    pub fn write(&self, module: &Module, path: impl AsRef<Path>, form: Form) -> Result<()> {
        files::write(path.as_ref(), &self.encode(module, form)?)
    }

    /// Like [`Module::verify`], with this registry's dialects.
    pub fn verify(&self, module: &Module) -> Result<()> {
        module.verify_with(|| self.schema(&module.header().dialect).map_err(|it| module.blame(it)))
    }

    /// A printer of the text form, with the names of `reader`, or else those of the module's
    /// [`default_table`](Self::default_table). A dialect with no schema prints its stable names.
    pub fn printer<'t>(
        &'t self,
        module: &Module,
        reader: Option<&'t Table>,
    ) -> Result<Printer<'t>> {
        match reader.or_else(|| self.default_table(module).ok()) {
            Some(table) => Printer::new(&self.name_ops(module, table)?, table),
            None => Printer::with_table(module, None),
        }
    }

    /// The module with the names that `reader` gives its bare IDs. Use it with `reader` only.
    pub(crate) fn name_ops(&self, module: &Module, reader: &Table) -> Result<Module> {
        match self.schema(&module.header().dialect) {
            Ok(schema) => schema.name_ops(module, reader),
            Err(_) => Ok(module.clone()),
        }
    }

    fn read_storage(&self, storage: Storage, origin: Option<String>) -> Result<(Module, Form)> {
        limits::check("bytes", storage.len(), limits::MODULE_BYTES)?;
        let start = storage.read(0, storage.len().min(SIGNATURE_BYTES))?;
        if is_irm(&start) {
            let module = Module::from_storage(storage, origin)?;
            let form = Form::Irm(module.encoding());
            return Ok((module, form));
        }
        let whole = || storage.read(0, storage.len());
        if let Some(schema) = self.importer_of(&start) {
            return Ok((schema.import(whole()?)?, Form::Native));
        }
        // Comments may run on past the start.
        if text::is_text(&start) != Some(false) {
            let text = whole()?;
            if text::is_text(&text) == Some(true) {
                return Ok((self.read_text(&text)?, Form::Text));
            }
        }
        Err(foreign::error(&start, self.native_formats().map(|(_, format)| format)))
    }

    fn read_text(&self, text: &[u8]) -> Result<Module> {
        let (module, native) = text::read(text, |dialect| self.schema(dialect))?;
        let Some(digest) = native else { return Ok(module) };
        // Going through the native file proves the digest, and drops any names that only the
        // printer's release gave to ops.
        module.identity().get_or_init(|| Identity::Native(digest));
        self.read(self.to_native(&module)?)
    }
}

/// Only the start of the magic number, so that a mangled rest gets its own message.
fn is_irm(start: &[u8]) -> bool {
    start.starts_with(&format::MAGIC[..4])
}
