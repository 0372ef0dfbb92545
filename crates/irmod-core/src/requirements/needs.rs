//! All that a module needs of a release.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashSet;

use super::cause::Cause;
use super::declarations::Declarations;
use super::erased::Erased;
use super::need::Need;
use super::op::{Match, OpNeed, UndecodedOp};
use super::operands::RefusedOperands;
use super::reader::Reader;
use super::version::{VersionLimit, VersionNeed};
use crate::error::Result;
use crate::module::Module;
use crate::schema::{OpDef, Table};

/// All that one module needs. Its causes come in this order: the version, the ops, and then whatever
/// was added.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    version: Option<VersionNeed>,
    /// Sorted, each once.
    ops: Vec<OpNeed>,
    added: Vec<Erased<dyn Need>>,
    declarations: Option<Erased<dyn Declarations>>,
}

impl Needs {
    /// What a module of any dialect needs: its version, its ops and their operands. If the dialect
    /// has a native format, each op has to keep its ID too.
    pub fn of(module: &Module, reader: Reader<'_>) -> Result<Self> {
        let module = reader.schema.name_ops(module, reader.table)?;
        let has_native_format = reader.schema.native_format().is_some();
        let matching = if has_native_format { Match::Id } else { Match::Name };
        let mut needs = Self::of_ops(&module, reader, matching)?;
        needs.add_all(RefusedOperands::all(&module, reader)?);
        Ok(needs)
    }

    /// Only the version and the ops. This reads no instruction.
    pub fn of_ops(module: &Module, reader: Reader<'_>, matching: Match) -> Result<Self> {
        let header = module.header();
        let version = module.version_under(reader.table).map(VersionNeed);
        let ops = Vec::with_capacity(module.ops().len());
        let mut needs = Self { version, ops, ..Self::default() };
        let mut undecoded = BTreeSet::new();
        for (op, resolved, _) in module.resolve_ops(reader.table)?.ops() {
            if resolved.known().is_some_and(OpDef::is_structural) {
                continue;
            }
            let need = OpNeed::new(op, matching).written_by(header.producer.as_deref());
            // Words that the importer could not decode may yet fit another revision.
            if op.raw && op.name.is_some() && matching != Match::IdInAnyRevision {
                undecoded.insert(UndecodedOp(need));
            } else {
                needs.ops.push(need);
            }
        }
        needs.ops.sort_unstable();
        needs.ops.dedup();
        needs.add_all(undecoded);
        Ok(needs)
    }

    /// Adds a need. Equal needs of several modules are held against a release only once.
    pub fn add(&mut self, need: impl Need + Eq + Hash + 'static) {
        let need = Arc::new(need);
        self.added.push(Erased { value: need.clone(), key: need });
    }

    /// Adds each need in turn.
    pub fn add_all(&mut self, needs: impl IntoIterator<Item: Need + Eq + Hash + 'static>) {
        needs.into_iter().for_each(|need| self.add(need));
    }

    /// Adds an op that the module's op list does not show, such as one in another's operands.
    pub fn add_op(&mut self, op: OpNeed) {
        if let Err(position) = self.ops.binary_search(&op) {
            self.ops.insert(position, op);
        }
    }

    /// Also holds the module to its own declarations.
    pub fn set_declarations(&mut self, declarations: impl Declarations + Eq + Hash + 'static) {
        let declarations = Arc::new(declarations);
        self.declarations = Some(Erased { value: declarations.clone(), key: declarations });
    }

    /// The same needs, whatever the module's version.
    #[must_use]
    pub fn without_version(self) -> Self {
        Self { version: None, ..self }
    }

    /// The ops that the module needs.
    pub fn ops(&self) -> &[OpNeed] {
        &self.ops
    }

    fn all(&self) -> impl Iterator<Item = &dyn Need> + Clone {
        chain_needs(self.version.iter(), self.ops.iter(), self.added.iter())
    }

    /// The needs that `old` does not have.
    pub fn new_since(&self, old: &Self) -> Vec<&dyn Need> {
        let old_ops: HashSet<_> = old.ops.iter().map(OpNeed::without_unused_id).collect();
        let old_added: HashSet<_> = old.added.iter().collect();
        let version = self.version.iter().filter(|_| self.version != old.version);
        let ops = self.ops.iter().filter(|op| !old_ops.contains(&op.without_unused_id()));
        let added = self.added.iter().filter(|need| !old_added.contains(need));
        chain_needs(version, ops, added).collect()
    }

