//! Between native files and modules, for every dialect that has a native format.

use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;

use super::{Form, Registry, dxil, foreign, slang, spirv};
use crate::error::{Error, InFile, Result};
use crate::format::{self, Encoding, Storage};
use crate::module::{Digest, Module, Op, Parts, SymbolKind, View, both};
use crate::schema::{Schema, Table};
use crate::{limits, text};

/// A native file format.
pub(crate) struct Native {
    pub dialect: &'static str,
    pub matches: fn(&[u8]) -> bool,
    pub import: fn(&Bytes, Naming<'_>) -> Result<Parts>,
    /// Needs the schema only for a module that has been built or edited.
    pub export: fn(&Module, &Schema, &mut dyn Write) -> Result<()>,
}

/// Where an importer finds the names of ops.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub schema: &'a Schema,
    /// Settles the IDs that the history cannot, as that release would. Such names are never stored.
    pub reader: Option<&'a Table>,
}

const NATIVES: &[Native] = &[slang::NATIVE, spirv::NATIVE, dxil::NATIVE];

/// Enough of a file to tell its kind.
pub(super) const SIGNATURE_BYTES: u64 = 4096;

impl Module {
    /// Checks every hash and the whole structure, which reading does only as far as it goes, and
    /// that the digest is true: a module that stands for a native file must give that file.
    pub fn verify(&self) -> Result<()> {
        Registry::new().verify(self)
    }
}

impl Registry {
    /// Opens a module file of any kind, told apart by content: an `.irm`, a native file or the text
    /// form.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Module> {
        self.identify(path).map(|(module, _)| module)
    }

    /// Like [`open`](Self::open), and also says which kind of file it was.
    pub fn identify(&self, path: impl AsRef<Path>) -> Result<(Module, Form)> {
        let path = path.as_ref();
        self.read_storage(Storage::open(path)?, Some(path.display().to_string())).in_file(path)
    }

    /// Like [`open`](Self::open), for a file's content.
    ///
    /// A native file is accepted only if [`to_native`](Self::to_native) would give it back.
    pub fn read(&self, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Module> {
        self.read_storage(Storage::Memory(Bytes::from_owner(bytes)), None).map(|(module, _)| module)
    }

    /// Whether a file that starts with these bytes is meant as a module. Give 16 or more, and for
    /// the text form enough to pass any comments at its start.
    pub fn is_module(start: &[u8]) -> bool {
        is_irm(start)
            || text::is_text(start) == Some(true)
            || NATIVES.iter().any(|native| (native.matches)(start))
    }

    /// Whether [`to_native`](Self::to_native) can serve this dialect.
    pub fn has_native_format(dialect: &str) -> bool {
        NATIVES.iter().any(|native| native.dialect == dialect)
    }

    /// The module as a native file. If it came from one, this is that file byte for byte, as its
    /// digest confirms.
    pub fn to_native(&self, module: &Module) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.export(module, &mut bytes).map_err(|error| module.blame(error))?;
        let checked = match module.native_digest() {
            Some(digest) if digest == Digest::of(&bytes) => Ok(()),
            Some(_) => Err(Error::malformed("the module does not match its own digest")),
            None => self.check_symbols_survive(module, &bytes),
        };
        checked.map(|()| bytes).map_err(|error| module.blame(error))
    }

    /// The module as an `.irm`. Unlike [`Module::to_bytes`], this does not pass on the digest that
    /// a stored module claims without checking it.
    pub fn to_irm(&self, module: &Module, encoding: Encoding) -> Result<Vec<u8>> {
        self.verify(module)?;
        module.to_bytes(encoding)
    }

    /// Like [`Module::verify`], with this registry's schemas.
    pub fn verify(&self, module: &Module) -> Result<()> {
        // A module that was built or imported passed all this as it was made.
        if !module.is_stored() {
            return Ok(());
        }
        module.check_irm()?;
        module.native_digest().map_or(Ok(()), |_| self.to_native(module).map(drop))
    }

    /// Loads a module under a release such as `slang@2026.14.1`. Unlike [`Module::load`], this also
    /// resolves the ops that were stored with no name.
    pub fn load(&self, module: &Module, release: &str) -> Result<View<Op<'_>>> {
        let table = self.table(release)?;
        self.name_ops(module, table)?.load(table)
    }

    /// The module with names for those of its unnamed ops that the schema has learnt since it was
    /// packed, or that `reader` settles. Use the result with `reader` only.
    pub(crate) fn name_ops(&self, module: &Module, reader: &Table) -> Result<Module> {
        let known = |id| reader.by_id(id).is_some();
        let has_hope = module.ops().any(|(op, _)| op.name.is_none() && op.id.is_some_and(known));
        if !has_hope
            || module.native_digest().is_none()
            || module.header().dialect != reader.dialect()
        {
            return Ok(module.clone());
        }
        let native = native_of(module)?;
        let naming = Naming { schema: self.schema(native.dialect)?, reader: Some(reader) };
        import(native, &self.to_native(module)?.into(), naming).map_err(|error| module.blame(error))
    }

    /// The table to read a module with when none is asked for: its writer's, or else the latest.
    pub fn default_table(&self, module: &Module) -> Result<&Table> {
        let schema = self.schema(&module.header().dialect)?;
        let writer = module.header().release.as_deref().and_then(|name| schema.table(name).ok());
        Ok(writer.unwrap_or_else(|| schema.latest()))
    }

    fn read_storage(&self, storage: Storage, origin: Option<String>) -> Result<(Module, Form)> {
        limits::check("bytes", storage.len(), limits::MODULE_BYTES)?;
        let start = storage.read(0, storage.len().min(SIGNATURE_BYTES))?;
        if is_irm(&start) {
            let module = Module::from_storage(storage, origin)?;
            let form = Form::Irm(module.encoding());
            return Ok((module, form));
        }
        let Some(native) = NATIVES.iter().find(|native| (native.matches)(&start)) else {
            let all = || storage.read(0, storage.len());
            if text::is_text(&start) == Some(false) || text::is_text(&all()?) != Some(true) {
                return Err(foreign::error(&start));
            }
            return Ok((self.read_text(&all()?)?, Form::Text));
        };
        let naming = Naming { schema: self.schema(native.dialect)?, reader: None };
        Ok((import(native, &storage.read(0, storage.len())?, naming)?, Form::Native))
    }

    /// A native file has no index: it has only the symbols that its instructions declare.
    fn check_symbols_survive(&self, module: &Module, exported: &[u8]) -> Result<()> {
        let mut symbols = module.symbols()?;
        symbols.retain(|symbol| symbol.kind != SymbolKind::Local);
        if symbols.is_empty() {
            return Ok(());
        }
        let imported = self.read(exported.to_vec()).map_err(|error| {
            Error::invalid(format_args!("the native file would not be readable: {error}"))
        })?;
        let declared = imported.symbols()?;
        symbols.iter().find(|symbol| declared.binary_search(symbol).is_err()).map_or(
            Ok(()),
            |lost| {
                let name = String::from_utf8_lossy(lost.name);
                let problem = format!("has the symbol {name:?}, which no instruction declares");
                Err(module.unwritable(lost.target, &problem))
            },
        )
    }

    fn export(&self, module: &Module, out: &mut dyn Write) -> Result<()> {
        let native = native_of(module)?;
        (native.export)(module, self.schema(native.dialect)?, out)
    }
}

