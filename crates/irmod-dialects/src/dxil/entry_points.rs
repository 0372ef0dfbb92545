//! What a program's metadata says of its entry points.

use foldhash::HashMap;

use super::llvm::Program;

// The members of an entry point's node.
const FUNCTION: usize = 0;
const PROPERTIES: usize = 4;

/// The tag of the stage among the properties, which are pairs of a tag and a value.
const STAGE_TAG: u64 = 8;

/// More than any real list holds, so that a shared one cannot be read at length many times.
const LIST_LEN: usize = 160;

pub(super) struct EntryPoint {
    /// In a library, each has its own.
    pub stage: Option<u64>,
}

impl Program<'_> {
    /// By function.
    pub fn entry_points(&self) -> HashMap<usize, EntryPoint> {
        let mut entry_points = HashMap::default();
        for node in self.metadata.lists("dx.entryPoints") {
            let stage = self.stage(self.list(member(node, PROPERTIES)));
            if let Some(function) = self.metadata.value(member(node, FUNCTION)) {
                entry_points.insert(function, EntryPoint { stage });
            }
        }
        entry_points
    }

    fn stage(&self, properties: &[u64]) -> Option<u64> {
        let (pairs, _) = properties.as_chunks();
        let &[_, stage] = pairs.iter().find(|&&[tag, _]| self.number(tag) == Some(STAGE_TAG))?;
        self.number(stage)
    }

    fn list(&self, member: u64) -> &[u64] {
        let members = self.metadata.members(member).unwrap_or_default();
        &members[..members.len().min(LIST_LEN)]
    }

    fn number(&self, member: u64) -> Option<u64> {
        self.scalar(self.value(None, self.metadata.value(member)?)?)
    }
}

/// A member that a node leaves out is 0, which refers to nothing.
fn member(node: &[u64], position: usize) -> u64 {
    node.get(position).copied().unwrap_or(0)
}
