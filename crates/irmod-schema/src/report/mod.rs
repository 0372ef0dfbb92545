//! What a comparison found.

mod breaks;
mod bump;
mod causes;
mod finding;
mod rule;

use std::borrow::Cow;
use std::fmt;

pub use breaks::{Breaks, Files};
pub use bump::{Bump, Level};
pub(crate) use causes::Causes;
pub use finding::{Excuse, Finding};
use irmod_core::Error;
pub use rule::{Rule, Severity};

use crate::rules::UNUSED_WAIVER;

/// The outcome of a check. It prints as plain text, [condensed](Self::condensed), for a test's failure message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What was compared against; `None` if one thing was checked alone.
    pub old: Option<String>,
    /// What was checked.
    pub new: String,
    /// One for each op and rule. The worst come first.
    pub findings: Vec<Finding>,
    /// What could not be checked, and why.
    pub skipped: Vec<String>,
    /// What was taken for granted in reading the tables, such as that a macro is not defined.
    pub assumed: Vec<String>,
    /// The version bump that is needed, if two things were compared.
    pub bump: Option<Bump>,
    pub(crate) causes: Causes,
    pub(crate) standard: Standard,
    /// Some module could not be read.
    pub(crate) is_incomplete: bool,
    /// How many modules changed, if some of them may have no finding.
    changed_modules: Option<usize>,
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
        let (findings, skipped, assumed, bump, causes) = Default::default();
        Self {
            old,
            new,
            findings,
            skipped,
            assumed,
            bump,
            causes,
            standard,
            is_incomplete: false,
            changed_modules: None,
        }
    }

    /// The report for people, with the same verdict. Findings that have one cause, such as an
    /// inserted op and all the ops that it moved, become one.
    pub fn condensed(&self) -> Cow<'_, Self> {
        if self.causes.findings.is_empty() {
            return Cow::Borrowed(self);
        }
        let has_summary = self.causes.has_summary;
        let mut condensed = Self {
            findings: self.causes.fold(&self.findings),
            skipped: self.skipped.clone(),
            assumed: self.assumed.clone(),
            bump: self.bump.clone(),
            causes: Causes { findings: Vec::new(), has_summary },
            is_incomplete: self.is_incomplete,
            ..Self::new(self.old.clone(), self.new.clone(), self.standard)
        };
        if !has_summary {
            condensed.sort();
        }
        Cow::Owned(condensed)
    }

    /// Whether a table was renumbered wholesale. The [condensed](Self::condensed) findings then
    /// start with a summary of that, and are best read in their order.
    pub fn starts_with_summary(&self) -> bool {
        self.causes.has_summary
    }

    /// Records that a module could not be compared, after which the report cannot pass.
    #[doc(hidden)]
    pub fn add_failure(&mut self, error: &Error) {
        self.skipped.push(error.to_string());
        self.is_incomplete = true;
    }

    /// Records how many modules changed, where the findings do not show that.
    #[doc(hidden)]
    pub fn set_changed_modules(&mut self, count: usize) {
        self.changed_modules = Some(count);
    }

    /// Records that the new side was checked alone.
    #[doc(hidden)]
    pub fn add_missing_baseline(&mut self, old: &str) {
        self.skipped.push(format!("the comparison, as {old} has nothing to compare with yet"));
    }

    /// Takes in the report of one of several tables. The bump is the most pressing of theirs.
    pub(crate) fn add_part(&mut self, table: &str, mut part: Self) {
        for finding in part.findings.iter_mut().chain(&mut part.causes.findings) {
            finding.message = format!("in `{table}`, {}", finding.message);
        }
        self.causes.append(part.causes, &mut part.findings);
        self.findings.extend(part.findings);
        self.skipped.extend(part.skipped.iter().map(|what| format!("in `{table}`, {what}")));
        self.assumed.extend(part.assumed.iter().map(|what| format!("in `{table}`, {what}")));

        let bumps = self.bump.take().into_iter().chain(part.bump);
        self.bump = bumps.max_by_key(|it| (!it.sounds_sufficient(), it.level));
        self.settle_bump();
    }

    /// Has the bump say so if there are errors that it does not account for.
    pub(crate) fn settle_bump(&mut self) {
        let has_errors = self.count(Severity::Error) > 0;
        if let Some(bump) = &mut self.bump {
            bump.errors_first = has_errors && bump.sounds_sufficient();
        }
    }

    /// Whether no finding is an error. Of modules, whether there is no finding at all, unless
    /// only breaking ones were asked for.
    pub fn passes(&self) -> bool {
        !self.has_fault() && !self.is_incomplete
    }

    fn has_fault(&self) -> bool {
        match self.standard {
            Standard::Equal => {
                let has_changes = self.differences() > 0 || self.changed_modules > Some(0);
                has_changes || self.count(Severity::Error) > 0
            }
            Standard::Sound | Standard::Compatible => self.count(Severity::Error) > 0,
        }
    }

    /// The number of findings about modules, and not about waivers.
    fn differences(&self) -> usize {
        self.findings.iter().filter(|finding| *finding.rule != UNUSED_WAIVER).count()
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
            counts = match self.changed_modules {
                Some(count) => {
                    vec![counted(count, "changed module"), counted(errors, "breaking change")]
                }
                None => {
                    vec![counted(self.differences(), "difference"), format!("{errors} breaking")]
                }
            };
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
        let condensed = self.condensed();
        for finding in &condensed.findings {
            finding.location.iter().try_for_each(|location| write!(f, "{location}: "))?;
            writeln!(f, "{}[{}]: {finding}", finding.severity, finding.rule.id)?;
            finding.help.iter().try_for_each(|help| writeln!(f, "  help: {help}"))?;
            finding.diff.iter().try_for_each(|diff| f.write_str(diff))?;
        }
        self.assumed.iter().try_for_each(|what| writeln!(f, "assumed: {what}"))?;
        self.skipped.iter().try_for_each(|what| writeln!(f, "skipped: {what}"))?;
        f.write_str(&condensed.summary())?;
        self.bump.iter().try_for_each(|bump| write!(f, "\n{bump}"))
    }
}
