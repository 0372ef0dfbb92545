//! The other grammars of SPIRV-Headers: those of old versions, and of extended instruction sets.

use std::process::Command;

use irmod::Registry;
use irmod::compat::Severity;
use irmod::dialects::upstream::Input;

use super::{Project, compare, compare_releases, compare_texts, errors, found};
use crate::support::repository;

const CORE: &str = r#"{"instructions": [{"opname": "OpNop", "opcode": 0}]}"#;

fn write_checkout(project: &Project, root: &str, sets: &[(&str, &str)]) {
    let folder = format!("{root}/include/spirv/unified1");
    project.write(&format!("{folder}/spirv.core.grammar.json"), CORE);
    for (name, instructions) in sets {
        let grammar = format!(r#"{{"instructions": [{instructions}]}}"#);
        project.write(&format!("{folder}/extinst.{name}.grammar.json"), &grammar);
    }
}

fn checkout(sets: &[(&str, &str)]) -> Input {
    let project = Project::with(&[]);
    write_checkout(&project, "headers", sets);
    project.open("headers").unwrap()
}

const WOBBLE: &str = r#"{"opname": "Wobble", "opcode": 1}"#;
const MOVED: &str = r#"{"opname": "Wobble", "opcode": 2}"#;

#[test]
fn a_checkout_is_compared_with_its_extended_instruction_sets() {
    let old = checkout(&[("demo", WOBBLE)]);
    let judge = |sets: &[(&str, &str)]| errors(&compare(&old, &checkout(sets)));
    let takes_more = r#"{"opname": "Wobble", "opcode": 1, "operands": [{"kind": "IdRef"}]}"#;
    let grown = format!(r#"{WOBBLE}, {{"opname": "Wiggle", "opcode": 2}}"#);
    assert_eq!(judge(&[("demo", &grown), ("other", MOVED)]), [""; 0]);
    assert_eq!(judge(&[("demo", MOVED)]), ["renumbered Wobble"]);
    assert_eq!(judge(&[("demo", takes_more)]), ["operands-changed Wobble"]);
    assert_eq!(judge(&[("demo", &grown.replace('2', "1"))]), ["duplicate-id Wobble"]);
    assert_eq!(judge(&[]), ["removed demo"]);
}

#[test]
fn a_built_in_release_has_the_sets_of_its_sdk() {
    let release = Input::open("spirv@latest", &Registry::new()).unwrap();
    let moved = checkout(&[("glsl.std.450", r#"{"opname": "Round", "opcode": 99}"#)]);
    assert!(errors(&compare(&release, &moved)).contains(&"renumbered Round".to_owned()));
    assert!(compare(&release, &checkout(&[])).skipped[0].contains("extended instruction sets"));

    let report = compare_releases("spirv@1.4.313.0", "spirv@1.4.321.0");
    assert!(found(&report, Severity::Info).contains(&"added tosa.001000.1".to_owned()));

    // Every file is compiled in.
    let added = found(&compare(&checkout(&[]), &release), Severity::Info);
    for file in std::fs::read_dir(repository("schemas/spirv-sets")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        assert!(added.contains(&format!("added {name}")), "{name}");
    }
}

#[test]
#[ignore = "needs git"]
fn the_sets_of_a_git_revision_are_compared() {
    let project = Project::with(&[]);
    write_checkout(&project, ".", &[("demo", WOBBLE)]);
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm one"] {
        let mut git = Command::new("git");
        assert!(
            git.args(arguments.split(' '))
                .current_dir(project.path("."))
                .status()
                .unwrap()
                .success()
        );
    }
    write_checkout(&project, ".", &[("demo", MOVED)]);
    for old in ["HEAD:", "HEAD:include", "HEAD:./include/spirv/unified1"] {
        assert!(project.output(&format!("diff {old} .")).contains("error[renumbered]"), "{old}");
    }
    let inside = crate::support::irmod(["diff", "HEAD:./unified1", "."]);
    inside.current_dir(project.path("include/spirv")).assert().code(1);
}

#[test]
fn a_grammar_from_before_the_version_key_gives_no_versions() {
    let grammar = |minor, version: &str| {
        let op = format!(r#"{{"opname": "OpSizeOf", "opcode": 321{version}}}"#);
        format!(r#"{{"major_version": 1, "minor_version": {minor}, "instructions": [{op}]}}"#)
    };
    let new = grammar(6, r#", "version": "1.1""#);
    let report = compare_texts(&grammar(2, ""), &new);
    assert!(
        report.findings.is_empty() && report.skipped[0].contains("SPIR-V versions"),
        "{report}"
    );
    // Since 1.3, no key means 1.0.
    assert_eq!(errors(&compare_texts(&grammar(3, ""), &new)), ["availability-changed OpSizeOf"]);
}
