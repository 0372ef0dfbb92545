//! A second reader of the plain form, made from `docs/format.md` alone. It panics on a bad file.

use std::num::NonZeroU32;
use std::ops::Range;

use irmod::SymbolKind;

use super::forest::{Forest, Node, SYMBOL_KINDS, Value};
use super::irm::{self, Container, word};

const PRESET_NAMES: &str = include_str!("../../../crates/irmod-core/src/schema/preset_names.txt");

#[derive(Clone, Copy)]
pub enum Role {
    Shapes,
    Codes,
    Values,
    Pages,
    HighHalves,
    NativeIds,
    Locations,
    WideLiterals,
    StringEnds,
    Strings,
    SourceColumns,
    HighByteFlags,
    HighBytes,
}

pub fn read(file: &[u8]) -> Forest {
    let container = Container::of(file);
    assert_eq!(container.form, irm::PLAIN);
    assert!(container.assemble() == file, "the layout and the checksums are as documented");
    let manifest = Manifest::read(&container.sections[0]);
    let (blocks, rest) = container.sections[1..].split_at(manifest.instructions.div_ceil(2048));
    let (shards, attachments) = rest.split_at(manifest.shards);

    let mut forest = Forest::default();
    // Where the descendants of each ancestor end.
    let mut ends = Vec::new();
    for (node, descendants) in blocks.iter().flat_map(|block| read_block(block, &manifest.ops)) {
        let position = forest.nodes.len();
        ends.retain(|&end| end > position);
        forest.nodes.push(Node { depth: ends.len(), ..node });
        ends.push(position + 1 + descendants);
    }
    assert_eq!(forest.nodes.len(), manifest.instructions);

    for (index, shard) in shards.iter().enumerate() {
        let symbols = read_shard(shard);
        assert!(symbols.is_sorted());
        assert!(symbols.iter().all(|(name, ..)| shard_of(name, shards.len()) == index));
        forest.symbols.extend(symbols);
    }
    forest.symbols.sort();
    assert_eq!(shards.len(), forest.symbols.len().div_ceil(256));

    assert_eq!(attachments.len(), manifest.attachments.len());
    forest.attachments = manifest.attachments.into_iter().zip(attachments.to_vec()).collect();
    forest
}

pub fn shard_of(name: &[u8], shards: usize) -> usize {
    word(blake3::hash(name).as_bytes(), 0) % shards
}

/// The bytes that have not been read yet.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.0.split_off(..len).unwrap()
    }

    fn number(&mut self) -> usize {
        let digits = self.take(1 + self.0.iter().position(|&byte| byte < 0x80).unwrap());
        digits.iter().rfold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f))
    }

    fn string(&mut self) -> &'a [u8] {
        let len = self.number();
        self.take(len)
    }
}

fn text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).unwrap().into()
}

#[derive(Default)]
struct Manifest {
    ops: Vec<Op>,
    instructions: usize,
    shards: usize,
    attachments: Vec<String>,
}

impl Manifest {
    fn read(section: &[u8]) -> Self {
        let mut input = Input(section);
        let mut manifest = Self::default();
        skip_header(&mut input);
        if input.number() != 0 {
            let _digest = input.take(32);
        }
        let mut texts = Input(input.string());
        let mut last_name = Vec::new();
        for _ in 0..input.number() {
            manifest.ops.push(Op::read(&mut input, &mut texts, &mut last_name));
            manifest.instructions += input.number();
        }
        manifest.shards = input.number();
        for _ in 0..input.number() {
            let is_tag = input.number() & 2 != 0;
            let name = input.string();
            manifest.attachments.push(if is_tag { String::new() } else { text(name) });
        }
        assert!(input.0.is_empty() && texts.0.is_empty());
        manifest
    }
}

fn skip_header(input: &mut Input<'_>) {
    let _dialect = input.string();
    let fields = input.number();
    for _ in 0..(fields & 7).count_ones() {
        input.string();
    }
    if fields & 8 != 0 {
        let _version = input.number();
    }
}

/// An op as a [`Node`] spells it.
struct Op {
    name: String,
    signature: Option<String>,
}

impl Op {
    fn read(input: &mut Input<'_>, texts: &mut Input<'_>, last_name: &mut Vec<u8>) -> Self {
        let way = input.number();
        if let Some(id) = way.checked_sub(2) {
            return Self { name: PRESET_NAMES.lines().nth(id).unwrap().into(), signature: None };
        }
        last_name.truncate(input.number());
        last_name.extend(texts.take(input.number()));
        let signature = Some(text(texts.take(input.number()))).filter(|it| !it.is_empty());
        let has_id = way == 1 && input.number() & 1 != 0;
        let id = if has_id { input.number().to_string() } else { "?".into() };
        let name = if last_name.is_empty() { format!("#{id}") } else { text(last_name) };
        Self { name, signature }
    }
}

/// A column of a block.
pub struct Column {
    /// Where its numbers are in the block.
    pub place: Range<usize>,
    pub numbers: Vec<u64>,
}

