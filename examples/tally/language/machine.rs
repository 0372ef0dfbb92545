//! The interpreter. It reads instructions in place, and only those of the functions that it calls.

use std::collections::HashMap;
use std::io::Write;

use irmod::{Inst, InstId, Module};

use super::{Release, Result};

const MAX_DEPTH: u32 = 200;

/// Runs `main`. A module from an older release is migrated first.
pub fn run<R: Release>(module: &Module, out: &mut dyn Write) -> Result<()> {
    let view = R::dialect().load_whole(module)?;
    Frame::<R>::enter(view.symbol("main")?, HashMap::new(), 0, out).map(drop)
}

/// What an instruction leads to.
pub enum Flow {
    /// The next one, with this as its value.
    Value(i64),
    ExitLoop,
    Return(i64),
}

/// One call of a function.
pub struct Frame<'a, 'o, R: Release + ?Sized> {
    function: Inst<'a, R::Op>,
    /// By position in the function.
    values: Vec<i64>,
    slots: HashMap<u64, i64>,
    depth: u32,
    out: &'o mut dyn Write,
}

impl<'a, 'o, R: Release> Frame<'a, 'o, R> {
    fn enter(
        function: Inst<'a, R::Op>,
        slots: HashMap<u64, i64>,
        depth: u32,
        out: &'o mut dyn Write,
    ) -> Result<i64> {
        let values = vec![0; 1 + function.descendants().len()];
        match (Self { function, values, slots, depth, out }).region(function)? {
            Flow::Return(value) => Ok(value),
            Flow::Value(_) | Flow::ExitLoop => Ok(0),
        }
    }

    /// Runs the children of an instruction.
    fn region(&mut self, parent: Inst<'a, R::Op>) -> Result<Flow> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err("the stack is too deep".into());
        }
        let mut flow = Flow::Value(0);
        for inst in parent.children() {
            flow = R::step(inst, self)?;
            let Flow::Value(value) = flow else { break };
            self.values[inst.id().index() - self.function.id().index()] = value;
        }
        self.depth -= 1;
        Ok(flow)
    }

    pub fn value(&self, id: InstId) -> Result<i64> {
        let position = id.index().wrapping_sub(self.function.id().index());
        Ok(*self.values.get(position).ok_or("an operand is from another function")?)
    }

    pub fn binary(
        &self,
        [lhs, rhs]: [InstId; 2],
        operation: impl FnOnce(i64, i64) -> Option<i64>,
    ) -> Result<Flow> {
        number(operation(self.value(lhs)?, self.value(rhs)?))
    }

    pub fn load(&self, slot: u64) -> Result<Flow> {
        Ok(Flow::Value(self.slots.get(&slot).copied().unwrap_or(0)))
    }

    pub fn store(&mut self, slot: u64, value: InstId) -> Result<Flow> {
        self.slots.insert(slot, self.value(value)?);
        Ok(Flow::Value(0))
    }

    pub fn when(&mut self, condition: InstId, region: Inst<'a, R::Op>) -> Result<Flow> {
        if self.value(condition)? == 0 { Ok(Flow::Value(0)) } else { self.region(region) }
    }

    pub fn repeat(&mut self, region: Inst<'a, R::Op>) -> Result<Flow> {
        loop {
            match self.region(region)? {
                Flow::Value(_) => {}
                Flow::ExitLoop => return Ok(Flow::Value(0)),
                flow @ Flow::Return(_) => return Ok(flow),
            }
        }
    }

    pub fn exit_unless(&self, condition: InstId) -> Result<Flow> {
        Ok(if self.value(condition)? == 0 { Flow::ExitLoop } else { Flow::Value(0) })
    }

    /// `arity` reads the callee's.
    pub fn call(
        &mut self,
        callee: InstId,
        arguments: impl ExactSizeIterator<Item = InstId>,
        arity: impl FnOnce(Inst<'a, R::Op>) -> Option<u64>,
    ) -> Result<Flow> {
        let callee = self.function.view().get(callee)?;
        if arity(callee) != Some(arguments.len() as u64) {
            return Err("a call has the wrong number of arguments".into());
        }
        let slots = (0..).zip(arguments).map(|(slot, argument)| Ok((slot, self.value(argument)?)));
        let slots = slots.collect::<Result<_>>()?;
        Frame::<R>::enter(callee, slots, self.depth, self.out).map(Flow::Value)
    }

    pub fn print(&mut self, before: &str, value: Option<InstId>, after: &str) -> Result<Flow> {
        let value = value.map(|value| self.value(value)).transpose()?;
        write!(self.out, "{before}{}{after}", value.map(|it| it.to_string()).unwrap_or_default())?;
        Ok(Flow::Value(0))
    }
}

pub fn number(result: Option<i64>) -> Result<Flow> {
    Ok(Flow::Value(result.ok_or("overflow, or division by zero")?))
}
