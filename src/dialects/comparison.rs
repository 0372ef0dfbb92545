//! What a comparison of two modules has to know of their dialect.

use foldhash::HashSet;

use super::{dxil, slang, spirv};
use crate::error::Result;
use crate::module::{Inst, InstId, Module, Operand, StoredOp, Symbol, View};
use crate::schema::OpDef;

pub(crate) type Node<'a> = Inst<'a, ()>;

/// The instructions that annotate one, such as its SPIR-V decorations.
pub(crate) type Notes<'a, 'n> = &'n dyn Fn(InstId) -> Vec<Node<'a>>;

/// What the users of an export or entry point depend on. References in it are compared as types.
pub(crate) type Signature<'a> = Vec<Operand<'a>>;

/// What an instruction is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Role {
    /// It gives only names or lines.
    pub is_debug: bool,
    /// It is a type or a constant, which matters only through what uses it.
    pub is_value: bool,
    /// It annotates the instruction that this operand refers to.
    pub annotates: Option<u8>,
    /// [`Dialect::is_debug`] has to look at each instruction.
    pub may_be_debug: bool,
}

/// How much of an instruction belongs to a type that reaches it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypePart {
    Whole,
    /// Only its symbols, if it has any.
    Name,
    Nothing,
}

/// Which differences do not count.
#[derive(Clone, Copy)]
pub(crate) struct Leniency {
    pub ignore_debug: bool,
    /// One compiler wrote both, so nothing can be put down to a change of release.
    pub same_writer: bool,
}

/// What comparing one part of the attachments came to.
pub(crate) enum Part {
    Differs(String),
    /// The part is a module of its own on each side.
    Nested(String, [Module; 2]),
}

pub(crate) trait Dialect: Sync {
    fn role(&self, _op: StoredOp<'_>, known: Option<&OpDef>) -> Role {
        let is_debug = known.is_some_and(|op| op.flags().iter().any(|flag| flag == "debug"));
        Role { is_debug, ..Role::default() }
    }

    fn is_debug(&self, _inst: Node<'_>) -> bool {
        false
    }

    /// A name for people that a top-level instruction gives, and what it is the name of.
    fn name<'a>(&self, _inst: Node<'a>) -> Option<(InstId, &'a [u8])> {
        None
    }

    /// The native IDs that may be hidden in operands which were not decoded. Their numbers count.
    fn pinned_ids(&self, _view: &View<()>) -> Result<HashSet<u64>> {
        Ok(HashSet::default())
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

    /// Whether one root always holds the whole module.
    fn has_module_root(&self) -> bool {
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

    /// Whether another module may use an export.
    fn is_visible(&self, _inst: Node<'_>) -> bool {
        true
    }

    fn type_part(&self, _inst: Node<'_>) -> TypePart {
        TypePart::Whole
    }

    /// The attachments that [`compare_attachments`](Self::compare_attachments) answers for.
    fn attachments(&self) -> &'static [&'static str] {
        &[]
    }

    fn compare_attachments(&self, _modules: [&Module; 2], _: Leniency) -> Result<Vec<Part>> {
        Ok(Vec::new())
    }
}

struct Other;

impl Dialect for Other {}

pub(crate) fn dialect(name: &str) -> &'static dyn Dialect {
    match name {
        "slang" => &slang::comparison::Slang,
        "spirv" => &spirv::comparison::Spirv,
        "dxil" => &dxil::comparison::Dxil,
        _ => &Other,
    }
}

/// The instruction that an operand refers to.
pub(crate) fn follow(inst: Node<'_>, operand: usize) -> Option<Node<'_>> {
    inst.view().get(inst.operand(operand)?.target()?).ok()
}
