//! What a SPIR-V module uses that its op list does not show.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use irmod_core::module::{BLOCK_LEN, Block, InstId, Module, Operand, Operands, StoredOp};
use irmod_core::schema::{OpDef, OperandDef, Quantifier, Schema, Table};

use super::shape::{Grammar, Misfit, Reading, Token, UndefinedIds};
use crate::spirv::binary::{OP_EXT_INST_IMPORT, OP_EXTENSION};
use crate::spirv::plan;

const OP_CONSTANT: u32 = 43;
const OP_CONDITIONAL_EXTENSION: u32 = 6248;

/// How many patterns an op keeps. Each of its instructions is compared with them all.
const MAX_PATTERNS: usize = 16;

#[derive(Default)]
pub(super) struct Usage<'a> {
    /// Each operand kind and value. A mask gives one for each of its bits.
    pub enumerants: HashSet<(&'a str, u32)>,
    /// The opcodes inside `OpSpecConstantOp`.
    pub nested_ops: HashSet<u32>,
    /// Each opcode with its operands, as the grammar that they fit reads them. Those that every
    /// release with the op takes are left out.
    pub shapes: HashSet<(u32, Vec<Token>)>,
    /// The ops with an instruction that fits no grammar.
    pub misfits: HashSet<StoredOp<'a>>,
    pub extensions: BTreeSet<String>,
    /// The name of each imported instruction set.
    pub sets: HashMap<InstId, String>,
    /// Each extended instruction: the import of its set, its number and its operands.
    pub extended: HashSet<(InstId, u32, Vec<Token>)>,
}

/// How the instructions of one op are stored, and which of them have been seen.
struct OpState<'a> {
    stored: StoredOp<'a>,
    def: &'a OpDef,
    opcode: u32,
    /// The type and the result, which the model does not count as operands.
    hidden: &'static [Token],
    /// The operands that refer to a constant with a named value, and the kind of that value.
    constants: Vec<(usize, &'static str)>,
    is_extended: bool,
    /// False if the op always has an operand that is no id, as a decoration does.
    may_have_only_ids: bool,
    /// A bit for each number of operands that has been seen with nothing but ids.
    id_counts: u64,
    /// The readings by the preferred grammar so far. One stands for all instructions that differ only
    /// in plain numbers, such as every `Offset` decoration.
    patterns: Vec<Vec<Token>>,
    /// The other instructions so far.
    seen: HashSet<Vec<Token>>,
}

struct Walker<'a> {
    schema: &'a Schema,
    reader: &'a Table,
    module: &'a Module,
    blocks: &'a [&'a Block],
    usage: Usage<'a>,
    /// Those of the current instruction.
    tokens: Vec<Token>,
}

impl<'a> Usage<'a> {
    /// `blocks` are those of `module`.
    pub fn of(
        module: &'a Module,
        blocks: &'a [&'a Block],
        schema: &'a Schema,
        reader: &'a Table,
    ) -> Self {
        let mut ops: Vec<_> = module.ops().map(|(op, _)| OpState::new(op, schema)).collect();
        let usage = Self::default();
        let mut walker = Walker { schema, reader, module, blocks, usage, tokens: Vec::new() };
        for (index, block) in blocks.iter().enumerate() {
            for (entry, row) in block.entries().zip(0..) {
                if let Some(op) = &mut ops[entry.op()] {
                    let id = InstId::at((index * BLOCK_LEN) as u32 + row);
                    walker.instruction(op, id, entry.operands());
                }
            }
        }
        walker.usage
    }
}

