//! How much a comparison of modules finds out.

use irmod_schema::module_rules as rules;

use crate::compat::Rule;

/// How much a [`Differ`](super::Differ) tells of two modules that differ. The verdict is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Every difference, with the changed lines.
    #[default]
    Lines,
    /// What breaks, and what else became of the interface. An edit of the body gives no finding.
    /// For shaders, this is several times as fast.
    Interface,
}

impl Detail {
    /// Whether a rule has all its findings.
    pub(super) fn covers(self, rule: &Rule) -> bool {
        let about_body = [
            // These two are about local symbols too.
            &rules::SYMBOL_ADDED,
            &rules::SYMBOL_REMOVED,
            &rules::SYMBOL_CHANGED,
            &rules::DECLARATIONS_CHANGED,
            &rules::REORDERED,
            &rules::OP_NEEDED,
            &rules::ATTACHMENT_CHANGED,
        ];
        self == Self::Lines || !about_body.contains(&rule)
    }
}
