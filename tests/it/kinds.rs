//! Sized numbers and lists in a schema: their ranges, their widening, and schemas that have their names.

use irmod::compat::table::{Decisions, check, release};
use irmod::{Builder, ErrorKind, Loader, Migrator, Module, Schema, Strictness, text, validate};

use crate::support::repository;

fn parse(toml: &str) -> Schema {
    Schema::parse(&format!("dialect = 'vm'\n{toml}")).unwrap()
}

fn with_kind(kind: &str) -> Schema {
    parse(&format!("[ops]\nput = {{ operands = ['n: {kind}'] }}"))
}

fn released(schema: &Schema, name: &str) -> Schema {
    Schema::parse(&release(schema, name, &Decisions::default()).unwrap()).unwrap()
}

/// The schema with the first `from` in its working table changed to `to`.
fn edited(schema: &Schema, from: &str, to: &str) -> Schema {
    Schema::parse(&schema.text().replacen(from, to, 1)).unwrap()
}

/// Release 1 with one kind, and a working table with another.
fn changed(old: &str, new: &str) -> Schema {
    edited(&released(&with_kind(old), "1"), &format!("n: {old}'"), &format!("n: {new}'"))
}

fn module(schema: &Schema, lines: &str) -> Module {
    text::parse(format!(".dialect vm\n{lines}"), schema).unwrap()
}

fn problem(schema: &Schema, lines: &str) -> Option<String> {
    let error = validate(&module(schema, lines), schema.latest()).err()?;
    Some(error.message().split_once("(`put`) ").unwrap().1.to_owned())
}

#[test]
fn each_kind_has_its_range_and_its_spelling() {
    let cases: [(&str, &[&str], &str, &str); 12] = [
        ("u8", &["0", "255"], "256", "the number 256"),
        ("u16", &["65535"], "65536", "the number 65536"),
        ("u32", &["4294967295"], "4294967296", "the number 4294967296"),
        ("u64", &["18446744073709551615"], "\"\"", "a string"),
        ("i8", &["-128", "127"], "-129", "the number -129"),
        ("i32", &["-2147483648"], "2147483648", "the number 2147483648"),
        ("f32", &["-1.5f32", "0x7fc00001"], "0x100000000", "the number 4294967296"),
        ("label", &["%0"], "3", "the number 3"),
        ("[i8]", &["()", "(-128, 127)"], "(0, -129)", "a list with the number -129"),
        ("[f32]", &["(0.5f32, -0.0f32)"], "x\"09\"", "bytes that are not a list"),
        ("[u64]", &["(0, 18446744073709551615)"], "null", "null"),
        ("option<Reg(u8)>", &["null", "255"], "256", "the number 256"),
    ];
    for (kind, valid, invalid, found) in cases {
        let schema = released(&with_kind(kind), "1");
        for operand in valid {
            let line = format!("%0 = put {operand}");
            assert_eq!(problem(&schema, &line), None, "{kind}");
            let printer = text::Printer::new(&module(&schema, &line), schema.latest()).unwrap();
            assert!(printer.to_text().unwrap().contains(&format!("put {operand}\n")), "{line}");
        }
        let expected = format!("has {found} as `n: {kind}`");
        assert_eq!(problem(&schema, &format!("put {invalid}")), Some(expected));
    }
    for (kind, operand) in [("u8", "-1"), ("i16", "1.0"), ("f32", "1.0"), ("[f64]", "(1)")] {
        let error = text::parse(format!(".dialect vm\nput {operand}"), &with_kind(kind));
        assert!(error.unwrap_err().message().starts_with("this operand takes"), "{kind}");
    }
}

#[test]
fn a_misspelled_kind_is_not_released() {
    let deep = "[".repeat(100) + "u8" + &"]".repeat(100);
    for kind in ["u31", "[unit]", "[u8", "[u8)", "[]", "[u8][u8]", "option<u33>", &deep] {
        let error = release(&with_kind(kind), "1", &Decisions::default()).unwrap_err();
        assert!(error.message().contains("is of an unknown kind"), "{kind}: {error}");
    }
}

