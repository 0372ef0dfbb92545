//! Between native files and modules, with proof that nothing is lost.

use std::io::{self, Write};

use bytes::Bytes;

use super::{Naming, NativeFormat};
use crate::error::{Error, Result};
use crate::module::{Digest, Module, SymbolKind};
use crate::schema::{Schema, Table};
use crate::{limits, threads};

impl Schema {
    /// Reads a file of the dialect's native format. It is accepted only if
    /// [`export`](Self::export) would give it back.
    pub fn import(&self, file: impl Into<Bytes>) -> Result<Module> {
        self.import_for(&file.into(), None)
    }

    /// The module as a native file. If it came from one, this is that file byte for byte, as its
    /// digest confirms.
    pub fn export(&self, module: &Module) -> Result<Vec<u8>> {
        let export = || {
            module.check_dialect(self.dialect())?;
            let mut file = Vec::new();
            self.required_format()?.export(module, self, &mut file)?;
            match module.native_digest() {
                Some(digest) if digest == Digest::of(&file) => {}
                Some(_) => {
                    return Err(Error::malformed("the module does not match its own digest"));
                }
                None => self.check_symbols_survive(module, &file)?,
            }
            Ok(file)
        };
        export().map_err(|error| module.blame(error))
    }

    fn required_format(&self) -> Result<&'static dyn NativeFormat> {
        self.native_format().ok_or_else(|| self.no_native_format())
    }

    pub(super) fn no_native_format(&self) -> Error {
        Error::invalid(format_args!("the dialect {:?} has no native format", self.dialect()))
    }

    fn import_for(&self, file: &Bytes, reader: Option<&Table>) -> Result<Module> {
        limits::check("bytes", file.len() as u64, limits::MODULE_BYTES)?;
        let format = self.required_format()?;
        if !format.matches(file) {
            let cause = format_args!("this is not a {} file", self.dialect());
            return Err(Error::malformed(cause).at_offset(0));
        }
        // An importer starts with a pass that only one core can make.
        let import = || format.import(file, Naming { schema: self, reader });
        let (module, digest) = threads::both(file.len(), import, || Digest::of(file));
        let module = module?.standing_for(digest)?;

        let mut matcher = FileMatcher { rest: file, differs: false };
        format.export(&module, self, &mut matcher)?;
        if matcher.differs || !matcher.rest.is_empty() {
            let cause =
                "the file is damaged, or is laid out in a way that irmod could not write back";
            return Err(Error::malformed(cause).at_offset(file.len() - matcher.rest.len()));
        }
        Ok(module)
    }

    /// A native file has no index: it has only the symbols that its instructions declare.
    fn check_symbols_survive(&self, module: &Module, exported: &[u8]) -> Result<()> {
        let mut symbols = module.symbols()?;
        symbols.retain(|symbol| symbol.kind != SymbolKind::Local);
        if symbols.is_empty() {
            return Ok(());
        }
        let imported = self.import(exported.to_vec()).map_err(|error| {
            Error::invalid(format_args!("the native file would not be readable: {error}"))
        })?;
        let declared = imported.symbols()?;
        let Some(lost) = symbols.iter().find(|symbol| declared.binary_search(symbol).is_err())
        else {
            return Ok(());
        };
        let name = String::from_utf8_lossy(lost.name);
        let problem = format!("has the symbol {name:?}, which no instruction declares");
        Err(module.unwritable(lost.target, &problem))
    }
}

/// Imports the module's file again, if `reader` has an ID that the module has no name for.
pub(super) fn name_ops(schema: &Schema, module: &Module, reader: &Table) -> Result<Module> {
    let is_nameable =
        module.native_digest().is_some() && module.header().dialect == reader.dialect();
    let mut bare_ids = module.ops().filter(|(op, _)| op.name.is_none()).filter_map(|it| it.0.id);
    if !is_nameable || !bare_ids.any(|id| reader.by_id(id).is_some()) {
        return Ok(module.clone());
    }
    let file = schema.export(module)?.into();
    schema.import_for(&file, Some(reader)).map_err(|error| module.blame(error))
}

/// Compares what is written with a file, and stops at the first difference.
struct FileMatcher<'a> {
    rest: &'a [u8],
    differs: bool,
}

impl Write for FileMatcher<'_> {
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
