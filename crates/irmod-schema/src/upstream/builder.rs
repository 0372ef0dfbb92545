//! Makes a table from what an importer has read.

use std::ops::RangeInclusive;
use std::sync::Arc;

use irmod_core::schema::model::{Op, Slot, SlotKind, Spot, Traits};
use irmod_core::schema::{Ids, Location, OperandDef, VersionRange};
use irmod_core::{Result, Table};

/// Collects the ops of an upstream table.
///
/// Give it what the file says, faults included. A name that is listed twice, or an ID that two ops
/// share, becomes a finding of the release check.
#[derive(Debug)]
pub struct TableBuilder {
    table: Table,
    ops: Vec<OpBuilder>,
    /// The first place in a file that the table had no room for.
    one_file_too_many: Option<Location>,
}

/// One op of a [`TableBuilder`]. Each method sets the schema's key of the same meaning.
#[derive(Debug)]
pub struct OpBuilder {
    name: String,
    id: Option<u32>,
    at: Spot,
    traits: Traits,
}

impl TableBuilder {
    /// A table with no ops yet.
    pub fn new(dialect: &str) -> Self {
        Self { table: Table::empty(dialect), ops: Vec::new(), one_file_too_many: None }
    }

    /// Adds the op that is defined `at` this place.
    pub fn op(&mut self, name: &str, at: &Location) -> &mut OpBuilder {
        let at = self.spot(at);
        self.ops.push_mut(OpBuilder { name: name.into(), id: None, at, traits: Traits::default() })
    }

    /// Holds an ID for later use, under the name of its placeholder.
    pub fn reserve(&mut self, id: u32, name: &str, at: &Location) {
        let at = self.spot(at);
        let slot = Slot { kind: SlotKind::Reserved, id: Some(id), name: name.into(), at };
        self.table.slots.push(slot);
    }

    /// Sets the module versions that this release reads. It writes the last.
    pub fn module_versions(&mut self, versions: RangeInclusive<u64>, at: &Location) {
        self.table.versions = Some((versions.into_inner().into(), self.spot(at)));
    }

    /// Says that the file gives only names and IDs. A report then lists the rules on operands and
    /// flags as skipped, and does not take each op to have none.
    pub fn names_only(&mut self) {
        self.table.coverage.definitions = false;
    }

    /// The table. It fails if its places are in more than 256 files.
    pub fn finish(mut self) -> Result<Table> {
        if let Some(place) = self.one_file_too_many {
            return Err(place.error("a table can come from at most 256 files"));
        }
        if self.ops.iter().all(|op| op.id.is_none()) {
            self.table.coverage.ids = Ids::Absent;
        }
        self.table.set_listed_ops(self.ops.into_iter().map(OpBuilder::finish).collect());
        Ok(self.table)
    }

    /// A place as the table holds it: with the number of its file.
    fn spot(&mut self, at: &Location) -> Spot {
        let files = &mut self.table.sources;
        let known = files.iter().position(|file| Arc::ptr_eq(file, at.source()));
        let Ok(number) = u8::try_from(known.unwrap_or(files.len())) else {
            self.one_file_too_many.get_or_insert_with(|| at.clone());
            return Spot::default();
        };
        if known.is_none() {
            files.push(at.source().clone());
        }
        Spot::new(number, at.bytes())
    }
}

impl OpBuilder {
    /// Sets its number in native files.
    pub fn id(&mut self, id: u32) -> &mut Self {
        self.id = Some(id);
        self
    }

    /// Adds its next operand, such as `"value: int".parse()?`.
    pub fn operand(&mut self, operand: OperandDef) -> &mut Self {
        self.traits.operands.push(operand);
        self
    }

    /// Sets the kind of its result.
    pub fn result(&mut self, kind: &str) -> &mut Self {
        self.traits.result = Some(kind.into());
        self
    }

    /// Sets its class.
    pub fn class(&mut self, class: &str) -> &mut Self {
        self.traits.class = Some(class.into());
        self
    }

    /// Adds a flag.
    pub fn flag(&mut self, flag: &str) -> &mut Self {
        self.traits.flags.push(flag.into());
        self
    }

    /// Adds another name that it answers to. An old name among these shows a rename.
    pub fn alias(&mut self, name: &str) -> &mut Self {
        self.traits.aliases.push(name.into());
        self
    }

    /// Sets the versions of the dialect that write it.
    pub fn version_range(&mut self, range: VersionRange) -> &mut Self {
        self.traits.version_range = Some(range);
        self
    }

    fn finish(mut self) -> Op {
        self.traits.flags.sort();
        self.traits.flags.dedup();
        Op::new(self.name, self.id, self.at, self.traits)
    }
}
