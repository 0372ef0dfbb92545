//! Starting from an existing module, and rearranging instructions.

use super::{Builder, NONE};
use crate::error::Result;
use crate::module::{Binding, InstId, Module};
use crate::schema::Table;

impl Module {
    /// A builder that holds all of this module, with the same [`InstId`]s, and takes new ops from
    /// `table`. Ops that the table lacks stay exactly as they are.
    pub fn edit<'t>(&self, table: &'t Table) -> Result<Builder<'t>> {
        self.resolve_ops(table)?;
        self.check_instructions()?;
        let mut builder = Builder::new(table);
        builder.owners.original = self.0.owner;
        builder.owners.original_maker = self.0.maker;
        builder.header = self.header().clone();
        builder.other_ops = self.op_list().clone();
        builder.nodes.reserve(self.len());
        // The open ancestors, each with its last descendant.
        let mut ancestors: Vec<(InstId, u32)> = Vec::new();
        for (row, operands) in self.blocks()?.into_iter().flat_map(|block| block.rows()) {
            let parent = ancestors.last().map(|ancestor| ancestor.0);
            let inst = builder.push_slot(parent, table.ops().len() as u32 + row.op);
            let inst =
                inst.ty(row.ty).native_id(row.native_id).location(row.location).column(row.column);
            let id = inst.operands(operands).id();
            ancestors.push((id, id.position() + row.descendants));
            while ancestors.pop_if(|ancestor| ancestor.1 == id.position()).is_some() {}
        }
        for symbol in self.symbols()? {
            builder.symbol(symbol.name, symbol.kind, symbol.target);
        }
        for attachment in self.attachments() {
            builder.attach_slot(attachment.to_slot()?);
            if attachment.binding() == Binding::Instructions {
                builder.stale.push(attachment.label().clone());
            }
        }
        (builder.original, builder.is_changed) = (Some(self.clone()), false);
        Ok(builder)
    }
}

impl Builder<'_> {
    /// Removes an instruction with its descendants and their symbols. If anything still refers to
    /// them, [`finish`](Self::finish) fails.
    pub fn remove(&mut self, id: InstId) {
        self.is_changed = true;
        self.forest.remove(self.node_of(id));
    }

    /// Makes an instruction, with its descendants, the last child of `parent` or the last root.
    ///
    /// # Panics
    ///
    /// If that would put it inside itself.
    pub fn move_into(&mut self, id: InstId, parent: impl Into<Option<InstId>>) {
        self.is_changed = true;
        let parent = parent.into().map_or(NONE, |parent| self.node_of(parent));
        self.forest.relocate(self.node_of(id), parent, NONE);
    }

    /// Moves an instruction, with its descendants, to just before `sibling`.
    ///
    /// # Panics
    ///
    /// If that would put it inside itself, or `sibling` has been removed.
    pub fn move_before(&mut self, id: InstId, sibling: InstId) {
        let parent = self.forest.parent(self.node_of(sibling));
        let parent = parent.unwrap_or_else(|| panic!("{sibling:?} has been removed"));
        if id != sibling {
            self.is_changed = true;
            self.forest.relocate(self.node_of(id), parent, sibling.position());
        }
    }

    /// Redirects every type, operand and symbol through `target`, in one pass. It is never given a
    /// [`label`](Self::label), but is given what one is bound to.
    pub fn replace_uses(&mut self, mut target: impl FnMut(InstId) -> InstId) {
        self.is_changed = true;
        let owners = &mut self.owners;
        let mut target = |id: InstId| {
            if id.label_number().is_some() {
                return id;
            }
            let new = target(id.owned_by(owners.own));
            owners.note(new.into());
            new
        };
        self.operands.redirect(&mut target);
        self.labels.redirect(self.nodes.len(), &mut target);
        let types = self.details.iter_mut().filter_map(|details| details.ty.as_mut());
        let symbols = self.symbols.iter_mut().map(|symbol| &mut symbol.2);
        types.chain(symbols).for_each(|id| *id = target(*id));
    }
}
