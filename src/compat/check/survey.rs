//! The verdicts on many modules, taken together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use irmod_core::requirements::{Cause, CombinedNeeds, OptionalFeature};
use serde::Serialize;

use super::checker::Checker;
use super::verdict::{Answer, Verdict};

/// Gathers the verdicts of one [`Checker`].
#[derive(Clone, Debug)]
pub struct Survey<'r> {
    checker: Checker<'r>,
    answers: BTreeMap<Answer, usize>,
    causes: FilesBy<Cause>,
    ir_causes: FilesBy<Cause>,
    features: FilesBy<OptionalFeature>,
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

/// The modules that need one optional feature.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FeatureGroup {
    /// The feature.
    #[serde(flatten)]
    pub feature: OptionalFeature,
    /// The modules, in the order that they were added; for a limit, the neediest first.
    pub files: Vec<String>,
}

impl<'r> Survey<'r> {
    /// A survey of no modules.
    pub fn new(checker: Checker<'r>) -> Self {
        Self {
            checker,
            answers: BTreeMap::new(),
            causes: FilesBy::new(),
            ir_causes: FilesBy::new(),
            features: FilesBy::new(),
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
        self.features.add(file, verdict.optional_features);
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
        self.causes.groups(|cause, files| Group { cause, files })
    }

    /// Likewise for the causes that keep the [IR alone](Verdict::ir) from resolving.
    pub fn ir_groups(&self) -> Vec<Group> {
        self.ir_causes.groups(|cause, files| Group { cause, files })
    }

    /// Each [optional feature](Verdict::optional_features) with its modules, the most common first.
    /// A limit comes once, with the most that any module needs, and the neediest modules first.
    pub fn optional_features(&self) -> Vec<FeatureGroup> {
        let mut merged = FilesBy::new();
        let mut neediest = None::<&OptionalFeature>;
        // Backwards, the numbers for one limit come together, from the largest.
        for (feature, files) in self.features.0.iter().rev() {
            let covers =
                |it: &&OptionalFeature| feature.at_least.is_some() && it.name == feature.name;
            let group = neediest.filter(covers).unwrap_or(feature);
            merged.0.entry(group.clone()).or_default().extend_from_slice(files);
            neediest = Some(group);
        }
        merged.groups(|feature, files| FeatureGroup { feature, files })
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

#[derive(Clone, Debug)]
struct FilesBy<K>(BTreeMap<K, Vec<String>>);

impl<K: Clone + Ord> FilesBy<K> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    fn add(&mut self, file: &str, keys: Vec<K>) {
        for key in keys {
            self.0.entry(key).or_default().push(file.to_owned());
        }
    }

    fn groups<G>(&self, group: impl Fn(K, Vec<String>) -> G) -> Vec<G> {
        let mut entries: Vec<_> = self.0.clone().into_iter().collect();
        entries.sort_by_key(|(_, files)| Reverse(files.len()));
        entries.into_iter().map(|(key, files)| group(key, files)).collect()
    }
}
