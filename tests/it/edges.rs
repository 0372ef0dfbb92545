//! Modules at the sizes where a block changes its encoding, through every form and every kind of walk.

use std::num::NonZeroU32;

use irmod::module::{Instructions, Operands};
use irmod::{Encoding, Inst, Module, Op, SymbolKind};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::round_trip::check_every_form;
use crate::support::forest::{Forest, Node, SCHEMA, Value, forests};
use crate::support::irm::Container;
use crate::support::irm_1::{self, Section};
use crate::support::plain::{self, Role};
use crate::support::{numbers, plain_1, seeded};

fn node(operands: impl IntoIterator<Item = Value>) -> Node {
    Node { op: "op0".into(), operands: operands.into_iter().collect(), ..Node::default() }
}

fn forest(nodes: impl IntoIterator<Item = Node>) -> Forest {
    Forest { nodes: nodes.into_iter().collect(), ..Forest::default() }
}

/// The blocks of a plain file, by which a test shows that it has reached its edge.
struct Blocks(Vec<Vec<u8>>);

impl Blocks {
    fn column(&self, block: usize, role: Role) -> Vec<u64> {
        plain::column(&self.0[block], role).numbers
    }
}

fn check(forest: &Forest) -> Blocks {
    check_every_form(forest);
    let file = forest.build(false).to_bytes(Encoding::Plain).unwrap();
    check_walks(forest, &Module::from_bytes(file.clone()).unwrap());
    Blocks(Container::of(&file).sections.split_off(1))
}

/// Every way to an instruction must give the same one.
fn check_walks(forest: &Forest, module: &Module) {
    let view = module.load(SCHEMA.latest()).unwrap();
    let descendants = forest.descendants();
    let len = forest.nodes.len();
    let position = |inst: Inst<'_, Op<'_>>| {
        let at = inst.id().index();
        assert_eq!(Node::of(inst, forest.nodes[at].depth), forest.nodes[at], "at {at}");
        assert_eq!(inst.descendants().len(), descendants[at], "at {at}");
        at
    };
    let folded = |walk: Instructions<'_, Op<'_>>| {
        let mut positions = Vec::new();
        walk.for_each(|inst| positions.push(position(inst)));
        positions
    };
    assert!(view.instructions().unwrap().map(position).eq(0..len));
    assert!(view.map_runs(folded).unwrap().concat().into_iter().eq(0..len));

    let block_ends = [2047, 2048, 2049].into_iter().filter(|&start| start < len);
    for start in (0..len).step_by(len / 7 + 1).chain(block_ends) {
        let mut walk = view.instructions().unwrap();
        assert_eq!(walk.nth(start).map(position), Some(start));
        assert_eq!(walk.len(), len - start - 1);
        assert!(walk.take(40).map(position).eq((start + 1..len).take(40)));

        let inst = view.get(module.id_at(start).unwrap()).unwrap();
        let below = start + 1..start + 1 + descendants[position(inst)];
        assert!(inst.descendants().step_by(3).map(position).eq(below.clone().step_by(3)));
        let mut rest = inst.descendants();
        assert_eq!(rest.next().map(position), below.clone().next());
        assert!(folded(rest).into_iter().eq(below.clone().skip(1)));
        let is_child = |at: &usize| forest.nodes[*at].depth == forest.nodes[start].depth + 1;
        assert!(inst.children().map(position).eq(below.filter(is_child)));
    }
}

/// Operands of each kind in turn, in an order that does not repeat every 4 or 16.
fn mixed(len: usize) -> impl Iterator<Item = Value> {
    (0..len).map(|index| match (index + index / 5) % 5 {
        0 => Value::Ref(index % 3),
        1 => Value::Literal(index as u64),
        2 => Value::Bytes(vec![index as u8; index % 3]),
        3 => Value::Literal(u64::MAX - index as u64),
        _ => Value::Null,
    })
}

/// Lists around 16 and 32 operands: mixed, all literals, and literals with one other at either end.
pub fn long_lists() -> Forest {
    let mut forest = Forest::default();
    for len in [15, 16, 17, 20, 21, 31, 32, 33, 48, 49, 70] {
        let literals = |len| (0..len as u64).map(Value::Literal);
        forest.nodes.extend([
            Node { ty: Some(1), ..node(mixed(len)) },
            Node { depth: 1, ty: Some(2), ..node(literals(len)) },
            Node { depth: 2, ..node(literals(len - 1).chain([Value::Ref(3)])) },
            node([Value::Null].into_iter().chain(literals(len - 1))),
        ]);
    }
    forest.symbols.push((b"first".into(), SymbolKind::Export, 0));
    forest
}

