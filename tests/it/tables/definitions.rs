//! Changes that keep every op's name and ID, and still break modules.

use irmod::Registry;
use irmod::compat::table::{Decisions, diff};
use irmod::compat::{Report, Severity};
use irmod::dialects::spirv;
use irmod::dialects::upstream::Input;

use super::{compare, compare_releases, compare_texts, errors, found, table_of};

const GRAMMAR: &str = r#"{ "instructions": [
  { "opname": "OpAdd", "opcode": 1, "aliases": ["OpPlus"] },
  { "opname": "OpCast", "opcode": 2, "capabilities": ["Wide", "Shader"] },
  { "opname": "OpTrace", "opcode": 3, "version": "1.4", "extensions": ["a", "b"] }
], "operand_kinds": [
  { "category": "Composite", "kind": "PairIdRefIdRef", "bases": ["IdRef", "IdRef"] },
  { "category": "BitEnum", "kind": "Loop", "enumerants": [{ "enumerant": "Unroll", "value": 1 }] },
  { "category": "ValueEnum", "kind": "Capability", "enumerants": [
    { "enumerant": "Shader", "value": 1 },
    { "enumerant": "Wide", "value": 2, "capabilities": ["Shader"] },
    { "enumerant": "Rays", "value": 30, "version": "None", "extensions": ["rays"] },
    { "enumerant": "Draft", "value": 40, "provisional": true }
  ] },
  { "category": "ValueEnum", "kind": "Decoration", "enumerants": [
    { "enumerant": "InitModeINTEL", "value": 6147 }
  ] }
] }"#;

fn edited(from: &str, to: &str) -> Report {
    assert!(GRAMMAR.contains(from), "{from}");
    compare_texts(GRAMMAR, &GRAMMAR.replacen(from, to, 1))
}

