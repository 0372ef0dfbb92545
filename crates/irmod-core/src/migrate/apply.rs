//! Taking a module along a route.

use foldhash::HashSet;

use super::children;
use super::hook::Direction;
use super::route::{Route, Stage, Step};
use crate::error::Result;
use crate::module::{Builder, Jumps, Module, StoredOp, draft};
use crate::schema::Table;

/// Which of a route's steps to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Steps {
    Upward,
    All,
}

impl Route<'_> {
    /// Takes every step that fits. An instruction that none fits stays as it is, and so does a
    /// module that needs none.
    pub fn travel(&self, module: &Module, wanted: Steps, jumps: Option<&Jumps>) -> Result<Module> {
        let is_older = module.header().release.as_deref().is_some_and(|it| self.follows(it));
        let mut module = module.clone();
        for stage in &self.stages {
            let is_wanted = wanted == Steps::All || stage.direction == Direction::Up;
            if is_wanted && module.ops().any(|(op, _)| !stage.steps_for(op).is_empty()) {
                let mut builder = stage.apply(&module, jumps)?;
                // A module from a newer writer must go on saying so.
                if is_older {
                    stamp(&mut builder, self.target);
                }
                module = builder.finish()?;
                if stage.to.conventions.derived {
                    module = children::put_in_order(&module, stage.to)?;
                }
            }
        }
        Ok(module)
    }

    /// The module as the target would have written it, with that release's name, version and IDs.
    pub fn arrive(&self, module: &Module) -> Result<Module> {
        let view = module.resolve_ops(self.target)?;
        let mut builder = module.edit(self.target)?;
        stamp(&mut builder, self.target);
        if module.attachment(draft::ATTACHMENT).is_some() {
            builder.detach(draft::ATTACHMENT);
        }
        for inst in view.instructions()? {
            if let Some(op) = inst.op().known().filter(|op| StoredOp::of(op) != inst.stored_op()) {
                builder.inst(inst.id()).op(op);
            }
        }
        builder.finish()
    }
}

impl<'m> Stage<'m> {
    fn apply(&self, module: &Module, jumps: Option<&Jumps>) -> Result<Builder<'m>> {
        let view = module.resolve_ops(self.from)?;
        let steps: Vec<_> = module.ops().map(|(op, _)| self.steps_for(op)).collect();
        let mut builder = module.edit(self.to)?;
        builder.set_jumps(jumps.cloned());
        let mut dropped = HashSet::default();
        for inst in view.instructions()? {
            let has_steps = !steps[inst.op_index()].is_empty() && inst.op().known().is_some();
            if !has_steps || dropped.contains(&inst.id()) {
                continue;
            }
            let operands: Vec<_> = inst.operands().collect();
            for step in steps[inst.op_index()] {
                let (op, operands) = match (*step, self.direction) {
                    (Step::Rewrite(op, mapping), Direction::Up) => (op, mapping.up(&operands)),
                    (Step::Rewrite(op, mapping), Direction::Down) => (op, mapping.down(&operands)),
                    (Step::Hook(hook), _) => {
                        builder.rewrite(inst.id(), |builder| (hook.run)(inst, builder))?;
                        break;
                    }
                };
                if let Some(operands) = operands {
                    if self.to.conventions.derived {
                        dropped.extend(children::remove_unheld(inst, &operands, &mut builder));
                    }
                    builder.inst(inst.id()).op(op).clear_operands().operands(operands);
                    break;
                }
            }
        }
        Ok(builder)
    }
}

/// Leaves a builder unchanged if its header says this already.
fn stamp(builder: &mut Builder<'_>, table: &Table) {
    let release = table.written_release();
    let version = table.written_version();
    if (&builder.header().release, builder.header().version) != (&release, version) {
        let header = builder.header_mut();
        (header.release, header.version) = (release, version);
    }
}
