//! Why a release does not accept a module.

use std::fmt;

use serde::Serialize;

use super::declared::{Lack, SHADER_MODEL_OVER_DXIL};
use super::need::{Need, OpKey, candidates, is_of_class};
use crate::dialects::dxil;
use crate::dialects::spirv::sets;
use crate::schema::{OpDef, Schema, SpecVersion, Table};

/// One reason. It does not name the module, so modules with one fault have equal causes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// The kind of reason.
    pub kind: CauseKind,
    /// The op or enumerant at fault.
    pub op: Option<String>,
    /// Its number in the module.
    pub id: Option<u32>,
    /// The reason, for people.
    pub message: String,
}

/// The kind of a [`Cause`]. It prints as JSON spells it, such as `missing-op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CauseKind {
    /// The release cannot parse the file around the instructions.
    Container,
    /// The module's version is outside the release's range, or does not have what the module uses.
    Version,
    /// The release lacks an op.
    MissingOp,
    /// The release holds an op's ID for later use.
    ReservedOp,
    /// The release gives an op another ID, or its ID another meaning.
    RenumberedOp,
    /// An op's operands are not those that the release expects.
    Operands,
    /// The release lacks a SPIR-V enumerant.
    MissingEnumerant,
    /// A DXIL op has no such overload.
    Overload,
    /// A DXIL op is not allowed in the stage.
    Stage,
    /// The module needs a later SPIR-V version or shader model than the target.
    Target,
    /// Nothing is known against the module, but neither is it known to load.
    NotAssured,
    /// A SPIR-V module uses something without the extension or capability for it.
    Undeclared,
    /// A Slang module imports one that is not with it, or that the release may not load.
    Import,
}

impl fmt::Display for CauseKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Container => "container",
            Self::Version => "version",
            Self::MissingOp => "missing-op",
            Self::ReservedOp => "reserved-op",
            Self::RenumberedOp => "renumbered-op",
            Self::Operands => "operands",
            Self::MissingEnumerant => "missing-enumerant",
            Self::Overload => "overload",
            Self::Stage => "stage",
            Self::Target => "target",
            Self::NotAssured => "not-assured",
            Self::Undeclared => "undeclared",
            Self::Import => "import",
        })
    }
}

impl Serialize for CauseKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Cause {
    pub(super) fn new(kind: CauseKind, message: impl Into<String>) -> Self {
        Self { kind, op: None, id: None, message: message.into() }
    }

    pub(super) fn about(self, op: Option<&str>, id: Option<u32>) -> Self {
        Self { op: op.map(str::to_owned), id, ..self }
    }
}

/// Puts needs into words, for one release.
#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub schema: &'a Schema,
    pub table: &'a Table,
}

impl<'a> Wording<'a> {
    /// Why the release does not meet `need`.
    pub fn cause(self, need: &Need) -> Cause {
        let (table, subject) = (self.table, self.subject(need));
        let (kind, problem) = match need {
            Need::NotRelease { problem, .. } => return Cause::new(CauseKind::Operands, problem),
            Need::Version(_) => {
                let range = table.module_versions().unwrap_or(0..=0);
                let [low, high] = [*range.start(), *range.end()].map(|it| self.version(it));
                (CauseKind::Version, format!("is outside the {low} to {high} of {table}"))
            }
            Need::Op(op) => self.op_problem(op),
            Need::Undecoded(_) => (CauseKind::Operands, "has operands that do not fit it".into()),
            Need::Enumerant { .. } => (CauseKind::MissingEnumerant, format!("is not in {table}")),
            Need::Extended { .. } if extended_op(need, table).is_some() => {
                (CauseKind::Operands, format!("has operands that do not fit {table}"))
            }
            Need::Extension(_) | Need::Set(_) | Need::Extended { .. } => {
                (CauseKind::MissingOp, format!("is not in {table}"))
            }
            Need::Operands(..) | Need::Arguments(..) => {
                (CauseKind::Operands, format!("is not in {table}"))
            }
            Need::Callee(op, callee) => {
                let class = dxil::usage::split_callee(callee).0;
                match op.find(table).filter(|op| !is_of_class(op, class)) {
                    Some(op) => {
                        let problem =
                            format!("does not fit {table}, where the ID is `{}`", op.name());
                        (CauseKind::RenumberedOp, problem)
                    }
                    None => (CauseKind::Overload, format!("is an illegal overload in {table}")),
                }
            }
            Need::Stage(op, _) => {
                let allowed = op.find(table).map(|op| op.stages().join(", ")).unwrap_or_default();
                (CauseKind::Stage, format!("is not allowed by {table}, only in {allowed}"))
            }
        };
        let (op, id) = self.identity(need);
        Cause::new(kind, format!("{subject} {problem}{}", self.history(need))).about(op, id)
    }

