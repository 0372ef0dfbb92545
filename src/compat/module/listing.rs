//! The changed lines of a unit, with a few around them, as a unified diff shows them.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::labels::Labels;
use super::outline::{Line, Outline, hash, hasher};
use super::side::Side::{self, New, Old};
use super::symbols::noun;
use crate::error::Result;
use crate::module::InstId;

/// How many unchanged lines are shown on each side of a change.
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
            Side::BOTH.map(|side| units[side].map_or(&[][..], |unit| sides[side].lines_of(unit)));
        let row_of = lines.map(|lines| vec![0; lines.len()]);
        let mut listing =
            Self { labels, units, lines, rows: Vec::new(), row_of, numbers: Vec::new() };
        listing.align();
        listing.number();
        listing
    }

    fn outline(&self, side: Side) -> &'o Outline<'a> {
        self.labels.pairing.sides[side]
    }

    /// Makes the rows. First come the lines that are the same but for which other lines they use.
    fn align(&mut self) {
        let [old, new] = Side::BOTH.map(|side| self.keys(side));
        for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
            match change.as_tag_tuple() {
                (DiffTag::Replace, old, new) => self.align_by_op(old, new),
                (_, old, new) => self.push_rows(old, new),
            }
        }
        for (row, offsets) in self.rows.iter().enumerate() {
            for side in Side::BOTH {
                if let Some(offset) = offsets[side] {
                    self.row_of[side][offset] = row;
                }
            }
        }
    }

    /// Between those, lines with the same op share a row.
    fn align_by_op(&mut self, old: Range<usize>, new: Range<usize>) {
        let ops = |side: Side, range: &Range<usize>| -> Vec<_> {
            let lines = &self.lines[side][range.clone()];
            lines.iter().map(|line| hash((self.outline(side).op(line), line.depth))).collect()
        };
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        for change in capture_diff_slices(Algorithm::Myers, &ops(Old, &old), &ops(New, &new)) {
            self.push_rows(
                shift(change.old_range(), old.start),
                shift(change.new_range(), new.start),
            );
        }
    }

    /// The lines share rows only if there are as many on one side as on the other.
    fn push_rows(&mut self, old: Range<usize>, new: Range<usize>) {
        if old.len() == new.len() {
            self.rows.extend(old.zip(new).map(|(old, new)| [Some(old), Some(new)]));
        } else {
            self.rows.extend(old.map(|old| [Some(old), None]));
            self.rows.extend(new.map(|new| [None, Some(new)]));
        }
    }

    /// For each line, a hash of all but its references within the unit.
    fn keys(&self, side: Side) -> Vec<u64> {
        let key = |line: &Line| {
            let mut key = hasher();
            key.write_u32(line.shape);
            for id in self.outline(side).references(line) {
                if self.offset(side, id).is_none() {
                    self.labels.pairing.shared_place(side, id).hash(&mut key);
                }
            }
            key.finish()
        };
        self.lines[side].iter().map(key).collect()
    }

    /// Numbers the rows that are referred to. A unit's head has a label instead.
    fn number(&mut self) {
        let mut is_used = vec![false; self.rows.len()];
        for side in Side::BOTH {
            let outline = self.outline(side);
            for id in self.lines[side].iter().flat_map(|line| outline.references(line)) {
                if let Some(offset @ 1..) = self.offset(side, id) {
                    is_used[self.row_of[side][offset]] = true;
                }
            }
        }
        self.numbers = vec![0; self.rows.len()];
        let used_rows = (0..self.rows.len()).filter(|&row| is_used[row]);
        for (row, number) in used_rows.zip(1..) {
            self.numbers[row] = number;
        }
    }

    /// Where an instruction is in this side's unit, if it is there.
    #[inline]
    fn offset(&self, side: Side, id: InstId) -> Option<usize> {
        let (unit, offset) = self.outline(side).place(id)?;
        (Some(unit) == self.units[side]).then_some(offset)
    }

    fn is_unchanged(&self, row: Row) -> bool {
        let [Some(a), Some(b)] = row else { return false };
        let pairing = self.labels.pairing;
        let same_target = |old, new| match (self.offset(Old, old), self.offset(New, new)) {
            (Some(old), Some(new)) => self.row_of[Old][old] == self.row_of[New][new],
            (None, None) => pairing.same_target(old, new),
            _ => false,
        };
        Outline::same_line(pairing.sides, [&self.lines[Old][a], &self.lines[New][b]], same_target)
    }

    pub fn to_text(&self) -> Result<String> {
        let is_changed: Vec<_> = self.rows.iter().map(|&row| !self.is_unchanged(row)).collect();
        let is_shown = |row: usize| {
            let near = row.saturating_sub(CONTEXT)..is_changed.len().min(row + CONTEXT + 1);
            row == 0 || is_changed[near].contains(&true)
        };
        let mut out = String::new();
        let mut start = 0;
        for run in is_changed.chunk_by(|a, b| a == b) {
            let rows = start..start + run.len();
            start = rows.end;
            if is_changed[rows.start] {
                rows.clone().try_for_each(|row| self.push_line('-', Old, row, &mut out))?;
                rows.clone().try_for_each(|row| self.push_line('+', New, row, &mut out))?;
                continue;
            }
            for row in rows {
                if is_shown(row) {
                    self.push_line(' ', Old, row, &mut out)?;
                } else if is_shown(row - 1) {
                    out.push_str("   ...\n");
                }
            }
        }
        Ok(out)
    }

    /// Writes one side of a row, if it has that side.
    fn push_line(&self, sign: char, side: Side, row: usize, out: &mut String) -> Result<()> {
        let (Some(offset), Some(unit)) = (self.rows[row][side], self.units[side]) else {
            return Ok(());
        };
        let line = &self.lines[side][offset];
        let id = self.outline(side).inst(line).id();
        out.push(sign);
        out.extend(std::iter::repeat_n("  ", usize::from(line.depth).min(MAX_INDENT)));
        let label = |id, out: &mut String| match self.offset(side, id) {
            Some(offset @ 1..) => drop(write!(out, "%{}", self.numbers[self.row_of[side][offset]])),
            _ => self.labels.push(side, id, out),
        };
        // A label that is the instruction itself would say it twice.
        let is_named = offset == 0 && self.labels.of_unit(side, unit).starts_with('%');
        if is_named || self.numbers[row] > 0 {
            label(id, out);
            out.push_str(" = ");
        }
        self.labels.printers[side].push_operation(id, label, out)?;
        let attributes = self.attributes(side, row, line);
        if !attributes.is_empty() {
            out.extend([" [", &attributes.join(", "), "]"]);
        }
        out.push('\n');
        Ok(())
    }

    /// What counts of a line besides its operation.
    fn attributes(&self, side: Side, row: usize, line: &Line) -> Vec<String> {
        let outline = self.outline(side);
        let mut attributes = Vec::new();
        for symbol in outline.symbols(line) {
            let name = String::from_utf8_lossy(symbol.name);
            attributes.push(format!("{} {name:?}", noun(symbol.kind)));
        }
        let revision = self.revision(side, row);
        if revision != self.revision(side.other(), row) {
            attributes.push(format!("revision {revision}"));
        }
        if let Some(signature) = self.changed_signature(side, row) {
            attributes.push(format!("signature {signature:?}"));
        }
        attributes.extend(outline.pinned_id(line).map(|id| format!("id {id}")));
        attributes.extend(match (outline.location(line), outline.column(line)) {
            (Some(location), Some(column)) => Some(format!("at {location}:{column}")),
            (Some(location), None) => Some(format!("at {location}")),
            (None, column) => column.map(|column| format!("at :{column}")),
        });
        attributes
    }

    /// The signature on one side of a row, if the other module has the op with another or with none.
    fn changed_signature(&self, side: Side, row: usize) -> Option<&'a str> {
        let op = self.outline(side).op(&self.lines[side][self.rows[row][side]?]);
        let signature = op.signature?;
        // The ops are sorted by name.
        let others = &self.outline(side.other()).ops;
        let from_name = &others[others.partition_point(|other| other.name < op.name)..];
        let mut namesakes = from_name.iter().take_while(|other| other.name == op.name);
        namesakes.any(|other| other.signature != op.signature).then_some(signature)
    }

    /// The revision of the op on one side of a row, or 0 if the row has no line there.
    fn revision(&self, side: Side, row: usize) -> u32 {
        let Some(offset) = self.rows[row][side] else { return 0 };
        self.outline(side).op(&self.lines[side][offset]).revision
    }
}
