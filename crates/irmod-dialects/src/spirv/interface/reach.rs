//! What the code of an entry point refers to, directly or through the functions that it calls.
//!
//! Before SPIR-V 1.4 an entry point does not list its resources, and since then it may list more
//! than it uses.

use foldhash::{HashMap, HashSet};
use irmod_core::Result;
use irmod_core::comparison::{Comparison, Node};
use irmod_core::module::{InstId, Operand, View};

use super::declarations::Declarations;
use crate::spirv::comparison::{Spirv, is_extended};

pub(super) struct Reach<'d, 'a> {
    view: &'a View<()>,
    declarations: &'d Declarations<'a>,
    /// By index in the module's op list.
    decoding: Vec<Decoding>,
    /// The globals by their SPIR-V ids, which an op that irmod does not know may hold.
    by_native_id: HashMap<u64, InstId>,
    /// The roots that each function refers to, so that entry points can share it.
    of_functions: HashMap<InstId, Vec<InstId>>,
    reached: Marks,
    listed: Marks,
}

/// How much of an op's operands the importer could explain. The rest may hide ids.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Decoding {
    Whole,
    /// At least the set and the number of an extended instruction.
    Extended,
    Raw,
}

/// A set of instructions that takes no time to empty.
struct Marks {
    /// By position, the last round in which it was inserted.
    rounds: Vec<u32>,
    round: u32,
}

impl Marks {
    fn new(len: usize) -> Self {
        Self { rounds: vec![0; len], round: 1 }
    }

    fn clear(&mut self) {
        self.round += 1;
    }

    /// Whether it is new.
    fn insert(&mut self, id: InstId) -> bool {
        std::mem::replace(&mut self.rounds[id.index()], self.round) != self.round
    }

    fn contains(&self, id: InstId) -> bool {
        self.rounds[id.index()] == self.round
    }
}

impl<'d, 'a> Reach<'d, 'a> {
    pub fn new(view: &'a View<()>, declarations: &'d Declarations<'a>) -> Self {
        let decoding = view.ops().map(|(op, ..)| match op {
            _ if op.raw => Decoding::Raw,
            _ if is_extended(op) => Decoding::Extended,
            _ => Decoding::Whole,
        });
        let with_id = |it: &Node<'_>| Some((it.native_id()?.get().into(), it.id()));
        Self {
            view,
            declarations,
            decoding: decoding.collect(),
            by_native_id: declarations.globals.iter().filter_map(with_id).collect(),
            of_functions: HashMap::default(),
            reached: Marks::new(view.module().len()),
            listed: Marks::new(view.module().len()),
        }
    }

    /// The variables and specialization constants that these instructions lead to.
    pub fn globals_from(&mut self, mut pending: Vec<InstId>) -> Result<HashSet<InstId>> {
        self.reached.clear();
        while let Some(id) = pending.pop() {
            self.declarations.count_copy(1)?;
            if !self.reached.insert(id) {
                continue;
            }
            let root = self.view.get(id)?;
            if root.descendants().len() == 0 {
                self.add_references(root, &mut pending);
                continue;
            }
            if !self.of_functions.contains_key(&id) {
                let references = self.references_in(root);
                self.of_functions.insert(id, references);
            }
            pending.extend(&self.of_functions[&id]);
        }
        let globals = self.declarations.globals.iter().map(|global| global.id());
        Ok(globals.filter(|&id| self.reached.contains(id)).collect())
    }

    fn references_in(&mut self, function: Node<'_>) -> Vec<InstId> {
        let mut references = Vec::with_capacity(2 * function.descendants().len());
        function.descendants().for_each(|inst| self.add_references(inst, &mut references));
        self.listed.clear();
        references.retain(|&id| self.listed.insert(id));
        references.shrink_to_fit();
        references
    }

    fn add_references(&self, inst: Node<'_>, references: &mut Vec<InstId>) {
        let explained = match self.decoding[inst.op_index()] {
            Decoding::Whole => usize::MAX,
            Decoding::Extended if Spirv.is_debug(inst) => return,
            Decoding::Extended => 2,
            Decoding::Raw => 0,
        };
        if let Some(ty) = inst.ty() {
            references.push(ty);
        }
        for (index, operand) in inst.operands().enumerate() {
            match operand {
                Operand::Ref(id) if self.declarations.is_root[id.index()] => references.push(id),
                Operand::Literal(word) if index >= explained => {
                    references.extend(self.by_native_id.get(&word));
                }
                _ => {}
            }
        }
    }
}
