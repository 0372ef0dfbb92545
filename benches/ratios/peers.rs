//! The same instructions in the form that suits serializers best: plain numbers, with no enum,
//! names or nesting.

use irmod::{Inst, Operand};

#[derive(bitcode::Encode, bitcode::Decode, rkyv::Archive, rkyv::Serialize)]
pub struct Instruction {
    pub op: u16,
    pub ty: u32,
    pub id: u32,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn of<O: Copy>(inst: Inst<'_, O>) -> Self {
        let mut operands = Vec::new();
        for operand in inst.operands() {
            match operand {
                Operand::Ref(target) => operands.push(target.index() as u32),
                Operand::Null => operands.push(u32::MAX),
                Operand::Literal(value) => {
                    operands.push(value as u32);
                    operands.extend(Some((value >> 32) as u32).filter(|&high| high != 0));
                }
                Operand::Bytes(bytes) => {
                    let word = |bytes: &[u8]| {
                        bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte))
                    };
                    operands.extend(bytes.chunks(4).map(word));
                }
            }
        }
        Self {
            op: inst.stored_op().id.unwrap_or(0) as u16,
            ty: inst.ty().map_or(0, |ty| ty.index() as u32),
            id: inst.native_id().map_or(0, u32::from),
            operands,
        }
    }
}

pub fn visit(instructions: &[Instruction]) -> u64 {
    let sum = |inst: &Instruction| {
        inst.operands
            .iter()
            .fold(u64::from(inst.op) + u64::from(inst.ty), |sum, &it| sum + u64::from(it))
    };
    instructions.iter().map(sum).sum()
}

pub fn visit_archived(instructions: &[ArchivedInstruction]) -> u64 {
    let sum = |inst: &ArchivedInstruction| {
        let own = u64::from(inst.op.to_native()) + u64::from(inst.ty.to_native());
        inst.operands.iter().fold(own, |sum, it| sum + u64::from(it.to_native()))
    };
    instructions.iter().map(sum).sum()
}
