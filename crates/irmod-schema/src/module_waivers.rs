//! Applies a maintainer's waivers to the findings of one comparison of modules.

use foldhash::HashMap;

use crate::decisions::{Decisions, Waiver};
use crate::report::{Excuse, Finding, Rule, Severity};
use crate::rules::UNUSED_WAIVER;

/// The waivers of rules about modules, and which of them have matched a finding.
#[derive(Debug)]
pub struct ModuleWaivers<'a> {
    decisions: &'a Decisions,
    /// Each one's place among the decisions' own, by its rule and by what it waives.
    places: HashMap<(&'static str, String), usize>,
    has_matched: Vec<bool>,
}

impl<'a> ModuleWaivers<'a> {
    /// None has matched yet.
    pub fn new(decisions: &'a Decisions) -> Self {
        let keys = decisions.module_waivers.iter().map(|it| (it.rule.id(), it.op.clone()));
        let has_matched = vec![false; decisions.module_waivers.len()];
        Self { decisions, places: keys.zip(0..).collect(), has_matched }
    }

    /// Excuses a finding if a waiver covers it. `path` is that of its module, unless it has its own.
    pub fn apply(&mut self, finding: &mut Finding, path: &str) {
        if self.places.is_empty() {
            return;
        }
        for key in keys_for(finding, finding.module.as_deref().unwrap_or(path)) {
            let Some(&place) = self.places.get(&(finding.rule.id(), key)) else { continue };
            self.has_matched[place] = true;
            if finding.severity != Severity::Info {
                finding.excuse(Excuse::Waived(self.decisions.module_waivers[place].reason.clone()));
            }
        }
    }

    /// A finding for each waiver that has matched none, though its rule was judged.
    pub fn unused(self, is_judged: impl Fn(&Rule) -> bool) -> Vec<Finding> {
        let of_this_rule = self.decisions.waivers.iter().filter(|it| *it.rule == UNUSED_WAIVER);
        let reasons: HashMap<_, _> = of_this_rule.map(|it| (&it.op, &it.reason)).collect();
        let finding = |waiver: &Waiver| {
            let mut finding = waiver.unused();
            if let Some(&reason) = reasons.get(&waiver.op) {
                finding.excuse(Excuse::Waived(reason.clone()));
            }
            finding
        };
        let all = self.decisions.module_waivers.iter().zip(self.has_matched);
        let unused = all.filter(|(waiver, has_matched)| !has_matched && is_judged(waiver.rule));
        unused.map(|(waiver, _)| finding(waiver)).collect()
    }
}

/// What a waiver may name: the finding's subject, the end of the path, both as `PATH:SUBJECT`, or
/// `*`. The most exact come first.
fn keys_for(finding: &Finding, path: &str) -> Vec<String> {
    let subject = finding.symbol.as_ref().or(finding.op.as_ref());
    let path = path.replace('\\', "/");
    let starts = path.match_indices(['/', ':']).map(|(index, _)| index + 1);
    let mut keys = Vec::new();
    for file in [0].into_iter().chain(starts).map(|start| &path[start..]) {
        keys.extend(subject.map(|subject| format!("{file}:{subject}")));
        keys.push(file.to_owned());
    }
    keys.extend(subject.cloned());
    keys.push("*".to_owned());
    keys
}
