//! The checks that need a whole module. Each block checks itself when it is first read.

use std::fmt;

use super::Module;
use crate::error::{Error, Result};
use crate::limits;
use crate::threads;

impl Module {
    /// Checks that the instructions form a forest and are those that the op list counts.
    #[doc(hidden)]
    pub fn check_instructions(&self) -> Result<()> {
        if self.0.checked.get().is_none() {
            self.check_forest().map_err(|error| self.blame(error))?;
            self.0.checked.get_or_init(|| ());
        }
        Ok(())
    }

    /// Reads and checks every part.
    #[doc(hidden)]
    pub fn check_parts(&self) -> Result<()> {
        self.check_instructions()?;
        self.check_symbols().map_err(|error| self.blame(error))?;
        self.attachments().try_for_each(|attachment| attachment.bytes().map(drop))
    }

    /// Checks that sound parts are in the one encoding of their content.
    pub(crate) fn check_encoding(&self) -> Result<()> {
        let require = |holds: bool, part: fmt::Arguments<'_>| match holds {
            true => Ok(()),
            false => Err(self.blame(Error::malformed(format_args!(
                "{part} is not in the one encoding that the format allows"
            )))),
        };
        let ops_hold = self.ops().is_sorted_by(|a, b| a.0 < b.0) && self.ops().all(|op| op.1 > 0);
        require(ops_hold, format_args!("the op list"))?;
        let is_sorted = self.attachments().is_sorted_by_key(|attachment| attachment.label());
        require(is_sorted, format_args!("the order of the sections"))?;
        if self.0.source.as_ref().is_some_and(|source| source.is_in_place()) {
            let blocks = self.blocks()?;
            threads::try_map(blocks.len(), |index| {
                require(blocks[index].is_canonical()?, format_args!("block {index}"))
            })?;
        }
        require(self.has_canonical_shards()?, format_args!("the symbol index"))
    }

    fn check_forest(&self) -> Result<()> {
        let mut counts = vec![0; self.op_list().len()];
        // Where the parent's subtree ends, and those of its ancestors.
        let (mut parent_end, mut outer_ends) = (self.0.len, Vec::new());
        let mut next = 0;
        for block in self.blocks()? {
            for entry in block.entries() {
                counts[entry.op()] += 1;
                while next == parent_end {
                    parent_end = outer_ends.pop().expect("the module ends after this instruction");
                }
                next += 1;
                let descendants = entry.descendants();
                if descendants == 0 {
                    continue;
                }
                if descendants > parent_end - next {
                    let id = next - 1;
                    return Err(Error::malformed(format_args!(
                        "instruction {id} has more descendants than its parent has room for"
                    )));
                }
                outer_ends.push(std::mem::replace(&mut parent_end, next + descendants));
                limits::check("levels of nesting", outer_ends.len() as u64, limits::DEPTH)?;
            }
        }
        match self.ops().zip(counts).find(|((_, listed), found)| listed != found) {
            None => Ok(()),
            Some(((op, listed), found)) => Err(Error::malformed(format_args!(
                "the op list counts {listed} of `{op}`, but there are {found}"
            ))),
        }
    }
}
