//! Format version 1. A file of that version is decoded into today's blocks and shards as they are
//! needed. None is written any more, but a module's [digest](digest) is still the hash that it would
//! have as one.

mod digest;
mod index;
mod layout;
mod sections;
mod sheet;
mod sheets;

use std::sync::OnceLock;

use bytes::Bytes;

use super::{Storage, compress};
use crate::error::Result;
use crate::module::{Block, Manifest, Module, Shard, Source};
pub(super) use digest::root_hash;
use index::Index;
pub use layout::is_own_tag;
use sections::Sections;

/// `start` is some of the file, with at least its header.
pub(super) fn open(storage: Storage, start: &[u8]) -> Result<(Manifest, Box<dyn Source>)> {
    let sections = Sections::open(storage, start)?;
    let (manifest, index) = Index::read(&sections)?;
    Ok((manifest, Box::new(File { sections, index, decoded: OnceLock::new() })))
}

struct File {
    sections: Sections,
    index: Index,
    decoded: OnceLock<compress::Decoded>,
}

impl File {
    fn decoded(&self, module: &Module) -> Result<&compress::Decoded> {
        compress::Decoded::get_or_decode(&self.decoded, || {
            self.sections.read(self.index.code.start, |code| compress::decode(&code, module))
        })
    }
}

impl Source for File {
    fn block(&self, module: &Module, index: usize) -> Result<Block> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.blocks[index].clone());
        }
        let decode = |bytes: Bytes| sheets::read_block(&bytes, module, index);
        self.sections.read(self.index.blocks.start + index, decode)
    }

    fn shard(&self, module: &Module, index: usize) -> Result<Shard> {
        if self.is_compressed() {
            return Ok(self.decoded(module)?.shards[index].clone());
        }
        let decode = |bytes: Bytes| sheets::read_shard(&bytes, module);
        self.sections.read(self.index.shards.start + index, decode)
    }

    fn attachment(&self, index: usize) -> Result<Bytes> {
        self.sections.read(self.index.attachment(index), Ok)
    }

    fn is_compressed(&self) -> bool {
        !self.index.code.is_empty()
    }
}
