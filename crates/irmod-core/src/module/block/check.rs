//! What a block from a file must hold to before any of it is read.

use super::columns::{Columns, Role};
use super::shape::Shape;
use super::{BLOCK_LEN, Block, BlockWriter, Entry, LONGEST_SHARED_STRING, MARK_ROWS, Stored};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{Module, Operand};

/// Where the values of every [`MARK_ROWS`]th instruction start, if the shapes use every value.
pub(super) fn marks(columns: &Columns, shapes: &[Shape]) -> Result<[u32; BLOCK_LEN / MARK_ROWS]> {
    let counts = shapes.iter().map(|shape| u64::from(shape.values));
    let mut marks = [0; _];
    let mut next_marks = marks.iter_mut();
    let mut values = 0;
    let mut add_run = |count: u64| {
        *next_marks.next().expect("a block has no more rows") = values as u32;
        values += count;
    };
    if columns.column(Role::Codes).width == 1 {
        // With an entry for every byte, a look-up needs no bounds check.
        const NO_SHAPE: u64 = 1 << 32;
        let mut by_code = [NO_SHAPE; 256];
        by_code.iter_mut().zip(counts).for_each(|(entry, count)| *entry = count);
        let count = |codes: &[u8]| codes.iter().map(|&code| by_code[usize::from(code)]).sum();
        let (runs, rest) = columns.bytes(Role::Codes).as_chunks::<MARK_ROWS>();
        runs.iter().for_each(|run| add_run(count(run)));
        rest.chunks(MARK_ROWS).for_each(|run| add_run(count(run)));
    } else {
        let count = |run: &[Shape]| run.iter().map(|shape| u64::from(shape.values)).sum();
        shapes.chunks(MARK_ROWS).for_each(|run| add_run(count(run)));
    }
    match values == u64::from(columns.column(Role::Values).len) {
        true => Ok(marks),
        false => Err(Error::malformed("the values are not those of the shapes")),
    }
}

/// The greatest rise from 0 through the numbers, and the last of them. None if they ever fall.
#[inline(always)]
fn greatest_step<T: Copy>(stored: &[T], number: impl Fn(T) -> u32) -> Option<(u32, u32)> {
    let Some((&first, rest)) = stored.split_first() else { return Some((0, 0)) };
    let pairs = stored.iter().zip(rest).map(|(&before, &after)| (number(before), number(after)));
    let (greatest, falls) =
        pairs.fold((number(first), false), |(greatest, falls), (before, after)| {
            (greatest.max(after.wrapping_sub(before)), falls | (after < before))
        });
    (!falls).then(|| (greatest, number(*rest.last().unwrap_or(&first))))
}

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
        let longest_string = self.longest_string();
        require(longest_string.is_some(), "the strings are out of order")?;
        // Nearly always no value at all is that large, and then their kinds do not matter.
        let len = module.len() as u32;
        require(
            self.are_below(self.values(), len) || self.references_are_below(len),
            "an operand or a type refers to something that is not there",
        )?;
        let may_explode = longest_string.is_some_and(|longest| self.may_explode(longest));
        require(!(may_explode && self.shares_long_strings()), "operands share a long string")
    }

    /// None unless the strings fill their column.
    fn longest_string(&self) -> Option<u64> {
        let bytes = self.columns.bytes(Role::StringEnds);
        let (longest, last_end) = match self.columns.column(Role::StringEnds).width {
            1 => greatest_step(bytes, u32::from),
            2 => greatest_step(bytes.as_chunks().0, |end| u16::from_le_bytes(end).into()),
            _ => greatest_step(bytes.as_chunks().0, u32::from_le_bytes),
        }?;
        (last_end as usize == self.columns.bytes(Role::Strings).len()).then_some(longest.into())
    }

    /// `values` are in this block's column.
    fn are_below(&self, values: &[Stored], end: u32) -> bool {
        if self.has_high_halves() {
            return values.iter().all(|stored| self.whole_value(stored) < end);
        }
        // Every x86-64 has a vector instruction for the greatest of signed numbers only.
        const SIGN: u16 = 1 << 15;
        let signed = |stored: &Stored| (u16::from_le_bytes(*stored) ^ SIGN).cast_signed();
        let most = values.iter().map(signed).fold(i16::MIN, i16::max).cast_unsigned() ^ SIGN;
        self.pages().value(&most.to_le_bytes()) < end
    }

    fn references_are_below(&self, end: u32) -> bool {
        let holds = |entry: Entry<'_>| {
            let targets = entry.operands().filter_map(Operand::target);
            entry.is_plain() || targets.chain(entry.ty()).all(|target| target.position() < end)
        };
        // Only the runs that have a large value need to be read.
        let mut rows = (0..self.len()).step_by(MARK_ROWS).zip(self.marks).peekable();
        while let Some((row, start)) = rows.next() {
            let stop = rows.peek().map_or(self.values().len(), |&(_, mark)| mark as usize);
            let values = &self.values()[start as usize..stop];
            let mut entries = self.entries_in(row, self.len().min(row + MARK_ROWS as u32));
            if !self.are_below(values, end) && !entries.all(holds) {
                return false;
            }
        }
        true
    }

    /// Whether copies of a string this long, for all operands that may be strings, would be more than
    /// the block is allowed to stand for. It is far quicker than looking at each operand.
    fn may_explode(&self, longest: u64) -> bool {
        if longest <= LONGEST_SHARED_STRING as u64 {
            return false;
        }
        let allowed_users = limits::EXPANSION * self.bytes().len() as u64 / longest;
        if self.value_count() as u64 <= allowed_users {
            return false;
        }
        let Some(codes) = self.narrow_codes() else { return true };
        let mut by_code = [0; 256];
        for (users, shape) in by_code.iter_mut().zip(&self.shapes.list) {
            *users = if shape.is_direct { 0 } else { u64::from(shape.operands) };
        }
        codes.iter().map(|&code| by_code[usize::from(code)]).sum::<u64>() > allowed_users
    }

    fn shares_long_strings(&self) -> bool {
        let operands = self.entries().flat_map(|entry| entry.operands());
        let lens = operands.filter_map(Operand::bytes).map(|string| string.len() as u64);
        let used: u64 = lens.filter(|&len| len > LONGEST_SHARED_STRING as u64).sum();
        used > self.columns.bytes(Role::Strings).len() as u64
    }

    /// Whether writing these instructions gives this block.
    pub(in crate::module) fn is_canonical(&self) -> Result<bool> {
        let mut writer = BlockWriter::with_capacity(self.len() as usize);
        for (row, operands) in self.rows() {
            operands.for_each(|operand| writer.operand(operand));
            writer.end_row(row);
        }
        Ok(writer.finish()?.bytes() == self.bytes())
    }
}
