//! One program writes, and another with other types reads. The result is the right value, `Unknown`,
//! or an error that says why. It is never a wrong value.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;
use std::rc::Rc;

use fastrand::Rng;
use irmod_core::ir::FromIr;
use irmod_core::{ErrorKind, Ir, Label, Lazy, Location, Operand, Unknown, from_bytes};

use crate::{Holder, file_of, refusal, reread};

/// Declares one version of some types, in a module of its own.
macro_rules! version {
    ($name:ident { $($item:item)* }) => {
        mod $name {
            #[allow(unused_imports)]
            use super::*;
            $(#[derive(Ir, Clone, Debug, PartialEq)] $item)*
        }
    };
}

#[derive(Ir, Clone, Debug, PartialEq)]
pub struct Register(u8);

#[derive(Ir, Clone, Debug, PartialEq)]
pub struct Slot(u8);

/// A number near a power of two, of either sign.
fn near_an_edge(rng: &mut Rng) -> i128 {
    let power = rng.choice([0, 7, 8, 15, 16, 31, 32, 63, 64, 126]).unwrap();
    (1 << power) * if rng.bool() { 1 } else { -1 } + rng.i128(-1..=1)
}

fn check_integers<Old, New>(rng: &mut Rng)
where
    Old: Ir + Copy + TryFrom<i128>,
    New: for<'a> FromIr<'a> + TryFrom<i128> + Debug + PartialEq,
{
    for number in std::iter::repeat_with(|| near_an_edge(rng)).take(40) {
        let Ok(old) = Old::try_from(number) else { continue };
        let places = [
            reread::<New>(old),
            reread::<[New; 1]>([old]).map(|[new]| new),
            reread::<[(New,); 1]>([(old,)]).map(|[(new,)]| new),
        ];
        for found in places {
            match New::try_from(number) {
                Ok(new) => assert_eq!(found.unwrap(), new),
                Err(_) => {
                    let error = found.unwrap_err().to_string();
                    assert!(error.starts_with("in the field `value` of `Holder<"), "{error}");
                    assert!(error.contains(&format!(" {number} does not fit in a")), "{error}");
                }
            }
        }
    }
}

#[test]
fn any_integer_reads_as_any_other_that_holds_its_value() {
    let mut rng = Rng::with_seed(1);
    macro_rules! each_pair {
        ($($old:ty)*) => { $(each_pair!($old => u8 u32 u64 u128 i8 i16 i64 i128);)* };
        ($old:ty => $($new:ty)*) => { $(check_integers::<$old, $new>(&mut rng);)* };
    }
    each_pair!(u8 u16 u64 u128 i8 i32 i64 i128);
    assert!(
        refusal::<i128>(u128::MAX).ends_with(&format!("{} does not fit in a `i128`", u128::MAX))
    );
}

#[test]
fn no_kind_is_taken_for_another() {
    macro_rules! kinds {
        ($($ty:ty = $value:expr,)*) => {
            let files = [$(file_of(&Holder::<$ty> { value: $value })),*];
            let readers: &[fn(&[u8]) -> Option<ErrorKind>] =
                &[$(|file| from_bytes::<Holder<$ty>>(file).err().map(|error| error.kind())),*];
            for (writer, file) in files.iter().enumerate() {
                for (reader, read) in readers.iter().enumerate() {
                    let expected = (writer != reader).then_some(ErrorKind::Incompatible);
                    assert_eq!(read(file), expected, "{writer} as {reader}");
                }
            }
        };
    }
    // These would be alike in a format with no types.
    kinds! {
        u32 = 0,
        bool = false,
        char = '\0',
        f32 = 0.0,
        f64 = 0.0,
        Label = Label(0),
        Register = Register(0),
        Slot = Slot(0),
        Option<u32> = Some(0),
        Option<Option<u32>> = None,
        String = String::new(),
        Vec<u8> = vec![],
        Vec<bool> = vec![],
        Vec<Register> = vec![],
        Vec<Slot> = vec![],
        Vec<String> = vec![],
        Vec<Vec<u8>> = vec![],
        Vec<Location> = vec![],
        Location = Location::default(),
        (u32, u32) = (0, 0),
        (u32, f32) = (0, 0.0),
        (u32,) = (0,),
        () = (),
    }
}

#[test]
fn wrappers_and_kinds_of_list_are_interchangeable() {
    let at = Location { line: 1, column: 2 };
    assert_eq!(reread::<Box<Location>>(Rc::new(at)).unwrap(), Box::new(at));
    assert_eq!(reread::<VecDeque<Lazy<Location>>>([at]).unwrap(), [Lazy::new(at)]);
    assert_eq!(reread::<Vec<Location>>([Lazy::new(at)]).unwrap(), [at]);
    assert_eq!(reread::<BTreeMap<u64, u8>>([(1u8, 2u8)]).unwrap(), [(1, 2)].into());
    assert!(refusal::<BTreeSet<u8>>([1u8, 1]).ends_with("a key twice, so one would be lost"));
    assert!(refusal::<[u8; 3]>([1u8, 1]).ends_with("a list of 2 does not fit in an array of 3"));
}

version!(old {
    pub enum Op {
        Stop,
        Move { to: Register, from: Register },
        Push(i16),
        Narrowed(u64),
        Plus { left: u8, right: u8 },
        Call { arity: u8 },
        Cached { key: String, cache: Vec<String> },
        Retyped(u32),
        Swapped(Register),
        Grown { a: u8 },
        Shrunk { a: u8, b: u8 },
        Compare(Test),
        Removed(Vec<Op>),
        Block(Vec<Op>),
        #[irmod(unknown)]
        Unknown(Unknown),
    }

    pub enum Test {
        Less,
        Equal,
    }
});

version!(new {
    pub enum Op {
        #[irmod(unknown)]
        Unknown(Unknown),
        Added { names: Vec<String>, at: Location },
        Block(Box<[Op]>),
        Compare(Comparison),
        Shrunk { a: u8 },
        Grown { a: u8, b: u8 },
        Swapped(Slot),
        Retyped(f32),
        Cached { key: String, #[irmod(skip)] cache: Vec<String> },
        Call { #[irmod(default = 4)] flags: u8, arity: u8, #[irmod(default)] names: Vec<String> },
        #[irmod(was = "Sum", was = "Plus")]
        Add { #[irmod(was = "right")] rhs: u8, #[irmod(was = "left")] lhs: u8 },
        Narrowed(u8),
        Push(i64),
        Move { from: Register, to: Register },
        Stop,
    }

    #[irmod(was = "Test")]
    pub enum Comparison {
        Equal,
        Less,
    }
});

fn old_ops(rng: &mut Rng, depth: u32) -> Vec<old::Op> {
    use old::{Op, Test};
    let len = rng.usize(..12 >> depth);
    let op = |_| match rng.u8(..14) {
        0 => Op::Stop,
        1 => Op::Move { to: Register(rng.u8(..)), from: Register(rng.u8(..)) },
        2 => Op::Push(rng.i16(..)),
        3 => Op::Narrowed(rng.u64(..256)),
        4 => Op::Plus { left: rng.u8(..), right: rng.u8(..) },
        5 => Op::Call { arity: rng.u8(..) },
        6 => Op::Cached { key: rng.char(..).into(), cache: vec![rng.char(..).into()] },
        7 => Op::Retyped(rng.u32(..)),
        8 => Op::Swapped(Register(rng.u8(..))),
        9 => Op::Grown { a: rng.u8(..) },
        10 => Op::Shrunk { a: rng.u8(..), b: rng.u8(..) },
        11 => Op::Compare(if rng.bool() { Test::Less } else { Test::Equal }),
        12 => Op::Removed(old_ops(rng, depth + 1)),
        _ => Op::Block(old_ops(rng, depth + 1)),
    };
    (0..len).map(op).collect()
}

fn assert_follows(old: &[old::Op], new: &[new::Op]) {
    use {new::Op as New, old::Op as Old};
    assert_eq!(old.len(), new.len());
    for (old, new) in old.iter().zip(new) {
        let expected = match (old.clone(), new) {
            (Old::Stop, _) => New::Stop,
            (Old::Move { to, from }, _) => New::Move { from, to },
            (Old::Push(value), _) => New::Push(value.into()),
            (Old::Narrowed(value), _) => New::Narrowed(value.try_into().unwrap()),
            (Old::Plus { left, right }, _) => New::Add { lhs: left, rhs: right },
            (Old::Call { arity }, _) => New::Call { flags: 4, arity, names: vec![] },
            (Old::Cached { key, .. }, _) => New::Cached { key, cache: vec![] },
            (Old::Compare(old::Test::Less), _) => New::Compare(new::Comparison::Less),
            (Old::Compare(old::Test::Equal), _) => New::Compare(new::Comparison::Equal),
            (Old::Block(old), New::Block(new)) => {
                assert_follows(&old, new);
                continue;
            }
            (old, New::Unknown(unknown)) if !matches!(old, Old::Block(_)) => {
                assert_eq!(reread::<Old>(new).unwrap(), old);
                assert!(format!("{old:?}").starts_with(unknown.name()));
                continue;
            }
            (old, _) => panic!("{old:?} was read as {new:?}"),
        };
        assert_eq!(*new, expected);
    }
}

#[test]
fn a_new_program_reads_seeded_old_modules() {
    for seed in 0..200 {
        let old = old_ops(&mut Rng::with_seed(seed), 0);
        assert_follows(&old, &reread::<Vec<new::Op>>(&old).unwrap());
    }
}

version!(oldest {
    pub enum Op {
        Block(Vec<Op>),
        Push(i16),
        Compare(Test),
        Move { to: Slot, from: Slot },
        #[irmod(unknown)]
        Unknown(Unknown),
    }

    pub enum Test {
        Equal,
    }
});

#[test]
fn an_old_program_writes_seeded_new_modules_back_as_they_were() {
    for seed in 0..200 {
        let file = file_of(&Holder { value: old_ops(&mut Rng::with_seed(seed), 0) });
        let read: Holder<Vec<oldest::Op>> = from_bytes(&file).unwrap();
        assert!(file_of(&read) == file, "seed {seed}");
    }
}

#[test]
fn an_unknown_variant_may_be_moved_and_copied() {
    let removed = old::Op::Removed(vec![old::Op::Block(vec![old::Op::Push(-1)])]);
    let unknown: oldest::Op = reread(&removed).unwrap();
    let edited = [oldest::Op::Push(1), oldest::Op::Block(vec![unknown.clone()]), unknown];
    let expected = [old::Op::Push(1), old::Op::Block(vec![removed.clone()]), removed];
    assert_eq!(reread::<[old::Op; 3]>(edited).unwrap(), expected);
}

#[test]
fn an_unknown_variant_shows_what_it_holds() {
    let added = new::Op::Added { names: vec!["a".into()], at: Location { line: 3, column: 4 } };
    let call = new::Op::Call { flags: 1, arity: 2, names: vec![] };
    let read: [old::Op; 2] = reread([added, call]).unwrap();
    let [old::Op::Unknown(added), old::Op::Unknown(call)] = read else {
        panic!("the old enum has neither");
    };
    assert_eq!(
        format!("{added:?}"),
        r#"Op.Added(names: %1, at: %2); %1 = list("a"); %2 = Location(line: 3, column: 4)"#
    );
    assert_eq!(call.name(), "Call");
    let operands = [("flags", 1), ("arity", 2), ("names", 0)];
    assert!(call.operands().eq(operands.map(|(name, value)| (name, Operand::Literal(value)))));
}

#[test]
fn a_variant_that_a_nested_enum_lacks_is_unknown_to_the_nearest_that_can_say_so() {
    let block = old::Op::Block(vec![old::Op::Compare(old::Test::Less)]);
    let oldest::Op::Block(ops) = reread(block).unwrap() else { panic!("the block is known") };
    assert!(matches!(&ops[..], [oldest::Op::Unknown(it)] if it.name() == "Compare"));
    assert_eq!(
        refusal::<oldest::Test>(old::Test::Less),
        "in the field `value` of `Holder<Test>`: \
         the module's `Test.Less` does not fit `Test`: there is no such variant"
    );
}

#[test]
fn a_value_that_does_not_fit_is_an_error_and_is_not_unknown() {
    assert_eq!(
        refusal::<Vec<new::Op>>([old::Op::Narrowed(256)]),
        "in the field `0` of `Op.Narrowed`: 256 does not fit in a `u8`"
    );
}

#[test]
fn an_error_in_a_map_names_the_field_that_has_the_map() {
    #[derive(Ir, Debug)]
    struct Table<T> {
        size: u8,
        name: u8,
        slots: BTreeMap<String, T>,
    }

    assert_eq!(
        refusal::<Table<u8>>(Table { size: 0, name: 0, slots: [("a".into(), 300u32)].into() }),
        "in the field `slots` of `Table<u8>`: in the field `1` of `tuple<string;u8>`: \
         300 does not fit in a `u8`"
    );
}

version!(flat {
    pub struct Line {
        pub start: u16,
        pub delta: i8,
    }
});

version!(with_text {
    pub struct Line {
        pub delta: i64,
        #[irmod(default = "?".into())]
        pub file: String,
        pub start: u32,
    }
});

version!(without_default {
    pub struct Line {
        pub start: u16,
        pub delta: i8,
        pub file: String,
    }
});

version!(skipping {
    pub struct Line {
        pub start: u16,
        pub delta: i8,
        #[irmod(skip)]
        pub file: String,
    }
});

#[test]
fn a_list_of_structs_of_numbers_may_gain_and_lose_other_fields() {
    let lines = [flat::Line { start: 9, delta: -1 }, flat::Line { start: 300, delta: 1 }];
    let grown: Vec<with_text::Line> = reread(&lines).unwrap();
    let line = |start, delta| with_text::Line { delta, file: "?".into(), start };
    assert_eq!(grown, [line(9, -1), line(300, 1)]);
    let shrunk: Vec<skipping::Line> = reread(&grown).unwrap();
    assert_eq!(reread::<Vec<flat::Line>>(shrunk).unwrap(), lines);

    assert_eq!(
        refusal::<Vec<without_default::Line>>(&lines),
        "in the field `value` of `Holder<[Line]>`: the module's `Line[]` does not fit `Line`: \
         it lacks the field `file`, which has no default"
    );
    assert!(refusal::<Vec<flat::Line>>(grown).ends_with("a field `file`, which the type lacks"));
}

#[test]
fn a_struct_may_become_an_enum() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(from = flat::Line)]
    enum Line {
        Forward(u16),
        Backward(u16),
    }
    impl From<flat::Line> for Line {
        fn from(flat::Line { start, delta }: flat::Line) -> Self {
            if delta < 0 { Self::Backward(start) } else { Self::Forward(start) }
        }
    }

    let lines = [flat::Line { start: 9, delta: -1 }, flat::Line { start: 300, delta: 1 }];
    assert_eq!(reread::<Line>(&lines[0]).unwrap(), Line::Backward(9));
    assert_eq!(reread::<Vec<Line>>(lines).unwrap(), [Line::Backward(9), Line::Forward(300)]);
}

#[test]
fn each_old_shape_is_tried_in_turn() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(from = Second, from = First)]
    enum Op {
        Retyped(String),
        Stop,
    }
    #[derive(Ir)]
    enum Second {
        Retyped(f32),
    }
    #[derive(Ir)]
    enum First {
        Retyped(u32),
    }
    impl From<Second> for Op {
        fn from(Second::Retyped(value): Second) -> Self {
            Self::Retyped(format!("float {value}"))
        }
    }
    impl From<First> for Op {
        fn from(First::Retyped(value): First) -> Self {
            Self::Retyped(format!("integer {value}"))
        }
    }

    let stored = (old::Op::Retyped(1), new::Op::Retyped(2.0), old::Op::Stop);
    let expected = (Op::Retyped("integer 1".into()), Op::Retyped("float 2".into()), Op::Stop);
    assert_eq!(reread::<(Op, Op, Op)>(stored).unwrap(), expected);
    assert!(
        refusal::<Op>(old::Op::Push(1))
            .ends_with("`Op.Push` does not fit `Op`: there is no such variant")
    );
}