#[test]
fn an_edit_to_a_grammar_fails_if_it_takes_something_away() {
    let (rays, unroll) = ("enumerant-changed Capability.Rays", r#""Unroll", "value": 1"#);
    let twice = |rest: &str| format!(r#"{unroll} }}, {{ "enumerant": {rest}"#);
    for (from, to, error) in [
        ("30", "31", rays),
        ("30", r#"31, "provisional": true"#, rays),
        (r#""Rays", "value": 30"#, r#""Other", "value": 31"#, rays),
        ("30", r#"30, "parameters": [{ "kind": "IdRef" }]"#, rays),
        ("6147", "6191", "enumerant-changed Decoration.InitModeINTEL"),
        (unroll, &format!(r#"{unroll}, "version": "1.6""#), "availability-changed Loop.Unroll"),
        (r#"["OpPlus"]"#, r#"["OpPlus"], "capabilities": ["Wide"]"#, "availability-changed OpAdd"),
        (r#"["Wide", "Shader"]"#, r#"["Wide"]"#, "availability-changed OpCast"),
        (r#"["a", "b"]"#, r#"["a"]"#, "availability-changed OpTrace"),
        (r#"["rays"]"#, r#"["beams"]"#, "availability-changed Capability.Rays"),
        (r#"["Shader"]"#, "[]", "availability-changed Capability.Wide"),
        ("BitEnum", "ValueEnum", "operands-changed Loop"),
        (r#""IdRef"]"#, r#""LiteralInteger"]"#, "operands-changed PairIdRefIdRef"),
        (unroll, &twice(r#""Wind", "value": 1"#), "duplicate-id Loop.Wind"),
        (unroll, &twice(r#""Unroll", "value": 0"#), "duplicate-name Loop.Unroll"),
    ] {
        assert_eq!(errors(&edited(from, to)), [error], "{to}");
    }
    for (from, to) in [
        (r#"["Wide", "Shader"]"#, r#"["Shader"]"#),
        (r#"["Wide", "Shader"]"#, "[]"),
        (r#"["a", "b"]"#, r#"["c", "b", "a"]"#),
        (r#""Wide", "value""#, r#""Broad", "aliases": ["Wide"], "value""#),
    ] {
        let report = edited(from, to);
        assert!(report.findings.iter().all(|it| it.severity == Severity::Info), "{report}");
    }
}

#[test]
fn a_grammar_is_held_to_the_operand_kinds_of_a_built_in_release() {
    let released = Input::schema(spirv::schema(), &Registry::new());
    let reports = |grammar: &str| {
        errors(&compare(&released, &table_of(grammar).unwrap()))
            .contains(&"operands-changed PairIdRefIdRef".into())
    };
    assert!(!reports(GRAMMAR) && reports(&GRAMMAR.replace(r#""IdRef"]"#, r#""IdScope"]"#)));
}

#[test]
fn provisional_values_and_recorded_changes_only_warn() {
    for (from, to, name) in
        [("40", "41", "Capability.Draft"), ("6147", "6190", "Decoration.InitModeINTEL")]
    {
        let report = edited(from, to);
        assert!(report.passes());
        assert_eq!(found(&report, Severity::Warning), [format!("enumerant-changed {name}")]);
    }
    let report =
        compare(&Input::schema(spirv::schema(), &Registry::new()), &table_of(GRAMMAR).unwrap());
    let provisional = "enumerant-changed Capability.ShaderEnqueueAMDX".to_owned();
    assert!(found(&report, Severity::Warning).contains(&provisional));

    let [old, new] = [GRAMMAR, &GRAMMAR.replace("30", "31")].map(|it| table_of(it).unwrap());
    for line in [
        "tolerate = ['`Capability.Rays` (value 30) moved to 31']",
        "provisional = ['Capability.Rays']",
    ] {
        let mut decisions = Decisions::parse(line).unwrap();
        assert!(diff(&old, &new, &decisions).unwrap().passes());
        decisions.deny(irmod::compat::find_rule("enumerant-changed").unwrap());
        assert!(!diff(&old, &new, &decisions).unwrap().passes());
    }
}

#[test]
fn no_release_of_spirv_fails_a_later_one_for_its_values_or_their_availability() {
    let names: Vec<_> =
        spirv::schema().releases().map(|it| format!("spirv@{}", it.name())).collect();
    for (at, old) in names.iter().enumerate() {
        for new in &names[at + 1..] {
            let errors = errors(&compare_releases(old, new));
            let is_quiet = |it: &String| !it.starts_with("enumerant") && !it.starts_with("avail");
            assert!(errors.iter().all(is_quiet), "{old} -> {new}: {errors:?}");
        }
    }
}

#[test]
fn a_dxil_op_keeps_its_class() {
    let severity = |dialect: &str, id: u32, class: &str| {
        let [old, new] = ["Unary", class]
            .map(|it| format!("dialect = '{dialect}'\nops.Sin = {{ id = {id}, class = '{it}' }}"));
        compare_texts(&old, &new).findings[0].severity
    };
    assert_eq!(severity("dxil", 13, "Binary"), Severity::Error);
    assert_eq!(severity("dxil", 0x8000_0001, "Binary"), Severity::Warning);
    assert_eq!(severity("dxil", 13, "unary"), Severity::Info);
    assert_eq!(severity("calc", 13, "Binary"), Severity::Info);
}

fn compare_ops(old: &str, new: &str) -> Report {
    let [old, new] = [old, new].map(|ops| format!("dialect = 'calc'\nops = {{ {ops} }}"));
    compare_texts(&old, &new)
}

#[test]
fn dropping_every_id_fails_and_no_bump_is_offered_for_it() {
    let report = compare_ops("x.id = 1, y.id = 2", "x = {}, y = {}");
    assert_eq!(errors(&report), ["missing-id x", "missing-id y"]);
    assert_eq!(report.findings[1].help.as_deref(), Some("give it back its ID, 2"));
    assert_eq!(report.bump.unwrap().to_string(), "version bump needed: fix the errors first");
    assert!(compare_ops("x = {}", "x.id = 1").passes());
}

#[test]
fn an_op_neither_gains_nor_loses_its_result() {
    let [with, without] = ["x.result = 'int'", "x = {}"];
    assert_eq!(errors(&compare_ops(with, without)), ["operands-changed x"]);
    assert_eq!(errors(&compare_ops(without, with)), ["operands-changed x"]);
}

#[test]
fn a_carriage_return_alone_ends_a_line_of_a_schema() {
    let text = "dialect = 'calc'\n# A comment.\nops.x.id = 1\n";
    assert!(compare_texts(text, &text.replace('\n', "\r")).findings.is_empty());
}
