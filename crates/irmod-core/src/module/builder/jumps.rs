//! Which operands are jumps. Unless its kind is `label`, a jump is just a reference, as is the use of
//! a value.

use std::ops::RangeInclusive;

use crate::error::{Error, ErrorKind, Result};
use crate::module::StoredOp;
use crate::schema::model::split_signature;
use crate::schema::{Kind, OpDef, OperandDef, Quantifier, Table};

/// The operands that the user has declared to be jumps.
#[derive(Clone)]
pub(crate) struct Jumps(Vec<JumpOperand>);

#[derive(Clone)]
struct JumpOperand {
    stable_name: String,
    revision: u32,
    positions: RangeInclusive<usize>,
}

impl Jumps {
    /// The operands of the kind `label`. A table that has any has declared its jumps.
    pub fn of_labels(tables: &[&Table]) -> Option<Self> {
        let mut operands = Vec::new();
        for table in tables {
            for op in table.ops() {
                let is_label =
                    |it: &OperandDef| matches!(table.kind(it.kind()).stored(), Kind::Label);
                let labels = op.operands().iter().enumerate().filter(|(_, it)| is_label(it));
                operands.extend(labels.map(|(position, _)| JumpOperand::at(op, position)));
            }
        }
        (!operands.is_empty()).then_some(Self(operands))
    }

    /// Finds each pair of an op's name and its operand's name, in every table that has it, and adds
    /// the labels.
    pub fn in_tables(tables: &[&Table], names: &[(&str, &str)]) -> Result<Self> {
        let mut operands = Self::of_labels(tables).map_or_else(Vec::new, |labels| labels.0);
        for &(op_name, operand_name) in names {
            let named = tables.iter().filter_map(|table| table.op(op_name).ok());
            let mut stable_names: Vec<_> = named.map(OpDef::stable_name).collect();
            stable_names.dedup();

            let before = operands.len();
            for stable_name in stable_names {
                let ops = tables.iter().filter_map(|table| table.by_stable_name(stable_name));
                operands.extend(ops.filter_map(|op| JumpOperand::of(op, operand_name)));
            }
            if operands.len() == before {
                let message =
                    format!("there is no op `{op_name}` with an operand `{operand_name}`");
                return Err(Error::new(ErrorKind::NotFound, message));
            }
        }
        Ok(Self(operands))
    }

    /// Each pair is an operand before and after a step of a migration, as an op and a position. If
    /// one of the two is a jump then so is the other, whatever it is called.
    pub fn spread_over(&mut self, pairs: &[[(&OpDef, usize); 2]]) {
        loop {
            let is_jump =
                |(op, position): (&OpDef, usize)| self.contains(StoredOp::of(op), position);
            let mut both_ways = pairs.iter().flat_map(|&[old, new]| [(old, new), (new, old)]);
            let Some((_, (op, position))) = both_ways.find(|&(a, b)| is_jump(a) && !is_jump(b))
            else {
                return;
            };
            self.0.push(JumpOperand::at(op, position));
        }
    }

    pub fn contains(&self, op: StoredOp<'_>, position: usize) -> bool {
        self.0.iter().any(|jump| {
            op.name == Some(&jump.stable_name)
                && op.revision == jump.revision
                && jump.positions.contains(&position)
        })
    }
}

impl JumpOperand {
    fn of(op: &OpDef, name: &str) -> Option<Self> {
        let first = op.operands().iter().position(|operand| operand.name() == name)?;
        Some(Self::at(op, first))
    }

    fn at(op: &OpDef, first: usize) -> Self {
        let repeats = op.operands()[first].quantifier() == Quantifier::Variadic;
        Self {
            stable_name: op.stable_name().to_owned(),
            revision: op.revision(),
            positions: first..=if repeats { usize::MAX } else { first },
        }
    }
}

/// Whether an op's own signature says that an operand is a jump, if it has a signature.
pub(super) fn is_jump_by_signature(op: StoredOp<'_>, position: usize) -> Option<bool> {
    let (_, kind) = split_signature(op.signature?).nth(position)?;
    Some(matches!(Kind::parse(kind).stored(), Kind::Label))
}

/// An instruction's op, if the table has it.
fn known_op<'t>(table: &'t Table, op: StoredOp<'_>) -> Option<&'t OpDef> {
    table.by_stable_name(op.name?).filter(|known| known.revision() == op.revision)
}

/// An instruction's operand, if the table has its op.
pub(super) fn known_operand<'t>(
    table: &'t Table,
    op: StoredOp<'_>,
    position: usize,
) -> Option<&'t OperandDef> {
    let known = known_op(table, op)?;
    let repeated = known.operands().last().filter(|it| it.quantifier() == Quantifier::Variadic);
    known.operands().get(position).or(repeated)
}

/// Whether an op, one of its flags, its operand or that operand's kind has a name that jumps usually
/// have. That is never grounds for taking it as one, only for asking.
pub(super) fn is_named_like_a_jump(table: &Table, op: StoredOp<'_>, position: usize) -> bool {
    let flags = known_op(table, op).into_iter().flat_map(OpDef::flags);
    let mut op_names = op.name.into_iter().chain(flags.map(String::as_str));
    let operand = known_operand(table, op, position);
    let mut operand_names = operand.into_iter().flat_map(|it| [it.name(), it.kind()]);
    op_names.any(|name| suits_a_jump(&name.to_lowercase()))
        || operand_names.any(|name| suits_a_destination(&name.to_lowercase()))
}

fn suits_a_jump(name: &str) -> bool {
    const PARTS: &[&str] = &["jump", "jmp", "goto", "branch", "switch", "loop", "continue"];
    const WORDS: &[&str] = &[
        "br", "bra", "beq", "bne", "blt", "ble", "bgt", "bge", "bz", "bnz", "beqz", "bnez", "cbz",
        "cbnz", "brif", "brtrue", "brfalse",
    ];
    let is_mnemonic = name.starts_with('j') && name.len() <= 4;
    is_mnemonic
        || name.split(['_', '.']).any(|word| WORDS.contains(&word))
        || PARTS.iter().any(|part| name.contains(part))
}

fn suits_a_destination(name: &str) -> bool {
    const PARTS: &[&str] = &["target", "label", "dest", "block", "successor", "handler"];
    const NAMES: &[&str] = &["to", "then", "else", "otherwise", "next", "back", "head", "pc"];
    PARTS.iter().any(|part| name.contains(part)) || NAMES.contains(&name)
}
