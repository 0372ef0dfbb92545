//! Putting several instructions in the place of one.
//!
//! What referred to the old instruction must then refer to the first of them if it is a jump, and to
//! the last if it takes a value. [`Jumps`] tells the two apart.

use foldhash::{HashMap, HashSet};

use super::jumps::{self, Jumps};
use super::{Builder, Details, InstMut, Successors};
use crate::error::{Error, Result};
use crate::module::{InstId, Operand, StoredOp, SymbolKind};
use crate::schema::{OpDef, Table};

/// The instructions that take the place of one. See [`Builder::replace`].
#[derive(Debug)]
pub struct Replacement<'b, 't> {
    builder: &'b mut Builder<'t>,
    old: InstId,
    insts: Vec<InstId>,
}

/// One operand that refers to a replaced instruction.
#[derive(Clone, Copy)]
struct Reference {
    user: InstId,
    position: usize,
    target: InstId,
}

impl<'t> Replacement<'_, 't> {
    /// Adds an instruction after those added so far.
    pub fn push(&mut self, op: &OpDef) -> InstMut<'_, 't> {
        let inst = self.builder.insert_before(self.old, op);
        self.insts.push(inst.id());
        inst
    }
}

impl<'t> Builder<'t> {
    /// Replaces an instruction by those that `fill` pushes, of which there must be at least one.
    ///
    /// - Jumps to the old instruction go to the first. They are the operands of the kind `label`,
    ///   and those that [`declare_jumps`](Self::declare_jumps) names.
    /// - All other references go to the last, which also takes over the children and, unless it has
    ///   its own, the type.
    /// - Each that has no location gets that of the old instruction.
    ///
    /// ```
    /// use irmod_core::{Schema, text};
    ///
    /// let schema = Schema::parse(
    ///     "dialect = 'vm'\n[ops]\njump = { operands = ['to'] }\nboth = {}\nfirst = {}\nsecond = {}",
    /// )?;
    /// let ops = schema.latest();
    /// let module = text::parse(".dialect vm\njump %both\n%both = both", &schema)?;
    ///
    /// let mut builder = module.edit(ops)?;
    /// builder.declare_jumps(&[("jump", "to")])?;
    /// builder.replace(module.id_at(1).unwrap(), |new| {
    ///     new.push(ops.op("first")?);
    ///     new.push(ops.op("second")?);
    ///     Ok(())
    /// })?;
    ///
    /// let expected = text::parse(".dialect vm\njump %first\n%first = first\nsecond", &schema)?;
    /// assert_eq!(builder.finish()?.digest()?, expected.digest()?);
    /// # Ok::<(), irmod_core::Error>(())
    /// ```
    pub fn replace(
        &mut self,
        old: InstId,
        fill: impl FnOnce(&mut Replacement<'_, 't>) -> Result<()>,
    ) -> Result<()> {
        let mut replacement = Replacement { builder: self, old, insts: Vec::new() };
        fill(&mut replacement)?;
        let insts = replacement.insts;
        let Some(&last) = insts.last() else {
            return Err(Error::invalid(format_args!("nothing was given in place of {old:?}")));
        };
        self.forest.move_children(old.position(), last.position());
        self.remove(old);

        let (from_old, own) = (self.details_of(old), self.details_of(last));
        self.inst(last).ty(own.ty.or(from_old.ty)).native_id(own.native_id.or(from_old.native_id));
        let successors = self.succeed(old, &insts);
        self.replaced.insert(old, successors);
        Ok(())
    }

    /// Says which operands are jumps, each as the name of an op and that of its operand. Every other
    /// reference then takes a value, so an IR with no jumps gives an empty list.
    ///
    /// An operand of the kind `label` is always a jump, and a table that has one needs no call.
    /// Otherwise, [`finish`](Self::finish) fails if a reference to an instruction that was
    /// [replaced](Self::replace) by several might be a jump.
    pub fn declare_jumps(&mut self, operands: &[(&str, &str)]) -> Result<()> {
        self.jumps = Some(Jumps::in_tables(&[self.table], operands)?);
        Ok(())
    }

    pub(crate) fn set_jumps(&mut self, jumps: Option<Jumps>) {
        self.jumps = jumps;
    }

    /// Runs a job that rewrites one instruction. What it inserts right before that instruction
    /// becomes a part of it, as if by [`replace`](Self::replace).
    pub(crate) fn rewrite(
        &mut self,
        id: InstId,
        job: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let first_new = self.nodes.len() as u32;
        job(self)?;
        let replaced = self.replaced.get(&id).copied();
        let mut nodes = vec![replaced.map_or(id, |successors| successors.first).position()];
        while let Some(previous) = self.forest.previous(nodes[nodes.len() - 1])
            && previous >= first_new
        {
            nodes.push(previous);
        }
        if nodes.len() > 1 {
            let insts: Vec<_> = nodes.into_iter().rev().map(InstId::at).collect();
            let mut successors = self.succeed(id, &insts);
            if let Some(Successors { last, is_expression, .. }) = replaced {
                successors.last = last;
                successors.is_expression &= is_expression;
            }
            self.replaced.insert(id, successors);
        }
        Ok(())
    }

