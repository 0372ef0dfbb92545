//! Putting a module together in memory, for importers and the builder.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Owner;
use super::{AttachmentSlot, BLOCK_LEN, Block, BlockWriter, Header, Inner, Module, OpList, Shard};
use crate::error::Result;
use crate::{limits, threads};

/// Everything that a module is made of. The maker answers for its soundness.
#[doc(hidden)]
pub struct Parts {
    pub header: Header,
    pub ops: OpList,
    pub blocks: Vec<Block>,
    pub shards: Vec<Shard>,
    pub attachments: Vec<AttachmentSlot>,
}

impl Parts {
    pub fn into_module(self) -> Result<Module> {
        self.assemble(Owner::new(), Owner::ANY)
    }

    pub(super) fn assemble(mut self, owner: Owner, maker: Owner) -> Result<Module> {
        self.ops.check_limits()?;
        limits::check("attachments", self.attachments.len() as u64, limits::ATTACHMENTS)?;
        self.attachments.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(Module(Arc::new(Inner {
            header: self.header,
            len: self.ops.instruction_count(),
            ops: self.ops,
            blocks: self.blocks.into_iter().map(|block| Box::new(block).into()).collect(),
            shards: self.shards.into_iter().map(|shard| Box::new(shard).into()).collect(),
            attachments: self.attachments,
            owner,
            maker,
            identity: OnceLock::new(),
            checked: OnceLock::from(()),
            source: None,
            origin: None,
        })))
    }
}

/// Makes the blocks for `len` instructions. `fill` writes those at a range of positions.
#[doc(hidden)]
pub fn encode_blocks(
    len: usize,
    fill: impl Fn(Range<usize>, &mut BlockWriter) -> Result<()> + Sync,
) -> Result<Vec<Block>> {
    limits::check("instructions", len as u64, limits::INSTRUCTIONS)?;
    threads::try_map(len.div_ceil(BLOCK_LEN), |index| {
        let range = index * BLOCK_LEN..len.min((index + 1) * BLOCK_LEN);
        let mut writer = BlockWriter::with_capacity(range.len());
        fill(range, &mut writer)?;
        writer.finish()
    })
}
