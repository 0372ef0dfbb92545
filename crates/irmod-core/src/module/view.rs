//! A module with its ops resolved.

use std::fmt;

use super::{Module, Op, StoredOp};

/// A module as one reader sees it. Instructions are read in place, with no allocation.
///
/// `O` is what [`Inst::op`](super::Inst::op) returns: an [`Op`], or an enum of your own after
/// [`map_ops`](Self::map_ops).
#[derive(Clone)]
pub struct View<O> {
    /// Where instructions are read. Its op list may have an op twice, if the reader recognizes only
    /// some of that op's instructions.
    pub(super) module: Module,
    /// The module as it was given, which is nearly always the same one.
    pub(super) original: Module,
    /// By index in the op list of `module`.
    pub(super) ops: Box<[O]>,
}

impl<O: Copy> View<O> {
    pub(super) fn new(module: &Module, ops: Box<[O]>) -> Self {
        Self { module: module.clone(), original: module.clone(), ops }
    }

    /// The module itself.
    #[expect(clippy::misnamed_getters, reason = "a copy must not be saved in its place")]
    pub fn module(&self) -> &Module {
        &self.original
    }

    /// The ops that the module uses: as stored, as resolved, and the number of instructions. An op
    /// comes twice if only some of its instructions are recognized.
    pub fn ops(&self) -> impl ExactSizeIterator<Item = (StoredOp<'_>, O, u32)> {
        self.module.ops().zip(&self.ops).map(|((stored, count), &op)| (stored, op, count))
    }

    /// The same module with other values for its ops. `map` runs once per distinct op.
    pub fn map_ops<P>(self, mut map: impl FnMut(O) -> P) -> View<P> {
        let ops = self.ops.iter().map(|&op| map(op)).collect();
        View { module: self.module, original: self.original, ops }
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
}

impl<O> fmt::Debug for View<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.module).finish()
    }
}