    /// Why `reader` does not accept the module, or why a target with this limit does not.
    pub fn causes(&self, reader: Reader<'_>, limit: Option<VersionLimit>) -> Vec<Cause> {
        let unmet = self.all().filter(|need| !need.is_met(reader.table));
        let mut causes: Vec<_> = unmet.map(|need| need.cause(reader)).collect();
        if let (Some(limit), Some(version)) = (limit, self.version) {
            causes.extend(limit.cause(version, reader));
        }
        if let Some(declarations) = &self.declarations {
            causes.extend(causes_of_declarations(&*declarations.value, reader, limit));
        }
        let mut seen = BTreeSet::new();
        causes.retain(|cause| seen.insert(cause.clone()));
        causes
    }

    /// The first of the reader's [candidates](Reader::candidates) that accepts the module.
    pub fn oldest_accepting<'a>(&self, reader: Reader<'a>) -> Option<&'a Table> {
        oldest_accepting(self.all(), self.declarations.iter(), reader)
    }

    /// The first candidate that meets every need, whatever the module declares.
    pub fn oldest_meeting<'a>(&self, reader: Reader<'a>) -> Option<&'a Table> {
        oldest_accepting(self.all(), [].iter(), reader)
    }
}

/// The needs of many modules, each kept once.
#[derive(Clone, Debug, Default)]
pub struct CombinedNeeds {
    versions: HashSet<VersionNeed>,
    ops: HashSet<OpNeed>,
    added: HashSet<Erased<dyn Need>>,
    declarations: HashSet<Erased<dyn Declarations>>,
}

impl CombinedNeeds {
    /// Adds those of one more module.
    pub fn add(&mut self, needs: Needs) {
        self.versions.extend(needs.version);
        self.ops.extend(needs.ops);
        self.added.extend(needs.added);
        self.declarations.extend(needs.declarations);
    }

    /// The first of the reader's [candidates](Reader::candidates) that accepts every module.
    pub fn oldest_accepting<'a>(&self, reader: Reader<'a>) -> Option<&'a Table> {
        let all = chain_needs(self.versions.iter(), self.ops.iter(), self.added.iter());
        oldest_accepting(all, self.declarations.iter(), reader)
    }
}

fn chain_needs<'n>(
    versions: impl Iterator<Item = &'n VersionNeed> + Clone,
    ops: impl Iterator<Item = &'n OpNeed> + Clone,
    added: impl Iterator<Item = &'n Erased<dyn Need>> + Clone,
) -> impl Iterator<Item = &'n dyn Need> + Clone {
    let versions = versions.map(|need| need as &dyn Need);
    let ops = ops.map(|need| need as &dyn Need);
    versions.chain(ops).chain(added.map(|need| &*need.value as &dyn Need))
}

fn oldest_accepting<'a, 'n>(
    needs: impl Iterator<Item = &'n dyn Need> + Clone,
    declarations: impl Iterator<Item = &'n Erased<dyn Declarations>> + Clone,
    reader: Reader<'a>,
) -> Option<&'a Table> {
    // What one release lacks, the next usually lacks too, so that is tried first.
    let mut last_unmet: Option<&dyn Need> = None;
    for table in reader.candidates() {
        if last_unmet.is_some_and(|need| !need.is_met(table)) {
            continue;
        }
        last_unmet = needs.clone().find(|need| !need.is_met(table));
        let has_faults =
            |it: &Erased<dyn Declarations>| !it.value.faults(reader.with_table(table)).is_empty();
        if last_unmet.is_none() && !declarations.clone().any(has_faults) {
            return Some(table);
        }
    }
    None
}

/// An op that is beyond the target gets that cause, and no second one.
fn causes_of_declarations(
    declarations: &dyn Declarations,
    reader: Reader<'_>,
    limit: Option<VersionLimit>,
) -> Vec<Cause> {
    let mut faults = declarations.faults(reader);
    let Some(limit) = limit else { return faults };
    let mut causes = declarations.beyond_target(limit.version, reader);
    let named: BTreeSet<_> = causes.iter().map(|cause| (&cause.op, cause.id)).collect();
    faults.retain(|fault| !named.contains(&(&fault.op, fault.id)));
    causes.extend(faults);
    causes
}