impl<'a> OpState<'a> {
    /// None for an op that no known grammar has.
    fn new(stored: StoredOp<'a>, schema: &'a Schema) -> Option<Self> {
        let (_, def) = plan::definition(schema, stored)?;
        let (has_type, has_result, operands) = plan::split_result(def);
        let hidden: &[Token] = match (has_type, has_result) {
            _ if stored.raw => &[],
            (true, true) => &[Token::Id, Token::Result],
            (true, false) => &[Token::Id],
            (false, true) => &[Token::Result],
            (false, false) => &[],
        };
        let mut constants = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            match operand.kind() {
                "IdScope" => constants.push((position, "Scope")),
                "IdMemorySemantics" => constants.push((position, "MemorySemantics")),
                // After any other operand, a position is no longer certain.
                kind if !kind.starts_with("Id") => break,
                _ => {}
            }
        }
        Some(Self {
            stored,
            def,
            opcode: def.id()?,
            hidden,
            constants,
            is_extended: operands.get(1).is_some_and(|it| it.kind() == "LiteralExtInstInteger"),
            may_have_only_ids: !operands.iter().any(is_required_literal),
            id_counts: 0,
            patterns: Vec::new(),
            seen: HashSet::default(),
        })
    }

    /// Notes an instruction that has only ids, and tells whether there was one with as many before.
    /// Most instructions are such, and differ in nothing else that a grammar cares about.
    fn is_repeat_of_ids(&mut self, operands: &Operands<'_>) -> bool {
        let count = operands.len();
        if count >= 64 || !operands.clone().all(|it| matches!(it, Operand::Ref(_))) {
            return false;
        }
        let is_repeat = self.id_counts & (1 << count) != 0;
        self.id_counts |= 1 << count;
        is_repeat
    }

    fn has_seen(&mut self, tokens: &[Token]) -> bool {
        let Some(index) = self.patterns.iter().position(|pattern| reads_as(tokens, pattern)) else {
            return self.seen.contains(tokens);
        };
        // The common patterns work their way to the front.
        self.patterns.swap(index, index / 2);
        true
    }
}

impl<'a> Walker<'a> {
    fn instruction(&mut self, op: &mut OpState<'a>, id: InstId, operands: Operands<'_>) {
        for &(position, kind) in &op.constants {
            self.constant(kind, operands.clone().nth(position));
        }
        if op.may_have_only_ids && op.is_repeat_of_ids(&operands) {
            return;
        }
        if matches!(op.opcode, OP_EXTENSION | OP_CONDITIONAL_EXTENSION | OP_EXT_INST_IMPORT) {
            self.declaration(op.opcode, id, operands.clone().last());
        }
        if op.is_extended && !op.stored.raw {
            return self.extended(op.stored, operands);
        }
        self.tokens.clear();
        self.tokens.extend_from_slice(op.hidden);
        if op.opcode == OP_CONSTANT && !op.stored.raw {
            // No grammar looks at the value of a constant, and there are many.
            self.tokens.extend((operands.len() > 0).then_some(Token::Number));
        } else {
            for operand in operands {
                self.tokens.push(token(operand));
            }
        }
        if !op.has_seen(&self.tokens) {
            self.judge(op);
        }
    }

    fn declaration(&mut self, opcode: u32, id: InstId, name: Option<Operand<'_>>) {
        let Some(name) = name.and_then(Operand::bytes) else { return };
        let name = String::from_utf8_lossy(name).into_owned();
        if opcode == OP_EXT_INST_IMPORT {
            self.usage.sets.insert(id, name);
        } else {
            self.usage.extensions.insert(name);
        }
    }

    fn extended(&mut self, op: StoredOp<'a>, mut operands: Operands<'_>) {
        match (operands.next().and_then(Operand::target), operands.next().map(token)) {
            (Some(set), Some(Token::Word(number))) if self.usage.sets.contains_key(&set) => {
                self.usage.extended.insert((set, number, operands.map(token).collect()));
            }
            _ => {
                self.usage.misfits.insert(op);
            }
        }
    }

    /// Notes the value of a scope or of memory semantics, unless it is a specialization constant.
    fn constant(&mut self, kind: &'static str, operand: Option<Operand<'_>>) {
        let Some(target) = operand.and_then(Operand::target) else { return };
        let block = self.blocks[target.index() / BLOCK_LEN];
        let row = (target.index() % BLOCK_LEN) as u32;
        let op = self.module.op_list().get(block.op(row));
        if op.id == Some(OP_CONSTANT)
            && let Some(Token::Word(value)) = block.entry(row).operands().next().map(token)
            && let Some(values) = self.reader.enumeration(kind)
        {
            self.usage.enumerants.extend(values.parts(value).map(|part| (kind, part)));
        }
    }

