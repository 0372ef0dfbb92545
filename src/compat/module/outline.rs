//! A module cut into units: its top-level instructions, each with its descendants and with the
//! instructions that annotate those.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::module::{InstId, Operand, StoredOp, Symbol, SymbolKind, View};
use irmod_core::comparison::{Node, Role};

/// In place of a line, for an instruction that is ignored.
pub(super) const NO_LINE: u32 = u32::MAX;

pub(super) struct Outline<'a> {
    pub view: &'a View<()>,
    /// Unit after unit, each in preorder, with annotations as their targets' first children.
    pub lines: Vec<Line>,
    pub units: Vec<Unit<'a>>,
    /// The lines of the units' heads and of the annotations, in the module's own order.
    pub top_level: Vec<u32>,
    /// By [`InstId`].
    pub line_of: Vec<u32>,
    /// The symbols that count, by their targets.
    pub symbols: HashMap<InstId, Vec<Symbol<'a>>>,
    /// The native IDs whose numbers count.
    pub pinned_ids: BTreeSet<u64>,
    /// By index in the module's op list, as is `roles`.
    pub ops: Vec<StoredOp<'a>>,
    pub roles: Vec<Role>,
    pub ignore_debug: bool,
}

/// One instruction. There are millions, so it holds only what the module cannot say at once.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The instruction's position in the module.
    pub position: u32,
    /// A hash of all but its references, its location and its column.
    pub shape: u32,
    pub unit: u32,
    /// The line after its last descendant.
    pub end: u32,
    pub depth: u16,
    pub is_annotation: bool,
    pub has_symbols: bool,
}

pub(super) struct Unit<'a> {
    pub lines: Range<u32>,
    /// A name for people.
    pub name: Option<&'a [u8]>,
    /// The other units are its children.
    pub is_container: bool,
    /// Only ignored debug information uses it, so the other module need not have it.
    pub is_optional: bool,
}

