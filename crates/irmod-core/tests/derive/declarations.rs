//! Ways to declare a type, and to surround it, that the macro must cope with.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::marker::PhantomData;

use irmod_core::ir::FromIr;
use irmod_core::{Ir, Label, Lazy, from_bytes, to_module};

use crate::{Holder, file_of, round_trip, round_trip_root};

/// Not `Ir`, `Default` or anything else that storing it would need.
#[derive(Debug, PartialEq)]
struct Opaque;

#[test]
fn generic_parameters_of_every_kind_work() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(dialect = "test")]
    struct All<'a, K: Ord, Marker: ?Sized, const N: usize, V = u8>
    where
        V: Copy + 'a,
    {
        name: &'a str,
        map: BTreeMap<K, [V; N]>,
        marker: PhantomData<fn() -> &'a Marker>,
        #[irmod(skip)]
        cache: Option<Box<Marker>>,
    }

    let map = BTreeMap::from([('k', [1, 2])]);
    let all = All::<_, Opaque, 2> { name: "a", map, marker: PhantomData, cache: None };
    assert_eq!(from_bytes::<All<'_, _, _, 2>>(&file_of(&all)).unwrap(), all);
}

#[test]
fn an_associated_type_is_stored_and_its_owner_is_not() {
    trait Machine {
        type Register;
        type Word: Debug + PartialEq;
    }
    impl Machine for Opaque {
        type Register = u8;
        type Word = i64;
    }
    #[derive(Ir, Debug, PartialEq)]
    enum Instruction<M: Machine> {
        Move(M::Register, M::Register),
        Data(Vec<<M as Machine>::Word>),
        Block(Vec<Instruction<M>>),
    }

    let block = vec![Instruction::<Opaque>::Move(1, 2), Instruction::Data(vec![-1])];
    round_trip(Instruction::Block(block));
}

