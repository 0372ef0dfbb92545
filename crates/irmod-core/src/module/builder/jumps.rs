//! Which operands are jumps. To a schema, a jump and the use of a value are both just references.

use std::ops::RangeInclusive;

use crate::error::{Error, ErrorKind, Result};
use crate::module::StoredOp;
use crate::schema::{OpDef, Quantifier, Table};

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
    /// Finds each pair of an op's name and its operand's name, in every table that has it.
    pub fn in_tables(tables: &[&Table], names: &[(&str, &str)]) -> Result<Self> {
        let mut operands = Vec::new();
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
        let repeats = op.operands()[first].quantifier() == Quantifier::Variadic;
        Some(Self {
            stable_name: op.stable_name().to_owned(),
            revision: op.revision(),
            positions: first..=if repeats { usize::MAX } else { first },
        })
    }
}

/// The name of an instruction's operand, if the table has its op.
pub(super) fn operand_name<'t>(
    table: &'t Table,
    op: StoredOp<'_>,
    position: usize,
) -> Option<&'t str> {
    let known = table.by_stable_name(op.name?).filter(|known| known.revision() == op.revision)?;
    let repeated = known.operands().last().filter(|it| it.quantifier() == Quantifier::Variadic);
    Some(known.operands().get(position).or(repeated)?.name())
}

/// Whether an op or its operand has a name that jumps usually have. That is never grounds for
/// taking it as one, only for asking.
pub(super) fn is_named_like_a_jump(table: &Table, op: StoredOp<'_>, position: usize) -> bool {
    const IN_OP: &[&str] = &["jump", "jmp", "goto", "branch", "switch", "loop", "continue"];
    const IN_OPERAND: &[&str] = &["target", "label", "dest", "block", "successor", "handler"];
    const OPERANDS: &[&str] = &["to", "then", "else", "otherwise", "next", "back", "head", "pc"];

    let op_name = op.name.unwrap_or_default().to_lowercase();
    let operand = operand_name(table, op, position).unwrap_or_default().to_lowercase();
    let is_mnemonic = op_name.starts_with('j') && op_name.len() <= 4;
    is_mnemonic
        || op_name.split(['_', '.']).any(|word| word == "br")
        || IN_OP.iter().any(|word| op_name.contains(word))
        || IN_OPERAND.iter().any(|word| operand.contains(word))
        || OPERANDS.contains(&operand.as_str())
}
