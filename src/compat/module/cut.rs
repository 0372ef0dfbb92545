//! Cutting a module into its [`Outline`].

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::debug::{self, Fate};
use super::outline::{Line, NO_LINE, Outline, Unit, hash, hasher, identity};
use super::program::Program;
use crate::error::Result;
use crate::module::{Children, InstId, Operand, Symbol, SymbolKind};
use irmod_core::comparison::{Comparison, Node};

/// The module's structure must have been checked.
pub(super) fn outline<'a>(
    program: Program<'a>,
    comparison: &dyn Comparison,
    ignore_debug: bool,
) -> Result<Outline<'a>> {
    let view = program.view;
    let module = view.module();
    let all_symbols = module.symbols()?;
    let mut symbols = HashMap::<_, Vec<_>>::default();
    for &symbol in &all_symbols {
        if symbol.kind != SymbolKind::Local || !ignore_debug {
            symbols.entry(symbol.target).or_default().push(symbol);
        }
    }
    let roles = module.ops().map(|(op, _)| program.role(op, comparison));
    let outline = Outline {
        view,
        lines: Vec::with_capacity(module.len()),
        units: Vec::new(),
        top_level: Vec::new(),
        line_of: vec![NO_LINE; module.len()],
        symbols,
        pinned_ids: comparison.pinned_ids(view)?,
        ops: module.ops().map(|(op, _)| identity(op)).collect(),
        roles: roles.collect(),
        ignore_debug,
    };

    let container = container(&outline, comparison)?;
    let top_level = container.map_or(view.roots()?, Node::children);
    let fates = match ignore_debug {
        true => debug::fates(&outline, comparison),
        false => vec![Fate::Kept; module.len()],
    };
    let op_hashes = outline.ops.iter().map(hash).collect();
    let mut cutter = Cutter { outline, fates, annotations: HashMap::default(), op_hashes };
    cutter.cut(container, top_level.clone());

    let mut outline = cutter.outline;
    for (target, name) in top_level.filter_map(|inst| comparison.name(inst)) {
        offer_name(&mut outline, target, name, Named::Head);
    }
    name_by_symbols(&mut outline, &all_symbols);
    Ok(outline)
}

/// The one root that holds the whole module, if the units are its children.
fn container<'a>(outline: &Outline<'a>, comparison: &dyn Comparison) -> Result<Option<Node<'a>>> {
    let mut roots = outline.view.roots()?;
    let (Some(root), None) = (roots.next(), roots.next()) else { return Ok(None) };
    let has_symbol = |inst: Node<'_>| outline.symbols.contains_key(&inst.id());
    let holds_units = comparison.has_module_root() || root.children().any(has_symbol);
    Ok((holds_units && !has_symbol(root)).then_some(root))
}

/// Which instruction of a unit may give the unit its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Head,
    Any,
}

/// Local names come first, as they are the ones that the source had.
fn name_by_symbols<'a>(outline: &mut Outline<'a>, symbols: &[Symbol<'a>]) {
    let (local, public): (Vec<&Symbol<'_>>, _) =
        symbols.iter().partition(|symbol| symbol.kind == SymbolKind::Local);
    for symbols in [local, public] {
        for named in [Named::Head, Named::Any] {
            for symbol in &symbols {
                offer_name(outline, symbol.target, symbol.name, named);
            }
        }
    }
}

/// Names the unit that holds `target`, unless it has a name already.
fn offer_name<'a>(outline: &mut Outline<'a>, target: InstId, name: &'a [u8], named: Named) {
    let Some((unit, offset)) = outline.place(target) else { return };
    let may_name = offset == 0 || named == Named::Any;
    if may_name && !name.is_empty() {
        outline.units[unit].name.get_or_insert(name);
    }
}

/// What an instruction is to its unit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// Its children are units of their own.
    Container,
    Tree,
    Annotation,
}

struct Cutter<'a> {
    outline: Outline<'a>,
    /// By [`InstId`].
    fates: Vec<Fate>,
    /// The positions of the annotations that each instruction has yet to be given.
    annotations: HashMap<InstId, Vec<u32>>,
    /// By index in the module's op list.
    op_hashes: Vec<u64>,
}

