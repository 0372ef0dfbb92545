//! Comparing two modules' instructions: cut them into units, pair those, and list what differs.

use irmod_core::comparison::{Comparison, Leniency};
use irmod_schema::module_rules as rules;

use super::detail::Detail;
use super::interface::Code;
use super::labels::Labels;
use super::listing::Listing;
use super::order::{Ordered, reordered};
use super::outline::Outline;
use super::pairing::Pairing;
use super::program::Program;
use super::side::Side::{self, New, Old};
use super::symbols::{Symbols, describe};
use super::{census, cut};
use crate::compat::Finding;
use crate::error::Result;
use crate::text::Printer;
use crate::threads;

/// What a comparison of instructions came to.
pub(super) struct Compared {
    pub code: Code,
    pub findings: Vec<Finding>,
}

/// The units that differ. Those that only ignored debug information uses are left out.
struct Changes {
    /// Each is an old unit and a new one.
    changed: Vec<[usize; 2]>,
    removed: Vec<usize>,
    added: Vec<usize>,
}

impl Changes {
    fn of(pairing: &Pairing<'_, '_>) -> Self {
        let counts = |side: Side, unit: usize| !pairing.sides[side].units[unit].is_optional;
        let mut changed: Vec<_> =
            pairing.pairs.iter().copied().filter(|&pair| !pairing.is_unchanged(pair)).collect();
        changed.retain(|&[old, new]| counts(Old, old) || counts(New, new));
        changed.sort_unstable();
        let unpaired = |side| pairing.unpaired(side).filter(|&unit| counts(side, unit)).collect();
        Self { changed, removed: unpaired(Old), added: unpaired(New) }
    }

    fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.removed.is_empty() && self.added.is_empty()
    }

    /// For each listing, its unit on each side that has one.
    fn to_list(&self) -> Vec<[Option<usize>; 2]> {
        let mut all: Vec<_> = self.changed.iter().map(|pair| pair.map(Some)).collect();
        all.extend(self.removed.iter().map(|&unit| [Some(unit), None]));
        all.extend(self.added.iter().map(|&unit| [None, Some(unit)]));
        all
    }
}

/// `printers` is called only if there is something to list.
pub(super) fn compare<'t>(
    programs: [Program<'_>; 2],
    comparison: &dyn Comparison,
    leniency: Leniency,
    detail: Detail,
    printers: impl FnOnce() -> Result<[Printer<'t>; 2]>,
) -> Result<Compared> {
    if detail == Detail::Interface
        && comparison.have_same_symbols(programs.map(|program| program.view.module()))?
        && census::differs(programs, comparison, leniency)?
    {
        return Ok(Compared { code: Code::Differs, findings: Vec::new() });
    }
    let [old, new] = &outlines(programs, comparison, leniency)?;
    let pairing = Pairing::new([old, new], comparison, leniency);
    let mut changes = Changes::of(&pairing);
    let reordered = reordered(&pairing, whose_order_counts(&changes, comparison, leniency));
    let code = if changes.is_empty() && reordered.is_none() { Code::Same } else { Code::Differs };

    let mut findings = Vec::new();
    if !changes.is_empty() {
        let symbols = Symbols::new(&pairing, detail);
        findings.extend(symbols.only_in(Old, &mut changes.removed));
        findings.extend(symbols.only_in(New, &mut changes.added));
        findings.extend(symbols.hidden(comparison));
        findings.extend(symbols.retyped(comparison));
        if detail == Detail::Lines {
            findings.extend(listings(Labels::new(&pairing, &printers()?), &changes)?);
        }
    }
    findings.extend(reordered.filter(|_| detail == Detail::Lines));
    Ok(Compared { code, findings })
}

fn outlines<'a>(
    [old, new]: [Program<'a>; 2],
    comparison: &dyn Comparison,
    leniency: Leniency,
) -> Result<[Outline<'a>; 2]> {
    const BYTES_PER_INSTRUCTION: usize = 24;
    let outline = |it: Program<'a>| cut::outline(it, comparison, leniency.ignore_debug);
    let bytes = BYTES_PER_INSTRUCTION * old.view.module().len();
    let (old, new) = threads::both(bytes, || outline(old), || outline(new));
    Ok([old?, new?])
}

fn whose_order_counts(
    changes: &Changes,
    comparison: &dyn Comparison,
    leniency: Leniency,
) -> Ordered {
    if !leniency.same_writer && comparison.has_declarations() {
        return Ordered::PublicSymbols;
    }
    // Any other change may move types and constants, and so may debug information.
    let values_may_move =
        !changes.is_empty() || leniency.ignore_debug || comparison.has_unordered_values();
    if values_may_move { Ordered::Code } else { Ordered::Everything }
}

/// A finding for each changed unit that has a name or a body, and one for all the rest.
fn listings(mut labels: Labels<'_, '_, '_>, changes: &Changes) -> Result<Vec<Finding>> {
    let all = changes.to_list();
    for units in &all {
        for side in Side::BOTH {
            if let Some(unit) = units[side] {
                labels.prepare(side, unit)?;
            }
        }
    }
    let texts = threads::try_map(all.len(), |index| Listing::new(&labels, all[index]).to_text())?;

    let mut findings = Vec::new();
    let mut rest = String::new();
    for (units, text) in all.into_iter().zip(texts) {
        if let [Some(old_unit), Some(_)] = units
            && let Some((subject, name)) =
                subject(labels.pairing.sides[Old], old_unit, labels.of_unit(Old, old_unit))
        {
            let message = format!("{subject} changed {}", tally(&text));
            let finding = Finding::new(&rules::SYMBOL_CHANGED, message);
            findings.push(finding.of_symbol(name).with_diff(text));
        } else {
            rest += &text;
        }
    }
    if !rest.is_empty() {
        let message = format!("instructions outside any symbol changed {}", tally(&rest));
        findings.push(Finding::new(&rules::DECLARATIONS_CHANGED, message).with_diff(rest));
    }
    Ok(findings)
}

/// What a message calls an old unit, and its bare name, which is its `label` if it has no other.
/// None if it deserves no finding of its own.
fn subject<'a>(old: &Outline<'a>, unit: usize, label: &'a str) -> Option<(String, &'a [u8])> {
    if let Some(&symbol) = old.symbols(old.head(unit)).iter().min_by_key(|symbol| symbol.kind) {
        return Some((describe(old, symbol, unit), symbol.name));
    }
    let name = match old.units[unit].name {
        Some(name) => name,
        None if old.has_body(unit) => label.as_bytes(),
        None => return None,
    };
    Some((format!("`{}`", String::from_utf8_lossy(name)), name))
}

/// Such as `(-2 +3)`.
fn tally(text: &str) -> String {
    let count = |sign| text.lines().filter(|line| line.starts_with(sign)).count();
    format!("(-{} +{})", count('-'), count('+'))
}
