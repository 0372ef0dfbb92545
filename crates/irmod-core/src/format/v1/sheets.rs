//! Blocks and shards as the sheets of version 1, both ways.

use std::num::NonZeroU32;

use super::sheet::{self, Sheet, Written};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{BLOCK_LEN, Block, BlockWriter, InstId, Module, Operand, Row, Shard};
use crate::module::{Entry, Symbol, SymbolKind};

// The fields of an instruction. An optional one is stored plus one, or as 0 if it is absent. One
// more record at the end says where the last operands stop.
const FIRST_OPERAND: usize = 0;
const OP: usize = 1;
const TYPE: usize = 2;
const DESCENDANTS: usize = 3;
const NATIVE_ID: usize = 4;
const LOCATION: usize = 5;

const OPERANDS: usize = 0;
const WIDE_LITERALS: usize = 1;
const HEAP_OFFSETS: usize = 2;

type BlockSheet<'a> = Sheet<'a, 6, 3>;

// The low two bits of an operand, which say what the rest is.
const TAG_REF: u64 = 0;
const TAG_LITERAL: u64 = 1;
/// A string's number plus one, or 0 for a null operand.
const TAG_BYTES: u64 = 2;
const TAG_WIDE: u64 = 3;

/// Literals from here up are in a column of their own.
const FIRST_WIDE_LITERAL: u64 = 1 << 14;

// The fields of a symbol. One more record at the end says where the last name stops.
const NAME_START: usize = 0;
const KIND: usize = 1;
const TARGET: usize = 2;

/// Block `index` of `module`.
pub(super) fn read_block(section: &[u8], module: &Module, index: usize) -> Result<Block> {
    let sheet = BlockSheet::read(section)?;
    let problem = |problem: &str| Error::malformed(format_args!("block {index}: {problem}"));
    let rows = (module.len() - index * BLOCK_LEN).min(BLOCK_LEN);
    if sheet.records != rows + 1 {
        return Err(problem("the number of instructions is not what the op list adds up to"));
    }
    let mut writer = BlockWriter::with_capacity(rows);
    let mut long_string_bytes = 0;
    for record in 0..rows {
        let [start, end] = [record, record + 1].map(|record| sheet.field(record, FIRST_OPERAND));
        if start > end {
            return Err(problem("offsets are out of order"));
        }
        for at in start..end {
            let operand = read_operand(&sheet, at, module)
                .ok_or_else(|| problem("an operand refers to something that is not there"))?;
            if let Some(long) = operand.bytes().filter(|it| it.len() as u64 > limits::EXPANSION) {
                // Each user of a shared string would get a copy of it.
                long_string_bytes += long.len();
                if long_string_bytes > sheet.heap.len() {
                    return Err(problem("operands share a long string"));
                }
            }
            writer.operand(operand);
        }
        let row = read_row(&sheet, record, module);
        writer.end_row(row.ok_or_else(|| problem("an op or a type is not there"))?);
    }
    writer.finish()
}

fn target(position: u64, module: &Module) -> Option<InstId> {
    (position < module.len() as u64).then_some(InstId::at(position as u32))
}

#[inline]
fn read_operand<'a>(sheet: &BlockSheet<'a>, at: u64, module: &Module) -> Option<Operand<'a>> {
    let stored = sheet.get(OPERANDS, at)?;
    let value = stored >> 2;
    Some(match stored & 3 {
        TAG_REF => Operand::Ref(target(value, module)?),
        TAG_LITERAL => Operand::Literal(value),
        TAG_WIDE => Operand::Literal(sheet.get(WIDE_LITERALS, value)?),
        _ if value == 0 => Operand::Null,
        _ => {
            let start = sheet.get(HEAP_OFFSETS, value - 1)?;
            Operand::Bytes(sheet.in_heap(start, sheet.get(HEAP_OFFSETS, value)?)?)
        }
    })
}

