//! Writing values straight into blocks, in preorder.
//!
//! An instruction comes before its children, so its references to them and its number of descendants
//! are put right afterwards.

use super::Ir;
use super::depth::Depth;
use super::describe::{Kind, Type};
use super::label::{Label, PendingLabels};
use super::location::{Location, LocationField};
use super::op_table::OpTable;
use crate::error::{Error, Result};
use crate::module::{BLOCK_LEN, BlockWriter, PLAIN_OPERANDS, Parts, Row};
use crate::module::{Header, InstId, Module, Numbers, OpList, Operand};
use crate::{format, limits};

/// Room for this many instructions spares a small module most of its growing.
const FIRST_ROWS: usize = 384;

pub struct Writer {
    block: BlockWriter,
    full_blocks: Vec<BlockWriter>,
    /// That of the instruction in hand.
    pub(super) position: u32,
    has_children: bool,
    location: Option<Location>,
    pub(super) ops: OpTable,
    pub(super) labels: PendingLabels,
    depth: Depth,
    scratch: Vec<u8>,
    /// The first error of a step that cannot return one.
    failure: Option<Error>,
}

/// One value of a block that is being written.
#[derive(Clone, Copy)]
pub(super) struct Place {
    block: u32,
    value: u32,
}

/// An instruction whose children are being written.
pub struct Open {
    position: u32,
    first_operand: Place,
    descendants: Place,
    pub(super) labelled_field: Option<usize>,
}

impl Writer {
    pub(super) fn new() -> Self {
        Self {
            block: BlockWriter::with_capacity(FIRST_ROWS),
            full_blocks: Vec::new(),
            position: 0,
            has_children: false,
            location: None,
            ops: OpTable::new(),
            labels: PendingLabels::default(),
            depth: Depth::new(),
            scratch: Vec::new(),
            failure: None,
        }
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, operand: Operand<'_>) {
        self.block.operand(operand);
    }

    #[inline]
    pub(super) fn literal(&mut self, value: u64) {
        self.block.operand(Operand::Literal(value));
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.block.operand(Operand::Bytes(bytes));
    }

    /// Adds a reference to a child that is still to come.
    #[inline]
    pub fn reference(&mut self) {
        self.has_children = true;
        self.block.operand(Operand::Ref(InstId::at(0)));
    }

    /// Adds a list of numbers of one kind.
    #[inline]
    pub(super) fn numbers(&mut self, kind: &Kind, numbers: impl Iterator<Item = u64> + Clone) {
        self.scratch.clear();
        if kind.is_byte() {
            self.scratch.extend(numbers.map(|number| number as u8));
        } else {
            Numbers::pack(numbers, &mut self.scratch);
        }
        self.block.operand(Operand::Bytes(&self.scratch));
    }

    #[inline]
    pub(super) fn label(&mut self, label: Label) {
        let place = self.place(self.block.value_count());
        match self.labels.add(label, place) {
            true => self.block.operand(Operand::Ref(InstId::at(0))),
            false => self.literal(label.0.into()),
        }
    }

    /// Gives the instruction in hand a location.
    #[inline]
    pub fn locate<T: LocationField>(&mut self, field: &T) {
        self.location = field.get();
    }

