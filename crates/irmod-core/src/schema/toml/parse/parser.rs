//! What is known while a schema's releases are read, one after another.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::schema::model::{History, Op, Snapshot};

/// The files beside this one add its methods.
#[derive(Default)]
pub(super) struct Parser {
    pub history: History,
    pub release_names: HashMap<String, usize>,
    /// The number of each stable name, in the order in which they first appear.
    pub identities: HashMap<String, usize>,
    /// The last state of each identity on any branch, even if it has since been removed.
    pub last_states: Vec<Arc<Op>>,
    /// The table of release `base`, which the next release changes.
    pub table: Snapshot,
    pub base: Option<usize>,
    /// The bytes that the current release repeats from earlier ones.
    pub copied: usize,
    /// The current release spells out its revisions, and none is worked out.
    pub is_frozen: bool,
    /// The kinds that the schema could have adopted, but has used with a meaning of its own.
    pub own_kinds: HashSet<String>,
    /// The stable name of each op of the working table.
    pub working_names: HashMap<String, String>,
}

impl Parser {
    /// The op with this stable name, if the release before has it.
    pub fn live(&self, stable_name: &str) -> Option<&Arc<Op>> {
        self.table.op(*self.identities.get(stable_name)?)
    }
}
