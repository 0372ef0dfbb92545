//! The changed lines of a unit, with a few around them, as a unified diff shows them.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::labels::Labels;
use super::outline::{Line, Outline, hash, hasher};
use crate::error::Result;
use crate::module::InstId;

const CONTEXT: usize = 3;
const MAX_INDENT: usize = 40;

/// An old line and the new one that it became, as offsets in their units. Either may be missing.
type Row = [Option<usize>; 2];

/// One unit, or one pair.
pub(super) struct Listing<'l, 'p, 'o, 'a> {
    labels: &'l Labels<'p, 'o, 'a>,
    units: [Option<usize>; 2],
    lines: [&'o [Line]; 2],
    rows: Vec<Row>,
    /// By side and offset.
    row_of: [Vec<usize>; 2],
    /// By row, the number that labels it, or 0 if nothing refers to it. A row has one number on
    /// both sides, so that a new line does not rename all that follow.
    numbers: Vec<u32>,
}

impl<'l, 'p, 'o, 'a> Listing<'l, 'p, 'o, 'a> {
    /// The units' labels must have been prepared.
    pub fn new(labels: &'l Labels<'p, 'o, 'a>, units: [Option<usize>; 2]) -> Self {
        let sides = labels.pairing.sides;
        let lines =
            [0, 1].map(|side| units[side].map_or(&[][..], |unit| sides[side].lines_of(unit)));
        let row_of = lines.map(|lines| vec![0; lines.len()]);
        let mut listing =
            Self { labels, units, lines, rows: Vec::new(), row_of, numbers: Vec::new() };
        listing.align();
        listing.number();
        listing
    }

