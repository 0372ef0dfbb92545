//! The pattern in the ops that have new IDs: which moved together, and what pushed them.

use foldhash::HashSet;
use irmod_core::schema::{OpDef, Table};

use super::pairs::Pairs;

/// With more separate moves than this, the table has been renumbered wholesale.
const MOST_MOVES: usize = 32;
/// The same, if they take in most of its ops.
const MOST_SWEEPING_MOVES: usize = 4;

/// An op that has an ID on both sides.
#[derive(Clone, Copy)]
pub(super) struct Kept<'a> {
    pub old: &'a OpDef,
    pub new: &'a OpDef,
    pub from: u32,
    pub to: u32,
}

impl<'a> Kept<'a> {
    pub fn of(old: &'a OpDef, new: &'a OpDef) -> Option<Self> {
        Some(Self { old, new, from: old.id()?, to: new.id()? })
    }

    fn distance(&self) -> i64 {
        i64::from(self.to) - i64::from(self.from)
    }

    fn moved_alike(&self, other: &Self) -> bool {
        self.distance() == other.distance()
    }

    pub fn has_moved(&self) -> bool {
        self.from != self.to
    }
}

/// Neighbours that kept their order, and all moved by one distance.
pub(super) struct Shift<'a> {
    pub ops: Vec<Kept<'a>>,
    pub distance: i64,
    pub push: Push<'a>,
}

impl Shift<'_> {
    /// One, unless the ops that pushed it came from several places.
    fn separate_moves(&self) -> usize {
        self.push.relocated.chunk_by(Kept::moved_alike).count().max(1)
    }
}

/// The ops that came or went just before a shift. It is empty unless they account for the shift.
#[derive(Default)]
pub(super) struct Push<'a> {
    /// Of the new table.
    pub inserted: Vec<&'a OpDef>,
    /// Of the old table.
    pub removed: Vec<&'a OpDef>,
    /// Those that came from elsewhere in the table, or went there.
    pub relocated: Vec<Kept<'a>>,
    /// How many came, less how many went.
    pub distance: i64,
}

#[derive(Default)]
pub(super) struct Moves<'a> {
    pub shifts: Vec<Shift<'a>>,
    /// The ops that moved on their own, and pushed no others.
    pub strays: Vec<Kept<'a>>,
    moved_count: usize,
    pub kept_count: usize,
    /// The most ops that are in the same order on both sides.
    in_order: Vec<Kept<'a>>,
}

impl<'a> Moves<'a> {
    pub fn of(old: &'a Table, new: &'a Table, pairs: &Pairs<'a>) -> Self {
        let all = || old.ops().iter().filter_map(|op| Kept::of(op, pairs.successor(op)?));
        let moved_count = all().filter(Kept::has_moved).count();
        if moved_count == 0 {
            return Self::default();
        }
        let mut all: Vec<_> = all().collect();
        all.sort_by_key(|op| op.from);
        let in_order = longest_in_order(&all);
        let sides = Sides { old, new, pairs, in_order: old_indexes(&in_order).collect() };

        let mut shifts = Vec::new();
        let mut distance_before = 0;
        for run in in_order.chunk_by(Kept::moved_alike) {
            let distance = run[0].distance();
            if distance != 0 {
                let push = sides.push_before(run[0]);
                // An explicit value in an enum starts the count afresh.
                let is_cause = [distance - distance_before, distance].contains(&push.distance);
                if is_cause || run.len() > 1 {
                    let push = if is_cause { push } else { Push::default() };
                    shifts.push(Shift { ops: run.to_vec(), distance, push });
                }
            }
            distance_before = distance;
        }
        let in_shifts = shifts.iter().flat_map(|shift| [&shift.ops, &shift.push.relocated]);
        let in_shifts: HashSet<_> = in_shifts.flat_map(|ops| old_indexes(ops)).collect();
        let kept_count = all.len();
        all.retain(|op| op.has_moved() && !in_shifts.contains(&op.old.index()));
        Self { shifts, strays: all, moved_count, kept_count, in_order }
    }

    /// Whether there are too many separate moves to tell one by one.
    pub fn is_wholesale(&self) -> bool {
        let is_sweeping = 2 * self.moved_count > self.kept_count;
        let most = if is_sweeping { MOST_SWEEPING_MOVES } else { MOST_MOVES };
        self.shifts.iter().map(Shift::separate_moves).sum::<usize>() + self.strays.len() > most
    }

    pub fn are_all_from_additions_and_removals(&self) -> bool {
        let is_so =
            |Shift { push, .. }: &Shift<'_>| push.distance != 0 && push.relocated.is_empty();
        self.strays.is_empty() && self.shifts.iter().all(is_so)
    }

    /// The nearest op below this ID of the old table that has kept its order.
    pub fn neighbour_below(&self, id: u32) -> Option<&Kept<'a>> {
        self.in_order[..self.in_order.partition_point(|op| op.from < id)].last()
    }

    /// Whether this ID is in the same place among the ops on both sides. If it is not, two ops that
    /// have it in turn have nothing to do with each other.
    pub fn leaves_in_place(&self, id: u32) -> bool {
        !self.is_wholesale() && !self.neighbour_below(id).is_some_and(Kept::has_moved)
    }
}

struct Sides<'a, 'p> {
    old: &'a Table,
    new: &'a Table,
    pairs: &'p Pairs<'a>,
    /// By their index in the old table.
    in_order: HashSet<usize>,
}

impl<'a> Sides<'a, '_> {
    fn push_before(&self, first: Kept<'a>) -> Push<'a> {
        let mut push = Push::default();
        let is_relocated =
            |op: &Kept<'_>| op.has_moved() && !self.in_order.contains(&op.old.index());
        for op in downwards_from(self.new, first.to) {
            match self.pairs.predecessor(op).map(|old| Kept::of(old, op).filter(is_relocated)) {
                None => push.inserted.push(op),
                Some(Some(relocated)) => push.relocated.push(relocated),
                Some(None) => break,
            }
            push.distance += 1;
        }
        for op in downwards_from(self.old, first.from) {
            match self.pairs.successor(op).map(|new| Kept::of(op, new).filter(is_relocated)) {
                None => push.removed.push(op),
                Some(Some(relocated)) => push.relocated.push(relocated),
                Some(None) => break,
            }
            push.distance -= 1;
        }
        push.inserted.reverse();
        push.removed.reverse();
        push.relocated.sort_by_key(|op| op.old.index());
        push.relocated.dedup_by_key(|op| op.old.index());
        push
    }
}

fn old_indexes(ops: &[Kept<'_>]) -> impl Iterator<Item = usize> {
    ops.iter().map(|op| op.old.index())
}

/// The ops below an ID, as far as the first gap.
fn downwards_from(table: &Table, id: u32) -> impl Iterator<Item = &OpDef> {
    (0..id).rev().map_while(|id| table.by_id(id))
}

/// The longest subsequence whose new IDs rise, by patience sorting.
fn longest_in_order<'a>(ops: &[Kept<'a>]) -> Vec<Kept<'a>> {
    // For each length, the op that ends a sequence of that length with the lowest ID.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(ops.len());
    for (index, op) in ops.iter().enumerate() {
        let length = ends.partition_point(|&end| ops[end].to < op.to);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut longest: Vec<_> = backwards.map(|index| ops[index]).collect();
    longest.reverse();
    longest
}
