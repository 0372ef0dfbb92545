//! Derived types with every kind of field, and an older program that knows few of them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::ops::Range;
use std::time::Duration;

use irmod::ir::FromModule;
use irmod::{Ir, Label, Lazy, Location, Module, Unknown};

use crate::irm;

#[derive(Ir, Clone)]
#[irmod(dialect = "vm")]
struct Code {
    name: Cow<'static, str>,
    #[irmod(labelled)]
    ops: Vec<Op>,
    lines: Vec<Location>,
    #[irmod(default)]
    exports: BTreeMap<String, Label>,
}

#[derive(Ir, Clone)]
#[irmod(from = OldOp)]
enum Op {
    Move(Register, Register),
    Jump(Label),
    Switch(Vec<Label>, Lazy<Option<Label>>),
    Numbers(i8, u128, f32, char, [bool; 2]),
    Maybe(Option<Option<Box<Op>>>, #[irmod(location)] Option<Location>),
    Data(Vec<u8>, Lazy<Vec<i32>>, Vec<Vec<String>>),
    Spans(Range<i8>, Vec<Range<NonZeroU16>>),
    Wait(#[irmod(serde)] Duration),
    Closure(Lazy<Code>),
    #[irmod(unknown)]
    Unknown(Unknown),
}

#[derive(Ir, Clone)]
struct Register(u8);

#[derive(Ir)]
enum OldOp {
    Move(Register),
}

impl From<OldOp> for Op {
    fn from(OldOp::Move(to): OldOp) -> Self {
        Self::Move(to, Register(0))
    }
}

#[derive(Ir)]
#[irmod(dialect = "vm", was = "Code")]
struct Older<'a> {
    name: &'a str,
    #[irmod(labelled)]
    ops: Lazy<Vec<OlderOp>>,
    lines: Vec<Lazy<Location>>,
    exports: Vec<(&'a str, Label)>,
}

#[derive(Ir)]
#[irmod(was = "Op")]
enum OlderOp {
    Jump(Label),
    #[irmod(unknown)]
    Unknown(Unknown),
}

/// One module, and another that has the first inside it.
pub fn seeds() -> Vec<Vec<u8>> {
    let at = Location { line: 300, column: 2 };
    let ops = vec![
        Op::Move(Register(1), Register(2)),
        Op::Switch(vec![Label(0), Label(6)], Some(Label(3)).into()),
        Op::Numbers(-1, u128::MAX, 0.5, 'é', [true, false]),
        Op::Maybe(Some(Some(Op::Jump(Label(1)).into())), Some(at)),
        Op::Data(vec![0, 255], vec![-1, 1000].into(), vec![vec![], vec!["a".into()]]),
        Op::Spans(-1..2, vec![NonZeroU16::MIN..NonZeroU16::MAX]),
        Op::Wait(Duration::MAX),
    ];
    let exports = [("main".into(), Label(0))].into();
    let inner = Code { name: "f".into(), ops, lines: vec![at; 6], exports };
    let mut outer = inner.clone();
    outer.ops.push(Op::Closure(inner.clone().into()));
    [inner, outer].iter().map(|code| irm::input_of(&irmod::to_bytes(code).unwrap())).collect()
}

/// Reads the file that has these sections, as each of the two programs.
pub fn read(input: &[u8]) {
    let file = irm::file_of(input);
    if let Some(written) = rewrite::<Code>(&file) {
        assert_sound(written);
    }
    if let Some(written) = rewrite::<Older<'_>>(&file) {
        assert_sound(written);
    }
}

/// Writing reads every lazy field.
fn rewrite<'a, T: FromModule<'a>>(file: &'a [u8]) -> Option<Vec<u8>> {
    irmod::to_bytes(&irmod::from_bytes::<T>(file).ok()?).ok()
}

fn assert_sound(file: Vec<u8>) {
    Module::from_bytes(file).unwrap().verify().unwrap();
}
