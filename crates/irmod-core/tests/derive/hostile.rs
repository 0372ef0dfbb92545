//! Modules with the right names and checksums, which no derived type would write.

#[expect(dead_code, reason = "only the container is needed")]
#[path = "../../../../tests/it/support/irm.rs"]
mod irm;

use std::collections::BTreeMap;

use fastrand::Rng;
use irmod_core::module::StoredOp;
use irmod_core::{Builder, ErrorKind, InstId, Ir, Label, Lazy, Location, Module, Operand, Schema};
use irmod_core::{Encoding, Unknown, from_bytes, from_module, to_bytes};

use crate::{Holder, file_of};

#[derive(Clone, Copy)]
enum Value {
    /// The instruction at this position.
    To(usize),
    Is(Operand<'static>),
}

use Value::{Is, To};

/// The position of its parent, its op as `NAME SIGNATURE`, and its operands.
type Line<'a> = (Option<usize>, &'a str, Vec<Value>);

fn module(lines: &[Line<'_>]) -> Module {
    let schema = Schema::parse("dialect = 'test'\n[ops]\nunused = {}").unwrap();
    let mut builder = Builder::new(schema.latest());
    *builder.header_mut() = irmod_core::module::Header::new("test");
    let mut ids: Vec<InstId> = Vec::new();
    for (parent, spelling, _) in lines {
        let mut words = spelling.split(' ');
        let mut op = StoredOp::new(words.next(), None, 0);
        op.signature = words.next();
        ids.push(builder.push_stored(parent.map(|parent| ids[parent]), op).id());
    }
    for (&id, (.., values)) in ids.iter().zip(lines) {
        builder.inst(id).operands(values.iter().map(|value| match *value {
            To(position) => Operand::Ref(ids[position]),
            Is(operand) => operand,
        }));
    }
    Module::from_bytes(builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap()).unwrap()
}

#[derive(Ir, Debug, PartialEq)]
#[irmod(dialect = "test")]
enum Tree {
    Leaf,
    Pair(Box<Tree>, Box<Tree>),
    Late(Lazy<Tree>, Lazy<Tree>),
    List(Vec<Tree>),
    #[irmod(unknown)]
    Unknown(Unknown),
}

const PAIR: &str = "Tree.Pair 0:Tree,1:Tree";
const LIST: &str = "Tree.List 0:[Tree]";

#[track_caller]
fn tree_refusal(lines: &[Line<'_>]) -> String {
    let error = from_module::<Tree>(&module(lines)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed, "{error}");
    error.to_string()
}

#[test]
fn references_that_share_a_child_cannot_multiply_it() {
    for op in [PAIR, "Tree.Late 0:Tree,1:Tree"] {
        let pair = |index: usize| (index.checked_sub(1), op, vec![To(index + 1); 2]);
        let lines = Vec::from_iter((0..100).map(pair).chain([(Some(99), "Tree.Leaf", vec![])]));
        assert!(tree_refusal(&lines).ends_with("is not part of one value alone"));
    }
}

#[test]
fn a_reference_leads_only_to_a_descendant() {
    for target in [0, 1, 3] {
        let refusal = tree_refusal(&[
            (None, PAIR, vec![To(1), To(3)]),
            (Some(0), PAIR, vec![To(2), To(target)]),
            (Some(1), "Tree.Leaf", vec![]),
            (Some(0), "Tree.Leaf", vec![]),
        ]);
        assert!(refusal.ends_with("in place of a reference to a descendant"), "{refusal}");
    }
}

#[test]
fn a_module_holds_one_value_with_the_operands_that_it_lists() {
    let leaf = || (None, "Tree.Leaf", vec![]);
    assert_eq!(tree_refusal(&[]), "the module does not hold one value");
    assert_eq!(tree_refusal(&[leaf(), leaf()]), "the module does not hold one value");
    for operands in [0, 1, 3] {
        let refusal = tree_refusal(&[(None, PAIR, vec![Is(Operand::Null); operands])]);
        assert_eq!(refusal, "instruction 0 does not have the operands that its op lists");
    }
}

#[test]
fn an_operand_of_the_wrong_kind_is_an_error() {
    macro_rules! refuses {
        ($ty:ty, $kind:literal: $($operand:expr),*) => {$(
            let holder = module(&[(None, concat!("Holder value:", $kind), vec![$operand])]);
            let error = from_module::<Holder<$ty>>(&holder).unwrap_err().to_string();
            assert!(error.starts_with("in the field `value` of `Holder<"), "{error}");
        )*};
    }
    let (null, number) = (Is(Operand::Null), |value| Is(Operand::Literal(value)));
    let bytes = |bytes| Is(Operand::Bytes(bytes));
    refuses!(u8, "u8": null, To(0), number(256), bytes(b"1"));
    refuses!(i128, "i128": null, bytes(&[1; 15]), bytes(&[1; 17]));
    refuses!(bool, "bool": number(2), null);
    refuses!(char, "char": number(0xd800), number(0x11_0000), number(1 << 32 | 65));
    refuses!(f32, "f32": number(1 << 32), bytes(&[0; 4]));
    refuses!(String, "string": bytes(&[255]), number(0), null, To(0));
    refuses!(&str, "string": bytes(&[255]), number(0));
    refuses!(&[u8], "bytes": number(1), null);
    refuses!(Vec<u32>, "[u32]": number(1), null, To(0), bytes(&[4, 0]), bytes(&[2, 0, 1]));
    refuses!(Vec<String>, "[string]": bytes(&[0, 0, 1]), number(u64::MAX));
    refuses!(Vec<Tree>, "[Tree]": bytes(&[0, 0, 1]), To(0));
    refuses!(Label, "label": To(0), null, number(1 << 32));
    refuses!(Option<Option<u8>>, "option<option<u8>>": number(0), number(1));
}

#[test]
fn the_columns_of_a_list_have_one_length() {
    let module = module(&[
        (None, "Holder value:[Location]", vec![To(1)]),
        (Some(0), "Location[] line:bytes,column:bytes", vec![Is("ab".into()), Is("a".into())]),
    ]);
    let error = from_module::<Holder<Vec<Location>>>(&module).unwrap_err();
    assert!(error.to_string().ends_with("the fields of a list have different lengths"));
}

#[test]
fn false_lengths_of_nested_lists_reserve_little() {
    let mut lines = Vec::new();
    for _ in 0..100 {
        let position = lines.len();
        lines.push((position.checked_sub(1), LIST, vec![To(position + 1)]));
        lines.push((Some(position), "list", vec![Is(Operand::Literal(u64::MAX))]));
    }
    lines.extend(vec![(Some(199), "Tree.Leaf", vec![]); 30_000]);
    let module = module(&lines);
    let memory = allocation_counter::measure(|| {
        assert!(matches!(from_module(&module), Ok(Tree::List(list)) if list.len() == 1));
    });
    assert!(memory.bytes_max < 16 << 20, "{memory:?}");
}

#[derive(Ir, Clone, Debug, PartialEq)]
enum Op {
    Jump(Label),
    Constant(i128, Option<Option<char>>, #[irmod(location)] Location),
    Call {
        names: Vec<String>,
        flags: [bool; 2],
    },
    Wait(#[irmod(serde)] std::time::Duration),
    Closure(Lazy<Code>),
    #[irmod(unknown)]
    Unknown(Unknown),
}

#[derive(Ir, Clone, Debug, PartialEq)]
#[irmod(dialect = "test")]
struct Code {
    #[irmod(labelled)]
    ops: Vec<Op>,
    lines: Vec<Location>,
    exports: BTreeMap<String, Label>,
}

fn code(closure: Option<Code>) -> Code {
    let at = Location { line: 300, column: 2 };
    let mut ops = vec![
        Op::Jump(Label(3)),
        Op::Constant(i128::MIN, Some(Some('é')), at),
        Op::Call { names: vec!["a".into(), "b".into()], flags: [true, false] },
        Op::Wait(std::time::Duration::MAX),
    ];
    ops.extend(closure.map(|code| Op::Closure(code.into())));
    Code { ops, lines: vec![at; 3], exports: [("end".into(), Label(4))].into() }
}

#[test]
fn seeded_damage_under_right_checksums_gives_an_error_or_a_sound_value() {
    let sound = irm::Container::of(&file_of(&code(Some(code(None)))));
    let (mut read, mut refused) = (0, 0);
    for seed in 0..10_000 {
        let (mut rng, mut damaged) = (Rng::with_seed(seed), sound.clone());
        for _ in 0..rng.u8(1..4) {
            let section = &mut damaged.sections[usize::from(rng.u8(..4) > 0)];
            let at = rng.usize(..section.len());
            section[at] = if rng.bool() { rng.u8(..) } else { rng.u8(..24) };
        }
        let file = damaged.assemble();
        let mut rewritten = None;
        let memory = allocation_counter::measure(|| {
            rewritten = from_bytes::<Code>(&file).and_then(|code| to_bytes(&code)).ok();
        });
        assert!(memory.bytes_max < 1 << 20, "seed {seed}: {memory:?}");
        let Some(rewritten) = rewritten else {
            refused += 1;
            continue;
        };
        let verified = Module::from_bytes(rewritten).and_then(|module| module.verify());
        verified.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        read += 1;
    }
    assert!(read > 200 && refused > 200, "{read} were read, and {refused} refused");
}
