//! What each printed instruction is called, and how deep it is.

use std::num::NonZeroU32;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::limits;
use crate::module::{BLOCK_LEN, Inst, InstId, Module, Op, Symbol, View};
use crate::text::syntax::{is_plain_word, push_number, push_string, symbol_keyword};

/// A longer symbol, such as a mangled name, would drown the lines that refer to it.
const MAX_LABEL_BYTES: usize = 64;

/// The symbols of each instruction that has any, and its label if one of them gives it.
pub(super) struct Names<'a>(HashMap<InstId, (Vec<Symbol<'a>>, Option<&'a str>)>);

impl<'a> Names<'a> {
    /// A name labels the first of its instructions that has no label yet.
    pub fn of(module: &'a Module) -> Result<Self> {
        let mut named = HashMap::<_, (Vec<_>, Option<_>)>::default();
        for homonyms in module.symbols()?.chunk_by(|a, b| a.name == b.name) {
            let mut free = str::from_utf8(homonyms[0].name).ok().filter(|name| can_label(name));
            for &symbol in homonyms {
                let (symbols, label) = named.entry(symbol.target).or_default();
                symbols.push(symbol);
                *label = label.or_else(|| free.take());
            }
        }
        Ok(Self(named))
    }
}

pub(super) struct Labels<'a> {
    /// The instructions that are printed.
    range: Range<u32>,
    /// Where `entries` starts. It covers the whole blocks that printing `range` reads anyway.
    first: u32,
    entries: Vec<Entry>,
    names: &'a Names<'a>,
    has_native_ids: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Absent too if an earlier instruction has the same.
    native_id: Option<NonZeroU32>,
    depth: u16,
    is_used: bool,
    has_symbols: bool,
}

impl<'a> Labels<'a> {
    pub fn new(view: &View<Op<'_>>, names: &'a Names<'a>, range: Range<u32>) -> Result<Self> {
        let first = range.start - range.start % BLOCK_LEN as u32;
        let end = range.end.next_multiple_of(BLOCK_LEN as u32).min(view.module().len() as u32);
        let mut taken = HashSet::default();
        let entry = |inst: Inst<'_, _>| Entry {
            native_id: inst.native_id().filter(|&id| taken.insert(id)),
            ..Entry::default()
        };
        let entries = view.span(first..end)?.map(entry).collect();
        let has_native_ids = !taken.is_empty();
        let mut labels = Self { range, first, entries, names, has_native_ids };
        labels.trace(view)?;
        labels.mark_symbols();
        Ok(labels)
    }

    fn trace(&mut self, view: &View<Op<'_>>) -> Result<()> {
        // Where each open ancestor ends.
        let mut ends = Vec::new();
        for inst in view.span(self.range())? {
            while ends.pop_if(|end| *end <= inst.id().position()).is_some() {}
            limits::check("levels of nesting", ends.len() as u64, limits::DEPTH)?;
            self.entries[(inst.id().position() - self.first) as usize].depth = ends.len() as u16;
            ends.push(inst.end());
            for target in inst.operands().filter_map(|operand| operand.target()).chain(inst.ty()) {
                if let Some(entry) = self.entry_mut(target) {
                    entry.is_used = true;
                }
            }
        }
        Ok(())
    }

    /// Goes through the symbols or the entries, whichever are fewer.
    fn mark_symbols(&mut self) {
        let Names(named) = self.names;
        if named.len() > self.entries.len() {
            for (entry, id) in self.entries.iter_mut().zip(self.first..) {
                entry.has_symbols = named.contains_key(&InstId::at(id));
            }
            return;
        }
        for &id in named.keys() {
            self.entry_mut(id).into_iter().for_each(|entry| entry.has_symbols = true);
        }
    }

    pub fn range(&self) -> Range<u32> {
        self.range.clone()
    }

    /// Whether a label that is a number gives the instruction's native ID, and not its position.
    pub fn has_native_ids(&self) -> bool {
        self.has_native_ids
    }

    /// 0 past the end.
    #[inline]
    pub fn depth(&self, position: u32) -> u16 {
        self.entry(InstId::at(position)).map_or(0, |entry| entry.depth)
    }

    #[inline]
    pub fn is_needed(&self, inst: Inst<'_, Op<'_>>) -> bool {
        self.entry(inst.id())
            .is_some_and(|entry| entry.is_used || entry.has_symbols || entry.native_id.is_some())
    }

    #[inline]
    pub fn push(&self, id: InstId, out: &mut String) {
        out.push('%');
        match (self.symbolic(id), self.entry(id).and_then(|entry| entry.native_id)) {
            (Some(name), _) => out.push_str(name),
            (None, Some(native_id)) => push_number(out, native_id.get()),
            (None, None) => {
                if self.has_native_ids {
                    out.push('_');
                }
                push_number(out, id.position());
            }
        }
    }

    /// All that the label does not say already: symbols, the native ID, the location and the column.
    #[inline]
    pub fn push_attributes(&self, inst: Inst<'_, Op<'_>>, out: &mut String) {
        let entry = self.entry(inst.id()).copied().unwrap_or_default();
        let label = self.symbolic(inst.id());
        let mut separator = " [";
        let mut start = |out: &mut String, keyword| {
            out.push_str(std::mem::replace(&mut separator, ", "));
            out.push_str(keyword);
        };
        if entry.has_symbols {
            for symbol in &self.names.0[&inst.id()].0 {
                start(out, symbol_keyword(symbol.kind));
                if label.map(str::as_bytes) != Some(symbol.name) {
                    out.push(' ');
                    push_string(out, symbol.name);
                }
            }
        }
        if let Some(id) = inst.native_id().filter(|_| label.is_some() || entry.native_id.is_none())
        {
            start(out, "id ");
            push_number(out, id.get());
        }
        if inst.location().is_some() || inst.source_column().is_some() {
            start(out, "at ");
            if let Some(location) = inst.location() {
                push_number(out, location);
            }
            if let Some(column) = inst.source_column() {
                out.push(':');
                push_number(out, column);
            }
        }
        if separator == ", " {
            out.push(']');
        }
    }

    #[inline]
    fn symbolic(&self, id: InstId) -> Option<&'a str> {
        match self.entry(id) {
            Some(entry) if !entry.has_symbols => None,
            _ => self.names.0.get(&id)?.1,
        }
    }

    #[inline]
    fn entry(&self, id: InstId) -> Option<&Entry> {
        self.entries.get(id.position().wrapping_sub(self.first) as usize)
    }

    #[inline]
    fn entry_mut(&mut self, id: InstId) -> Option<&mut Entry> {
        self.entries.get_mut(id.position().wrapping_sub(self.first) as usize)
    }
}

fn can_label(name: &str) -> bool {
    let is_number = name.trim_start_matches('_').bytes().all(|byte| byte.is_ascii_digit());
    name.len() <= MAX_LABEL_BYTES && is_plain_word(name) && !is_number
}
