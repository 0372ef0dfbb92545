//! A module cut into units: its top-level instructions, each with its descendants and with the
//! instructions that annotate those.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::debug::{self, Fate};
use crate::dialects::comparison::{Dialect, Node, Role};
use crate::error::Result;
use crate::module::{InstId, Operand, StoredOp, Symbol, SymbolKind, View};
use crate::schema::Table;

const ABSENT: u32 = u32::MAX;

pub(super) struct Outline<'a> {
    /// Unit after unit, each in preorder, with annotations as their targets' first children.
    pub lines: Vec<Line<'a>>,
    pub units: Vec<Unit<'a>>,
    /// The lines of the units' heads and of the annotations, in the module's own order.
    pub top_level: Vec<u32>,
    /// By [`InstId`].
    line_of: Vec<u32>,
    /// Those that count.
    symbols: HashMap<InstId, Vec<Symbol<'a>>>,
    ops: Vec<StoredOp<'a>>,
    roles: Vec<Role>,
    ignore_debug: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub inst: Node<'a>,
    /// A hash of all but its references and its location.
    pub shape: u64,
    pub unit: u32,
    /// The line after its last descendant.
    pub end: u32,
    /// Its native ID, if the number counts, or else 0.
    pub pinned_id: u32,
    pub depth: u16,
    pub is_annotation: bool,
    has_symbols: bool,
}

pub(super) struct Unit<'a> {
    pub lines: Range<usize>,
    /// A name for people.
    pub name: Option<&'a [u8]>,
    /// The other units are its children.
    pub is_container: bool,
    /// Only ignored debug information uses it, so the other module need not have it.
    pub is_optional: bool,
}

struct Cutter<'a, 'c> {
    outline: Outline<'a>,
    fates: &'c [Fate],
    notes: HashMap<InstId, Vec<Node<'a>>>,
    pinned_ids: foldhash::HashSet<u64>,
    op_hashes: Vec<u64>,
}

