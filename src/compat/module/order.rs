//! The finding that top-level instructions have changed places.

use foldhash::HashMap;
use irmod_schema::module_rules as rules;

use super::outline::{Line, Outline};
use super::pairing::{Pairing, SharedPlace};
use super::side::Side::{self, New, Old};
use super::symbols::is_public;
use crate::compat::Finding;

/// The top-level instructions whose order counts.
#[derive(Clone, Copy)]
pub(super) enum Ordered {
    /// Exports and entry points. The order of a module's parameters may be that of their bindings.
    PublicSymbols,
    /// All but annotations, types and constants.
    Code,
    Everything,
}

impl Ordered {
    fn includes(self, outline: &Outline<'_>, line: &Line) -> bool {
        match self {
            Self::PublicSymbols => outline.symbols(line).iter().copied().any(is_public),
            Self::Code => !line.is_annotation && !outline.role(line).is_value,
            Self::Everything => true,
        }
    }
}

/// About the first top-level instruction that comes before one which it used to follow.
pub(super) fn reordered(pairing: &Pairing<'_, '_>, ordered: Ordered) -> Option<Finding> {
    let old_places = paired_lines(pairing, Old, ordered).map(|(place, _)| place);
    let old_ranks: HashMap<_, u32> = old_places.zip(0..).collect();
    let mut previous = None;
    for (place, line) in paired_lines(pairing, New, ordered) {
        let Some(&rank) = old_ranks.get(&place) else { continue };
        if let Some((previous_rank, previous_line)) = previous
            && previous_rank > rank
        {
            let [first, second] = [previous_line, line].map(|line| name(pairing.sides[New], line));
            let message =
                format!("top-level instructions moved: `{first}` now comes before `{second}`");
            return Some(Finding::new(&rules::REORDERED, message));
        }
        previous = Some((rank, line));
    }
    None
}

/// The lines of one side whose order counts, and whose units both sides have.
fn paired_lines<'o>(
    pairing: &Pairing<'o, '_>,
    side: Side,
    ordered: Ordered,
) -> impl Iterator<Item = (SharedPlace, &'o Line)> {
    let outline = pairing.sides[side];
    let lines = outline.top_level.iter().map(|&line| &outline.lines[line as usize]);
    lines.filter(move |line| ordered.includes(outline, line)).filter_map(move |line| {
        let place = pairing.shared_place(side, outline.inst(line).id())?;
        Some((place, line))
    })
}

fn name(outline: &Outline<'_>, line: &Line) -> String {
    match outline.units[line.unit as usize].name {
        Some(name) if line.depth == 0 => String::from_utf8_lossy(name).into_owned(),
        _ => outline.op(line).to_string(),
    }
}
