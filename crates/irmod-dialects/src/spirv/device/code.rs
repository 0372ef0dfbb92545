//! Finding the few instructions of a module that bear on a device.

use foldhash::HashSet;
use irmod_core::Result;
use irmod_core::module::{BLOCK_LEN, Block, Entry, InstId, Module, Operand, StoredOp};
use irmod_core::requirements::Reader;

use crate::spirv::binary::{OP_ENTRY_POINT, OP_FUNCTION, OP_FUNCTION_END};
use crate::spirv::plan;

pub(super) const OP_CAPABILITY: u32 = 17;
const OP_FUNCTION_CALL: u32 = 57;

/// Stands for the opcode of an instruction that was not decoded.
const UNDECODED: u32 = u32::MAX;

pub(super) struct Code<'a> {
    pub module: &'a Module,
    blocks: Vec<&'a Block>,
    /// For each of the module's ops: its opcode, and how many instructions have it.
    ops: Vec<(u32, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    code: &'a Code<'a>,
    entry: Entry<'a>,
    pub id: InstId,
    pub opcode: u32,
}

impl<'a> Code<'a> {
    pub fn of(module: &'a Module, reader: Reader<'_>) -> Result<Self> {
        let opcode = |op: StoredOp<'_>| {
            let by_name = || plan::definition(reader.schema, op)?.1.id();
            op.id.or_else(by_name).filter(|_| !op.raw).unwrap_or(UNDECODED)
        };
        let ops = module.ops().map(|(op, count)| (opcode(op), count as usize)).collect();
        Ok(Self { module, blocks: module.blocks()?, ops })
    }

    pub fn has(&self, is_wanted: impl Fn(u32) -> bool) -> bool {
        self.ops.iter().any(|&(opcode, _)| is_wanted(opcode))
    }

    pub fn declares(&self, capability: u32) -> bool {
        self.all(|opcode| opcode == OP_CAPABILITY)
            .any(|it| it.literal(0) == Some(capability.into()))
    }

    /// The instructions with some opcodes. This reads no further than the last of them.
    pub fn all(&self, is_wanted: impl Fn(u32) -> bool) -> impl Iterator<Item = Instruction<'_>> {
        let count = self.ops.iter().filter(|op| is_wanted(op.0)).map(|op| op.1).sum();
        let wanted = self.opcodes_from(0).filter(move |&(_, opcode)| is_wanted(opcode));
        wanted.take(count).map(|(index, _)| self.at(index))
    }

    /// Likewise for those before the first function.
    pub fn globals(
        &self,
        is_wanted: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = Instruction<'_>> {
        let globals = self.opcodes_from(0).take_while(|&(_, opcode)| opcode != OP_FUNCTION);
        globals.filter(move |&(_, opcode)| is_wanted(opcode)).map(|(index, _)| self.at(index))
    }

    /// Calls `visit` for each instruction that an entry point of this execution model reaches.
    pub fn visit_stage(&self, model: u64, mut visit: impl FnMut(Instruction<'_>)) {
        let entries = self.all(|opcode| opcode == OP_ENTRY_POINT);
        let of_stage = entries.filter(|entry| entry.literal(0) == Some(model));
        let mut pending: Vec<_> = of_stage.filter_map(|entry| entry.follow(1)).collect();
        let mut seen = HashSet::default();
        while let Some(function) = pending.pop() {
            if function.opcode != OP_FUNCTION || !seen.insert(function.id) {
                continue;
            }
            let rest = self.opcodes_from(function.id.index() + 1);
            let body = rest.take_while(|&(_, it)| it != OP_FUNCTION_END && it != OP_FUNCTION);
            for instruction in body.map(|(index, _)| self.at(index)) {
                if instruction.opcode == OP_FUNCTION_CALL {
                    pending.extend(instruction.follow(0));
                }
                visit(instruction);
            }
        }
    }

    fn opcodes_from(&self, start: usize) -> impl Iterator<Item = (usize, u32)> {
        (start..self.module.len()).map(|index| {
            let op = self.blocks[index / BLOCK_LEN].op((index % BLOCK_LEN) as u32);
            (index, self.ops[op].0)
        })
    }

    fn at(&self, index: usize) -> Instruction<'_> {
        let entry = self.blocks[index / BLOCK_LEN].entry((index % BLOCK_LEN) as u32);
        let opcode = self.ops[entry.op()].0;
        Instruction { code: self, entry, id: InstId::at(index as u32), opcode }
    }
}

/// The type and the result are not counted among the operands.
impl<'a> Instruction<'a> {
    pub fn operand(self, position: usize) -> Option<Operand<'a>> {
        self.entry.operands().nth(position)
    }

    pub fn literal(self, position: usize) -> Option<u64> {
        self.operand(position)?.literal()
    }

    pub fn follow(self, position: usize) -> Option<Self> {
        Some(self.code.at(self.operand(position)?.target()?.index()))
    }

    pub fn ty(self) -> Option<Self> {
        Some(self.code.at(self.entry.ty()?.index()))
    }
}
