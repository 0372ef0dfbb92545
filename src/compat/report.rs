//! What a comparison found.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Serialize;

use super::{Rule, Severity};
use crate::error::Error;
use crate::schema::Location;

/// Kinds of stored module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Files {
    /// The dialect's own files, which hold IDs.
    pub native: bool,
    /// `.irm` files, which hold stable names.
    pub irm: bool,
}

impl Files {
    pub(crate) const NONE: Self = Self { native: false, irm: false };
    pub(crate) const NATIVE: Self = Self { native: true, irm: false };
    pub(crate) const ALL: Self = Self { native: true, irm: true };

    /// Whether it includes either kind.
    pub fn any(self) -> bool {
        self.native || self.irm
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.native, self.irm) {
            (true, true) => "native and .irm",
            (true, false) => "native",
            (false, true) => ".irm",
            (false, false) => "none",
        })
    }
}

/// Whom a change breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Breaks {
    /// The modules from before the change that a reader from after it refuses or misreads.
    pub old_modules_in_new_reader: Files,
    /// The modules from after the change that a reader from before it refuses or misreads.
    pub new_modules_in_old_reader: Files,
}

impl Breaks {
    /// Whether it breaks anyone.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl fmt::Display for Breaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OLD: &str = "old modules in a new reader";
        const NEW: &str = "new modules in an old reader";
        match (self.old_modules_in_new_reader, self.new_modules_in_old_reader) {
            (Files::NONE, Files::NONE) => f.write_str("nobody"),
            (old, Files::NONE) => write!(f, "{OLD} ({old})"),
            (Files::NONE, new) => write!(f, "{NEW} ({new})"),
            (old, new) if old == new => write!(f, "{OLD} and {NEW} ({old})"),
            (old, new) => write!(f, "{OLD} ({old}) and {NEW} ({new})"),
        }
    }
}

/// Why a finding does not fail the check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excuse {
    /// The oldest supported module version rose past every module that it breaks.
    Declared,
    /// The schema declares a migration for the op.
    Migrated,
    /// A maintainer accepted it, for this reason.
    Waived(String),
}

impl fmt::Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declared => f.write_str("declared by the version bump"),
            Self::Migrated => f.write_str("the schema declares a migration"),
            Self::Waived(reason) => write!(f, "waived: {reason}"),
        }
    }
}

/// One change or fault.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: &'static Rule,
    /// How much it matters, after any excuse.
    pub severity: Severity,
    /// The op's name on the old side, or on the new side if the old lacks it.
    pub op: Option<String>,
    /// The op's ID on the old side, or on the new side if the old lacks it.
    pub id: Option<u32>,
    /// What happened.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Whom it is known to break.
    pub breaks: Breaks,
    /// Why it passes all the same.
    pub excuse: Option<Excuse>,
    /// The place to look at.
    pub location: Option<Location>,
    /// A second place, and what it shows.
    pub related: Option<(Location, String)>,
    /// The module that it is about, if folders were compared.
    pub module: Option<String>,
    /// The symbol that it is about, if modules were compared.
    pub symbol: Option<String>,
    /// The changed instructions. Each line starts with `-`, `+` or a space.
    pub diff: Option<String>,
}

impl Finding {
    pub(crate) fn new(rule: &'static Rule, message: String) -> Self {
        Self {
            rule,
            severity: rule.severity,
            op: None,
            id: None,
            message,
            help: None,
            breaks: Breaks::default(),
            excuse: None,
            location: None,
            related: None,
            module: None,
            symbol: None,
            diff: None,
        }
    }

    pub(crate) fn about(self, op: &str, id: Option<u32>) -> Self {
        Self { op: Some(op.into()), id, ..self }
    }

    pub(crate) fn in_module(self, path: impl AsRef<Path>) -> Self {
        Self { module: Some(path.as_ref().display().to_string()), ..self }
    }

    pub(crate) fn of_symbol(self, name: &[u8]) -> Self {
        Self { symbol: Some(String::from_utf8_lossy(name).into_owned()), ..self }
    }

    pub(crate) fn with_diff(self, diff: String) -> Self {
        Self { diff: Some(diff), ..self }
    }