#[inline]
fn read_row(sheet: &BlockSheet<'_>, record: usize, module: &Module) -> Option<Row> {
    let field = |field| sheet.field(record, field);
    let op = Some(field(OP)).filter(|&op| op < module.op_list().len() as u64)?;
    let ty = match field(TYPE).checked_sub(1) {
        Some(position) => Some(target(position, module)?),
        None => None,
    };
    Some(Row {
        op: op as u32,
        ty,
        // Too many are still too many, which the check of the whole module finds.
        descendants: field(DESCENDANTS).min(module.len() as u64) as u32,
        native_id: NonZeroU32::new(field(NATIVE_ID) as u32),
        location: field(LOCATION).checked_sub(1).map(|location| location as u32),
        column: None,
    })
}

pub(super) fn write_block(block: &Block) -> Result<Written<'_>> {
    let mut records = Vec::with_capacity(block.len() as usize + 1);
    let mut operands = Vec::with_capacity(block.value_count());
    let mut wide_literals = Vec::new();
    let mut heap_offsets = vec![0];
    let mut heap = Vec::new();
    let mut heap_len = 0;
    for (row, its_operands) in block.rows() {
        records.push([
            operands.len() as u64,
            row.op.into(),
            row.ty.map_or(0, |ty| ty.position() + 1).into(),
            row.descendants.into(),
            row.native_id.map_or(0, NonZeroU32::get).into(),
            row.location.map_or(0, |location| u64::from(location) + 1),
        ]);
        for operand in its_operands {
            let (tag, value) = match operand {
                Operand::Ref(target) => (TAG_REF, target.position().into()),
                Operand::Null => (TAG_BYTES, 0),
                Operand::Literal(value) if value < FIRST_WIDE_LITERAL => (TAG_LITERAL, value),
                Operand::Literal(value) => {
                    wide_literals.push(value);
                    (TAG_WIDE, wide_literals.len() as u64 - 1)
                }
                Operand::Bytes(bytes) => {
                    heap.push(bytes);
                    heap_len += bytes.len() as u64;
                    heap_offsets.push(heap_len);
                    (TAG_BYTES, heap_offsets.len() as u64 - 1)
                }
            };
            operands.push(value << 2 | tag);
        }
    }
    records.push([operands.len() as u64, 0, 0, 0, 0, 0]);
    sheet::write(&records, [&operands, &wide_literals, &heap_offsets], heap)
}

/// Version 1 has no columns. This is what stands for those of a block in a digest.
pub(super) fn write_source_columns(block: &Block) -> Result<Written<'static>> {
    let record = |entry: Entry<'_>| [entry.column().map_or(0, |column| u64::from(column) + 1)];
    sheet::write(&Vec::from_iter(block.entries().map(record)), [], Vec::new())
}

pub(super) fn read_shard(section: &[u8], module: &Module) -> Result<Shard> {
    let sheet = Sheet::<3, 0>::read(section)?;
    let symbol = |record| {
        let [start, end] = [record, record + 1].map(|record| sheet.field(record, NAME_START));
        let kind = SymbolKind::ALL.get(usize::try_from(sheet.field(record, KIND)).ok()?)?;
        let target = target(sheet.field(record, TARGET), module)?;
        Some(Symbol::new(sheet.in_heap(start, end)?, *kind, target))
    };
    let symbols: Option<Vec<_>> = (0..sheet.records.saturating_sub(1)).map(symbol).collect();
    Shard::new(&symbols.ok_or_else(|| Error::malformed("a symbol is out of range"))?)
}

pub(super) fn write_shard(shard: &Shard) -> Result<Written<'_>> {
    let mut records = Vec::new();
    let mut name_start = 0;
    for symbol in shard.iter() {
        records.push([name_start, symbol.kind as u64, symbol.target.position().into()]);
        name_start += symbol.name.len() as u64;
    }
    records.push([name_start, 0, 0]);
    sheet::write(&records, [], shard.iter().map(|symbol| symbol.name).collect())
}
