//! What a block from a file must hold to before any of it is read.

use super::columns::Role;
use super::{BLOCK_LEN, Block, BlockWriter, LONGEST_SHARED_STRING, Stored};
use crate::error::{Error, Result};
use crate::module::{Module, Operand};

impl Block {
    /// For block `index` of `module`.
    pub(crate) fn check(&self, module: &Module, index: usize) -> Result<()> {
        let require = |holds: bool, problem: &str| match holds {
            true => Ok(()),
            false => Err(Error::malformed(format_args!("block {index}: {problem}"))),
        };
        require(
            self.len() as usize == (module.len() - index * BLOCK_LEN).min(BLOCK_LEN),
            "the number of instructions is not what the op list adds up to",
        )?;
        require(self.shapes_use_every_value(), "the values are not those of the shapes")?;
        let longest_string = self.longest_string();
        require(longest_string.is_some(), "the strings are out of order")?;
        // Nearly always no value at all is that large, and then their kinds do not matter.
        let len = module.len() as u32;
        require(
            self.values_are_below(len) || self.references_are_below(len),
            "an operand or a type refers to something that is not there",
        )?;
        let may_share = longest_string > Some(LONGEST_SHARED_STRING as u64);
        require(!(may_share && self.shares_long_strings()), "operands share a long string")
    }

    fn shapes_use_every_value(&self) -> bool {
        let counts = self.shapes.list.iter().map(|shape| u64::from(shape.values));
        let values: u64 = match self.narrow_codes() {
            Some(codes) => {
                // With an entry for every byte, a look-up needs no bounds check.
                const NO_SHAPE: u64 = 1 << 32;
                let mut by_code = [NO_SHAPE; 256];
                by_code.iter_mut().zip(counts).for_each(|(entry, count)| *entry = count);
                codes.iter().map(|&code| by_code[usize::from(code)]).sum()
            }
            None => counts.sum(),
        };
        values == self.values().len() as u64
    }

    /// None unless the strings fill their column.
    fn longest_string(&self) -> Option<u64> {
        let (mut longest, mut start) = (0, 0);
        for end in self.columns.numbers(Role::StringEnds) {
            longest = longest.max(end.checked_sub(start)?);
            start = end;
        }
        (start == self.columns.bytes(Role::Strings).len() as u64).then_some(longest)
    }

    fn values_are_below(&self, end: u32) -> bool {
        if self.has_high_halves() {
            return self.values().iter().all(|stored| self.whole_value(stored) < end);
        }
        // Every x86-64 has a vector instruction for the greatest of signed numbers only.
        const SIGN: u16 = 1 << 15;
        let signed = |stored: &Stored| (u16::from_le_bytes(*stored) ^ SIGN).cast_signed();
        let most = self.values().iter().map(signed).fold(i16::MIN, i16::max).cast_unsigned() ^ SIGN;
        self.pages().value(&most.to_le_bytes()) < end
    }

    fn references_are_below(&self, end: u32) -> bool {
        self.entries().all(|entry| {
            let targets = entry.operands().filter_map(Operand::target);
            targets.chain(entry.ty()).all(|target| target.position() < end)
        })
    }

    fn shares_long_strings(&self) -> bool {
        let operands = self.entries().flat_map(|entry| entry.operands());
        let lens = operands.filter_map(Operand::bytes).map(|string| string.len() as u64);
        let used: u64 = lens.filter(|&len| len > LONGEST_SHARED_STRING as u64).sum();
        used > self.columns.bytes(Role::Strings).len() as u64
    }

    /// Whether writing these instructions, in a module of this length, gives this block.
    pub(in crate::module) fn is_canonical(&self, module_len: usize) -> Result<bool> {
        let mut writer = BlockWriter::new(self.len() as usize, module_len);
        for (row, operands) in self.rows() {
            operands.for_each(|operand| writer.operand(operand));
            writer.end_row(row);
        }
        Ok(writer.finish()?.bytes() == self.bytes())
    }
}
