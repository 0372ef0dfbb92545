//! One thing that a module needs of a release.

use std::fmt::Debug;

use super::cause::{Cause, CauseKind, Subject};
use super::reader::Reader;
use crate::schema::Table;

/// One thing that a module needs, in a form that any release can be held against.
///
/// Only the first two methods are required.
pub trait Need: Debug + Send + Sync {
    /// Whether the release with this table meets it.
    fn is_met(&self, table: &Table) -> bool;

    /// What is needed.
    fn subject(&self, reader: Reader<'_>) -> Subject;

    /// The rest of the sentence that says why `reader` does not meet it, and the kind of that cause.
    fn problem(&self, reader: Reader<'_>) -> (CauseKind, String) {
        (CauseKind::MissingOp, format!("is not in {}", reader.table))
    }

    /// Whether the release has the op that this need is a detail of, such as one of its overloads.
    ///
    /// Where the op is missing, such a need should count as met, so that one fault gives one cause.
    /// This then keeps a message from naming that release as one that would do.
    fn applies_to(&self, _table: &Table) -> bool {
        true
    }

    /// Whether a comparison of two modules has a finding for it when only the new one needs it, as
    /// it has for an op.
    fn is_listed_in_diff(&self) -> bool {
        false
    }

    /// Which releases meet it, as in "first in 1.8" or "only in 1 to 3".
    fn history(&self, reader: Reader<'_>) -> String {
        let has_it = |table: &Table| self.applies_to(table) && self.is_met(table);
        let mut releases = reader.candidates().filter(|table| has_it(table)).map(Table::release);
        let Some(first) = releases.next() else {
            return "no known release has it".into();
        };
        if has_it(reader.schema.latest()) {
            return format!("first in {first}");
        }
        match releases.last() {
            Some(last) => format!("only in {first} to {last}"),
            None => format!("only in {first}"),
        }
    }

    /// Why `reader` does not meet it: the subject, the problem and the history.
    fn cause(&self, reader: Reader<'_>) -> Cause {
        let (kind, problem) = self.problem(reader);
        self.subject(reader).cause(kind, format_args!("{problem}; {}", self.history(reader)))
    }
}