#[test]
fn only_a_change_that_keeps_every_value_keeps_the_revision() {
    let kept = "u8>u32 u32>i64 i8>int u32>uint uint>u64 float>f64 ref>label u64>u128 u32>i128 \
        [u8]>[i16] option<u8>>option<u16> Reg(u8)>Reg(u32) [Reg(i8)]>[Reg(i16)] P<u8;i8>>P<u8;i16>";
    let broken = "u32>u8 i8>u64 u8>i8 u64>i64 u64>i128 f32>f64 u8>f32 bool>u8 u8>[u8] bytes>[u8] \
        [u16]>[u8] [u64]>[u128] Reg(u8)>Slot(u32) P<u8;i8>>P<u16;u8> P<u8>>P<u8;u8>";
    for (changes, revision) in [(kept, 0), (broken, 1)] {
        for change in changes.split(' ') {
            let middle = change.find(">>").map_or_else(|| change.find('>').unwrap(), |at| at + 1);
            let schema = changed(&change[..middle], &change[middle + 1..]);
            assert_eq!(schema.latest().ops()[0].revision(), revision, "{change}");
            assert_eq!(check(&schema, &Decisions::default()).passes(), revision == 0, "{change}");
        }
    }
}

#[test]
fn an_older_reader_does_not_recognize_a_wider_value() {
    for (old, new, fits, too_wide) in [
        ("u8", "u32", "255", "256"),
        ("u32", "int", "7", "-1"),
        ("i8", "i16", "-128", "-129"),
        ("[u8]", "[u16]", "(1, 255)", "(255, 256)"),
        ("option<u8>", "option<u16>", "null", "256"),
        ("i64", "i128", "-1", "\"0123456789abcdef\""),
    ] {
        let older = released(&with_kind(old), "1");
        let newer = released(&changed(old, new), "2");
        let written = module(&newer, &format!("put {fits}\nput {too_wide}"));
        for schema in [&older, &newer] {
            let loader = Loader::new(schema, "1").unwrap();
            let view = loader.load(&written).unwrap();
            let known = view.instructions().unwrap().map(|inst| inst.op().known().is_some());
            assert_eq!(Vec::from_iter(known), [true, false], "{old}");
            let error = loader.strictness(Strictness::Whole).load(&written).unwrap_err();
            assert!(error.message().contains(&format!("does not fit `n: {old}`")), "{error}");
        }

        let migrator = Migrator::new(&newer);
        assert!(migrator.migrate(&written, "1").unwrap_err().message().contains("it needs vm@2"));
        let small = migrator.migrate(&module(&newer, &format!("put {fits}")), "1").unwrap();
        let strict = Loader::new(&newer, "2").unwrap().strictness(Strictness::Strict);
        assert_eq!(strict.load(&small).unwrap().unrecognized().count(), 0);
    }
}

#[test]
fn an_unreleased_module_outlasts_a_widening_and_no_other_change() {
    let schema = with_kind("u8");
    let mut builder = Builder::new(schema.latest());
    builder.push(None, &schema.latest().ops()[0]).operand(200);
    let written = builder.finish().unwrap();
    for (kind, is_known) in [("u32", true), ("i8", false), ("f32", false)] {
        let later = with_kind(kind);
        let view = Loader::new(&later, "latest").unwrap().load(&written).unwrap();
        assert_eq!(view.unrecognized().count() == 0, is_known, "{kind}");
    }
}

fn with_default(kind: &str, value: &str) -> irmod::Result<Schema> {
    Schema::parse(&format!(
        "dialect = 'vm'
        ops.put.operands = ['n: u16', 'new: {kind}']
        migrate_from.1.put.defaults.new = {value}
        [[release]]
        name = '1'
        ops.put.operands = ['n: u8']"
    ))
}

