//! Which steps lead to a release, worked out from the schema alone.
//!
//! A step applies to an op at one revision, whatever release a module's header names: after an
//! edit, one module can hold the ops of several releases.

use foldhash::HashMap;

use super::hook::{Direction, Hook};
use super::rewrite::Mapping;
use crate::module::StoredOp;
use crate::schema::model::Release;
use crate::schema::{OpDef, Schema, Table};

/// An op's name, operand revision and signature, as a module has them.
type State<'a> = (&'a str, u32, Option<&'a str>);

pub(super) struct Route<'m> {
    schema: &'m Schema,
    pub target: &'m Table,
    /// The target and its ancestors, oldest first.
    line: Vec<usize>,
    /// Down to the target's line, then up along it.
    pub stages: Vec<Stage<'m>>,
    /// How each op that the target lacks gets there.
    reach: HashMap<State<'m>, Reach<'m>>,
}

/// The passage between two neighbouring releases.
pub(super) struct Stage<'m> {
    /// The index of the earlier one.
    release: usize,
    pub direction: Direction,
    pub from: &'m Table,
    pub to: &'m Table,
    /// Those that bring an op nearer to the target. Of several, the first that fits is taken.
    steps: HashMap<State<'m>, Vec<Step<'m>>>,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'m> {
    Rewrite(&'m OpDef, Mapping<'m>),
    Hook(&'m Hook<'m>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach<'m> {
    Always,
    DependsOnOperands,
    /// The schema declares a hook for this op of this release, and there is none.
    NeedsHook(&'m str, &'m str),
    Never,
}

impl<'m> Route<'m> {
    pub fn new(schema: &'m Schema, target: usize, hooks: &'m [Hook<'m>]) -> Self {
        let history = schema.history();
        let line = history.line(Some(target));
        let declared = history.migrations.iter().map(|migration| migration.release);
        let mut releases: Vec<_> = declared.chain(hooks.iter().map(|hook| hook.release)).collect();
        releases.sort_unstable();
        releases.dedup();
        let pairs = releases.into_iter().filter_map(|it| Some((it, history.successor(it)?)));
        let (up, down): (Vec<_>, Vec<_>) = pairs.partition(|(_, next)| line.contains(next));

        let target = schema.table_at(target);
        let mut route =
            Self { schema, target, line, stages: Vec::new(), reach: HashMap::default() };
        // From the target backward, so that each step knows whether it leads anywhere.
        up.into_iter().rev().for_each(|pair| route.prepend(pair, Direction::Up, hooks));
        down.into_iter().for_each(|pair| route.prepend(pair, Direction::Down, hooks));
        route.stages.reverse();
        route
    }

    fn prepend(&mut self, pair: (usize, usize), direction: Direction, hooks: &'m [Hook<'m>]) {
        let (release, [old, new]) = (pair.0, [pair.0, pair.1].map(|it| self.schema.table_at(it)));
        let mut offers = Vec::new();
        let declared = self.schema.history().migrations.iter().filter(|it| it.release == release);
        for (name, rewrite) in declared.flat_map(|migration| &migration.rules) {
            let before = old.by_stable_name(name).expect("the parser found the op");
            let Some(rewrite) = rewrite else {
                let reach = Reach::NeedsHook(before.name(), old.release());
                offers.extend((direction == Direction::Up).then_some((before, None, reach)));
                continue;
            };
            let after = new.by_stable_name(&rewrite.to).expect("the parser found the op");
            let sources = &rewrite.sources;
            let mapping = Mapping { old: before.operands(), new: after.operands(), sources };
            let (from, to, own) = match direction {
                Direction::Up if mapping.renumbers() => (before, after, Reach::DependsOnOperands),
                Direction::Up => (before, after, Reach::Always),
                Direction::Down if mapping.is_permutation() => (after, before, Reach::Always),
                Direction::Down if mapping.is_reversible() => {
                    (after, before, Reach::DependsOnOperands)
                }
                Direction::Down => continue,
            };
            offers.push((from, Some(Step::Rewrite(to, mapping)), own.max(self.reach(state(to)))));
        }
        for hook in hooks.iter().filter(|it| (it.release, it.direction) == (release, direction)) {
            offers.push((hook.op, Some(Step::Hook(hook)), Reach::DependsOnOperands));
        }
        offers.retain(|(from, ..)| self.reach(state(from)) != Reach::Always);
        if direction == Direction::Up && self.target.conventions.derived {
            // A signature may come back, and then only the steps from its last release are for it.
            offers.retain(|(from, ..)| !self.reach.contains_key(&state(from)));
        }

        let mut steps = HashMap::<_, Vec<_>>::default();
        for (from, step, reach) in offers {
            let best = self.reach(state(from)).min(reach);
            self.reach.insert(state(from), best);
            if let Some(step) = step.filter(|_| reach <= Reach::DependsOnOperands) {
                steps.entry(state(from)).or_default().push(step);
            }
        }
        let (from, to) = if direction == Direction::Up { (old, new) } else { (new, old) };
        self.stages.push(Stage { release, direction, from, to, steps });
    }

