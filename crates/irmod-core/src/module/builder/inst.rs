//! Adding or changing one instruction of a builder.

use std::num::NonZeroU32;

use super::{Builder, Details, NONE, Node};
use crate::module::{InstId, Operand, StoredOp};
use crate::schema::OpDef;

/// An instruction in a [`Builder`]. The setters chain, and [`id`](Self::id) ends the chain.
#[derive(Debug)]
pub struct InstMut<'b, 't> {
    pub(super) builder: &'b mut Builder<'t>,
    pub(super) id: InstId,
}

impl<'t> Builder<'t> {
    /// Adds an instruction as the last child of `parent`, or as the last root.
    #[inline]
    pub fn push(&mut self, parent: impl Into<Option<InstId>>, op: &OpDef) -> InstMut<'_, 't> {
        let op = self.op_slot(op);
        self.push_slot(parent.into(), op)
    }

    /// Like [`push`](Self::push), for an op that need not be in the table, as when an importer meets
    /// an ID that it has no name for.
    pub fn push_stored(
        &mut self,
        parent: impl Into<Option<InstId>>,
        op: StoredOp<'_>,
    ) -> InstMut<'_, 't> {
        let op = self.stored_op_slot(op);
        self.push_slot(parent.into(), op)
    }

    /// Adds an instruction just before `sibling`. What refers to `sibling` goes on doing so: to
    /// turn one instruction into several, use [`replace`](Self::replace).
    pub fn insert_before(&mut self, sibling: InstId, op: &OpDef) -> InstMut<'_, 't> {
        let id = self.push(None, op).id();
        self.move_before(id, sibling);
        self.inst(id)
    }

    /// An instruction, to read or change.
    #[inline]
    pub fn inst(&mut self, id: InstId) -> InstMut<'_, 't> {
        let id = InstId::at(self.node_of(id)).owned_by(self.owners.own);
        InstMut { builder: self, id }
    }

    #[inline]
    #[doc(hidden)]
    pub fn push_slot(&mut self, parent: Option<InstId>, op: u32) -> InstMut<'_, 't> {
        let parent = parent.map_or(NONE, |parent| self.node_of(parent));
        let (id, end) = (self.nodes.len() as u32, self.operands.held.len() as u32);
        self.is_changed = true;
        self.nodes.push(Node { op, operands: end..end });
        self.forest.push(parent);
        let id = InstId::at(id).owned_by(self.owners.own);
        InstMut { builder: self, id }
    }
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

    /// Sets the column in the source. The [`location`](Self::location) is then the line.
    #[inline]
    pub fn column(mut self, column: impl Into<Option<u32>>) -> Self {
        self.set(column.into(), |details| &mut details.column);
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
