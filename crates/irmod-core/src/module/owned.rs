//! A view that borrows no table.

use std::ops::Deref;

use super::{Inst, Op, View};
use crate::schema::OpDef;

/// A [`View`] that holds the definitions of its ops, and so can outlive their table. It is `Send`,
/// `Sync` and `'static`, as a handle in another language has to be.
#[derive(Clone, Debug)]
pub struct OwnedView {
    view: View<()>,
    /// By index in the view's ops.
    defs: Box<[Option<OpDef>]>,
}

impl View<Op<'_>> {
    /// The same view, with its own copy of what it needs of the table.
    pub fn into_owned(self) -> OwnedView {
        let defs = self.ops().map(|(_, op, _)| op.known().cloned()).collect();
        OwnedView { view: self.map_ops(drop), defs }
    }
}

impl OwnedView {
    /// The op of one of this view's instructions.
    ///
    /// # Panics
    ///
    /// If the instruction is of another view.
    #[inline]
    pub fn op(&self, inst: Inst<'_, ()>) -> Op<'_> {
        assert!(std::ptr::eq(inst.view(), &self.view), "the instruction is of another view");
        self.defs[inst.op_index()].as_ref().map_or(Op::Unrecognized, Op::Known)
    }
}

impl Deref for OwnedView {
    type Target = View<()>;

    fn deref(&self) -> &View<()> {
        &self.view
    }
}
