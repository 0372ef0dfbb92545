//! Applying a declared rewrite to one instruction's operands, in either direction.

use super::hook::Direction;
use crate::module::Operand;
use crate::schema::model::{Constant, OperandSource};
use crate::schema::{OpDef, OperandDef, Quantifier, Schema};

/// How the operands of an old op and a new one correspond.
#[derive(Clone, Copy)]
pub(super) struct Mapping<'s> {
    pub old: &'s [OperandDef],
    pub new: &'s [OperandDef],
    /// By new operand.
    pub sources: &'s [OperandSource],
}

impl<'s> Mapping<'s> {
    /// The new operands, unless the old ones do not fit their op.
    pub fn up<'a>(self, operands: &[Operand<'a>]) -> Option<Vec<Operand<'a>>>
    where
        's: 'a,
    {
        let old = split(self.old, operands)?;
        let value = |source: &'s OperandSource| match source.operand.map(|index| old[index]) {
            Some(values @ [_, ..]) => renumber(source, values, Direction::Up),
            _ => Some(source.default.iter().map(operand).collect()),
        };
        join(self.new, self.sources.iter().map(value))
    }

    /// The old operands, if migrating them upward would give these again.
    pub fn down<'a>(self, operands: &[Operand<'a>]) -> Option<Vec<Operand<'a>>>
    where
        's: 'a,
    {
        let new = split(self.new, operands)?;
        let value = |index| {
            let place = self.sources.iter().position(|source| source.operand == Some(index));
            place.map_or(Some(Vec::new()), |at| {
                renumber(&self.sources[at], new[at], Direction::Down)
            })
        };
        let old = join(self.old, (0..self.old.len()).map(value))?;
        (split(self.new, &self.up(&old)?)? == new).then_some(old)
    }

    /// Whether any instruction can go down: none can if a required operand was dropped.
    pub fn is_reversible(self) -> bool {
        let is_kept = |index| self.sources.iter().any(|source| source.operand == Some(index));
        let mut old = self.old.iter().enumerate();
        old.all(|(index, operand)| operand.quantifier() != Quantifier::One || is_kept(index))
    }

    /// Whether named values change their numbers, which leaves out those that one side lacks.
    pub fn renumbers(self) -> bool {
        self.sources.iter().any(|source| source.renumbering.is_some())
    }

    /// Whether every instruction can go down, because the operands have only changed places.
    pub fn is_permutation(self) -> bool {
        let only_moved = |(source, new): (&OperandSource, &OperandDef)| {
            let old = source.operand.map(|index| &self.old[index]);
            old.is_some_and(|old| old.quantifier() == new.quantifier() && old.kind() == new.kind())
        };
        self.old.len() == self.new.len()
            && !self.renumbers()
            && self.is_reversible()
            && self.sources.iter().zip(self.new).all(only_moved)
    }
}

/// Each operand that a declared rewrite carries over: its op and position before, and after.
pub(super) fn carried_operands(schema: &Schema) -> Vec<[(&OpDef, usize); 2]> {
    let history = schema.history();
    let mut pairs = Vec::new();
    for migration in &history.migrations {
        let Some(next) = history.successor(migration.release) else { continue };
        let [old, new] = [migration.release, next].map(|index| schema.table_at(index));
        for (name, rewrite) in &migration.rules {
            let Some(rewrite) = rewrite else { continue };
            let before = old.by_stable_name(name).expect("the parser found the op");
            let after = new.by_stable_name(&rewrite.to).expect("the parser found the op");
            for (position, source) in rewrite.sources.iter().enumerate() {
                pairs.extend(source.operand.map(|index| [(before, index), (after, position)]));
            }
        }
    }
    pairs
}

fn renumber<'a>(
    source: &OperandSource,
    values: &[Operand<'a>],
    direction: Direction,
) -> Option<Vec<Operand<'a>>> {
    let Some(renumbering) = &source.renumbering else { return Some(values.to_vec()) };
    let (from, to) = if direction == Direction::Up { (0, 1) } else { (1, 0) };
    let translate = |value: u64| {
        let pair = renumbering.pairs.iter().find(|pair| u64::from(pair[from]) == value)?;
        Some(u64::from(pair[to]))
    };
    let renumber = |operand: &Operand<'_>| {
        let value = operand.literal()?;
        let mut bits = (0..64).map(|bit| value & 1 << bit).filter(|&bit| bit != 0);
        match renumbering.is_bits {
            true => bits.try_fold(0, |all, bit| Some(all | translate(bit)?)),
            false => translate(value),
        }
    };
    values.iter().map(|operand| renumber(operand).map(Operand::Literal)).collect()
}

fn operand(constant: &Constant) -> Operand<'_> {
    match constant {
        Constant::Literal(bits) => Operand::Literal(*bits),
        Constant::Bytes(bytes) => Operand::Bytes(bytes),
    }
}

/// The values of each listed operand. Null stands for an optional one that is left out.
fn split<'o, 'a>(
    listed: &[OperandDef],
    mut rest: &'o [Operand<'a>],
) -> Option<Vec<&'o [Operand<'a>]>> {
    let mut take = |operand: &OperandDef| match operand.quantifier() {
        Quantifier::One => rest.split_off(..1),
        Quantifier::Optional => {
            rest.split_off(..1).filter(|it| *it != [Operand::Null]).or(Some(&[]))
        }
        Quantifier::Variadic => Some(std::mem::take(&mut rest)),
    };
    let values = listed.iter().map(&mut take).collect::<Option<_>>()?;
    rest.is_empty().then_some(values)
}

fn join<'a>(
    listed: &[OperandDef],
    values: impl Iterator<Item = Option<Vec<Operand<'a>>>>,
) -> Option<Vec<Operand<'a>>> {
    let (mut operands, mut len) = (Vec::new(), 0);
    for (operand, values) in listed.iter().zip(values) {
        let values = values?;
        match (operand.quantifier(), values.len()) {
            (Quantifier::Optional, 0) => operands.push(Operand::Null),
            (Quantifier::Variadic, 0) => {}
            (Quantifier::Variadic, _) | (_, 1) => {
                operands.extend(values);
                len = operands.len();
            }
            _ => return None,
        }
    }
    operands.truncate(len);
    Some(operands)
}