/// What makes two ops the same. A name outlives its number.
pub(super) fn identity(mut op: StoredOp<'_>) -> StoredOp<'_> {
    if op.name.is_some() {
        op.id = None;
    }
    op
}

pub(super) fn hasher() -> impl Hasher {
    FixedState::default().build_hasher()
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The type, and then each operand that is a reference.
pub(super) fn references(inst: Node<'_>) -> impl Iterator<Item = InstId> {
    inst.ty().into_iter().chain(inst.operands().filter_map(Operand::target))
}

impl<'a> Outline<'a> {
    #[inline]
    pub fn inst(&self, line: &Line) -> Node<'a> {
        self.view.checked_inst(line.position)
    }

    /// What a line's instruction refers to.
    #[inline]
    pub fn references(&self, line: &Line) -> impl Iterator<Item = InstId> + use<'a> {
        references(self.inst(line))
    }

    /// The line of an instruction, unless it is ignored.
    #[inline]
    pub fn line_of(&self, id: InstId) -> Option<usize> {
        let line = self.line_of[id.index()];
        (line != NO_LINE).then_some(line as usize)
    }

    /// An instruction's unit, and its offset in that.
    #[inline]
    pub fn place(&self, id: InstId) -> Option<(usize, usize)> {
        let line = self.line_of(id)?;
        let unit = self.lines[line].unit as usize;
        Some((unit, line - self.units[unit].lines.start as usize))
    }

    pub fn lines_of(&self, unit: usize) -> &[Line] {
        let Range { start, end } = self.units[unit].lines;
        &self.lines[start as usize..end as usize]
    }

    /// The first line of a unit.
    pub fn head(&self, unit: usize) -> &Line {
        &self.lines_of(unit)[0]
    }

    /// The unit that each reference in this one leads to.
    pub fn units_used_by(&self, unit: usize) -> impl Iterator<Item = usize> {
        let references = self.lines_of(unit).iter().flat_map(|line| self.references(line));
        references.filter_map(|id| self.place(id)).map(|(unit, _)| unit)
    }

    /// The lines of a line's annotations and children.
    pub fn children(&self, line: usize) -> impl Iterator<Item = usize> {
        let end = self.lines[line].end as usize;
        let first = (line + 1 < end).then_some(line + 1);
        std::iter::successors(first, move |&child| {
            let sibling = self.lines[child].end as usize;
            (sibling < end).then_some(sibling)
        })
    }

    /// The instructions that annotate one.
    pub fn annotations(&self, id: InstId) -> impl Iterator<Item = Node<'a>> {
        let children = self.line_of(id).into_iter().flat_map(|line| self.children(line));
        let lines = children.map(|line| &self.lines[line]);
        lines.take_while(|line| line.is_annotation).map(|line| self.inst(line))
    }

    pub fn op(&self, line: &Line) -> StoredOp<'a> {
        self.ops[self.inst(line).op_index()]
    }

    pub fn role(&self, line: &Line) -> Role {
        self.roles[self.inst(line).op_index()]
    }

    pub fn location(&self, line: &Line) -> Option<u32> {
        if self.ignore_debug { None } else { self.inst(line).location() }
    }

    pub fn column(&self, line: &Line) -> Option<u32> {
        if self.ignore_debug { None } else { self.inst(line).source_column() }
    }

    /// A line's native ID, if its number counts.
    #[inline]
    pub fn pinned_id(&self, line: &Line) -> Option<u32> {
        if self.pinned_ids.is_empty() {
            return None;
        }
        let id = self.inst(line).native_id()?.get();
        self.pinned_ids.contains(&id.into()).then_some(id)
    }

    #[inline]
    pub fn symbols(&self, line: &Line) -> &[Symbol<'a>] {
        if line.has_symbols { &self.symbols[&self.inst(line).id()] } else { &[] }
    }

    /// The kinds and names of a line's symbols.
    pub fn symbol_names(&self, line: &Line) -> impl Iterator<Item = (SymbolKind, &'a [u8])> {
        self.symbols(line).iter().map(|symbol| (symbol.kind, symbol.name))
    }

    /// Every symbol that counts, with its line, in the order of the lines.
    pub fn all_symbols(&self) -> impl Iterator<Item = (Symbol<'a>, usize)> {
        let lines = self.lines.iter().enumerate();
        lines.flat_map(|(at, line)| self.symbols(line).iter().map(move |&symbol| (symbol, at)))
    }

    /// Whether a unit is more than one instruction with its annotations.
    pub fn has_body(&self, unit: usize) -> bool {
        self.lines_of(unit)[1..].iter().any(|line| !line.is_annotation)
    }

    /// Whether two lines have the same op, type and operands. `same_target` judges references.
    #[inline]
    pub fn same_operation(
        [old, new]: [&Self; 2],
        [old_line, new_line]: [&Line; 2],
        mut same_target: impl FnMut(InstId, InstId) -> bool,
    ) -> bool {
        let mut same = |a: Operand<'_>, b: Operand<'_>| match (a, b) {
            (Operand::Ref(a), Operand::Ref(b)) => same_target(a, b),
            _ => a == b,
        };
        let a = old.inst(old_line);
        let b = new.inst(new_line);
        old.ops[a.op_index()] == new.ops[b.op_index()]
            && a.operands().len() == b.operands().len()
            && same(a.ty().into(), b.ty().into())
            && a.operands().zip(b.operands()).all(|(a, b)| same(a, b))
    }

    /// Like [`same_operation`](Self::same_operation), with all else that a line shows.
    #[inline]
    pub fn same_line(
        [old, new]: [&Self; 2],
        [a, b]: [&Line; 2],
        same_target: impl FnMut(InstId, InstId) -> bool,
    ) -> bool {
        a.shape == b.shape
            && a.depth == b.depth
            && a.is_annotation == b.is_annotation
            && old.pinned_id(a) == new.pinned_id(b)
            && old.location(a) == new.location(b)
            && old.column(a) == new.column(b)
            && old.symbol_names(a).eq(new.symbol_names(b))
            && Self::same_operation([old, new], [a, b], same_target)
    }
}
