//! Which unit of one module stands for which of the other.
//!
//! Pairing only guesses. Each pair is then compared line by line, so a bad guess can make a report
//! longer, but cannot hide a difference.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::outline::{Outline, hash, hasher};
use super::side::Side::{self, New, Old};
use crate::module::{InstId, SymbolKind};
use irmod_core::comparison::{Comparison, Leniency};

pub(super) struct Pairing<'o, 'a> {
    pub sides: [&'o Outline<'a>; 2],
    /// Each is an old unit and a new one.
    pub pairs: Vec<[usize; 2]>,
    /// By side and unit, the index in `pairs`.
    pair_of: [Vec<Option<u32>>; 2],
}

/// What an instruction is called on both sides: the index of its pair, and its offset in its unit.
pub(super) type SharedPlace = (usize, usize);

/// A unit, and the key that its partner has to share.
#[derive(Clone, Copy)]
struct Candidate {
    key: u64,
    unit: usize,
}

/// By side.
type Candidates = [Vec<Candidate>; 2];

/// Where in its unit a symbol is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SymbolAt {
    Head,
    Inside,
}

impl<'o, 'a> Pairing<'o, 'a> {
    /// Goes from the surest evidence to the weakest. Ignored names are weak, or else two modules
    /// that are equal without them could be paired askew.
    pub fn new(
        sides: [&'o Outline<'a>; 2],
        comparison: &dyn Comparison,
        leniency: Leniency,
    ) -> Self {
        let pair_of = sides.map(|side| vec![None; side.units.len()]);
        let mut pairing = Self { sides, pairs: Vec::new(), pair_of };
        pairing.pair_in_order(pairing.containers());
        pairing.pair_in_order(pairing.by_stage(comparison));
        pairing.pair_in_order(pairing.by_symbol(SymbolAt::Head));
        pairing.pair_unique(pairing.by_symbol(SymbolAt::Inside));
        if !leniency.ignore_debug {
            pairing.pair_unique(pairing.by_name());
        }
        let orders = Side::BOTH.map(|side| pairing.order_of_use(side));
        pairing.pair_in_order(pairing.by_content(&orders));
        let weaker: [fn(&Self) -> Candidates; 4] =
            [Self::by_name, Self::by_shape, Self::by_head, Self::by_op];
        for candidates in weaker {
            let before = pairing.pairs.len();
            pairing.pair_in_order(candidates(&pairing));
            // A new pair may make the units that use it equal.
            if pairing.pairs.len() > before {
                pairing.pair_in_order(pairing.by_content(&orders));
            }
        }
        pairing
    }

    /// The old unit and the new one of the pair that this unit is in.
    pub fn pair_with(&self, side: Side, unit: usize) -> Option<[usize; 2]> {
        self.pair_of[side][unit].map(|pair| self.pairs[pair as usize])
    }

    pub fn is_paired(&self, side: Side, unit: usize) -> bool {
        self.pair_of[side][unit].is_some()
    }

    pub fn unpaired(&self, side: Side) -> impl Iterator<Item = usize> {
        (0..self.sides[side].units.len()).filter(move |&unit| !self.is_paired(side, unit))
    }

    #[inline]
    pub fn shared_place(&self, side: Side, id: InstId) -> Option<SharedPlace> {
        let (unit, offset) = self.sides[side].place(id)?;
        Some((self.pair_of[side][unit]? as usize, offset))
    }

    #[inline]
    pub fn same_target(&self, old: InstId, new: InstId) -> bool {
        let place = self.shared_place(Old, old);
        place.is_some() && place == self.shared_place(New, new)
    }

