//! Gives the ops of an imported table the stable names that a history implies.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::toml::numbered;
use irmod_core::{Schema, Table};

use super::pairs::{Pairs, Recorded, recorded_names};
use crate::decisions::Decisions;

/// The stable name of each name that a history has used, as releases are added to it.
pub(super) struct Identities(HashMap<String, String>);

impl Identities {
    pub fn of(history: Option<&Schema>) -> Self {
        let recorded = recorded_names(history).into_iter();
        Self(recorded.map(|(name, stable_name)| (name.into(), stable_name.into())).collect())
    }

    /// `table` as the release after `base`: with stable names and revisions.
    pub fn identify(&mut self, table: &Table, base: &Table, decisions: &Decisions) -> Table {
        let recorded = self.0.iter().map(|(name, stable)| (&name[..], &stable[..])).collect();
        let identified = identify(table, base, &recorded, decisions);
        for op in identified.ops() {
            for name in op.former_names() {
                self.0.entry(name.clone()).or_insert_with(|| op.stable_name().into());
            }
            self.0.insert(op.name().into(), op.stable_name().into());
        }
        identified
    }
}

fn identify(table: &Table, base: &Table, recorded: &Recorded<'_>, decisions: &Decisions) -> Table {
    let pairs = match table.coverage.stable_names {
        true => Pairs::by_stable_name(base, table).or_by_evidence(recorded, decisions),
        false => Pairs::by_evidence(base, table, recorded, decisions),
    };
    let mut stable_names = StableNames::new(base, recorded);
    // An op may have been renamed between its first commit and its first release.
    let unreleased = decisions.renames.iter().filter(|(old, _)| !recorded.contains_key(&old[..]));
    let former_names: HashMap<_, _> = unreleased.map(|(old, new)| (new.as_str(), old)).collect();

    let mut ops = Vec::new();
    for listed in table.ops() {
        let name = listed.name();
        let mut op = Op::clone(&listed.op);
        if let Some(before) = pairs.predecessor(listed) {
            op.set_names(before.stable_name().to_owned(), name.to_owned());
            op.revision = op.revision.max(before.revision());
        } else {
            op.set_names(stable_names.take_for(listed.stable_name()), name.to_owned());
            if let Some(&was) = former_names.get(name) {
                let former_names = vec![was.clone()];
                op.traits = Traits { former_names, ..Traits::clone(&op.traits) }.into();
            }
        }
        ops.push(Arc::new(op));
    }
    let mut identified = table.clone();
    identified.set_ops(ops);
    // Its revisions still have to be worked out from the history that it joins.
    identified.coverage.stable_names = false;
    identified
}

/// Chooses a stable name for each op that the release before does not have.
struct StableNames<'a> {
    recorded: &'a Recorded<'a>,
    /// Those that any release has used.
    historic: HashSet<&'a str>,
    /// Those of the release before, and those that have been chosen since.
    taken: HashSet<String>,
}

impl<'a> StableNames<'a> {
    fn new(base: &Table, recorded: &'a Recorded<'a>) -> Self {
        let taken = base.ops().iter().map(|op| op.stable_name().to_owned()).collect();
        Self { recorded, historic: recorded.values().copied().collect(), taken }
    }

    /// An op that comes back gets its own. Any other gets the first free one of `name`, `name#2`...
    fn take_for(&mut self, name: &str) -> String {
        if let Some(&own) = self.recorded.get(name)
            && self.taken.insert(own.to_owned())
        {
            return own.to_owned();
        }
        let mut candidates = (1..).map(|number| numbered(name, number));
        let is_free = |it: &String| !self.historic.contains(&it[..]) && !self.taken.contains(it);
        let chosen = candidates.find(is_free).expect("the candidates never end");
        self.taken.insert(chosen.clone());
        chosen
    }
}
