//! Whether instructions written for one signature can be read under another.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashSet;

use super::op::Traits;
use super::operand::{OperandDef, Quantifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Only the spelling differs, if anything.
    Same,
    /// Every old instruction reads as it did, and new ones are possible.
    Wider,
    /// Some old instruction is refused or misread.
    Broken,
}

impl Fit {
    /// `is_one_op` says whether an old kind and a new one are two names of one op.
    pub fn of(old: &Traits, new: &Traits, is_one_op: impl Fn(&str, &str) -> bool) -> Self {
        let sets = OnceCell::new();
        let kinds = |before: &String, after: &String| {
            if before == after || is_one_op(before, after) {
                return Self::Same;
            }
            let [old, new] = sets.get_or_init(|| [old, new].map(overload_sets));
            let (had, has, kept) = (types(before, old), types(after, new), types(before, new));
            // The loss of an overload is judged elsewhere.
            let went_with_overloads =
                || has.is_subset(&had) && had.difference(&has).all(|it| !kept.contains(it));
            if had.is_subset(&has) || went_with_overloads() { Self::Same } else { Self::Broken }
        };
        let result = match (&old.result, &new.result) {
            (Some(before), Some(after)) => kinds(before, after),
            (None, None) => Self::Same,
            _ => Self::Broken,
        };
        result.max(Self::of_lists(&old.operands, &new.operands, kinds))
    }

    pub fn of_parameters(old: &[OperandDef], new: &[OperandDef]) -> Self {
        Self::of_lists(old, new, |old, new| if old == new { Self::Same } else { Self::Broken })
    }

    fn of_lists(
        old: &[OperandDef],
        new: &[OperandDef],
        kinds: impl Fn(&String, &String) -> Self,
    ) -> Self {
        if old == new {
            return Self::Same;
        }
        let Some(appended) = new.get(old.len()..) else { return Self::Broken };
        if appended.iter().any(|it| it.quantifier() == Quantifier::One) || reordered(old, new) {
            return Self::Broken;
        }
        let fits = old.iter().zip(new).enumerate().map(|(position, (before, after))| {
            let count = if before.quantifier() == after.quantifier() {
                Self::Same
            } else if before.quantifier() > after.quantifier() {
                Self::Broken
            } else if after.quantifier() == Quantifier::Variadic && position + 1 < old.len() {
                // It would swallow the operands after it.
                Self::Broken
            } else {
                Self::Wider
            };
            count.max(kinds(&before.kind, &after.kind))
        });
        fits.fold(if appended.is_empty() { Self::Same } else { Self::Wider }, Self::max)
    }
}

/// Which of an op's overloaded types a kind is: they are `T`, or `T0`, `T1` and so on.
pub fn overload_position(kind: &str) -> Option<usize> {
    kind.strip_prefix('T').and_then(|n| n.parse().ok().or(n.is_empty().then_some(0)))
}

/// The types that a kind stands for.
fn types<'a>(kind: &'a str, overloads: &'a [HashSet<&'a str>]) -> Cow<'a, HashSet<&'a str>> {
    let overloads = overload_position(kind).and_then(|position| overloads.get(position));
    overloads.map_or_else(|| Cow::Owned(HashSet::from_iter([kind])), Cow::Borrowed)
}

fn overload_sets(op: &Traits) -> Vec<HashSet<&str>> {
    op.overloads.iter().map(|types| types.iter().map(String::as_str).collect()).collect()
}

/// Whether a name left its position for another, as when `lhs` and `rhs` swap.
fn reordered(old: &[OperandDef], new: &[OperandDef]) -> bool {
    let names: HashSet<&str> = new.iter().map(OperandDef::name).collect();
    old.iter().zip(new).any(|(old, new)| {
        old.name() != new.name() && !old.name().is_empty() && names.contains(old.name())
    })
}