    /// Adds an operand in place of one that could not be made.
    #[cold]
    pub(super) fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.block.operand(Operand::Null);
    }

    #[inline(always)]
    fn place(&self, value: u32) -> Place {
        Place { block: self.position / BLOCK_LEN as u32, value }
    }

    fn set(&mut self, place: Place, value: u32) {
        let block = self.full_blocks.get_mut(place.block as usize).unwrap_or(&mut self.block);
        block.set_value(place.value, value);
    }

    /// Ends the instruction in hand. If it has a reference to a child, it stays open.
    #[inline(always)]
    pub(super) fn end_row(&mut self, op: u32) -> Option<Open> {
        let has_children = std::mem::take(&mut self.has_children);
        let mut row = Row { op, descendants: has_children.into(), ..Row::default() };
        if let Some(Location { line, column }) = self.location {
            (row.location, row.column, self.location) = (Some(line), Some(column), None);
        }
        let open = has_children.then(|| Open {
            position: self.position,
            first_operand: self.place(self.block.first_value()),
            descendants: self.place(self.block.value_count()),
            labelled_field: None,
        });
        self.add_row(row);
        open
    }

    /// Like [`end_row`](Self::end_row), for an instruction whose children have no references.
    pub(super) fn end_parent_row(&mut self, op: u32) -> Open {
        self.has_children = true;
        self.end_row(op).expect("it has children")
    }

    /// Ends the instruction in hand, of which all is known.
    #[inline(always)]
    pub(super) fn add_row(&mut self, row: Row) {
        self.block.end_row(row);
        self.count_row(row.op);
    }

    /// Adds a whole instruction, which has the first `len` of these literals.
    #[inline(always)]
    pub(super) fn add_plain_row(&mut self, op: u32, literals: [u64; PLAIN_OPERANDS], len: usize) {
        self.block.add_plain_row(op, literals, len);
        self.count_row(op);
    }

    /// Adds elements of the type `ty` for as long as that is quick, and gives the next.
    #[inline(always)]
    pub(super) fn add_plain_rows<I: Iterator<Item: Ir>>(
        &mut self,
        ty: &'static Type,
        elements: &mut I,
    ) -> Option<I::Item> {
        let (ops, counts) = self.ops.of_variants_and_counts(ty);
        let rows_before = self.block.row_count();
        let left_over = add_while_plain(&mut self.block, ops, counts, elements);
        self.position += (self.block.row_count() - rows_before) as u32;
        left_over
    }

    #[inline(always)]
    fn count_row(&mut self, op: u32) {
        self.ops.counts[op as usize] += 1;
        self.position += 1;
        if self.position.is_multiple_of(BLOCK_LEN as u32) {
            self.start_block();
        }
    }

    #[cold]
    fn start_block(&mut self) {
        self.full_blocks.push(self.block.start_next());
        if let Err(error) =
            limits::check("instructions", self.position.into(), limits::INSTRUCTIONS)
        {
            self.failure.get_or_insert(error);
            // Nothing will be kept, and a long list is not stopped until it ends.
            self.full_blocks.pop();
            self.position -= BLOCK_LEN as u32;
        }
    }

    /// Call this before the children of an open instruction.
    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        match self.failure.take() {
            Some(error) => Err(error),
            None => self.depth.descend(),
        }
    }

    /// Writes the child that operand `index` of an open instruction stands for, if there is one.
    #[inline(always)]
    pub fn field_child<T: Ir>(&mut self, open: &Open, index: usize, value: &T) -> Result<()> {
        if !value.has_child() {
            return Ok(());
        }
        self.aim(open, index);
        value.write_child(self)
    }

    /// Points an operand at the next instruction.
    fn aim(&mut self, open: &Open, index: usize) {
        let Place { block, value } = open.first_operand;
        self.set(Place { block, value: value + index as u32 }, self.position);
        if open.labelled_field == Some(index) {
            self.labels.expect_list_at(self.position);
        }
    }

    /// Call this after the children of an open instruction.
    #[inline]
    pub(super) fn close(&mut self, open: &Open) {
        self.depth.ascend();
        self.set(open.descendants, self.position.saturating_sub(open.position + 1));
    }

    /// Checks that so many more levels of nesting are allowed.
    pub(super) fn check_nesting(&self, levels: u64) -> Result<()> {
        limits::check("levels of nesting", self.depth.levels() + levels, limits::DEPTH)
    }

    /// Points the labels in a value of `owner`, which has just been written, into its list.
    pub(super) fn settle_labels(&mut self, owner: &Type) -> Result<()> {
        let mut labels = std::mem::take(&mut self.labels);
        labels.end(owner, |place, position| self.set(place, position))?;
        self.labels = labels;
        Ok(())
    }

    pub(super) fn into_module(self, header: Header) -> Result<Module> {
        let (ops, blocks) = self.finish(BlockWriter::finish)?;
        Parts { header, ops, blocks, shards: Vec::new(), attachments: Vec::new() }.into_module()
    }

    /// The same as a plain file.
    pub(super) fn into_file(self, header: &Header) -> Result<Vec<u8>> {
        let (ops, blocks) = self.finish(BlockWriter::into_bytes)?;
        ops.check_limits()?;
        format::plain_of_blocks(header, &ops, &blocks)
    }

    fn finish<B>(self, finish_block: fn(BlockWriter) -> Result<B>) -> Result<(OpList, Vec<B>)> {
        let Self { block, full_blocks, ops, failure, .. } = self;
        if let Some(error) = failure {
            return Err(error);
        }
        let (ops, indexes) = ops.finish();
        limits::check("instructions", ops.instruction_count().into(), limits::INSTRUCTIONS)?;
        let mut blocks = Vec::with_capacity(full_blocks.len() + 1);
        for mut writer in full_blocks.into_iter().chain((block.row_count() > 0).then_some(block)) {
            writer.renumber_ops(&indexes);
            blocks.push(finish_block(writer)?);
        }
        Ok((ops, blocks))
    }
}

/// Gives the first element that it did not add. `ops` has the op of each variant.
///
/// As a function of its own, it is known to be the only user of `block`, whose state stays in registers.
#[inline(never)]
fn add_while_plain<I: Iterator<Item: Ir>>(
    block: &mut BlockWriter,
    ops: &[u32],
    counts: &mut [u32],
    elements: &mut I,
) -> Option<I::Item> {
    for element in elements {
        let Some((variant, numbers)) = element.as_plain() else { return Some(element) };
        let op = ops[variant];
        let Some(count) = counts.get_mut(op as usize) else { return Some(element) };
        // The last row of a block goes the general way, which starts the next block.
        if block.row_count() == BLOCK_LEN - 1 || !block.try_add_plain_row(op, numbers) {
            return Some(element);
        }
        *count += 1;
    }
    None
}
