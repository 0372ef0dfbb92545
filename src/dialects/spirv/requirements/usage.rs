//! What a SPIR-V module uses that its op list does not show.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::shape::{Grammar, Misfit, Reading, Token, UndefinedIds};
use crate::dialects::spirv::binary::{OP_EXT_INST_IMPORT, OP_EXTENSION};
use crate::dialects::spirv::plan;
use crate::module::{BLOCK_LEN, Block, InstId, Module, Operand, Operands, StoredOp};
use crate::schema::{OpDef, Quantifier, Schema, Table};

const OP_CONSTANT: u32 = 43;
const OP_CONDITIONAL_EXTENSION: u32 = 6248;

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
struct Walk<'a> {
    stored: StoredOp<'a>,
    def: &'a OpDef,
    opcode: u32,
    /// The type and the result, which the model does not count as operands.
    hidden: Vec<Token>,
    /// The operands that refer to a constant with a named value, and the kind of that value.
    constants: Vec<(usize, &'static str)>,
    is_extended: bool,
    /// A bit for each number of operands that has been seen with nothing but ids.
    id_counts: u64,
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
        let mut walks: Vec<_> = module.ops().map(|(op, _)| Walk::new(op, schema)).collect();
        let usage = Self::default();
        let mut walker = Walker { schema, reader, module, blocks, usage, tokens: Vec::new() };
        for (index, block) in blocks.iter().enumerate() {
            for row in 0..block.len() {
                if let Some(walk) = &mut walks[block.op(row)] {
                    let id = InstId::at((index * BLOCK_LEN) as u32 + row);
                    walker.instruction(walk, id, block.operands(row));
                }
            }
        }
        walker.usage
    }
}

impl<'a> Walk<'a> {
    /// None for an op that no known grammar has.
    fn new(stored: StoredOp<'a>, schema: &'a Schema) -> Option<Self> {
        let (_, def) = plan::definition(schema, stored)?;
        let (has_type, has_result, operands) = plan::split_result(def);
        let hidden = [(has_type, Token::Id), (has_result, Token::Result)];
        let hidden = hidden.into_iter().filter(|(is_there, _)| *is_there && !stored.raw);
        let leading_ids = operands.iter().take_while(|it| it.kind().starts_with("Id"));
        let constants = leading_ids.enumerate().filter_map(|(at, operand)| match operand.kind() {
            "IdScope" => Some((at, "Scope")),
            "IdMemorySemantics" => Some((at, "MemorySemantics")),
            _ => None,
        });
        Some(Self {
            stored,
            def,
            opcode: def.id()?,
            hidden: hidden.map(|(_, token)| token).collect(),
            constants: constants.collect(),
            is_extended: operands.get(1).is_some_and(|it| it.kind() == "LiteralExtInstInteger"),
            id_counts: 0,
            seen: HashSet::default(),
        })
    }
}

impl<'a> Walker<'a> {
    fn instruction(&mut self, walk: &mut Walk<'a>, id: InstId, operands: Operands<'_>) {
        for &(position, kind) in &walk.constants {
            self.constant(kind, operands.clone().nth(position));
        }
        // Most instructions have only ids, and then differ in nothing but their number.
        if operands.len() < 64 && operands.clone().all(|it| matches!(it, Operand::Ref(_))) {
            let count = 1 << operands.len();
            if walk.id_counts & count != 0 {
                return;
            }
            walk.id_counts |= count;
        }
        if matches!(walk.opcode, OP_EXTENSION | OP_CONDITIONAL_EXTENSION | OP_EXT_INST_IMPORT) {
            self.declaration(walk.opcode, id, operands.clone().last());
        }
        if walk.is_extended && !walk.stored.raw {
            return self.extended(walk.stored, operands);
        }
        self.tokens.clear();
        self.tokens.extend(&walk.hidden);
        self.tokens.extend(operands.map(token));
        // No grammar looks at the value of a constant, and there are many.
        if walk.opcode == OP_CONSTANT && !walk.stored.raw {
            self.tokens.truncate(walk.hidden.len() + 1);
            self.tokens[walk.hidden.len()..].fill(Token::Number);
        }
        if !walk.seen.contains(&self.tokens) {
            walk.seen.insert(self.tokens.clone());
            self.judge(walk);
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
            _ => _ = self.usage.misfits.insert(op),
        }
    }

    /// Notes the value of a scope or of memory semantics, unless it is a specialization constant.
    fn constant(&mut self, kind: &'static str, operand: Option<Operand<'_>>) {
        let Some(target) = operand.and_then(Operand::target) else { return };
        let block = self.blocks[target.index() / BLOCK_LEN];
        let row = (target.index() % BLOCK_LEN) as u32;
        let op = self.module.op_list().get(block.op(row));
        if op.id == Some(OP_CONSTANT)
            && let Some(Token::Word(value)) = block.operands(row).next().map(token)
            && let Some(values) = self.reader.enumeration(kind)
        {
            self.usage.enumerants.extend(values.parts(value).map(|part| (kind, part)));
        }
    }

    fn judge(&mut self, walk: &Walk<'a>) {
        let Some(reading) = self.best_reading(walk) else {
            self.usage.misfits.insert(walk.stored);
            return;
        };
        let is_fixed = reading.values.is_empty()
            && walk.def.operands().iter().all(|it| it.quantifier() == Quantifier::One)
            && self.schema.latest().by_id(walk.opcode).is_some_and(|it| it.revision() == 0);
        self.usage.enumerants.extend(reading.values);
        self.usage.nested_ops.extend(reading.nested_op);
        if reading.fit.is_ok() && !is_fixed {
            self.usage.shapes.insert((walk.opcode, reading.tokens));
        }
    }

    /// The current instruction under the first grammar that it fits, with the reader's first.
    /// Failing that, under one that only lacks a named value.
    fn best_reading(&self, walk: &Walk<'a>) -> Option<Reading<'a>> {
        let layout = |op| {
            let (has_type, has_result, _) = plan::split_result(op);
            (has_type, has_result)
        };
        let readings = |undefined_ids| {
            let history = self.schema.releases().rev().map(|release| release.table());
            [self.reader, self.schema.latest()].into_iter().chain(history).filter_map(
                move |table| {
                    let op = table.by_stable_name(walk.def.stable_name())?;
                    // It is raw because its result is wrong, so only one in another place can be right.
                    let is_ruled_out = walk.stored.raw && layout(op) == layout(walk.def);
                    (!is_ruled_out)
                        .then(|| Grammar::core(table).read(op, &self.tokens, undefined_ids))
                },
            )
        };
        let with_fit = |undefined_ids, fit| readings(undefined_ids).find(|it| it.fit == fit);
        with_fit(UndefinedIds::Refused, Ok(()))
            .or_else(|| with_fit(UndefinedIds::Allowed, Ok(())))
            .or_else(|| with_fit(UndefinedIds::Allowed, Err(Misfit::UnknownValue)))
    }
}

fn token(operand: Operand<'_>) -> Token {
    match operand {
        Operand::Ref(_) => Token::Id,
        Operand::Literal(value) => u32::try_from(value).map_or(Token::Unwritable, Token::Word),
        Operand::Bytes(_) => Token::Text,
        Operand::Null => Token::Unwritable,
    }
}
