//! Choosing how each id is made, from the runs of ids that the decoder will be following.

use irmod_core::bundle::coding::words::{Action, CURSORS, FARTHEST_SEARCH, Turn};
use irmod_core::wire;

use super::listing::{Role, Section};

/// An id that is further than this from every cursor starts a run of its own.
const FAR: u32 = 24;
/// The decoder passes unused ids one by one, so to go further is a jump.
const MOST_PASSED: u32 = 48;
/// How much nearer another cursor must be to be worth a turn.
const TURN_COST: u32 = 3;

/// How a step makes a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Making {
    pub turn: Turn,
    pub cursor: u32,
    pub action: Action,
    pub amount: u32,
}

pub(super) struct Runs {
    is_used: Vec<bool>,
    /// The current one first.
    cursors: [u32; CURSORS],
}

impl Runs {
    pub fn new(id_count: usize) -> Self {
        Self { is_used: vec![false; id_count], cursors: [0; CURSORS] }
    }

    /// How to make an id that is mentioned for the first time.
    pub fn make(&mut self, id: u32, role: Role, section: Section) -> Making {
        let (cursor, distance) = self.best_cursor(id);
        let passed = self.unused_between(self.cursors[cursor], id).filter(|&it| it <= MOST_PASSED);
        let jump = wire::step(self.cursors[cursor], id);
        self.is_used[id as usize] = true;

        // Such as the label of a later block.
        let is_ahead_of_code = section == Section::Functions && role == Role::Id;
        if let Some(amount @ 1..) = passed.filter(|_| cursor == 0 && is_ahead_of_code) {
            return Making { action: Action::Aside, amount, ..Making::default() };
        }
        // Outside functions, far ids are the rule and a run is seldom taken up again.
        let leaves_run = section == Section::Functions || id < self.cursors[cursor];
        let turn = if distance > FAR && leaves_run {
            self.cursors.rotate_right(1);
            Turn::Fork
        } else if cursor > 0 {
            self.cursors[..=cursor].rotate_right(1);
            Turn::Resume
        } else {
            Turn::None
        };
        self.cursors[0] = id;
        let (action, amount) = passed.map_or((Action::Jump, jump), |passed| (Action::Next, passed));
        Making { turn, cursor: cursor as u32, action, amount }
    }

    /// The cursor from which the id is cheapest to make, and about how far that is.
    fn best_cursor(&self, id: u32) -> (usize, u32) {
        let distance = |cursor: u32| match self.unused_between(cursor, id) {
            Some(passed) => passed,
            None if cursor < id => id - cursor,
            // Runs go up, so a cursor just above is less likely to be the same in the next file.
            None => (cursor - id).saturating_mul(3),
        };
        let mut best = (0, distance(self.cursors[0]));
        let mut lowest_cost = best.1;
        for (index, &cursor) in self.cursors.iter().enumerate().skip(1) {
            if lowest_cost <= TURN_COST {
                break;
            }
            let distance = distance(cursor);
            if distance + TURN_COST < lowest_cost {
                (best, lowest_cost) = ((index, distance), distance + TURN_COST);
            }
        }
        best
    }

    /// None if a search from `cursor` would not reach `id`.
    fn unused_between(&self, cursor: u32, id: u32) -> Option<u32> {
        let is_in_reach = cursor < id && id - cursor <= FARTHEST_SEARCH;
        let between = || &self.is_used[cursor as usize + 1..id as usize];
        is_in_reach.then(|| between().iter().filter(|&&is_used| !is_used).count() as u32)
    }
}
