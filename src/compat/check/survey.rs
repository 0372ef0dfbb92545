//! The verdicts on many modules, taken together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use irmod_core::requirements::{Cause, CombinedNeeds};
use serde::Serialize;

use super::checker::Checker;
use super::verdict::{Answer, Verdict};

/// Gathers the verdicts of one [`Checker`].
#[derive(Clone, Debug)]
pub struct Survey<'r> {
    checker: Checker<'r>,
    answers: BTreeMap<Answer, usize>,
    causes: FilesByCause,
    ir_causes: FilesByCause,
    needs: CombinedNeeds,
    oldest_releases: BTreeSet<Option<String>>,
}

/// The modules that have one cause in common.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The cause.
    #[serde(flatten)]
    pub cause: Cause,
    /// The modules, in the order that they were added.
    pub files: Vec<String>,
}

impl<'r> Survey<'r> {
    /// A survey of no modules.
    pub fn new(checker: Checker<'r>) -> Self {
        Self {
            checker,
            answers: BTreeMap::new(),
            causes: FilesByCause::default(),
            ir_causes: FilesByCause::default(),
            needs: CombinedNeeds::default(),
            oldest_releases: BTreeSet::new(),
        }
    }

    /// The checker whose verdicts it takes.
    pub fn checker(&self) -> Checker<'r> {
        self.checker
    }

    /// Adds the verdict on one module.
    pub fn add(&mut self, file: &str, verdict: Verdict) {
        *self.answers.entry(verdict.answer).or_default() += 1;
        self.causes.add(file, verdict.causes);
        if let Some(ir) = verdict.ir {
            self.ir_causes.add(file, ir.causes);
        }
        self.needs.add(verdict.needs);
        self.oldest_releases.insert(verdict.oldest_release);
    }

    /// The number of modules with this answer.
    pub fn count(&self, answer: Answer) -> usize {
        self.answers.get(&answer).copied().unwrap_or(0)
    }

    /// The number of modules.
    pub fn total(&self) -> usize {
        self.answers.values().sum()
    }

    /// Each cause with its modules, the most common first.
    pub fn groups(&self) -> Vec<Group> {
        self.causes.groups()
    }

    /// Likewise for the causes that keep the [IR alone](Verdict::ir) from resolving.
    pub fn ir_groups(&self) -> Vec<Group> {
        self.ir_causes.groups()
    }

    /// The oldest release that accepts every module, whatever the target.
    pub fn oldest_release(&self) -> Option<&str> {
        // `None` sorts first, so this ends here if some module has no release at all.
        let first = self.oldest_releases.first()?.as_deref()?;
        if self.oldest_releases.len() == 1 {
            return Some(first);
        }
        if self.checker.compiler().is_some() {
            // Each module is accepted only by its writer.
            return None;
        }
        Some(self.needs.oldest_accepting(self.checker.reader)?.release())
    }
}

#[derive(Clone, Debug, Default)]
struct FilesByCause(BTreeMap<Cause, Vec<String>>);

impl FilesByCause {
    fn add(&mut self, file: &str, causes: Vec<Cause>) {
        for cause in causes {
            self.0.entry(cause).or_default().push(file.to_owned());
        }
    }

    fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<_> =
            self.0.clone().into_iter().map(|(cause, files)| Group { cause, files }).collect();
        groups.sort_by_key(|group| Reverse(group.files.len()));
        groups
    }
}
