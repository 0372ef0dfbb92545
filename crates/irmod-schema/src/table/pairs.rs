//! Which op of one table is which op of another.

use std::hash::Hash;

use foldhash::HashMap;
use irmod_core::schema::model::Op;
use irmod_core::schema::{OpDef, Schema, Table};

use crate::decisions::Decisions;

/// Pairs of ops, by index, with each op in at most one.
pub(super) struct Pairs<'a> {
    old: &'a Table,
    new: &'a Table,
    old_to_new: Vec<Option<usize>>,
    new_to_old: Vec<Option<usize>>,
}

impl<'a> Pairs<'a> {
    fn none(old: &'a Table, new: &'a Table) -> Self {
        let [old_to_new, new_to_old] = [old, new].map(|table| vec![None; table.ops().len()]);
        Self { old, new, old_to_new, new_to_old }
    }

    pub fn by_stable_name(old: &'a Table, new: &'a Table) -> Self {
        let mut pairs = Self::none(old, new);
        for op in new.ops() {
            if let Some(before) =
                old.by_stable_name(op.stable_name()).filter(|it| !it.is_structural())
            {
                pairs.join(before.index(), op.index());
            }
        }
        pairs
    }

    pub fn by_struct_name(old: &'a Table, new: &'a Table) -> Self {
        let mut pairs = Self::none(old, new);
        // A table of names alone has no struct names, but most are the name's last part.
        let key = |op: &OpDef| {
            Some(op.struct_name().unwrap_or(op.op.leaf_name()).replace('_', "").to_lowercase())
        };
        pairs.join_by(OpDef::struct_name, OpDef::struct_name);
        if !old.coverage.definitions || !new.coverage.definitions {
            pairs.join_by(key, key);
        }
        pairs
    }

    /// For tables of which at least one has names alone, and no stable names.
    pub fn by_evidence(
        old: &'a Table,
        new: &'a Table,
        recorded: &Recorded<'_>,
        decisions: &Decisions,
    ) -> Self {
        Self::none(old, new).or_by_evidence(recorded, decisions)
    }

    /// Pairs the ops that are still unpaired.
    pub fn or_by_evidence(mut self, recorded: &Recorded<'_>, decisions: &Decisions) -> Self {
        let decided = |op: &OpDef| decisions.renames.get(op.name()).cloned();
        let name = |op: &'a OpDef| Some(op.name());
        let identity = |op: &OpDef| recorded.get(op.name()).copied();
        self.join_by(name, name);
        self.join_by(decided, |op| Some(op.name().to_owned()));
        self.join_by(identity, identity);
        self.join_by_evidence(decisions);
        self
    }

    pub fn successor(&self, old: &OpDef) -> Option<&'a OpDef> {
        let index = self.old_to_new.get(old.index()).copied().flatten()?;
        Some(&self.new.ops()[index])
    }

    pub fn predecessor(&self, new: &OpDef) -> Option<&'a OpDef> {
        let index = self.new_to_old.get(new.index()).copied().flatten()?;
        Some(&self.old.ops()[index])
    }

    pub fn removed(&self) -> impl Iterator<Item = &'a OpDef> {
        self.old.ops().iter().filter(|op| self.successor(op).is_none())
    }

    pub fn added(&self) -> impl Iterator<Item = &'a OpDef> {
        self.new.ops().iter().filter(|op| self.predecessor(op).is_none())
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.old_to_new[old], self.new_to_old[new]) = (Some(new), Some(old));
    }

    /// Pairs the ops that have [`Self::links`].
    fn join_by<K: Hash + Eq, I: IntoIterator<Item = K>>(
        &mut self,
        old_keys: impl Fn(&'a OpDef) -> I,
        new_keys: impl Fn(&'a OpDef) -> I,
    ) {
        for (old, new) in self.links(old_keys, new_keys) {
            if self.old_to_new[old].is_none() && self.new_to_old[new].is_none() {
                self.join(old, new);
            }
        }
    }

    /// The unpaired ops that share a key which no other unpaired op has.
    fn links<K: Hash + Eq, I: IntoIterator<Item = K>>(
        &self,
        old_keys: impl Fn(&'a OpDef) -> I,
        new_keys: impl Fn(&'a OpDef) -> I,
    ) -> Vec<(usize, usize)> {
        let old = sole_owners(self.removed().flat_map(|op| keyed(old_keys(op), op)));
        let new = sole_owners(self.added().flat_map(|op| keyed(new_keys(op), op)));
        let mut links = Vec::new();
        for (key, new_owner) in new {
            let old_owner = old.get(&key).copied().flatten();
            links.extend(old_owner.zip(new_owner));
        }
        links.sort_unstable();
        links
    }

    /// Pairs the ops whose struct names, aliases and leaf names all point at each other alone.
    fn join_by_evidence(&mut self, decisions: &Decisions) {
        let names = |op: &'a OpDef| op.aliases().iter().map(String::as_str).chain([op.name()]);
        let leaf = |op: &'a OpDef| Some(op.op.leaf_name());
        let leaf_in_place = |op: &'a OpDef| Some((op.op.leaf_name(), op.id()?));
        let mut proof = self.links(OpDef::struct_name, OpDef::struct_name);
        proof.extend(self.links(names, names));
        proof.extend(self.links(leaf_in_place, leaf_in_place));
        // A leaf name at another ID proves nothing, but it casts doubt.
        let all = [&proof[..], &self.links(leaf, leaf)].concat();
        let successors = sole_owners(all.iter().copied());
        let predecessors = sole_owners(all.iter().map(|&(old, new)| (new, old)));
        for (old, new) in proof {
            let denied = decisions.is_reuse(&self.old.ops()[old], &self.new.ops()[new]);
            if successors[&old].is_some() && predecessors[&new].is_some() && !denied {
                self.join(old, new);
            }
        }
    }
}

fn keyed<K>(keys: impl IntoIterator<Item = K>, op: &OpDef) -> impl Iterator<Item = (K, usize)> {
    let index = op.index();
    keys.into_iter().map(move |key| (key, index))
}

/// For each key, its one owner, or `None` if it has several.
pub(crate) fn sole_owners<K: Hash + Eq>(
    claims: impl Iterator<Item = (K, usize)>,
) -> HashMap<K, Option<usize>> {
    let mut owners = HashMap::default();
    for (key, owner) in claims {
        let sole = owners.entry(key).or_insert(Some(owner));
        if *sole != Some(owner) {
            *sole = None;
        }
    }
    owners
}

/// The stable name of each name that a release has used.
pub(super) type Recorded<'a> = HashMap<&'a str, &'a str>;

pub(super) fn recorded_names<'a>(schemas: impl IntoIterator<Item = &'a Schema>) -> Recorded<'a> {
    let states = schemas.into_iter().flat_map(|schema| schema.history().states());
    let ops: Vec<&Op> =
        states.filter(|(release, _)| !release.working).map(|(_, op)| &**op).collect();
    // Later insertions win, so a name in use outranks a former one.
    let mut recorded = Recorded::default();
    for &op in &ops {
        for name in &op.traits.former_names {
            recorded.insert(name, &op.stable_name);
        }
    }
    for op in ops {
        recorded.insert(op.name(), &op.stable_name);
    }
    recorded
}
