//! Modules as plain values: generated, built, and read back through the public API.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use irmod::module::{Binding, Numbers, StoredOp};
use irmod::{Builder, Inst, InstId, Module, Op, Operand, Schema, SymbolKind, Table};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let ops: String = (0..300).map(|index| format!("op{index} = {{}}\n")).collect();
    Schema::parse(&format!("dialect = 'forest'\n[ops]\n{ops}")).unwrap()
});

/// In the order of their numbers in a file.
pub const SYMBOL_KINDS: [SymbolKind; 4] =
    [SymbolKind::EntryPoint, SymbolKind::Export, SymbolKind::Import, SymbolKind::Local];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forest {
    /// In preorder.
    pub nodes: Vec<Node>,
    pub symbols: Vec<(Vec<u8>, SymbolKind, usize)>,
    pub attachments: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub op: String,
    pub signature: Option<String>,
    pub depth: usize,
    pub ty: Option<usize>,
    pub operands: Vec<Value>,
    pub native_id: Option<NonZeroU32>,
    pub location: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Ref(usize),
    Null,
    Literal(u64),
    Bytes(Vec<u8>),
}

impl Value {
    pub fn of(operand: Operand<'_>) -> Self {
        match operand {
            Operand::Ref(target) => Self::Ref(target.index()),
            Operand::Null => Self::Null,
            Operand::Literal(value) => Self::Literal(value),
            Operand::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
        }
    }
}

impl Node {
    pub fn of(inst: Inst<'_, Op<'_>>, depth: usize) -> Self {
        Self {
            op: inst.stored_op().to_string(),
            signature: inst.stored_op().signature.map(str::to_owned),
            depth,
            ty: inst.ty().map(InstId::index),
            operands: inst.operands().map(Value::of).collect(),
            native_id: inst.native_id(),
            location: inst.location(),
            column: inst.source_column(),
        }
    }

    /// An instruction and its descendants.
    pub fn subtree(inst: Inst<'_, Op<'_>>, depth: usize, out: &mut Vec<Self>) {
        out.push(Self::of(inst, depth));
        inst.children().for_each(|child| Self::subtree(child, depth + 1, out));
    }
}

impl Forest {
    /// Reads everything, under a table that knows none of the ops.
    pub fn of(module: &Module) -> irmod::Result<Self> {
        let table = Table::empty(&module.header().dialect);
        let view = module.load(&table)?;
        let mut forest = Self::default();
        view.roots()?.for_each(|root| Node::subtree(root, 0, &mut forest.nodes));
        for symbol in module.symbols()? {
            forest.symbols.push((symbol.name.to_vec(), symbol.kind, symbol.target.index()));
        }
        for attachment in module.attachments() {
            let name = attachment.name().unwrap_or_default().to_owned();
            forest.attachments.push((name, attachment.bytes()?.to_vec()));
        }
        Ok(forest)
    }

    /// Creates the instructions level by level if `breadth_first`, and else in preorder.
    pub fn build(&self, breadth_first: bool) -> Module {
        let table = SCHEMA.latest();
        let mut builder = Builder::new(table);
        let (mut parents, mut path) = (Vec::new(), Vec::new());
        for (index, node) in self.nodes.iter().enumerate() {
            path.truncate(node.depth);
            parents.push(path.last().copied());
            path.push(index);
        }
        let mut order: Vec<_> = (0..self.nodes.len()).collect();
        order.sort_by_key(|&index| if breadth_first { self.nodes[index].depth } else { 0 });
        let mut ids = vec![None; self.nodes.len()];
        for index in order {
            let parent: Option<InstId> = parents[index].and_then(|parent: usize| ids[parent]);
            let node = &self.nodes[index];
            let op = table.op(&node.op).unwrap();
            let mut stored = StoredOp::of(op);
            stored.signature = node.signature.as_deref();
            let inst = match node.signature {
                Some(_) => builder.push_stored(parent, stored),
                None => builder.push(parent, op),
            };
            ids[index] = Some(inst.id());
        }
        let id = |index: usize| ids[index].unwrap();
        for (index, node) in self.nodes.iter().enumerate() {
            let operands = node.operands.iter().map(|value| match value {
                Value::Ref(target) => Operand::Ref(id(*target)),
                Value::Null => Operand::Null,
                Value::Literal(value) => Operand::Literal(*value),
                Value::Bytes(bytes) => Operand::Bytes(bytes),
            });
            let inst = builder.inst(id(index)).ty(node.ty.map(id)).operands(operands);
            inst.native_id(node.native_id).location(node.location).column(node.column);
        }
        self.symbols
            .iter()
            .for_each(|(name, kind, target)| builder.symbol(name, *kind, id(*target)));
        for (name, bytes) in &self.attachments {
            builder.attach(name, Binding::Independent, bytes.clone());
        }
        builder.finish().unwrap()
    }

    /// Without what a file of version 1 cannot hold.
    pub fn for_version_1(&self) -> Self {
        let plain = |node: &Node| Node { signature: None, column: None, ..node.clone() };
        Self { nodes: self.nodes.iter().map(plain).collect(), ..self.clone() }
    }

