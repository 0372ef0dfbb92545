//! Turning a builder's nodes into a module.

use foldhash::HashSet;

use super::forest::{Moves, Order};
use super::{Builder, Details, NONE};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{Block, InstId, Module, OpList, Operand, Parts, Row, StoredOp, Symbol};
use crate::module::{Shard, draft, encode_blocks, shard_symbols};
use crate::schema::{OperandDef, Quantifier};

/// Whether a builder's IDs are the positions in its module.
enum Numbering {
    Kept,
    New,
}

impl Builder<'_> {
    /// Makes the module. Equal content gives equal bytes, in whatever order it was built.
    ///
    /// Fails if a removed instruction or an unbound [`label`](Self::label) is still in use, or if this
    /// is an edit of a module with an attachment that is bound to its instructions.
    pub fn finish(mut self) -> Result<Module> {
        if let Some(original) = self.original.take() {
            if !self.is_changed {
                return Ok(original);
            }
            if self.outgrows(&original) {
                self.header.release = None;
            }
        }
        let (heir, own) = (self.owners.heir(), self.owners.own);
        let (parts, numbering) = self.into_numbered_parts()?;
        match numbering {
            Numbering::Kept => parts.assemble(heir, own),
            Numbering::New => parts.into_module(),
        }
    }

    #[doc(hidden)]
    pub fn into_parts(self) -> Result<Parts> {
        self.into_numbered_parts().map(|(parts, _)| parts)
    }

    /// Whether an edit may have brought in an optional operand or a named value that the original's
    /// release lacks. Readers rely on that release to tell what a module can hold.
    fn outgrows(&self, original: &Module) -> bool {
        if !self.table.conventions.exact_operands {
            return false;
        }
        let release = &self.header.release;
        let is_another = release.as_deref().is_some_and(|it| it != self.table.release());
        if !is_another || *release != original.header().release {
            return false;
        }
        let may_be_newer = |operand: &OperandDef| {
            operand.quantifier() != Quantifier::One
                || self.table.enumeration(operand.kind()).is_some()
        };
        let slots: HashSet<_> = self.nodes.iter().map(|node| node.op).collect();
        let mut ops =
            slots.into_iter().filter_map(|it| self.op_in_slot(it).resolve_name(self.table));
        ops.any(|op| op.operands().iter().any(may_be_newer))
    }

    fn check_strays(&self) -> Result<()> {
        if let Some(op) = &self.stray_op {
            let (name, own) = (op.name(), self.table.dialect());
            let message =
                format_args!("`{name}` is an op of {}, and this module is {own}", op.dialect);
            return Err(Error::invalid(message));
        }
        match self.owners.stray {
            None => Ok(()),
            Some(id) => Err(Error::invalid(format_args!(
                "an instruction refers to {id:?} of another module or builder"
            ))),
        }
    }

    fn into_numbered_parts(mut self) -> Result<(Parts, Numbering)> {
        self.check_strays()?;
        if let Some(stale) = self.stale.first() {
            return Err(Error::invalid(format_args!(
                "the module cannot be edited: its {stale} depends on the instructions as they were"
            )));
        }
        limits::check("instructions", self.nodes.len() as u64, limits::INSTRUCTIONS)?;
        self.operands.check_len()?;
        self.follow_labels();
        let Order { descendants, moves } = self.forest.order()?;
        if let Some(moves) = moves.as_ref().filter(|_| !self.replaced.is_empty()) {
            self.follow_replacements(&moves.positions)?;
        }
        let numbering = if moves.is_none() { Numbering::Kept } else { Numbering::New };
        // Twice, so that the usual case is compiled with no look-ups.
        let (ops, blocks, shards) = match moves {
            None => self.encode(
                &descendants,
                |position| position,
                |node| Some(node).filter(|node| node.index() < descendants.len()),
            ),
            Some(Moves { nodes, positions }) => self.encode(
                &descendants,
                |position| nodes[position] as usize,
                |node| {
                    positions.get(node.index()).copied().filter(|&at| at != NONE).map(InstId::at)
                },
            ),
        }?;
        draft::record(self.table, &ops, &mut self.attachments);
        let parts =
            Parts { header: self.header, ops, blocks, shards, attachments: self.attachments };
        Ok((parts, numbering))
    }

    fn encode(
        &self,
        descendants: &[u32],
        node_at: impl Fn(usize) -> usize + Sync,
        position_of: impl Fn(InstId) -> Option<InstId> + Sync,
    ) -> Result<(OpList, Vec<Block>, Vec<Shard>)> {
        let mut counts = vec![0; self.table.ops().len() + self.other_ops.len()];
        (0..descendants.len()).for_each(|at| counts[self.nodes[node_at(at)].op as usize] += 1);
        let all_ops = self.table.ops().iter().map(StoredOp::of);
        let all_ops = all_ops.chain(self.other_ops.iter().map(|(op, _)| op));
        let (ops, op_indexes) = OpList::canonical(all_ops.zip(counts));

        let blocks = encode_blocks(descendants.len(), |range, block| {
            for position in range {
                let id = node_at(position);
                let node = &self.nodes[id];
                let op = op_indexes[node.op as usize];
                let follow = |target| {
                    position_of(target)
                        .ok_or_else(|| self.dangling(id, ops.get(op as usize), target))
                };
                for operand in self.operands_of(node) {
                    match operand {
                        Operand::Ref(target) => block.operand(Operand::Ref(follow(target)?)),
                        other => block.operand(other),
                    }
                }
                let Details { ty, native_id, location, column } =
                    self.details.get(id).copied().unwrap_or_default();
                let (ty, descendants) = (ty.map(follow).transpose()?, descendants[position]);
                block.end_row(Row { op, ty, descendants, native_id, location, column });
            }
            Ok(())
        })?;
        let symbols = self.symbols.iter().filter_map(|(name, kind, target)| {
            Some(Symbol { name, kind: *kind, target: position_of(*target)? })
        });
        Ok((ops, blocks, shard_symbols(symbols.collect())?))
    }
}
