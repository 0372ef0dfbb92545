//! Between a root type and a module or a file.

use std::sync::Arc;

use super::plan::Source;
use super::reader::{Origin, Reader};
use super::record::{read_record, write_record};
use super::writer::Writer;
use super::{FromModule, Root};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Storage;
use crate::limits;
use crate::module::{Header, InstId, Module, Operand, aligned_copy};

/// The value as a plain `.irm` file. Equal values give equal bytes.
pub fn to_bytes<T: Root>(value: &T) -> Result<Vec<u8>> {
    write_root(value)?.into_file(&header::<T>())
}

/// The value as a module, to compress, to write to a path or to put in a store.
pub fn to_module<T: Root>(value: &T) -> Result<Module> {
    write_root(value)?.into_module(header::<T>())
}

#[inline]
fn write_root<T: Root>(value: &T) -> Result<Writer> {
    let mut writer = Writer::new();
    write_record(value, &mut writer)?;
    Ok(writer)
}

fn header<T: Root>() -> Header {
    Header { version: T::VERSION, ..Header::new(T::DIALECT) }
}

/// The value in an `.irm` file. Its strings and bytes may borrow from a plain one.
///
/// The file is copied once, since a [`Lazy`](super::Lazy) field may outlive it. [`from_module`]
/// makes no copy.
pub fn from_bytes<'a, T: FromModule<'a>>(bytes: &'a [u8]) -> Result<T> {
    limits::check("bytes", bytes.len() as u64, limits::MODULE_BYTES)?;
    let copy = aligned_copy(bytes);
    let origin = Origin::Copied { original: bytes, copy_address: copy.as_ptr().addr() };
    read_root(&Module::from_storage(Storage::Memory(copy), None)?, origin)
}

/// The value in a module, such as one that is mapped or is from a store. Its strings and bytes may
/// borrow from that.
pub fn from_module<'a, T: FromModule<'a>>(module: &'a Module) -> Result<T> {
    read_root(module, Origin::Module(module))
}

fn read_root<'a, T: FromModule<'a>>(module: &Module, origin: Origin<'a>) -> Result<T> {
    check_header(module, T::DIALECT, T::VERSION)?;
    let source = Arc::new(Source::new(module));
    let mut reader = Reader::of_whole(&source, origin)?;
    read_record(Operand::Ref(InstId::at(0)), &mut reader).map_err(|error| module.blame(error))
}

fn check_header(module: &Module, dialect: &str, version: Option<u64>) -> Result<()> {
    module.check_dialect(dialect)?;
    let found = module.header().version;
    if found == version {
        return Ok(());
    }
    let [found, version] =
        [found, version].map(|it| it.map_or("none".to_owned(), |number| number.to_string()));
    let cause = format_args!("the module's version is {found}, and this program's is {version}");
    Err(module.blame(Error::new(ErrorKind::Incompatible, cause)))
}

/// What a store's cache takes and gives: a [`Module`], or a derived [`Root`] that borrows nothing.
pub trait AsModule: Sized {
    /// The module that stands for the value.
    fn to_module(&self) -> Result<Module>;
    /// The value that a module stands for.
    fn from_module(module: &Module) -> Result<Self>;

    /// The same value, given a copy of its module that is cheaper to keep.
    #[doc(hidden)]
    fn or_mapped(self, _mapped: impl FnOnce() -> Option<Module>) -> Self {
        self
    }
}

impl AsModule for Module {
    fn to_module(&self) -> Result<Module> {
        Ok(self.clone())
    }

    fn from_module(module: &Module) -> Result<Self> {
        Ok(module.clone())
    }

    fn or_mapped(self, mapped: impl FnOnce() -> Option<Module>) -> Self {
        mapped().unwrap_or(self)
    }
}

impl<T: for<'a> FromModule<'a>> AsModule for T {
    fn to_module(&self) -> Result<Module> {
        to_module(self)
    }

    fn from_module(module: &Module) -> Result<Self> {
        from_module(module)
    }
}
