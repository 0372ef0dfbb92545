//! Which unit of one module stands for which of the other.
//!
//! Pairing only guesses. Each pair is then compared line by line, so a bad guess can make a report
//! longer, but cannot hide a difference.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::outline::{Outline, hash, hasher};
use crate::module::{InstId, Symbol, SymbolKind};
use irmod_core::comparison::Comparison;

pub(super) struct Pairing<'o, 'a> {
    pub sides: [&'o Outline<'a>; 2],
    /// Each is an old unit and a new one.
    pub pairs: Vec<[usize; 2]>,
    /// By side and unit, the index in `pairs`.
    pair_of: [Vec<Option<u32>>; 2],
}

/// For each side, units with the keys that their partners have to share.
type Candidates = [Vec<(u64, usize)>; 2];

impl<'o, 'a> Pairing<'o, 'a> {
    /// Goes from the surest evidence to the weakest. Ignored names are weak, or else two modules
    /// that are equal without them could be paired askew.
    pub fn new(
        sides: [&'o Outline<'a>; 2],
        comparison: &dyn Comparison,
        ignore_debug: bool,
    ) -> Self {
        let pair_of = sides.map(|side| vec![None; side.units.len()]);
        let mut pairing = Self { sides, pairs: Vec::new(), pair_of };
        pairing.pair_in_order(
            pairing.by(|side, unit| sides[side].units[unit].is_container.then_some(0)),
        );
        pairing.pair_in_order(pairing.by_stage(comparison));
        pairing.pair_in_order(pairing.by_symbol(true));
        pairing.pair_unique(pairing.by_symbol(false));
        if !ignore_debug {
            pairing.pair_unique(pairing.by_name());
        }
        let orders = [0, 1].map(|side| pairing.order_of_use(side));
        pairing.pair_in_order(pairing.by_content(&orders));
        let weaker: [fn(&Self) -> Candidates; 4] =
            [Self::by_name, Self::by_shape, Self::by_head, Self::by_op];
        for candidates in weaker {
            let before = pairing.pairs.len();
            pairing.pair_in_order(candidates(&pairing));
            if pairing.pairs.len() > before {
                pairing.pair_in_order(pairing.by_content(&orders));
            }
        }
        pairing
    }

    pub fn pair_of(&self, side: usize, unit: usize) -> Option<usize> {
        self.pair_of[side][unit].map(|pair| pair as usize)
    }

    pub fn unpaired(&self, side: usize) -> impl Iterator<Item = usize> {
        (0..self.sides[side].units.len()).filter(move |&unit| self.pair_of[side][unit].is_none())
    }

    /// What an instruction is called on both sides: its pair, and its offset in its unit.
    #[inline]
    pub fn shared_place(&self, side: usize, id: InstId) -> Option<(usize, usize)> {
        let (unit, offset) = self.sides[side].place(id)?;
        Some((self.pair_of(side, unit)?, offset))
    }

    #[inline]
    pub fn same_target(&self, old: InstId, new: InstId) -> bool {
        let place = self.shared_place(0, old);
        place.is_some() && place == self.shared_place(1, new)
    }

    pub fn is_unchanged(&self, [a, b]: [usize; 2]) -> bool {
        let [old, new] = self.sides;
        let same = |(a, b)| Outline::same_line(self.sides, [a, b], |a, b| self.same_target(a, b));
        old.units[a].is_container == new.units[b].is_container
            && old.lines_of(a).len() == new.lines_of(b).len()
            && old.lines_of(a).iter().zip(new.lines_of(b)).all(same)
    }

    /// Pairs the first with the first among those that share a key, and so on.
    fn pair_in_order(&mut self, [old, mut new]: Candidates) {
        new.sort_by_key(|&(key, _)| key);
        // By the index of the first candidate with a key: how many of those have been tried.
        let mut tried = vec![0u32; new.len()];
        for (key, old_unit) in old {
            if self.pair_of[0][old_unit].is_some() {
                continue;
            }
            let first = new.partition_point(|&(other, _)| other < key);
            let Some(tried) = tried.get_mut(first) else { continue };
            let untried = new[first + *tried as usize..].iter();
            for &(_, new_unit) in untried.take_while(|it| it.0 == key) {
                *tried += 1;
                if self.pair_of[1][new_unit].is_none() {
                    let pair = Some(self.pairs.len() as u32);
                    self.pair_of[0][old_unit] = pair;
                    self.pair_of[1][new_unit] = pair;
                    self.pairs.push([old_unit, new_unit]);
                    break;
                }
            }
        }
    }

    fn pair_unique(&mut self, candidates: Candidates) {
        self.pair_in_order(candidates.map(|mut side| {
            let mut counts = HashMap::<_, u32>::default();
            side.iter().for_each(|(key, _)| *counts.entry(*key).or_default() += 1);
            side.retain(|(key, _)| counts[key] == 1);
            side
        }));
    }

    fn by(&self, key: impl Fn(usize, usize) -> Option<u64>) -> Candidates {
        [0, 1].map(|side| {
            self.unpaired(side).filter_map(|unit| Some((key(side, unit)?, unit))).collect()
        })
    }

