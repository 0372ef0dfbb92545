//! Making a module, or an edited copy of one.

mod edit;
mod finish;
mod inst;

use std::fmt;
use std::ops::Range;

pub use inst::InstMut;

use super::{AttachmentSlot, Binding, Header, InstId, Label, Module, OpList, Operand, Row};
use super::{StoredOp, SymbolKind};
use crate::schema::{OpDef, Table};

/// Makes a module. Instructions can be added, changed, moved and removed in any order.
///
/// Every method that takes an [`InstId`] panics if this builder does not have it. The IDs of a
/// module stay good in the builder that [`Module::edit`] returns.
pub struct Builder<'t> {
    table: &'t Table,
    header: Header,
    /// Ops that are not the table's. A node's op counts through the table's and then these.
    other_ops: OpList,
    nodes: Vec<Node>,
    roots: Siblings,
    operands: Vec<Held>,
    heap: Vec<u8>,
    symbols: Vec<(Box<[u8]>, SymbolKind, InstId)>,
    attachments: Vec<AttachmentSlot>,
    /// What was attached to the old instructions, and would be wrong for new ones.
    stale: Vec<Label>,
    /// The module being edited, until something changes.
    unchanged: Option<Module>,
}

/// No node.
const NONE: u32 = u32::MAX;

#[derive(Clone)]
struct Node {
    row: Row,
    operands: Range<u32>,
    /// The node itself, while it is not in the forest.
    parent: u32,
    previous: u32,
    next: u32,
    children: Siblings,
}

#[derive(Clone, Copy)]
struct Siblings {
    first: u32,
    last: u32,
}

const NO_SIBLINGS: Siblings = Siblings { first: NONE, last: NONE };

/// An operand whose bytes, if any, are in the builder's heap.
#[derive(Clone, Copy)]
enum Held {
    Ref(InstId),
    Null,
    Literal(u64),
    Bytes { start: usize, len: u32 },
}

impl<'t> Builder<'t> {
    /// An empty module of the table's dialect and release, with its newest module version.
    pub fn new(table: &'t Table) -> Self {
        let header = Header {
            release: Some(table.release().to_owned()),
            version: table.module_versions().map(|range| *range.end()),
            ..Header::new(table.dialect())
        };
        Self {
            table,
            header,
            other_ops: OpList::default(),
            nodes: Vec::new(),
            roots: NO_SIBLINGS,
            operands: Vec::new(),
            heap: Vec::new(),
            symbols: Vec::new(),
            attachments: Vec::new(),
            stale: Vec::new(),
            unchanged: None,
        }
    }

