//! A module under construction. It refuses the IDs for which a [`Builder`] would panic.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use irmod::{Builder, InstId, Module, Operand, Table, limits};

use super::operand::{IRMOD_NO_ID, irmod_id, irmod_operand};
use super::release::{irmod_op, irmod_release};
use crate::argument;
use crate::status::{Failure, Result};

pub(super) struct Draft {
    /// It borrows the table of `release`, and is dropped first.
    builder: Builder<'static>,
    release: irmod_release,
    instruction_count: u32,
    labels: HashMap<irmod_id, Label>,
    removed: HashSet<irmod_id>,
}

enum Label {
    Unbound,
    Bound,
}

impl Draft {
    /// A copy of `original`, or else an empty module.
    pub fn new(release: &irmod_release, original: Option<&Module>) -> Result<Self> {
        let release = release.clone();
        // SAFETY: `release` keeps the table where it is for as long as the builder, which nothing
        // moves out of this struct but `finish`.
        let table: &'static Table = unsafe { &*Arc::as_ptr(&release.table) };
        let builder = original.map_or_else(|| Ok(Builder::new(table)), |it| it.edit(table))?;
        let instruction_count = original.map_or(0, Module::len) as u32;
        let (labels, removed) = Default::default();
        Ok(Self { builder, release, instruction_count, labels, removed })
    }

    pub fn builder(&mut self) -> &mut Builder<'static> {
        &mut self.builder
    }

    pub fn finish(self) -> Result<Module> {
        Ok(self.builder.finish()?)
    }

    pub fn push(
        &mut self,
        parent: irmod_id,
        op: irmod_op,
        operands: Vec<Operand<'_>>,
    ) -> Result<irmod_id> {
        let parent = (parent != IRMOD_NO_ID).then(|| self.instruction(parent, "parent"));
        let (parent, op) = (parent.transpose()?, self.release.op(op)?);
        limits::check("instructions", u64::from(self.instruction_count) + 1, limits::INSTRUCTIONS)?;
        self.instruction_count += 1;
        Ok(self.builder.push(parent, op).operands(operands).id().position())
    }

    pub fn insert_before(
        &mut self,
        sibling: irmod_id,
        op: irmod_op,
        operands: Vec<Operand<'_>>,
    ) -> Result<irmod_id> {
        if self.removed.contains(&sibling) {
            return Err(Failure::invalid("`sibling` has been removed"));
        }
        let sibling = self.instruction(sibling, "sibling")?;
        let id = self.push(IRMOD_NO_ID, op, operands)?;
        self.builder.move_before(InstId::at(id), sibling);
        Ok(id)
    }

    pub fn remove(&mut self, id: irmod_id) -> Result<()> {
        self.builder.remove(self.instruction(id, "id")?);
        self.removed.insert(id);
        Ok(())
    }

    pub fn label(&mut self) -> Result<irmod_id> {
        limits::check("labels", self.labels.len() as u64 + 1, limits::INSTRUCTIONS)?;
        let label = self.builder.label().position();
        self.labels.insert(label, Label::Unbound);
        Ok(label)
    }

    pub fn bind(&mut self, label: irmod_id, target: irmod_id) -> Result<()> {
        let target = self.instruction(target, "target")?;
        match self.labels.get_mut(&label) {
            None => return Err(Failure::invalid("`label` is no label of this builder")),
            Some(Label::Bound) => return Err(Failure::invalid("`label` is bound already")),
            Some(state) => *state = Label::Bound,
        }
        self.builder.bind(InstId::at(label), target);
        Ok(())
    }

    pub fn instruction(&self, id: irmod_id, argument: &str) -> Result<InstId> {
        if id < self.instruction_count {
            return Ok(InstId::at(id));
        }
        Err(Failure::invalid(match self.labels.contains_key(&id) {
            true => format!("`{argument}` is a label, which can only be an operand or a type"),
            false => format!("`{argument}` is {id}, which is no instruction of this builder"),
        }))
    }

    pub fn instruction_or_label(&self, id: irmod_id, argument: &str) -> Result<InstId> {
        let is_label = id >= self.instruction_count && self.labels.contains_key(&id);
        if is_label { Ok(InstId::at(id)) } else { self.instruction(id, argument) }
    }

    /// Checks them all, so that a call which fails changes nothing.
    ///
    /// # Safety
    ///
    /// As for [`argument::slice`], and each operand is as the header says.
    pub unsafe fn operands<'a>(
        &self,
        operands: *const irmod_operand,
        count: usize,
    ) -> Result<Vec<Operand<'a>>> {
        let check_target = |id| self.instruction_or_label(id, "target");
        // SAFETY: by the caller's word.
        unsafe {
            let operands = argument::slice(operands, count, "operands")?;
            operands.iter().map(|operand| operand.as_operand(check_target)).collect()
        }
    }
}
