//! From a container to the model, and back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use bytes::Bytes;
use foldhash::HashMap;
use irmod_core::module::{AttachmentSlot, Binding, Builder, InstId, Module, Operand};
use irmod_core::module::{Parts, SymbolKind};
use irmod_core::native::Naming;
use irmod_core::schema::{OpDef, Schema, Table};
use irmod_core::{Error, Result};

use super::bitstream::Stream;
use super::container::{self, CONTAINER, Container};
use super::dialect::DIALECT;
use super::llvm::{Body, Call, Instruction, Program, Value};
use super::names::Names;
use super::records::constant;

pub(super) const OP_PREFIX: &[u8] = b"dx.op.";

/// An aggregate constant with more members than this is left to the container.
const AGGREGATE_MEMBERS: usize = 16;

pub(super) fn import(file: &Bytes, naming: Naming<'_>) -> Result<Parts> {
    let header = Container::parse(file)?.program()?;
    let stream = Stream::parse(header.bitcode)?;
    let program = Program::read(&stream).map_err(|it| it.at_offset(header.bitcode.offset))?;
    let producer = program.metadata.producer();
    let names = Names::new(naming, producer.as_deref());

    let no_ops = Table::empty(DIALECT);
    let mut builder = Builder::new(&no_ops);
    let own = builder.header_mut();
    own.release = names.release().map(str::to_owned);
    own.producer = producer;
    own.version = Some(header.module_version);
    builder.attach_slot(AttachmentSlot::new(CONTAINER, Binding::Instructions, file.clone()));
    let mut importer = Importer {
        program: &program,
        names,
        builder,
        nodes: HashMap::default(),
        slots: HashMap::default(),
    };
    importer.declare_ops();
    importer
        .declare_functions(header.stage())
        .and_then(|()| program.bodies.iter().try_for_each(|body| importer.define(body)))
        .map_err(|error| error.at_offset(header.bitcode.offset))?;
    importer.builder.into_parts()
}

pub(super) fn export(module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()> {
    let refusal = |why| {
        Error::invalid(format_args!(
            "{why}. A DXIL container is signed, so irmod gives back only the one that it was \
             given; change the source and recompile"
        ))
    };
    let file =
        module.attachment(CONTAINER).ok_or_else(|| refusal("the module has no container"))?;
    let file = file.shared_bytes()?;
    if module.native_digest().is_none() {
        let original = import(file, Naming { schema, reader: None })?.into_module()?;
        if original.digest()? != module.digest()? {
            return Err(refusal("the module no longer matches its container"));
        }
    }
    Ok(out.write_all(file)?)
}

/// A function other than an intrinsic.
pub(super) struct Function<'a> {
    pub id: usize,
    pub name: &'a [u8],
    pub symbol: &'a [u8],
    pub kind: SymbolKind,
    pub stage: String,
    ty: u64,
}

impl<'a> Function<'a> {
    pub fn all(program: &'a Program<'_>, program_stage: u32) -> Result<Vec<Self>> {
        /// The linkages that keep a name to its module.
        const INTERNAL: [u64; 2] = [3, 9];
        // The fields of a function's record.
        const TYPE: usize = 0;
        const IS_DECLARATION: usize = 2;
        const LINKAGE: usize = 3;

        let mut entry_points = program.entry_points();
        let mut functions = Vec::new();
        for id in 0..program.globals.len() {
            let Some(record) = program.function(id) else { continue };
            let name = program.name(id);
            if name.starts_with(OP_PREFIX) || name.starts_with(b"llvm.") {
                continue;
            }
            let entry_point = entry_points.remove(&id);
            let stage = entry_point.as_ref().and_then(|entry_point| entry_point.stage);
            let stage = container::stage_name(stage.unwrap_or(program_stage.into()));
            let kind = match entry_point {
                Some(_) => SymbolKind::EntryPoint,
                None if record.field(IS_DECLARATION)? != 0 => SymbolKind::Import,
                None if INTERNAL.contains(&record.field(LINKAGE)?) => SymbolKind::Local,
                None if stage == container::LIBRARY => SymbolKind::Export,
                None => SymbolKind::Local,
            };
            let symbol = source_name(name);
            let ty = record.field(TYPE)?;
            functions.push(Self { id, name, symbol, kind, stage, ty });
        }
        Ok(functions)
    }
}

