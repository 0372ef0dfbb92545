//! Jumps, which are indexes in a program and references in a module.

use fastrand::Rng;
use irmod_core::{Ir, Label, Lazy, Operand, Unknown, from_bytes, to_bytes};

use crate::{Holder, file_of, reread, round_trip};

#[derive(Ir, Clone, Debug, PartialEq)]
enum Op {
    Stop,
    Jump(Label),
    Switch { cases: Vec<(i32, Label)>, table: Vec<Label>, otherwise: Option<Label> },
    Later(Lazy<Vec<Label>>, Lazy<Option<Label>>, Lazy<Option<Option<Label>>>),
    Closure(Box<Code>),
}

#[derive(Ir, Clone, Debug, PartialEq)]
struct Handler {
    covers: [Label; 2],
    target: Target,
}

#[derive(Ir, Clone, Debug, PartialEq)]
struct Target(Label);

#[derive(Ir, Clone, Debug, PartialEq)]
struct Code {
    entry: Label,
    before: Vec<Handler>,
    #[irmod(labelled)]
    ops: Vec<Op>,
    after: Vec<Handler>,
}

impl Code {
    fn of(ops: Vec<Op>) -> Self {
        Self { entry: Label(0), before: vec![], ops, after: vec![] }
    }

    fn seeded(rng: &mut Rng, most: u32) -> Self {
        let len = rng.u32(..=most);
        let mut labels = rng.fork();
        let mut label = || Label(labels.u32(..=len));
        let op = |_| match rng.u8(..5) {
            0 => Op::Stop,
            1 => Op::Jump(label()),
            2 => Op::Switch {
                cases: vec![(-1, label())],
                table: vec![label(), label()],
                otherwise: Some(label()),
            },
            3 => Op::Later(vec![label()].into(), Some(label()).into(), Some(Some(label())).into()),
            _ => Op::Closure(Box::new(Self::seeded(rng, most.min(12) / 3))),
        };
        let ops = (0..len).map(op).collect();
        let mut handler = || Handler { covers: [label(), label()], target: Target(label()) };
        Self { before: vec![handler()], after: vec![handler()], entry: label(), ops }
    }
}

/// A program that knows few of the ops, and reads its code late.
mod older {
    use super::{Handler, Ir, Label, Lazy, Unknown};

    #[derive(Ir, Debug, PartialEq)]
    pub enum Op {
        Stop,
        #[irmod(unknown)]
        Unknown(Unknown),
    }

    #[derive(Ir, Debug, PartialEq)]
    pub(super) struct Code {
        pub entry: Label,
        pub before: Lazy<Vec<Handler>>,
        #[irmod(labelled)]
        pub ops: Lazy<Vec<Op>>,
        pub after: Vec<Handler>,
    }
}

#[test]
fn seeded_labels_come_back_and_survive_an_older_program() {
    for (seed, most) in (0..100).map(|seed| (seed, 12)).chain([(1, 3000), (2, 3000)]) {
        let value = Code::seeded(&mut Rng::with_seed(seed), most);
        round_trip(value.clone());
        let file = file_of(&Holder { value });
        let older: Holder<older::Code> = from_bytes(&file).unwrap();
        assert!(file_of(&older) == file, "seed {seed}");
    }
}

#[test]
fn an_unknown_jump_shows_its_index() {
    let jumps = [2, 3, 0, 4].map(|index| Op::Jump(Label(index)));
    let code: older::Code = reread(Code::of(jumps.into())).unwrap();
    let ops = code.ops.into_inner().unwrap();
    let operands = Vec::from_iter(ops.iter().map(|op| match op {
        older::Op::Unknown(unknown) => unknown.operands().next().unwrap().1,
        older::Op::Stop => Operand::Null,
    }));
    assert_eq!(operands, [2, 3, 0, 4].map(Operand::Literal));
}

#[test]
fn an_old_tool_can_move_unknown_jumps() {
    let jumps = |indexes: [u32; 3]| indexes.map(|index| Op::Jump(Label(index)));
    let mut code: older::Code = reread(Code::of(jumps([0, 3, 1]).into())).unwrap();
    let ops = code.ops.get_mut().unwrap();
    ops.insert(0, older::Op::Stop);
    for op in ops {
        if let older::Op::Unknown(unknown) = op {
            unknown.labels_mut().for_each(|label| label.0 += 1);
        }
    }
    let moved = [Op::Stop].into_iter().chain(jumps([1, 4, 2])).collect();
    assert_eq!(reread::<Code>(code).unwrap(), Code::of(moved));
}

#[test]
fn a_label_past_the_end_is_not_written() {
    let error = |value: Code| to_bytes(&Holder { value }).unwrap_err().to_string();
    let past = Code::of(vec![Op::Jump(Label(2))]);
    let expected = "a `Code` has the label 2, and its list has 1 instructions";
    assert_eq!(error(past.clone()), expected);
    assert_eq!(error(Code::of(vec![Op::Stop, Op::Stop, Op::Closure(past.into())])), expected);
    assert!(error(Code { entry: Label(u32::MAX), ..Code::of(vec![]) }).contains("4294967295"));
}

#[test]
fn a_labelled_list_may_be_of_structs_of_numbers() {
    #[derive(Ir, Debug, PartialEq)]
    struct Words(#[irmod(labelled)] Vec<(u8, u16)>, Vec<Label>);

    round_trip(Words(vec![(1, 2), (3, 4)], vec![Label(1), Label(2), Label(0)]));
}

#[test]
fn a_label_with_no_list_is_a_number_until_the_list_is_labelled() {
    #[derive(Ir)]
    struct Code {
        ops: Vec<Op>,
    }
    #[derive(Ir, Debug)]
    #[irmod(was = "Code")]
    struct Labelled {
        #[irmod(labelled)]
        ops: Vec<Op>,
    }

    round_trip(Op::Jump(Label(u32::MAX)));
    let ops = vec![Op::Jump(Label(1)), Op::Stop];
    assert_eq!(reread::<Labelled>(Code { ops: ops.clone() }).unwrap().ops, ops);
}
