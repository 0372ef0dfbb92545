//! A second writer of the plain form of version 1, made from `docs/format-1.md` alone.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use super::forest::{Forest, Node, SYMBOL_KINDS, Value};
use super::irm_1::{self, REQUIRED, Section};
use super::numbers;
use super::plain::shard_of;

/// An op's name and signature.
type Op<'a> = (&'a str, Option<&'a str>);

fn op_of(node: &Node) -> Op<'_> {
    (&node.op, node.signature.as_deref())
}

/// The file for what [`Forest::build`] makes. With a signature or a column, it only gives the digest.
pub fn write(forest: &Forest) -> Vec<u8> {
    let mut counts = BTreeMap::new();
    for node in &forest.nodes {
        *counts.entry(op_of(node)).or_default() += 1;
    }
    let ops: Vec<_> = counts.keys().copied().collect();
    let shards = forest.symbols.len().div_ceil(256);
    let descendants = forest.descendants();

    let mut sections = vec![Section::new(b"MANI", REQUIRED, manifest(forest, &counts, shards))];
    for (nodes, descendants) in forest.nodes.chunks(2048).zip(descendants.chunks(2048)) {
        sections.push(Section::new(b"INST", REQUIRED, block(nodes, descendants, &ops)));
    }
    if forest.nodes.iter().any(|node| node.column.is_some()) {
        let section = |nodes| Section::new(b"COLS", REQUIRED, source_columns(nodes));
        sections.extend(forest.nodes.chunks(2048).map(section));
    }
    for index in 0..shards {
        sections.push(Section::new(b"SYMB", REQUIRED, shard(forest, index, shards)));
    }
    for (_, bytes) in &forest.attachments {
        sections.push(Section::new(b"ATTA", REQUIRED, bytes.clone()));
    }
    irm_1::assemble(&sections)
}

fn string(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&numbers(&[text.as_ref().len() as u64]), text.as_ref()].concat()
}

fn whole_name(&(name, signature): &Op<'_>) -> Vec<u8> {
    let parts = [name].into_iter().chain(signature).map(str::as_bytes);
    Vec::from_iter(parts).join(&0xff)
}

fn manifest(forest: &Forest, counts: &BTreeMap<Op<'_>, u64>, shards: usize) -> Vec<u8> {
    let mut bytes = string("forest");
    // A release is the only other field of the header, and no digest is stated.
    bytes.extend([&[1][..], &string("unreleased"), &[0]].concat());
    bytes.extend(string(Vec::from_iter(counts.keys().flat_map(whole_name))));
    bytes.extend(numbers(&[counts.len() as u64]));
    for (op, &count) in counts {
        bytes.extend(numbers(&[whole_name(op).len() as u64, 0, count]));
    }
    bytes.extend(numbers(&[shards as u64, forest.attachments.len() as u64]));
    bytes.extend(forest.attachments.iter().flat_map(|(name, _)| string(name)));
    bytes
}

fn block(nodes: &[Node], descendants: &[usize], ops: &[Op<'_>]) -> Vec<u8> {
    let mut records = Vec::new();
    let mut operands = Vec::new();
    let mut wide_literals = Vec::new();
    let mut offsets = vec![0];
    let mut heap = Vec::new();
    for (node, &descendants) in nodes.iter().zip(descendants) {
        records.push([
            operands.len() as u64,
            ops.binary_search(&op_of(node)).unwrap() as u64,
            node.ty.map_or(0, |ty| ty as u64 + 1),
            descendants as u64,
            node.native_id.map_or(0, NonZeroU32::get).into(),
            node.location.map_or(0, |location| u64::from(location) + 1),
        ]);
        for value in &node.operands {
            operands.push(match value {
                Value::Ref(target) => 4 * *target as u64,
                Value::Literal(small @ ..16_384) => 4 * small + 1,
                Value::Null => 2,
                Value::Bytes(bytes) => {
                    heap.extend(bytes);
                    offsets.push(heap.len() as u64);
                    4 * (offsets.len() as u64 - 1) + 2
                }
                Value::Literal(wide) => {
                    wide_literals.push(*wide);
                    4 * (wide_literals.len() as u64 - 1) + 3
                }
            });
        }
    }
    records.push([operands.len() as u64, 0, 0, 0, 0, 0]);
    sheet(&records, &[operands, wide_literals, offsets], &heap)
}

fn source_columns(nodes: &[Node]) -> Vec<u8> {
    let record = |node: &Node| [node.column.map_or(0, |column| u64::from(column) + 1)];
    sheet(&Vec::from_iter(nodes.iter().map(record)), &[], &[])
}

fn shard(forest: &Forest, index: usize, shards: usize) -> Vec<u8> {
    let mut records = Vec::new();
    let mut heap = Vec::new();
    for (name, kind, target) in &forest.symbols {
        if shard_of(name, shards) == index {
            let kind = SYMBOL_KINDS.iter().position(|it| it == kind).unwrap();
            records.push([heap.len(), kind, *target].map(|field| field as u64));
            heap.extend(name);
        }
    }
    records.push([heap.len() as u64, 0, 0]);
    sheet(&records, &[], &heap)
}

/// The fewest bytes that hold each of these.
fn width(values: impl Iterator<Item = u64>) -> usize {
    let bits = u64::BITS - values.max().unwrap_or(0).leading_zeros();
    bits.div_ceil(8) as usize
}

fn sheet<const F: usize>(records: &[[u64; F]], columns: &[Vec<u64>], heap: &[u8]) -> Vec<u8> {
    let mut field_widths: [usize; F] =
        std::array::from_fn(|field| width(records.iter().map(|record| record[field])));
    field_widths[0] = field_widths[0].max(1);
    let column_widths: Vec<_> =
        columns.iter().map(|column| width(column.iter().copied()).max(1)).collect();

    let mut bytes = Vec::new();
    for (value, &width) in records.iter().flatten().zip(field_widths.iter().cycle()) {
        bytes.extend(&value.to_le_bytes()[..width]);
    }
    for (column, &width) in columns.iter().zip(&column_widths) {
        column.iter().for_each(|value| bytes.extend(&value.to_le_bytes()[..width]));
    }
    bytes.extend(heap);
    bytes.extend([0; 40]);
    let data_len = bytes.len();
    bytes.resize(data_len.next_multiple_of(4), 0);

    bytes.extend((-(bytes.len() as i32)).to_le_bytes());
    for len in [data_len, records.len()].into_iter().chain(columns.iter().map(Vec::len)) {
        bytes.extend((len as u32).to_le_bytes());
    }
    bytes.extend(field_widths.iter().chain(&column_widths).map(|&width| width as u8));
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}