    pub fn is_unchanged(&self, [old_unit, new_unit]: [usize; 2]) -> bool {
        let [old, new] = self.sides;
        let old_lines = old.lines_of(old_unit);
        let new_lines = new.lines_of(new_unit);
        let same_target = |old, new| self.same_target(old, new);
        let same_line = |(old, new)| Outline::same_line(self.sides, [old, new], same_target);
        old.units[old_unit].is_container == new.units[new_unit].is_container
            && old_lines.len() == new_lines.len()
            && old_lines.iter().zip(new_lines).all(same_line)
    }

    /// Among the unpaired units that share a key, pairs the first with the first, and so on.
    fn pair_in_order(&mut self, [old, mut new]: Candidates) {
        new.sort_by_key(|candidate| candidate.key);
        // By the index of the first new candidate with a key: how many of those have been tried.
        let mut tried = vec![0u32; new.len()];
        for Candidate { key, unit } in old {
            if self.is_paired(Old, unit) {
                continue;
            }
            let first = new.partition_point(|candidate| candidate.key < key);
            let Some(tried) = tried.get_mut(first) else { continue };
            let untried = new[first + *tried as usize..].iter();
            for partner in untried.take_while(|candidate| candidate.key == key) {
                *tried += 1;
                if !self.is_paired(New, partner.unit) {
                    self.pair(unit, partner.unit);
                    break;
                }
            }
        }
    }

    fn pair(&mut self, old: usize, new: usize) {
        let index = Some(self.pairs.len() as u32);
        self.pair_of[Old][old] = index;
        self.pair_of[New][new] = index;
        self.pairs.push([old, new]);
    }

    /// Pairs only by the keys that occur once on each side.
    fn pair_unique(&mut self, mut candidates: Candidates) {
        for side in &mut candidates {
            let mut counts = HashMap::<_, u32>::default();
            for candidate in side.iter() {
                *counts.entry(candidate.key).or_default() += 1;
            }
            side.retain(|candidate| counts[&candidate.key] == 1);
        }
        self.pair_in_order(candidates);
    }

    /// Each unpaired unit for which `key` gives one.
    fn unpaired_by(&self, key: impl Fn(Side, usize) -> Option<u64>) -> Candidates {
        Side::BOTH.map(|side| {
            let candidate = |unit| Some(Candidate { key: key(side, unit)?, unit });
            self.unpaired(side).filter_map(candidate).collect()
        })
    }

    /// Each side has one at most, so any key will do.
    fn containers(&self) -> Candidates {
        self.unpaired_by(|side, unit| self.sides[side].units[unit].is_container.then_some(0))
    }

    /// Entry points of several stages may share a name.
    fn by_stage(&self, comparison: &dyn Comparison) -> Candidates {
        self.sides.map(|outline| {
            let annotations = |id| outline.annotations(id).collect();
            let mut candidates = Vec::new();
            for (symbol, line) in outline.all_symbols() {
                if symbol.kind != SymbolKind::EntryPoint {
                    continue;
                }
                let line = &outline.lines[line];
                for stage in comparison.stages(outline.inst(line), symbol, &annotations) {
                    let key = hash((symbol.name, stage));
                    candidates.push(Candidate { key, unit: line.unit as usize });
                }
            }
            candidates
        })
    }

    /// By the symbols that other modules can see.
    fn by_symbol(&self, wanted: SymbolAt) -> Candidates {
        self.sides.map(|outline| {
            let mut candidates = Vec::new();
            for (symbol, line) in outline.all_symbols() {
                let line = &outline.lines[line];
                let at = if line.depth == 0 { SymbolAt::Head } else { SymbolAt::Inside };
                if at == wanted && symbol.kind != SymbolKind::Local {
                    let key = hash((symbol.kind, symbol.name));
                    candidates.push(Candidate { key, unit: line.unit as usize });
                }
            }
            candidates
        })
    }

    fn by_name(&self) -> Candidates {
        self.unpaired_by(|side, unit| {
            let outline = self.sides[side];
            let name = outline.units[unit].name?;
            Some(hash((name, outline.op(outline.head(unit)))))
        })
    }