    /// Notes what the current instruction needs.
    fn judge(&mut self, op: &mut OpState<'a>) {
        let preferred = self.readings(op, UndefinedIds::Refused).next().filter(|it| it.fit.is_ok());
        match &preferred {
            Some(reading) if op.patterns.len() < MAX_PATTERNS => {
                op.patterns.push(reading.tokens.clone());
            }
            _ => {
                op.seen.insert(self.tokens.clone());
            }
        }
        let Some(reading) = preferred.or_else(|| self.best_reading(op)) else {
            self.usage.misfits.insert(op.stored);
            return;
        };
        let fits_every_release = reading.values.is_empty() && self.has_fixed_operands(op);
        self.usage.enumerants.extend(reading.values);
        self.usage.nested_ops.extend(reading.nested_op);
        if reading.fit.is_ok() && !fits_every_release {
            self.usage.shapes.insert((op.opcode, reading.tokens));
        }
    }

    /// Whether the op has never changed its operands, and has none that may be left out.
    fn has_fixed_operands(&self, op: &OpState<'a>) -> bool {
        op.def.operands().iter().all(|it| it.quantifier() == Quantifier::One)
            && self.schema.latest().by_id(op.opcode).is_some_and(|it| it.revision() == 0)
    }

    /// The current instruction under the first grammar that it fits. Failing that, under one that
    /// only lacks a named value.
    fn best_reading(&self, op: &OpState<'a>) -> Option<Reading<'a>> {
        let with_fit =
            |undefined_ids, fit| self.readings(op, undefined_ids).find(|it| it.fit == fit);
        with_fit(UndefinedIds::Refused, Ok(()))
            .or_else(|| with_fit(UndefinedIds::Allowed, Ok(())))
            .or_else(|| with_fit(UndefinedIds::Allowed, Err(Misfit::UnknownValue)))
    }

    /// The current instruction under each grammar that has its op, in order of preference: the
    /// reader's, and then from the newest.
    fn readings(
        &self,
        op: &OpState<'a>,
        undefined_ids: UndefinedIds,
    ) -> impl Iterator<Item = Reading<'a>> {
        let history = self.schema.releases().rev().map(|release| release.table());
        let tables = [self.reader, self.schema.latest()].into_iter().chain(history);
        tables.filter_map(move |table| {
            let def = table.by_stable_name(op.def.stable_name())?;
            // It is raw because its result is wrong, so only one in another place can be right.
            if op.stored.raw && result_layout(def) == result_layout(op.def) {
                return None;
            }
            Some(Grammar::core(table).read(def, &self.tokens, undefined_ids))
        })
    }
}

fn is_required_literal(operand: &OperandDef) -> bool {
    operand.quantifier() == Quantifier::One && !operand.kind().starts_with("Id")
}

/// Whether an op has a type, and whether it has a result.
fn result_layout(op: &OpDef) -> (bool, bool) {
    let (has_type, has_result, _) = plan::split_result(op);
    (has_type, has_result)
}

/// Whether the grammar that read one instruction as `pattern` would read `tokens` the same.
fn reads_as(tokens: &[Token], pattern: &[Token]) -> bool {
    let is_same = |index: usize| match (tokens[index], pattern[index]) {
        (Token::Word(_), Token::Number) => true,
        (Token::Word(word), Token::Value(value)) => word == value,
        (token, read) => token == read,
    };
    tokens.len() == pattern.len() && (0..tokens.len()).all(is_same)
}

fn token(operand: Operand<'_>) -> Token {
    match operand {
        Operand::Ref(_) => Token::Id,
        Operand::Literal(value) => u32::try_from(value).map_or(Token::Unwritable, Token::Word),
        Operand::Bytes(_) => Token::Text,
        Operand::Null => Token::Unwritable,
    }
}
