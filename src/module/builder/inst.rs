//! Changing one instruction of a builder.

use std::num::NonZeroU32;

use super::{Builder, Node};
use crate::module::{InstId, Operand};
use crate::schema::OpDef;

/// An instruction in a [`Builder`]. The setters chain, and [`id`](Self::id) ends the chain.
#[derive(Debug)]
pub struct InstMut<'b, 't> {
    pub(super) builder: &'b mut Builder<'t>,
    pub(super) id: InstId,
}

impl InstMut<'_, '_> {
    /// The ID by which operands and children refer to this instruction.
    #[inline]
    pub fn id(&self) -> InstId {
        self.id
    }

    /// The operands so far.
    pub fn current_operands(&self) -> impl ExactSizeIterator<Item = Operand<'_>> {
        self.builder.operands_of(&self.builder.nodes[self.id.index()])
    }

    /// Changes the op, and keeps the rest.
    pub fn op(mut self, op: &OpDef) -> Self {
        self.node().row.op = self.builder.op_slot(op);
        self
    }

    /// Sets the type.
    #[inline]
    pub fn ty(mut self, ty: impl Into<Option<InstId>>) -> Self {
        self.node().row.ty = ty.into();
        self
    }

    /// Sets the source location.
    #[inline]
    pub fn location(mut self, location: impl Into<Option<u32>>) -> Self {
        self.node().row.location = location.into();
        self
    }

    /// Sets the number that a native file gives this instruction.
    #[inline]
    pub fn native_id(mut self, id: impl Into<Option<NonZeroU32>>) -> Self {
        self.node().row.native_id = id.into();
        self
    }

    /// Appends an operand.
    #[inline]
    pub fn operand<'a>(mut self, operand: impl Into<Operand<'a>>) -> Self {
        let old = self.node().operands.clone();
        let held = self.builder.hold(operand.into());
        let all = &mut self.builder.operands;
        let mut start = old.start;
        // An instruction's operands are contiguous, so only the last run can grow in place.
        if old.end as usize != all.len() {
            start = all.len() as u32;
            all.extend_from_within(old.start as usize..old.end as usize);
        }
        all.push(held);
        self.node().operands = start..self.builder.operands.len() as u32;
        self
    }

    /// Appends several operands.
    #[inline]
    pub fn operands<'a>(self, operands: impl IntoIterator<Item: Into<Operand<'a>>>) -> Self {
        operands.into_iter().fold(self, Self::operand)
    }

    /// Replaces the operand at `index`, as when a forward reference becomes known.
    ///
    /// # Panics
    ///
    /// If the instruction has no operand there.
    pub fn set_operand<'a>(mut self, index: usize, operand: impl Into<Operand<'a>>) -> Self {
        let range = self.node().operands.clone();
        let held = self.builder.hold(operand.into());
        self.builder.operands[range.start as usize..range.end as usize][index] = held;
        self
    }

    /// Drops all operands.
    pub fn clear_operands(mut self) -> Self {
        self.node().operands = 0..0;
        self
    }

    #[inline]
    fn node(&mut self) -> &mut Node {
        self.builder.unchanged = None;
        &mut self.builder.nodes[self.id.index()]
    }
}
