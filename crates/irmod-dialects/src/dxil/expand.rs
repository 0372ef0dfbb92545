//! A whole LLVM module in the model, for comparing two. It holds no number that only says where
//! something is, and nothing that only names the compiler. It is never stored.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::comparison::Leniency;
use irmod_core::module::{Builder, Header, InstId, Module, Operand, StoredOp};
use irmod_core::native::Naming;
use irmod_core::schema::Table;

use super::bitstream::{Record, Stream};
use super::container::ProgramHeader;
use super::dialect::DIALECT;
use super::import::{Function, OP_PREFIX};
use super::interface::bindings::{self, Binding};
use super::llvm::{Body, Instruction, Program, Value};
use super::names::Names;
use super::records::{self, Field, metadata, module, ty};

const FUNCTION: &str = "function";
const VARIABLE: &str = "variable";
const NAMED_METADATA: &str = "metadata";
const STRUCT: &str = "struct";
const BINDING: &str = "binding";

/// The roots that are not just the types, constants and metadata that these use.
pub(super) const DECLARATIONS: [&str; 4] = [FUNCTION, VARIABLE, NAMED_METADATA, BINDING];
/// The ops whose first operand is a name.
pub(super) const NAMED: [&str; 5] = [FUNCTION, VARIABLE, NAMED_METADATA, STRUCT, BINDING];

const DEBUG_METADATA: [&str; 3] = ["llvm.dbg.", "llvm.module.flags", "dx.source."];

/// Something that gets a root when it is first referred to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'p> {
    Type(u64),
    Global(usize),
    /// Each function has its own copy of a constant, and a copy's fields number its values.
    Constant {
        ty: u64,
        code: u64,
        fields: &'p [u64],
        body: Option<usize>,
    },
    Parameter(usize),
    Metadata(u64),
    Attributes(u64),
}

struct Expander<'a, 'p> {
    program: &'a Program<'p>,
    names: Names<'a>,
    leniency: Leniency,
    bindings: HashMap<u64, Binding>,
    builder: Builder<'a>,
    slots: HashMap<String, u32>,
    nodes: HashMap<Key<'p>, InstId>,
    /// The same for constants, by where their records are.
    constants: HashMap<(*const u64, Option<usize>), InstId>,
    /// The roots that have no operands yet.
    pending: Vec<(Key<'p>, InstId)>,
    /// The instructions and blocks of the function at hand.
    results: Vec<Option<InstId>>,
    blocks: Vec<InstId>,
}

pub(super) fn expand(
    header: &ProgramHeader<'_>,
    naming: Naming<'_>,
    leniency: Leniency,
) -> Result<Module> {
    let stream = Stream::parse(header.bitcode)?;
    let program = Program::read(&stream)?;
    let names = Names::new(naming, program.metadata.producer().as_deref());
    let no_ops = Table::empty(DIALECT);
    let mut builder = Builder::new(&no_ops);
    *builder.header_mut() = Header::new(DIALECT);
    let mut expander = Expander {
        program: &program,
        names,
        leniency,
        bindings: bindings::read(&program)?,
        builder,
        slots: HashMap::default(),
        nodes: HashMap::default(),
        constants: HashMap::default(),
        pending: Vec::new(),
        results: Vec::new(),
        blocks: Vec::new(),
    };
    expander.module(header.stage())?;
    expander.builder.finish()
}

impl<'a, 'p> Expander<'a, 'p> {
    fn module(&mut self, stage: u32) -> Result<()> {
        let program = self.program;
        for function in Function::all(program, stage)? {
            let node = self.node(Key::Global(function.id));
            let operands = [function.name, function.stage.as_bytes()];
            self.builder.inst(node).operands(operands);
            self.builder.symbol(function.symbol, function.kind, node);
        }
        for (id, value) in program.globals.iter().enumerate() {
            if matches!(value, Value::Global(record) if record.code != module::FUNCTION) {
                self.node(Key::Global(id));
            }
        }
        for (name, members) in &program.metadata.named {
            if !self.is_left_out(name) {
                let members: Vec<_> =
                    members.iter().map(|&id| self.node(Key::Metadata(id))).collect();
                let node = self.push(None, NAMED_METADATA);
                self.builder.inst(node).operand(&name[..]).operands(members);
            }
        }
        (0..program.bodies.len()).try_for_each(|body| self.body(body))?;
        while let Some((key, node)) = self.pending.pop() {
            self.fill(key, node)?;
        }
        Ok(())
    }

