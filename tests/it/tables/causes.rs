//! Reports for people say once what moved many ops.

use irmod::compat::table::{Decisions, diff};
use irmod::compat::{Report, Severity};
use proptest::prelude::*;
use serde_json::Value;

use super::{Project, compare_texts, errors, table_of};
use crate::support::seeded;

/// Ops that are numbered by position. One whose name ends in `2` has an operand.
fn table(ops: &str) -> String {
    let line = |(id, name): (usize, &str)| {
        let operands = if name.ends_with('2') { "'x: int'" } else { "" };
        format!("{name} = {{ id = {id}, operands = [{operands}] }}\n")
    };
    let ops = ops.split(' ').enumerate().filter(|(_, name)| *name != "_");
    format!("dialect = 'vm'\n[ops]\n{}", ops.map(line).collect::<String>())
}

fn versioned(version: u32, ops: &str) -> String {
    format!("module_versions = [{version}, {version}]\n{}", table(ops))
}

fn compare(old: &str, new: &str) -> Report {
    compare_texts(&table(old), &table(new))
}

fn told(report: &Report) -> Vec<String> {
    report.condensed().findings.iter().map(|finding| finding.message.clone()).collect()
}

fn numbered(range: std::ops::Range<u32>) -> String {
    range.map(|n| format!("op{n}x")).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_insertion_is_one_finding_for_people_and_one_for_each_op_in_json() {
    let (before, after) = (numbered(0..44), numbered(44..248));
    let project = Project::with(&[
        ("old.toml", &versioned(19, &format!("{before} {after}"))),
        ("new.toml", &versioned(19, &format!("{before} init {after}"))),
    ]);
    for format in ["text", "markdown", "github"] {
        let command = format!("diff old.toml new.toml --format {format}");
        project.run(&command).code(1);
        let printed = project.output(&command);
        assert!(printed.contains("`init` was inserted at 44, and 204 ops moved up by one"));
        assert!(printed.contains("append it, or raise the minimum to 20"), "{printed}");
        assert!(printed.contains("(1 error, 0 warnings, 0 notes)"), "{printed}");
        assert!(printed.lines().count() < 20, "{printed}");
    }
    let json = project.output("diff old.toml new.toml --format json");
    let json: Value = serde_json::from_str(&json).unwrap();
    let moved = json["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "renumbered");
    assert!(moved.map(|it| it["op"].as_str().unwrap()).eq(after.split(' ')));
}

#[test]
fn each_kind_of_move_is_told_with_its_cause() {
    let cases: [(_, &[&str]); 8] = [
        ("a c d e f", &["`b` was removed at 1, and 4 ops moved down by one"]),
        ("a b c d e x f", &["`x` was inserted at 5, and `f` moved up by one"]),
        ("x y a b c d e f", &["`x` and `y` were inserted at 0, and 6 ops moved up by 2"]),
        ("a f b c d e", &["`f` went from 5 to 1, and 4 ops moved up by one"]),
        ("a b c _ _ d e f", &["3 ops moved up by 2, from `d` (3) on"]),
        (
            "a x b c y d e f",
            &[
                "`x` was inserted at 1, and 2 ops moved up by one",
                "`y` was inserted at 4, and 3 ops moved up by 2 in all",
            ],
        ),
        (
            "a x b c d e",
            &["`x` was inserted at 1, and 4 ops moved up by one", "`f` (5) was removed"],
        ),
        (
            "a e c d b f",
            &[
                "`b` moved from ID 1 to 4, and 1 is now `e`",
                "`e` moved from ID 4 to 1, and 4 is now `b`",
            ],
        ),
    ];
    for (new, expected) in cases {
        assert_eq!(told(&compare("a b c d e f", new)), expected, "{new}");
    }
}

#[test]
fn a_wholesale_renumbering_is_a_summary_and_then_the_real_changes() {
    let new = table("h g new f e d c b a fresh").replace("8, operands = [", "8, operands = ['y'");
    let old = table("a b gone c d e f g h lost");
    let project = Project::with(&[("old.toml", &old), ("new.toml", &new)]);
    project.run("diff old.toml new.toml").code(1).stdout_eq(
        "\
error[renumbered]: the table was renumbered, and 8 of the 8 ops that remain moved: `a` from 0 to 8, [..]
  = help: give them their IDs back, or [..]
error[removed]: 2 ops were removed: `gone` and `lost`; [..]
info[added]: 2 ops were added: `new` and `fresh`; [..]
error[operands-changed]: `a` (0) took (), and now takes (y); [..]
...
",
    );
    assert!(!project.output("diff old.toml new.toml --format json").contains("rename"));
}

#[test]
fn many_insertions_are_summed_up_with_their_remedy() {
    let report = compare("a b c d e f", "a v b w c x d y e z f").to_string();
    assert!(
        report.contains("ops were inserted or removed in 5 places, and 5 of the 6"),
        "{report}"
    );
    assert!(report.contains("5 ops were added: `v`, `w`, `x`, `y` and `z`"), "{report}");
}

#[test]
fn a_shift_in_one_of_several_enums_is_told_once() {
    let source = |ops: &str| format!("enum One {{ A, B, C }};\nenum Two {{ {ops} }};");
    let project = Project::with(&[("old.h", &source("D, E, F")), ("new.h", &source("X, D, E, F"))]);
    project.run("diff old.h new.h --ops *").code(1).stdout_eq(
        "error[renumbered]: [..]`Two`, `X` was inserted at 0, and 3 ops moved up by one\n\
         ...\nbreaking: [..] (1 error, 0 warnings, 0 notes)\n...",
    );
}

#[test]
fn a_rename_is_offered_only_if_nothing_speaks_against_it() {
    let is_offered = |new: &str| {
        let findings = compare("a b old c", new).findings;
        findings.iter().any(|it| it.help.as_ref().is_some_and(|help| help.contains("rename")))
    };
    assert!(is_offered("a b new c"));
    assert!(!is_offered("a b new2 c"), "it takes other operands");
    assert!(!is_offered("a x y b c"), "it is in another place");
    assert!(errors(&compare("a b old c", "a x y b c")).contains(&"removed old".into()));
}

#[test]
fn a_declared_shift_is_one_note_and_a_waiver_stays_in_sight() {
    let report = compare_texts(&versioned(1, "a b c"), &versioned(2, "a x b c"));
    let printed = report.to_string();
    assert!(report.passes() && report.condensed().findings.len() == 2, "{printed}");
    assert!(printed.contains("moved up by one; breaks") && printed.contains("; declared"));

    let [old, new] = ["a b c", "a x b c"].map(|ops| table_of(&table(ops)).unwrap());
    let decisions = Decisions::parse("waive.renumbered.c = 'Never stored.'").unwrap();
    let printed = diff(&old, &new, &decisions).unwrap().to_string();
    assert!(printed.contains("waived: Never stored.") && printed.contains("(1 error, "));
}

fn some_ops() -> impl Strategy<Value = String> {
    let all: Vec<_> = (0..24).map(|n| format!("o{n}x")).collect();
    let swaps = prop::collection::vec((0..12usize, 0..12usize), 0..4);
    (prop::sample::subsequence(all, 18..=24), swaps).prop_map(|(mut ops, swaps)| {
        swaps.into_iter().for_each(|(a, b)| ops.swap(a, b));
        ops.join(" ")
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn condensing_keeps_the_verdict_and_each_op_that_came_or_went(
        old in some_ops(),
        new in some_ops(),
        version in 1..3u32,
    ) {
        let report = compare_texts(&versioned(1, &old), &versioned(version, &new));
        let condensed = report.condensed();
        prop_assert_eq!(condensed.count(Severity::Error) == 0, report.passes());
        prop_assert!(condensed.findings.len() <= report.findings.len());
        let told = told(&report).join("\n");
        for (ops, others) in [(&old, &new), (&new, &old)] {
            for op in ops.split(' ').filter(|op| !others.contains(op)) {
                prop_assert!(told.contains(&format!("`{op}`")), "{op} is not in {told}");
            }
        }
    }
}