    pub(crate) fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn see(self, location: Option<Location>, label: &str) -> Self {
        Self { related: location.map(|location| (location, label.into())), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn breaking(self, old_modules: Files, new_modules: Files) -> Self {
        let breaks = Breaks {
            old_modules_in_new_reader: old_modules,
            new_modules_in_old_reader: new_modules,
        };
        Self { breaks, ..self }
    }

    pub(crate) fn excuse(&mut self, excuse: Excuse) {
        (self.severity, self.excuse, self.help) = (Severity::Info, Some(excuse), None);
    }
}

/// The message, whom it breaks and any excuse, on one line.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.iter().try_for_each(|module| write!(f, "{module}: "))?;
        f.write_str(&self.message)?;
        if self.breaks.any() {
            write!(f, "; breaks {}", self.breaks)?;
        }
        self.excuse.iter().try_for_each(|excuse| write!(f, "; {excuse}"))
    }
}

/// How far a version has to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Old and new read each other's modules.
    None,
    /// New modules may need a new reader: the newest module version rises.
    Minor,
    /// Old modules break: the oldest module version rises too.
    Major,
}

/// The version bump that a change needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bump {
    /// How far.
    pub level: Level,
    /// The least module versions that declare the change, if the old side has any to raise.
    pub module_versions: Option<RangeInclusive<u64>>,
    /// Whether the new side has made it, if that can be told.
    pub made: Option<bool>,
    /// There are errors that this bump does not account for, and mending them may call for another.
    pub errors_first: bool,
}

impl fmt::Display for Bump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("version bump needed: ")?;
        match (self.level, self.module_versions.as_ref().map(|it| (it.start(), it.end()))) {
            (Level::None, _) if self.errors_first => return f.write_str("fix the errors first"),
            (Level::None, _) => return f.write_str("none"),
            (Level::Minor, None) => f.write_str("minor, as new modules may need a new reader")?,
            (Level::Major, None) => f.write_str("major, as old modules break")?,
            (Level::Minor, Some((_, newest))) => {
                write!(f, "minor, to maximum module version {newest}")?
            }
            (Level::Major, Some((oldest, newest))) => {
                write!(f, "major, to minimum module version {oldest} and maximum {newest}")?
            }
        }
        f.write_str(match self.made {
            Some(true) => " (made)",
            Some(false) => " (not made)",
            None => "",
        })?;
        f.write_str(if self.errors_first { ", but fix the errors first" } else { "" })
    }
}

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

/// A [`Report`] in one word, as which it prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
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
        self.serialize(f)
    }
}

/// What it takes to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standard {
    /// Of tables: no errors.
    Sound,
    /// Of modules: no errors.
    Compatible,
    /// Of modules: no findings.
    Equal,
}

impl Report {
    pub(crate) fn new(old: Option<String>, new: String, standard: Standard) -> Self {
        let (findings, skipped) = Default::default();
        Self { old, new, findings, skipped, bump: None, standard, is_incomplete: false }
    }

    /// Records that a module could not be compared, after which the report cannot pass.
    pub(crate) fn add_failure(&mut self, error: &Error) {
        self.skipped.push(error.to_string());
        self.is_incomplete = true;
    }

    /// Whether no finding is an error. Of modules, whether there is no finding at all, unless
    /// [`only_breaking`](super::module::Differ::only_breaking) ones count.
    pub fn passes(&self) -> bool {
        !self.has_fault() && !self.is_incomplete
    }

    fn has_fault(&self) -> bool {
        self.findings
            .iter()
            .any(|it| it.severity == Severity::Error || self.standard == Standard::Equal)
    }

    /// The number of findings of one severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// The outcome in one word.
    pub fn verdict(&self) -> Outcome {
        match (self.old.is_some(), self.passes()) {
            (_, false) if !self.has_fault() => Outcome::Incomplete,
            (_, true) if self.standard == Standard::Equal => Outcome::Equal,
            (_, false) if self.standard == Standard::Equal => Outcome::Different,
            (true, true) => Outcome::Compatible,
            (true, false) => Outcome::Breaking,
            (false, true) => Outcome::Sound,
            (false, false) => Outcome::Faulty,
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

    pub(crate) fn sort(&mut self) {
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
