//! Opening a stored module, whose parts are then read as they are needed.

use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;

use super::head::Sections;
use super::index::Index;
use super::{Encoding, Storage, archive, compress};
use crate::error::{Error, Result};
use crate::module::{Block, Identity, Module, Shard, Source};

impl Module {
    /// Opens an `.irm` file of either form. A large one stays open, and each part is read and
    /// checked when it is first needed.
    ///
    /// For a native file, see [`Schema::import`](crate::Schema::import).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_storage(Storage::open(path)?, Some(path.display().to_string()))
    }

    /// Reads an `.irm` in place from a buffer, such as a `Vec<u8>` or `include_bytes!`. Blocks are
    /// copied only if the buffer does not start at a multiple of four.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::from_storage(Storage::Memory(Bytes::from_owner(bytes)), None)
    }

    /// Checks every hash, the whole structure, and a digest of the content. The digest of a native
    /// file takes that file's dialect to check.
    pub(crate) fn check_irm(&self) -> Result<()> {
        self.check_parts()?;
        if !self.is_stored() {
            return Ok(());
        }
        self.check_encoding()?;
        if let Some(&Identity::Content(stated)) = self.identity().get()
            && self.content_digest()? != stated
        {
            return Err(self.blame(Error::malformed("the content has another digest")));
        }
        Ok(())
    }

    /// The form that the module was read from, or else the plain one.
    #[doc(hidden)]
    pub fn encoding(&self) -> Encoding {
        if self.is_compressed() { Encoding::Compressed } else { Encoding::Plain }
    }

    /// `origin` is the name that errors give.
    #[doc(hidden)]
    pub fn from_storage(storage: Storage, origin: Option<String>) -> Result<Self> {
        let blame = |error: Error| match &origin {
            Some(origin) => error.in_file(origin),
            None => error,
        };
        let sections = Sections::open(storage).map_err(blame)?;
        let (manifest, index) = Index::read(&sections).map_err(blame)?;
        let file = File { sections, index, decoded: OnceLock::new(), origin };
        Ok(Self::lazy(manifest, Box::new(file)))
    }
}

struct File {
    sections: Sections,
    index: Index,
    decoded: OnceLock<compress::Decoded>,
    origin: Option<String>,
}

impl File {
    fn decoded(&self, module: &Module) -> Result<&compress::Decoded> {
        compress::check_available()?;
        if let Some(decoded) = self.decoded.get() {
            return Ok(decoded);
        }
        let decoded =
            self.sections.read(self.index.code.start, |code| compress::decode(&code, module))?;
        Ok(self.decoded.get_or_init(|| decoded))
    }
}

impl Source for File {
    fn block(&self, module: &Module, index: usize) -> Result<Block> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.blocks[index].clone());
        }
        let parse = |bytes| Block::new(archive::read(bytes)?, module, index);
        self.sections.read(self.index.blocks.start + index, parse)
    }

    fn shard(&self, module: &Module, index: usize) -> Result<Shard> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.shards[index].clone());
        }
        let parse = |bytes| Shard::new(archive::read(bytes)?, module);
        self.sections.read(self.index.shards.start + index, parse)
    }

    fn attachment(&self, index: usize) -> Result<Bytes> {
        self.sections.read(self.index.attachment(index), Ok)
    }

    fn origin(&self) -> Option<&str> {
        self.origin.as_deref()
    }

    fn is_compressed(&self) -> bool {
        !self.index.code.is_empty()
    }
}
