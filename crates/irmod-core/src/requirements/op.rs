//! The need for an op.

use std::borrow::Cow;

use super::cause::{Cause, CauseKind, Subject};
use super::need::Need;
use super::reader::Reader;
use crate::module::{StoredOp, other_signature};
use crate::schema::{OpDef, Table, preset_names};

/// How a reader finds its own op for one that a module stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Match {
    /// By stable name and operand revision, as irmod loads a module.
    Name,
    /// By ID too, as a compiler reads its native file.
    Id,
    /// By ID, whatever the operand revision. The dialect has to add needs for the operands.
    IdInAnyRevision,
}

/// The need for one op.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpNeed {
    id: Option<u32>,
    name: Option<Cow<'static, str>>,
    /// None if any will do.
    revision: Option<u32>,
    signature: Option<Box<str>>,
    goes_by_id: bool,
    /// For an op with no name: the module's writer, which alone knows what the ID means.
    producer: Option<Box<str>>,
}

impl OpNeed {
    /// The need for an op that a reader finds in this way.
    pub fn new(op: StoredOp<'_>, matching: Match) -> Self {
        // Most ops of a shader have preset names, which need no copy.
        let keep = |name: &str| match op.id.and_then(preset_names::get) {
            Some(preset) if preset == name => Cow::Borrowed(preset),
            _ => Cow::Owned(name.to_owned()),
        };
        Self {
            id: op.id,
            name: op.name.map(keep),
            revision: (matching != Match::IdInAnyRevision).then_some(op.revision),
            signature: op.signature.map(Box::from),
            goes_by_id: matching != Match::Name && op.id.is_some(),
            producer: None,
        }
    }

    pub(super) fn written_by(self, producer: Option<&str>) -> Self {
        let is_bare_id = self.name.is_none() && !self.goes_by_id;
        Self { producer: producer.filter(|_| is_bare_id).map(Box::from), ..self }
    }

    /// The same op, for a reader that goes by its ID.
    #[must_use]
    pub fn by_id(&self) -> Self {
        Self { goes_by_id: true, ..self.clone() }
    }

    /// A named op is the same need under any number that a reader does not go by.
    pub(super) fn without_unused_id(&self) -> Self {
        let is_id_used = self.goes_by_id || self.name.is_none();
        Self { id: self.id.filter(|_| is_id_used), ..self.clone() }
    }

    /// The op's stable name, unless the module has only its ID.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The op's number in the module.
    pub fn id(&self) -> Option<u32> {
        self.id
    }

    /// The op that `table` has for this one, if it means the same.
    pub fn find<'t>(&self, table: &'t Table) -> Option<&'t OpDef> {
        let Some(revision) = self.revision else {
            return self.find_in_any_revision(table);
        };
        let signature = self.signature.as_deref();
        let stored = StoredOp { signature, ..StoredOp::new(self.name(), self.id, revision) };
        if self.goes_by_id {
            // Such a reader takes every file for one of its own.
            stored.resolve(table, Some(table.release())).filter(|op| op.id() == self.id)
        } else {
            stored.resolve(table, self.producer.as_deref())
        }
    }

    fn find_in_any_revision<'t>(&self, table: &'t Table) -> Option<&'t OpDef> {
        let op = match self.id {
            Some(id) => table.by_id(id)?,
            None => table.by_stable_name(self.name()?)?,
        };
        self.name().is_none_or(|name| name == op.stable_name()).then_some(op)
    }
}

impl Need for OpNeed {
    fn is_met(&self, table: &Table) -> bool {
        self.find(table).is_some()
    }

    fn subject(&self, reader: Reader<'_>) -> Subject {
        let known = match self.name() {
            Some(name) => reader.own_and_latest().find_map(|table| table.by_stored_name(name)),
            None => self.find(reader.table),
        };
        Subject::named("op", known.map(OpDef::name).or(self.name()), self.id)
    }

    fn problem(&self, reader: Reader<'_>) -> (CauseKind, String) {
        let table = reader.table;
        if self.name.is_none() && !self.goes_by_id {
            return (CauseKind::MissingOp, "has no name that its writer's release settles".into());
        }
        let needed_id = self.id.filter(|_| self.goes_by_id);
        if let Some(namesake) = self.name().and_then(|name| table.by_stored_name(name)) {
            if table.conventions.derived || self.signature.is_some() {
                return (CauseKind::Operands, other_signature(self.signature.as_deref(), namesake));
            }
            if let (Some(needed), Some(moved)) = (needed_id, namesake.id())
                && needed != moved
            {
                return (CauseKind::RenumberedOp, format!("has the ID {moved} in {table}"));
            }
            let (stored, known) = (self.revision.unwrap_or(0), namesake.revision());
            let problem = format!("has operand revision {stored}, and in {table} it is {known}");
            return (CauseKind::Operands, problem);
        }
        if let Some(other) = needed_id.and_then(|id| table.by_id(id)) {
            let problem = format!("is not in {table}, where the ID is `{}`", other.name());
            return (CauseKind::RenumberedOp, problem);
        }
        if table.reserved().any(|(reserved, _)| Some(reserved) == needed_id) {
            return (CauseKind::ReservedOp, format!("is reserved in {table}"));
        }
        (CauseKind::MissingOp, format!("is not in {table}"))
    }

    fn is_listed_in_diff(&self) -> bool {
        true
    }
}

/// An op with an instruction whose words do not fit its operands. No release takes that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UndecodedOp(pub OpNeed);

impl Need for UndecodedOp {
    fn is_met(&self, _: &Table) -> bool {
        false
    }

    fn subject(&self, reader: Reader<'_>) -> Subject {
        self.0.subject(reader)
    }

    fn cause(&self, reader: Reader<'_>) -> Cause {
        self.subject(reader).cause(CauseKind::Operands, "has operands that do not fit it")
    }
}