    /// Why a module of this version may not have `need`.
    pub(super) fn own_cause(self, need: &Need, lack: Lack<'_>, version: SpecVersion) -> Cause {
        let (subject, what) = (self.subject(need), self.lack(lack));
        let (kind, message) = match lack {
            Lack::Version(_) | Lack::LastVersion(_) => (
                CauseKind::Version,
                format!("{subject} needs {what}, and the module is for {version}"),
            ),
            Lack::Extension(_) | Lack::Capability(_) => {
                (CauseKind::Undeclared, format!("{subject} needs {what}"))
            }
            Lack::Reserved => {
                (CauseKind::ReservedOp, format!("{subject} is reserved in {}", self.table))
            }
        };
        let (op, id) = self.identity(need);
        Cause::new(kind, message).about(op, id)
    }

    /// What is lacking, to follow "needs".
    pub(super) fn lack(self, lack: Lack<'_>) -> String {
        match lack {
            Lack::Version(least) => format!("{} {least}", self.version_noun()),
            Lack::LastVersion(last) => format!("{} {last} or earlier", self.version_noun()),
            Lack::Extension(name) => format!("the module to declare {name}"),
            Lack::Capability(names) => {
                format!("the module to declare the capability {}", names.join(" or "))
            }
            Lack::Reserved => "another release".into(),
        }
    }

