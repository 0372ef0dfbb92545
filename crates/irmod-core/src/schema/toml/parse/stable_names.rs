//! Which op of the history each entry of the working table is.

use foldhash::{HashMap, HashSet};

use super::names::numbered;
use super::parser::Parser;
use crate::schema::model::{Change, Op};
use crate::schema::toml::fields;
use crate::schema::toml::value::{Node, Parsed};

/// The stable name of each entry of `[ops]`.
pub(super) fn stable_names(parser: &Parser, entries: &[Node<'_>]) -> Parsed<Vec<String>> {
    let mut chooser = Chooser::new(parser);
    // The entries with the best claim choose first: those with `was`, then those that the last
    // release has under the same name, and then the rest.
    let mut chosen = Vec::with_capacity(entries.len());
    for &entry in entries {
        chosen.push(chooser.claimed_by_was(entry)?);
    }
    for (entry, chosen) in entries.iter().zip(&mut chosen) {
        if chosen.is_none() && chooser.is_live(entry.key) {
            *chosen = Some(chooser.choose(entry.key));
        }
    }
    let all = entries.iter().zip(chosen);
    Ok(all.map(|(entry, chosen)| chosen.unwrap_or_else(|| chooser.choose(entry.key))).collect())
}

struct Chooser<'a> {
    parser: &'a Parser,
    /// For each name that an op has had, the stable name of the op that had it last.
    owners: HashMap<&'a str, &'a str>,
    /// The stable names that the stable line has used, as against those of previews alone.
    on_stable_line: HashSet<&'a str>,
    taken: HashSet<String>,
}

impl<'a> Chooser<'a> {
    fn new(parser: &'a Parser) -> Self {
        let history = &parser.history;
        // Later insertions win: a live op's current name beats a name that an op once had.
        let mut owners = HashMap::default();
        owners.extend(parser.identities.keys().map(|name| (name.as_str(), name.as_str())));
        let states = history.states().map(|(_, op)| op);
        for op in states.chain(parser.table.ops.iter().flatten()) {
            owners.insert(op.name(), op.stable_name.as_str());
        }
        let line = history.line(history.stable_tip()).into_iter();
        let changes = line.flat_map(|release| &history.releases[release].changes);
        let on_stable_line = changes.map(Change::stable_name).collect();
        Self { parser, owners, on_stable_line, taken: HashSet::default() }
    }

    /// The op that the last release has under this name.
    fn live_op(&self, name: &str) -> Option<&'a Op> {
        let op = self.parser.live(self.owners.get(name)?)?;
        (op.name() == name).then_some(op)
    }

    fn is_live(&self, name: &str) -> bool {
        self.live_op(name).is_some()
    }

    /// The stable name that an entry's `was` stands for, if it has one.
    fn claimed_by_was(&mut self, entry: Node<'_>) -> Parsed<Option<String>> {
        let Some(was) = entry.get("was") else { return Ok(None) };
        let former_names = was.strings()?;
        let Some(first) = former_names.first() else { return Ok(None) };

        // A `was` may stay in `[ops]` after its release, while a newer op takes the old name.
        let has_had_one =
            |op: &&Op| former_names.iter().any(|it| op.traits.former_names.contains(it));
        let stable_name = if let Some(renamed) = self.live_op(entry.key).filter(has_had_one) {
            renamed.stable_name.clone()
        } else if let Some(&owner) =
            former_names.iter().rev().find_map(|it| self.owners.get(&it[..]))
        {
            owner.to_owned()
        } else if self.parser.history.releases.is_empty() {
            fields::name(was, first)?
        } else {
            return Err(was.mistake(format_args!("no release has an op `{first}`")));
        };
        if !self.taken.insert(stable_name.clone()) {
            return Err(was.mistake(format_args!("two ops claim to be `{stable_name}`")));
        }
        Ok(Some(stable_name))
    }

    /// The stable name for an entry with no `was`.
    fn choose(&mut self, name: &str) -> String {
        // A name that the stable line has given up means a new op. One from a preview does not.
        if let Some(&owner) = self.owners.get(name)
            && (self.is_live(name) || !self.on_stable_line.contains(owner))
            && self.taken.insert(owner.to_owned())
        {
            return owner.to_owned();
        }
        let is_free =
            |it: &String| !self.parser.identities.contains_key(it) && !self.taken.contains(it);
        let mut candidates = (1..).map(|number| numbered(name, number));
        let chosen = candidates.find(is_free).expect("the candidates never end");
        self.taken.insert(chosen.clone());
        chosen
    }
}
