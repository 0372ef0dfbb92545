//! Making a module, or an edited copy of one.

mod edit;
mod finish;
mod forest;
mod held;
mod inst;
mod jumps;
mod labels;
mod owners;
mod replace;

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use foldhash::HashMap;
use forest::{Forest, NONE};
use held::Pool;
pub use inst::InstMut;
pub(crate) use jumps::Jumps;
use labels::Labels;
use owners::Owners;
pub use replace::Replacement;

use super::{AttachmentSlot, Binding, Header, InstId, Label, Module, OpList, Operand};
use super::{StoredOp, SymbolKind};
use crate::schema::{OpDef, Table};

/// Makes a module. Instructions can be added, changed, moved and removed in any order.
///
/// A builder takes the [`InstId`]s that it has handed out, and those of the module that it
/// [edits](Module::edit), which outlast writing and reading back, and any edit that moves no
/// instruction. A method panics if it is to change any other. Another module's ID as an operand or
/// a type, or an op of another dialect, makes [`finish`](Self::finish) fail.
pub struct Builder<'t> {
    table: &'t Table,
    header: Header,
    /// Ops that are not the table's. A node's op counts through the table's and then these.
    other_ops: OpList,
    nodes: Vec<Node>,
    /// By node, up to the last one that has any.
    details: Vec<Details>,
    forest: Forest,
    operands: Pool,
    symbols: Vec<(Box<[u8]>, SymbolKind, InstId)>,
    attachments: Vec<AttachmentSlot>,
    /// What was attached to the old instructions, and would be wrong for new ones.
    stale: Vec<Label>,
    /// The instructions whose users [`finish`](Self::finish) has yet to redirect.
    replaced: HashMap<InstId, Successors>,
    jumps: Option<Jumps>,
    labels: Labels,
    owners: Owners,
    /// The first op of another dialect that was given.
    stray_op: Option<OpDef>,
    /// The module being edited.
    original: Option<Module>,
    is_changed: bool,
}

/// Room for this many nodes spares a small module most of its growing.
const FIRST_NODES: usize = 512;

struct Node {
    op: u32,
    operands: Range<u32>,
}

#[derive(Clone, Copy, Default)]
struct Details {
    ty: Option<InstId>,
    native_id: Option<NonZeroU32>,
    location: Option<u32>,
    column: Option<u32>,
}

/// Where the references to a replaced instruction are to go.
#[derive(Clone, Copy)]
struct Successors {
    first: InstId,
    last: InstId,
    /// Whether each instruction but the last is there only to give a value to a later one.
    is_expression: bool,
}

impl<'t> Builder<'t> {
    /// An empty module of the table's dialect and release, with its newest module version.
    pub fn new(table: &'t Table) -> Self {
        let header = Header {
            release: table.written_release(),
            version: table.written_version(),
            ..Header::new(table.dialect())
        };
        Self {
            table,
            header,
            other_ops: OpList::default(),
            nodes: Vec::with_capacity(FIRST_NODES),
            details: Vec::new(),
            forest: Forest::with_capacity(FIRST_NODES),
            operands: Pool::with_capacity(2 * FIRST_NODES),
            symbols: Vec::new(),
            attachments: Vec::new(),
            stale: Vec::new(),
            replaced: HashMap::default(),
            jumps: None,
            labels: Labels::default(),
            owners: Owners::new(),
            stray_op: None,
            original: None,
            is_changed: false,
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
        self.is_changed = true;
        &mut self.header
    }

    /// Gives an instruction a name in the symbol index.
    pub fn symbol(&mut self, name: impl AsRef<[u8]>, kind: SymbolKind, target: InstId) {
        let target = self.inst(target).id();
        self.is_changed = true;
        self.symbols.push((name.as_ref().into(), kind, target));
    }

    /// Takes every symbol with this name out of the index.
    pub fn remove_symbol(&mut self, name: impl AsRef<[u8]>) {
        self.is_changed = true;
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
        self.is_changed = true;
        self.attachments.retain(|attachment| attachment.label != label);
        self.stale.retain(|stale| *stale != label);
    }

    #[doc(hidden)]
    pub fn attach_slot(&mut self, attachment: AttachmentSlot) {
        self.is_changed = true;
        self.attachments.push(attachment);
    }

    /// A slot for an op that need not be in the table. Each call takes a new one.
    #[doc(hidden)]
    pub fn stored_op_slot(&mut self, op: StoredOp<'_>) -> u32 {
        self.table.ops().len() as u32 + self.other_ops.push(op, 0)
    }

    #[inline]
    #[track_caller]
    fn node_of(&self, id: InstId) -> u32 {
        let is_here = self.owners.accepts(id) && id.index() < self.nodes.len();
        if !is_here {
            refuse(id);
        }
        id.position()
    }

    #[inline]
    fn op_slot(&mut self, op: &OpDef) -> u32 {
        match self.table.ops().get(op.index()) {
            Some(own) if std::ptr::eq(own, op) => op.index() as u32,
            _ => self.foreign_op_slot(op),
        }
    }

    /// For an op of another table, which may well be a second copy of this one.
    fn foreign_op_slot(&mut self, op: &OpDef) -> u32 {
        if !op.is_structural() && *op.dialect != *self.table.dialect() {
            self.stray_op.get_or_insert_with(|| op.clone());
        }
        match self.table.ops().get(op.index()) {
            Some(own) if StoredOp::of(own) == StoredOp::of(op) => op.index() as u32,
            _ => self.stored_op_slot(StoredOp::of(op)),
        }
    }

    fn stored_op(&self, id: InstId) -> StoredOp<'_> {
        self.op_in_slot(self.nodes[id.index()].op)
    }

    fn op_in_slot(&self, slot: u32) -> StoredOp<'_> {
        let slot = slot as usize;
        match self.table.ops().get(slot) {
            Some(op) => StoredOp::of(op),
            None => self.other_ops.get(slot - self.table.ops().len()),
        }
    }

    fn details_of(&self, id: InstId) -> Details {
        self.details.get(id.index()).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn operands_of(&self, node: &Node) -> impl ExactSizeIterator<Item = Operand<'_>> + use<'_> {
        let pool = &self.operands;
        let held = &pool.held[node.operands.start as usize..node.operands.end as usize];
        held.iter().map(|&held| pool.get(held))
    }
}

#[cold]
#[track_caller]
fn refuse(id: InstId) -> ! {
    match id.label_number() {
        Some(_) => panic!("{id:?} can only be an operand or a type"),
        None => panic!("{id:?} is from another module or builder"),
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("header", &self.header).finish_non_exhaustive()
    }
}
