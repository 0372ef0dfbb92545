//! Kinds of finding, and how much each matters.

use std::fmt;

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
    #[doc(hidden)]
    pub const fn new(
        id: &'static str,
        severity: Severity,
        summary: &'static str,
        explanation: &'static str,
    ) -> Self {
        Self { id, severity, summary, explanation }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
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
#[doc(hidden)]
#[macro_export]
macro_rules! declare_rules {
    (
        $(#[$doc:meta])* $list:ident;
        $($name:ident = $id:literal, $severity:ident, $summary:literal, $explanation:literal;)*
    ) => {
        $(#[doc = $summary] pub static $name: $crate::report::Rule = $crate::report::Rule::new(
            $id,
            $crate::report::Severity::$severity,
            $summary,
            $explanation,
        );)*

        $(#[$doc])*
        pub static $list: &[&$crate::report::Rule] = &[$(&$name),*];
    };
}