    /// Entry points of several stages may share a name.
    fn by_stage(&self, comparison: &dyn Comparison) -> Candidates {
        self.sides.map(|outline| {
            let is_entry_point = |it: &(Symbol<'_>, usize)| it.0.kind == SymbolKind::EntryPoint;
            let notes = |id| outline.annotations(id).collect();
            let mut candidates = Vec::new();
            for (symbol, line) in outline.all_symbols().filter(is_entry_point) {
                let line = &outline.lines[line];
                for stage in comparison.stages(outline.inst(line), symbol, &notes) {
                    candidates.push((hash((symbol.name, stage)), line.unit as usize));
                }
            }
            candidates
        })
    }

    fn by_symbol(&self, of_head: bool) -> Candidates {
        self.sides.map(|outline| {
            let symbols =
                outline.all_symbols().filter(|(symbol, _)| symbol.kind != SymbolKind::Local);
            let lines = symbols.map(|(symbol, line)| (symbol, &outline.lines[line]));
            let wanted = lines.filter(|(_, line)| (line.depth == 0) == of_head);
            wanted
                .map(|(symbol, line)| (hash((symbol.kind, symbol.name)), line.unit as usize))
                .collect()
        })
    }

    fn by_name(&self) -> Candidates {
        self.by(|side, unit| {
            let outline = self.sides[side];
            Some(hash((outline.units[unit].name?, outline.op(&outline.lines_of(unit)[0]))))
        })
    }

    /// All of a unit, with what it refers to. In a cycle, the reference that closes it counts as 0.
    fn by_content(&self, orders: &[Vec<usize>; 2]) -> Candidates {
        [0, 1].map(|side| {
            let outline = self.sides[side];
            let mut hashes = vec![0; outline.units.len()];
            let unpaired = orders[side].iter().filter(|&&unit| self.pair_of[side][unit].is_none());
            let content = |&unit: &usize| {
                let mut content = hasher();
                for line in outline.lines_of(unit) {
                    content.write_u32(line.shape);
                    for (target, offset) in
                        outline.references(line).filter_map(|id| outline.place(id))
                    {
                        (self.pair_of[side][target], hashes[target], offset).hash(&mut content);
                    }
                }
                hashes[unit] = content.finish();
                (hashes[unit], unit)
            };
            unpaired.map(content).collect()
        })
    }

    /// For more than a lone instruction: all but what it refers to.
    fn by_shape(&self) -> Candidates {
        self.by(|side, unit| {
            let lines = self.sides[side].lines_of(unit);
            (lines.len() > 1).then(|| lines.iter().fold(0, |all, line| hash((all, line.shape))))
        })
    }

    /// For more than a lone instruction, and with no public name: its first line.
    fn by_head(&self) -> Candidates {
        self.by(|side, unit| {
            let outline = self.sides[side];
            let head = &outline.lines_of(unit)[0];
            let targets: Vec<_> =
                outline.references(head).map(|id| self.shared_place(side, id)).collect();
            (outline.lines_of(unit).len() > 1 && !self.is_public(side, unit))
                .then(|| hash((head.shape, targets)))
        })
    }

    /// For a function with no name at all: just that it is one.
    fn by_op(&self) -> Candidates {
        self.by(|side, unit| {
            let outline = self.sides[side];
            let is_nameless = outline.has_body(unit) && outline.units[unit].name.is_none();
            is_nameless.then(|| hash(outline.op(&outline.lines_of(unit)[0])))
        })
    }

    fn is_public(&self, side: usize, unit: usize) -> bool {
        let outline = self.sides[side];
        let mut symbols = outline.lines_of(unit).iter().flat_map(|line| outline.symbols(line));
        symbols.any(|symbol| symbol.kind != SymbolKind::Local)
    }

    /// Each unit after those that it refers to, starting from the paired ones. Units that look alike
    /// are then told apart by who uses them first, and not by where they stand.
    fn order_of_use(&self, side: usize) -> Vec<usize> {
        let outline = self.sides[side];
        let targets = |unit| {
            let references =
                outline.lines_of(unit).iter().flat_map(|line| outline.references(line));
            references.filter_map(|id| Some(outline.place(id)?.0))
        };
        let (optional, required): (Vec<_>, _) =
            self.unpaired(side).partition(|&unit| outline.units[unit].is_optional);
        let mut seen: Vec<_> = self.pair_of[side].iter().map(Option::is_some).collect();
        let (mut order, mut path) = (Vec::new(), Vec::new());
        for start in self.pairs.iter().map(|pair| pair[side]).chain(required).chain(optional) {
            if self.pair_of[side][start].is_some() || !std::mem::replace(&mut seen[start], true) {
                path.push((start, targets(start)));
            }
            while let Some((unit, remaining)) = path.last_mut() {
                match remaining.find(|&target| !std::mem::replace(&mut seen[target], true)) {
                    Some(target) => path.push((target, targets(target))),
                    None => {
                        order.push(*unit);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}
