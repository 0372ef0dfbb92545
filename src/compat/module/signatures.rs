//! Whether exports and entry points have kept their types, down to the last field.

use foldhash::HashMap;

use super::debug::{self, Fate};
use super::outline::{Line, Outline};
use super::side::Side::{self, New, Old};
use crate::module::{InstId, Operand, Symbol, SymbolKind};
use irmod_core::comparison::{Comparison, Signature, TypePart};

/// Past this, types are taken to differ.
const PAIRS_PER_LINE: usize = 4;

/// Compares types that may share parts and contain themselves. Each pair of instructions is looked
/// at once, and taken as equal until something that it reaches is not.
pub(super) struct Signatures<'o, 'a> {
    sides: [&'o Outline<'a>; 2],
    /// By side and instruction. Debug information is no part of a type.
    fates: [Vec<Fate>; 2],
    comparison: &'o dyn Comparison,
    index_of: HashMap<[usize; 2], usize>,
    pairs: Vec<Pair>,
    /// How many of `pairs` have been looked at.
    done: usize,
}

struct Pair {
    lines: [usize; 2],
    differs: bool,
    /// The pairs that reach this one.
    users: Vec<usize>,
}

impl<'o, 'a> Signatures<'o, 'a> {
    pub fn new(sides: [&'o Outline<'a>; 2], comparison: &'o dyn Comparison) -> Self {
        let fates = sides.map(|outline| debug::fates(outline, comparison));
        Self { sides, fates, comparison, index_of: HashMap::default(), pairs: Vec::new(), done: 0 }
    }

    /// Whether the new symbol can be used in each way that the old one could.
    pub fn are_same(&mut self, [old, new]: [Symbol<'_>; 2]) -> bool {
        let (Some((old_op, old)), Some((new_op, new))) = (self.of(Old, old), self.of(New, new))
        else {
            return false;
        };
        let mut is_still_offered = |old| new.iter().any(|new| self.are_equal(old, new));
        old_op == new_op && old.iter().all(&mut is_still_offered)
    }

    /// The stable name of a symbol's op, and its signatures.
    fn of(&self, side: Side, symbol: Symbol<'_>) -> Option<(Option<&'a str>, Vec<Signature<'a>>)> {
        let outline = self.sides[side];
        let line = &outline.lines[outline.line_of(symbol.target)?];
        let notes = |id| outline.annotations(id).collect();
        Some((
            outline.op(line).name,
            self.comparison.signatures(outline.inst(line), symbol, &notes),
        ))
    }

    fn are_equal(&mut self, old: &Signature<'_>, new: &Signature<'_>) -> bool {
        old.len() == new.len()
            && old.iter().zip(new).all(|operands| match operands {
                (&Operand::Ref(a), &Operand::Ref(b)) => self.are_same_types(a, b),
                (a, b) => a == b,
            })
    }

    fn are_same_types(&mut self, old: InstId, new: InstId) -> bool {
        let Some(first) = self.lines(old, new).map(|lines| self.intern(lines)) else {
            return false;
        };
        while self.done < self.pairs.len() {
            let user = self.done;
            self.done += 1;
            // Types that are equal pair off about one to one, and two unequal cycles far more.
            let budget =
                PAIRS_PER_LINE * (self.sides[Old].lines.len() + self.sides[New].lines.len());
            let parts = (user < budget).then(|| self.parts(self.pairs[user].lines)).flatten();
            let mut differs = parts.is_none();
            for lines in parts.unwrap_or_default() {
                let part = self.intern(lines);
                self.pairs[part].users.push(user);
                differs |= self.pairs[part].differs;
            }
            if differs {
                self.mark_as_different(user);
            }
        }
        !self.pairs[first].differs
    }

    /// Marks a pair, and each that reaches it.
    fn mark_as_different(&mut self, pair: usize) {
        let mut pending = vec![pair];
        while let Some(pair) = pending.pop() {
            self.pairs[pair].differs = true;
            pending.append(&mut self.pairs[pair].users);
        }
    }

    fn lines(&self, old: InstId, new: InstId) -> Option<[usize; 2]> {
        Some([self.sides[Old].line_of(old)?, self.sides[New].line_of(new)?])
    }

    fn intern(&mut self, lines: [usize; 2]) -> usize {
        *self.index_of.entry(lines).or_insert_with(|| {
            self.pairs.push(Pair { lines, differs: false, users: Vec::new() });
            self.pairs.len() - 1
        })
    }

    /// What else has to be equal for these two to be. None if they differ in themselves.
    fn parts(&self, at: [usize; 2]) -> Option<Vec<[usize; 2]>> {
        let lines = Side::BOTH.map(|side| &self.sides[side].lines[at[side]]);
        let same_names = self.public_names(Old, lines[Old]).eq(self.public_names(New, lines[New]));
        let is_named = self.public_names(Old, lines[Old]).next().is_some();
        if is_named && self.comparison.type_part(self.sides[Old].inst(lines[Old])) == TypePart::Name
        {
            return same_names.then(Vec::new);
        }
        let [old, new] = Side::BOTH.map(|side| {
            let outline = self.sides[side];
            let counts = |&child: &usize| {
                let inst = outline.inst(&outline.lines[child]);
                self.fates[side][inst.id().index()] == Fate::Kept
                    && self.comparison.type_part(inst) != TypePart::Nothing
            };
            outline.children(at[side]).filter(counts).collect::<Vec<_>>()
        });
        let mut parts: Vec<_> = old.iter().zip(&new).map(|(&old, &new)| [old, new]).collect();
        // What they refer to is compared later.
        let put_off = |a, b| {
            let targets = self.lines(a, b);
            parts.extend(targets);
            targets.is_some()
        };
        let is_same = old.len() == new.len()
            && same_names
            && Outline::same_operation(self.sides, lines, put_off);
        is_same.then_some(parts)
    }

    fn public_names(
        &self,
        side: Side,
        line: &Line,
    ) -> impl Iterator<Item = (SymbolKind, &'a [u8])> {
        self.sides[side].symbol_names(line).filter(|(kind, _)| *kind != SymbolKind::Local)
    }
}
