//! Works out when an op's revision rises.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::parser::Parser;
use crate::schema::model::{Change, EnumDef, Enumerant, Fit, Kind, Op, Release, Traits};
use crate::schema::toml::weight::weight;

impl Parser {
    /// Enters a new state of an op, with what follows from the one before: its revision and its
    /// former names.
    pub(super) fn record(&mut self, mut op: Op) -> Change {
        let fresh = self.last_states.len();
        let identity = *self.identities.entry(op.stable_name.clone()).or_insert(fresh);
        if let Some(last) = self.last_states.get(identity) {
            let before = self.table.op(identity).unwrap_or(last);
            self.copied += weight(&*before.traits);
            op.revision = op.revision.max(self.least_revision(identity, before, &op));
            inherit_former_names(&mut op, before);
        }
        let op = Arc::new(op);
        match self.last_states.get_mut(identity) {
            Some(last) if last.revision <= op.revision => last.clone_from(&op),
            Some(_) => {}
            None => self.last_states.push(op.clone()),
        }
        Change::state(identity, op)
    }

    /// The lowest revision that `op` can have, when it follows `before`.
    fn least_revision(&self, identity: usize, before: &Op, op: &Op) -> u32 {
        let last = &self.last_states[identity];
        if self.is_frozen {
            before.revision
        } else if self.may_have_missed_enums(identity) {
            last.revision.saturating_add(1)
        } else if self.reads_instructions_of(op, before) {
            before.revision
        } else if last.revision > before.revision && self.reads_instructions_of(op, last) {
            // Another branch has taken the next revision for these operands.
            last.revision
        } else {
            last.revision.max(before.revision).saturating_add(1)
        }
    }

    fn reads_instructions_of(&self, new: &Op, old: &Op) -> bool {
        if self.history.conventions.derived {
            return new.name() == old.name() && new.traits.operands == old.traits.operands;
        }
        !self.history.conventions.exact_operands
            || Fit::of(&old.traits, &new.traits, |old, new| self.fit_of_kinds(old, new))
                != Fit::Broken
    }

    fn fit_of_kinds(&self, old: &str, new: &str) -> Fit {
        if self.is_one_op(old, new) {
            return Fit::Same;
        }
        Fit::of_kinds(self.settled_kind(old), self.expected_kind(new))
    }

    /// Whether a kind of the last release and one of the working table name the same op.
    fn is_one_op(&self, old: &str, new: &str) -> bool {
        let Some(op) = self.working_names.get(new).and_then(|name| self.live(name)) else {
            return false;
        };
        let had_old_name = op.name() == old || op.traits.former_names.iter().any(|it| it == old);
        had_old_name && self.may_name_an_op(old) && self.may_name_an_op(new)
    }

    /// A kind such as `int`, or one that has named values, hides any op of that name.
    fn may_name_an_op(&self, kind: &str) -> bool {
        matches!(self.settled_kind(kind), Kind::Other)
    }

    /// While an op is gone, nothing raises its revision for its enumerants.
    fn may_have_missed_enums(&self, identity: usize) -> bool {
        self.table.op(identity).is_none()
            && self.follows_enums(&self.last_states[identity], |kind| {
                self.table.enums.contains_key(kind)
            })
    }

    /// Raises the revision of each op with an operand whose numbers have changed their meaning.
    pub(super) fn revise_for_enums(&mut self, release: &mut Release) {
        let is_renumbered = |new: &&Arc<EnumDef>| {
            self.table.enums.get(new.kind()).is_some_and(|old| new.renumbering(old).is_some())
        };
        let kinds = release.enums.iter().filter(is_renumbered).map(|it| it.kind().to_owned());
        let kinds = self.with_their_users(kinds.collect());
        if kinds.is_empty() {
            return;
        }
        // By identity, where the release already has a change to the op.
        let positions: HashMap<usize, usize> =
            release.changes.iter().map(|change| change.identity).zip(0..).collect();
        for identity in 0..self.table.ops.len() {
            let Some(before) = self.table.op(identity) else { continue };
            if !self.follows_enums(before, |kind| kinds.contains(kind)) {
                continue;
            }
            let position = positions.get(&identity).copied();
            let after = match position {
                Some(position) => release.changes[position].op.as_ref(),
                None => Some(before),
            };
            // The release may have removed the op, or raised its revision for another reason.
            let Some(after) = after.filter(|it| it.revision == before.revision) else { continue };
            let mut op = Op::clone(after);
            op.revision = self.last_states[identity].revision.saturating_add(1);
            let change = self.record(op);
            match position {
                Some(position) => release.changes[position] = change,
                None => release.changes.push(change),
            }
        }
    }

    /// Whether `op` has an operand of such a kind, and may take a new revision for that.
    fn follows_enums(&self, op: &Op, is_meant: impl Fn(&str) -> bool) -> bool {
        // A native file whose version does not follow the ops cannot tell two revisions apart.
        let is_fixed = op.id.is_some() && !self.history.conventions.version_bumps;
        !is_fixed && op.traits.operands.iter().any(|operand| is_meant(operand.kind()))
    }

    /// `kinds`, and each kind that has one of them among its values' parameters, at any depth.
    fn with_their_users(&mut self, mut kinds: Vec<String>) -> HashSet<String> {
        let mut users = HashMap::<&str, Vec<&str>>::default();
        for user in self.table.enums.values().filter(|_| !kinds.is_empty()) {
            self.copied += weight(user.enumerants());
            for parameter in user.enumerants().iter().flat_map(Enumerant::parameters) {
                users.entry(parameter.kind()).or_default().push(user.kind());
            }
        }
        let mut all = HashSet::default();
        while let Some(kind) = kinds.pop() {
            kinds.extend(users.remove(&*kind).into_iter().flatten().map(str::to_owned));
            all.insert(kind);
        }
        all
    }
}

fn inherit_former_names(op: &mut Op, before: &Op) {
    if before.name() == op.name() && before.traits.former_names.is_empty() {
        return;
    }
    let mut former_names = before.traits.former_names.clone();
    former_names.push(before.name().to_owned());
    former_names.retain(|name| name != op.name());
    op.traits = Traits { former_names, ..Traits::clone(&op.traits) }.into();
}
