//! What one release makes of one module.

use irmod_core::requirements::{Cause, Needs, OptionalFeature};
use serde::Serialize;

/// Whether a release takes a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Answer {
    /// It does.
    Accepted,
    /// It does after the migration that its schema declares.
    NeedsMigration,
    /// It may, but there are no grounds to say so.
    NotAssured,
    /// It does not.
    Rejected,
}

/// What one release makes of one module.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// If there is an answer about the [`ir`](Self::ir) too, this is about that release's compiler.
    pub answer: Answer,
    /// Why the answer is not [`Answer::Accepted`].
    pub causes: Vec<Cause>,
    /// The oldest release that accepts the module, whatever the target.
    pub oldest_release: Option<String>,
    /// What the module needs that some devices lack. Empty if the target is a device, since that
    /// either has a feature or gives a cause.
    pub optional_features: Vec<OptionalFeature>,
    /// The answer about the IR alone, if the dialect's
    /// [compiler](crate::dialects::requirements::Compiler) asks more of a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ir: Option<Resolution>,
    #[serde(skip)]
    pub(super) needs: Needs,
}

/// Whether a module's IR resolves under a release's op table, as irmod would load it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resolution {
    /// Whether it does.
    pub resolves: bool,
    /// Why it does not.
    pub causes: Vec<Cause>,
    /// The oldest release under which it does.
    pub oldest_release: Option<String>,
    /// The name of the compiler that the rest of the verdict is about.
    #[serde(skip)]
    pub compiler: &'static str,
}