    /// Whether the metadata with this name only tells of the compiler, or is debug information that
    /// does not count.
    fn is_left_out(&self, name: &[u8]) -> bool {
        match name {
            b"llvm.ident" => true,
            b"dx.valver" => !self.leniency.same_writer,
            _ => {
                let is_debug = DEBUG_METADATA.iter().any(|it| name.starts_with(it.as_bytes()));
                is_debug && self.leniency.ignore_debug
            }
        }
    }

    fn body(&mut self, index: usize) -> Result<()> {
        let body = &self.program.bodies[index];
        let function = self.node(Key::Global(body.function));
        (self.results, self.blocks) = (Vec::new(), Vec::new());
        let mut open = None;
        for instruction in &body.instructions {
            let block = open.take().unwrap_or_else(|| self.push(Some(function), "block"));
            if self.blocks.last() != Some(&block) {
                self.blocks.push(block);
            }
            let node = self.op(body, instruction)?.map(|op| self.push(Some(block), &op));
            self.results.push(node);
            open = (!records::is_terminator(instruction.record.code)).then_some(block);
        }
        for (position, instruction) in body.instructions.iter().enumerate() {
            let Some(node) = self.results[position] else { continue };
            self.builder
                .inst(node)
                .location(instruction.line.filter(|_| !self.leniency.ignore_debug));
            self.instruction(index, instruction, node)?;
        }
        for record in &body.attached_metadata {
            // An instruction's position comes before the pairs, unless they are the function's own.
            let (position, pairs) = record.fields.as_rchunks::<2>();
            let owner = match position.first() {
                Some(&position) => self.results.get(position as usize).copied().flatten(),
                None => Some(function),
            };
            let Some(owner) = owner else { continue };
            for &[kind, id] in pairs {
                let kind = self.program.metadata.kinds.get(&kind).map_or(&[][..], Vec::as_slice);
                self.program.count_copy(kind.len())?;
                let node = self.push(Some(owner), "attach");
                let target = self.node(Key::Metadata(id));
                self.builder.inst(node).operand(kind).operand(target);
            }
        }
        if !self.leniency.ignore_debug && !body.names.is_empty() {
            let mut names: Vec<_> = body.names.iter().map(|record| record.text(1)).collect();
            names.sort();
            let node = self.push(Some(function), "names");
            self.builder.inst(node).operands(names.iter().map(Vec::as_slice));
        }
        Ok(())
    }

    /// None for a call that only carries debug information.
    fn op(&self, body: &Body<'p>, instruction: &Instruction<'p>) -> Result<Option<String>> {
        let Some(call) = self.program.call(instruction)? else {
            return Ok(Some(records::instruction_name(
                &instruction.record,
                instruction.next_value,
            )));
        };
        let callee = self.program.name(call.callee);
        if !callee.starts_with(OP_PREFIX) {
            return Ok((!callee.starts_with(b"llvm.dbg.")).then(|| "call".to_owned()));
        }
        let op = self.names.op(self.program.opcode(body, instruction, &call)?);
        Ok(Some(op.to_string()))
    }

