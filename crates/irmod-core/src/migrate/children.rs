//! Keeping a derived module one value, in which each child is a field or an element of its parent.

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::module::{Builder, Inst, InstId, Module, Op, Operand};
use crate::schema::Table;
use crate::schema::model::LIST;

/// Removes the children that an instruction's new operands do not hold. Gives all that has gone.
pub(super) fn remove_unheld(
    inst: Inst<'_, Op<'_>>,
    operands: &[Operand<'_>],
    builder: &mut Builder<'_>,
) -> Vec<InstId> {
    let mut removed = Vec::new();
    for child in inst.children().filter(|child| !operands.contains(&child.id().into())) {
        builder.remove(child.id());
        removed.push(child.id());
        removed.extend(child.descendants().map(Inst::id));
    }
    removed
}

/// The module as the types would write it: children are in the order of their fields, and each list
/// states its length.
pub(super) fn put_in_order(module: &Module, table: &Table) -> Result<Module> {
    let view = module.resolve_ops(table)?;
    let mut builder = module.edit(table)?;
    for inst in view.instructions()?.filter(|inst| inst.children().next().is_some()) {
        let children: Vec<_> = inst.children().map(Inst::id).collect();
        if let Some(stated) = stated_length(inst) {
            if stated != children.len() as u64 {
                builder.inst(inst.id()).set_operand(0, Operand::Literal(children.len() as u64));
            }
            continue;
        }
        let mut unheld: HashSet<_> = children.iter().copied().collect();
        let targets = inst.operands().filter_map(Operand::target);
        let held: Vec<_> = targets.filter(|target| unheld.remove(target)).collect();
        if !unheld.is_empty() {
            return Err(Error::invalid(format_args!(
                "after a step, a `{}` has a child that none of its fields holds. Only an element \
                 of a list can become several, and a hook must remove a child that it drops",
                inst.stored_op()
            )));
        }
        if held != children {
            held.into_iter().for_each(|child| builder.move_into(child, inst.id()));
        }
    }
    builder.finish()
}

/// The operand of a list whose children are its elements.
fn stated_length(inst: Inst<'_, Op<'_>>) -> Option<u64> {
    let is_list = inst.stored_op().name == Some(LIST) && inst.operands().len() == 1;
    inst.operand(0).filter(|_| is_list)?.literal()
}