    /// Lines that are the same but for which other lines they use, and between those, lines with
    /// the same op, or as many on one side as on the other.
    fn align(&mut self) {
        let [old, new] = [0, 1].map(|side| self.keys(side));
        let sides = self.labels.pairing.sides;
        for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, old, new) = change.as_tag_tuple();
            if tag != DiffTag::Replace {
                self.push_rows(old, new);
                continue;
            }
            let ops = |side: usize, range: Range<usize>| -> Vec<_> {
                self.lines[side][range]
                    .iter()
                    .map(|it| hash((sides[side].op(it), it.depth)))
                    .collect()
            };
            for inner in
                capture_diff_slices(Algorithm::Myers, &ops(0, old.clone()), &ops(1, new.clone()))
            {
                let shift = |inner: Range<usize>, by: usize| inner.start + by..inner.end + by;
                self.push_rows(
                    shift(inner.old_range(), old.start),
                    shift(inner.new_range(), new.start),
                );
            }
        }
    }

    fn push_rows(&mut self, old: Range<usize>, new: Range<usize>) {
        match old.len() == new.len() {
            true => self.rows.extend(old.zip(new).map(|(a, b)| [Some(a), Some(b)])),
            false => {
                self.rows.extend(old.map(|a| [Some(a), None]).chain(new.map(|b| [None, Some(b)])))
            }
        }
    }

    fn keys(&self, side: usize) -> Vec<u64> {
        let key = |line: &Line| {
            let mut key = hasher();
            key.write_u32(line.shape);
            for id in self.labels.pairing.sides[side]
                .references(line)
                .filter(|&id| self.offset(side, id).is_none())
            {
                self.labels.pairing.shared_place(side, id).hash(&mut key);
            }
            key.finish()
        };
        self.lines[side].iter().map(key).collect()
    }

    fn number(&mut self) {
        self.numbers = vec![0; self.rows.len()];
        for side in [0, 1] {
            for (row, offsets) in self.rows.iter().enumerate() {
                offsets[side].into_iter().for_each(|offset| self.row_of[side][offset] = row);
            }
            for id in self.lines[side]
                .iter()
                .flat_map(|line| self.labels.pairing.sides[side].references(line))
            {
                if let Some(offset) = self.offset(side, id).filter(|&offset| offset > 0) {
                    self.numbers[self.row_of[side][offset]] = 1;
                }
            }
        }
        self.numbers
            .iter_mut()
            .filter(|used| **used > 0)
            .zip(1..)
            .for_each(|(it, next)| *it = next);
    }

    /// Where an instruction is in this side's unit, if it is there.
    #[inline]
    fn offset(&self, side: usize, id: InstId) -> Option<usize> {
        let (unit, offset) = self.labels.pairing.sides[side].place(id)?;
        (Some(unit) == self.units[side]).then_some(offset)
    }

    fn is_unchanged(&self, row: Row) -> bool {
        let [Some(a), Some(b)] = row else { return false };
        let pairing = self.labels.pairing;
        let same_target = |old, new| match (self.offset(0, old), self.offset(1, new)) {
            (Some(old), Some(new)) => self.row_of[0][old] == self.row_of[1][new],
            (None, None) => pairing.same_target(old, new),
            _ => false,
        };
        Outline::same_line(pairing.sides, [&self.lines[0][a], &self.lines[1][b]], same_target)
    }

    pub fn to_text(&self) -> Result<String> {
        let changed: Vec<_> = self.rows.iter().map(|&row| !self.is_unchanged(row)).collect();
        let is_shown = |row: usize| {
            row == 0
                || changed[row.saturating_sub(CONTEXT)..changed.len().min(row + CONTEXT + 1)]
                    .contains(&true)
        };
        let (mut out, mut start) = (String::new(), 0);
        for run in changed.chunk_by(|a, b| a == b) {
            let rows = start..start + run.len();
            start = rows.end;
            if run[0] {
                rows.clone().try_for_each(|row| self.push_line('-', 0, row, &mut out))?;
                rows.clone().try_for_each(|row| self.push_line('+', 1, row, &mut out))?;
                continue;
            }
            for row in rows {
                if is_shown(row) {
                    self.push_line(' ', 0, row, &mut out)?;
                } else if is_shown(row - 1) {
                    out.push_str("   ...\n");
                }
            }
        }
        Ok(out)
    }

    fn push_line(&self, sign: char, side: usize, row: usize, out: &mut String) -> Result<()> {
        let (Some(offset), Some(unit)) = (self.rows[row][side], self.units[side]) else {
            return Ok(());
        };
        let (outline, line) = (self.labels.pairing.sides[side], &self.lines[side][offset]);
        out.push(sign);
        (0..usize::from(line.depth).min(MAX_INDENT)).for_each(|_| out.push_str("  "));
        let label = |id, out: &mut String| match self.offset(side, id) {
            Some(offset @ 1..) => drop(write!(out, "%{}", self.numbers[self.row_of[side][offset]])),
            _ => self.labels.push(side, id, out),
        };
        // A label that is the instruction itself would say it twice.
        let is_named = offset == 0 && self.labels.of_unit(side, unit).starts_with('%');
        if is_named || self.numbers[row] > 0 {
            label(outline.inst(line).id(), out);
            out.push_str(" = ");
        }
        self.labels.printers[side].push_operation(outline.inst(line).id(), label, out)?;

        let symbols = outline.symbols(line).iter().map(|symbol| {
            format!("{} {:?}", super::noun(symbol.kind), String::from_utf8_lossy(symbol.name))
        });
        let revision = outline.op(line).revision;
        let other = self.rows[row][1 - side].map(|offset| &self.lines[1 - side][offset]);
        let other = other.map(|line| self.labels.pairing.sides[1 - side].op(line).revision);
        let is_revised = other.unwrap_or(0) != revision;
        let attributes: Vec<_> = symbols
            .chain(is_revised.then(|| format!("revision {revision}")))
            .chain(outline.pinned_id(line).map(|id| format!("id {id}")))
            .chain(outline.location(line).map(|location| format!("at {location}")))
            .collect();
        if !attributes.is_empty() {
            out.extend([" [", &attributes.join(", "), "]"]);
        }
        out.push('\n');
        Ok(())
    }
}
