//! What a program's metadata says of its entry points.

use foldhash::HashMap;
use irmod_core::Result;

use super::llvm::Program;

// The members of an entry point's node.
const FUNCTION: usize = 0;
const SIGNATURES: usize = 2;
const PROPERTIES: usize = 4;

/// The tag of the stage among the properties, which are pairs of a tag and a value.
const STAGE_TAG: u64 = 8;

// The members of the node for one input or output.
const SEMANTIC_NAME: usize = 1;
const COMPONENT_TYPE: usize = 2;
const SEMANTIC_INDEXES: usize = 4;
const ROWS: usize = 6;
const COLUMNS: usize = 7;

/// More than any real list or name holds, so that a shared one cannot be read at length many times.
const LIST_LEN: usize = 160;

pub(super) struct EntryPoint {
    /// In a library, each has its own.
    pub stage: Option<u64>,
    /// The inputs, the outputs and the patch constants, as the pipeline has to match them.
    pub interface: String,
}

impl Program<'_> {
    /// By function.
    pub fn entry_points(&self) -> Result<HashMap<usize, EntryPoint>> {
        let mut entry_points = HashMap::default();
        for node in self.metadata.lists("dx.entryPoints") {
            let stage = self.stage(self.list(member(node, PROPERTIES)));
            let interface = self.interface(self.list(member(node, SIGNATURES)));
            self.count_copy(interface.len())?;
            if let Some(function) = self.metadata.value(member(node, FUNCTION)) {
                entry_points.insert(function, EntryPoint { stage, interface });
            }
        }
        Ok(entry_points)
    }

    fn stage(&self, properties: &[u64]) -> Option<u64> {
        let (pairs, _) = properties.as_chunks();
        let &[_, stage] = pairs.iter().find(|&&[tag, _]| self.number(tag) == Some(STAGE_TAG))?;
        self.number(stage)
    }

    fn interface(&self, signatures: &[u64]) -> String {
        let mut texts = Vec::new();
        for &signature in signatures.iter().take(3) {
            let elements = self.list(signature).iter().map(|&it| self.element(self.list(it)));
            texts.push(elements.collect::<Vec<_>>().join(", "));
        }
        texts.join("; ").trim_end_matches("; ").to_owned()
    }

    /// An input or an output, as in "TEXCOORD0 1x2 of type 9".
    fn element(&self, node: &[u64]) -> String {
        let name = self.metadata.entry(member(node, SEMANTIC_NAME));
        let name = name.map_or(&[][..], |name| name.fields);
        let name: String = name.iter().take(LIST_LEN).map(|&it| char::from(it as u8)).collect();
        let number = |node, position| self.number(member(node, position)).unwrap_or(0);
        let index = number(self.list(member(node, SEMANTIC_INDEXES)), 0);
        let [ty, rows, columns] = [COMPONENT_TYPE, ROWS, COLUMNS].map(|it| number(node, it));
        format!("{name}{index} {rows}x{columns} of type {ty}")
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
