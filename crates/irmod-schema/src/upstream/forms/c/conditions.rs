//! Keeps track of `#if`s, to say afterwards which of them decided a table's numbers.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::upstream::forms::problem::{Outcome, Problem};
use crate::upstream::forms::wording::some_names;

/// An `#if` with all its branches.
#[derive(Default)]
pub(super) struct Conditional<'a> {
    pub outer: Option<usize>,
    /// The preprocessor's steps while it was open.
    pub steps: Range<usize>,
    /// The macros that its conditions used.
    pub tested: Vec<&'a str>,
    /// The names that were taken to be undefined.
    pub assumed: Vec<&'a str>,
    /// Why its branch may be the wrong one.
    pub problem: Option<Problem>,
}

#[derive(Default)]
pub(super) struct Conditions<'a> {
    pub all: Vec<Conditional<'a>>,
    /// For each name, the conditionals in which it is defined or undefined, in any branch.
    defined_in: HashMap<&'a str, Vec<usize>>,
    /// For each name, those in which it is called at the start of a line.
    called_in: HashMap<&'a str, Vec<usize>>,
    /// Each use of a name that is defined in a conditional, with its step.
    pub uses: Vec<(usize, &'a str)>,
}

impl<'a> Conditions<'a> {
    pub fn note_definition(&mut self, name: &'a str, conditional: usize) {
        self.defined_in.entry(name).or_default().push(conditional);
    }

    pub fn note_call(&mut self, name: &'a str, conditional: usize) {
        self.called_in.entry(name).or_default().push(conditional);
    }

    pub fn note_use(&mut self, name: &'a str, step: usize) {
        if self.defined_in.contains_key(name) {
            self.uses.push((step, name));
        }
    }

    /// The names that were assumed undefined, as far as they bear on these steps, on the definitions of
    /// `names` or on the calls of `called`. It fails if such a condition could not be worked out.
    pub fn assumed_for(
        &self,
        steps: &Spans,
        mut names: Vec<&'a str>,
        called: &[&str],
    ) -> Outcome<Option<String>> {
        let uses = self.uses.iter().filter(|&&(step, _)| steps.overlap(&(step..step + 1)));
        names.extend(uses.map(|&(_, name)| name));
        let mut waiting: Vec<_> =
            (0..self.all.len()).filter(|&it| steps.overlap(&self.all[it].steps)).collect();
        waiting.extend(called.iter().filter_map(|name| self.called_in.get(name)).flatten());
        let (mut seen_names, mut relevant) = (HashSet::default(), BTreeSet::new());
        while !waiting.is_empty() || !names.is_empty() {
            for name in names.drain(..).filter(|&name| seen_names.insert(name)) {
                waiting.extend(self.defined_in.get(name).into_iter().flatten());
            }
            if let Some(index) = waiting.pop().filter(|&index| relevant.insert(index)) {
                let conditional = &self.all[index];
                waiting.extend(conditional.outer);
                names.extend(conditional.tested.iter().chain(&conditional.assumed));
            }
        }
        let relevant: Vec<_> = relevant.into_iter().map(|index| &self.all[index]).collect();
        match relevant.iter().find_map(|it| it.problem.clone()) {
            Some(problem) => Err(problem),
            None => Ok(described(relevant)),
        }
    }

    pub fn all_assumed(&self) -> Option<String> {
        described(&self.all)
    }
}

fn described<'c, 'a: 'c>(
    conditionals: impl IntoIterator<Item = &'c Conditional<'a>>,
) -> Option<String> {
    let names: BTreeSet<_> = conditionals.into_iter().flat_map(|it| &it.assumed).copied().collect();
    let verb = if names.len() == 1 { "is" } else { "are" };
    let first = *names.first()?;
    Some(format!("{} {verb} not defined; say otherwise as in `-D {first}`", some_names(names)))
}

/// Ranges of numbers, such as the preprocessor's steps.
pub(super) struct Spans {
    /// In order, and apart.
    merged: Vec<Range<usize>>,
}

impl Spans {
    pub fn new(mut spans: Vec<Range<usize>>) -> Self {
        spans.sort_by_key(|span| span.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for span in spans.into_iter().filter(|span| !span.is_empty()) {
            match merged.last_mut() {
                Some(last) if span.start < last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        Self { merged }
    }

    /// An empty `other` overlaps a span that goes on to both sides of it.
    pub fn overlap(&self, other: &Range<usize>) -> bool {
        let first_after = self.merged.partition_point(|span| span.end <= other.start);
        self.merged.get(first_after).is_some_and(|span| span.start < other.end)
    }
}