/// What makes two ops the same. A name outlives its number.
pub(super) fn identity(op: StoredOp<'_>) -> StoredOp<'_> {
    StoredOp { id: op.id.filter(|_| op.name.is_none()), ..op }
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
    /// The module's structure must have been checked.
    pub fn new(
        view: &'a View<()>,
        dialect: &dyn Dialect,
        table: Option<&Table>,
        ignore_debug: bool,
    ) -> Result<Self> {
        let ops: Vec<_> = view.module().ops().map(|(op, _)| op).collect();
        let role = |&op: &StoredOp<'_>| {
            dialect.role(op, op.name.and_then(|name| table?.by_stable_name(name)))
        };
        let roles: Vec<_> = ops.iter().map(role).collect();
        let all_symbols = view.module().symbols()?;
        let mut symbols = HashMap::<_, Vec<_>>::default();
        for &symbol in all_symbols.iter().filter(|it| !ignore_debug || it.kind != SymbolKind::Local)
        {
            symbols.entry(symbol.target).or_default().push(symbol);
        }
        let insts: Vec<_> = view.instructions()?.collect();
        let fates = match ignore_debug {
            true => debug::fates(&insts, &roles, dialect, symbols.keys().copied()),
            false => vec![Fate::Kept; insts.len()],
        };
        let ops: Vec<_> = ops.into_iter().map(identity).collect();
        let op_hashes = ops.iter().map(hash).collect();
        let (lines, line_of) = (Vec::with_capacity(insts.len()), vec![ABSENT; insts.len()]);
        let (units, top_level) = Default::default();
        let outline = Self { lines, units, top_level, line_of, symbols, ops, roles, ignore_debug };
        let (notes, pinned_ids) = (HashMap::default(), dialect.pinned_ids(view)?);
        let mut cutter = Cutter { outline, fates: &fates, notes, pinned_ids, op_hashes };

        let has_symbol = |inst: Node<'_>| cutter.outline.symbols.contains_key(&inst.id());
        let container = insts.first().copied().filter(|&root| {
            let is_module =
                view.module().header().dialect == "slang" || root.children().any(has_symbol);
            root.end() as usize == insts.len() && !has_symbol(root) && is_module
        });
        let top_level: Vec<_> = container.map_or(view.roots()?, Node::children).collect();
        cutter.cut(container, &top_level, &insts);

        let mut outline = cutter.outline;
        let hints = top_level.iter().filter_map(|&inst| dialect.name(inst));
        hints.for_each(|(target, name)| outline.offer_name(target, name, true));
        let (local, public): (Vec<&Symbol<'_>>, _) =
            all_symbols.iter().partition(|it| it.kind == SymbolKind::Local);
        for (symbols, only_head) in
            [(&local, true), (&local, false), (&public, true), (&public, false)]
        {
            symbols
                .iter()
                .for_each(|symbol| outline.offer_name(symbol.target, symbol.name, only_head));
        }
        Ok(outline)
    }

    fn offer_name(&mut self, target: InstId, name: &'a [u8], only_head: bool) {
        if let Some((unit, offset)) = self.place(target)
            && (offset == 0 || !only_head)
            && !name.is_empty()
        {
            self.units[unit].name.get_or_insert(name);
        }
    }

    /// The line of an instruction, unless it is ignored.
    #[inline]
    pub fn line_of(&self, id: InstId) -> Option<usize> {
        Some(self.line_of[id.index()]).filter(|&line| line != ABSENT).map(|line| line as usize)
    }

    /// An instruction's unit, and its offset in that.
    #[inline]
    pub fn place(&self, id: InstId) -> Option<(usize, usize)> {
        let line = self.line_of(id)?;
        let unit = self.lines[line].unit as usize;
        Some((unit, line - self.units[unit].lines.start))
    }

    pub fn lines_of(&self, unit: usize) -> &[Line<'a>] {
        &self.lines[self.units[unit].lines.clone()]
    }

    /// The lines of a line's annotations and children.
    pub fn children(&self, line: usize) -> impl Iterator<Item = usize> {
        let within =
            move |next: usize| Some(next).filter(|&next| next < self.lines[line].end as usize);
        std::iter::successors(within(line + 1), move |&child| {
            within(self.lines[child].end as usize)
        })
    }

    pub fn op(&self, line: &Line<'_>) -> StoredOp<'a> {
        self.ops[line.inst.op_index()]
    }

    pub fn role(&self, line: &Line<'_>) -> Role {
        self.roles[line.inst.op_index()]
    }

    pub fn location(&self, line: &Line<'_>) -> Option<u32> {
        line.inst.location().filter(|_| !self.ignore_debug)
    }

    #[inline]
    pub fn symbols(&self, line: &Line<'_>) -> &[Symbol<'a>] {
        if line.has_symbols { &self.symbols[&line.inst.id()] } else { &[] }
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

    /// Whether two lines are the same but for their depth, their location and where their references
    /// lead. `same_target` judges those.
    #[inline]
    pub fn same_operation(
        [old, new]: [&Self; 2],
        [a, b]: [&Line<'_>; 2],
        mut same_target: impl FnMut(InstId, InstId) -> bool,
    ) -> bool {
        let mut same = |a: Operand<'_>, b: Operand<'_>| match (a, b) {
            (Operand::Ref(a), Operand::Ref(b)) => same_target(a, b),
            _ => a == b,
        };
        old.op(a) == new.op(b)
            && a.inst.operands().len() == b.inst.operands().len()
            && same(a.inst.ty().into(), b.inst.ty().into())
            && a.inst.operands().zip(b.inst.operands()).all(|(a, b)| same(a, b))
    }

    pub fn same_symbols([old, new]: [&Self; 2], [a, b]: [&Line<'_>; 2]) -> bool {
        let (a, b) = (old.symbols(a), new.symbols(b));
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a.kind, a.name) == (b.kind, b.name))
    }

    /// Like [`same_operation`](Self::same_operation), with all else that a line shows.
    #[inline]
    pub fn same_line(
        sides @ [old, new]: [&Self; 2],
        lines @ [a, b]: [&Line<'_>; 2],
        same_target: impl FnMut(InstId, InstId) -> bool,
    ) -> bool {
        (a.shape, a.depth, a.pinned_id, a.is_annotation)
            == (b.shape, b.depth, b.pinned_id, b.is_annotation)
            && old.location(a) == new.location(b)
            && Self::same_symbols(sides, lines)
            && Self::same_operation(sides, lines, same_target)
    }
}

impl<'a> Cutter<'a, '_> {
    fn cut(&mut self, container: Option<Node<'a>>, top_level: &[Node<'a>], insts: &[Node<'a>]) {
        let target = |inst: Node<'a>| {
            let operand = self.outline.roles[inst.op_index()].annotates?;
            inst.operand(operand.into())?.target().filter(|_| inst.descendants().len() == 0)
        };
        let is_kept = |id: InstId| self.fates[id.index()] == Fate::Kept;
        let (mut heads, mut notes) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for &inst in top_level.iter().filter(|inst| self.fates[inst.id().index()] != Fate::Debug) {
            match target(inst).filter(|&id| target(insts[id.index()]).is_none() && is_kept(id)) {
                Some(target) => notes.entry(target).or_default().push(inst),
                None => heads.push(inst),
            }
        }
        self.notes = notes;
        for head in container.into_iter().chain(heads) {
            let is_container = container.is_some_and(|it| it.id() == head.id());
            let start = self.outline.lines.len();
            let is_optional = self.fates[head.id().index()] == Fate::Incidental;
            self.push(head, 0, !is_container, false);
            let lines = start..self.outline.lines.len();
            self.outline.units.push(Unit { lines, name: None, is_container, is_optional });
        }
        let line = |inst: &Node<'_>| Some(self.outline.line_of(inst.id())? as u32);
        self.outline.top_level = top_level.iter().filter_map(line).collect();
    }

    fn push(&mut self, inst: Node<'a>, depth: u16, with_children: bool, is_annotation: bool) {
        let outline = &mut self.outline;
        let is_pinned =
            |id: &u32| !self.pinned_ids.is_empty() && self.pinned_ids.contains(&(*id).into());
        let pinned_id = inst.native_id().map(u32::from).filter(is_pinned).unwrap_or(0);
        let symbols = outline.symbols.get(&inst.id()).map_or(&[][..], Vec::as_slice);
        let mut shape = hasher();
        (self.op_hashes[inst.op_index()], depth, inst.ty().is_some()).hash(&mut shape);
        for operand in inst.operands() {
            if operand.target().is_some() { Operand::Null } else { operand }.hash(&mut shape);
        }
        symbols.iter().for_each(|symbol| (symbol.kind, symbol.name).hash(&mut shape));

        let (at, unit) = (outline.lines.len(), outline.units.len() as u32);
        let (shape, has_symbols) = (shape.finish(), !symbols.is_empty());
        outline.line_of[inst.id().index()] = at as u32;
        outline.lines.push(Line {
            inst,
            shape,
            unit,
            end: 0,
            pinned_id,
            depth,
            is_annotation,
            has_symbols,
        });
        if !self.notes.is_empty() {
            for note in self.notes.remove(&inst.id()).unwrap_or_default() {
                self.push(note, depth + 1, false, true);
            }
        }
        for child in inst.children().take_while(|_| with_children) {
            if self.fates[child.id().index()] == Fate::Kept {
                self.push(child, depth + 1, true, false);
            }
        }
        self.outline.lines[at].end = self.outline.lines.len() as u32;
    }
}