#[test]
fn a_change_inside_a_tuple_or_a_generic_type_can_be_converted() {
    #[derive(Ir, Debug, PartialEq)]
    struct Spanned<T> {
        node: T,
    }
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(was = "OldOp", from = OldOp)]
    enum Op {
        Table(BTreeMap<u8, String>),
        Name(Spanned<String>),
    }
    #[derive(Ir)]
    enum OldOp {
        Table(BTreeMap<u8, char>),
        Name(Spanned<char>),
    }
    impl From<OldOp> for Op {
        fn from(old: OldOp) -> Self {
            match old {
                OldOp::Table(map) => {
                    Self::Table(map.iter().map(|(&k, &v)| (k, v.into())).collect())
                }
                OldOp::Name(name) => Self::Name(Spanned { node: name.node.into() }),
            }
        }
    }

    let stored = [OldOp::Table([(1, 'a')].into()), OldOp::Name(Spanned { node: 'b' })];
    let expected = [Op::Table([(1, "a".into())].into()), Op::Name(Spanned { node: "b".into() })];
    assert_eq!(reread::<[Op; 2]>(stored).unwrap(), expected);
}

#[test]
fn a_newtype_may_be_renamed_and_widened() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(was = "Register")]
    struct Variable(u32);

    assert_eq!(reread::<Vec<Variable>>([Register(200)]).unwrap(), [Variable(200)]);
    assert_eq!(
        refusal::<Variable>(Slot(1)),
        "the module's `Holder<Slot(u8)>` does not fit `Holder`: \
         the field `value` is stored as `Slot(u8)`, and is now `Variable(u32)`"
    );
}

#[test]
fn a_root_refuses_another_dialect_version_or_type() {
    version!(roots {
        #[irmod(dialect = "other")]
        pub struct Foreign;
        #[irmod(dialect = "test", version = 2)]
        pub struct Later;
        #[irmod(dialect = "test")]
        pub struct Unrelated;
    });

    let refusal = |file: Vec<u8>| from_bytes::<Holder<u8>>(&file).unwrap_err().to_string();
    assert!(refusal(file_of(&roots::Foreign)).contains("other"));
    assert_eq!(
        refusal(file_of(&roots::Later)),
        "the module's version is 2, and this program's is none"
    );
    assert_eq!(
        refusal(file_of(&roots::Unrelated)),
        "the module has a `Unrelated` where a `Holder` belongs"
    );
}
