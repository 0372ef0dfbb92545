//! Changing one instruction of a builder.

use std::num::NonZeroU32;

use super::{Builder, Details, Node};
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
        let owner = self.builder.owners.own;
        self.builder.operands_of(&self.builder.nodes[self.id.index()]).map(move |operand| {
            operand.target().map_or(operand, |target| target.owned_by(owner).into())
        })
    }

    /// Changes the op, and keeps the rest.
    pub fn op(mut self, op: &OpDef) -> Self {
        self.node().op = self.builder.op_slot(op);
        self
    }

    /// Sets the type.
    #[inline]
    pub fn ty(mut self, ty: impl Into<Option<InstId>>) -> Self {
        let ty = ty.into();
        self.builder.owners.note(ty.into());
        self.set(ty, |details| &mut details.ty);
        self
    }

    /// Sets the source location.
    #[inline]
    pub fn location(mut self, location: impl Into<Option<u32>>) -> Self {
        self.set(location.into(), |details| &mut details.location);
        self
    }

    /// Sets the number that a native file gives this instruction.
    #[inline]
    pub fn native_id(mut self, id: impl Into<Option<NonZeroU32>>) -> Self {
        self.set(id.into(), |details| &mut details.native_id);
        self
    }

    /// Appends an operand.
    #[inline(always)]
    pub fn operand<'a>(self, operand: impl Into<Operand<'a>>) -> Self {
        self.operands([operand])
    }

    /// Appends several operands.
    #[inline(always)]
    pub fn operands<'a>(self, operands: impl IntoIterator<Item: Into<Operand<'a>>>) -> Self {
        let Builder { nodes, operands: pool, owners, is_changed, .. } = self.builder;
        let range = &mut nodes[self.id.index()].operands;
        // An instruction's operands are contiguous, so only the last run can grow in place.
        if range.end as usize != pool.held.len() {
            std::hint::cold_path();
            let old = range.start as usize..range.end as usize;
            range.start = pool.held.len() as u32;
            pool.held.extend_from_within(old);
        }
        for operand in operands {
            let operand = operand.into();
            owners.note(operand);
            let held = pool.hold(operand);
            pool.held.push(held);
        }
        (range.end, *is_changed) = (pool.held.len() as u32, true);
        self
    }

    /// Replaces the operand at `index`, as when a forward reference becomes known.
    ///
    /// # Panics
    ///
    /// If the instruction has no operand there.
    pub fn set_operand<'a>(mut self, index: usize, operand: impl Into<Operand<'a>>) -> Self {
        let range = self.node().operands.clone();
        let operand = operand.into();
        self.builder.owners.note(operand);
        let held = self.builder.operands.hold(operand);
        self.builder.operands.held[range.start as usize..range.end as usize][index] = held;
        self
    }

    /// Drops all operands.
    pub fn clear_operands(mut self) -> Self {
        self.node().operands = 0..0;
        self
    }

    #[inline]
    fn set<T>(&mut self, value: Option<T>, field: impl FnOnce(&mut Details) -> &mut Option<T>) {
        let Builder { details, is_changed, .. } = self.builder;
        *is_changed = true;
        if value.is_some() && details.len() <= self.id.index() {
            details.resize(self.id.index() + 1, Details::default());
        }
        if let Some(details) = details.get_mut(self.id.index()) {
            *field(details) = value;
        }
    }

    #[inline]
    fn node(&mut self) -> &mut Node {
        self.builder.is_changed = true;
        &mut self.builder.nodes[self.id.index()]
    }
}
