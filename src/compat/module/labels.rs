//! What a listing calls each unit. A pair has one label, and no two others share one.

use foldhash::{HashMap, HashSet};

use super::pairing::Pairing;
use crate::error::Result;
use crate::module::InstId;
use crate::text::Printer;

/// A type or constant of up to this many bytes is written out where it is used.
const INLINE_BYTES: usize = 72;
/// Deeper than this, none would be short enough.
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
    pub fn prepare(&mut self, side: usize, unit: usize) -> Result<()> {
        let outline = self.pairing.sides[side];
        self.make(side, unit, 0)?;
        let targets = outline.lines_of(unit).iter().flat_map(|line| outline.references(line));
        targets.filter_map(|id| outline.place(id)).try_for_each(|it| self.make(side, it.0, 0))
    }

    pub fn of_unit(&self, side: usize, unit: usize) -> &str {
        &self.labels[side][unit]
    }

    pub fn push(&self, side: usize, id: InstId, out: &mut String) {
        let Some((unit, offset)) = self.pairing.sides[side].place(id) else { return out.push('?') };
        out.push_str(self.of_unit(side, unit));
        if offset > 0 {
            out.extend(["+", &offset.to_string()]);
        }
    }

    fn make(&mut self, side: usize, unit: usize, depth: u32) -> Result<()> {
        if !self.labels[side][unit].is_empty() {
            return Ok(());
        }
        let outline = self.pairing.sides[side];
        let wish = match outline.units[unit].name {
            Some(name) => format!("%{}", short(name)),
            None => match self.inline(side, unit, depth)? {
                Some(text) => text,
                None => {
                    let op = outline.op(&outline.lines_of(unit)[0]).to_string();
                    format!("%{}", op.rsplit('.').next().unwrap_or_default())
                }
            },
        };
        // In a cycle, writing out the operands has come round to this unit already.
        if !self.labels[side][unit].is_empty() {
            return Ok(());
        }
        let mut label = wish.clone();
        while !self.taken.insert(label.clone()) {
            let suffix = self.suffixes.entry(wish.clone()).or_insert(1);
            *suffix += 1;
            label = format!("{wish}'{suffix}");
        }
        if let Some(pair) = self.pairing.pair_of(side, unit) {
            self.labels[1 - side][self.pairing.pairs[pair][1 - side]].clone_from(&label);
        }
        self.labels[side][unit] = label;
        Ok(())
    }

    fn inline(&mut self, side: usize, unit: usize, depth: u32) -> Result<Option<String>> {
        let outline = self.pairing.sides[side];
        let is_stable = |pair| self.pairing.is_unchanged(self.pairing.pairs[pair]);
        let [line] = outline.lines_of(unit) else { return Ok(None) };
        let inst = outline.inst(line);
        let is_short = depth < INLINE_DEPTH && inst.operands().len() <= INLINE_BYTES / 4;
        if !is_short || !self.pairing.pair_of(side, unit).is_none_or(is_stable) {
            return Ok(None);
        }
        for (target, _) in outline.references(line).filter_map(|id| outline.place(id)) {
            self.make(side, target, depth + 1)?;
        }
        let mut text = String::new();
        self.printers[side].push_operation(
            inst.id(),
            |id, out| self.push(side, id, out),
            &mut text,
        )?;
        // A string's type says nothing, and nor does the path of classes that leads to an op.
        if inst.operands().len() == 1 && inst.operands().all(|it| it.bytes().is_some()) {
            text.truncate(text.rfind('"').map_or(text.len(), |quote| quote + 1));
        }
        let op = text.split(' ').next().filter(|op| !op.starts_with('"')).unwrap_or_default();
        text.drain(..op.rfind('.').map_or(0, |dot| dot + 1));
        Ok(match text.len() {
            len if len == 0 || len > INLINE_BYTES => None,
            _ if text.contains(' ') => Some(format!("({text})")),
            _ => Some(text),
        })
    }
}

/// A name that can stand in a line.
fn short(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let ellipsis = name.chars().nth(NAME_CHARS).map(|_| '…');
    name.chars().take(NAME_CHARS).flat_map(char::escape_debug).chain(ellipsis).collect()
}