#[test]
fn a_step_may_widen_an_operand_and_give_another_its_default() {
    for (kind, value, spelled) in [
        ("u8", "255", "255"),
        ("i16", "-3", "-3"),
        ("f32", "0.1", "0.1f32"),
        ("char", "'a'", "97"),
        ("[i8]", "[1, -2]", "(1, -2)"),
        ("[f32]", "[]", "()"),
    ] {
        let schema = released(&with_default(kind, value).unwrap(), "2");
        let migrator = Migrator::new(&schema);
        let digest = |module: Module| module.digest().unwrap();
        let old = module(&schema, ".release 1\nput 7");
        let new = module(&schema, &format!("put 7, {spelled}"));
        assert_eq!(digest(migrator.migrate(&old, "2").unwrap()), digest(new.clone()), "{kind}");
        assert_eq!(digest(migrator.migrate(&new, "1").unwrap()), digest(old), "{kind}");
        let wide = module(&schema, &format!("put 256, {spelled}"));
        assert_eq!(migrator.migrate(&wide, "1").unwrap_err().kind(), ErrorKind::Incompatible);
    }
    for (kind, value) in [("u8", "256"), ("i8", "-129"), ("f32", "1e39"), ("[u8]", "[1, 256]")] {
        let error = with_default(kind, value).unwrap_err();
        assert!(error.message().contains("does not fit"), "{kind}: {error}");
    }
}

#[test]
fn an_enum_op_or_class_keeps_its_name() {
    let put = "ops.put.operands = ['n: u8']";
    for (definition, valid, invalid) in [
        ("enums.u8 = { Big = 300 }", "put u8.Big", "put 1"),
        ("ops.u8 = {}", "%a = u8\nput %a", "put 1"),
        ("ops.byte.class = 'u8.small'", "%a = byte\nput %a", "%a = put %a"),
    ] {
        let schema = parse(&format!("{put}\n{definition}"));
        for schema in [released(&schema, "1"), schema] {
            assert!(!schema.text().contains("kinds"));
            assert_eq!(problem(&schema, valid), None, "{definition}");
            assert!(problem(&schema, invalid).is_some(), "{definition}");
        }
    }
}

#[test]
fn a_later_op_does_not_change_what_a_released_kind_means() {
    let schema = edited(&released(&with_kind("u8"), "1"), "[ops]", "[ops]\nu8 = {}");
    assert_eq!(problem(&schema, "put 1"), None);
    assert!(problem(&schema, "%a = u8\nput %a").is_some());
}

#[test]
fn a_release_lists_the_kinds_that_it_adopts_under_its_frozen_digest() {
    let schema = released(&changed("u8", "u32"), "2");
    let lists = schema.text().lines().filter(|line| line.starts_with("kinds"));
    assert_eq!(Vec::from_iter(lists), [r#"kinds = ["u8"]"#, r#"kinds = ["u32"]"#]);
    assert!(check(&schema, &Decisions::default()).passes());
    let report = check(&edited(&schema, "kinds = [\"u8\"]", ""), &Decisions::default());
    assert!(report.to_string().contains("release 1 has changed"), "{report}");
}

#[test]
fn a_kind_that_was_released_as_unknown_stays_the_schemas_own() {
    // As irmod 0.1.0 released it, with the finding waived.
    let schema = parse(
        "[ops]\nput = { operands = ['n: u8'] }
        [[release]]\nname = '1'\nfrozen = '250fb52a7a6d6c61'\nops.put = { operands = ['n: u8'] }",
    );
    let report = check(&schema, &Decisions::default());
    assert!(report.findings.is_empty(), "{report}");
    assert_eq!(problem(&schema, "%a = put %a\nput 300\nput -1.5"), None);
    assert_eq!(edited(&schema, "n: u8", "n: u32").latest().ops()[0].revision(), 1);

    let dxil = Schema::read(repository("schemas/dxil.toml")).unwrap();
    assert!(dxil.history().kinds.is_empty());
}
