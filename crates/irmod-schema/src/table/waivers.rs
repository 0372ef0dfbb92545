//! Applies a maintainer's decisions to the findings of one check.

use foldhash::HashMap;

use crate::decisions::{Decisions, Waiver};
use crate::report::{Excuse, Finding, Severity};
use crate::upstream::{Input, TableImporter};

pub(super) struct Waivers<'a> {
    decisions: &'a Decisions,
    importer: &'a dyn TableImporter,
    by_rule_and_op: HashMap<(&'static str, String), Tracked<'a>>,
    /// What stands for the op in a finding about versions.
    version: String,
}

struct Tracked<'a> {
    waiver: &'a Waiver,
    has_matched: bool,
}

impl<'a> Waivers<'a> {
    pub fn new(decisions: &'a Decisions, checked: &Input) -> Self {
        let mut by_rule_and_op = HashMap::default();
        for waiver in &decisions.waivers {
            let key = (waiver.rule.id(), waiver.op.clone());
            by_rule_and_op.insert(key, Tracked { waiver, has_matched: false });
        }
        let versions = checked.module_versions();
        let version = versions.map(|it| it.end().to_string()).unwrap_or_default();
        Self { decisions, importer: checked.importer, by_rule_and_op, version }
    }

    pub fn apply(&mut self, finding: &mut Finding) {
        if finding.severity == Severity::Error && self.tolerates(finding) {
            finding.severity = Severity::Warning;
        }
        if finding.severity == Severity::Warning && self.decisions.denied.contains(&finding.rule) {
            finding.severity = Severity::Error;
        }
        if self.by_rule_and_op.is_empty() {
            return;
        }
        let op = finding.op.as_ref().unwrap_or(&self.version);
        if let Some(tracked) = self.by_rule_and_op.get_mut(&(finding.rule.id(), op.clone())) {
            tracked.has_matched = true;
            finding.excuse(Excuse::Waived(tracked.waiver.reason.clone()));
        }
    }

    fn tolerates(&self, finding: &Finding) -> bool {
        let lists_it = |decisions: &Decisions| decisions.tolerated.contains(&finding.message);
        lists_it(self.decisions) || self.importer.standing_decisions().is_some_and(lists_it)
    }

    /// A finding for each waiver that has matched none.
    pub fn unused(mut self) -> Vec<Finding> {
        let mut unused = Vec::new();
        for waiver in &self.decisions.waivers {
            if !self.by_rule_and_op[&(waiver.rule.id(), waiver.op.clone())].has_matched {
                unused.push(waiver.unused());
            }
        }
        unused.iter_mut().for_each(|finding| self.apply(finding));
        unused
    }
}