#[test]
fn a_trait_may_declare_that_its_types_are_stored() {
    trait Machine {
        type Register: for<'a> FromIr<'a> + Debug + PartialEq;
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Small;
    impl Machine for Small {
        type Register = u8;
    }
    #[derive(Ir, Debug, PartialEq)]
    enum Instruction<M: Machine> {
        Clear(M::Register),
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Code<M: Machine>(Vec<Instruction<M>>);

    round_trip(Code::<Small>(vec![Instruction::Clear(1)]));
}

#[test]
fn a_parameter_may_be_declared_to_borrow_nothing() {
    #[derive(Ir, Debug, PartialEq)]
    struct Function<I> {
        body: Lazy<Vec<I>>,
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Library<I: for<'a> FromIr<'a>> {
        functions: Vec<Function<I>>,
    }

    round_trip(Library { functions: vec![Function { body: Lazy::new(vec![1u8]) }] });
}

#[test]
fn a_static_cow_is_loaded_as_owned() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(dialect = "test")]
    struct Names<'a> {
        own: Vec<Name>,
        all: Option<Vec<Cow<'static, [u8]>>>,
        borrowed: Cow<'a, str>,
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Name(Cow<'static, str>);

    let all = Some(vec![b"all".into()]);
    let names = Names { own: vec![Name("own".into())], all, borrowed: "borrowed".into() };
    let file = file_of(&names);
    let read: Names<'_> = from_bytes(&file).unwrap();
    assert_eq!(read, names);
    assert!(matches!((&read.own[0].0, read.borrowed), (Cow::Owned(_), Cow::Borrowed(_))));
    round_trip(Lazy::new(names.own));
}

#[test]
fn types_may_hold_themselves_and_each_other() {
    #[derive(Ir, Debug, PartialEq)]
    enum Expression<T> {
        Value(T),
        Negate(Box<Self>),
        Block(Vec<Statement<T>>),
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Statement<T>(Option<Expression<T>>, Vec<Self>);
    #[derive(Ir, Debug, PartialEq)]
    struct Rose(Vec<Self>);
    #[derive(Ir, Debug, PartialEq)]
    struct Chain(Option<Box<Chain>>);

    let negated = Expression::Negate(Box::new(Expression::Value(1u8)));
    let empty = Statement(None, vec![]);
    round_trip(Expression::Block(vec![Statement(Some(negated), vec![empty])]));
    round_trip((Rose(vec![Rose(vec![])]), Chain(Some(Box::new(Chain(None))))));
}

#[test]
fn names_are_stored_as_they_are_spoken() {
    #[derive(Ir, Debug, PartialEq)]
    #[expect(non_camel_case_types)]
    enum r#enum {
        r#match { r#type: u8, größe: u8 },
    }

    let holder = Holder { value: r#enum::r#match { r#type: 1, größe: 2 } };
    round_trip_root(&holder);
    let module = to_module(&holder).unwrap();
    let (op, _) = module.ops().find(|(op, _)| op.name == Some("enum.match")).unwrap();
    assert_eq!(op.signature, Some("type:u8,größe:u8"));
}

#[test]
fn names_that_the_macro_uses_are_free() {
    #[derive(Ir, Debug, PartialEq)]
    struct Reader {
        __reader: u8,
        __writer: u8,
        __field_0: u8,
        __stored: u8,
        field: u8,
    }
    #[derive(Ir, Debug, PartialEq)]
    #[expect(clippy::upper_case_acronyms)]
    enum Op {
        TYPE,
        KIND(u8),
        CLASS,
        UNKNOWN,
        Result,
        Unknown,
    }

    round_trip(Reader { __reader: 1, __writer: 2, __field_0: 3, __stored: 4, field: 5 });
    round_trip([Op::TYPE, Op::KIND(1), Op::CLASS, Op::UNKNOWN, Op::Result, Op::Unknown]);
}

#[test]
fn methods_that_the_macro_calls_are_free() {
    #[derive(Ir, Debug, PartialEq)]
    struct Register(u8);
    #[expect(dead_code, reason = "derived code must not call these")]
    impl Register {
        const CLASS: &str = "general";
        fn read() {}
        fn number(&self) {}
    }

    round_trip((Register(1), vec![Register(2)]));
}

#[expect(dead_code, non_camel_case_types, non_upper_case_globals)]
#[no_implicit_prelude]
mod shadowing {
    use ::std::vec::Vec as List;
    use ::std::{cmp::PartialEq, fmt::Debug};

    struct Result;
    struct Option;
    struct Vec;
    struct Default;
    struct Ok;
    struct Some;
    struct None;
    struct usize;
    struct str;
    struct u64;
    mod core {}
    mod std {}
    const name: u8 = 0;
    const field: u8 = 0;
    const unknown: u8 = 0;

    #[derive(::irmod_core::Ir, Debug, PartialEq)]
    #[irmod(dialect = "test", version = 1)]
    pub struct Code(pub List<Op>, #[irmod(skip)] pub u8, pub Flat, pub Register);

    #[derive(::irmod_core::Ir, Debug, PartialEq)]
    pub struct Flat(pub u8, pub u8);

    #[derive(::irmod_core::Ir, Debug, PartialEq)]
    pub struct Register(pub u8);

    #[derive(::irmod_core::Ir, Debug, PartialEq)]
    pub enum Op {
        Push(#[irmod(default)] u8),
        #[irmod(unknown)]
        Other(::irmod_core::Unknown),
    }
}

#[test]
fn the_prelude_may_be_shadowed() {
    use shadowing::{Code, Flat, Op, Register};
    round_trip_root(&Code(vec![Op::Push(1)], 0, Flat(2, 3), Register(4)));
}

#[forbid(unsafe_code, unreachable_code, unreachable_patterns, unused_qualifications)]
#[forbid(single_use_lifetimes, unused_lifetimes, elided_lifetimes_in_paths, unused_results)]
#[forbid(clippy::pedantic, clippy::nursery)]
#[deny(warnings)]
mod strict {
    use irmod_core::{Ir, Label, Location, Unknown};

    #[derive(Ir, Debug, PartialEq, Eq)]
    pub enum Op {
        Jump(Label, #[irmod(location)] Option<Location>),
        #[deprecated]
        Old,
        #[cfg(any())]
        Absent(Missing),
        #[irmod(unknown)]
        Unknown(Unknown),
    }

    #[derive(Ir, Debug, PartialEq, Eq)]
    pub enum OnlyUnknown {
        #[irmod(unknown)]
        Unknown(Unknown),
    }

    #[derive(Ir, Debug, PartialEq, Eq)]
    pub enum Never {}

    #[derive(Ir, Debug, PartialEq, Eq)]
    pub struct Code(#[irmod(labelled)] pub Vec<Op>, pub Option<(Never, OnlyUnknown)>);
}

#[test]
fn strict_lints_find_nothing() {
    round_trip(strict::Code(vec![strict::Op::Jump(Label(1), None)], None));
}

#[test]
fn a_macro_may_declare_the_type() {
    macro_rules! ops {
        ($name:ident: $($variant:ident = $code:literal ($($field:ident: $ty:ty),*))*) => {
            #[derive(Ir, Debug, PartialEq)]
            #[repr(u8)]
            enum $name {
                $($variant { $($field: $ty),* } = $code,)*
            }
        };
    }
    ops!(Op: Push = 7 (value: i32, marker: PhantomData<Opaque>) Call = 3 (names: Vec<String>));

    round_trip([Op::Push { value: -1, marker: PhantomData }, Op::Call { names: vec!["a".into()] }]);
}
