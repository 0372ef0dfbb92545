//! The ops of one release.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};

use super::model::{
    AdoptedKinds, Conventions, EnumDef, Kind, NO_VERSION, Op, Slot, SlotKind, Spot,
};
use super::op_def::OpDef;
use super::preset_names;
use super::source::{Location, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::hash_index::HashIndex;

/// The dialect's native format. Only `native`, which is a layer above, knows what is in it.
pub(crate) type NativeSlot = Arc<dyn Any + Send + Sync>;

/// The ops of one release of a dialect.
#[derive(Clone)]
pub struct Table {
    pub(crate) dialect: String,
    pub(crate) release: String,
    #[doc(hidden)]
    pub conventions: Conventions,
    pub(crate) native: Option<NativeSlot>,
    #[doc(hidden)]
    pub coverage: Coverage,
    #[doc(hidden)]
    pub versions: Option<([u64; 2], Spot)>,
    #[doc(hidden)]
    pub slots: Vec<Slot>,
    /// Sorted by kind.
    #[doc(hidden)]
    pub enums: Vec<Arc<EnumDef>>,
    #[doc(hidden)]
    pub kinds: Arc<AdoptedKinds>,
    /// How each operand kind with no named values is read, if the source says.
    #[doc(hidden)]
    pub plain_kinds: BTreeMap<String, (String, Spot)>,
    /// The named values that the source marks as still free to change, as `KIND.NAME`.
    #[doc(hidden)]
    pub provisional: HashSet<String>,
    #[doc(hidden)]
    pub sources: Vec<Arc<Source>>,
    /// Syntax errors that the importer read past.
    #[doc(hidden)]
    pub flaws: Vec<Flaw>,
    /// The ops whose operands the source leaves out.
    #[doc(hidden)]
    pub without_operands: HashSet<String>,
    /// Flags that the source would not show.
    #[doc(hidden)]
    pub unknown_flags: Vec<&'static str>,
    ops: Vec<OpDef>,
    indexes: Indexes,
}

/// What a table's source is able to say.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Coverage {
    pub ids: Ids,
    /// It gives operands, flags and the like, and not only names.
    pub definitions: bool,
    /// It gives the versions and stages that allow each op, if the dialect has such.
    pub availability: bool,
    /// Its stable names come from a schema, and are not merely its names.
    pub stable_names: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Ids {
    /// The dialect has no IDs.
    Absent,
    /// The IDs are in a file that was not found.
    Unknown,
    /// An op's number is only its position.
    Ordinal,
    Stable,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Flaw {
    pub op: Option<String>,
    pub message: String,
    pub at: Spot,
}

/// Each is built on first use.
#[derive(Clone, Default)]
struct Indexes {
    stable_names: OnceLock<HashIndex>,
    enum_kinds: OnceLock<HashIndex>,
    /// By the ID that a [preset name](preset_names) is for.
    preset_names: OnceLock<Box<[Option<u32>]>>,
    other_names: OnceLock<HashMap<String, usize>>,
    /// `None` marks an ID that two ops share.
    ids: OnceLock<HashMap<u32, Option<u32>>>,
}

impl Table {
    /// A table with no ops, under which every instruction is unrecognized.
    pub fn empty(dialect: &str) -> Self {
        Self {
            dialect: dialect.into(),
            release: String::new(),
            conventions: Conventions::default(),
            native: None,
            coverage: Coverage {
                ids: Ids::Stable,
                definitions: true,
                availability: true,
                stable_names: false,
            },
            versions: None,
            slots: Vec::new(),
            enums: Vec::new(),
            kinds: Arc::default(),
            plain_kinds: BTreeMap::new(),
            provisional: HashSet::default(),
            sources: Vec::new(),
            flaws: Vec::new(),
            without_operands: HashSet::default(),
            unknown_flags: Vec::new(),
            ops: Vec::new(),
            indexes: Indexes::default(),
        }
    }

    #[doc(hidden)]
    pub fn set_ops(&mut self, ops: impl IntoIterator<Item = Arc<Op>>) {
        let dialect = Arc::<str>::from(self.dialect());
        let define = |(index, op): (usize, Arc<Op>)| {
            let signature = self.conventions.derived.then(|| op.signature().into());
            OpDef { index, dialect: dialect.clone(), signature, op }
        };
        self.ops = ops.into_iter().enumerate().map(define).collect();
        self.indexes = Indexes::default();
    }

    /// Takes ops as an upstream file lists them. Of two with one name, the later wins.
    #[doc(hidden)]
    pub fn set_listed_ops(&mut self, ops: Vec<Op>) {
        let last: HashMap<&str, usize> = ops.iter().map(Op::name).zip(0..).collect();
        let wins: Vec<bool> = ops.iter().zip(0..).map(|(op, at)| last[op.name()] == at).collect();
        let mut kept = Vec::with_capacity(ops.len());
        for (op, wins) in ops.into_iter().zip(wins) {
            if wins {
                kept.push(Arc::new(op));
            } else {
                let (kind, name) = (SlotKind::Shadowed, op.name().to_owned());
                self.slots.push(Slot { kind, id: op.id, name, at: op.at });
            }
        }
        self.set_ops(kept);
    }

    /// The dialect's name.
    pub fn dialect(&self) -> &str {
        &self.dialect
    }

    /// The release's name: `unreleased` for a working table that has changed since the last one,
    /// and empty for a table that is in no schema.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The module versions that this release reads. It writes the last.
    ///
    /// For SPIR-V and DXIL, a version is `100 * major + minor`.
    pub fn module_versions(&self) -> Option<RangeInclusive<u64>> {
        self.versions.map(|([oldest, newest], _)| oldest..=newest)
    }

    /// The version in the header of a module that this release writes.
    pub(crate) fn written_version(&self) -> Option<u64> {
        let newest = *self.module_versions()?.end();
        (newest != NO_VERSION || !self.conventions.derived).then_some(newest)
    }

    /// The release in that header. Derived types do not know theirs.
    pub(crate) fn written_release(&self) -> Option<String> {
        (!self.conventions.derived).then(|| self.release.clone())
    }

    /// Every op.
    #[inline]
    pub fn ops(&self) -> &[OpDef] {
        &self.ops
    }

    /// The op that has, or once had, this name or alias.
    pub fn op(&self, name: &str) -> Result<&OpDef> {
        if let Some(op) = self.by_stable_name(name).filter(|op| op.name() == name) {
            return Ok(op);
        }
        let names = self.indexes.other_names.get_or_init(|| {
            let mut names = HashMap::default();
            // Later insertions win.
            let renamed = || self.ops.iter().filter(|op| op.name() != op.stable_name());
            names.extend(renamed().map(|op| (op.stable_name().to_owned(), op.index)));
            for list in [OpDef::former_names, OpDef::aliases] {
                for op in &self.ops {
                    names.extend(list(op).iter().map(|name| (name.clone(), op.index)));
                }
            }
            names.extend(renamed().map(|op| (op.name().to_owned(), op.index)));
            names
        });
        let op = names.get(name).map(|&index| &self.ops[index]);
        op.ok_or_else(|| Error::new(ErrorKind::NotFound, format_args!("{self} has no op `{name}`")))
    }

    /// The op that files know by this name.
    #[inline]
    pub fn by_stable_name(&self, stable_name: &str) -> Option<&OpDef> {
        let has = |index: u32, name: &str| self.ops[index as usize].stable_name() == name;
        let names = self.indexes.stable_names.get_or_init(|| {
            let mut names = HashIndex::default();
            names.reserve(self.ops.len());
            for op in &self.ops {
                let name = op.stable_name();
                names.find_or_add(name, |other| has(other, name), op.index as u32);
            }
            names
        });
        match names.find(stable_name, |index| has(index, stable_name)) {
            Some(index) => Some(&self.ops[index as usize]),
            None => OpDef::structural(stable_name),
        }
    }

    /// The op that this release's modules hold under this name, whatever its operands.
    #[inline]
    pub(crate) fn by_stored_name(&self, name: &str) -> Option<&OpDef> {
        match self.conventions.derived {
            true => self.op(name).ok().filter(|op| op.name() == name),
            false => self.by_stable_name(name),
        }
    }

    /// The op whose stable name is the [preset name](preset_names) for an ID.
    #[inline]
    pub(crate) fn by_preset_name(&self, id: u32) -> Option<&OpDef> {
        let indexes = self.indexes.preset_names.get_or_init(|| {
            let index_of = |id| Some(self.by_stable_name(preset_names::get(id)?)?.index as u32);
            (0..preset_names::COUNT as u32).map(index_of).collect()
        });
        Some(&self.ops[indexes[id as usize]? as usize])
    }

    /// The op with this native ID, if exactly one has it.
    pub fn by_id(&self, id: u32) -> Option<&OpDef> {
        let ids = self.indexes.ids.get_or_init(|| {
            let mut ids = HashMap::with_capacity_and_hasher(self.ops.len(), RandomState::default());
            for (id, index) in self.ops.iter().filter_map(|op| Some((op.id()?, op.index as u32))) {
                ids.entry(id).and_modify(|shared| *shared = None).or_insert(Some(index));
            }
            ids
        });
        Some(&self.ops[(*ids.get(&id)?)? as usize])
    }

    /// The IDs that this release holds for later use, each with the name of its placeholder.
    pub fn reserved(&self) -> impl Iterator<Item = (u32, &str)> {
        self.slots_of(SlotKind::Reserved)
    }

    /// The IDs that are listed under a name which no op has.
    pub fn undefined(&self) -> impl Iterator<Item = (u32, &str)> {
        self.slots_of(SlotKind::Undefined)
    }

    fn slots_of(&self, kind: SlotKind) -> impl Iterator<Item = (u32, &str)> {
        let slots = self.slots.iter().filter(move |slot| slot.kind == kind);
        slots.filter_map(|slot| Some((slot.id?, slot.name.as_str())))
    }

    /// The named values of an operand kind, if it has any.
    pub fn enumeration(&self, kind: &str) -> Option<&EnumDef> {
        self.declared_enum(kind).filter(|found| !found.is_empty())
    }

    #[doc(hidden)]
    pub fn kind<'a>(&'a self, name: &'a str) -> Kind<'a> {
        Kind::named(name, self.declared_enum(name), &self.kinds)
    }

    /// Even one whose values have all been removed.
    #[doc(hidden)]
    pub fn declared_enum(&self, kind: &str) -> Option<&EnumDef> {
        let has = |index: u32, kind: &str| {
            self.enums.get(index as usize).is_some_and(|it| it.kind() == kind)
        };
        let kinds = self.indexes.enum_kinds.get_or_init(|| {
            let mut kinds = HashIndex::default();
            kinds.reserve(self.enums.len());
            for (values, index) in self.enums.iter().zip(0..) {
                kinds.find_or_add(values.kind(), |other| has(other, values.kind()), index);
            }
            kinds
        });
        // A table that is being built may have gained a kind since.
        let search = || self.enums.binary_search_by(|other| other.kind().cmp(kind)).ok();
        let index = kinds.find(kind, |index| has(index, kind)).map(|index| index as usize);
        Some(&self.enums[index.or_else(search)?])
    }

    #[doc(hidden)]
    pub fn knows_operands(&self, op: &OpDef) -> bool {
        !self.without_operands.contains(op.name())
    }

    #[doc(hidden)]
    pub fn is_built_in(&self) -> bool {
        self.sources.iter().any(|source| source.built_in)
    }

    /// Every operand kind that has named values, by name.
    pub fn enumerations(&self) -> impl Iterator<Item = &EnumDef> {
        self.enums.iter().map(Arc::as_ref).filter(|it| !it.is_empty())
    }

    /// Where one of this table's ops is defined.
    pub fn location(&self, op: &OpDef) -> Option<Location> {
        self.locate(op.op.at)
    }

    #[doc(hidden)]
    pub fn locate(&self, spot: Spot) -> Option<Location> {
        Some(Location::new(self.sources.get(usize::from(spot.file))?, spot))
    }
}

/// `DIALECT@RELEASE`, or the dialect alone for a table that is in no schema.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.release() {
            "" => f.write_str(&self.dialect),
            release => write!(f, "{}@{release}", self.dialect),
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({self}, {} ops)", self.ops.len())
    }
}
