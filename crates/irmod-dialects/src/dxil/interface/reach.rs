//! The variables that a function of a library refers to, directly or through those that it calls.

use foldhash::{HashMap, HashSet};
use irmod_core::Result;

use crate::dxil::llvm::{Body, Program, Value};
use crate::dxil::records::{self, Field};

pub(super) struct Reach<'a> {
    program: &'a Program<'a>,
    /// The variables and functions that each function names.
    of_functions: HashMap<usize, Vec<usize>>,
}

impl<'a> Reach<'a> {
    pub fn new(program: &'a Program<'a>) -> Result<Self> {
        let mut of_functions = HashMap::default();
        for body in &program.bodies {
            let mut values = Vec::new();
            for instruction in &body.instructions {
                let (layout, fields) = match program.call(instruction)? {
                    Some(call) => {
                        values.push(call.callee);
                        ("*v", call.arguments)
                    }
                    None => {
                        let shape = records::instruction(instruction.record.code);
                        (shape.map_or("", |shape| shape.layout), instruction.record.fields)
                    }
                };
                values.extend(values_in(layout, fields, instruction.next_value));
            }
            of_functions.insert(body.function, globals_in(program, Some(body), values)?);
        }
        Ok(Self { program, of_functions })
    }

    pub fn from(&self, mut pending: Vec<usize>) -> Result<HashSet<usize>> {
        let mut reached = HashSet::default();
        while let Some(global) = pending.pop() {
            self.program.count_copy(1)?;
            if reached.insert(global) {
                pending.extend(self.of_functions.get(&global).into_iter().flatten());
            }
        }
        Ok(reached)
    }
}

/// The variables and functions among these values, and in the constant expressions among them.
pub(super) fn globals_in<'a>(
    program: &Program<'a>,
    body: Option<&Body<'a>>,
    mut pending: Vec<usize>,
) -> Result<Vec<usize>> {
    let (mut seen, mut globals) = (HashSet::default(), Vec::new());
    while let Some(id) = pending.pop() {
        program.count_copy(1)?;
        match program.value(body, id) {
            Some(Value::Global(_)) if seen.insert(id) => globals.push(id),
            Some(Value::Constant { record, .. }) if seen.insert(id) => {
                let layout = records::constant_layout(&record);
                if !layout.is_empty() {
                    pending.extend(values_in(layout, record.fields, 0));
                }
            }
            _ => {}
        }
    }
    Ok(globals)
}

fn values_in(layout: &str, fields: &[u64], next_value: usize) -> impl Iterator<Item = usize> {
    records::fields(layout, fields, next_value).filter_map(|field| match field {
        Field::Value(id) => Some(id),
        _ => None,
    })
}