    /// The name and number of the op or enumerant that a need is about.
    pub fn identity<'n>(self, need: &'n Need) -> (Option<&'n str>, Option<u32>)
    where
        'a: 'n,
    {
        let tables = || [self.table, self.schema.latest()].into_iter();
        match need {
            Need::Version(_) | Need::NotRelease { .. } => (None, None),
            Need::Extension(name) | Need::Set(name) => (Some(name), None),
            Need::Extended { number, .. } => (
                tables().find_map(|table| extended_op(need, table)).map(OpDef::name),
                Some(*number),
            ),
            Need::Op(op)
            | Need::Undecoded(op)
            | Need::Callee(op, _)
            | Need::Stage(op, _)
            | Need::Arguments(op, ..) => {
                let known = match (&op.name, need) {
                    (Some(name), _) => tables().find_map(|table| table.by_stable_name(name)),
                    (None, Need::Callee(..)) => None,
                    (None, _) => op.find(self.table),
                };
                (known.map(|op| op.name()).or(op.name.as_deref()), op.id)
            }
            Need::Operands(id, _) => (self.table.by_id(*id).map(|op| op.name()), Some(*id)),
            Need::Enumerant { kind, value } => {
                let known = tables().find_map(|table| table.enumeration(kind)?.enumerant(*value));
                (known.map(|enumerant| enumerant.name()), Some(*value))
            }
        }
    }

    /// What is needed, as the subject of a sentence.
    pub fn subject(self, need: &Need) -> String {
        let name = match self.identity(need) {
            (Some(name), Some(id)) => format!("`{name}` ({id})"),
            (Some(name), None) => format!("`{name}`"),
            (None, id) => id.map(|id| id.to_string()).unwrap_or_default(),
        };
        match need {
            Need::Version(version) => format!("{} {}", self.version_noun(), self.version(*version)),
            Need::Op(_) | Need::Undecoded(_) => format!("op {name}"),
            Need::NotRelease { problem, .. } => format!("an instruction ({problem})"),
            Need::Enumerant { kind, .. } => format!("{kind} {name}"),
            Need::Operands(_, tokens) => format!("op {name} with these {} operands", tokens.len()),
            Need::Arguments(_, _, count) => format!("op {name} with {count} operands"),
            Need::Extension(_) => format!("the extension {name}"),
            Need::Set(_) => format!("the instruction set {name}"),
            Need::Extended { set, .. } => format!("instruction {name} of {set}"),
            Need::Callee(_, callee) => format!("op {name} as `dx.op.{callee}`"),
            Need::Stage(_, stage) => format!("op {name} in the {stage} stage"),
        }
    }

    pub fn version_noun(self) -> &'static str {
        match self.table.dialect() {
            "spirv" => "SPIR-V version",
            "dxil" => "shader model",
            _ => "module version",
        }
    }

    pub fn version(self, version: u64) -> String {
        let (major, minor) = (version / 100, version % 100);
        match self.table.dialect() {
            "spirv" => format!("{major}.{minor}"),
            "dxil" => format!("{}.{minor}", major + SHADER_MODEL_OVER_DXIL),
            _ => version.to_string(),
        }
    }

    fn op_problem(self, op: &OpKey) -> (CauseKind, String) {
        let table = self.table;
        if op.name.is_none() && !op.by_id {
            return (CauseKind::MissingOp, "has no name that its writer's release settles".into());
        }
        let id = op.id.filter(|_| op.by_id);
        let same_name = op.name.as_deref().and_then(|name| table.by_stable_name(name));
        let reserved = table.reserved().any(|(reserved, _)| Some(reserved) == id);
        match (same_name, id.and_then(|id| table.by_id(id))) {
            (Some(known), _)
                if let Some(moved) = known.id().filter(|&it| id.is_some_and(|id| id != it)) =>
            {
                (CauseKind::RenumberedOp, format!("has the ID {moved} in {table}"))
            }
            (Some(known), _) => {
                let (stored, known) = (op.revision.unwrap_or(0), known.revision());
                let problem =
                    format!("has operand revision {stored}, and in {table} it is {known}");
                (CauseKind::Operands, problem)
            }
            (None, Some(other)) => {
                let problem = format!("is not in {table}, where the ID is `{}`", other.name());
                (CauseKind::RenumberedOp, problem)
            }
            (None, None) if reserved => (CauseKind::ReservedOp, format!("is reserved in {table}")),
            (None, None) => (CauseKind::MissingOp, format!("is not in {table}")),
        }
    }

    /// Which releases do meet the need, to end a message with.
    pub fn history(self, need: &Need) -> String {
        let meets = |table: &&Table| match need {
            Need::Callee(op, _) | Need::Stage(op, _) | Need::Arguments(op, ..) => {
                op.find(table).is_some() && need.is_met(table)
            }
            Need::Operands(id, _) => table.by_id(*id).is_some() && need.is_met(table),
            Need::Extended { .. } => extended_op(need, table).is_some() && need.is_met(table),
            _ => need.is_met(table),
        };
        let mut meeting = candidates(self.schema).filter(meets).map(Table::release);
        match (need, meeting.next()) {
            (Need::Undecoded(_), _) => String::new(),
            (_, None) => "; no known release has it".into(),
            (_, Some(first)) if meets(&self.schema.latest()) => format!("; first in {first}"),
            (_, Some(first)) => match meeting.last() {
                Some(last) => format!("; only in {first} to {last}"),
                None => format!("; only in {first}"),
            },
        }
    }
}

fn extended_op(need: &Need, table: &Table) -> Option<&'static OpDef> {
    let Need::Extended { set, number, .. } = need else { return None };
    sets::imported(set, table)?.by_id(*number)
}