#[test]
fn long_lists_of_operands() {
    check(&long_lists());
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Next,
    NextBack,
    Nth(usize),
    NthBack(usize),
}

impl Step {
    fn take<I: DoubleEndedIterator>(self, items: &mut I) -> Option<I::Item> {
        match self {
            Self::Next => items.next(),
            Self::NextBack => items.next_back(),
            Self::Nth(skipped) => items.nth(skipped),
            Self::NthBack(skipped) => items.nth_back(skipped),
        }
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let skipped = || prop_oneof![4 => 0..4usize, 2 => 0..40usize, 1 => Just(usize::MAX)];
    let step = prop_oneof![
        6 => Just(Step::Next),
        3 => Just(Step::NextBack),
        2 => skipped().prop_map(Step::Nth),
        1 => skipped().prop_map(Step::NthBack),
    ];
    vec(step, 0..12)
}

/// Before and after each step, what is left must be what a slice has left.
fn check_steps(mut operands: Operands<'_>, expected: &[Value], steps: &[Step]) {
    let assert_left = |operands: &Operands<'_>, left: &[Value]| {
        assert_eq!(operands.len(), left.len());
        let mut folded = Vec::new();
        operands.clone().for_each(|operand| folded.push(Value::of(operand)));
        assert_eq!(folded, left);
        assert!(operands.clone().map(Value::of).eq(left.iter().cloned()));
        assert!(operands.clone().rev().map(Value::of).eq(left.iter().rev().cloned()));
    };
    let mut expected = expected.iter();
    assert_left(&operands, expected.as_slice());
    for step in steps {
        assert_eq!(step.take(&mut operands).map(Value::of).as_ref(), step.take(&mut expected));
        assert_left(&operands, expected.as_slice());
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_mix_of_steps_through_operands(steps in steps()) {
        let forest = long_lists();
        let view = forest.build(false).load(SCHEMA.latest())?;
        for (inst, node) in view.instructions()?.zip(&forest.nodes) {
            check_steps(inst.operands(), &node.operands, &steps);
        }
    }

    #[test]
    fn any_forest_is_walked_alike_in_every_way(forest in forests(60)) {
        check_walks(&forest, &forest.build(false));
    }
}

#[test]
fn shapes_around_as_many_as_a_byte_can_number() {
    for shapes in [255, 256, 257, 600] {
        // Each function has the same shapes, and some functions span two blocks.
        let node = |index: usize| {
            let shape = index % shapes;
            let operands = (0..shape % 7).map(|at| Value::Literal(((index + at) % 200) as u64));
            Node { op: format!("op{}", shape % 300), depth: shape.min(2), ..node(operands) }
        };
        let blocks = check(&forest((0..4500 / shapes * shapes).map(node)));
        assert_eq!(blocks.column(0, Role::Codes).into_iter().max(), Some(shapes as u64 - 1));
    }
}

#[test]
fn values_are_narrow_where_few_need_a_second_byte() {
    let with_wide = |wide: u64| {
        let value =
            |index: u64| if index * 7 % 1001 < wide { 256 + 60 * index } else { index % 256 };
        forest(
            (0..143)
                .map(|row| node((0..7).map(|at| Value::Literal(value(at * 143 + row) % 65_536)))),
        )
    };
    let high_bytes = |forest: &Forest| check(forest).column(0, Role::HighBytes).len();
    // Seven values share each remainder, and 343 of the 1,001 is the most that saves a quarter.
    assert_eq!([0, 1, 343, 344].map(|wide| high_bytes(&with_wide(wide))), [0, 7, 343, 0]);

    let mut typed = with_wide(1);
    typed.nodes[5].ty = Some(0);
    assert_eq!(high_bytes(&typed), 0);
}

#[test]
fn a_block_with_many_shapes_and_no_values() {
    let node = |index: usize| Node { op: format!("op{}", index % 300), ..Node::default() };
    assert_eq!(check(&forest((0..700).map(node))).column(0, Role::Values), [0u64; 0]);
}

#[test]
fn a_module_with_more_instructions_than_a_value_can_number() {
    let len = 70_000;
    let mut forest = forest((0..len).map(|index| Node { depth: index.min(2), ..node([]) }));
    let pages = |count: usize| (0..count).map(|page| Value::Ref(len - 1 - 256 * page));
    // Block 0 has large numbers of descendants, and block 1 the largest value that fits.
    forest.nodes[1].operands = pages(270).chain(mixed(40)).collect();
    forest.nodes[1].ty = Some(len - 1);
    forest.nodes[2048].operands = vec![Value::Ref(65_535)];
    forest.nodes[2 * 2048].ty = Some(65_536);
    forest.nodes[3 * 2048].operands = pages(256).collect();
    forest.nodes[4 * 2048].operands = pages(257).collect();
    // Block 5 has as many pages as it may, and a type in one more.
    forest.nodes[5 * 2048].operands = pages(256).collect();
    forest.nodes[5 * 2048 + 9].ty = Some(0);
    let literals = [255, 256, 65_535, 65_536, len as u64].map(Value::Literal);
    forest.nodes[len - 1].operands = pages(2).chain(literals).chain(mixed(40)).collect();
    forest.symbols.push((b"last".into(), SymbolKind::Local, len - 1));

    let blocks = check(&forest);
    let encoding = |block| {
        let has_high_halves = !blocks.column(block, Role::HighHalves).is_empty();
        (blocks.column(block, Role::Pages).len(), has_high_halves)
    };
    assert_eq!(
        [0, 1, 2, 3, 4, 5, 34].map(encoding),
        [(0, true), (0, false), (1, false), (256, false), (0, true), (0, true), (5, false)]
    );
    assert_eq!(blocks.column(34, Role::WideLiterals)[..2], [65_536, len as u64]);

    let module = forest.build(false);
    let view = module.load(SCHEMA.latest()).unwrap();
    let steps = [Step::Next, Step::NextBack, Step::Nth(14), Step::NthBack(3), Step::Nth(17)];
    for at in [1, 3 * 2048, 4 * 2048, len - 1] {
        let inst = view.get(module.id_at(at).unwrap()).unwrap();
        check_steps(inst.operands(), &forest.nodes[at].operands, &steps);
    }
}

#[test]
fn large_numbers_of_descendants_in_a_block_with_pages_and_many_shapes() {
    let node = |index: usize| Node {
        op: format!("op{}", index % 300),
        depth: index.min(3),
        ty: (index < 2048).then_some(66_000 - index),
        ..Node::default()
    };
    let blocks = check(&forest((0..66_001).map(node)));
    assert_eq!(blocks.column(0, Role::Pages), Vec::from_iter(249..=257));
    assert!(blocks.column(0, Role::Codes).contains(&256));
}

#[test]
fn more_strings_and_wide_literals_in_a_block_than_a_value_can_number() {
    let strings = (0..65_600u32).map(|index| Value::Bytes(index.to_le_bytes().into()));
    let literals = (0..65_600).map(|index| Value::Literal(100_000 + index));
    let blocks = check(&forest([node(strings), node(literals), node(mixed(20))]));
    for role in [Role::StringEnds, Role::WideLiterals, Role::HighHalves] {
        assert!(blocks.column(0, role).len() > 65_536);
    }
}

#[test]
fn whether_a_literal_is_wide_does_not_depend_on_the_length_of_the_module() {
    let wide = [65_536, -32_769, i64::MIN].map(i64::cast_unsigned);
    for len in [1, 255, 256, 257, 3000] {
        let narrow = [0, 255, 256, 257, len - 1, len, len + 1, 16_383, 16_384, 65_535, -1, -32_768];
        let literals = narrow.map(i64::cast_unsigned).into_iter().chain(wide);
        let mut forest = forest((0..len).map(|_| node([])));
        forest.nodes[0] = node(literals.map(Value::Literal));
        assert_eq!(check(&forest).column(0, Role::WideLiterals), wide);
    }
}

#[test]
fn source_columns_as_far_apart_as_they_can_be_and_in_only_one_block() {
    let mut forest = forest((0..2051).map(|_| node([])));
    forest.nodes[2048].column = Some(u32::MAX);
    forest.nodes[2049].column = Some(0);
    let blocks = check(&forest);
    assert_eq!(blocks.column(0, Role::SourceColumns), [0u64; 0]);
    assert_eq!(blocks.column(1, Role::SourceColumns), [u64::from(u32::MAX) + 1, 1, 0]);
}

#[test]
fn ops_that_differ_only_in_their_signatures() {
    let signatures = [Some("b:u8"), None, Some("a:u8,b:u8"), Some("a:u8"), Some("b:u8")];
    let signed = |it: Option<&str>| Node { signature: it.map(str::to_owned), ..node([]) };
    let forest = forest(signatures.map(signed));
    check(&forest);
    let module = forest.build(false);
    assert_eq!(
        Vec::from_iter(module.ops().map(|(op, count)| (op.signature, count))),
        [(None, 1), (Some("a:u8"), 1), (Some("a:u8,b:u8"), 1), (Some("b:u8"), 2)]
    );
}

#[test]
fn only_short_strings_are_shared() {
    let strings = [0, 1, 256, 257].map(|len| Value::Bytes(vec![b'x'; len]));
    let blocks = check(&forest([node(strings.clone()), node(strings)]));
    assert_eq!(blocks.column(0, Role::StringEnds), [0, 1, 257, 514, 771]);
}

#[test]
fn locations_and_native_ids_as_far_apart_as_they_can_be() {
    let far = u64::from(u32::MAX);
    let located = |location| Node { location, ..node([]) };
    let column = |locations: &[Option<u32>]| {
        check(&forest(locations.iter().copied().map(located))).column(0, Role::Locations)
    };
    assert_eq!(column(&[Some(u32::MAX), Some(0), None]), [far + 1, 1, 0]);
    assert_eq!(column(&[Some(u32::MAX), None]), [1, 0]);

    let numbered = |id: &u32| Node { native_id: NonZeroU32::new(*id), ..node([]) };
    let column = |ids: &[u32]| check(&forest(ids.iter().map(numbered))).column(0, Role::NativeIds);
    assert_eq!(column(&[u32::MAX, 1, 0]), [far, 1, 0]);
    assert_eq!(column(&[u32::MAX, 0]), [1, 0]);
}

/// Of the ops that have SPIR-V's names or IDs, only the first has both, is of revision 0 and is not raw.
const EVERY_FIELD: &str = r#".dialect forest
.release 7
.producer "p"
.name "n"
.version 300
#9
OpName
OpNop
OpSource
OpString
OpUndef
other
.op OpName [id 5]
.op OpNop [id 1]
.op OpSource [id 3, revision 1]
.op OpString [id 7, raw]
.op OpUndef
.op other [id 8]
.op #9 [unnamed, id 9]
"#;

#[test]
fn preset_names_serve_any_dialect_and_change_no_digest() {
    let module = irmod::text::parse(EVERY_FIELD, &SCHEMA).unwrap();
    let forest = Forest::of(&module).unwrap();
    let file = module.to_bytes(Encoding::Plain).unwrap();
    assert_eq!(plain::read(&file), forest);
    // A name is stored without the start that it shares with the one before.
    let is_stored = |text: &str| file.windows(text.len()).any(|it| it == text.as_bytes());
    let is_spelled = |name: &str| is_stored(name.trim_start_matches("Op").trim_start_matches('S'));
    let preset = forest.nodes.iter().map(|node| &node.op[..]).filter(|name| !is_spelled(name));
    assert_eq!(Vec::from_iter(preset), ["#9", "OpName"]);

    // The second writer knows only the names of ops, so here is the whole manifest.
    let manifest = [
        &b"\x06forest\x0f\x017\x01p\x01n"[..],
        &numbers(&[300, 0]),
        b"\x27OpNameOpNopOpSourceOpStringOpUndefother\x07",
        &[0, 1, 9, 1],
        &[6, 1, 5, 1],
        &[5, 1, 1, 1],
        &[8, 5, 3, 1],
        &[8, 3, 7, 1],
        &[7, 0, 1],
        &[5, 1, 8, 1],
        &[0, 0],
    ];
    let mut sections = irm_1::sections(&plain_1::write(&forest));
    sections[0] = Section::new(b"MANI", irm_1::REQUIRED, manifest.concat());
    let version_1 = irm_1::assemble(&sections);
    let compressed = module.to_bytes(Encoding::Compressed).unwrap();
    for copy in [&file, &compressed, &version_1] {
        let read = Module::from_bytes(copy.clone()).unwrap();
        assert!(read.ops().eq(module.ops()));
        assert_eq!(read.digest().unwrap().as_bytes(), irm_1::root_hash(&version_1));
        assert!(read.to_bytes(Encoding::Plain).unwrap() == file);
    }
}

#[test]
fn bound_attachments_and_unknown_sections_keep_their_digests() {
    let forest = Forest { attachments: vec![("a".into(), vec![1])], ..Forest::functions(1) };
    let mut sections = irm_1::sections(&plain_1::write(&forest));
    sections.last_mut().unwrap().flags |= irm_1::BOUND;
    sections.push(Section::new(b"AAAA", irm_1::BOUND, vec![2]));
    sections.push(Section::new(b"ZZZZ", 0, vec![3]));
    let version_1 = irm_1::assemble(&sections);
    let old = Module::from_bytes(version_1.clone()).unwrap();
    for form in [Encoding::Plain, Encoding::Compressed] {
        let new = Module::from_bytes(old.to_bytes(form).unwrap()).unwrap();
        new.verify().unwrap();
        assert_eq!(new.digest().unwrap().as_bytes(), irm_1::root_hash(&version_1));
    }
}
