//! What a dialect's history knows about a table: where it belongs, and who had its IDs before.

use foldhash::HashMap;
use irmod_core::schema::model::{Op, SlotKind};
use irmod_core::schema::{Ids, Schema, Table};

use crate::upstream::{Input, Origin};

/// The release that a table is, or is most like.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    pub schema: &'a Schema,
    /// Its index in the schema.
    pub release: usize,
    /// The table has no more than half of that release, as when someone pastes a few ops.
    pub is_excerpt: bool,
}

/// An op that had an ID.
pub(super) struct Owner<'a> {
    pub op: &'a Op,
    /// The last release in which it had it.
    pub release: &'a str,
    /// The module version that this release wrote.
    pub version: Option<u64>,
}

/// Who has had IDs, from the first release to an anchor.
#[derive(Default)]
pub(super) struct Owners<'a> {
    /// The ops that lost theirs on the way, by being removed or renumbered.
    pub former: Vec<Owner<'a>>,
    /// The ops of the anchor itself.
    pub current: Vec<Owner<'a>>,
}

impl<'a> Anchor<'a> {
    pub fn of(input: &'a Input) -> Option<Self> {
        let schema = input.history();
        let release = match &input.origin {
            Origin::Release(index) => *index,
            Origin::Schema => schema.latest_index(),
            Origin::Upstream(table) => return Self::nearest(schema, table),
        };
        Some(Self { schema, release, is_excerpt: false })
    }

    /// The release that differs least from `table`, provided that it has most of the table's ops.
    fn nearest(schema: &'a Schema, table: &Table) -> Option<Self> {
        if table.coverage.ids != Ids::Stable {
            return None;
        }
        // Of two releases that are equally near, the newer wins.
        let newest_first = (0..schema.history().releases.len()).rev();
        let overlaps = newest_first.map(|release| (release, Overlap::of(schema, release, table)));
        let (release, overlap) = overlaps.min_by_key(|(_, overlap)| overlap.differences())?;
        let is_excerpt = !overlap.is_most_of(overlap.in_release);
        overlap.is_most_of(overlap.in_table).then_some(Self { schema, release, is_excerpt })
    }

    pub fn table(self) -> &'a Table {
        self.schema.table_at(self.release)
    }

    /// Replays the history up to the anchor, and notes each op as it loses its ID.
    pub fn owners(self) -> Owners<'a> {
        let history = self.schema.history();
        let mut owners = Owners::default();
        let mut ops_by_identity = HashMap::<usize, &Op>::default();
        // Of the last release that has been replayed.
        let mut release = "";
        let mut version = None;
        for index in history.line(Some(self.release)) {
            let next = &history.releases[index];
            for change in &next.changes {
                let replaced = match &change.op {
                    Some(op) => ops_by_identity.insert(change.identity, op),
                    None => ops_by_identity.remove(&change.identity),
                };
                let new_id = change.op.as_ref().and_then(|op| op.id);
                if let Some(op) = replaced.filter(|op| op.id != new_id) {
                    owners.former.push(Owner { op, release, version });
                }
            }
            release = &next.name;
            if let Some(([_, newest], _)) = next.versions {
                version = Some(newest);
            }
        }
        owners.current.extend(ops_by_identity.into_values().map(|op| Owner {
            op,
            release,
            version,
        }));
        owners
    }
}

/// How many entries a release and a table have. An entry is a name with its ID.
struct Overlap {
    in_release: usize,
    in_table: usize,
    in_both: usize,
}

impl Overlap {
    fn of(schema: &Schema, release: usize, table: &Table) -> Self {
        let snapshot = schema.history().snapshot(Some(release));
        let mut entries: Vec<_> =
            snapshot.ops.iter().flatten().map(|op| (op.name(), op.id)).collect();
        // A table of names alone cannot tell which of them have no op, so it lists those too.
        if !table.coverage.definitions {
            let undefined = snapshot.slots.iter().filter(|slot| slot.kind == SlotKind::Undefined);
            entries.extend(undefined.map(|slot| (slot.name.as_str(), slot.id)));
        }
        let is_in_table = |name, id| table.by_stable_name(name).is_some_and(|op| op.id() == id);
        let in_both = entries.iter().filter(|&&(name, id)| is_in_table(name, id)).count();
        Self { in_release: entries.len(), in_table: table.ops().len(), in_both }
    }

    /// The number of entries that only one of the two has.
    fn differences(&self) -> usize {
        (self.in_release + self.in_table).saturating_sub(2 * self.in_both)
    }

    /// Whether the entries that both have are more than half of `total`.
    fn is_most_of(&self, total: usize) -> bool {
        2 * self.in_both > total
    }
}
