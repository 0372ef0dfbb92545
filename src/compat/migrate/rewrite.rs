//! Applying a declared rewrite to one instruction's operands, in either direction.

use crate::module::Operand;
use crate::schema::model::{Constant, Source};
use crate::schema::{OperandDef, Quantifier};

/// How the operands of an old op and a new one correspond.
#[derive(Clone, Copy)]
pub(super) struct Mapping<'s> {
    pub old: &'s [OperandDef],
    pub new: &'s [OperandDef],
    /// By new operand.
    pub sources: &'s [Source],
}

impl<'s> Mapping<'s> {
    /// The new operands, unless the old ones do not fit their op.
    pub fn up<'a>(self, operands: &[Operand<'a>]) -> Option<Vec<Operand<'a>>>
    where
        's: 'a,
    {
        let old = split(self.old, operands)?;
        let value = |source: &'s Source| match source.operand.map(|index| old[index]) {
            Some(values @ [_, ..]) => values.to_vec(),
            _ => source.default.iter().map(operand).collect(),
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
            place.map_or(Vec::new(), |place| new[place].to_vec())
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

    /// Whether every instruction can go down, because the operands have only changed places.
    pub fn is_permutation(self) -> bool {
        let only_moved = |(source, new): (&Source, &OperandDef)| {
            source.operand.is_some_and(|index| self.old[index].quantifier() == new.quantifier())
        };
        self.old.len() == self.new.len()
            && self.is_reversible()
            && self.sources.iter().zip(self.new).all(only_moved)
    }
}

fn operand(constant: &Constant) -> Operand<'_> {
    match constant {
        Constant::Literal(bits) => Operand::Literal(*bits),
        Constant::Text(text) => text.as_str().into(),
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
    values: impl Iterator<Item = Vec<Operand<'a>>>,
) -> Option<Vec<Operand<'a>>> {
    let (mut operands, mut len) = (Vec::new(), 0);
    for (operand, values) in listed.iter().zip(values) {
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
