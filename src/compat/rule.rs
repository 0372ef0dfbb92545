//! Kinds of finding, and how much each matters.

use std::fmt;

use serde::Serialize;

/// One kind of finding.
#[derive(Debug, Eq)]
pub struct Rule {
    pub(crate) id: &'static str,
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) explanation: &'static str,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Rule {
    /// The rule with this ID, among those for [tables](super::table::RULES) and for
    /// [modules](super::module::RULES).
    pub fn find(id: &str) -> Option<&'static Self> {
        super::table::RULES.iter().chain(super::module::RULES).copied().find(|rule| rule.id == id)
    }

    /// The name that reports and waivers use, such as `id-reused`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// The usual severity of its findings. The explanation gives the exceptions.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What it finds, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Why that matters, and what to do about it.
    pub fn explanation(&self) -> &'static str {
        self.explanation
    }
}

/// How much a finding matters. Only an error fails a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Harmless, declared or waived.
    Info,
    /// It may break modules.
    Warning,
    /// It breaks modules, or the table is at fault.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Declares a list of rules, and each of them.
macro_rules! rules {
    (
        $(#[$doc:meta])* $list:ident;
        $($name:ident = $id:literal, $severity:ident, $summary:literal, $explanation:literal;)*
    ) => {
        $(pub(super) static $name: $crate::compat::Rule = $crate::compat::Rule {
            id: $id,
            severity: $crate::compat::Severity::$severity,
            summary: $summary,
            explanation: $explanation,
        };)*

        $(#[$doc])*
        pub static $list: &[&$crate::compat::Rule] = &[$(&$name),*];
    };
}
pub(super) use rules;
