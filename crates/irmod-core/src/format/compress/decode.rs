//! From streams to instructions.

use std::num::NonZeroU32;
use std::sync::OnceLock;

use super::native_ids::NativeIds;
use super::references::{History, Site};
use super::shapes::{self, Shape, Shapes};
use super::streams::{Readers, Stream};
use super::symbols;
use crate::error::{Error, Result};
use crate::module::{
    BLOCK_LEN, Block, BlockWriter, Module, OpList, Operand, Row, Shard, shard_symbols,
};
use crate::wire::take_step;
use crate::{limits, threads};

/// The parts that a section of code stands for.
pub(crate) struct Decoded {
    pub blocks: Vec<Block>,
    pub shards: Vec<Shard>,
}

impl Decoded {
    #[inline]
    pub fn get_or_decode(
        slot: &OnceLock<Self>,
        decode: impl FnOnce() -> Result<Self>,
    ) -> Result<&Self> {
        super::check_available()?;
        threads::try_get_or_race(slot, decode)
    }
}

pub(super) fn instructions(
    streams: Readers<'_>,
    shapes: &Shapes,
    module: &Module,
) -> Result<Decoded> {
    let (blocks, shards) = parts(streams, shapes, module.len(), module.op_list().len(), true)?;
    if shards.len() != module.shard_count() {
        return Err(Error::malformed("the symbols are not as many as the manifest says"));
    }
    Ok(Decoded {
        blocks: blocks.into_iter().map(Progress::into_block).collect::<Result<_>>()?,
        shards,
    })
}

/// For shapes whose ops are in two lists, end to end, that other modules share. Also gives the module's own list.
pub(super) fn with_own_ops(
    streams: Readers<'_>,
    shapes: &Shapes,
    len: usize,
    shared: [&OpList; 2],
) -> Result<(OpList, Decoded)> {
    let op_count = shared.iter().map(|ops| ops.len()).sum();
    let (mut blocks, shards) = parts(streams, shapes, len, op_count, false)?;
    let mut counts = vec![0; op_count];
    for writer in blocks.iter_mut().filter_map(Progress::writer) {
        writer.ops().for_each(|op| counts[op as usize] += 1);
    }
    let used = counts.iter().filter(|&&count| count > 0).count();
    let (ops, indexes) =
        OpList::canonical(shared.into_iter().flat_map(OpList::iter).map(|it| it.0).zip(counts));
    if ops.len() != used {
        return Err(Error::malformed("an op is listed twice"));
    }
    blocks.iter_mut().filter_map(Progress::writer).for_each(|it| it.renumber_ops(&indexes));
    Ok((
        ops,
        Decoded {
            blocks: blocks.into_iter().map(Progress::into_block).collect::<Result<_>>()?,
            shards,
        },
    ))
}

/// To `finish_early` saves memory, but leaves no way to change the blocks.
fn parts(
    mut streams: Readers<'_>,
    shapes: &Shapes,
    len: usize,
    op_count: usize,
    finish_early: bool,
) -> Result<(Vec<Progress>, Vec<Shard>)> {
    if len > streams.get(Stream::Shapes).0.len() {
        return Err(Error::malformed("there are fewer instructions than the op list adds up to"));
    }
    let scope_depth = streams.get(Stream::Shapes).u32()? as usize;
    let mut decoder = Decoder {
        streams,
        references: History::new(op_count, len),
        ids: NativeIds::new(len),
        location: 0,
        strings: Vec::new(),
    };
    // A block is done once every instruction in it has all its descendants.
    let mut blocks: Vec<Progress> = Vec::with_capacity(len.div_ceil(BLOCK_LEN));
    let mut ancestors: Vec<Ancestor> = Vec::new();

    for start in (0..len).step_by(BLOCK_LEN) {
        let end = len.min(start + BLOCK_LEN);
        let mut writer = BlockWriter::with_capacity(end - start);
        for position in start as u32..end as u32 {
            let code = decoder.streams.get(Stream::Shapes).number()?;
            let shape = shapes.get(code as usize).ok_or_else(broken_forest)?;
            let mut closes_parent = shape.flags & shapes::LAST_CHILD != 0;
            let has_children = shape.flags & shapes::HAS_CHILDREN != 0;
            if has_children && ancestors.len() == scope_depth {
                decoder.references.enter_scope();
            }
            decoder.instruction(shape, position, &mut writer)?;
            if has_children {
                let is_last_child = std::mem::take(&mut closes_parent);
                let descendants = writer.value_count() - 1;
                ancestors.push(Ancestor { position, is_last_child, descendants });
                limits::check("levels of nesting", ancestors.len() as u64, limits::DEPTH)?;
            }
            while closes_parent {
                let parent = ancestors.pop().ok_or_else(broken_forest)?;
                closes_parent = parent.is_last_child;
                let owner = match blocks.get_mut(parent.position as usize / BLOCK_LEN) {
                    Some(Progress::Open(earlier)) => earlier,
                    _ => &mut writer,
                };
                owner.set_value(parent.descendants, position - parent.position);
            }
        }
        // Most blocks wait only for the function that runs into the next one.
        let is_open =
            |block| ancestors.iter().any(|open| open.position as usize / BLOCK_LEN == block);
        if let Some(before) = blocks.pop_if(|_| finish_early && !is_open(start / BLOCK_LEN - 1)) {
            blocks.push(Progress::Done(before.into_block()?));
        }
        blocks.push(Progress::Open(writer));
    }
    if !ancestors.is_empty() {
        return Err(broken_forest());
    }
    let shards = shard_symbols(symbols::decode(&mut decoder.streams, len, &decoder.strings)?)?;
    decoder.streams.finish()?;
    Ok((blocks, shards))
}

