//! The findings about symbols that came, went or have another type.

use std::collections::BTreeMap;

use irmod_core::comparison::Comparison;
use irmod_schema::module_rules as rules;

use super::detail::Detail;
use super::outline::Outline;
use super::pairing::Pairing;
use super::side::Side::{self, New, Old};
use super::signatures::Signatures;
use crate::compat::{Finding, Rule, Severity};
use crate::module::{Symbol, SymbolKind};

/// Of more symbols with one name than this, each is held only against those near it in order.
const MOST_NAMESAKES: usize = 16;

/// A symbol, and the unit that holds it.
#[derive(Clone, Copy)]
struct Placed<'a> {
    symbol: Symbol<'a>,
    unit: usize,
}

/// The symbols with one name and kind, by side.
type Namesakes<'a> = [Vec<Placed<'a>>; 2];

/// The symbols of both modules.
pub(super) struct Symbols<'p, 'o, 'a> {
    pairing: &'p Pairing<'o, 'a>,
    by_name: BTreeMap<(&'a [u8], SymbolKind), Namesakes<'a>>,
}

impl<'p, 'o, 'a> Symbols<'p, 'o, 'a> {
    pub fn new(pairing: &'p Pairing<'o, 'a>, detail: Detail) -> Self {
        let mut by_name = BTreeMap::<_, Namesakes<'a>>::new();
        for side in Side::BOTH {
            let outline = pairing.sides[side];
            let counts =
                |symbol: Symbol<'_>| detail == Detail::Lines || symbol.kind != SymbolKind::Local;
            for (symbol, line) in outline.all_symbols().filter(|&(symbol, _)| counts(symbol)) {
                let placed = Placed { symbol, unit: outline.lines[line].unit as usize };
                by_name.entry((symbol.name, symbol.kind)).or_default()[side].push(placed);
            }
        }
        Self { pairing, by_name }
    }

    /// The symbols that only `side` has: removed ones for the old side, and added ones for the new.
    /// The units that these findings account for are taken out of `unpaired`.
    pub fn only_in(&self, side: Side, unpaired: &mut Vec<usize>) -> Vec<Finding> {
        let (rule, change) = match side {
            Old => (&rules::SYMBOL_REMOVED, "was removed"),
            New => (&rules::SYMBOL_ADDED, "was added"),
        };
        let mut surplus: Vec<_> =
            self.by_name.values().filter_map(|namesakes| self.surplus(namesakes, side)).collect();
        surplus.sort_by_key(|placed| placed.symbol.kind);

        let mut findings = Vec::new();
        let mut is_reported = vec![false; self.pairing.sides[side].units.len()];
        for placed in surplus {
            // A local name is news only if its whole unit came or went.
            let is_covered = self.pairing.is_paired(side, placed.unit) || is_reported[placed.unit];
            if placed.symbol.kind == SymbolKind::Local && is_covered {
                continue;
            }
            is_reported[placed.unit] = true;
            let finding = self.finding(rule, side, placed, change);
            findings.push(match is_public(placed.symbol) {
                true => finding,
                false => finding.severity(Severity::Info),
            });
        }
        unpaired.retain(|&unit| !is_reported[unit]);
        findings
    }

    /// The one of `namesakes` that `side` has and the other side lacks.
    fn surplus(&self, namesakes: &Namesakes<'a>, side: Side) -> Option<Placed<'a>> {
        let here = &namesakes[side];
        let there = &namesakes[side.other()];
        if here.len() <= there.len() {
            return None;
        }
        // A compiler may repeat an export in each generic that uses it. Only a second stage is news.
        if !there.is_empty() && here[0].symbol.kind != SymbolKind::EntryPoint {
            return None;
        }
        let unpaired = here.iter().find(|placed| !self.pairing.is_paired(side, placed.unit));
        Some(*unpaired.unwrap_or(&here[0]))
    }

    /// The exports that are still there, but that no other module may use any more.
    pub fn hidden(&self, comparison: &dyn Comparison) -> Vec<Finding> {
        let is_visible = |side: Side, placed: &Placed<'_>| {
            let outline = self.pairing.sides[side];
            let line = outline.line_of(placed.symbol.target);
            line.is_some_and(|line| comparison.is_visible(outline.inst(&outline.lines[line])))
        };
        let mut findings = Vec::new();
        for [old, new] in self.on_both_sides() {
            if old[0].symbol.kind == SymbolKind::Export
                && let Some(&placed) = old.iter().find(|placed| is_visible(Old, placed))
                && !new.iter().any(|placed| is_visible(New, placed))
            {
                findings.push(self.finding(
                    &rules::SYMBOL_REMOVED,
                    Old,
                    placed,
                    "is no longer public",
                ));
            }
        }
        findings
    }

    /// The exports and entry points for which no new one with the same name has the same type.
    pub fn retyped(&self, comparison: &dyn Comparison) -> Vec<Finding> {
        let mut signatures = Signatures::new(self.pairing.sides, comparison);
        let mut findings = Vec::new();
        for [old, new] in self.on_both_sides() {
            for (index, &placed) in old.iter().enumerate() {
                // One of several entry points with this name has gone, which has its own finding.
                let is_removed = placed.symbol.kind == SymbolKind::EntryPoint
                    && old.len() > new.len()
                    && !self.pairing.is_paired(Old, placed.unit);
                if is_removed || !is_public(placed.symbol) {
                    continue;
                }
                let first_near = index.min(new.len()).saturating_sub(MOST_NAMESAKES / 2);
                let mut near = new.iter().skip(first_near).take(MOST_NAMESAKES);
                if !near.any(|other| signatures.are_same([placed.symbol, other.symbol])) {
                    findings.push(self.finding(
                        &rules::SYMBOL_RETYPED,
                        Old,
                        placed,
                        "has another type",
                    ));
                    break;
                }
            }
        }
        findings
    }

    fn on_both_sides(&self) -> impl Iterator<Item = &Namesakes<'a>> {
        self.by_name.values().filter(|[old, new]| !old.is_empty() && !new.is_empty())
    }

    fn finding(
        &self,
        rule: &'static Rule,
        side: Side,
        placed: Placed<'_>,
        change: &str,
    ) -> Finding {
        let subject = describe(self.pairing.sides[side], placed.symbol, placed.unit);
        Finding::new(rule, format!("{subject} {change}")).of_symbol(placed.symbol.name)
    }
}

/// Whether users of the module depend on it.
pub(super) fn is_public(symbol: Symbol<'_>) -> bool {
    matches!(symbol.kind, SymbolKind::EntryPoint | SymbolKind::Export)
}

/// A symbol, with its name in the source if that is another.
pub(super) fn describe(outline: &Outline<'_>, symbol: Symbol<'_>, unit: usize) -> String {
    let mut text = format!("{} `{}`", noun(symbol.kind), String::from_utf8_lossy(symbol.name));
    let is_head = outline.place(symbol.target) == Some((unit, 0));
    if is_head
        && let Some(name) = outline.units[unit].name
        && name != symbol.name
    {
        text += &format!(" (`{}`)", String::from_utf8_lossy(name));
    }
    text
}

pub(super) fn noun(kind: SymbolKind) -> &'static str {
    match kind {
        SymbolKind::EntryPoint => "entry point",
        SymbolKind::Export => "export",
        SymbolKind::Import => "import",
        _ => "local",
    }
}
