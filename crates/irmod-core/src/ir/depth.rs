//! Keeps the recursion through a value within the limit on nesting, and within the stack.
//!
//! With no optimisation, the locals of an inlined function add to its caller's frame, and so to every
//! level. That is why some of the reader's functions are inlined only without `debug_assertions`.

use crate::error::Result;
use crate::limits;

#[derive(Clone, Copy)]
pub(super) struct Depth {
    levels: u64,
    stack_start: usize,
}

impl Depth {
    pub fn new() -> Self {
        Self { levels: 0, stack_start: stack_address() }
    }

    /// How much stack a level takes depends on the user's types and on how they were compiled, so
    /// it is measured.
    #[inline]
    pub fn descend(&mut self) -> Result<()> {
        self.levels += 1;
        limits::check("levels of nesting", self.levels, limits::DEPTH)?;
        let used = stack_address().abs_diff(self.stack_start);
        limits::check("bytes of stack for nested values", used as u64, limits::STACK_BYTES)
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.levels -= 1;
    }

    pub fn levels(&self) -> u64 {
        self.levels
    }

    /// Goes back to a level, after an error or to read a lazy field.
    pub fn return_to(&mut self, levels: u64) {
        self.levels = levels;
    }
}

#[inline(always)]
fn stack_address() -> usize {
    let local = 0u8;
    std::ptr::from_ref(&local).addr()
}
