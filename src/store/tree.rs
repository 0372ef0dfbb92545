//! The family tree of a name's versions, and the one order that every machine gives them.
//!
//! A version comes after its parent. Of two sides, the one that was put to later comes last.

use foldhash::HashSet;

use super::version::{Lineage, NO_PARENT};

/// Beyond any place on a remote.
const UNSHARED: u64 = 1 << 62;

/// Where one version stands, whether or not its module is at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link {
    pub lineage: Lineage,
    pub parent: Lineage,
    /// Seconds since 1970.
    pub time: u64,
    /// Orders versions of the same second: the order in which they reached the remote.
    pub place: u64,
    /// Whether a pull has yet to bring it.
    pub is_awaited: bool,
}

impl Link {
    /// The link of a version that no remote is known to have. It will arrive after all that have.
    pub fn unshared(lineage: Lineage, parent: Lineage, time: u64, number: u64) -> Self {
        Self { lineage, parent, time, place: number | UNSHARED, is_awaited: false }
    }

    pub fn is_unshared(&self) -> bool {
        self.place >= UNSHARED
    }
}

/// Of two versions, the one with the greater rank is the later.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// The greatest of its own moment and its ancestors', so that no clock puts it before those.
    reach: Moment,
    /// How many versions lead to it, itself included.
    depth: usize,
    own: Moment,
    lineage: Lineage,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    time: u64,
    /// Such a version may descend from one whose whole line is known, but not the other way round.
    has_unknown_ancestor: bool,
    place: u64,
}

#[derive(Default)]
pub(super) struct Tree {
    /// In the order of their lineages.
    links: Vec<Link>,
    ranks: Vec<Option<Rank>>,
}

impl Tree {
    /// Of several links for one version, the last counts.
    pub fn new(links: impl IntoIterator<Item = Link>) -> Self {
        let mut links: Vec<_> = links.into_iter().filter(|it| it.lineage != NO_PARENT).collect();
        links.reverse();
        links.sort_by_key(|link| link.lineage);
        links.dedup_by_key(|link| link.lineage);
        links.shrink_to_fit();
        let mut tree = Self { ranks: vec![None; links.len()], links };
        let parents: Vec<_> = tree.links.iter().map(|link| tree.index(link.parent)).collect();
        // This also ends a walk round a circle, which only bad input can make.
        let mut is_visited = vec![false; parents.len()];
        for start in 0..parents.len() {
            let mut unranked = Vec::new();
            let mut next = Some(start);
            while let Some(index) = next.filter(|&index| !is_visited[index]) {
                is_visited[index] = true;
                unranked.push(index);
                next = parents[index];
            }
            for index in unranked.into_iter().rev() {
                let parent = parents[index].and_then(|parent| tree.ranks[parent]);
                tree.ranks[index] = Some(rank_after(parent, &tree.links[index]));
            }
        }
        tree
    }

    fn index(&self, lineage: Lineage) -> Option<usize> {
        self.links.binary_search_by_key(&lineage, |link| link.lineage).ok()
    }

    pub fn link(&self, lineage: Lineage) -> Option<&Link> {
        self.index(lineage).map(|index| &self.links[index])
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter()
    }

    /// A version that is not in the tree comes before all that are.
    pub fn rank(&self, lineage: Lineage) -> Rank {
        self.index(lineage).and_then(|index| self.ranks[index]).unwrap_or_default()
    }

    /// Every version that one of `lineages` descends from.
    pub fn ancestors(&self, lineages: impl IntoIterator<Item = Lineage>) -> HashSet<Lineage> {
        let parent = |lineage: &Lineage| self.link(*lineage).map(|link| link.parent);
        let mut ancestors = HashSet::default();
        for lineage in lineages {
            for ancestor in std::iter::successors(parent(&lineage), parent) {
                if ancestor == NO_PARENT || !ancestors.insert(ancestor) {
                    break;
                }
            }
        }
        ancestors
    }

    /// Whether one of `lineages` descends from all the others.
    pub fn is_one_line(&self, lineages: &[Lineage]) -> bool {
        let Some(&last) = lineages.iter().max_by_key(|&&lineage| self.rank(lineage)) else {
            return true;
        };
        let ancestors = self.ancestors([last]);
        lineages.iter().all(|lineage| *lineage == last || ancestors.contains(lineage))
    }
}

fn rank_after(parent: Option<Rank>, link: &Link) -> Rank {
    let has_unknown_ancestor = match parent {
        Some(parent) => parent.own.has_unknown_ancestor,
        None => link.parent != NO_PARENT,
    };
    let own = Moment { time: link.time, has_unknown_ancestor, place: link.place };
    let parent = parent.unwrap_or_default();
    Rank { reach: parent.reach.max(own), depth: parent.depth + 1, own, lineage: link.lineage }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The order of versions, each given as itself, its parent and its time, in order of arrival.
    fn order(versions: &[(u8, u8, u64)]) -> Vec<u8> {
        let link =
            |(&(id, parent, time), place)| Link::unshared([id; 16], [parent; 16], time, place);
        let tree = Tree::new(versions.iter().zip(1..).map(link));
        let mut ids: Vec<_> = versions.iter().map(|version| version.0).collect();
        ids.sort_by_key(|&id| tree.rank([id; 16]));
        ids
    }

    #[test]
    fn a_child_follows_its_parent_whatever_the_clocks_said() {
        assert_eq!(order(&[(3, 2, 10), (2, 1, 20), (1, 0, 30)]), [1, 2, 3]);
        assert_eq!(order(&[(1, 0, 10), (2, 1, 99), (3, 1, 20), (4, 2, 15)]), [1, 3, 2, 4]);
    }

    #[test]
    fn sides_go_by_time_and_then_by_arrival() {
        assert_eq!(order(&[(1, 0, 20), (2, 0, 10)]), [2, 1]);
        assert_eq!(order(&[(2, 0, 10), (1, 0, 10)]), [2, 1]);
        assert_eq!(order(&[(3, 2, 10), (1, 0, 10)]), [1, 3], "3 may descend from 1");
    }

    #[test]
    fn a_circle_has_an_order_too() {
        assert_eq!(order(&[(1, 2, 10), (2, 1, 10), (3, 3, 20)]), [2, 1, 3]);
    }
}
