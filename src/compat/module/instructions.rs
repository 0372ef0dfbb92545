//! The findings about two modules' symbols and instructions.

use std::collections::BTreeMap;

use super::labels::Labels;
use super::listing::Listing;
use super::outline::{Line, Outline};
use super::pairing::Pairing;
use super::signatures::Signatures;
use super::{cut, noun, rules};
use crate::compat::{Finding, Severity};
use crate::error::Result;
use crate::module::{Symbol, SymbolKind, View};
use crate::schema::Table;
use crate::text::Printer;
use crate::threads;
use irmod_core::comparison::{Comparison, Leniency};

/// One module, with what is known of its ops.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub view: &'a View<()>,
    pub table: Option<&'a Table>,
}

/// For each name and kind, the symbols on each side with their units.
type Symbols<'a> = BTreeMap<(&'a [u8], SymbolKind), [Vec<(Symbol<'a>, usize)>; 2]>;

/// `printers` is called only if there is something to list.
pub(super) fn compare<'t>(
    sides: [Side<'_>; 2],
    comparison: &dyn Comparison,
    Leniency { ignore_debug, same_writer }: Leniency,
    printers: impl FnOnce() -> Result<[Printer<'t>; 2]>,
) -> Result<Vec<Finding>> {
    let [old, new] = &outlines(sides, comparison, ignore_debug)?;
    let pairing = Pairing::new([old, new], comparison, ignore_debug);
    let mut changed: Vec<_> =
        pairing.pairs.iter().copied().filter(|&it| !pairing.is_unchanged(it)).collect();
    changed.sort_unstable();
    let is_required = |side: usize, unit: usize| !pairing.sides[side].units[unit].is_optional;
    changed.retain(|&[a, b]| is_required(0, a) || is_required(1, b));
    let mut unpaired = [0, 1].map(|side| -> Vec<_> {
        pairing.unpaired(side).filter(|&unit| is_required(side, unit)).collect()
    });
    let is_equal = changed.is_empty() && unpaired.iter().all(Vec::is_empty);
    let is_ordered = |line: &Line, outline: &Outline<'_>| {
        // The order of a Slang module's parameters is that of their bindings.
        if !same_writer && comparison.has_declarations() {
            return outline.symbols(line).iter().copied().any(is_public);
        }
        let is_free = line.is_annotation || outline.role(line).is_value;
        !is_free || is_equal && !ignore_debug && !comparison.has_unordered_values()
    };
    let reordered = reordered(&pairing, is_ordered);
    if is_equal {
        return Ok(Vec::from_iter(reordered));
    }

    let symbols = symbols(&pairing);
    let mut findings = added_and_removed(&pairing, &symbols, &mut unpaired);
    findings.extend(hidden(&pairing, &symbols, comparison));
    findings.extend(retyped(&pairing, &symbols, Signatures::new([old, new], comparison)));
    findings.extend(listings(Labels::new(&pairing, &printers()?), &changed, unpaired)?);
    findings.extend(reordered);
    Ok(findings)
}

fn outlines<'a>(
    sides: [Side<'a>; 2],
    comparison: &dyn Comparison,
    ignore_debug: bool,
) -> Result<[Outline<'a>; 2]> {
    const BYTES_PER_INSTRUCTION: usize = 24;
    let outline =
        |side: usize| cut::outline(sides[side].view, comparison, sides[side].table, ignore_debug);
    let bytes = BYTES_PER_INSTRUCTION * sides[0].view.module().len();
    let (old, new) = threads::both(bytes, || outline(0), || outline(1));
    Ok([old?, new?])
}

fn symbols<'a>(pairing: &Pairing<'_, 'a>) -> Symbols<'a> {
    let mut symbols = Symbols::new();
    for (side, outline) in pairing.sides.into_iter().enumerate() {
        for (symbol, line) in outline.all_symbols() {
            let unit = outline.lines[line].unit as usize;
            symbols.entry((symbol.name, symbol.kind)).or_default()[side].push((symbol, unit));
        }
    }
    symbols
}

/// Takes the units that these findings account for out of `unpaired`.
fn added_and_removed(
    pairing: &Pairing<'_, '_>,
    symbols: &Symbols<'_>,
    unpaired: &mut [Vec<usize>; 2],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (side, rule, verb) in
        [(0, &rules::SYMBOL_REMOVED, "removed"), (1, &rules::SYMBOL_ADDED, "added")]
    {
        let mut is_told = vec![false; pairing.sides[side].units.len()];
        let mut lone: Vec<_> =
            symbols.values().filter(|it| it[side].len() > it[1 - side].len()).collect();
        lone.sort_by_key(|both| both[side][0].0.kind);
        for both in lone {
            let is_unpaired =
                |(_, unit): &&(Symbol<'_>, usize)| pairing.pair_of(side, *unit).is_none();
            let &(symbol, unit) = both[side].iter().find(is_unpaired).unwrap_or(&both[side][0]);
            // Slang repeats an export in each generic that uses it. Only a second stage is news.
            if !both[1 - side].is_empty() && symbol.kind != SymbolKind::EntryPoint {
                continue;
            }
            let is_news = pairing.pair_of(side, unit).is_none() && !is_told[unit];
            if symbol.kind != SymbolKind::Local || is_news {
                is_told[unit] = true;
                let message = format!("{} was {verb}", describe(pairing.sides[side], symbol, unit));
                let finding = Finding::new(rule, message).of_symbol(symbol.name);
                findings.push(if is_public(symbol) {
                    finding
                } else {
                    finding.severity(Severity::Info)
                });
            }
        }
        unpaired[side].retain(|&unit| !is_told[unit]);
    }
    findings
}

/// The exports that are still there, but that no other module may use any more.
fn hidden(
    pairing: &Pairing<'_, '_>,
    symbols: &Symbols<'_>,
    comparison: &dyn Comparison,
) -> Vec<Finding> {
    let is_visible = |side: usize, symbol: Symbol<'_>| {
        let outline = pairing.sides[side];
        outline
            .line_of(symbol.target)
            .is_some_and(|line| comparison.is_visible(outline.inst(&outline.lines[line])))
    };
    let mut findings = Vec::new();
    for [old, new] in symbols.values().filter(|[_, new]| !new.is_empty()) {
        let visible = old.iter().find(|it| it.0.kind == SymbolKind::Export && is_visible(0, it.0));
        if let Some(&(symbol, unit)) = visible.filter(|_| !new.iter().any(|it| is_visible(1, it.0)))
        {
            let message =
                format!("{} is no longer public", describe(pairing.sides[0], symbol, unit));
            findings.push(Finding::new(&rules::SYMBOL_REMOVED, message).of_symbol(symbol.name));
        }
    }
    findings
}

fn retyped(
    pairing: &Pairing<'_, '_>,
    symbols: &Symbols<'_>,
    mut signatures: Signatures<'_, '_>,
) -> Vec<Finding> {
    /// Of more symbols with one name than this, each is held only against those near it in order.
    const HOMONYMS: usize = 16;
    let mut findings = Vec::new();
    for [old, new] in symbols.values().filter(|[old, new]| !old.is_empty() && !new.is_empty()) {
        let mut is_lost = |(at, (symbol, unit)): &(usize, &(Symbol<'_>, usize))| {
            // One of several entry points with this name has gone, which has its own finding.
            let is_removed = symbol.kind == SymbolKind::EntryPoint
                && old.len() > new.len()
                && pairing.pair_of(0, *unit).is_none();
            let start = (*at).min(new.len()).saturating_sub(HOMONYMS / 2);
            let mut near = new.iter().skip(start).take(HOMONYMS);
            is_public(*symbol)
                && !is_removed
                && !near.any(|other| signatures.are_same([*symbol, other.0]))
        };
        if let Some((_, &(symbol, unit))) = old.iter().enumerate().find(&mut is_lost) {
            let message = format!("{} has another type", describe(pairing.sides[0], symbol, unit));
            findings.push(Finding::new(&rules::SYMBOL_RETYPED, message).of_symbol(symbol.name));
        }
    }
    findings
}

fn is_public(symbol: Symbol<'_>) -> bool {
    matches!(symbol.kind, SymbolKind::EntryPoint | SymbolKind::Export)
}

/// A symbol, with its name in the source if that is another.
fn describe(outline: &Outline<'_>, symbol: Symbol<'_>, unit: usize) -> String {
    let is_head = outline.place(symbol.target) == Some((unit, 0));
    let alias = outline.units[unit].name.filter(|&name| is_head && name != symbol.name);
    let alias =
        alias.map(|name| format!(" (`{}`)", String::from_utf8_lossy(name))).unwrap_or_default();
    format!("{} `{}`{alias}", noun(symbol.kind), String::from_utf8_lossy(symbol.name))
}

/// A finding for each changed unit that has a name or a body, and one for all the rest.
fn listings(
    mut labels: Labels<'_, '_, '_>,
    changed: &[[usize; 2]],
    unpaired: [Vec<usize>; 2],
) -> Result<Vec<Finding>> {
    let old = labels.pairing.sides[0];
    let [removed, added] = unpaired;
    let mut all: Vec<_> = changed.iter().map(|pair| pair.map(Some)).collect();
    all.extend(removed.into_iter().map(|unit| [Some(unit), None]));
    all.extend(added.into_iter().map(|unit| [None, Some(unit)]));
    for (side, unit) in all.iter().flat_map(|units| units.iter().enumerate()) {
        unit.iter().try_for_each(|&unit| labels.prepare(side, unit))?;
    }
    let texts = threads::try_map(all.len(), |index| Listing::new(&labels, all[index]).to_text())?;

    let (mut findings, mut rest) = (Vec::new(), String::new());
    for (units, text) in all.into_iter().zip(texts) {
        let [Some(unit), Some(_)] = units else {
            rest += &text;
            continue;
        };
        let symbol = old.symbols(&old.lines_of(unit)[0]).iter().min_by_key(|symbol| symbol.kind);
        let (subject, name) = match (symbol, old.units[unit].name) {
            (Some(&symbol), _) => (describe(old, symbol, unit), symbol.name),
            (None, Some(name)) => (format!("`{}`", String::from_utf8_lossy(name)), name),
            (None, None) if old.has_body(unit) => {
                let label = labels.of_unit(0, unit);
                (format!("`{label}`"), label.as_bytes())
            }
            (None, None) => {
                rest += &text;
                continue;
            }
        };
        let message = format!("{subject} changed {}", tally(&text));
        findings
            .push(Finding::new(&rules::SYMBOL_CHANGED, message).of_symbol(name).with_diff(text));
    }
    if !rest.is_empty() {
        let message = format!("instructions outside any symbol changed {}", tally(&rest));
        findings.push(Finding::new(&rules::DECLARATIONS_CHANGED, message).with_diff(rest));
    }
    Ok(findings)
}

fn tally(text: &str) -> String {
    let count = |sign| text.lines().filter(|line| line.starts_with(sign)).count();
    format!("(-{} +{})", count('-'), count('+'))
}

/// The first top-level instruction that comes before one which it used to follow.
fn reordered(
    pairing: &Pairing<'_, '_>,
    is_ordered: impl Fn(&Line, &Outline<'_>) -> bool,
) -> Option<Finding> {
    let new = pairing.sides[1];
    let is_ordered = &is_ordered;
    let ordered = |side: usize| {
        let outline = pairing.sides[side];
        let lines = outline.top_level.iter().map(|&line| &outline.lines[line as usize]);
        let lines = lines.filter(move |line| is_ordered(line, outline));
        lines.filter_map(move |line| {
            Some((pairing.shared_place(side, outline.inst(line).id())?, line))
        })
    };
    let ranks: foldhash::HashMap<_, u32> = ordered(0).map(|it| it.0).zip(0..).collect();
    let ranked = || ordered(1).filter_map(|(place, line)| Some((*ranks.get(&place)?, line)));
    let ((_, first), (_, second)) = ranked().zip(ranked().skip(1)).find(|(a, b)| a.0 > b.0)?;
    let call = |line: &Line| match new.units[line.unit as usize].name {
        Some(name) if line.depth == 0 => String::from_utf8_lossy(name).into_owned(),
        _ => new.op(line).to_string(),
    };
    let message = format!(
        "top-level instructions moved: `{}` now comes before `{}`",
        call(first),
        call(second)
    );
    Some(Finding::new(&rules::REORDERED, message))
}