impl<'a> Cutter<'a> {
    fn cut(&mut self, container: Option<Node<'a>>, top_level: Children<'a, ()>) {
        let mut heads = Vec::new();
        for inst in top_level.clone() {
            let position = inst.id().index() as u32;
            match self.annotated_by(inst) {
                _ if self.fate(inst.id()) == Fate::Debug => {}
                Some(target) => self.annotations.entry(target).or_default().push(position),
                None => heads.push(position),
            }
        }
        self.outline.units.reserve_exact(heads.len() + 1);
        if let Some(container) = container {
            self.push_unit(container, Part::Container);
        }
        for head in heads {
            self.push_unit(self.outline.view.checked_inst(head), Part::Tree);
        }
        let lines = top_level.filter_map(|inst| self.outline.line_of(inst.id()));
        self.outline.top_level = lines.map(|line| line as u32).collect();
    }

    fn fate(&self, id: InstId) -> Fate {
        self.fates[id.index()]
    }

    /// The instruction under which this one is listed, if it is an annotation.
    fn annotated_by(&self, inst: Node<'a>) -> Option<InstId> {
        let target_of = |inst: Node<'a>| {
            let operand = self.outline.roles[inst.op_index()].annotates?;
            let is_leaf = inst.descendants().len() == 0;
            inst.operand(operand.into())?.target().filter(|_| is_leaf)
        };
        let target = target_of(inst)?;
        let is_annotation_too =
            target_of(self.outline.view.checked_inst(target.position())).is_some();
        (!is_annotation_too && self.fate(target) == Fate::Kept).then_some(target)
    }

    fn push_unit(&mut self, head: Node<'a>, part: Part) {
        let start = self.outline.lines.len() as u32;
        self.push_lines(head, 0, part);
        self.outline.units.push(Unit {
            lines: start..self.outline.lines.len() as u32,
            name: None,
            is_container: part == Part::Container,
            is_optional: self.fate(head.id()) == Fate::Incidental,
        });
    }

    fn push_lines(&mut self, inst: Node<'a>, depth: u16, part: Part) {
        let symbols = self.outline.symbols.get(&inst.id()).map_or(&[][..], Vec::as_slice);
        let line = Line {
            position: inst.id().index() as u32,
            shape: self.shape(inst, depth, symbols),
            unit: self.outline.units.len() as u32,
            end: 0,
            depth,
            is_annotation: part == Part::Annotation,
            has_symbols: !symbols.is_empty(),
        };
        let index = self.outline.lines.len();
        self.outline.line_of[inst.id().index()] = index as u32;
        self.outline.lines.push(line);

        for annotation in self.take_annotations(inst.id()) {
            self.push_lines(annotation, depth + 1, Part::Annotation);
        }
        if part == Part::Tree {
            for child in inst.children() {
                if self.fate(child.id()) == Fate::Kept {
                    self.push_lines(child, depth + 1, Part::Tree);
                }
            }
        }
        self.outline.lines[index].end = self.outline.lines.len() as u32;
    }

    /// In an order of their content, since the one that a compiler gives them means nothing.
    fn take_annotations(&mut self, target: InstId) -> Vec<Node<'a>> {
        let Some(positions) = self.annotations.remove(&target) else { return Vec::new() };
        let view = self.outline.view;
        let mut annotations: Vec<_> =
            positions.into_iter().map(|at| view.checked_inst(at)).collect();
        let content = |inst: Node<'a>| inst.operands().map(|it| (it.literal(), it.bytes()));
        annotations.sort_by(|&a, &b| {
            let by_op = a.stored_op().id.cmp(&b.stored_op().id);
            by_op.then_with(|| content(a).cmp(content(b)))
        });
        annotations
    }

    fn shape(&self, inst: Node<'_>, depth: u16, symbols: &[Symbol<'_>]) -> u32 {
        let mut shape = hasher();
        (self.op_hashes[inst.op_index()], depth, inst.ty().is_some()).hash(&mut shape);
        for operand in inst.operands() {
            match operand {
                Operand::Ref(_) => Operand::Null.hash(&mut shape),
                other => other.hash(&mut shape),
            }
        }
        for symbol in symbols {
            (symbol.kind, symbol.name).hash(&mut shape);
        }
        shape.finish() as u32
    }
}
