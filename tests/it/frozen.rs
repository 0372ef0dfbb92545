//! Files of format version 1, which every later irmod must open whole.
//!
//! Never rewrite these files or their hashes. A new format gets a new version and new files.

use std::num::NonZeroU32;

use irmod::compat::table::{Decisions, check};
use irmod::schema::OpDef;
use irmod::{Encoding, Module, Registry, Schema, SymbolKind};

use crate::support::forest::{Forest, Value};
use crate::support::{fixture, fixture_bytes};

/// Each file, and the start of its BLAKE3 hash.
const FILES: [(&str, &str); 8] = [
    ("spirv-plain", "2ab33a9f585d3685"),
    ("spirv-compressed", "3ded31290907e76b"),
    ("slang-plain", "bec7760db090301d"),
    ("slang-compressed", "75b1f7e038a86d85"),
    ("dxil-plain", "c04adee081cfa01d"),
    ("dxil-compressed", "c84992d52961aeec"),
    ("everything-plain", "4f3b4428ce48ee17"),
    ("everything-compressed", "4b4617fb610f6d05"),
];

const NATIVES: [(&str, &str); 3] = [
    ("spirv", "spirv/blur.comp.spv"),
    ("slang", "slang/2026.14.1/tiles-debug.slang-module"),
    ("dxil", "dxil/tint.dxil"),
];

fn path(name: &str) -> String {
    format!("frozen/irm-1/{name}.irm")
}

fn open(name: &str) -> Module {
    Module::open(fixture(&path(name))).unwrap()
}

/// Two blocks, two shards, and every kind of field, operand and symbol.
fn everything() -> Forest {
    let mut forest = Forest::functions(42);
    for (index, node) in forest.nodes.iter_mut().enumerate().step_by(13) {
        node.ty = Some(index * index % 2100);
        node.native_id = NonZeroU32::new(index as u32 / 13);
        node.location = (index % 2 == 0).then_some(u32::MAX - index as u32);
        let text = Value::Bytes(format!("name{index}").into());
        node.operands.extend([
            Value::Null,
            Value::Literal(u64::MAX >> (index % 64)),
            text,
            Value::Bytes(vec![0, 255]),
        ]);
    }
    let kinds = [SymbolKind::EntryPoint, SymbolKind::Export, SymbolKind::Import, SymbolKind::Local];
    forest
        .symbols
        .extend((0..250).map(|index| (format!("name{index}").into(), kinds[index % 4], index)));
    forest.symbols.sort();
    forest.attachments.push(("notes".into(), b"kept".to_vec()));
    forest
}

#[test]
fn the_files_are_as_they_were_frozen() {
    for (name, hash) in FILES {
        assert_eq!(&blake3::hash(&fixture_bytes(&path(name))).to_hex()[..16], hash, "{name}");
    }
}

#[test]
fn every_form_opens_whole() {
    let registry = Registry::new();
    for form in ["plain", "compressed"] {
        let module = open(&format!("everything-{form}"));
        registry.verify(&module).unwrap();
        assert_eq!(Forest::of(&module).unwrap(), everything());
        for (dialect, native) in NATIVES {
            let module = open(&format!("{dialect}-{form}"));
            assert!(registry.to_native(&module).unwrap() == fixture_bytes(native));
            let table = registry.default_table(&module).unwrap();
            assert_eq!(registry.summarize(&module, Some(table)).unwrap().unrecognized, 0);
        }
    }
}

#[test]
fn the_plain_bytes_change_only_with_the_format_version() {
    assert_eq!(
        irmod::format::VERSION,
        1,
        "freeze files of the new version, and compare with those"
    );
    let imported =
        NATIVES.map(|(name, native)| (name, Registry::new().open(fixture(native)).unwrap()));
    for (name, module) in imported.into_iter().chain([("everything", everything().build(false))]) {
        let frozen = fixture_bytes(&path(&format!("{name}-plain")));
        assert!(module.to_bytes(Encoding::Plain).unwrap() == frozen, "{name}");
        let decompressed = open(&format!("{name}-compressed")).to_bytes(Encoding::Plain).unwrap();
        assert!(decompressed == frozen, "{name}");
    }
}

#[test]
fn the_first_schema_keeps_its_seals_names_and_revisions() {
    let file = "frozen/schema-1.toml";
    assert_eq!(&blake3::hash(&fixture_bytes(file)).to_hex()[..16], "f4807df628aefc63");
    let schema = Schema::read(fixture(file)).unwrap();
    let report = check(&schema, &Decisions::default());
    assert!(report.findings.is_empty(), "{report}");
    let state = |op: &OpDef| format!("{}/{} ", op.stable_name(), op.revision());
    assert_eq!(schema.latest().release(), "2");
    assert_eq!(
        String::from_iter(schema.latest().ops().iter().map(state)),
        "func/0 plus/0 compare/1 call/0 step/0 store/1 "
    );
}
