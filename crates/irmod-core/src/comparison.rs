//! What a comparison of two modules has to know of their dialect.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::module::{Inst, InstId, Module, Operand, StoredOp, Symbol, View};
use crate::schema::{OpDef, Schema};

/// An instruction whose op has not been resolved.
pub type Node<'a> = Inst<'a, ()>;

/// Gives the instructions that annotate one, such as its SPIR-V decorations.
pub type Notes<'a, 'n> = &'n dyn Fn(InstId) -> Vec<Node<'a>>;

/// What the users of an export or entry point depend on. References in it are compared as types.
pub type Signature<'a> = Vec<Operand<'a>>;

/// What an instruction is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Role {
    /// It gives only names or lines.
    pub is_debug: bool,
    /// It is a type or a constant, which matters only through what uses it.
    pub is_value: bool,
    /// It annotates the instruction that this operand refers to.
    pub annotates: Option<u8>,
    /// [`Comparison::is_debug`] has to look at each instruction.
    pub may_be_debug: bool,
}

/// How much of an instruction belongs to a type that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypePart {
    /// All of it, with its children and whatever it refers to.
    Whole,
    /// Only its symbols, if it has any.
    Name,
    /// None of it.
    Nothing,
}

/// Which differences do not count.
#[derive(Clone, Copy, Debug)]
pub struct Leniency {
    /// Debug names and source lines are left out.
    pub ignore_debug: bool,
    /// One compiler wrote both, so nothing can be put down to a change of release.
    pub same_writer: bool,
}

/// A part of the attachments that is not the same bytes in both modules, with its name.
#[derive(Debug)]
pub enum Part {
    /// It differs.
    Differs(String),
    /// It is a module of its own on each side, and differs if those do.
    Nested(String, [Module; 2]),
}

/// How two modules of a dialect compare. Every method has a default that suits a plain IR, and in
/// each pair the old module comes first.
pub trait Comparison: Send + Sync {
    /// What instructions with this op are for. By default, the flag `debug` marks debug information.
    fn role(&self, _op: StoredOp<'_>, known: Option<&OpDef>) -> Role {
        let is_debug = known.is_some_and(|op| op.flags().iter().any(|flag| flag == "debug"));
        Role { is_debug, ..Role::default() }
    }

    /// Whether an instruction that [may be](Role::may_be_debug) debug information is.
    fn is_debug(&self, _inst: Node<'_>) -> bool {
        false
    }

    /// A name for people that a top-level instruction gives, and what it is the name of.
    fn name<'a>(&self, _inst: Node<'a>) -> Option<(InstId, &'a [u8])> {
        None
    }

    /// The native IDs that may be hidden in operands which were not decoded. Their numbers count.
    fn pinned_ids(&self, _view: &View<()>) -> Result<BTreeSet<u64>> {
        Ok(BTreeSet::new())
    }

    /// Whether one root always holds the whole module.
    fn has_module_root(&self) -> bool {
        false
    }

    /// Whether the top level only declares things, in an order that each release chooses afresh.
    fn has_declarations(&self) -> bool {
        false
    }

    /// Whether the order of top-level types and constants is only a way to number them.
    fn has_unordered_values(&self) -> bool {
        false
    }

    /// Whether the module version is the author's choice, and not a stamp of the writer's release.
    fn has_chosen_version(&self) -> bool {
        false
    }

    /// A signature for each way in which a symbol can be used. By default that is its type, and for
    /// one with children its own operands too, such as a function's arity.
    fn signatures<'a>(
        &self,
        inst: Node<'a>,
        _: Symbol<'_>,
        _: Notes<'a, '_>,
    ) -> Vec<Signature<'a>> {
        let has_children = inst.descendants().len() > 0;
        vec![inst.operands().filter(|_| has_children).chain([inst.ty().into()]).collect()]
    }

    /// The stages that start at an entry point, if several can share its name.
    fn stages<'a>(&self, _inst: Node<'a>, _: Symbol<'_>, _: Notes<'a, '_>) -> Vec<u64> {
        Vec::new()
    }

    /// Whether a glance shows that both modules have the same exports, imports and entry points,
    /// each with the same [signatures](Self::signatures). A gate then need not compare their code.
    fn have_same_symbols(&self, _modules: [&Module; 2]) -> Result<bool> {
        Ok(false)
    }

    /// Whether another module may use an export.
    fn is_visible(&self, _inst: Node<'_>) -> bool {
        true
    }

    /// How much of an instruction counts where a signature reaches it.
    fn type_part(&self, _inst: Node<'_>) -> TypePart {
        TypePart::Whole
    }

    /// The module to compare in place of this one, if its instructions show only a part of its
    /// program. The result's ops need not be in any table.
    fn whole_program(&self, _: &Module, _: &Schema, _: Leniency) -> Result<Option<Module>> {
        Ok(None)
    }

    /// For two modules whose instructions are equal: the name of a part that differs all the same.
    fn unlisted_difference(&self, _modules: [&Module; 2], _: Leniency) -> Option<String> {
        None
    }

    /// The attachments that [`compare_attachments`](Self::compare_attachments) answers for. Any
    /// other is compared byte for byte.
    fn attachments(&self) -> &'static [&'static str] {
        &[]
    }

    /// The parts of those attachments that are not the same.
    fn compare_attachments(&self, _modules: [&Module; 2], _: Leniency) -> Result<Vec<Part>> {
        Ok(Vec::new())
    }
}

/// The instruction that an operand refers to.
pub fn follow(inst: Node<'_>, operand: usize) -> Option<Node<'_>> {
    inst.view().get(inst.operand(operand)?.target()?).ok()
}
