//! What a SPIR-V module uses that its op list does not show.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use irmod_core::module::{BLOCK_LEN, Block, Entry, InstId, Module, Operand, Operands, StoredOp};

use super::known::{Grammars, Judged, Known, KnownOp, Pattern};
use super::shape::Token;
use crate::spirv::binary::{OP_EXT_INST_IMPORT, OP_EXTENSION};

const OP_CONSTANT: u32 = 43;
const OP_CONDITIONAL_EXTENSION: u32 = 6248;

/// About as many named values as a shader has.
const USUAL_ENUMERANTS: usize = 24;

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

/// Which instructions of one of the module's ops have been seen.
struct Seen {
    /// The op's index among the known ones.
    known: usize,
    /// A bit for each number of operands that has been seen with nothing but ids.
    id_counts: u64,
}

struct Walker<'a, 't> {
    grammars: Grammars<'t>,
    module: &'a Module,
    module_number: u64,
    blocks: &'a [&'a Block],
    usage: Usage<'a>,
    /// Those of the current instruction.
    tokens: Vec<Token>,
    /// The instructions so far that no pattern stands for, by index in the module's op list.
    unusual: HashMap<usize, HashSet<Vec<Token>>>,
}

impl<'a> Usage<'a> {
    /// `blocks` are those of `module`.
    pub fn of<'t: 'a>(module: &'a Module, blocks: &'a [&'a Block], known: &mut Known<'t>) -> Self {
        let none_seen = |(op, _)| Some(Seen { known: known.index_of(op)?, id_counts: 0 });
        let mut ops: Vec<_> = module.ops().map(none_seen).collect();
        let mut walker = Walker {
            grammars: known.grammars,
            module,
            module_number: known.module_number,
            blocks,
            usage: Self::default(),
            tokens: Vec::new(),
            unusual: HashMap::default(),
        };
        walker.usage.enumerants.reserve(USUAL_ENUMERANTS);
        for (index, block) in blocks.iter().enumerate() {
            for (entry, row) in block.entries().zip(0..) {
                if let Some(seen) = &mut ops[entry.op()] {
                    let id = InstId::at((index * BLOCK_LEN) as u32 + row);
                    walker.instruction(&mut known.ops[seen.known], seen, id, entry);
                }
            }
        }
        walker.usage
    }

    fn add(&mut self, opcode: u32, judged: &Judged<'a>) {
        self.enumerants.extend(&judged.reading.values);
        self.nested_ops.extend(judged.reading.nested_op);
        if judged.needs_shape {
            self.shapes.insert((opcode, judged.reading.tokens.clone()));
        }
    }
}

impl Seen {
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
}

impl<'a, 't: 'a> Walker<'a, 't> {
    fn instruction(&mut self, op: &mut KnownOp<'t>, seen: &mut Seen, id: InstId, entry: Entry<'_>) {
        let operands = entry.operands();
        for &(position, kind) in &op.constants {
            self.constant(kind, operands.clone().nth(position));
        }
        if op.may_have_only_ids && seen.is_repeat_of_ids(&operands) {
            return;
        }
        if matches!(op.opcode, OP_EXTENSION | OP_CONDITIONAL_EXTENSION | OP_EXT_INST_IMPORT) {
            self.declaration(op.opcode, id, operands.clone().last());
        }
        if op.is_extended && !op.is_raw {
            return self.extended(entry.op(), operands);
        }
        self.tokens.clear();
        self.tokens.extend_from_slice(op.hidden);
        if op.opcode == OP_CONSTANT && !op.is_raw {
            // No grammar looks at the value of a constant, and there are many.
            self.tokens.extend((operands.len() > 0).then_some(Token::Number));
        } else {
            for operand in operands {
                self.tokens.push(token(operand));
            }
        }
        let opcode = op.opcode;
        match op.pattern_of(&self.tokens) {
            Some(pattern) if pattern.last_module == self.module_number => {}
            Some(pattern) => {
                pattern.last_module = self.module_number;
                self.usage.add(opcode, &pattern.judged);
            }
            None => self.judge(op, entry.op()),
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

    fn extended(&mut self, op_index: usize, mut operands: Operands<'_>) {
        match (operands.next().and_then(Operand::target), operands.next().map(token)) {
            (Some(set), Some(Token::Word(number))) if self.usage.sets.contains_key(&set) => {
                self.usage.extended.insert((set, number, operands.map(token).collect()));
            }
            _ => self.add_misfit(op_index),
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
            && let Some(values) = self.grammars.reader.enumeration(kind)
        {
            self.usage.enumerants.extend(values.parts(value).map(|part| (kind, part)));
        }
    }

    /// Notes what the current instruction needs, for which the op has no pattern.
    fn judge(&mut self, op: &mut KnownOp<'t>, op_index: usize) {
        if self.unusual.get(&op_index).is_some_and(|seen| seen.contains(&self.tokens)) {
            return;
        }
        if let Some(judged) = self.grammars.preferred(op, &self.tokens) {
            self.usage.add(op.opcode, &judged);
            if op.keep(&self.tokens, Pattern { judged, last_module: self.module_number }) {
                return;
            }
        } else if let Some(judged) = self.grammars.best(op, &self.tokens) {
            self.usage.add(op.opcode, &judged);
        } else {
            self.add_misfit(op_index);
        }
        self.unusual.entry(op_index).or_default().insert(self.tokens.clone());
    }

    fn add_misfit(&mut self, op_index: usize) {
        self.usage.misfits.insert(self.module.op_list().get(op_index));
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
