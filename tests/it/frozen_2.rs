//! Files of format version 2, which every later irmod must open whole.
//!
//! Never rewrite these files or their hash. `store/frozen_2.rs` has the store, the remote and the bundles.

use std::collections::BTreeMap;
use std::time::Duration;

use irmod::compat::table::{Decisions, check};
use irmod::{Ir, Label, Lazy, Location, Module, Registry, Schema, Unknown};

use crate::frozen;
use crate::support::{fixture, fixture_bytes, fixture_module};

const FILES_HASH: &str = "1447b8081b547524";

/// What `derived-*.irm` hold, and `schema-2.toml` describes: every kind of field.
#[derive(Ir, Clone, Debug, PartialEq)]
#[irmod(dialect = "frozen")]
struct Code {
    name: String,
    #[irmod(labelled)]
    ops: Vec<Op>,
    lines: Vec<Location>,
    exports: BTreeMap<String, Label>,
}

#[derive(Ir, Clone, Debug, PartialEq)]
enum Op {
    Return,
    Switch(Vec<Label>, Option<Label>),
    Numbers {
        small: i8,
        wide: u128,
        single: f32,
        double: f64,
        letter: char,
        flags: [bool; 2],
    },
    Nested(Option<Box<Op>>, #[irmod(location)] Location),
    Data(Vec<u8>, Vec<i32>, Vec<Vec<String>>),
    Wait(#[irmod(serde)] Duration),
    Closure(Lazy<Code>),
    #[irmod(unknown)]
    Unknown(Unknown),
}

fn code() -> Code {
    let at = Location { line: 300, column: 2 };
    let ops = vec![
        Op::Switch(vec![Label(0), Label(5)], Some(Label(3))),
        Op::Numbers {
            small: -1,
            wide: u128::MAX,
            single: 0.5,
            double: -0.25,
            letter: 'é',
            flags: [true, false],
        },
        Op::Nested(Some(Op::Return.into()), at),
        Op::Data(vec![0, 255], vec![-1, 1000], vec![vec![], vec!["a".into()]]),
        Op::Wait(Duration::from_millis(1500)),
        Op::Return,
    ];
    let inner = Code {
        name: "f".into(),
        ops,
        lines: vec![at; 6],
        exports: [("main".into(), Label(0))].into(),
    };
    let mut outer = inner.clone();
    outer.ops.push(Op::Closure(inner.into()));
    outer
}

fn open(name: &str) -> Module {
    Module::open(fixture(&format!("frozen/irm-2/{name}.irm"))).unwrap()
}

#[test]
fn the_files_are_as_they_were_frozen() {
    let mut hash = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(fixture("frozen")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let first_name = path.strip_prefix(fixture("frozen")).unwrap().iter().next();
        if path.is_file() && first_name.unwrap().to_string_lossy().contains("-2") {
            hash.update(&std::fs::read(path).unwrap());
        }
    }
    assert_eq!(&hash.finalize().to_hex()[..16], FILES_HASH);
}

#[test]
fn each_form_holds_what_version_1_does() {
    let registry = Registry::new();
    for name in ["spirv", "slang", "dxil", "everything"] {
        let first = fixture_module(&frozen::path(&format!("{name}-plain")));
        for form in ["plain", "compressed"] {
            let module = open(&format!("{name}-{form}"));
            registry.verify(&module).unwrap();
            assert_eq!(module.digest().unwrap(), first.digest().unwrap(), "{name}-{form}");
            assert!(registry.to_native(&module).ok() == registry.to_native(&first).ok());
        }
    }
}

#[test]
fn a_derived_value_comes_back_from_each_form() {
    for path in ["irm-2/derived-plain.irm", "irm-2/derived-compressed.irm"] {
        let bytes = fixture_bytes(&format!("frozen/{path}"));
        assert_eq!(irmod::from_bytes::<Code>(&bytes).unwrap(), code());
    }
    let digest = open("derived-plain").digest().unwrap();
    assert_eq!(format!("{digest:.16}"), "d970c03de202fc01");
}

#[test]
fn a_dump_of_either_version_gives_the_module_that_it_was_made_of() {
    for (dump, module) in [("text-1", "spirv-plain"), ("text-2", "derived-plain")] {
        let parsed = fixture_module(&format!("frozen/{dump}.irt"));
        assert_eq!(parsed.digest().unwrap(), open(module).digest().unwrap(), "{dump}");
    }
}

#[test]
fn the_schema_keeps_its_seal_and_knows_the_derived_module() {
    let schema = Schema::read(fixture("frozen/schema-2.toml")).unwrap();
    let report = check(&schema, &Decisions::default());
    assert!(report.findings.is_empty(), "{report}");
    let summary = Registry::new().summarize(&open("derived-plain"), Some(schema.latest())).unwrap();
    assert_eq!(summary.unrecognized, 0);
}
