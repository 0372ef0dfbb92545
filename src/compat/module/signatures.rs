//! Whether exports and entry points have kept their types, down to the last field.

use foldhash::HashMap;

use super::outline::Outline;
use crate::dialects::comparison::{Dialect, TypePart};
use crate::module::{InstId, Operand, Symbol};

/// Past this, types are taken to differ.
const PAIRS_PER_LINE: usize = 4;

/// Compares types that may share parts and contain themselves. Each pair of instructions is looked
/// at once, and taken as equal until something that it reaches is not.
pub(super) struct Signatures<'o, 'a> {
    /// With no debug information.
    sides: [&'o Outline<'a>; 2],
    dialect: &'o dyn Dialect,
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
    pub fn new(sides: [&'o Outline<'a>; 2], dialect: &'o dyn Dialect) -> Self {
        Self { sides, dialect, index_of: HashMap::default(), pairs: Vec::new(), done: 0 }
    }

    pub fn are_same(&mut self, symbols: [Symbol<'_>; 2]) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let outline = self.sides[side];
            let notes = |id| {
                let children =
                    outline.line_of(id).into_iter().flat_map(|line| outline.children(line));
                let notes =
                    children.map(|line| outline.lines[line]).take_while(|it| it.is_annotation);
                notes.map(|line| line.inst).collect()
            };
            let line = &outline.lines[outline.line_of(symbols[side].target)?];
            Some((
                outline.op(line).name,
                self.dialect.signature(line.inst, symbols[side].kind, &notes),
            ))
        });
        let (Some((old_op, old)), Some((new_op, new))) = (old, new) else { return false };
        (old_op, old.len()) == (new_op, new.len())
            && old.into_iter().zip(new).all(|operands| match operands {
                (Operand::Ref(a), Operand::Ref(b)) => self.are_same_types(a, b),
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
            let budget = PAIRS_PER_LINE * (self.sides[0].lines.len() + self.sides[1].lines.len());
            let parts = (user < budget).then(|| self.parts(self.pairs[user].lines)).flatten();
            let mut differs = parts.is_none();
            for lines in parts.unwrap_or_default() {
                let part = self.intern(lines);
                self.pairs[part].users.push(user);
                differs |= self.pairs[part].differs;
            }
            let mut spreading = Vec::from_iter(differs.then_some(user));
            while let Some(pair) = spreading.pop() {
                self.pairs[pair].differs = true;
                spreading.append(&mut self.pairs[pair].users);
            }
        }
        !self.pairs[first].differs
    }

    fn lines(&self, old: InstId, new: InstId) -> Option<[usize; 2]> {
        Some([self.sides[0].line_of(old)?, self.sides[1].line_of(new)?])
    }

    fn intern(&mut self, lines: [usize; 2]) -> usize {
        *self.index_of.entry(lines).or_insert_with(|| {
            self.pairs.push(Pair { lines, differs: false, users: Vec::new() });
            self.pairs.len() - 1
        })
    }

    /// What else has to be equal for these two to be. None if they differ in themselves.
    fn parts(&self, at: [usize; 2]) -> Option<Vec<[usize; 2]>> {
        let lines = [0, 1].map(|side| &self.sides[side].lines[at[side]]);
        let is_named = !self.sides[0].symbols(lines[0]).is_empty();
        if is_named && self.dialect.type_part(lines[0].inst) == TypePart::Name {
            return Outline::same_symbols(self.sides, lines).then(Vec::new);
        }
        let [old, new] = [0, 1].map(|side| {
            let outline = self.sides[side];
            let counts = |&child: &usize| {
                self.dialect.type_part(outline.lines[child].inst) != TypePart::Nothing
            };
            outline.children(at[side]).filter(counts).collect::<Vec<_>>()
        });
        let mut parts: Vec<_> = old.iter().zip(&new).map(|(&old, &new)| [old, new]).collect();
        let note = |a, b| self.lines(a, b).map(|lines| parts.push(lines)).is_some();
        let is_same = old.len() == new.len()
            && Outline::same_symbols(self.sides, lines)
            && Outline::same_operation(self.sides, lines, note);
        is_same.then_some(parts)
    }
}
