//! What a DXIL module needs of an op, besides that a release has it.

use irmod_core::requirements::{CauseKind, Need, OpNeed, Reader, Subject};
use irmod_core::schema::Table;

use super::callee::Callee;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DxilNeed {
    pub op: OpNeed,
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Detail {
    /// The op takes this many arguments. This stands in for the revision of an op with no name.
    Arguments(Callee, usize),
    /// It has this class and overload.
    Callee(Callee),
    /// It is allowed in this stage.
    Stage(&'static str),
}

impl Need for DxilNeed {
    fn is_met(&self, table: &Table) -> bool {
        let Some(op) = self.op.find(table) else { return true };
        match &self.detail {
            // Another class is the callee's fault.
            Detail::Arguments(callee, count) => {
                !callee.has_class_of(op) || op.operands().len() == *count
            }
            Detail::Callee(callee) => callee.has_class_of(op) && callee.is_overload_of(op),
            Detail::Stage(stage) => {
                op.stages().is_empty() || op.stages().iter().any(|allowed| allowed == stage)
            }
        }
    }

    fn subject(&self, reader: Reader<'_>) -> Subject {
        let op = self.op.subject(reader);
        match &self.detail {
            Detail::Arguments(_, count) => op.followed_by(format_args!("with {count} operands")),
            Detail::Callee(callee) => {
                // What the reader has under a bare ID may be another op.
                let is_bare_id = self.op.name().is_none();
                let op = if is_bare_id { Subject::named("op", None, self.op.id()) } else { op };
                op.followed_by(format_args!("as `{callee}`"))
            }
            Detail::Stage(stage) => op.followed_by(format_args!("in the {stage} stage")),
        }
    }

    fn problem(&self, reader: Reader<'_>) -> (CauseKind, String) {
        let table = reader.table;
        let op = self.op.find(table);
        match &self.detail {
            Detail::Arguments(..) => (CauseKind::Operands, format!("is not in {table}")),
            Detail::Callee(callee) => match op {
                Some(op) if !callee.has_class_of(op) => {
                    let problem = format!("does not fit {table}, where the ID is `{}`", op.name());
                    (CauseKind::RenumberedOp, problem)
                }
                _ => (CauseKind::Overload, format!("is an illegal overload in {table}")),
            },
            Detail::Stage(_) => {
                let allowed = op.map(|op| op.stages().join(", ")).unwrap_or_default();
                (CauseKind::Stage, format!("is not allowed by {table}, only in {allowed}"))
            }
        }
    }

    fn applies_to(&self, table: &Table) -> bool {
        self.op.is_met(table)
    }
}
