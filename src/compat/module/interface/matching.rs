//! Pairing what one side wants with what the other offers.
//!
//! A host goes by places, so things are paired by place, and a new name changes nothing. A name is
//! only evidence: if it is now at another place, the thing has moved, whatever has taken its place.

use std::hash::Hash;

use foldhash::HashMap;

/// Of more things at one place than this, the rest are not tried.
const MOST_ALIASES: usize = 16;

pub(super) trait Placed {
    type Place: Eq + Hash;

    fn name(&self) -> Option<&str>;
    fn place(&self) -> Self::Place;
}

pub(super) enum Match<'a, T> {
    /// What is at its place. There is at least one, and any will do.
    InPlace(Vec<&'a T>),
    /// What has its name, at another place.
    Moved(&'a T),
    Missing,
}

pub(super) struct Matches<'a, T> {
    pub wanted: Vec<(&'a T, Match<'a, T>)>,
    /// What is offered, and nothing wants.
    pub spare: Vec<&'a T>,
}

pub(super) fn pair<'a, T: Placed>(wanted: &'a [T], offered: &'a [T]) -> Matches<'a, T> {
    let (wanted_names, offered_names) = (unique_names(wanted), unique_names(offered));
    let namesake = |item: &T| {
        let name = item.name()?;
        wanted_names.get(name)?.and(*offered_names.get(name)?)
    };
    let mut is_taken = vec![false; offered.len()];
    let mut has_moved = is_taken.clone();
    for item in wanted {
        if let Some(index) = namesake(item) {
            is_taken[index] = true;
            has_moved[index] = offered[index].place() != item.place();
        }
    }
    let mut by_place = HashMap::<_, Vec<usize>>::default();
    for (index, item) in offered.iter().enumerate().filter(|&(index, _)| !has_moved[index]) {
        by_place.entry(item.place()).or_default().push(index);
    }

    let mut matches = Vec::new();
    for item in wanted {
        let found = match (namesake(item), by_place.get(&item.place())) {
            (Some(index), _) if has_moved[index] => Match::Moved(&offered[index]),
            (Some(index), _) => Match::InPlace(vec![&offered[index]]),
            (None, Some(aliases)) => {
                let aliases = &aliases[..aliases.len().min(MOST_ALIASES)];
                aliases.iter().for_each(|&index| is_taken[index] = true);
                Match::InPlace(aliases.iter().map(|&index| &offered[index]).collect())
            }
            (None, None) => Match::Missing,
        };
        matches.push((item, found));
    }
    let spare = offered.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken);
    Matches { wanted: matches, spare: spare.map(|(item, _)| item).collect() }
}

/// The position of each name, or None for one that several have.
fn unique_names<T: Placed>(items: &[T]) -> HashMap<&str, Option<usize>> {
    let mut names = HashMap::default();
    for (index, item) in items.iter().enumerate() {
        if let Some(name) = item.name().filter(|name| !is_made_up(name)) {
            names.entry(name).and_modify(|known| *known = None).or_insert(Some(index));
        }
    }
    names
}

/// Compilers number what has no name, as `_12`, `_S3` or `_m0`.
fn is_made_up(name: &str) -> bool {
    let Some(rest) = name.strip_prefix('_') else { return false };
    let number = rest.strip_prefix(['S', 'm']).unwrap_or(rest);
    number.parse::<u32>().is_ok()
}
