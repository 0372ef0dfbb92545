//! Every type that can be a field, at its extremes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;
use std::net::{IpAddr, Ipv6Addr};
use std::num::{NonZeroI8, NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use irmod_core::ir::FromIr;
use irmod_core::{ErrorKind, Ir, Lazy, Location, Module, from_bytes, from_module, to_bytes};
use num_bigint::BigInt;

use crate::{Holder, file_of, refusal, reread, round_trip};

#[derive(Ir, Clone, Debug, PartialEq)]
struct Newtype<T>(T);

#[derive(Ir, Clone, Debug, PartialEq)]
struct Pair<T> {
    first: T,
    second: T,
}

#[derive(Ir, Clone, Debug, PartialEq)]
enum Variants<T> {
    Unit,
    Tuple(T, T),
    Struct { field: T },
}

/// A value in each place that stores it in another way.
#[derive(Ir, Clone, Debug, PartialEq)]
struct Everywhere<T> {
    alone: T,
    options: [Option<T>; 2],
    list: Vec<T>,
    lists: Vec<Vec<T>>,
    newtypes: Vec<Newtype<T>>,
    pairs: Vec<Pair<T>>,
    variants: Vec<Variants<T>>,
    lazy: Lazy<T>,
}

#[track_caller]
fn everywhere<T: for<'a> FromIr<'a> + Clone + Debug + PartialEq>(values: &[T]) {
    for value in values {
        let one = || value.clone();
        let all = || values.iter().cloned();
        round_trip(Everywhere {
            alone: one(),
            options: [Some(one()), None],
            list: all().collect(),
            lists: vec![vec![], all().collect(), vec![one()]],
            newtypes: all().map(Newtype).collect(),
            pairs: all().map(|first| Pair { first, second: one() }).collect(),
            variants: vec![
                Variants::Tuple(one(), one()),
                Variants::Unit,
                Variants::Struct { field: one() },
            ],
            lazy: Lazy::new(one()),
        });
    }
}

#[test]
fn integers_keep_their_extremes() {
    macro_rules! check {
        ($($ty:ty)*) => {$(
            everywhere::<$ty>(&[<$ty>::MIN, <$ty>::MAX, 0, 1, <$ty>::MAX / 2 + 1, !0]);
        )*};
    }
    check!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
    let edges = [i64::MIN.into(), i64::MAX.into(), u32::MAX.into(), u64::MAX.into()];
    let near_edges = edges.map(|edge: i128| [edge - 1, edge, edge + 1]);
    everywhere(near_edges.as_flattened());
    everywhere(&[u128::from(u64::MAX), u128::from(u64::MAX) + 1]);
}

#[test]
fn floats_keep_their_bits() {
    let singles = [0, 1 << 31, 1, 0x7f80_0000, 0x7f80_0001, 0xffc1_2345, u32::MAX];
    let doubles = [0, 1 << 63, 1, 0x7ff << 52, 0x7ff << 52 | 1, 0xfff8 << 48 | 5, u64::MAX];
    let (floats32, floats64) = (singles.map(f32::from_bits), doubles.map(f64::from_bits));
    assert_eq!(reread::<[f32; 7]>(floats32).unwrap().map(f32::to_bits), singles);
    assert_eq!(reread::<[f64; 7]>(floats64).unwrap().map(f64::to_bits), doubles);
    for pair in floats32.into_iter().zip(floats64) {
        let (single, double) = reread::<(f32, f64)>(pair).unwrap();
        assert_eq!((single.to_bits(), double.to_bits()), (pair.0.to_bits(), pair.1.to_bits()));
    }
    everywhere(&[f32::MIN, f32::INFINITY, 0.1]);
    everywhere(&[f64::MIN, f64::INFINITY, 0.1]);
}

#[test]
fn other_scalars_come_back() {
    everywhere(&[false, true]);
    everywhere(&['\0', 'é', '\u{d7ff}', '\u{e000}', char::MAX]);
    everywhere(&[String::new(), "\0\"\n😀".into(), "long ".repeat(20_000)]);
    everywhere(&[vec![], vec![0u8], vec![255; 16], (0..=255).cycle().take(70_000).collect()]);
}

#[test]
fn nested_options_stay_apart() {
    everywhere(&[None, Some(None), Some(Some(None)), Some(Some(Some(0u8)))]);
    everywhere(&[None, Some(Box::new(None)), Some(Box::new(Some(String::new())))]);
    everywhere(&[None, Some(Newtype(None)), Some(Newtype(Some(())))]);
    everywhere(&[None, Some(vec![]), Some(vec![None]), Some(vec![Some(0u8)])]);
}

#[test]
fn units_tuples_and_arrays_come_back() {
    #[derive(Ir, Clone, Debug, PartialEq)]
    struct Unit;
    #[derive(Ir, Clone, Debug, PartialEq)]
    struct Braces {}
    #[derive(Ir, Clone, Debug, PartialEq)]
    enum Never {}

    everywhere(&[((), Unit, Braces {}, None::<Never>, Vec::<Never>::new())]);
    everywhere(&[(1u8, -2i16, 3u32, -4i64, 5.0f32, 6.0f64, '7', true, 9u8, 10u8, 11u8, 12usize)]);
    round_trip(((1u8,), [0u8; 0], [Unit; 0], [[-1i8; 3]; 2], [7u8; 40], [(); 3]));
}

#[test]
fn pointers_are_stored_as_what_they_point_to() {
    let pair = Pair { first: 1u16, second: 2 };
    round_trip((Box::new(1u8), Rc::new(String::from("a")), Arc::new(pair.clone())));
    round_trip((Box::<str>::from("a"), Rc::<str>::from(""), Arc::<str>::from("c")));
    round_trip((Box::<[u8]>::from([1]), Rc::<[i32]>::from([-1]), Arc::<[()]>::from([()])));
    let shared = Rc::new(pair.clone());
    let pointers = Holder { value: vec![shared.clone(), shared] };
    assert!(file_of(&pointers) == file_of(&Holder { value: [pair.clone(), pair] }));
    round_trip(pointers.value);
}

#[test]
fn collections_come_back() {
    let pairs = || (0..300u32).map(|key| (key, key.to_string()));
    let mut deque = VecDeque::from([2, 3]);
    deque.push_front(-1i32);
    round_trip((deque, BTreeSet::from([1u8, 2]), BTreeMap::from_iter(pairs())));
    round_trip((HashSet::<_>::from_iter(pairs()), HashMap::<_, _>::from_iter(pairs())));
    round_trip((HashMap::from([(1u8, 2u8), (3, 4)]), HashSet::from([1u8, 200, 3])));
    round_trip((HashMap::<String, ()>::new(), BTreeSet::<u64>::new()));
}

#[test]
fn equal_hash_maps_give_equal_files() {
    let pairs = (0..500u32).map(|key| (key.to_string(), key));
    let forwards = Holder { value: HashMap::<_, _>::from_iter(pairs.clone()) };
    let backwards = Holder { value: HashMap::<_, _>::from_iter(pairs.rev()) };
    assert!(file_of(&forwards) == file_of(&backwards));
}

#[test]
fn lists_cross_the_ends_of_blocks() {
    for len in (2042..2050).chain(4092..4097) {
        let leaves = Vec::from_iter((0..len).map(|field: u32| Variants::Struct { field }));
        round_trip((leaves, vec![String::from("after")]));
        round_trip(Vec::from_iter((0..len / 2).map(|index| vec![index.to_string()])));
    }
}

#[test]
fn long_lists_come_back() {
    round_trip(Vec::from_iter((0..300_000u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
    round_trip(Vec::from_iter((0..70_000).map(|line| Location { line, column: line % 80 })));
    round_trip(Vec::from_iter((0..70_000u32).map(|it| (it % 3 > 0).then(|| it.to_string()))));
    round_trip(Vec::from_iter((0..70_000u32).map(|it| Some(Pair { first: it, second: 0 }))));
}

#[test]
fn a_name_that_is_too_long_to_read_is_not_written() {
    type Four<T> = (T, T, T, T);
    let value = Four::<Four<Four<Four<u8>>>>::default();
    assert_eq!(to_bytes(&Holder { value }).unwrap_err().kind(), ErrorKind::Limit);
}

type Row<'a, 'b> = (Option<&'a str>, Cow<'a, str>, Cow<'b, [u8]>);

#[derive(Ir, Debug, PartialEq)]
#[irmod(dialect = "test")]
struct Borrowing<'a, 'b> {
    name: &'a str,
    bytes: &'b [u8],
    names: Vec<Newtype<&'a str>>,
    rows: Vec<Row<'a, 'b>>,
}

fn borrowing() -> Borrowing<'static, 'static> {
    let rows = vec![(Some("option"), "cow".into(), b"calf".into()); 3000];
    Borrowing { name: "name", bytes: &[0, 255], names: vec![Newtype("a"), Newtype("b")], rows }
}

#[test]
fn borrowed_fields_point_into_the_file_wherever_it_starts() {
    for offset in [0, 1, 4] {
        let buffer = [vec![0; offset], file_of(&borrowing())].concat();
        let read: Borrowing<'_, '_> = from_bytes(&buffer[offset..]).unwrap();
        assert_eq!(read, borrowing());
        let (option, text, bytes) = read.rows.last().unwrap();
        let texts = [read.name, read.names[1].0, option.unwrap(), text].map(str::as_ptr);
        for start in texts.into_iter().chain([read.bytes.as_ptr(), bytes.as_ptr()]) {
            assert!(buffer.as_ptr_range().contains(&start));
        }
    }
}

#[test]
fn fields_borrow_from_a_module_too() {
    let file = file_of(&borrowing());
    let place = file.as_ptr_range();
    let module = Module::from_bytes(file).unwrap();
    let read: Borrowing<'_, '_> = from_module(&module).unwrap();
    assert_eq!(read, borrowing());
    assert!(place.contains(&read.rows[2999].0.unwrap().as_ptr()));
}

#[test]
fn foreign_types_go_through_serde() {
    #[derive(Ir, Clone, Debug, PartialEq)]
    enum Constant {
        Integer(#[irmod(serde)] BigInt),
        Wait {
            #[irmod(serde)]
            time: Duration,
            #[irmod(serde)]
            peers: Vec<Option<IpAddr>>,
        },
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Generic<T>(#[irmod(serde)] T);

    let peers = vec![Some([192, 0, 2, 1].into()), None, Some(Ipv6Addr::UNSPECIFIED.into())];
    everywhere(&[
        Constant::Integer(-BigInt::from(7).pow(999)),
        Constant::Integer(0.into()),
        Constant::Wait { time: Duration::MAX, peers },
    ]);
    round_trip(Generic((u128::MAX, i128::MIN, 'é')));

    let error = reread::<Generic<IpAddr>>(Generic(Duration::ZERO)).unwrap_err().to_string();
    assert!(error.starts_with("in the field `0` of `Generic`: it is not a serialized"), "{error}");
}

#[test]
fn a_serde_field_is_written_only_if_it_comes_back() {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Nest {
        End(Option<Option<u8>>),
        Newtype(Box<Nest>),
        List(Vec<Nest>),
        Optional(Option<Box<Nest>>),
        Tuple(Box<Nest>, u8),
        Struct { inner: Box<Nest> },
        Map(BTreeMap<u8, Nest>),
    }
    #[derive(Ir, Debug, PartialEq)]
    struct Field(#[irmod(serde)] Nest);

    let wrappers: [fn(Nest) -> Nest; 6] = [
        |it| Nest::Newtype(it.into()),
        |it| Nest::List(vec![it]),
        |it| Nest::Optional(Some(it.into())),
        |it| Nest::Tuple(it.into(), 0),
        |it| Nest::Struct { inner: it.into() },
        |it| Nest::Map([(0, it)].into()),
    ];
    let write = |nest: &Nest| to_bytes(&Holder { value: Field(nest.clone()) });
    for wrap in wrappers {
        let error = write(&wrap(Nest::End(Some(None)))).unwrap_err().to_string();
        assert!(error.ends_with("it holds `Some(None)`, which would load as `None`"), "{error}");

        let mut nest = Nest::End(Some(Some(1)));
        let mut levels = 0;
        while let Ok(file) = write(&nest) {
            assert_eq!(from_bytes::<Holder<Field>>(&file).unwrap().value.0, nest);
            (nest, levels) = (wrap(nest), levels + 1);
        }
        assert!(levels > 60);
        assert!(write(&nest).unwrap_err().to_string().ends_with("more than 127 levels"));
    }
}

#[test]
fn a_serde_impl_that_fails_is_an_error() {
    #[derive(Ir)]
    struct Stamp(#[irmod(serde)] std::time::SystemTime);

    let value = Stamp(std::time::UNIX_EPOCH - Duration::from_secs(1));
    let error = to_bytes(&Holder { value }).unwrap_err().to_string();
    assert!(error.starts_with("cannot serialize a `std::time::SystemTime`"), "{error}");
}

#[test]
fn a_location_is_that_of_its_own_instruction() {
    #[derive(Ir, Clone, Debug, PartialEq)]
    enum Tree {
        Leaf(#[irmod(location)] Location),
        Branch {
            children: Vec<Tree>,
            #[irmod(location)]
            at: Option<Location>,
        },
    }

    let edges = [0, 1, u32::MAX];
    let all = edges.map(|line| edges.map(|column| Location { line, column }));
    let leaves = Vec::from_iter(all.as_flattened().iter().copied().map(Tree::Leaf));
    let unplaced = Tree::Branch { children: leaves.clone(), at: None };
    everywhere(&leaves);
    everywhere(&[Tree::Branch { children: vec![unplaced], at: Some(all[1][2]) }]);
    everywhere(all.as_flattened());
}

#[test]
fn a_list_of_locations_takes_three_bytes_for_each() {
    let value = Vec::from_iter((0..10_000).map(|line| Location { line, column: line % 100 }));
    assert!(file_of(&Holder { value }).len() < 30_300);
}

#[test]
fn a_range_is_its_two_ends() {
    everywhere(&[0..0, 3..9, Range { start: u32::MAX, end: 1 }]);
    everywhere(&[i64::MIN..-1, -1..i64::MAX]);
    everywhere(&["a".to_owned().."z".to_owned()]);
    assert_eq!(reread::<Vec<(u64, u64)>>(vec![3_u8..9, 4..5]).unwrap(), [(3, 9), (4, 5)]);
}

#[test]
fn a_non_zero_integer_widens_and_is_never_zero() {
    everywhere(&[NonZeroU64::MIN, NonZeroU64::MAX]);
    everywhere(&[NonZeroI8::MIN, NonZeroI8::MAX]);
    assert_eq!(reread::<NonZeroU64>(NonZeroU32::MAX).unwrap().get(), u64::from(u32::MAX));
    assert!(refusal::<NonZeroU32>(1_u32).contains("is now `NonZero(u32)`"));

    #[derive(Ir)]
    struct NonZero(u32);
    assert!(refusal::<NonZeroU32>(NonZero(0)).contains("0 does not fit"));
    assert!(refusal::<Vec<NonZeroU32>>(vec![NonZero(1), NonZero(0)]).contains("0 does not fit"));
}
