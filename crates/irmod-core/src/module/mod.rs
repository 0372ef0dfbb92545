//! The instruction model that every dialect shares.
//!
//! A [`Module`] is a forest of instructions in preorder, with a symbol index and attachments. It
//! names its ops but gives them no meaning. [`Module::load`] resolves them against one release's
//! op table and returns a [`View`], which reads the instructions in place. A [`Builder`] makes a
//! new module, or an edited copy of one.

mod attachment;
mod block;
mod builder;
mod check;
mod copies;
mod digest;
#[doc(hidden)]
pub mod draft;
mod header;
mod id;
mod inst;
mod numbers;
mod op;
mod opaque;
mod operand;
mod owned;
mod parts;
mod resolve;
mod symbols;
mod view;
mod walk;

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

pub use attachment::{Attachment, Binding};
pub use block::Operands;
pub use builder::{Builder, InstMut, Replacement};
pub use digest::Digest;
pub use header::Header;
pub use id::InstId;
pub(crate) use id::Owner;
pub use inst::{Children, Inst, Instructions};
pub use numbers::Numbers;
pub use op::{Op, StoredOp};
pub use opaque::OPAQUE_DIALECT;
pub use operand::Operand;
pub use owned::OwnedView;
pub use resolve::VersionFit;
pub(crate) use resolve::other_signature;
pub use symbols::{Symbol, SymbolKind};
pub use view::View;

#[doc(hidden)]
pub use attachment::{AttachmentSlot, Label};
#[doc(hidden)]
pub use block::{BLOCK_LEN, Block, BlockWriter, Entry, PLAIN_OPERANDS, Row};
pub(crate) use block::{Entries, aligned_copy, check_size as check_block_size};
pub(crate) use builder::Jumps;
#[doc(hidden)]
pub use digest::{Identity, digest_of_lines};
#[doc(hidden)]
pub use op::OpList;
#[doc(hidden)]
pub use parts::{Parts, encode_blocks};
#[doc(hidden)]
pub use resolve::why_unrecognized;
#[doc(hidden)]
pub use symbols::{SHARD_LEN, Shard, shard_symbols};

use crate::error::{Error, Result};

/// An immutable module. Clones share it, and threads can.
///
/// A module that came from a file checks each part against its checksum on first use, which is why
/// reaching a part can fail.
#[derive(Clone)]
pub struct Module(Arc<Inner>);

struct Inner {
    header: Header,
    ops: OpList,
    len: u32,
    owner: Owner,
    /// That of the builder which made the module, if its IDs are still right.
    maker: Owner,
    blocks: Box<[OnceLock<Box<Block>>]>,
    shards: Box<[OnceLock<Box<Shard>>]>,
    attachments: Vec<AttachmentSlot>,
    identity: OnceLock<Identity>,
    /// Set once the whole structure is known to be sound.
    checked: OnceLock<()>,
    source: Option<Box<dyn Source>>,
    /// The name that errors give.
    origin: Option<String>,
}

/// Where the parts of a stored module come from. Each call returns a part that is whole and sound.
#[doc(hidden)]
pub trait Source: Send + Sync {
    fn block(&self, module: &Module, index: usize) -> Result<Block>;
    fn shard(&self, module: &Module, index: usize) -> Result<Shard>;
    fn attachment(&self, index: usize) -> Result<Bytes>;
    fn is_compressed(&self) -> bool;

    /// Whether blocks and shards are the file's own bytes, and are not made afresh by decoding it.
    fn is_in_place(&self) -> bool {
        false
    }
}

/// What is known of a stored module before any of its parts is read.
pub(crate) struct Manifest {
    pub header: Header,
    pub ops: OpList,
    pub shard_count: usize,
    pub attachments: Vec<AttachmentSlot>,
    pub identity: Option<Identity>,
    /// Tells the file from others, if it states no digest.
    pub checksum: Option<u64>,
}

impl Module {
    pub(crate) fn lazy(
        manifest: Manifest,
        source: Box<dyn Source>,
        origin: Option<String>,
    ) -> Self {
        let len = manifest.ops.instruction_count();
        let owner = match manifest.identity {
            Some(identity) => Owner::of_digest(identity.digest()),
            None => manifest.checksum.map_or_else(Owner::new, Owner::of_checksum),
        };
        Self(Arc::new(Inner {
            header: manifest.header,
            ops: manifest.ops,
            len,
            owner,
            maker: Owner::ANY,
            blocks: (0..(len as usize).div_ceil(BLOCK_LEN)).map(|_| OnceLock::new()).collect(),
            shards: (0..manifest.shard_count).map(|_| OnceLock::new()).collect(),
            attachments: manifest.attachments,
            identity: manifest.identity.map(OnceLock::from).unwrap_or_default(),
            checked: OnceLock::new(),
            source: Some(source),
            origin,
        }))
    }