/// The column with this role, which has no numbers if it is absent.
pub fn column(block: &[u8], role: Role) -> Column {
    let follow = |at: usize| at.strict_add_signed(word(block, at) as i32 as isize);
    let root = block.len() - 8;
    let mut records = (0..word(block, root + 4)).map(|index| follow(root) + 12 * index);
    let Some(record) = records.find(|record| block[record + 1] == role as u8) else {
        return Column { place: 0..0, numbers: Vec::new() };
    };
    let width = 1 << block[record];
    let start = follow(record + 4);
    assert!(start.is_multiple_of(width));
    let place = start..start + width * word(block, record + 8);
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
    Column { numbers: block[place.clone()].chunks(width).map(number).collect(), place }
}

struct Shape {
    op: usize,
    has_type: bool,
    has_children: bool,
    kinds: Vec<u8>,
}

impl Shape {
    fn read(input: &mut Input<'_>) -> Self {
        let op = input.number();
        let flags = input.number();
        let operands = flags / 4;
        let mut packed = (input.number() as u32).to_le_bytes().to_vec();
        if operands > 16 {
            packed.extend(input.string());
        }
        let kind = |at: usize| packed.get(at / 4).map_or(0, |byte| byte >> (2 * (at % 4)) & 3);
        let kinds = (0..operands).map(kind).collect();
        Self { op, has_type: flags & 1 != 0, has_children: flags & 2 != 0, kinds }
    }
}

/// The values, with any high bytes applied.
fn stored_values(block: &[u8]) -> Vec<u64> {
    let mut values = column(block, Role::Values).numbers;
    let flags = column(block, Role::HighByteFlags).numbers;
    let mut high_bytes = column(block, Role::HighBytes).numbers.into_iter();
    for (index, value) in values.iter_mut().enumerate() {
        if flags.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1) {
            *value += 256 * high_bytes.next().unwrap();
        }
    }
    assert_eq!(high_bytes.next(), None);
    values
}

/// The values, with their pages or high halves applied.
fn whole_values(block: &[u8]) -> Vec<usize> {
    let pages = column(block, Role::Pages).numbers;
    let high_halves = column(block, Role::HighHalves).numbers;
    let whole = |(index, stored): (usize, u64)| {
        if pages.is_empty() {
            stored + 65_536 * high_halves.get(index).unwrap_or(&0)
        } else {
            256 * pages[stored as usize / 256] + stored % 256
        }
    };
    let stored = stored_values(block).into_iter();
    stored.enumerate().map(whole).map(|value| value as usize).collect()
}

fn strings(block: &[u8]) -> Vec<&[u8]> {
    let bytes = &block[column(block, Role::Strings).place];
    let bounds = [vec![0], column(block, Role::StringEnds).numbers].concat();
    bounds.windows(2).map(|pair| &bytes[pair[0] as usize..pair[1] as usize]).collect()
}

/// Each instruction, but for its depth, and its number of descendants.
fn read_block(block: &[u8], ops: &[Op]) -> Vec<(Node, usize)> {
    let mut input = Input(&block[column(block, Role::Shapes).place]);
    let id_base = input.number() as u64;
    let location_base = input.number() as u64;
    let shapes: Vec<_> = (0..input.number()).map(|_| Shape::read(&mut input)).collect();
    assert!(input.0.is_empty());

    let ids = column(block, Role::NativeIds).numbers;
    let locations = column(block, Role::Locations).numbers;
    let source_columns = column(block, Role::SourceColumns).numbers;
    let stated = |column: &[u64], row: usize| column.get(row).copied().filter(|&it| it != 0);
    let wide_literals = column(block, Role::WideLiterals).numbers;
    let strings = strings(block);
    let operand = |(kind, value): (&u8, usize)| match kind {
        0 => Value::Literal(value as u64),
        1 => Value::Ref(value),
        2 if value % 2 == 1 => Value::Literal((value as u64).div_ceil(2).wrapping_neg()),
        2 => Value::Literal(wide_literals.get(value / 2).copied().unwrap_or(0)),
        _ => match value.checked_sub(1).and_then(|index| strings.get(index)) {
            Some(string) => Value::Bytes(string.to_vec()),
            None => Value::Null,
        },
    };

    let mut values = whole_values(block).into_iter();
    let mut nodes = Vec::new();
    for (row, code) in column(block, Role::Codes).numbers.into_iter().enumerate() {
        let shape = &shapes[code as usize];
        let node = Node {
            op: ops[shape.op].name.clone(),
            signature: ops[shape.op].signature.clone(),
            depth: 0,
            operands: shape.kinds.iter().zip(&mut values).map(operand).collect(),
            ty: shape.has_type.then(|| values.next().unwrap()),
            native_id: stated(&ids, row).and_then(|id| NonZeroU32::new((id + id_base) as u32)),
            location: stated(&locations, row).map(|it| (it + location_base - 1) as u32),
            column: stated(&source_columns, row).map(|it| (it - 1) as u32),
        };
        let descendants = if shape.has_children { values.next().unwrap() } else { 0 };
        nodes.push((node, descendants));
    }
    assert_eq!(values.next(), None);
    nodes
}

fn read_shard(shard: &[u8]) -> Vec<(Vec<u8>, SymbolKind, usize)> {
    let mut input = Input(shard);
    let mut symbols = Vec::new();
    while !input.0.is_empty() {
        let number = input.number();
        symbols.push((input.string().to_vec(), SYMBOL_KINDS[number % 4], number / 4));
    }
    symbols
}
