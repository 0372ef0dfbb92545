//! A register machine, with programs made from a seed.

use super::{Function, stored};

stored! {
    struct Register(u8);

    enum Op {
        Move { to: Register, from: Register },
        Constant { to: Register, index: u16 },
        Integer { to: Register, value: i32 },
        Add { to: Register, lhs: Register, rhs: Register },
        Multiply { to: Register, lhs: Register, rhs: Register },
        Less { to: Register, lhs: Register, rhs: Register },
        GetField { to: Register, object: Register, name: u16 },
        SetField { object: Register, name: u16, value: Register },
        Call { callee: Register, arguments: u8, results: u8 },
        Jump { by: i16 },
        JumpIf { condition: Register, by: i16 },
        Return { value: Option<Register> },
    }

    struct Prototype {
        name: String,
        registers: u8,
        ops: Vec<Op>,
        lines: Vec<u32>,
        numbers: Vec<f64>,
        strings: Vec<String>,
    }
}

impl Function for Prototype {
    fn len(&self) -> usize {
        self.ops.len()
    }

    fn archived_len(archived: &ArchivedPrototype) -> usize {
        archived.ops.len()
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, end: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) % end
    }

    /// Low numbers are the likeliest, as with real names and registers.
    fn low(&mut self, end: u64) -> u64 {
        self.below(end).min(self.below(end))
    }

    fn op(&mut self) -> Op {
        let [to, lhs, rhs] = [(); 3].map(|()| Register(self.low(16) as u8));
        let (index, by) = (self.low(8) as u16, self.below(40) as i16 - 12);
        match self.low(12) {
            0 => Op::Move { to, from: lhs },
            1 => Op::GetField { to, object: lhs, name: index },
            2 => Op::Constant { to, index },
            3 => Op::Call { callee: to, arguments: lhs.0 / 4, results: 1 },
            4 => Op::JumpIf { condition: to, by },
            5 => Op::Integer { to, value: self.low(1000) as i32 - 1 },
            6 => Op::Add { to, lhs, rhs },
            7 => Op::SetField { object: to, name: index, value: lhs },
            8 => Op::Return { value: (index > 0).then_some(to) },
            9 => Op::Less { to, lhs, rhs },
            10 => Op::Jump { by },
            _ => Op::Multiply { to, lhs, rhs },
        }
    }
}

/// Functions with about this many instructions in all.
pub fn program(instructions: usize) -> Vec<Prototype> {
    let mut dice = Dice(7);
    let mut line = 1;
    let mut functions = Vec::new();
    let mut left = instructions;
    while left > 0 {
        let len = left.min(8 + dice.low(160) as usize);
        left -= len;
        let mut next_line = |dice: &mut Dice| {
            line += u32::from(dice.below(4) == 0);
            line
        };
        functions.push(Prototype {
            name: format!("function_{}", functions.len()),
            registers: 16,
            ops: (0..len).map(|_| dice.op()).collect(),
            lines: (0..len).map(|_| next_line(&mut dice)).collect(),
            numbers: (0..dice.low(4)).map(|_| dice.below(1000) as f64 / 8.0).collect(),
            strings: (0..dice.low(12)).map(|_| format!("field_{}", dice.low(400))).collect(),
        });
    }
    functions
}