/// An instruction whose descendants are still coming.
struct Ancestor {
    position: u32,
    is_last_child: bool,
    /// Where its number of descendants is among its block's values.
    descendants: u32,
}

enum Progress {
    Open(BlockWriter),
    Done(Block),
}

impl Progress {
    fn writer(&mut self) -> Option<&mut BlockWriter> {
        if let Self::Open(writer) = self { Some(writer) } else { None }
    }

    fn into_block(self) -> Result<Block> {
        match self {
            Self::Open(writer) => writer.finish(),
            Self::Done(block) => Ok(block),
        }
    }
}

fn broken_forest() -> Error {
    Error::malformed("the instructions' shapes do not make a forest")
}

struct Decoder<'a> {
    streams: Readers<'a>,
    references: History,
    ids: NativeIds,
    location: u32,
    strings: Vec<&'a [u8]>,
}

impl Decoder<'_> {
    #[inline(always)]
    fn instruction(&mut self, shape: &Shape, position: u32, out: &mut BlockWriter) -> Result<()> {
        let has = |flags| shape.flags & flags != 0;
        let site = |slot| Site { position, op: shape.op, slot };
        // The number of descendants is put right once it is known.
        let descendants = has(shapes::HAS_CHILDREN).into();
        let mut row = Row { op: shape.op, descendants, ..Row::default() };
        if has(shapes::NEXT_ID | shapes::OTHER_ID) {
            let mut id = self.ids.predict();
            if has(shapes::OTHER_ID) {
                id = take_step(id, self.streams.get(Stream::NativeIds).u32()?);
            }
            self.ids.record(id);
            row.native_id = NonZeroU32::new(id);
        }
        if has(shapes::HAS_LOCATION) {
            self.location = take_step(self.location, self.streams.get(Stream::Locations).u32()?);
            row.location = Some(self.location);
        }
        if has(shapes::HAS_COLUMN) {
            row.column = Some(self.streams.get(Stream::Locations).u32()?);
        }
        if has(shapes::HAS_TYPE) {
            row.ty = self.references.decode(&mut self.streams, site(0))?;
        }
        for (&kind, slot) in shape.operands.iter().zip(1..) {
            match kind {
                shapes::REFERENCE => {
                    out.operand(self.references.decode(&mut self.streams, site(slot))?.into());
                }
                shapes::LITERAL => {
                    out.operand(Operand::Literal(self.streams.get(Stream::Literals).number()?));
                }
                _ => {
                    let reader = self.streams.get(Stream::Strings);
                    let bytes =
                        if kind == shapes::TEXT { reader.terminated() } else { reader.bytes() }?;
                    self.strings.push(bytes);
                    out.operand(Operand::Bytes(bytes));
                }
            }
        }
        out.end_row(row);
        Ok(())
    }
}
