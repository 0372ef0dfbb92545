//! What a SPIR-V module uses that its op list does not show.

use foldhash::{HashMap, HashSet};

use super::binary::OP_EXTENSION;
use super::plan::{self, Kind, MAX_DEPTH};
use crate::error::Result;
use crate::module::{Module, Operand, Operands, StoredOp};
use crate::schema::{EnumDef, OpDef, Quantifier, Schema, Table};

#[derive(Default)]
pub(crate) struct Usage {
    /// Each operand kind and value. A mask gives one for each of its bits.
    pub enumerants: Vec<(Box<str>, u32)>,
    /// The opcodes inside `OpSpecConstantOp`.
    pub nested_ops: HashSet<u32>,
    /// For an opcode with optional operands, how many of the grammar's operands are in use.
    pub operand_counts: HashMap<u32, usize>,
    pub extensions: Vec<String>,
}

/// An op whose operands are worth walking.
struct Walk<'a> {
    opcode: u32,
    table: &'a Table,
    /// The type and the result, which the model does not count as operands.
    hidden: usize,
    steps: Vec<(Kind<'a>, bool)>,
    has_optional: bool,
}

#[derive(Default)]
struct Walker<'a> {
    usage: Usage,
    enumerants: HashSet<(&'a str, u32)>,
}

impl Usage {
    /// If none of the module's ops has more to show, this reads no instruction.
    pub fn of(module: &Module, schema: &Schema, reader: &Table) -> Result<Self> {
        let walk = |op: StoredOp<'_>| {
            let name = op.name.filter(|_| !op.raw)?;
            let known = |table| Some((Table::by_stable_name(table, name)?, table));
            known(schema.latest()).or_else(|| known(reader)).and_then(Walk::new)
        };
        let walks: Vec<_> = module.ops().map(|(op, _)| walk(op)).collect();
        let blocks = if walks.iter().any(Option::is_some) { module.blocks()? } else { Vec::new() };
        let mut walker = Walker::default();
        for block in blocks {
            for row in 0..block.len() {
                if let Some(walk) = &walks[block.op(row)] {
                    walker.instruction(walk, block.operands(row));
                }
            }
        }
        let enumerants = walker.enumerants.into_iter().map(|(kind, value)| (kind.into(), value));
        Ok(Self { enumerants: enumerants.collect(), ..walker.usage })
    }
}

impl<'a> Walk<'a> {
    fn new((op, table): (&'a OpDef, &'a Table)) -> Option<Self> {
        let (opcode, all) = (op.id()?, op.operands());
        let hidden = all.len() - plan::split_result(op).2.len();
        let steps = all[hidden..].iter().map(|operand| plan::step(operand, table));
        let has_optional = all.iter().any(|operand| operand.quantifier() == Quantifier::Optional);
        let has_values =
            || steps.clone().any(|step| matches!(step.0, Kind::Enum(_) | Kind::NestedOp));
        (has_optional || opcode == OP_EXTENSION || has_values()).then(|| Self {
            opcode,
            table,
            hidden,
            steps: steps.collect(),
            has_optional,
        })
    }
}

// `None` means that no more can be told of the instruction.
impl<'a> Walker<'a> {
    fn instruction(&mut self, walk: &Walk<'a>, mut operands: Operands<'_>) {
        if walk.opcode == OP_EXTENSION {
            let name = operands.next().and_then(Operand::bytes);
            return self.usage.extensions.extend(name.map(|it| String::from_utf8_lossy(it).into()));
        }
        let mut used = walk.hidden;
        for &step in &walk.steps {
            used += usize::from(operands.len() > 0);
            if self.step(step, &mut operands, walk.table, 0).is_none() {
                break;
            }
        }
        if walk.has_optional {
            let most = self.usage.operand_counts.entry(walk.opcode).or_default();
            *most = used.max(*most);
        }
    }

    fn step(
        &mut self,
        (kind, repeats): (Kind<'a>, bool),
        operands: &mut Operands<'_>,
        table: &'a Table,
        depth: u32,
    ) -> Option<()> {
        loop {
            let operand = operands.next()?;
            match kind {
                Kind::Id | Kind::Word => {}
                Kind::String => drop(operand.bytes()?),
                Kind::Enum(kind) if depth <= MAX_DEPTH => {
                    self.enumerant(kind, operand.literal()? as u32, operands, table, depth)?;
                }
                Kind::NestedOp => {
                    self.usage.nested_ops.insert(operand.literal()? as u32);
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
        operands: &mut Operands<'_>,
        table: &'a Table,
        depth: u32,
    ) -> Option<()> {
        let mask = if kind.is_bits() { word } else { 0 };
        let bits = (0..u32::BITS - mask.leading_zeros())
            .map(|bit| mask & 1 << bit)
            .filter(|&bit| bit != 0);
        let values = bits.chain((!kind.is_bits()).then_some(word));
        self.enumerants.extend(values.clone().map(|value| (kind.kind(), value)));
        for value in values {
            for parameter in kind.enumerant(value)?.parameters() {
                self.step(plan::step(parameter, table), operands, table, depth + 1)?;
            }
        }
        Some(())
    }
}