/// Only the start of the magic number, so that a mangled rest gets its own message.
fn is_irm(start: &[u8]) -> bool {
    start.starts_with(&format::MAGIC[..4])
}

fn native_of(module: &Module) -> Result<&'static Native> {
    let dialect = &module.header().dialect;
    NATIVES
        .iter()
        .find(|native| native.dialect == dialect)
        .ok_or_else(|| Error::invalid(format_args!("the dialect {dialect:?} has no native format")))
}

fn import(native: &Native, bytes: &Bytes, naming: Naming<'_>) -> Result<Module> {
    // An importer starts with a pass that only one core can make.
    let (parts, digest) =
        both(bytes.len(), || (native.import)(bytes, naming), || Digest::of(bytes));
    let module = parts?.into_native_module(digest)?;
    let mut comparison = Comparison { rest: bytes, differs: false };
    (native.export)(&module, naming.schema, &mut comparison)?;
    if comparison.differs || !comparison.rest.is_empty() {
        let cause = "the file is damaged, or is laid out in a way that irmod could not write back";
        return Err(Error::malformed(cause).at_offset(bytes.len() - comparison.rest.len()));
    }
    Ok(module)
}

/// Compares what is written with a file, and stops at the first difference.
struct Comparison<'a> {
    rest: &'a [u8],
    differs: bool,
}

impl Write for Comparison<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.differs {
            self.differs = !self.rest.starts_with(bytes);
            let equal = match self.differs {
                true => self.rest.iter().zip(bytes).take_while(|(a, b)| a == b).count(),
                false => bytes.len(),
            };
            self.rest = &self.rest[equal..];
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