    fn instruction(
        &mut self,
        body: usize,
        instruction: &Instruction<'p>,
        node: InstId,
    ) -> Result<()> {
        let record = &instruction.record;
        let Some(call) = self.program.call(instruction)? else {
            let layout = records::instruction(record.code).map_or("", |shape| shape.layout);
            self.fields(node, layout, record.fields, Some(body), instruction.next_value);
            return Ok(());
        };
        // The op and the overload say all that there is to a `dx.op` function.
        let arguments = match self.program.name(call.callee).strip_prefix(OP_PREFIX) {
            Some(overload) => {
                self.program.count_copy(overload.len())?;
                self.builder.inst(node).operand(overload);
                &call.arguments[1..]
            }
            None => {
                let callee = self.node(Key::Global(call.callee));
                self.builder.inst(node).operand(callee);
                call.arguments
            }
        };
        self.fields(node, "*v", arguments, Some(body), instruction.next_value);
        let attributes = record.fields[0];
        if attributes != 0 {
            self.fields(node, "A", &[attributes], None, 0);
        }
        Ok(())
    }

    fn fields(
        &mut self,
        node: InstId,
        layout: &str,
        fields: &[u64],
        body: Option<usize>,
        next_value: usize,
    ) {
        for field in records::fields(layout, fields, next_value) {
            let operand = match field {
                Field::Literal(number) => Operand::Literal(number),
                Field::Type(id) => self.node(Key::Type(id)).into(),
                Field::Value(id) => self.value(id, body).into(),
                Field::Block(index) => self.blocks.get(index).copied().into(),
                Field::Metadata(id) => id.and_then(|id| self.metadata(id)).into(),
                Field::Attributes(id) => id.map(|id| self.node(Key::Attributes(id))).into(),
                Field::Nothing => Operand::Null,
            };
            self.builder.inst(node).operand(operand);
        }
    }

    /// Metadata that only wraps a value is that value.
    fn metadata(&mut self, id: u64) -> Option<InstId> {
        match self.program.metadata.entries.get(id as usize)? {
            &Record { code: metadata::VALUE, fields: &[_, value], .. } => {
                self.value(value as usize, None)
            }
            _ => Some(self.node(Key::Metadata(id))),
        }
    }

    fn value(&mut self, id: usize, body: Option<usize>) -> Option<InstId> {
        let program = self.program;
        Some(self.node(match program.value(body.map(|body| &program.bodies[body]), id)? {
            Value::Global(_) => Key::Global(id),
            Value::Parameter => Key::Parameter(id - program.globals.len()),
            Value::Result(index) => return *self.results.get(index)?,
            Value::Constant { ty, record } => {
                let has_values = !records::constant_layout(&record).is_empty();
                let body = body.filter(|_| has_values && id >= program.globals.len());
                let key = Key::Constant { ty, code: record.code, fields: record.fields, body };
                // A constant may be long, so it is looked up by its content only once.
                let known = self.constants.get(&(record.fields.as_ptr(), body)).copied();
                let node = known.unwrap_or_else(|| self.node(key));
                self.constants.insert((record.fields.as_ptr(), body), node);
                return Some(node);
            }
        }))
    }

    fn node(&mut self, key: Key<'p>) -> InstId {
        if let Some(&node) = self.nodes.get(&key) {
            return node;
        }
        let node = self.push(None, &self.root_op(key));
        self.nodes.insert(key, node);
        self.pending.push((key, node));
        node
    }

    fn push(&mut self, parent: Option<InstId>, name: &str) -> InstId {
        let op = StoredOp::new(Some(name), None, 0);
        let slot = self.slots.get(name).copied().unwrap_or_else(|| {
            let slot = self.builder.stored_op_slot(op);
            *self.slots.entry(name.to_owned()).or_insert(slot)
        });
        self.builder.push_slot(parent, slot).id()
    }

