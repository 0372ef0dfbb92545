//! For each kind of change, the check against what really happens to an old value.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU8, NonZeroU32};
use std::ops::Range;

use irmod::compat::table::{Decisions, check};
use irmod::{Label, Location, Migrator, from_module, to_bytes, to_module};

use super::Project;

/// Each case has the old types, a value of `Old` that tries their limits, the new types and the
/// outcome. The root is `struct Root(T)`, where `T` is what `Held` stands for.
macro_rules! cases {
    ($($name:ident: { $($old:item)* } $value:expr, { $($new:item)* } => $outcome:expr;)*) => {$(
        #[test]
        #[allow(dead_code, unused_imports, reason = "the types are there to be stored")]
        fn $name() {
            mod old {
                use super::*;
                types!($($old)*);
                pub fn value() -> Root {
                    Root { held: $value }
                }
            }
            mod new {
                use super::*;
                types!($($new)*);
            }
            judge::<old::Root, new::Root>(&old::value(), $outcome);
        }
    )*};
}

macro_rules! types {
    ($($item:item)*) => {
        #[derive(irmod::Ir, Debug)]
        #[irmod(dialect = "vm")]
        pub struct Root {
            held: Held,
        }
        $(#[derive(irmod::Ir, Debug)] $item)*
    };
}

enum Outcome {
    /// The types read it, and so do the steps in the file.
    Migrates,
    /// Only the types read it.
    Loads,
    /// The message has these words.
    Breaks(&'static str),
}
use Outcome::{Breaks, Loads, Migrates};

fn judge<Old, New>(value: &Old, outcome: Outcome)
where
    Old: irmod::ir::Root,
    New: for<'a> irmod::ir::FromModule<'a> + std::fmt::Debug,
{
    let module = to_module(value).unwrap();
    let loaded = from_module::<New>(&module).ok();
    let loaded = loaded.filter(|value| !format!("{value:?}").contains("Unknown"));

    let project = Project::of::<Old>();
    let verdict = project.update::<New>();
    let schema = project.schema();
    let report = check(&schema, &Decisions::default());
    assert_eq!(verdict.is_ok(), loaded.is_some(), "{verdict:?}\n{}", project.text());
    assert_eq!(report.passes(), loaded.is_some(), "{report}\n{}", project.text());
    irmod::validate(&module, schema.table("1").unwrap()).unwrap();
    crate::support::load_strict(&module, &schema, "1").unwrap();

    let migrated = Migrator::new(&schema).migrate(&module, "latest");
    match outcome {
        Migrates => {
            let bytes = migrated.unwrap().to_bytes(irmod::Encoding::Plain).unwrap();
            assert!(bytes == to_bytes(&loaded.unwrap()).unwrap());
        }
        Loads => assert!(migrated.unwrap_err().message().contains("needs the Rust hook")),
        Breaks(words) => {
            let message = verdict.unwrap_err().to_string();
            return assert!(message.contains(words), "{message}");
        }
    }
    project.release::<New>("2");
}

const HERE: Location = Location { line: 3, column: 4 };

cases! {
    a_variant_is_added:
        { enum Held { A } } Held::A, { enum Held { B(String), A } } => Migrates;
    a_variant_is_removed:
        { enum Held { A, B } } Held::B,
        { enum Held { A, #[irmod(unknown)] Unknown(irmod::Unknown) } } => Breaks("from = OldShape");
    a_variant_is_renamed:
        { enum Held { A(u8) } } Held::A(1), { enum Held { #[irmod(was = "A")] B(u8) } } => Migrates;
    two_variants_are_merged:
        { enum Held { A(u8), B(u8) } } Held::A(1),
        { enum Held { #[irmod(was = "A")] B(u8) } } => Migrates;
    fields_with_children_are_reordered:
        { struct Held { a: Vec<String>, b: (u8, String) } }
        Held { a: vec!["a".into()], b: (1, "b".into()) },
        { struct Held { b: (u8, String), a: Vec<String> } } => Migrates;
    a_field_is_renamed:
        { struct Held { a: u8 } } Held { a: 1 },
        { struct Held { #[irmod(was = "a")] b: u8 } } => Migrates;
    a_field_is_renamed_silently:
        { struct Held { a: u8 } } Held { a: 1 }, { struct Held { b: u8 } } => Breaks("irmod(was");
    a_field_is_added:
        { struct Held { a: u8 } } Held { a: 1 },
        { struct Held { a: u8, b: u8 } } => Breaks("irmod(default)");
    a_field_is_added_with_a_default:
        { struct Held { a: u8 } } Held { a: 1 },
        { struct Held { a: u8, #[irmod(default)] b: [u8; 2] } } => Loads;
    a_field_with_children_is_skipped:
        { struct Held { a: Vec<Gone>, b: Vec<String> } enum Gone { A } }
        Held { a: vec![Gone::A], b: vec!["b".into()] },
        { struct Held { #[irmod(skip)] a: (), b: Vec<String> } } => Migrates;
    integers_widen:
        { struct Held(u32, Option<i8>, Vec<u16>, Id); struct Id(u8); }
        Held(u32::MAX, Some(-1), vec![u16::MAX], Id(255)),
        { struct Held(i64, Option<i128>, Vec<u64>, Id); struct Id(u16); } => Migrates;
    the_widest_literal_gets_a_sign:
        { struct Held { a: u64 } } Held { a: u64::MAX }, { struct Held { a: i128 } } => Loads;
    bytes_widen:
        { struct Held(Vec<u8>); } Held(vec![255]), { struct Held(Vec<u16>); } => Loads;
    an_integer_narrows:
        { struct Held { a: u32 } } Held { a: u32::MAX }, { struct Held { a: i32 } } => Breaks("too wide");
    an_integer_loses_its_sign:
        { struct Held(Vec<Option<i8>>); } Held(vec![Some(-1)]),
        { struct Held(Vec<Option<u64>>); } => Breaks("too wide");
    a_newtype_narrows:
        { struct Held(u16); } Held(256), { struct Held(u8); } => Breaks("too wide");
    an_integer_may_no_longer_be_zero:
        { struct Held { a: u32 } } Held { a: 0 }, { struct Held { a: NonZeroU32 } } => Breaks("NonZero");
    a_non_zero_integer_widens:
        { struct Held { a: NonZeroU8 } } Held { a: NonZeroU8::MAX },
        { struct Held { a: NonZeroU32 } } => Migrates;
    pairs_become_ranges:
        { struct Held { a: (u8, u8), b: Vec<(u8, u8)> } } Held { a: (1, 2), b: vec![(3, 4)] },
        { struct Held { a: Range<u8>, b: Vec<Range<u8>> } } => Migrates;
    a_range_narrows:
        { struct Held { a: Range<u32> } } Held { a: 0..256 },
        { struct Held { a: Range<u8> } } => Breaks("too wide");
    a_kind_changes:
        { struct Held { a: u8 } } Held { a: 1 }, { struct Held { a: String } } => Breaks("irmod(from");
    types_are_renamed:
        { struct Held(Vec<A>, Id); enum A { X } struct Id(u8); } Held(vec![A::X], Id(1)),
        {
            struct Held(Vec<B>, Index);
            #[irmod(was = "A")] enum B { X }
            #[irmod(was = "Id")] struct Index(u8);
        } => Migrates;
    a_type_is_renamed_silently:
        { struct Held(A); enum A { X } } Held(A::X),
        { struct Held(B); enum B { X } } => Breaks("irmod(was");
    a_recursive_type_changes_inside:
        { struct Held(Vec<Held>, Option<Leaf>); enum Leaf { A(u16) } }
        Held(vec![Held(vec![], Some(Leaf::A(256)))], None),
        { struct Held(Vec<Held>, Option<Leaf>); enum Leaf { A(u8) } } => Breaks("`Leaf.A`");
    an_argument_widens:
        { struct Held(Pair<u8>); struct Pair<T>(T, String); } Held(Pair(1, "".into())),
        { struct Held(Pair<u16>); struct Pair<T>(T, String); } => Migrates;
    one_of_two_tuples_narrows:
        { struct Held((u16, bool), (u16, bool)); } Held((1, true), (256, true)),
        { struct Held((u16, bool), (u8, bool)); } => Breaks("too wide");
    columns_are_renamed:
        { struct Held(Vec<P>); struct P { x: u16, y: f32 } } Held(vec![P { x: 1, y: 2.0 }]),
        { struct Held(Vec<P>); struct P { y: f32, #[irmod(was = "x")] z: u32 } } => Migrates;
    columns_gain_a_string:
        { struct Held(Vec<P>); struct P { x: u16 } } Held(vec![P { x: 1 }]),
        { struct Held(Vec<P>); struct P { x: u16, #[irmod(default)] name: String } } => Loads;
    columns_lose_every_field:
        { struct Held(Vec<P>); struct P { x: u16 } } Held(vec![P { x: 1 }]),
        { struct Held(Vec<P>); struct P { #[irmod(skip)] x: u16 } } => Breaks("`P[]`");
    an_array_becomes_a_list:
        { struct Held([u8; 2]); } Held([1, 2]), { struct Held(Vec<u8>); } => Migrates;
    an_array_grows:
        { struct Held(Vec<[u8; 2]>); } Held(vec![[1, 2]]),
        { struct Held(Vec<[u8; 3]>); } => Breaks("length 3");
    an_array_in_a_tuple_takes_the_length_of_another:
        { struct Held(([u8; 1], u8), ([u8; 2], u8)); } Held(([1], 0), ([1, 2], 0)),
        { struct Held(([u8; 2], u8), ([u8; 2], u8)); } => Breaks("length 2");
    a_list_becomes_a_set:
        { struct Held(Vec<u8>); } Held(vec![1, 1]), { struct Held(BTreeSet<u8>); } => Breaks("distinct");
    a_map_becomes_a_list:
        { struct Held(BTreeMap<u8, String>); } Held([(1, "a".into())].into()),
        { struct Held(Vec<(u8, String)>); } => Migrates;
    a_location_becomes_needed:
        { struct Held { #[irmod(location)] at: Option<Location> } } Held { at: None },
        { struct Held { #[irmod(location)] at: Location } } => Breaks("Option<Location>");
    a_location_becomes_optional:
        { struct Held { #[irmod(location)] at: Location } } Held { at: HERE },
        { struct Held { #[irmod(location)] at: Option<Location> } } => Migrates;
    a_list_is_no_longer_labelled:
        { struct Held { #[irmod(labelled)] code: Vec<I> } enum I { Jump(Label) } }
        Held { code: vec![I::Jump(Label(0))] },
        { struct Held { code: Vec<I> } enum I { Jump(Label) } } => Breaks("labelled");
    a_labelled_list_is_renamed:
        { struct Held { #[irmod(labelled)] code: Vec<I> } enum I { Jump(Label) } }
        Held { code: vec![I::Jump(Label(1)), I::Jump(Label(2))] },
        { struct Held { #[irmod(labelled, was = "code")] body: Vec<I> } enum I { Jump(Label) } }
        => Migrates;
}
