//! A module's top level, indexed: its names, decorations, variables and entry points.

use std::cell::RefCell;

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::comparison::{Node, follow};
use irmod_core::limits::Copies;
use irmod_core::module::{InstId, Operand, View};

use super::numbers::{BUILT_IN_WORKGROUP_SIZE, decoration, op};
use crate::interface::name_from;
use crate::spirv::binary::{OP_DECORATE, OP_ENTRY_POINT, OP_NAME};

/// An instruction, or one member of a structure.
pub(super) type Target = (InstId, Option<u32>);

#[derive(Default)]
pub(super) struct Declarations<'a> {
    pub entry_points: Vec<Node<'a>>,
    /// By function.
    pub modes: HashMap<InstId, Vec<Node<'a>>>,
    /// The variables and the specialization constants.
    pub globals: Vec<Node<'a>>,
    /// The specialization constants, and the operations on them.
    pub specialized: Vec<Node<'a>>,
    /// By position.
    pub is_root: Vec<bool>,
    /// The constant that sets the size of every entry point's workgroup.
    pub workgroup_size: Option<Node<'a>>,
    names: HashMap<Target, &'a [u8]>,
    /// Each decoration's number, and its first parameter or 0.
    decorations: HashMap<Target, Vec<(u32, u32)>>,
    copies: RefCell<Copies>,
}

impl<'a> Declarations<'a> {
    pub fn of(view: &'a View<()>) -> Result<Self> {
        let copies = Copies::for_file(4 * view.module().len()).into();
        let is_root = vec![false; view.module().len()];
        let mut all = Self { copies, is_root, ..Self::default() };
        let mut opcodes = Vec::with_capacity(view.module().ops().len());
        for (op, _, count) in view.ops() {
            match op.id {
                Some(OP_NAME | op::MEMBER_NAME) => all.names.reserve(count as usize),
                Some(OP_DECORATE) => all.decorations.reserve(count as usize),
                _ => {}
            }
            opcodes.push(op.id.unwrap_or(0));
        }
        for inst in view.roots()? {
            all.is_root[inst.id().index()] = true;
            all.note(inst, opcodes[inst.op_index()]);
        }
        Ok(all)
    }

    /// Passes over an instruction that lacks an operand.
    fn note(&mut self, inst: Node<'a>, opcode: u32) -> Option<()> {
        let first = || inst.operand(0)?.target();
        match opcode {
            OP_ENTRY_POINT => self.entry_points.push(inst),
            op::EXECUTION_MODE | op::EXECUTION_MODE_ID => {
                self.modes.entry(first()?).or_default().push(inst);
            }
            OP_NAME => drop(self.names.insert((first()?, None), inst.operand(1)?.bytes()?)),
            op::MEMBER_NAME => {
                self.names.insert((first()?, Some(word(inst, 1)?)), inst.operand(2)?.bytes()?);
            }
            OP_DECORATE => {
                let decoration = (word(inst, 1)?, word(inst, 2).unwrap_or(0));
                if decoration == (decoration::BUILT_IN, BUILT_IN_WORKGROUP_SIZE) {
                    self.workgroup_size = follow(inst, 0).filter(|it| !is_variable(*it));
                }
                self.decorate((first()?, None), decoration);
            }
            op::MEMBER_DECORATE => {
                let decoration = (word(inst, 2)?, word(inst, 3).unwrap_or(0));
                self.decorate((first()?, Some(word(inst, 1)?)), decoration);
            }
            op::GROUP_DECORATE => {
                for target in inst.operands().skip(1).filter_map(Operand::target) {
                    self.apply_group(first()?, (target, None));
                }
            }
            op::GROUP_MEMBER_DECORATE => {
                let pairs: Vec<_> = inst.operands().skip(1).collect();
                for [target, member] in pairs.as_chunks().0 {
                    self.apply_group(first()?, (target.target()?, Some(member.literal()? as u32)));
                }
            }
            op::VARIABLE | op::UNTYPED_VARIABLE => self.globals.push(inst),
            op::SPEC_CONSTANT_TRUE..=op::SPEC_CONSTANT => {
                self.globals.push(inst);
                self.specialized.push(inst);
            }
            op::SPEC_CONSTANT_OP => self.specialized.push(inst),
            _ => {}
        }
        Some(())
    }

    fn decorate(&mut self, target: Target, (number, value): (u32, u32)) {
        if decoration::may_matter(number) && !self.has(target, number) {
            self.decorations.entry(target).or_default().push((number, value));
        }
    }

    fn apply_group(&mut self, group: InstId, target: Target) {
        for decoration in self.decorations.get(&(group, None)).cloned().unwrap_or_default() {
            self.decorate(target, decoration);
        }
    }

    /// The first parameter of a decoration, given directly or through a group.
    pub fn value(&self, target: Target, decoration: u32) -> Option<u32> {
        self.decorations.get(&target)?.iter().find(|it| it.0 == decoration).map(|it| it.1)
    }

    pub fn has(&self, target: Target, decoration: u32) -> bool {
        self.value(target, decoration).is_some()
    }

    pub fn name(&self, target: Target) -> Result<Option<String>> {
        let name = self.names.get(&target).copied().unwrap_or_default();
        self.count_copy(name.len())?;
        Ok(name_from(name))
    }

    /// Counts work on something that any number of entry points or members can share.
    pub fn count_copy(&self, bytes: usize) -> Result<()> {
        self.copies.borrow_mut().add(bytes)
    }
}

pub(super) fn whole(inst: Node<'_>) -> Target {
    (inst.id(), None)
}

/// 0, which is `OpNop`, if it has none.
pub(super) fn opcode(inst: Node<'_>) -> u32 {
    inst.stored_op().id.unwrap_or(0)
}

pub(super) fn word(inst: Node<'_>, operand: usize) -> Option<u32> {
    Some(inst.operand(operand)?.literal()? as u32)
}

pub(super) fn type_of(inst: Node<'_>) -> Option<Node<'_>> {
    inst.view().get(inst.ty()?).ok()
}

pub(super) fn is_variable(inst: Node<'_>) -> bool {
    matches!(opcode(inst), op::VARIABLE | op::UNTYPED_VARIABLE)
}

/// The type of what a variable holds.
pub(super) fn content_of(variable: Node<'_>) -> Option<Node<'_>> {
    match opcode(variable) {
        op::UNTYPED_VARIABLE => follow(variable, 1),
        _ => follow(type_of(variable)?, 1),
    }
}

/// The instructions that operands refer to, such as the types of a structure's members.
pub(super) fn targets(inst: Node<'_>) -> impl Iterator<Item = Option<Node<'_>>> {
    inst.operands().map(move |operand| inst.view().get(operand.target()?).ok())
}
