//! Gives the ops of an upstream table the stable names that a history implies.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::toml::numbered;
use irmod_core::{Schema, Table};

use super::pairs::{Pairs, Recorded, recorded_names};
use crate::decisions::Decisions;

/// `table` as the release after `base` in `history`: with stable names and revisions.
pub(super) fn identify(
    table: &Table,
    base: &Table,
    history: Option<&Schema>,
    decisions: &Decisions,
) -> Table {
    let recorded = recorded_names(history);
    let pairs = Pairs::by_evidence(base, table, &recorded, decisions);
    let mut stable_names = StableNames::new(base, &recorded);
    // An op may have been renamed between its first commit and its first release.
    let unreleased = decisions.renames.iter().filter(|(old, _)| !recorded.contains_key(&old[..]));
    let former_names: HashMap<_, _> = unreleased.map(|(old, new)| (new.as_str(), old)).collect();

    let mut ops = Vec::new();
    for listed in table.ops() {
        let name = listed.name();
        let mut op = Op::clone(&listed.op);
        if let Some(before) = pairs.predecessor(listed) {
            op.set_names(before.stable_name().to_owned(), name.to_owned());
            op.revision = before.revision();
        } else {
            op.set_names(stable_names.take_for(name), name.to_owned());
            if let Some(&was) = former_names.get(name) {
                let former_names = vec![was.clone()];
                op.traits = Traits { former_names, ..Traits::clone(&op.traits) }.into();
            }
        }
        ops.push(Arc::new(op));
    }
    let mut identified = table.clone();
    identified.set_ops(ops);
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
