//! What a program's metadata says of its entry points.

use foldhash::HashMap;

use super::llvm::Program;
use super::node::Node;

// The members of an entry point's node.
const FUNCTION: usize = 0;
const PROPERTIES: usize = 4;

/// The tag of the stage among the properties, which are pairs of a tag and a value.
const STAGE_TAG: u32 = 8;

pub(super) struct EntryPoint {
    /// In a library, each has its own.
    pub stage: Option<u64>,
}

impl Program<'_> {
    /// By function.
    pub fn entry_points(&self) -> HashMap<usize, EntryPoint> {
        let mut entry_points = HashMap::default();
        for node in Node::named(self, "dx.entryPoints") {
            let stage = node.get(PROPERTIES).tagged(STAGE_TAG).and_then(Node::number);
            if let Some(function) = node.get(FUNCTION).value() {
                entry_points.insert(function, EntryPoint { stage: stage.map(u64::from) });
            }
        }
        entry_points
    }
}
