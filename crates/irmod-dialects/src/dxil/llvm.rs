//! The types, values and functions of an LLVM module, numbered as its records refer to them.

use std::cell::RefCell;
use std::fmt::Write;

use foldhash::HashMap;
use irmod_core::limits::Copies;
use irmod_core::{Error, Result};

use super::bitstream::{Block, Entry, Record, Stream};
use super::metadata::Metadata;
use super::records::{self, block, constant, function, module, ty};

/// The text of a type is cut short here, since a few records can describe a huge one.
const TYPE_TEXT_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Program<'a> {
    pub types: Vec<Type<'a>>,
    /// Variables, functions and constants.
    pub globals: Vec<Value<'a>>,
    /// By index in `globals`.
    pub names: HashMap<usize, Vec<u8>>,
    pub metadata: Metadata<'a>,
    /// Each lists some groups.
    pub attribute_sets: Vec<Record<'a>>,
    pub attribute_groups: HashMap<u64, &'a [u64]>,
    pub bodies: Vec<Body<'a>>,
    copies: RefCell<Copies>,
}

pub(super) struct Type<'a> {
    pub record: Record<'a>,
    pub name: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// A variable, a function or an alias.
    Global(Record<'a>),
    Constant {
        ty: u64,
        record: Record<'a>,
    },
    Parameter,
    /// By index in [`Body::instructions`].
    Result(usize),
}

#[derive(Default)]
pub(super) struct Body<'a> {
    /// The index in [`Program::globals`].
    pub function: usize,
    /// Parameters count first, then these. The parameters are not listed, so that many bodies
    /// cannot multiply one long type.
    pub locals: Vec<Value<'a>>,
    pub parameters: usize,
    pub instructions: Vec<Instruction<'a>>,
    pub attached_metadata: Vec<Record<'a>>,
    /// Of values and blocks.
    pub names: Vec<Record<'a>>,
}

pub(super) struct Instruction<'a> {
    pub record: Record<'a>,
    /// The number that the next value would get, which operands count back from.
    pub next_value: usize,
    pub line: Option<u32>,
}

pub(super) struct Call<'a> {
    pub callee: usize,
    /// The result type, then those of the parameters.
    pub signature: &'a [u64],
    /// Each counts back from the call.
    pub arguments: &'a [u64],
}

impl<'a> Program<'a> {
    pub fn read(stream: &'a Stream) -> Result<Self> {
        if stream.root.id != block::MODULE {
            return Err(Error::unsupported("the bitcode is not an LLVM 3.7 module, as DXIL's is"));
        }
        let mut program = Self { copies: Copies::for_file(stream.len).into(), ..Self::default() };
        let mut awaiting_body = std::collections::VecDeque::new();
        for entry in &stream.root.entries {
            if let Some(record) = stream.record(entry) {
                if record.code == module::FUNCTION && record.field(2)? == 0 {
                    awaiting_body.push_back((program.globals.len(), record));
                }
                program.read_global(record)?;
            }
            let Entry::Block(inner) = entry else { continue };
            match inner.id {
                block::TYPES => program.read_types(stream, inner),
                block::CONSTANTS => read_constants(stream, inner, &mut program.globals)?,
                block::METADATA => program.metadata.read(stream.records(inner)),
                block::ATTRIBUTE_SETS => program.attribute_sets.extend(stream.records(inner)),
                block::ATTRIBUTE_GROUPS => {
                    let groups = stream.records(inner).filter_map(|it| it.fields.split_first());
                    program.attribute_groups.extend(groups.map(|(&id, group)| (id, group)));
                }
                block::SYMBOLS => {
                    for name in stream.records(inner).filter(|it| it.code == records::VALUE_NAME) {
                        program.names.insert(name.field(0)? as usize, name.text(1));
                    }
                }
                block::FUNCTION => {
                    let (function, record) = awaiting_body
                        .pop_front()
                        .ok_or_else(|| Error::malformed("the bitcode has a body of no function"))?;
                    let parameters = program.signature(record.field(0)?, &record)?.len() - 1;
                    let mut body = Body { function, parameters, ..Body::default() };
                    program.read_body(stream, inner, &mut body)?;
                    program.bodies.push(body);
                }
                _ => {}
            }
        }
        match awaiting_body.front() {
            Some((_, record)) => Err(record.error("a function has lost its body")),
            None => Ok(program),
        }
    }