    /// How many each instruction has.
    pub fn descendants(&self) -> Vec<usize> {
        let count = |(index, node): (usize, &Node)| {
            self.nodes[index + 1..].iter().take_while(|later| later.depth > node.depth).count()
        };
        self.nodes.iter().enumerate().map(count).collect()
    }

    /// A function named `f0`, `f1` and so on for every 50 instructions.
    pub fn functions(count: usize) -> Self {
        let node = |index: usize| Node {
            op: format!("op{}", index % 7),
            depth: (index % 50).min(1),
            operands: vec![Value::Ref(index / 2), Value::Literal(index as u64)],
            ..Node::default()
        };
        let symbol = |index| (format!("f{index}").into_bytes(), SymbolKind::Export, 50 * index);
        let mut symbols: Vec<_> = (0..count).map(symbol).collect();
        symbols.sort();
        Self { nodes: (0..50 * count).map(node).collect(), symbols, attachments: Vec::new() }
    }
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(any::<u8>(), 0..20), vec(b'a'..b'c', 0..3), vec(0..2u8, 0..4)]
}

/// Packed lists of numbers.
fn lists() -> impl Strategy<Value = Vec<u8>> {
    vec(edgy(u64::MAX), 0..4).prop_map(|numbers| {
        let mut bytes = Vec::new();
        Numbers::pack(numbers.into_iter(), &mut bytes);
        bytes
    })
}

/// Signatures that need not suit their operands, and some that are no signatures.
fn signatures() -> impl Strategy<Value = String> {
    const KINDS: &str = "u8 i32 i128 f32 f64 bool char string serde label [i8] [u64] [f32] [f64] \
        [bool] [Op] option<i8> Id([i16]) Pair<u8;f32> [ ()";
    let kind = proptest::sample::select(Vec::from_iter(KINDS.split(' ')));
    let named = |(index, kind)| format!("{index}:{kind}");
    let joined =
        move |kinds: Vec<_>| Vec::from_iter(kinds.into_iter().enumerate().map(named)).join(",");
    prop_oneof![8 => vec(kind, 1..6).prop_map(joined), 1 => "[\"\\\\\né:,<(\\[\\])>a]{1,8}"]
}

fn edgy<T: Arbitrary + Clone + From<u16> + 'static>(max: T) -> impl Strategy<Value = T> {
    prop_oneof![
        (0..40u16).prop_map(T::from),
        (250..260u16).prop_map(T::from),
        (16380..16390u16).prop_map(T::from),
        any::<T>(),
        Just(max)
    ]
}

/// Forests of up to `len` instructions.
pub fn forests(len: usize) -> impl Strategy<Value = Forest> {
    // Targets are steps from the instruction, until the length is known.
    let step = || prop_oneof![0..12usize, any::<u32>().prop_map(|step| step as usize)];
    let value = prop_oneof![
        4 => step().prop_map(Value::Ref),
        1 => Just(Value::Null),
        2 => edgy(u64::MAX).prop_map(Value::Literal),
        1 => prop_oneof![-40..0i64, -32_770..-32_766i64].prop_map(|it| Value::Literal(it as u64)),
        1 => prop_oneof![bytes(), lists()].prop_map(Value::Bytes),
    ];
    // A shape holds the kinds of 16 operands in one number, and those of the rest apart.
    let operands = prop_oneof![
        30 => vec(value.clone(), 0..6),
        2 => vec(value, 14..40),
        1 => vec((0..256u64).prop_map(Value::Literal), 14..40),
    ];
    let op = prop_oneof![0..4, 0..300].prop_map(|index| format!("op{index}"));
    let op = (op, option::weighted(0.3, signatures()));
    let native_id = edgy(u32::MAX).prop_map(NonZeroU32::new);
    let numbers = (native_id, option::of(edgy(u32::MAX)), option::weighted(0.2, edgy(u32::MAX)));
    let node = (op, 0..6usize, option::of(step()), operands, numbers).prop_map(
        |((op, signature), depth, ty, operands, (native_id, location, column))| Node {
            op,
            signature,
            depth,
            ty,
            operands,
            native_id,
            location,
            column,
        },
    );
    let symbols = vec((bytes(), proptest::sample::select(&SYMBOL_KINDS), step()), 0..=len / 8 + 2);
    let attachments = btree_map(".{0,4}", bytes(), 0..3);
    (vec(node, 0..len), symbols, attachments).prop_map(|(mut nodes, mut symbols, attachments)| {
        let len = nodes.len();
        let mut deepest = 0;
        for (index, node) in nodes.iter_mut().enumerate() {
            node.depth = node.depth.min(deepest);
            deepest = node.depth + 1;
            let targets = node.operands.iter_mut().filter_map(|value| match value {
                Value::Ref(target) => Some(target),
                _ => None,
            });
            targets
                .chain(&mut node.ty)
                .for_each(|target| *target = (index + 8 * len + *target - 6) % len);
        }
        symbols.retain(|_| len > 0);
        symbols.iter_mut().for_each(|symbol| symbol.2 %= len);
        symbols.sort();
        symbols.dedup();
        Forest { nodes, symbols, attachments: attachments.into_iter().collect() }
    })
}