    /// The table that the builder takes its ops from.
    pub fn table(&self) -> &'t Table {
        self.table
    }

    /// The header as it stands.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The header, to name the module or its producer.
    pub fn header_mut(&mut self) -> &mut Header {
        self.unchanged = None;
        &mut self.header
    }

    /// Adds an instruction as the last child of `parent`, or as the last root.
    #[inline]
    pub fn push(&mut self, parent: impl Into<Option<InstId>>, op: &OpDef) -> InstMut<'_, 't> {
        let op = self.op_slot(op);
        self.push_slot(parent.into(), op)
    }

    /// Adds an instruction just before `sibling`.
    pub fn insert_before(&mut self, sibling: InstId, op: &OpDef) -> InstMut<'_, 't> {
        let id = self.push(None, op).id();
        self.move_before(id, sibling);
        self.inst(id)
    }

    /// An instruction, to read or change.
    #[inline]
    pub fn inst(&mut self, id: InstId) -> InstMut<'_, 't> {
        assert!(id.index() < self.nodes.len(), "{id:?} is from another builder");
        InstMut { builder: self, id }
    }

    /// Gives an instruction a name in the symbol index.
    pub fn symbol(&mut self, name: impl AsRef<[u8]>, kind: SymbolKind, target: InstId) {
        let target = self.inst(target).id();
        self.unchanged = None;
        self.symbols.push((name.as_ref().into(), kind, target));
    }

    /// Takes every symbol with this name out of the index.
    pub fn remove_symbol(&mut self, name: impl AsRef<[u8]>) {
        self.unchanged = None;
        self.symbols.retain(|symbol| *symbol.0 != *name.as_ref());
    }

    /// Attaches bytes under a name, in place of any that had it.
    pub fn attach(&mut self, name: &str, binding: Binding, bytes: impl Into<Vec<u8>>) {
        self.detach(name);
        self.attach_slot(AttachmentSlot::new(name, binding, bytes.into()));
    }

    /// Drops an attachment.
    pub fn detach(&mut self, name: &str) {
        let label = Label::Name(name.to_owned());
        self.unchanged = None;
        self.attachments.retain(|attachment| attachment.label != label);
        self.stale.retain(|stale| *stale != label);
    }

    pub(crate) fn attach_slot(&mut self, attachment: AttachmentSlot) {
        self.unchanged = None;
        self.attachments.push(attachment);
    }

    /// A slot for an op that need not be in the table. Each call takes a new one.
    pub(crate) fn stored_op_slot(&mut self, op: StoredOp<'_>) -> u32 {
        self.table.ops().len() as u32 + self.other_ops.push(op, 0)
    }

    #[inline]
    pub(crate) fn push_slot(&mut self, parent: Option<InstId>, op: u32) -> InstMut<'_, 't> {
        let parent = parent.map_or(NONE, |parent| self.inst(parent).id().0);
        let (id, end) = (self.nodes.len() as u32, self.operands.len() as u32);
        self.unchanged = None;
        self.nodes.push(Node {
            row: Row { op, ..Row::default() },
            operands: end..end,
            parent: id,
            previous: NONE,
            next: NONE,
            children: NO_SIBLINGS,
        });
        self.link(id, parent, NONE);
        InstMut { builder: self, id: InstId(id) }
    }

    #[inline]
    fn op_slot(&mut self, op: &OpDef) -> u32 {
        match self.table.ops().get(op.index()) {
            Some(own) if std::ptr::eq(own, op) => op.index() as u32,
            _ => self.stored_op_slot(StoredOp::of(op)),
        }
    }

    #[inline]
    fn siblings(&mut self, parent: u32) -> &mut Siblings {
        self.nodes.get_mut(parent as usize).map_or(&mut self.roots, |node| &mut node.children)
    }

    /// Puts a loose node under `parent`, before `next` or else last.
    #[inline]
    fn link(&mut self, id: u32, parent: u32, next: u32) {
        let previous = match self.nodes.get_mut(next as usize) {
            Some(next) => std::mem::replace(&mut next.previous, id),
            None => std::mem::replace(&mut self.siblings(parent).last, id),
        };
        match self.nodes.get_mut(previous as usize) {
            Some(previous) => previous.next = id,
            None => self.siblings(parent).first = id,
        }
        let node = &mut self.nodes[id as usize];
        (node.parent, node.previous, node.next) = (parent, previous, next);
    }

    #[inline]
    fn hold(&mut self, operand: Operand<'_>) -> Held {
        match operand {
            Operand::Ref(target) => Held::Ref(target),
            Operand::Null => Held::Null,
            Operand::Literal(value) => Held::Literal(value),
            Operand::Bytes(bytes) => {
                let start = self.heap.len();
                self.heap.extend_from_slice(bytes);
                // A length that saturates is past the limit of a block, which `finish` reports.
                Held::Bytes { start, len: bytes.len().try_into().unwrap_or(u32::MAX) }
            }
        }
    }

    #[inline]
    fn operands_of(&self, node: &Node) -> impl ExactSizeIterator<Item = Operand<'_>> + use<'_> {
        let (held, heap) = (&self.operands, &self.heap);
        held[node.operands.start as usize..node.operands.end as usize].iter().map(
            |held| match *held {
                Held::Ref(target) => Operand::Ref(target),
                Held::Null => Operand::Null,
                Held::Literal(value) => Operand::Literal(value),
                Held::Bytes { start, len } => Operand::Bytes(&heap[start..][..len as usize]),
            },
        )
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("header", &self.header).finish_non_exhaustive()
    }
}