    /// Hands the old instruction's location on to its successors.
    fn succeed(&mut self, old: InstId, insts: &[InstId]) -> Successors {
        let Details { location, column, .. } = self.details_of(old);
        let mut used = HashSet::default();
        for &id in insts {
            let own = self.details_of(id);
            if own.location.is_none() {
                self.inst(id).location(location).column(own.column.or(column));
            }
            used.extend(own.ty);
            used.extend(self.inst(id).current_operands().filter_map(Operand::target));
        }
        let (&last, before) = insts.split_last().expect("a replacement is not empty");
        let is_expression = before.iter().all(|id| used.contains(id));
        Successors { first: insts[0], last, is_expression }
    }

    /// Sends each reference to a replaced instruction to its successor.
    pub(super) fn follow_replacements(&mut self, positions: &[u32]) -> Result<()> {
        let replaced = Chains(std::mem::take(&mut self.replaced));
        let declared = self.jumps.take().or_else(|| Jumps::of_labels(&[self.table]));
        let references = self.references_in(positions);
        let forward_operands = self.forward_operands(&references, &replaced, positions);
        for reference in references {
            let Some(successors) = replaced.resolve(reference.target) else { continue };
            let op = self.stored_op(reference.user);
            let is_jump = match (jumps::is_jump_by_signature(op, reference.position), &declared) {
                _ if successors.first == successors.last => false,
                (Some(is_jump), _) => is_jump,
                // A list has no signature, and holds either labels or its own children.
                _ if self.table.conventions.derived => {
                    self.forest.parent(successors.last.position())
                        != Some(reference.user.position())
                }
                (None, Some(jumps)) => jumps.contains(op, reference.position),
                (None, None) => {
                    let might_jump = !successors.is_expression
                        || forward_operands.contains(&self.operand_key(reference))
                        || jumps::is_named_like_a_jump(self.table, op, reference.position);
                    if might_jump {
                        return Err(undeclared(self.table, op, reference));
                    }
                    false
                }
            };
            let target = if is_jump { successors.first } else { successors.last };
            self.inst(reference.user).set_operand(reference.position, target);
        }

        for ty in self.details.iter_mut().filter_map(|details| details.ty.as_mut()) {
            *ty = replaced.resolve(*ty).map_or(*ty, |successors| successors.last);
        }
        for (_, kind, target) in &mut self.symbols {
            let Some(Successors { first, last, .. }) = replaced.resolve(*target) else { continue };
            // An entry point with no body of its own is a place where execution starts.
            let is_place =
                *kind == SymbolKind::EntryPoint && !self.forest.has_children(last.position());
            *target = if is_place { first } else { last };
        }
        Ok(())
    }

    /// Every reference that an instruction of the module makes.
    fn references_in(&self, positions: &[u32]) -> Vec<Reference> {
        let mut references = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            if positions[index] == super::NONE {
                continue;
            }
            let user = InstId::at(index as u32);
            for (position, operand) in self.operands_of(node).enumerate() {
                references.extend(operand.target().map(|target| Reference {
                    user,
                    position,
                    target,
                }));
            }
        }
        references
    }

    /// The operands that somewhere in the module refer to an instruction which has not run yet.
    fn forward_operands(
        &self,
        references: &[Reference],
        replaced: &Chains,
        positions: &[u32],
    ) -> HashSet<(u32, usize)> {
        let is_forward = |reference: &&Reference| {
            let target = replaced.resolve(reference.target).map_or(reference.target, |it| it.last);
            positions.get(target.index()).is_some_and(|&at| at >= positions[reference.user.index()])
        };
        references.iter().filter(is_forward).map(|&reference| self.operand_key(reference)).collect()
    }

    fn operand_key(&self, reference: Reference) -> (u32, usize) {
        (self.nodes[reference.user.index()].op, reference.position)
    }
}

/// Replacements, whose instructions may have been replaced in turn.
struct Chains(HashMap<InstId, Successors>);

impl Chains {
    fn resolve(&self, id: InstId) -> Option<Successors> {
        let mut all = *self.0.get(&id)?;
        // An instruction that was rewritten in place is its own last successor.
        while let Some(next) = self.0.get(&all.first).filter(|next| next.first != all.first) {
            all.first = next.first;
            all.is_expression &= next.is_expression;
        }
        while let Some(next) = self.0.get(&all.last).filter(|next| next.last != all.last) {
            all.last = next.last;
            all.is_expression &= next.is_expression;
        }
        Some(all)
    }
}

#[cold]
fn undeclared(table: &Table, op: StoredOp<'_>, reference: Reference) -> Error {
    let Reference { user, position, target } = reference;
    let operand = match jumps::known_operand(table, op, position) {
        Some(operand) => format!("operand `{}`", operand.name()),
        None => format!("operand {position}"),
    };
    Error::invalid(format_args!(
        "{target:?} is replaced by several instructions, and {operand} of {user:?} (`{op}`) refers \
         to it. A jump must go to the first and a value come from the last: say which operands are \
         jumps with `declare_jumps`"
    ))
}