    /// Counts a copy of something that any number of records can refer to.
    pub fn count_copy(&self, bytes: usize) -> Result<()> {
        self.copies.borrow_mut().add(bytes)
    }

    fn read_global(&mut self, record: Record<'a>) -> Result<()> {
        match record.code {
            module::VERSION if record.field(0)? != 1 => {
                let cause = "the bitcode is not in the encoding of LLVM 3.7, as DXIL's is";
                return Err(Error::unsupported(cause).at_offset(record.offset));
            }
            module::VARIABLE | module::FUNCTION | module::ALIAS => {
                if !self.bodies.is_empty() {
                    return Err(record.error("a global comes after a function's body"));
                }
                self.globals.push(Value::Global(record));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_types(&mut self, stream: &'a Stream, block: &'a Block) {
        let mut name = Vec::new();
        for record in stream.records(block) {
            match record.code {
                ty::COUNT => {}
                ty::NAME => name = record.text(0),
                _ => self.types.push(Type { record, name: std::mem::take(&mut name) }),
            }
        }
    }

    fn read_body(&self, stream: &'a Stream, block: &'a Block, body: &mut Body<'a>) -> Result<()> {
        let mut line = None;
        for entry in &block.entries {
            let record = match (entry, stream.record(entry)) {
                (Entry::Block(inner), _) => {
                    match inner.id {
                        block::CONSTANTS => read_constants(stream, inner, &mut body.locals)?,
                        block::SYMBOLS => body.names.extend(stream.records(inner)),
                        block::ATTACHED_METADATA => {
                            body.attached_metadata.extend(stream.records(inner))
                        }
                        _ => {}
                    }
                    continue;
                }
                (_, Some(record)) if record.code != function::BLOCK_COUNT => record,
                _ => continue,
            };
            if let function::LOCATION | function::SAME_LOCATION = record.code {
                line = record.fields.first().map(|&line| line as u32).or(line);
                if let Some(last) = body.instructions.last_mut() {
                    last.line = line;
                }
                continue;
            }
            let next_value = self.globals.len() + body.parameters + body.locals.len();
            let instruction = Instruction { record, next_value, line: None };
            let defines_value = match self.call(&instruction)? {
                Some(call) => self.ty(call.signature[0]).is_some_and(|it| it.code != ty::VOID),
                None => records::instruction(record.code)
                    .map(|shape| shape.defines_value)
                    .ok_or_else(|| record.error("an instruction is not one of DXIL's"))?,
            };
            body.locals.extend(defines_value.then_some(Value::Result(body.instructions.len())));
            body.instructions.push(instruction);
        }
        Ok(())
    }

    /// The parts of an instruction, if it is a call.
    pub fn call(&self, instruction: &Instruction<'a>) -> Result<Option<Call<'a>>> {
        const HAS_TYPE: u64 = 1 << 15;
        let record = &instruction.record;
        if record.code != function::CALL {
            return Ok(None);
        }
        let at = 2 + usize::from(record.field(1)? & HAS_TYPE != 0);
        let callee = instruction.operand(record.field(at)?);
        let function = self.function(callee).ok_or_else(|| record.error("a call is indirect"))?;
        let signature = self.signature(function.field(0)?, record)?;
        Ok(Some(Call { callee, signature, arguments: &record.fields[at + 1..] }))
    }

    /// The first argument of a `dx.op` call.
    pub fn opcode(
        &self,
        body: &Body<'a>,
        instruction: &Instruction<'a>,
        call: &Call<'a>,
    ) -> Result<u32> {
        let opcode = || {
            let first = instruction.operand(*call.arguments.first()?);
            let bits = self.scalar(self.value(Some(body), first)?)?;
            u32::try_from(bits).ok()
        };
        opcode().ok_or_else(|| instruction.record.error("a dx.op has no opcode"))
    }

    /// The record of a global, if it is a function.
    pub fn function(&self, index: usize) -> Option<Record<'a>> {
        match self.globals.get(index)? {
            Value::Global(record) if record.code == module::FUNCTION => Some(*record),
            _ => None,
        }
    }

    pub fn name(&self, global: usize) -> &[u8] {
        self.names.get(&global).map_or(&[], Vec::as_slice)
    }

    /// A value as `body` sees it, or else as the module does.
    pub fn value(&self, body: Option<&Body<'a>>, id: usize) -> Option<Value<'a>> {
        let Some(local) = id.checked_sub(self.globals.len()) else { return Some(self.globals[id]) };
        match local.checked_sub(body?.parameters) {
            Some(local) => body?.locals.get(local).copied(),
            None => Some(Value::Parameter),
        }
    }

    pub fn ty(&self, id: u64) -> Option<Record<'a>> {
        Some(self.types.get(usize::try_from(id).ok()?)?.record)
    }

    /// The result and parameter types of a function type, or of a pointer to one.
    fn signature(&self, id: u64, user: &Record<'_>) -> Result<&'a [u64]> {
        let mut found = self.ty(id);
        if let Some(Record { code: ty::POINTER, fields: &[target, ..], .. }) = found {
            found = self.ty(target);
        }
        match found {
            Some(Record { code: ty::FUNCTION, fields: [_, types @ ..], .. })
                if !types.is_empty() =>
            {
                Ok(types)
            }
            _ => Err(user.error("a function has no function type")),
        }
    }

    /// The bits of an integer or floating-point constant.
    pub fn scalar(&self, value: Value<'_>) -> Option<u64> {
        let Value::Constant { ty, record } = value else { return None };
        let ty = self.ty(ty)?;
        match (ty.code, ty.fields, record.code, record.fields) {
            (ty::INTEGER | ty::HALF | ty::FLOAT | ty::DOUBLE, _, constant::NULL, _) => Some(0),
            (ty::INTEGER, &[width @ 1..=64], constant::INTEGER, &[number]) => {
                let mask = u64::MAX >> (64 - width);
                Some(records::signed(number) as u64 & mask)
            }
            (_, _, constant::FLOAT, &[bits]) => Some(bits),
            _ => None,
        }
    }

    /// A type much as LLVM prints it, with a structure by its name.
    pub fn type_text(&self, id: u64) -> String {
        let mut text = String::new();
        self.write_type(id, 0, &mut text);
        text
    }

    fn write_type(&self, id: u64, depth: u32, out: &mut String) {
        let fits = out.len() < TYPE_TEXT_BYTES && depth < 32;
        let Some(record) = self.ty(id).filter(|_| fits) else { return out.push('?') };
        let list = |open: &str, types: &[u64], close: &str, out: &mut String| {
            out.push_str(open);
            for (index, &inner) in types.iter().enumerate() {
                if out.len() >= TYPE_TEXT_BYTES {
                    break;
                }
                out.push_str(if index == 0 { "" } else { ", " });
                self.write_type(inner, depth + 1, out);
            }
            out.push_str(close);
        };
        match (record.code, record.fields) {
            (ty::VOID, _) => out.push_str("void"),
            (ty::HALF, _) => out.push_str("half"),
            (ty::FLOAT, _) => out.push_str("float"),
            (ty::DOUBLE, _) => out.push_str("double"),
            (ty::INTEGER, [width]) => drop(write!(out, "i{width}")),
            (ty::POINTER, &[target, ..]) => list("", &[target], "*", out),
            (ty::ARRAY, &[len, element]) => list(&format!("[{len} x "), &[element], "]", out),
            (ty::VECTOR, &[len, element]) => list(&format!("<{len} x "), &[element], ">", out),
            (ty::STRUCT, [_, members @ ..]) => list("{", members, "}", out),
            (ty::NAMED_STRUCT | ty::OPAQUE, _) => {
                let name = &self.types[id as usize].name;
                out.push_str(&String::from_utf8_lossy(&name[..name.len().min(TYPE_TEXT_BYTES)]));
            }
            (ty::FUNCTION, &[_, result, ref parameters @ ..]) => {
                list("", &[result], " ", out);
                list("(", parameters, ")", out);
            }
            (code, _) => drop(write!(out, "type{code}")),
        }
    }
}

impl Instruction<'_> {
    /// The value that a field refers to.
    pub fn operand(&self, field: u64) -> usize {
        records::relative(self.next_value, field)
    }
}

fn read_constants<'a>(
    stream: &'a Stream,
    block: &'a Block,
    out: &mut Vec<Value<'a>>,
) -> Result<()> {
    let mut ty = None;
    for record in stream.records(block) {
        match (record.code, ty) {
            (constant::SET_TYPE, _) => ty = Some(record.field(0)?),
            (_, Some(ty)) => out.push(Value::Constant { ty, record }),
            (_, None) => return Err(record.error("a constant has no type")),
        }
    }
    Ok(())
}
