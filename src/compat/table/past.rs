//! What a dialect's history knows about a table: where it belongs, and who had its IDs before.

use foldhash::HashMap;

use crate::dialects::upstream::{Input, Origin};
use crate::schema::model::{History, Op, SlotKind};
use crate::schema::{Ids, Schema, Table};

/// The release that a table is, or is most like.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    pub schema: &'a Schema,
    pub release: usize,
    /// The table has most of that release, and is not just an excerpt of it.
    pub whole: bool,
}

/// An op that had an ID.
pub(super) struct Owner<'a> {
    pub op: &'a Op,
    /// The last release in which it had it.
    pub release: &'a str,
    /// The module version that this release wrote.
    pub version: Option<u64>,
}

impl<'a> Anchor<'a> {
    pub fn of(input: &'a Input) -> Option<Self> {
        let schema = input.history();
        match &input.origin {
            Origin::Release(release) => Some(Self { schema, release: *release, whole: true }),
            Origin::Schema => Some(Self { schema, release: schema.latest_index(), whole: true }),
            Origin::Upstream(table) => Self::nearest(schema, table),
        }
    }

    /// The release that differs from `table` in the fewest names and IDs, if any has most of them.
    fn nearest(schema: &'a Schema, table: &Table) -> Option<Self> {
        if table.coverage.ids != Ids::Stable {
            return None;
        }
        let has = |name: &str, id| table.by_stable_name(name).is_some_and(|op| op.id() == id);
        let history = schema.history();
        let candidates = (0..history.releases.len()).map(|release| {
            let snapshot = history.snapshot(Some(release));
            let ops = snapshot.ops.iter().flatten().map(|op| (op.name(), op.id));
            // A list of names alone cannot tell which of them have no op.
            let listed = |kind| kind == SlotKind::Undefined && !table.coverage.definitions;
            let slots = snapshot.slots.iter().filter(|slot| listed(slot.kind));
            let entries: Vec<_> = ops.chain(slots.map(|slot| (&*slot.name, slot.id))).collect();
            let shared = entries.iter().filter(|(name, id)| has(name, *id)).count();
            let distance = (entries.len() + table.ops().len()).saturating_sub(2 * shared);
            (distance, shared, Self { schema, release, whole: 2 * shared > entries.len() })
        });
        let (_, shared, anchor) = candidates.rev().min_by_key(|(distance, ..)| *distance)?;
        (2 * shared > table.ops().len()).then_some(anchor)
    }

    pub fn table(self) -> &'a Table {
        self.schema.table_at(self.release)
    }

    /// Adds the ops that lost one of `owners`' IDs on the way here, and with `live`, that have one.
    pub fn find_owners(self, live: bool, owners: &mut HashMap<u32, Vec<Owner<'a>>>) {
        let History { releases, .. } = self.schema.history();
        let mut current = HashMap::<usize, &Op>::default();
        let (mut release, mut version) = ("", None);
        let mut add = |op: &'a Op, release, version| {
            if let Some(owners) = op.id.and_then(|id| owners.get_mut(&id)) {
                owners.push(Owner { op, release, version });
            }
        };
        for next in
            self.schema.history().line(Some(self.release)).into_iter().map(|it| &releases[it])
        {
            for change in &next.changes {
                let before = match &change.op {
                    Some(op) => current.insert(change.identity, op),
                    None => current.remove(&change.identity),
                };
                if let Some(before) = before
                    && before.id != change.op.as_ref().and_then(|op| op.id)
                {
                    add(before, release, version);
                }
            }
            release = &next.name;
            version = next.versions.map(|([_, newest], _)| newest).or(version);
        }
        if live {
            current.into_values().for_each(|op| add(op, release, version));
        }
    }
}
