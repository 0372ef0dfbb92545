//! Whether instructions written for one signature can be read under another.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashSet;

use super::kind::{Kind, split_arguments};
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
    /// `of_names` gives the fit of an old kind and a new one that are spelled differently.
    pub fn of(old: &Traits, new: &Traits, of_names: impl Fn(&str, &str) -> Self) -> Self {
        let sets = OnceCell::new();
        let kinds = |before: &str, after: &str| {
            let fit = if before == after { Self::Same } else { of_names(before, after) };
            if fit != Self::Broken {
                return fit;
            }
            let [old, new] = sets.get_or_init(|| [old, new].map(overload_sets));
            let (had, has, kept) = (types(before, old), types(after, new), types(before, new));
            // The loss of an overload is judged elsewhere.
            let went_with_overloads =
                || has.is_subset(&had) && had.difference(&has).all(|it| !kept.contains(it));
            if had.is_subset(&has) || went_with_overloads() { Self::Same } else { Self::Broken }
        };
        let result = match (&old.result, &new.result) {
            // The users of a result would not expect a wider one.
            (Some(before), Some(after)) if kinds(before, after) == Self::Same => Self::Same,
            (None, None) => Self::Same,
            _ => Self::Broken,
        };
        result.max(Self::of_lists(&old.operands, &new.operands, kinds))
    }

    pub fn of_parameters(old: &[OperandDef], new: &[OperandDef]) -> Self {
        Self::of_lists(old, new, |old, new| if old == new { Self::Same } else { Self::Broken })
    }

    /// The fit of two kinds whose spellings differ.
    pub fn of_kinds(old: Kind<'_>, new: Kind<'_>) -> Self {
        use Kind::*;
        match (old, new) {
            (Ref | Label, Ref | Label) | (Float64, Float64) => Self::Same,
            (Integer(before), Integer(after)) if before == after => Self::Same,
            (Integer(before), Integer(after)) if after.includes(before) => Self::Wider,
            (List(_), List(_)) if old.packed_item().is_some() != new.packed_item().is_some() => {
                Self::Broken
            }
            (List(before), List(after)) | (Option(before), Option(after)) => {
                Self::of_spellings(before, after)
            }
            (Newtype { name, inner }, Newtype { name: new_name, inner: new_inner })
                if name == new_name =>
            {
                Self::of_spellings(inner, new_inner)
            }
            (Generic { name, arguments }, Generic { name: new_name, arguments: new_arguments })
                if name == new_name =>
            {
                Self::of_arguments(arguments, new_arguments)
            }
            _ => Self::Broken,
        }
    }

    /// The fit of two kinds as signatures spell them.
    pub fn of_spellings(old: &str, new: &str) -> Self {
        if old == new { Self::Same } else { Self::of_kinds(Kind::parse(old), Kind::parse(new)) }
    }

    fn of_arguments(old: &str, new: &str) -> Self {
        if split_arguments(old).count() != split_arguments(new).count() {
            return Self::Broken;
        }
        let pairs = split_arguments(old).zip(split_arguments(new));
        pairs.map(|(old, new)| Self::of_spellings(old, new)).fold(Self::Same, Self::max)
    }

    /// `kinds` gives the fit of an old operand's kind and a new one's.
    pub fn of_lists(
        old: &[OperandDef],
        new: &[OperandDef],
        kinds: impl Fn(&str, &str) -> Self,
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
