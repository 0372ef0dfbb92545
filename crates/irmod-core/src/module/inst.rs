//! One instruction of a view, and the walks over several.

use std::fmt;
use std::iter::FusedIterator;
use std::num::NonZeroU32;
use std::ops::Range;

use super::block::{Entries, Entry};
use super::{BLOCK_LEN, Block, InstId, Operand, Operands, StoredOp, View};

/// An instruction, read in place. It and its descendants have been checked, so nothing here fails.
pub struct Inst<'a, O> {
    view: &'a View<O>,
    entry: Entry<'a>,
    id: u32,
    /// Where the checked instructions end. No walk from here goes past it, whatever a file claims.
    limit: u32,
}

impl<'a, O: Copy> Inst<'a, O> {
    #[inline]
    pub(super) fn new(view: &'a View<O>, block: &'a Block, id: u32, limit: u32) -> Self {
        Self { view, entry: block.entry(id % BLOCK_LEN as u32), id, limit }
    }

    /// The ID by which operands refer to this instruction.
    #[inline]
    pub fn id(self) -> InstId {
        self.view.module.id(self.id)
    }

    /// The op, as the reader knows it.
    #[inline]
    pub fn op(self) -> O {
        self.view.unsplit_ops.get(self.entry.op()).copied().unwrap_or_else(|| {
            std::hint::cold_path();
            self.view.op_slice()[self.op_index()]
        })
    }

    /// The op, as the writer named it.
    pub fn stored_op(self) -> StoredOp<'a> {
        self.view.module.op_list().get(self.entry.op())
    }

    /// The op's position in [`View::ops`], for tables with an entry per distinct op.
    #[inline]
    pub fn op_index(self) -> usize {
        match &self.view.split {
            None => self.entry.op(),
            Some((split, _)) => {
                std::hint::cold_path();
                split.entry_of[self.id as usize] as usize
            }
        }
    }

    /// The instruction that is this one's type.
    #[inline]
    pub fn ty(self) -> Option<InstId> {
        self.entry.ty().map(|ty| ty.owned_by(self.view.module.0.owner))
    }

    /// The operands.
    #[inline]
    pub fn operands(self) -> Operands<'a> {
        self.entry.operands().owned_by(self.view.module.0.owner)
    }

    /// The operand at `index`.
    #[inline]
    pub fn operand(self, index: usize) -> Option<Operand<'a>> {
        self.operands().nth(index)
    }

    /// The source location, in the dialect's own terms. With a [column](Self::source_column), it is the line.
    #[inline]
    pub fn location(self) -> Option<u32> {
        self.entry.location()
    }

    /// The column in the source.
    #[inline]
    pub fn source_column(self) -> Option<u32> {
        self.entry.column()
    }

    /// The number that the native file gave this instruction, such as a SPIR-V result id.
    #[inline]
    pub fn native_id(self) -> Option<NonZeroU32> {
        self.entry.native_id()
    }

    /// The children, in order.
    #[inline]
    pub fn children(self) -> Children<'a, O> {
        Children::new(self.view, self.id + 1..self.end())
    }

    /// The children, their children and so on, in preorder.
    #[inline]
    pub fn descendants(self) -> Instructions<'a, O> {
        Instructions::new(self.view, self.id + 1..self.end())
    }

    /// The view that this instruction belongs to, for following references.
    #[inline]
    pub fn view(self) -> &'a View<O> {
        self.view
    }

    /// The position after the last descendant.
    #[inline]
    pub(crate) fn end(self) -> u32 {
        self.limit.min((self.id + 1).saturating_add(self.entry.descendants()))
    }
}

impl<O> Clone for Inst<'_, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for Inst<'_, O> {}

impl<O: Copy> fmt::Debug for Inst<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} = {} {:?}", self.id(), self.stored_op(), self.operands())
    }
}

#[inline]
fn checked_block<O>(view: &View<O>, id: u32) -> &Block {
    let slot = &view.module.0.blocks[id as usize / BLOCK_LEN];
    slot.get().expect("a walk covers only blocks that have been checked")
}

/// Instructions in preorder, at every depth.
#[derive(Clone)]
pub struct Instructions<'a, O> {
    view: &'a View<O>,
    /// The next instructions of the range that are in one block.
    entries: Option<Entries<'a>>,
    range: Range<u32>,
    /// As in [`Inst`].
    limit: u32,
}

impl<'a, O> Instructions<'a, O> {
    #[inline]
    pub(super) fn new(view: &'a View<O>, range: Range<u32>) -> Self {
        Self { view, entries: None, limit: range.end, range }
    }

    /// Some of these instructions, each still with all its descendants.
    pub(super) fn part(&self, range: Range<u32>) -> Self {
        Self { view: self.view, entries: None, range, limit: self.limit }
    }
}

/// The first instructions of a range, as far as they are in one block.
#[inline(never)]
fn first_entries<O>(view: &View<O>, range: Range<u32>) -> Option<Entries<'_>> {
    if range.is_empty() {
        return None;
    }
    let block = checked_block(view, range.start);
    let row = range.start % BLOCK_LEN as u32;
    Some(block.entries_in(row, block.len().min(row + range.len() as u32)))
}

impl<'a, O: Copy> Iterator for Instructions<'a, O> {
    type Item = Inst<'a, O>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(entry) = self.entries.as_mut().and_then(Entries::next_at_hand) {
                let id = self.range.start;
                self.range.start += 1;
                return Some(Inst { view: self.view, entry, id, limit: self.limit });
            }
            std::hint::cold_path();
            self.entries = Some(first_entries(self.view, self.range.clone())?);
        }
    }

    /// A loop for each block keeps less in registers than `next` does. It is not inlined, so that
    /// `add` has one caller and always is.
    #[inline(never)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut all: B, mut add: F) -> B {
        let Self { view, mut range, limit, .. } = self;
        while let Some(mut entries) = first_entries(view, range.clone()) {
            let block_start = range.start - range.start % BLOCK_LEN as u32;
            range.start += entries.len_at_hand();
            while let Some(entry) = entries.next_at_hand() {
                all = add(all, Inst { view, entry, id: block_start + entry.row(), limit });
            }
        }
        all
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if n > 0 {
            self.range.start += n.min(self.range.len()) as u32;
            self.entries = None;
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.range.size_hint()
    }
}

impl<O: Copy> ExactSizeIterator for Instructions<'_, O> {}
impl<O: Copy> FusedIterator for Instructions<'_, O> {}

/// Instructions that share a parent, or that have none.
#[derive(Clone)]
pub struct Children<'a, O> {
    view: &'a View<O>,
    range: Range<u32>,
}

impl<'a, O> Children<'a, O> {
    #[inline]
    pub(super) fn new(view: &'a View<O>, range: Range<u32>) -> Self {
        Self { view, range }
    }
}

impl<'a, O: Copy> Iterator for Children<'a, O> {
    type Item = Inst<'a, O>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let id = self.range.next()?;
        let inst = Inst::new(self.view, checked_block(self.view, id), id, self.range.end);
        self.range.start = inst.end();
        Some(inst)
    }
}

impl<O: Copy> FusedIterator for Children<'_, O> {}

impl<O> fmt::Debug for Instructions<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instructions").field(&self.range).finish()
    }
}

impl<O> fmt::Debug for Children<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Children").field(&self.range).finish()
    }
}

impl<O: Copy> View<O> {
    /// The instruction at a position, once the whole module has been checked.
    #[inline]
    #[doc(hidden)]
    pub fn checked_inst(&self, position: u32) -> Inst<'_, O> {
        Inst::new(self, checked_block(self, position), position, self.module.0.len)
    }
}
