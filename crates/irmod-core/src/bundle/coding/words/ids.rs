//! Making ids. Compilers hand them out in runs, so each is found from where a run left off.

use super::pattern::Turn;

/// How many runs are remembered.
pub const CURSORS: usize = 16;
/// How far past the cursor a search for an unused id may go.
pub const FARTHEST_SEARCH: u32 = 256;

/// The runs other than the current one, the latest first.
#[derive(Default)]
pub(super) struct EarlierRuns([u32; CURSORS - 1]);

impl EarlierRuns {
    /// Leaves the run that is at `current` for another. Number 0 is the current one itself.
    #[inline(always)]
    pub fn turn(&mut self, current: u32, turn: Turn, number: u32) -> Option<u32> {
        let index = (number as usize).checked_sub(1);
        let wanted = index.map_or(Some(current), |index| self.0.get(index).copied())?;
        let displaced = if turn == Turn::Resume { index? } else { CURSORS - 2 };
        let mut moving = current;
        for cursor in &mut self.0[..=displaced] {
            moving = std::mem::replace(cursor, moving);
        }
        Some(wanted)
    }
}

/// Takes the first unused id after `cursor`, once `passed` unused ones have been passed.
#[inline(always)]
pub(super) fn take_after(is_used: &mut [bool], cursor: u32, passed: u32) -> Option<u32> {
    let mut id = cursor;
    let mut left = u64::from(passed) + 1;
    loop {
        id += 1;
        let is_used = is_used.get_mut(id as usize)?;
        left -= u64::from(!*is_used);
        if left == 0 {
            *is_used = true;
            return Some(id);
        }
        if id - cursor == FARTHEST_SEARCH {
            return None;
        }
    }
}

/// Takes the id at a signed distance from `cursor`.
#[inline(always)]
pub(super) fn take_at(is_used: &mut [bool], cursor: u32, distance: u32) -> Option<u32> {
    let id = crate::wire::take_step(cursor, distance);
    *is_used.get_mut(id as usize)? = true;
    Some(id)
}
