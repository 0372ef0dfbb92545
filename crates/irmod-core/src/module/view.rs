//! A module with its ops resolved.

use std::fmt;
use std::sync::Arc;

use super::{Module, Op, StoredOp};

/// A module as one reader sees it. Instructions are read in place, with no allocation.
///
/// `O` is what [`Inst::op`](super::Inst::op) returns: an [`Op`], or an enum of your own after
/// [`map_ops`](Self::map_ops).
#[derive(Clone)]
pub struct View<O> {
    pub(super) module: Module,
    /// By index in the module's op list. Empty if there is a `split`, so that the bounds check of a
    /// look-up is also the test for that.
    pub(super) unsplit_ops: Box<[O]>,
    /// With an op for each of its entries.
    pub(super) split: Option<(Arc<Split>, Box<[O]>)>,
}

/// The ops of a view whose reader recognizes only some instructions of an op. Such an op has two
/// entries.
pub(super) struct Split {
    /// For each entry, its op's index in the module's list, and its number of instructions.
    pub entries: Vec<(usize, u32)>,
    /// For each instruction, its entry.
    pub entry_of: Vec<u32>,
}

impl<O: Copy> View<O> {
    pub(super) fn new(module: &Module, ops: Box<[O]>) -> Self {
        Self { module: module.clone(), unsplit_ops: ops, split: None }
    }

    /// By [`Inst::op_index`](super::Inst::op_index).
    pub(super) fn op_slice(&self) -> &[O] {
        self.split.as_ref().map_or(&self.unsplit_ops, |(_, ops)| ops)
    }

    /// The module itself.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The ops that the module uses: as stored, as resolved, and the number of instructions. An op
    /// comes twice if only some of its instructions are recognized.
    pub fn ops(&self) -> impl ExactSizeIterator<Item = (StoredOp<'_>, O, u32)> {
        let list = self.module.op_list();
        self.op_slice().iter().enumerate().map(move |(index, &op)| {
            let (stored, count) = match &self.split {
                None => (index, list.count(index)),
                Some((split, _)) => split.entries[index],
            };
            (list.get(stored), op, count)
        })
    }

    /// The same module with other values for its ops. `map` runs once per distinct op.
    pub fn map_ops<P>(self, mut map: impl FnMut(O) -> P) -> View<P> {
        let mut map_all = |ops: Box<[O]>| ops.iter().map(|&op| map(op)).collect();
        let unsplit_ops = map_all(self.unsplit_ops);
        let split = self.split.map(|(split, ops)| (split, map_all(ops)));
        View { module: self.module, unsplit_ops, split }
    }
}

impl Module {
    /// A view for work that needs no meaning for the ops.
    #[doc(hidden)]
    pub fn unresolved(&self) -> View<()> {
        View::new(self, vec![(); self.ops().len()].into())
    }
}

impl View<Op<'_>> {
    /// The ops that the reader lacks, each with its number of instructions.
    pub fn unrecognized(&self) -> impl Iterator<Item = (StoredOp<'_>, u32)> {
        self.ops().filter(|(_, op, _)| op.known().is_none()).map(|(op, _, count)| (op, count))
    }

    pub(crate) fn recognizes_all(&self) -> bool {
        self.op_slice().iter().all(|op| op.known().is_some())
    }
}

impl<O> fmt::Debug for View<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.module).finish()
    }
}