    /// The module that an importer has just made, as that of the native file with this digest.
    pub(crate) fn standing_for(mut self, digest: Digest) -> Result<Self> {
        let Some(inner) = Arc::get_mut(&mut self.0).filter(|inner| inner.source.is_none()) else {
            return Err(Error::invalid(
                "an importer must give a new module, and keep no clone of it",
            ));
        };
        inner.identity = Identity::Native(digest).into();
        inner.owner = Owner::of_digest(digest);
        Ok(self)
    }

    /// Lets the module's IDs be used in an edit of a file that it is written as, and the reverse.
    pub(crate) fn note_written_as(&self, file: Owner) {
        for owner in [self.0.owner, self.0.maker] {
            copies::note(owner, file);
        }
    }

    /// The dialect, and who wrote the module.
    pub fn header(&self) -> &Header {
        &self.0.header
    }

    /// The number of instructions, at every depth.
    pub fn len(&self) -> usize {
        self.0.len as usize
    }

    /// Whether the module has no instructions.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The ID of the instruction at a position: the inverse of [`InstId::index`].
    pub fn id_at(&self, index: usize) -> Option<InstId> {
        (index < self.len()).then_some(self.id(index as u32))
    }

    #[inline]
    fn id(&self, position: u32) -> InstId {
        InstId::at(position).owned_by(self.0.owner)
    }

    /// The ops that the module uses, each with its number of instructions. Reads no instruction.
    pub fn ops(&self) -> impl ExactSizeIterator<Item = (StoredOp<'_>, u32)> {
        self.0.ops.iter()
    }

    /// Whether the module was read from an `.irm`, and was not made in memory.
    #[doc(hidden)]
    pub fn is_stored(&self) -> bool {
        self.0.source.is_some()
    }

    /// Whether the module was read from the compressed form.
    pub fn is_compressed(&self) -> bool {
        self.0.source.as_ref().is_some_and(|source| source.is_compressed())
    }

    #[doc(hidden)]
    pub fn op_list(&self) -> &OpList {
        &self.0.ops
    }

    #[doc(hidden)]
    pub fn identity(&self) -> &OnceLock<Identity> {
        &self.0.identity
    }

    pub(crate) fn block_count(&self) -> usize {
        self.0.blocks.len()
    }

    #[inline]
    pub(crate) fn block(&self, index: usize) -> Result<&Block> {
        let read = |source: &dyn Source| source.block(self, index).map(Box::new);
        self.part(&self.0.blocks[index], read).map(Box::as_ref)
    }

    /// Every block, read on several threads.
    #[doc(hidden)]
    pub fn blocks(&self) -> Result<Vec<&Block>> {
        if self.0.blocks.iter().any(|slot| slot.get().is_none()) {
            // Alone, because the first block of a compressed module decodes them all.
            self.block(0)?;
            crate::threads::try_map(self.block_count(), |index| self.block(index).map(drop))?;
        }
        (0..self.block_count()).map(|index| self.block(index)).collect()
    }

    /// About the size of the plain form. Reads all but the symbols.
    #[doc(hidden)]
    pub fn plain_size(&self) -> Result<usize> {
        let mut size = self.blocks()?.iter().map(|block| block.bytes().len()).sum();
        for attachment in self.attachments() {
            size += attachment.bytes()?.len();
        }
        Ok(size)
    }

    fn touch_blocks(&self, mut range: std::ops::Range<usize>) -> Result<()> {
        range.try_for_each(|index| self.block(index).map(drop))
    }

    #[inline]
    fn part<'a, T>(
        &self,
        slot: &'a OnceLock<T>,
        read: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<&'a T> {
        crate::threads::try_get_or_race(slot, || {
            let source =
                self.0.source.as_deref().expect("a module with no source has all its parts");
            read(source).map_err(|error| self.blame(error))
        })
    }

    /// The error for an instruction that the dialect's native format cannot hold.
    #[cold]
    #[doc(hidden)]
    pub fn unwritable(&self, id: InstId, problem: &str) -> Error {
        match self.block(id.index() / BLOCK_LEN) {
            Ok(block) => {
                let op = self.0.ops.get(block.op(id.position() % BLOCK_LEN as u32));
                Error::invalid(format_args!("instruction {} (`{op}`) {problem}", id.position()))
            }
            Err(error) => error,
        }
    }

    /// Names this module's file in an error.
    #[doc(hidden)]
    pub fn blame(&self, error: Error) -> Error {
        match &self.0.origin {
            Some(origin) => error.in_file(origin),
            None => error,
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("header", self.header())
            .field("instructions", &self.len())
            .finish_non_exhaustive()
    }
}