    fn reach(&self, op: State<'m>) -> Reach<'m> {
        match self.target.by_stored_name(op.0) {
            Some(known) if state(known) == op => Reach::Always,
            _ => self.reach.get(&op).copied().unwrap_or(Reach::Never),
        }
    }

    pub fn reach_of(&self, op: StoredOp<'m>) -> Reach<'m> {
        stored_state(op).map_or(Reach::Never, |state| self.reach(state))
    }

    pub fn target_has(&self, op: StoredOp<'_>) -> bool {
        op.resolve_name(self.target).is_some()
    }

    /// Whether upward steps, or hooks that the schema declares, take an op to the target.
    pub fn leads_up_from(&self, op: &OpDef) -> bool {
        let starts_here = |stage: &Stage<'_>| {
            stage.direction == Direction::Up && !stage.steps_for(StoredOp::of(op)).is_empty()
        };
        matches!(self.reach_of(StoredOp::of(op)), Reach::NeedsHook(..))
            || self.stages.iter().any(starts_here)
    }

    /// Whether a module of this version gets into the target's range or above it. Each release that
    /// dropped the version must have a migration that leads to it.
    pub fn lifts(&self, mut version: u64) -> bool {
        for &index in &self.line {
            let release = &self.schema.history().releases[index];
            let Some(([oldest, newest], _)) = release.versions else { continue };
            let leads_here = |stage: &Stage<'_>| {
                stage.direction == Direction::Up && Some(stage.release) == release.parent
            };
            if version < oldest {
                if !self.stages.iter().any(leads_here) {
                    return false;
                }
                version = newest;
            }
        }
        true
    }

    /// A release that broke with the target's module versions, and has no migration that says how.
    pub fn unbridged_break(&self, version: u64) -> Option<&str> {
        let newest = *self.target.module_versions()?.end();
        let history = self.schema.history();
        let is_unbridged = |release: &&Release| {
            let oldest = |release: &Release| Some(release.versions?.0[0]);
            let before = || {
                history
                    .line(release.parent)
                    .into_iter()
                    .rev()
                    .find_map(|it| oldest(&history.releases[it]))
            };
            oldest(release).is_some_and(|oldest| {
                newest < oldest && oldest <= version && before() < Some(oldest)
            }) && !self.stages.iter().any(|stage| Some(stage.release) == release.parent)
        };
        history.releases.iter().find(is_unbridged).map(|release| release.name.as_str())
    }

    /// Whether the target is this release, or descends from it.
    pub fn follows(&self, release: &str) -> bool {
        self.schema.index_of(release).is_ok_and(|index| self.line.contains(&index))
    }
}

impl<'m> Stage<'m> {
    pub fn steps_for<'a>(&'a self, op: StoredOp<'a>) -> &'a [Step<'a>] {
        let steps: &HashMap<State<'a>, Vec<Step<'a>>> = &self.steps;
        stored_state(op).and_then(|state| steps.get(&state)).map_or(&[], Vec::as_slice)
    }
}

fn state(op: &OpDef) -> State<'_> {
    stored_state(StoredOp::of(op)).expect("a table's op has a name")
}

fn stored_state(op: StoredOp<'_>) -> Option<State<'_>> {
    Some((op.name.filter(|_| !op.raw)?, op.revision, op.signature))
}