struct Importer<'a, 'p> {
    program: &'a Program<'p>,
    names: Names<'a>,
    builder: Builder<'a>,
    /// The instruction for each function, or the type for each `dx.op` declaration.
    nodes: HashMap<usize, InstId>,
    /// The builder's op for each opcode.
    slots: HashMap<u32, u32>,
}

impl<'p> Importer<'_, 'p> {
    fn declare_ops(&mut self) {
        let mut declared = BTreeMap::new();
        for (&id, name) in &self.program.names {
            if self.program.function(id).is_some()
                && let Some(overload) = name.strip_prefix(OP_PREFIX)
            {
                declared.insert(id, overload);
            }
        }
        for (id, overload) in declared {
            self.nodes.insert(id, self.builder.push(None, OpDef::ty()).operand(overload).id());
        }
    }

    fn declare_functions(&mut self, program_stage: u32) -> Result<()> {
        for Function { id, name, symbol, kind, stage, ty, .. } in
            Function::all(self.program, program_stage)?
        {
            let ty = self.program.type_text(ty);
            self.program.count_copy(ty.len())?;
            let operands = [name, stage.as_bytes(), ty.as_bytes()];
            let node = self.builder.push(None, OpDef::function()).operands(operands).id();
            self.nodes.insert(id, node);
            self.builder.symbol(symbol, kind, node);
        }
        Ok(())
    }

    fn define(&mut self, body: &Body<'p>) -> Result<()> {
        let function = *self.nodes.get(&body.function).ok_or_else(|| {
            Error::malformed("the bitcode is damaged: an LLVM intrinsic has a body")
        })?;
        let mut results = vec![None; body.instructions.len()];
        let mut callees = BTreeSet::new();
        for (index, instruction) in body.instructions.iter().enumerate() {
            let Some(call) = self.program.call(instruction)? else { continue };
            let Some(&callee) = self.nodes.get(&call.callee) else { continue };
            if self.program.name(call.callee).starts_with(OP_PREFIX) {
                let node = self.push_call(function, body, instruction, &call, &results)?;
                results[index] = Some(self.builder.inst(node).ty(callee).id());
            } else {
                callees.insert(callee);
            }
        }
        self.builder.inst(function).operands(callees);
        Ok(())
    }

    fn push_call(
        &mut self,
        function: InstId,
        body: &Body<'p>,
        instruction: &Instruction<'p>,
        call: &Call<'p>,
        results: &[Option<InstId>],
    ) -> Result<InstId> {
        let program = self.program;
        let value = |&field: &u64| program.value(Some(body), instruction.operand(field));
        let opcode = program.opcode(body, instruction, call)?;
        let new_slot = || self.builder.stored_op_slot(self.names.op(opcode));
        let slot = *self.slots.entry(opcode).or_insert_with(new_slot);
        let mut node = self.builder.push_slot(Some(function), slot).location(instruction.line);
        for argument in call.arguments[1..].iter().map(value) {
            node = match argument {
                Some(Value::Result(index)) => node.operand(results[index]),
                Some(value) if let Some(bits) = program.scalar(value) => node.operand(bits),
                Some(value) if let Some(text) = aggregate(program, body, value) => {
                    program.count_copy(text.len())?;
                    node.operand(text.as_str())
                }
                _ => node.operand(Operand::Null),
            };
        }
        Ok(node.id())
    }
}

/// A short constant structure or vector of scalars, such as a resource's binding.
fn aggregate<'p>(program: &Program<'p>, body: &Body<'p>, value: Value<'p>) -> Option<String> {
    let Value::Constant { record, .. } = value else { return None };
    let member = |&field: &u64| match record.code {
        constant::DATA => Some(field.to_string()),
        _ => Some(program.scalar(program.value(Some(body), field as usize)?)?.to_string()),
    };
    match record.code {
        constant::NULL => Some("{0}".to_owned()),
        constant::AGGREGATE | constant::DATA if record.fields.len() <= AGGREGATE_MEMBERS => {
            let members = record.fields.iter().map(member).collect::<Option<Vec<_>>>()?;
            Some(format!("{{{}}}", members.join(", ")))
        }
        _ => None,
    }
}

/// The name that an application asks for: `Miss` for `\x01?Miss@@YAXUPayload@@@Z`.
pub(super) fn source_name(name: &[u8]) -> &[u8] {
    let unmangled =
        name.strip_prefix(b"\x01?").and_then(|it| it.split(|&byte| byte == b'@').next());
    unmangled.unwrap_or(name)
}
