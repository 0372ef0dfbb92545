//! Releases as changes to their parents, and the tables that these add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::enums::EnumDef;
use super::kind::AdoptedKinds;
use super::migration::Migration;
use super::op::{Op, Spot};
use super::packed::{Pack, pack_fields, pack_variants};
use crate::wire::Reader;

/// The release name of a working table that differs from the last release.
pub const UNRELEASED: &str = "unreleased";

/// What stands for the newest stable release, even beside a working table.
pub const RELEASED: &str = "released";

#[derive(Default)]
pub struct History {
    pub dialect: String,
    pub conventions: Conventions,
    /// No ID below this is free, even if no release used it.
    pub next_id: u32,
    /// Parents come before their children. The working table, if any, is last.
    pub releases: Vec<Release>,
    pub migrations: Vec<Migration>,
    pub kinds: Arc<AdoptedKinds>,
}

/// What a dialect's tables promise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conventions {
    /// An instruction with other operands than the table lists is invalid.
    pub exact_operands: bool,
    /// The module version rises whenever the ops change.
    pub version_bumps: bool,
    /// It has to rise even if ops are only added.
    pub bump_for_additions: bool,
    /// The ops are those of derived types.
    pub derived: bool,
}

impl Default for Conventions {
    fn default() -> Self {
        Self { exact_operands: true, version_bumps: true, bump_for_additions: true, derived: false }
    }
}

#[derive(Default)]
pub struct Release {
    pub name: String,
    pub tag: Option<String>,
    pub parent: Option<usize>,
    pub preview: bool,
    /// It is the `[ops]` table, which people edit, and not a `[[release]]`.
    pub working: bool,
    pub frozen: Option<String>,
    /// If a migration led here when it was frozen, the stable names of the ops that it carried.
    pub migrated: Option<Vec<String>>,
    pub at: Spot,
    pub versions: Option<([u64; 2], Spot)>,
    pub changes: Vec<Change>,
    /// Each kind that is listed replaces the parent's slots of that kind.
    pub slots: Vec<(SlotKind, Vec<Slot>)>,
    /// Each replaces the parent's definition of that kind.
    pub enums: Vec<Arc<EnumDef>>,
}

pub struct Change {
    /// Counts stable names in order of first appearance.
    pub identity: usize,
    /// `None` is a tombstone.
    pub op: Option<Arc<Op>>,
    /// A tombstone's stable name.
    buried: String,
}

impl Change {
    pub fn state(identity: usize, op: Arc<Op>) -> Self {
        Self { identity, op: Some(op), buried: String::new() }
    }

    pub fn tombstone(identity: usize, stable_name: &str) -> Self {
        Self { identity, op: None, buried: stable_name.into() }
    }

    pub fn stable_name(&self) -> &str {
        self.op.as_ref().map_or(&self.buried, |op| &op.stable_name)
    }
}

impl Release {
    pub fn gives_ids(&self) -> bool {
        self.changes.iter().any(|change| change.op.as_ref().is_some_and(|op| op.id.is_some()))
    }
}

/// An entry of a table that no instruction can use.
#[derive(Clone, Debug)]
pub struct Slot {
    pub kind: SlotKind,
    pub id: Option<u32>,
    pub name: String,
    pub at: Spot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotKind {
    /// The ID is held for later use.
    Reserved,
    /// The name has an ID, but no op has the name.
    Undefined,
    /// A later entry has the same name, and wins.
    Shadowed,
}

impl SlotKind {
    pub const ALL: [Self; 3] = [Self::Reserved, Self::Undefined, Self::Shadowed];

    pub fn key(self) -> &'static str {
        match self {
            Self::Reserved => "reserved",
            Self::Undefined => "undefined",
            Self::Shadowed => "shadowed",
        }
    }
}

/// The whole table of one release.
#[derive(Default)]
pub struct Snapshot {
    pub versions: Option<([u64; 2], Spot)>,
    /// By identity.
    pub ops: Vec<Option<Arc<Op>>>,
    pub slots: Vec<Slot>,
    pub enums: BTreeMap<String, Arc<EnumDef>>,
}

impl Snapshot {
    pub fn op(&self, identity: usize) -> Option<&Arc<Op>> {
        self.ops.get(identity)?.as_ref()
    }

