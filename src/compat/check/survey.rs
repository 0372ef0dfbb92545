//! The verdicts on many modules, taken together.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::needs::Needs;
use super::{Answer, Cause, Checker, Verdict};

/// Gathers the verdicts of one [`Checker`].
#[derive(Clone, Debug)]
pub struct Survey<'r> {
    checker: Checker<'r>,
    answers: BTreeMap<Answer, usize>,
    files: BTreeMap<Cause, Vec<String>>,
    ir_files: BTreeMap<Cause, Vec<String>>,
    needs: Needs,
    oldest_releases: BTreeSet<Option<String>>,
}

/// The modules that have one cause in common.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Group<'a> {
    /// The cause.
    #[serde(flatten)]
    pub cause: &'a Cause,
    /// The modules, in the order that they were added.
    pub files: &'a [String],
}

impl<'r> Survey<'r> {
    /// A survey of no modules.
    pub fn new(checker: Checker<'r>) -> Self {
        let (answers, files, ir_files, needs, oldest_releases) = Default::default();
        Self { checker, answers, files, ir_files, needs, oldest_releases }
    }

    /// The checker whose verdicts it takes.
    pub fn checker(&self) -> Checker<'r> {
        self.checker
    }

    /// Adds the verdict on one module.
    pub fn add(&mut self, file: &str, verdict: Verdict) {
        *self.answers.entry(verdict.answer).or_default() += 1;
        let ir_causes = verdict.ir.map(|ir| ir.causes).unwrap_or_default();
        for (causes, files) in [(verdict.causes, &mut self.files), (ir_causes, &mut self.ir_files)]
        {
            causes.into_iter().for_each(|cause| files.entry(cause).or_default().push(file.into()));
        }
        self.needs.all.extend(verdict.needs.all);
        self.needs.declarations.extend(verdict.needs.declarations);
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
    pub fn groups(&self) -> Vec<Group<'_>> {
        groups(&self.files)
    }

    /// Likewise for the causes that keep Slang's IR from resolving.
    pub fn ir_groups(&self) -> Vec<Group<'_>> {
        groups(&self.ir_files)
    }

    /// The oldest release that accepts every module, whatever the target.
    pub fn oldest_release(&self) -> Option<&str> {
        let first = self.oldest_releases.first()?.as_deref()?;
        match self.checker.table.dialect() {
            "slang" => (self.oldest_releases.len() == 1).then_some(first),
            _ => Some(self.needs.oldest_accepting(self.checker.schema)?.release()),
        }
    }
}

fn groups(files: &BTreeMap<Cause, Vec<String>>) -> Vec<Group<'_>> {
    let mut groups: Vec<_> = files.iter().map(|(cause, files)| Group { cause, files }).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.files.len()));
    groups
}
