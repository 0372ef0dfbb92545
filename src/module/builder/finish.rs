//! Turning a builder's linked nodes into a module.

use super::{Builder, NONE};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{InstId, Module, OpList, Operand, Parts, Row, StoredOp, Symbol};
use crate::module::{draft, encode_blocks, shard_symbols};

/// The nodes that are in the forest, in preorder.
struct Order {
    /// Each node, and its number of descendants.
    nodes: Vec<(u32, u32)>,
    /// The position of each of the builder's nodes, or `NONE`.
    positions: Vec<u32>,
    op_counts: Vec<u32>,
}

impl Builder<'_> {
    /// Makes the module. Equal content gives equal bytes, in whatever order it was built.
    ///
    /// Fails if a removed instruction is still in use, or if this is an edit of a module with an
    /// attachment that is bound to its instructions.
    pub fn finish(mut self) -> Result<Module> {
        match self.unchanged.take() {
            Some(module) => Ok(module),
            None => self.into_parts()?.into_module(),
        }
    }

    pub(crate) fn into_parts(mut self) -> Result<Parts> {
        if let Some(stale) = self.stale.first() {
            return Err(Error::invalid(format_args!(
                "the module cannot be edited: its {stale} depends on the instructions as they were"
            )));
        }
        limits::check("instructions", self.nodes.len() as u64, limits::INSTRUCTIONS)?;
        limits::check("operands", self.operands.len() as u64, u32::MAX.into())?;
        let order = self.order()?;
        let all_ops = self.table.ops().iter().map(StoredOp::of);
        let all_ops = all_ops.chain(self.other_ops.iter().map(|(op, _)| op));
        let (ops, op_indexes) = OpList::canonical(all_ops.zip(order.op_counts.iter().copied()));
        let position = |id: InstId| order.positions.get(id.index()).filter(|&&at| at != NONE);

        let blocks = encode_blocks(order.nodes.len(), |range, block| {
            for &(id, descendants) in &order.nodes[range] {
                let node = &self.nodes[id as usize];
                let op = op_indexes[node.row.op as usize];
                let follow = |target| match position(target) {
                    Some(&position) => Ok(InstId(position)),
                    None => Err(Error::invalid(format_args!(
                        "%{id} (`{}`) refers to {target:?}, which is not in the module",
                        ops.get(op as usize)
                    ))),
                };
                for operand in self.operands_of(node) {
                    block.operand(match operand {
                        Operand::Ref(target) => Operand::Ref(follow(target)?),
                        other => other,
                    });
                }
                let ty = node.row.ty.map(follow).transpose()?;
                block.end_row(Row { op, ty, descendants, ..node.row });
            }
            Ok(())
        })?;
        let symbols = self.symbols.iter().filter_map(|(name, kind, target)| {
            Some(Symbol { name, kind: *kind, target: InstId(*position(*target)?) })
        });
        let shards = shard_symbols(symbols.collect())?;
        let mut attachments = std::mem::take(&mut self.attachments);
        draft::record(self.table, &ops, &mut attachments);
        Ok(Parts { header: self.header, ops, blocks, shards, attachments })
    }

    fn order(&self) -> Result<Order> {
        let mut order = Order {
            nodes: Vec::with_capacity(self.nodes.len()),
            positions: vec![NONE; self.nodes.len()],
            op_counts: vec![0; self.table.ops().len() + self.other_ops.len()],
        };
        // The positions of the ancestors of `id`.
        let mut ancestors = Vec::new();
        let mut id = self.roots.first;
        loop {
            if let Some(node) = self.nodes.get(id as usize) {
                let position = order.nodes.len();
                order.positions[id as usize] = position as u32;
                order.op_counts[node.row.op as usize] += 1;
                order.nodes.push((id, 0));
                id = node.next;
                if node.children.first != NONE {
                    ancestors.push(position);
                    limits::check("levels of nesting", ancestors.len() as u64, limits::DEPTH)?;
                    id = node.children.first;
                }
            } else if let Some(position) = ancestors.pop() {
                order.nodes[position].1 = (order.nodes.len() - position - 1) as u32;
                id = self.nodes[order.nodes[position].0 as usize].next;
            } else {
                return Ok(order);
            }
        }
    }
}
