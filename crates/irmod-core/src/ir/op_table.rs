//! The ops that a writer has used. Each is spelled out once, when it is first needed.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::describe::{Form, LIST, Type};
use crate::hash_index::HashIndex;
use crate::module::{OpList, StoredOp};

const UNUSED: u32 = u32::MAX;
const RECENT_BITS: u32 = 6;

pub(super) struct OpTable {
    /// The name and then the signature of each op.
    text: String,
    ops: Vec<Spelled>,
    by_spelling: HashIndex,
    /// How many instructions each op has.
    pub counts: Vec<u32>,
    /// For each type so far, the op of each variant and then that of its columns.
    by_variant: Vec<u32>,
    /// By a type's address, where it starts in `by_variant`.
    starts: HashMap<usize, usize>,
    /// Some of those pairs, each at a place that its address gives.
    recent: [(usize, usize); 1 << RECENT_BITS],
    list: u32,
}

struct Spelled {
    name: Range<usize>,
    signature: Range<usize>,
}

impl OpTable {
    pub fn new() -> Self {
        const LIKELY_OPS: usize = 56;
        let mut by_spelling = HashIndex::default();
        by_spelling.reserve(LIKELY_OPS);
        Self {
            text: String::with_capacity(32 * LIKELY_OPS),
            ops: Vec::with_capacity(LIKELY_OPS),
            by_spelling,
            counts: Vec::with_capacity(LIKELY_OPS),
            by_variant: Vec::with_capacity(4 * LIKELY_OPS),
            starts: HashMap::with_capacity(14),
            recent: [(0, 0); _],
            list: UNUSED,
        }
    }

    #[inline(always)]
    pub fn of(&mut self, ty: &'static Type, variant: usize, form: Form) -> u32 {
        let slot = self.start(ty) + if form == Form::Row { variant } else { ty.variants.len() };
        if self.by_variant[slot] == UNUSED {
            std::hint::cold_path();
            self.by_variant[slot] = self.add_variant(ty, variant, form);
        }
        self.by_variant[slot]
    }

    /// The op of each variant, which is too large for an index if it is unused, and the count of each op.
    #[inline(always)]
    pub fn of_variants_and_counts(&mut self, ty: &'static Type) -> (&[u32], &mut [u32]) {
        let start = self.start(ty);
        (&self.by_variant[start..][..ty.variants.len()], &mut self.counts)
    }

    #[inline]
    pub fn list(&mut self) -> u32 {
        if self.list == UNUSED {
            self.list = self.named(LIST, "");
        }
        self.list
    }

    #[inline(never)]
    pub fn named(&mut self, name: &str, signature: &str) -> u32 {
        self.add(|text| text.push_str(name), |text| text.push_str(signature))
    }

    /// Where a type starts in `by_variant`.
    #[inline(always)]
    fn start(&mut self, ty: &'static Type) -> usize {
        const SCATTER: u32 = 0x9e37_79b9;
        let place = ((ty.address() as u32).wrapping_mul(SCATTER) >> (32 - RECENT_BITS)) as usize;
        if self.recent[place].0 != ty.address() {
            self.recent[place] = (ty.address(), self.find_start(ty));
        }
        self.recent[place].1
    }

    #[cold]
    fn find_start(&mut self, ty: &'static Type) -> usize {
        *self.starts.entry(ty.address()).or_insert_with(|| {
            let start = self.by_variant.len();
            self.by_variant.resize(start + ty.variants.len() + 1, UNUSED);
            start
        })
    }

    #[inline(never)]
    fn add_variant(&mut self, ty: &Type, variant: usize, form: Form) -> u32 {
        self.add(
            |text| ty.spell_op(variant, form, text),
            |text| ty.variants[variant].spell_signature(form, text),
        )
    }

    /// Two types may spell an op alike, and then share it.
    fn add(&mut self, name: impl FnOnce(&mut String), signature: impl FnOnce(&mut String)) -> u32 {
        let Self { text, ops, by_spelling, counts, .. } = self;
        let start = text.len();
        name(text);
        let middle = text.len();
        signature(text);
        let new = Spelled { name: start..middle, signature: middle..text.len() };
        let is_same = |op: u32| ops[op as usize].in_text(text) == new.in_text(text);
        if let Some(op) = by_spelling.find_or_add(&text[start..], is_same, ops.len() as u32) {
            text.truncate(start);
            return op;
        }
        ops.push(new);
        counts.push(0);
        ops.len() as u32 - 1
    }

    /// The module's op list, and the index in it of each op.
    pub fn finish(&self) -> (OpList, Vec<u32>) {
        let ops = self.ops.iter().map(|op| op.in_text(&self.text));
        OpList::canonical(ops.zip(self.counts.iter().copied()))
    }
}

impl Spelled {
    fn in_text<'t>(&self, text: &'t str) -> StoredOp<'t> {
        let mut op = StoredOp::new(Some(&text[self.name.clone()]), None, 0);
        op.signature = Some(&text[self.signature.clone()]).filter(|it| !it.is_empty());
        op
    }
}
