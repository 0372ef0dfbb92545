//! What a listing calls each unit. A pair has one label, and no two others share one.

use foldhash::{HashMap, HashSet};

use super::pairing::Pairing;
use super::side::Side;
use crate::error::Result;
use crate::module::InstId;
use crate::text::Printer;

/// A type or constant of up to this many bytes is written out where it is used.
const INLINE_BYTES: usize = 72;
/// With more operands than this, or deeper than this, few would be short enough.
const INLINE_OPERANDS: usize = INLINE_BYTES / 4;
const INLINE_DEPTH: u32 = 6;
const NAME_CHARS: usize = 64;

pub(super) struct Labels<'p, 'o, 'a> {
    pub pairing: &'p Pairing<'o, 'a>,
    pub printers: &'p [Printer<'p>; 2],
    /// By side and unit. Empty until it is needed.
    labels: [Vec<String>; 2],
    taken: HashSet<String>,
    /// The last suffix that each wish for a label was given.
    suffixes: HashMap<String, u32>,
}

impl<'p, 'o, 'a> Labels<'p, 'o, 'a> {
    pub fn new(pairing: &'p Pairing<'o, 'a>, printers: &'p [Printer<'p>; 2]) -> Self {
        let labels = pairing.sides.map(|side| vec![String::new(); side.units.len()]);
        Self { pairing, printers, labels, taken: HashSet::default(), suffixes: HashMap::default() }
    }

    /// Makes the labels that a listing of this unit needs.
    pub fn prepare(&mut self, side: Side, unit: usize) -> Result<()> {
        let outline = self.pairing.sides[side];
        self.make(side, unit, 0)?;
        outline.units_used_by(unit).try_for_each(|used| self.make(side, used, 0))
    }

    pub fn of_unit(&self, side: Side, unit: usize) -> &str {
        &self.labels[side][unit]
    }

    /// Writes a reference to an instruction: `%f` for the head of a unit, or `%f+3` inside it.
    pub fn push(&self, side: Side, id: InstId, out: &mut String) {
        let Some((unit, offset)) = self.pairing.sides[side].place(id) else { return out.push('?') };
        out.push_str(self.of_unit(side, unit));
        if offset > 0 {
            out.extend(["+", &offset.to_string()]);
        }
    }

    /// Gives a unit and its partner a label. `depth` is how many inline labels wait for this one.
    fn make(&mut self, side: Side, unit: usize, depth: u32) -> Result<()> {
        if self.has_label(side, unit) {
            return Ok(());
        }
        let wish = self.wish(side, unit, depth)?;
        // In a cycle, writing out the operands has come round to this unit already.
        if self.has_label(side, unit) {
            return Ok(());
        }
        let label = self.make_unique(wish);
        if let Some(pair) = self.pairing.pair_with(side, unit) {
            let other = side.other();
            self.labels[other][pair[other]].clone_from(&label);
        }
        self.labels[side][unit] = label;
        Ok(())
    }

    fn has_label(&self, side: Side, unit: usize) -> bool {
        !self.labels[side][unit].is_empty()
    }

    /// The best label for a unit: its name, or else its whole text, or else its op.
    fn wish(&mut self, side: Side, unit: usize, depth: u32) -> Result<String> {
        let outline = self.pairing.sides[side];
        if let Some(name) = outline.units[unit].name {
            return Ok(format!("%{}", short(name)));
        }
        if let Some(text) = self.inline(side, unit, depth)? {
            return Ok(text);
        }
        let op = outline.op(outline.head(unit)).to_string();
        Ok(format!("%{}", op.rsplit('.').next().unwrap_or_default()))
    }

    /// The second unit that wishes for `%f` gets `%f'2`.
    fn make_unique(&mut self, wish: String) -> String {
        let mut label = wish.clone();
        while !self.taken.insert(label.clone()) {
            let suffix = self.suffixes.entry(wish.clone()).or_insert(1);
            *suffix += 1;
            label = format!("{wish}'{suffix}");
        }
        label
    }

    /// The text of a unit that is one short instruction, and the same on both sides.
    fn inline(&mut self, side: Side, unit: usize, depth: u32) -> Result<Option<String>> {
        let pairing = self.pairing;
        let outline = pairing.sides[side];
        let [line] = outline.lines_of(unit) else { return Ok(None) };
        let inst = outline.inst(line);
        if depth >= INLINE_DEPTH || inst.operands().len() > INLINE_OPERANDS {
            return Ok(None);
        }
        if pairing.pair_with(side, unit).is_some_and(|pair| !pairing.is_unchanged(pair)) {
            return Ok(None);
        }
        for used in outline.units_used_by(unit) {
            self.make(side, used, depth + 1)?;
        }
        let mut text = String::new();
        let label = |id, out: &mut String| self.push(side, id, out);
        self.printers[side].push_operation(inst.id(), label, &mut text)?;

        // The type that follows a string says nothing.
        let is_string =
            inst.operands().len() == 1 && inst.operands().all(|it| it.bytes().is_some());
        if is_string && let Some(closing_quote) = text.rfind('"') {
            text.truncate(closing_quote + 1);
        }
        let text = without_classes(&text);
        Ok(match text.len() {
            len if len == 0 || len > INLINE_BYTES => None,
            _ if text.contains(' ') => Some(format!("({text})")),
            _ => Some(text.to_owned()),
        })
    }
}

/// Text that starts with an op, without the classes that lead to it: `Int 32` for `Type.Int 32`.
fn without_classes(text: &str) -> &str {
    if text.starts_with('"') {
        return text;
    }
    let op = text.split(' ').next().unwrap_or_default();
    op.rfind('.').map_or(text, |dot| &text[dot + 1..])
}

/// A name that can stand in a line.
fn short(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let ellipsis = name.chars().nth(NAME_CHARS).map(|_| '…');
    name.chars().take(NAME_CHARS).flat_map(char::escape_debug).chain(ellipsis).collect()
}
