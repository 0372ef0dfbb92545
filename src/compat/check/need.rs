//! One thing that a module needs of a release, in a form that any release can be held against.

use crate::dialects::dxil;
use crate::dialects::spirv::sets;
use crate::dialects::spirv::shape::{Grammar, Misfit, Token, UndefinedIds};
use crate::module::StoredOp;
use crate::schema::{OpDef, Release, Schema, Table};

/// An op as a module stores it, and how a reader finds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OpKey {
    pub id: Option<u32>,
    pub name: Option<Box<str>>,
    /// None if the operands themselves are held against the release.
    pub revision: Option<u32>,
    /// The reader takes the native file, and so goes by the ID.
    pub by_id: bool,
    /// For an op with no name, the module's writer.
    pub producer: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Version(u64),
    Op(OpKey),
    /// No release takes an op whose words do not fit its operands.
    Undecoded(OpKey),
    Enumerant {
        kind: Box<str>,
        value: u32,
    },
    /// A SPIR-V opcode with operands that not every grammar may list.
    Operands(u32, Vec<Token>),
    /// A SPIR-V extension. A reader need not know it, but it may call for a later version.
    Extension(Box<str>),
    /// An extended instruction set, by the name that the module imports.
    Set(Box<str>),
    Extended {
        set: Box<str>,
        number: u32,
        operands: Vec<Token>,
    },
    /// The number of arguments in a call of a DXIL op whose revision is not known.
    Arguments(OpKey, Box<str>, usize),
    Callee(OpKey, Box<str>),
    Stage(OpKey, &'static str),
    /// One release has an op, but does not take the operands that an instruction gives it.
    NotRelease {
        release: Box<str>,
        problem: String,
    },
}

impl OpKey {
    /// As [`Module::load`](crate::Module::load) finds it.
    pub fn stored(op: StoredOp<'_>, producer: Option<&str>) -> Self {
        let producer = producer.filter(|_| op.name.is_none()).map(Box::from);
        let name = op.name.map(Box::from);
        Self { id: op.id, name, revision: Some(op.revision), by_id: false, producer }
    }

    /// As a reader of the native file finds it.
    pub fn native(op: StoredOp<'_>) -> Self {
        Self { by_id: op.id.is_some(), ..Self::stored(op, None) }
    }

    /// The op that `table` has for this one, if it means the same.
    pub fn find<'t>(&self, table: &'t Table) -> Option<&'t OpDef> {
        let name = self.name.as_deref();
        let Some(revision) = self.revision else {
            let op = self.id.map_or_else(|| table.by_stable_name(name?), |id| table.by_id(id))?;
            return name.is_none_or(|name| name == op.stable_name()).then_some(op);
        };
        let stored = StoredOp::new(name, self.id, revision);
        if self.by_id {
            // Such a reader takes every file for one of its own.
            stored.resolve(table, Some(table.release())).filter(|op| op.id() == self.id)
        } else {
            stored.resolve(table, self.producer.as_deref())
        }
    }
}

impl Need {
    /// A need that only refines an op's is met where the op is missing, so that one fault gives one
    /// cause.
    pub fn is_met(&self, table: &Table) -> bool {
        match self {
            Self::Version(version) => table.module_versions().is_none_or(|it| it.contains(version)),
            Self::Op(op) => op.find(table).is_some(),
            Self::Undecoded(_) => false,
            Self::NotRelease { release, .. } => **release != *table.release(),
            Self::Enumerant { kind, value } => {
                table.enumeration(kind).is_some_and(|kind| kind.enumerant(*value).is_some())
            }
            Self::Operands(id, tokens) => table.by_id(*id).is_none_or(|op| {
                let reading = Grammar::core(table).read(op, tokens, UndefinedIds::Refused);
                reading.fit != Err(Misfit::Operands)
            }),
            Self::Extension(_) => true,
            Self::Set(name) => sets::is_non_semantic(name) || sets::imported(name, table).is_some(),
            Self::Extended { set, number, operands } => {
                sets::imported(set, table).is_none_or(|own| {
                    let grammar = Grammar { own, core: table };
                    let fits = |op| grammar.read(op, operands, UndefinedIds::Allowed).fit.is_ok();
                    own.by_id(*number).is_some_and(fits)
                })
            }
            Self::Arguments(op, callee, count) => op.find(table).is_none_or(|op| {
                let class = dxil::usage::split_callee(callee).0;
                !is_of_class(op, class) || op.operands().len() == *count
            }),
            Self::Callee(op, callee) => op.find(table).is_none_or(|op| {
                let (class, overload) = dxil::usage::split_callee(callee);
                is_of_class(op, class) && dxil::usage::has_overload(op, overload)
            }),
            Self::Stage(op, stage) => op.find(table).is_none_or(|op| {
                op.stages().is_empty() || op.stages().iter().any(|allowed| allowed == stage)
            }),
        }
    }
}

pub(super) fn is_of_class(op: &OpDef, class: &str) -> bool {
    op.class().is_none_or(|own| own.eq_ignore_ascii_case(class))
}

/// Every table, in the order that a user would reach for them: the stable releases from the oldest,
/// then previews, then the working table.
pub(super) fn candidates(schema: &Schema) -> impl Iterator<Item = &Table> {
    let with_preview = |preview| schema.releases().filter(move |it| it.is_preview() == preview);
    let working = schema.working_index().into_iter().map(|index| schema.table_at(index));
    with_preview(false).chain(with_preview(true)).map(Release::table).chain(working)
}