    fn root_op(&self, key: Key<'p>) -> String {
        let program = self.program;
        match key {
            Key::Type(id) => match program.ty(id).and_then(|it| records::compound_type(it.code)) {
                Some((name, _)) => name.into(),
                None => program.type_text(id),
            },
            Key::Global(id) if program.function(id).is_some() => FUNCTION.into(),
            Key::Global(_) => VARIABLE.into(),
            Key::Constant { ty, code, fields, .. } => match scalar(program, ty, code, fields) {
                Some(_) => program.type_text(ty),
                None => records::constant_name(code),
            },
            Key::Parameter(_) => "parameter".into(),
            Key::Metadata(id) if self.bindings.contains_key(&id) => BINDING.into(),
            Key::Metadata(_) => "md".into(),
            Key::Attributes(_) => "attributes".into(),
        }
    }

    fn fill(&mut self, key: Key<'p>, node: InstId) -> Result<()> {
        let program = self.program;
        match key {
            Key::Type(id) => {
                let Some(record) = program.ty(id) else { return Ok(()) };
                if let ty::NAMED_STRUCT | ty::OPAQUE = record.code {
                    self.builder.inst(node).operand(&program.types[id as usize].name[..]);
                }
                if let Some((_, layout)) = records::compound_type(record.code) {
                    self.fields(node, layout, record.fields, None, 0);
                }
            }
            Key::Global(id) => {
                let Value::Global(record) = program.globals[id] else { return Ok(()) };
                let ty = record.fields.first().map(|&ty| self.node(Key::Type(ty)));
                let inst = self.builder.inst(node).ty(ty);
                if inst.current_operands().len() == 0 {
                    inst.operand(program.name(id));
                }
                // Fields that a record leaves out are 0, and most of them are.
                let len = record.fields.iter().rposition(|&field| field != 0).unwrap_or(0);
                let fields = record.fields.get(1..=len).unwrap_or_default();
                self.fields(node, records::global_layout(record.code), fields, None, 0);
            }
            Key::Constant { ty, code, fields, body } => match scalar(program, ty, code, fields) {
                Some(bits) => {
                    match records::float_text(program.ty(ty).map_or(0, |it| it.code), bits) {
                        Some(text) => drop(self.builder.inst(node).operand(text.as_str())),
                        None => drop(self.builder.inst(node).operand(bits)),
                    }
                }
                None => {
                    let ty = self.node(Key::Type(ty));
                    self.builder.inst(node).ty(ty);
                    // A constant cannot refer to an instruction, so none may be taken for one.
                    self.results.clear();
                    let layout = records::constant_layout(&Record { code, fields, offset: 0 });
                    self.fields(node, layout, fields, body, 0);
                }
            },
            Key::Parameter(index) => drop(self.builder.inst(node).operand(index as u64)),
            Key::Metadata(id) if let Some(binding) = self.bindings.remove(&id) => {
                let variable = binding.variable.and_then(|it| self.metadata(it));
                self.builder
                    .inst(node)
                    .operands([&*binding.name, &*binding.text])
                    .operand(variable);
            }
            Key::Metadata(id) => match program.metadata.entries.get(id as usize) {
                Some(record) if record.code == metadata::STRING => {
                    self.builder.inst(node).operand(&record.text(0)[..]);
                }
                Some(record) => {
                    self.fields(
                        node,
                        records::metadata_layout(record.code),
                        record.fields,
                        None,
                        0,
                    );
                }
                None => {}
            },
            Key::Attributes(id) => {
                let groups =
                    program.attribute_sets.get(id as usize).map_or(&[][..], |it| it.fields);
                for group in groups.iter().filter_map(|group| program.attribute_groups.get(group)) {
                    let text: Vec<_> = group.iter().map(u64::to_string).collect();
                    program.count_copy(size_of_val(*group))?;
                    self.builder.inst(node).operand(text.join(" ").as_str());
                }
            }
        }
        Ok(())
    }
}

fn scalar(program: &Program<'_>, ty: u64, code: u64, fields: &[u64]) -> Option<u64> {
    program.scalar(Value::Constant { ty, record: Record { code, fields, offset: 0 } })
}
