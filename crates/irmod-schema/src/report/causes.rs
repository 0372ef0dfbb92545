//! Many findings that have one cause, told as one.

use super::finding::{Excuse, Finding};

/// What stands for several findings each, when a report is for people.
#[derive(Clone, Debug, Default)]
pub(crate) struct Causes {
    /// A finding that follows from one of these has its index.
    pub findings: Vec<Finding>,
    /// The table was renumbered wholesale, and the first of these sums that up.
    pub has_summary: bool,
}

impl Causes {
    /// Takes in the causes of another table, to which its `findings` are then made to point.
    pub fn append(&mut self, other: Self, findings: &mut [Finding]) {
        for cause in findings.iter_mut().filter_map(|finding| finding.cause.as_mut()) {
            *cause += self.findings.len();
        }
        self.findings.extend(other.findings);
        self.has_summary |= other.has_summary;
    }

    /// The causes, and then the findings that follow from none of them.
    pub fn fold(&self, findings: &[Finding]) -> Vec<Finding> {
        let mut parts = vec![Vec::new(); self.findings.len()];
        let mut others = Vec::new();
        for finding in findings {
            let cause = finding.cause.filter(|_| finding.may_be_folded());
            match cause.and_then(|cause| parts.get_mut(cause)) {
                Some(parts) => parts.push(finding),
                None => others.push(finding.clone()),
            }
        }
        let causes = self.findings.iter().zip(&parts);
        causes.filter_map(|(cause, parts)| standing_for(cause, parts)).chain(others).collect()
    }
}

/// A cause is as bad as the worst of its parts, so that a report passes in both forms or in neither.
fn standing_for(cause: &Finding, parts: &[&Finding]) -> Option<Finding> {
    let worst = parts.iter().max_by_key(|part| (part.severity, part.rule == cause.rule))?;
    // The others are waived, and the cause would claim too much.
    if worst.rule != cause.rule && parts.len() == 1 {
        return Some((*worst).clone());
    }
    let mut finding = Finding { rule: worst.rule, severity: worst.severity, ..cause.clone() };
    if worst.excuse == Some(Excuse::Declared) {
        finding.excuse(Excuse::Declared);
    }
    Some(finding)
}
