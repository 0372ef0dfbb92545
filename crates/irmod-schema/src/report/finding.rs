//! One thing that a check found.

use std::fmt;
use std::path::Path;

use irmod_core::schema::Location;

use super::breaks::{Breaks, Files};
use super::rule::{Rule, Severity};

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
    /// Which of its report's causes it follows from.
    pub(crate) cause: Option<usize>,
}

impl Finding {
    /// A waived finding stays in every report, with its reason.
    pub(crate) fn may_be_folded(&self) -> bool {
        matches!(self.excuse, None | Some(Excuse::Declared))
    }
}

#[doc(hidden)]
impl Finding {
    pub fn new(rule: &'static Rule, message: String) -> Self {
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
            cause: None,
        }
    }

    pub fn about(self, op: &str, id: Option<u32>) -> Self {
        Self { op: Some(op.into()), id, ..self }
    }

    pub fn in_module(self, path: impl AsRef<Path>) -> Self {
        Self { module: Some(path.as_ref().display().to_string()), ..self }
    }

    pub fn of_symbol(self, name: &[u8]) -> Self {
        Self { symbol: Some(String::from_utf8_lossy(name).into_owned()), ..self }
    }

    pub fn with_diff(self, diff: String) -> Self {
        Self { diff: Some(diff), ..self }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub fn see(self, location: Option<Location>, label: &str) -> Self {
        Self { related: location.map(|location| (location, label.into())), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn breaking(self, old_modules: Files, new_modules: Files) -> Self {
        let breaks = Breaks {
            old_modules_in_new_reader: old_modules,
            new_modules_in_old_reader: new_modules,
        };
        Self { breaks, ..self }
    }

    pub fn excuse(&mut self, excuse: Excuse) {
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
