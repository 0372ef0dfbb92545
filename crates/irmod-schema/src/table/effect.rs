//! Whether a change allows less, or more.

use foldhash::HashSet;

use crate::report::{Files, Finding, Severity};

/// What a change does to the instructions that are valid.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Effect {
    pub loses: bool,
    pub gains: bool,
}

impl Effect {
    pub const NEITHER: Self = Self { loses: false, gains: false };
    pub const BOTH: Self = Self { loses: true, gains: true };
    pub const LOSS: Self = Self { loses: true, gains: false };

    /// Makes the finding an error only if the change takes something away.
    pub fn judge(self, finding: Finding) -> Finding {
        let files = |affected| if affected { Files::ALL } else { Files::NONE };
        let severity = if self.loses { Severity::Error } else { Severity::Info };
        finding.severity(severity).breaking(files(self.loses), files(self.gains))
    }

    /// The effect of changing a limit, such as the stages that allow an op.
    pub fn of_limits(old: &[String], new: &[String]) -> Self {
        Self { loses: allows_more(old, new), gains: allows_more(new, old) }
    }
}

/// Whether `limit` allows something that `other` does not. An empty limit allows everything.
fn allows_more(limit: &[String], other: &[String]) -> bool {
    let other: HashSet<_> = other.iter().collect();
    !other.is_empty() && (limit.is_empty() || limit.iter().any(|it| !other.contains(it)))
}
