//! What a comparison found.

mod breaks;
mod bump;
mod finding;
mod rule;

use std::fmt;

pub use breaks::{Breaks, Files};
pub use bump::{Bump, Level};
pub use finding::{Excuse, Finding};
use irmod_core::Error;
pub use rule::{Rule, Severity};

/// The outcome of a check. It prints as plain text, for a test's failure message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What was compared against; `None` if one thing was checked alone.
    pub old: Option<String>,
    /// What was checked.
    pub new: String,
    /// The worst come first.
    pub findings: Vec<Finding>,
    /// What could not be checked, and why.
    pub skipped: Vec<String>,
    /// The version bump that is needed, if two things were compared.
    pub bump: Option<Bump>,
    pub(crate) standard: Standard,
    /// Some module could not be read.
    pub(crate) is_incomplete: bool,
}

/// A [`Report`] in one word. It prints as that word, in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Outcome {
    /// The new side breaks nothing of the old.
    Compatible,
    /// It breaks something.
    Breaking,
    /// One table has no errors.
    Sound,
    /// It has some.
    Faulty,
    /// The modules do not differ.
    Equal,
    /// They do.
    Different,
    /// Some modules could not be read, and the rest passed.
    Incomplete,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Compatible => "compatible",
            Self::Breaking => "breaking",
            Self::Sound => "sound",
            Self::Faulty => "faulty",
            Self::Equal => "equal",
            Self::Different => "different",
            Self::Incomplete => "incomplete",
        })
    }
}

/// What it takes to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Standard {
    /// Of tables: no errors.
    Sound,
    /// Of modules: no errors.
    Compatible,
    /// Of modules: no findings.
    Equal,
}

impl Report {
    #[doc(hidden)]
    pub fn new(old: Option<String>, new: String, standard: Standard) -> Self {
        let (findings, skipped) = Default::default();
        Self { old, new, findings, skipped, bump: None, standard, is_incomplete: false }
    }

    /// Records that a module could not be compared, after which the report cannot pass.
    #[doc(hidden)]
    pub fn add_failure(&mut self, error: &Error) {
        self.skipped.push(error.to_string());
        self.is_incomplete = true;
    }

    /// Whether no finding is an error. Of modules, whether there is no finding at all, unless
    /// only breaking ones were asked for.
    pub fn passes(&self) -> bool {
        !self.has_fault() && !self.is_incomplete
    }

    fn has_fault(&self) -> bool {
        match self.standard {
            Standard::Equal => !self.findings.is_empty(),
            Standard::Sound | Standard::Compatible => self.count(Severity::Error) > 0,
        }
    }

    /// The number of findings of one severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// The outcome in one word.
    pub fn verdict(&self) -> Outcome {
        let [if_passed, if_failed] = match self.standard {
            Standard::Equal => [Outcome::Equal, Outcome::Different],
            _ if self.old.is_some() => [Outcome::Compatible, Outcome::Breaking],
            _ => [Outcome::Sound, Outcome::Faulty],
        };
        if self.has_fault() {
            if_failed
        } else if self.is_incomplete {
            Outcome::Incomplete
        } else {
            if_passed
        }
    }

    /// The verdict, what it is about and the counts, on one line.
    pub fn summary(&self) -> String {
        let counted = |count: usize, noun: &str| match count {
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        let mut counts = vec![
            counted(self.count(Severity::Error), "error"),
            counted(self.count(Severity::Warning), "warning"),
            counted(self.count(Severity::Info), "note"),
        ];
        if self.standard != Standard::Sound {
            let errors = self.count(Severity::Error);
            counts = vec![counted(self.findings.len(), "difference"), format!("{errors} breaking")];
        }
        let excused = self.findings.iter().filter(|finding| finding.excuse.is_some()).count();
        if excused > 0 {
            counts.push(counted(excused, "finding") + " declared or waived");
        }
        let old = self.old.as_ref().map(|old| format!("{old} -> ")).unwrap_or_default();
        format!("{}: {old}{} ({})", self.verdict(), self.new, counts.join(", "))
    }

    #[doc(hidden)]
    pub fn sort(&mut self) {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            finding.location.iter().try_for_each(|location| write!(f, "{location}: "))?;
            writeln!(f, "{}[{}]: {finding}", finding.severity, finding.rule.id)?;
            finding.help.iter().try_for_each(|help| writeln!(f, "  help: {help}"))?;
            finding.diff.iter().try_for_each(|diff| f.write_str(diff))?;
        }
        self.skipped.iter().try_for_each(|what| writeln!(f, "skipped: {what}"))?;
        f.write_str(&self.summary())?;
        self.bump.iter().try_for_each(|bump| write!(f, "\n{bump}"))
    }
}