    pub fn apply(&mut self, release: &Release) {
        self.versions = release.versions.or(self.versions);
        for change in &release.changes {
            if self.ops.len() <= change.identity {
                self.ops.resize(change.identity + 1, None);
            }
            self.ops[change.identity].clone_from(&change.op);
        }
        for (kind, slots) in &release.slots {
            self.slots.retain(|slot| slot.kind != *kind);
            self.slots.extend_from_slice(slots);
        }
        for enumeration in &release.enums {
            match self.enums.get_mut(enumeration.kind()) {
                Some(known) => known.clone_from(enumeration),
                None => drop(self.enums.insert(enumeration.kind().into(), enumeration.clone())),
            }
        }
    }
}

impl History {
    /// The release and its ancestors, oldest first.
    pub fn line(&self, release: Option<usize>) -> Vec<usize> {
        let mut line: Vec<_> =
            std::iter::successors(release, |&index| self.releases[index].parent).collect();
        line.reverse();
        line
    }

    pub fn snapshot(&self, release: Option<usize>) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for index in self.line(release) {
            snapshot.apply(&self.releases[index]);
        }
        snapshot
    }

    /// The release or working table that follows on the stable line.
    pub fn successor(&self, release: usize) -> Option<usize> {
        self.releases.iter().position(|next| next.parent == Some(release) && !next.preview)
    }

    /// The stable names, sorted, of the ops that a migration carries to a release, if one leads there.
    pub fn migrated_to(&self, release: usize) -> Option<Vec<&str>> {
        let parent =
            self.releases[release].parent.filter(|&it| self.successor(it) == Some(release))?;
        let migration = self.migrations.iter().find(|it| it.release == parent)?;
        let mut names: Vec<_> = migration.rules.iter().map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        Some(names)
    }

    /// The kinds that a release is the first to adopt, sorted.
    pub fn kinds_adopted_by(&self, release: usize) -> Vec<&str> {
        let adopted = self.kinds.iter().filter(|&(_, &first)| first == release);
        adopted.map(|(kind, _)| kind.as_str()).collect()
    }

    /// The newest frozen release that is not a preview.
    pub fn stable_tip(&self) -> Option<usize> {
        self.releases.iter().rposition(|release| !release.preview && !release.working)
    }

    /// Every state that any op has had, with the release that introduced it.
    pub fn states(&self) -> impl Iterator<Item = (&Release, &Arc<Op>)> {
        self.releases.iter().flat_map(|release| {
            release.changes.iter().filter_map(move |change| Some((release, change.op.as_ref()?)))
        })
    }
}

/// The kinds come last, and only if there are any, so that code which was generated for a schema with
/// none stays as it is.
impl Pack for History {
    fn pack(&self, out: &mut Vec<u8>) {
        let Self { dialect, conventions, next_id, releases, migrations, kinds } = self;
        dialect.pack(out);
        conventions.pack(out);
        next_id.pack(out);
        releases.pack(out);
        migrations.pack(out);
        for (kind, release) in kinds.iter() {
            kind.pack(out);
            release.pack(out);
        }
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        let next_kind =
            |from: &mut Reader<'static>| (!from.0.is_empty()).then(|| Pack::unpack(from));
        Self {
            dialect: Pack::unpack(from),
            conventions: Pack::unpack(from),
            next_id: Pack::unpack(from),
            releases: Pack::unpack(from),
            migrations: Pack::unpack(from),
            kinds: Arc::new(std::iter::from_fn(|| next_kind(from)).collect()),
        }
    }
}

/// The rare ones share a byte, so that code which was generated for any other schema stays as it is.
impl Pack for Conventions {
    fn pack(&self, out: &mut Vec<u8>) {
        let rare = u8::from(self.derived) << 1 | u8::from(!self.bump_for_additions) << 2;
        (u8::from(self.exact_operands) | rare).pack(out);
        self.version_bumps.pack(out);
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        let (bits, version_bumps) = <(u8, bool)>::unpack(from);
        Self {
            exact_operands: bits & 1 != 0,
            version_bumps,
            bump_for_additions: bits & 4 == 0,
            derived: bits & 2 != 0,
        }
    }
}

pack_fields!(Release {
    name,
    tag,
    parent,
    preview,
    working,
    frozen,
    migrated,
    at,
    versions,
    changes,
    slots,
    enums
});
pack_fields!(Change { identity, op, buried });
pack_fields!(Slot { kind, id, name, at });
pack_variants!(SlotKind { Reserved, Undefined, Shadowed });