    /// All of a unit, with what it refers to. In a cycle, the reference that closes it counts as 0.
    /// `orders` has each side's [`order_of_use`](Self::order_of_use).
    fn by_content(&self, orders: &[Vec<usize>; 2]) -> Candidates {
        Side::BOTH.map(|side| {
            let mut hashes = vec![0; self.sides[side].units.len()];
            let mut candidates = Vec::new();
            for &unit in orders[side].iter().filter(|&&unit| !self.is_paired(side, unit)) {
                hashes[unit] = self.hash_content(side, unit, &hashes);
                candidates.push(Candidate { key: hashes[unit], unit });
            }
            candidates
        })
    }

    /// A unit that this one refers to counts by its pair, or else by its entry in `hashes`.
    fn hash_content(&self, side: Side, unit: usize, hashes: &[u64]) -> u64 {
        let outline = self.sides[side];
        let mut content = hasher();
        for line in outline.lines_of(unit) {
            content.write_u32(line.shape);
            for (target, offset) in outline.references(line).filter_map(|id| outline.place(id)) {
                (self.pair_of[side][target], hashes[target], offset).hash(&mut content);
            }
        }
        content.finish()
    }

    /// For more than a lone instruction: all but what it refers to.
    fn by_shape(&self) -> Candidates {
        self.unpaired_by(|side, unit| {
            let lines = self.sides[side].lines_of(unit);
            (lines.len() > 1).then(|| lines.iter().fold(0, |all, line| hash((all, line.shape))))
        })
    }

    /// For more than a lone instruction, and with no name but local ones: its first line.
    fn by_head(&self) -> Candidates {
        self.unpaired_by(|side, unit| {
            let outline = self.sides[side];
            if outline.lines_of(unit).len() == 1 || !self.is_local(side, unit) {
                return None;
            }
            let head = outline.head(unit);
            let targets: Vec<_> =
                outline.references(head).map(|id| self.shared_place(side, id)).collect();
            Some(hash((head.shape, targets)))
        })
    }

    /// For a function with no name at all: just that it is one.
    fn by_op(&self) -> Candidates {
        self.unpaired_by(|side, unit| {
            let outline = self.sides[side];
            let is_nameless = outline.has_body(unit) && outline.units[unit].name.is_none();
            is_nameless.then(|| hash(outline.op(outline.head(unit))))
        })
    }

    fn is_local(&self, side: Side, unit: usize) -> bool {
        let outline = self.sides[side];
        let mut symbols = outline.lines_of(unit).iter().flat_map(|line| outline.symbols(line));
        symbols.all(|symbol| symbol.kind == SymbolKind::Local)
    }

    /// Each unit after those that it refers to, starting from the paired ones. Units that look alike
    /// are then told apart by who uses them first, and not by where they stand.
    fn order_of_use(&self, side: Side) -> Vec<usize> {
        let outline = self.sides[side];
        let paired = self.pairs.iter().map(|pair| pair[side]);
        let (optional, required): (Vec<_>, _) =
            self.unpaired(side).partition(|&unit| outline.units[unit].is_optional);
        // A paired unit is never entered from another, since it is a start itself.
        let mut is_seen: Vec<_> = self.pair_of[side].iter().map(Option::is_some).collect();
        let mut order = Vec::new();
        // The search is depth first. Each unit on its path has the references yet to be followed.
        let mut path = Vec::new();
        for start in paired.chain(required).chain(optional) {
            if is_seen[start] && !self.is_paired(side, start) {
                continue;
            }
            is_seen[start] = true;
            path.push((start, outline.units_used_by(start)));
            while let Some((unit, remaining)) = path.last_mut() {
                if let Some(next) = remaining.find(|&target| !is_seen[target]) {
                    is_seen[next] = true;
                    path.push((next, outline.units_used_by(next)));
                } else {
                    order.push(*unit);
                    path.pop();
                }
            }
        }
        order
    }
}
