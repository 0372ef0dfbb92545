//! What a SPIR-V module uses that its op list does not show.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{self, Kind, MAX_DEPTH};
use crate::error::Result;
use crate::module::{Module, Operand, Operands, StoredOp};
use crate::schema::{EnumDef, OpDef, Quantifier, Table};

const OP_EXTENSION: u32 = 10;

#[derive(Default)]
pub(crate) struct Usage<'a> {
    /// Each operand kind and value. A mask gives one for each of its bits.
    pub enumerants: BTreeSet<(&'a str, u32)>,
    /// The opcodes inside `OpSpecConstantOp`.
    pub nested_ops: BTreeSet<u32>,
    /// For an opcode with optional operands, how many of the grammar's operands are in use.
    pub operand_counts: BTreeMap<u32, usize>,
    pub extensions: BTreeSet<&'a [u8]>,
}

/// How to walk the operands of an op that is worth walking.
struct Walk<'a> {
    opcode: u32,
    table: &'a Table,
    /// The type and the result, which the model does not count as operands.
    hidden: usize,
    steps: Vec<(Kind<'a>, bool)>,
    has_optional: bool,
}

impl<'a> Usage<'a> {
    /// Reads each op by the first of `tables` that has it. If none of the ops has more to show,
    /// this reads no instruction.
    pub fn of(module: &'a Module, tables: [&'a Table; 2]) -> Result<Self> {
        let walk = |(op, _): (StoredOp<'_>, u32)| {
            let name = op.name.filter(|_| !op.raw)?;
            tables.iter().find_map(|table| Some((table.by_stable_name(name)?, *table)))
        };
        let walks: Vec<_> = module
            .ops()
            .map(walk)
            .map(|op| op.and_then(|(op, table)| Walk::new(op, table)))
            .collect();
        let mut usage = Self::default();
        if walks.iter().all(Option::is_none) {
            return Ok(usage);
        }
        for block in module.blocks()? {
            for row in 0..block.len() {
                if let Some(walk) = &walks[block.op(row)] {
                    usage.instruction(walk, block.operands(row));
                }
            }
        }
        Ok(usage)
    }

    fn instruction(&mut self, walk: &Walk<'a>, mut operands: Operands<'a>) {
        if walk.opcode == OP_EXTENSION {
            return self.extensions.extend(operands.next().and_then(Operand::bytes));
        }
        let mut used = walk.hidden;
        for &step in &walk.steps {
            used += usize::from(operands.len() > 0);
            if self.step(step, &mut operands, walk.table, 0).is_none() {
                break;
            }
        }
        if walk.has_optional {
            let most = self.operand_counts.entry(walk.opcode).or_default();
            *most = used.max(*most);
        }
    }

    /// Gives `None` once no more can be told.
    fn step(
        &mut self,
        (kind, repeats): (Kind<'a>, bool),
        operands: &mut Operands<'a>,
        table: &'a Table,
        depth: u32,
    ) -> Option<()> {
        loop {
            let operand = operands.next()?;
            match kind {
                Kind::Id | Kind::Word => {}
                Kind::String => drop(operand.bytes()?),
                Kind::Enum(kind) if depth < MAX_DEPTH => {
                    self.enumerant(kind, operand.literal()? as u32, operands, table, depth)?;
                }
                Kind::NestedOp => {
                    self.nested_ops.insert(operand.literal()? as u32);
                    return None;
                }
                _ => return None,
            }
            if !repeats {
                return Some(());
            }
        }
    }

    fn enumerant(
        &mut self,
        kind: &'a EnumDef,
        word: u32,
        operands: &mut Operands<'a>,
        table: &'a Table,
        depth: u32,
    ) -> Option<()> {
        let bits = (0..u32::BITS).map(|bit| word & 1 << bit).filter(|&bit| bit != 0);
        let values: Vec<_> = if kind.is_bits() { bits.collect() } else { vec![word] };
        self.enumerants.extend(values.iter().map(|&value| (kind.kind(), value)));
        for value in values {
            for parameter in kind.enumerant(value)?.parameters() {
                self.step(plan::step(parameter, table), operands, table, depth + 1)?;
            }
        }
        Some(())
    }
}

impl<'a> Walk<'a> {
    fn new(op: &'a OpDef, table: &'a Table) -> Option<Self> {
        let all = op.operands();
        let hidden = all.iter().take_while(|it| it.kind().starts_with("IdResult")).count();
        let steps: Vec<_> =
            all[hidden..].iter().map(|operand| plan::step(operand, table)).collect();
        let has_optional = all.iter().any(|operand| operand.quantifier() == Quantifier::Optional);
        let has_values = steps.iter().any(|step| matches!(step.0, Kind::Enum(_) | Kind::NestedOp));
        let opcode = op.id()?;
        (has_values || has_optional || opcode == OP_EXTENSION).then_some(Self {
            opcode,
            table,
            hidden,
            steps,
            has_optional,
        })
    }
}
