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
    /// By position.
    is_root: Vec<bool>,
    /// The globals by their SPIR-V ids, which an op that irmod does not know may hold.
    by_native_id: HashMap<u64, InstId>,
    /// The roots that each function refers to, so that entry points can share it.
    of_functions: HashMap<InstId, Vec<InstId>>,
}

impl<'d, 'a> Reach<'d, 'a> {
    pub fn new(view: &'a View<()>, declarations: &'d Declarations<'a>) -> Result<Self> {
        let mut is_root = vec![false; view.module().len()];
        view.roots()?.for_each(|root| is_root[root.id().index()] = true);
        let with_id = |it: &Node<'_>| Some((it.native_id()?.get().into(), it.id()));
        let by_native_id = declarations.globals.iter().filter_map(with_id).collect();
        Ok(Self { view, declarations, is_root, by_native_id, of_functions: HashMap::default() })
    }

    /// The top-level instructions that these lead to, with themselves.
    pub fn from(&mut self, mut pending: Vec<InstId>) -> Result<HashSet<InstId>> {
        let mut reached = HashSet::default();
        while let Some(id) = pending.pop() {
            self.declarations.count_copy(1)?;
            if !reached.insert(id) {
                continue;
            }
            let root = self.view.get(id)?;
            if root.descendants().len() == 0 {
                self.add_references(root, &mut pending);
                continue;
            }
            if !self.of_functions.contains_key(&id) {
                self.of_functions.insert(id, self.references_in(root));
            }
            pending.extend(&self.of_functions[&id]);
        }
        Ok(reached)
    }

    fn references_in(&self, function: Node<'_>) -> Vec<InstId> {
        let mut references = Vec::new();
        function.descendants().for_each(|inst| self.add_references(inst, &mut references));
        references.sort_unstable();
        references.dedup();
        references
    }

    fn add_references(&self, inst: Node<'_>, references: &mut Vec<InstId>) {
        let op = inst.stored_op();
        if is_extended(op) && Spirv.is_debug(inst) {
            return;
        }
        let may_hide_ids = op.raw || is_extended(op);
        let decoded = if op.raw { 0 } else { 2 };
        references.extend(inst.ty());
        for (index, operand) in inst.operands().enumerate() {
            match operand {
                Operand::Ref(id) if self.is_root[id.index()] => references.push(id),
                Operand::Literal(word) if may_hide_ids && index >= decoded => {
                    references.extend(self.by_native_id.get(&word));
                }
                _ => {}
            }
        }
    }
}
