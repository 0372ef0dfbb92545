//! Each rule on its fixture pair, and the finer points of the rules.

use std::fs;

use irmod::Registry;
use irmod::compat::table::{Decisions, RULES, check, diff, lint};
use irmod::compat::{Excuse, Level, Severity};
use irmod::dialects::upstream::Input;

use super::{Project, calc, compare, compare_texts, errors, found, names_file, table_of};
use crate::support::{fixture, irmod};

#[test]
fn every_rule_fires_on_its_pair_and_is_silent_on_no_change() {
    assert_eq!(fs::read_dir(fixture("rules")).unwrap().count(), RULES.len());
    for rule in RULES {
        let folder = fixture("rules").join(rule.id());
        let exists = |ending: &&str| folder.join("old").with_extension(ending).exists();
        let ending = ["toml", "lua", "td"].into_iter().find(exists).unwrap();
        let [old, new] = ["old", "new"].map(|side| format!("{side}.{ending}"));
        let expected = fs::read_to_string(folder.join("expected.txt")).unwrap();
        assert!(expected.contains(&format!("{}[{}]", rule.severity(), rule.id())), "{}", rule.id());
        let status = i32::from(expected.contains("\nbreaking: "));
        irmod(["diff", &old, &new]).current_dir(&folder).assert().code(status).stdout_eq(expected);

        for side in [old, new] {
            let table = Input::open(folder.join(side), &Registry::new()).unwrap();
            let report = compare(&table, &table);
            assert!(report.findings.iter().all(|it| it.rule.id() == "syntax"), "{report}");
        }
        let explained = format!("{} ({}): [..]\n\n...", rule.id(), rule.severity());
        irmod(["diff", "--explain", rule.id()]).assert().success().stdout_eq(explained);
    }
}

fn slang(instructions: &str, names: &[(&str, u32)]) -> Input {
    let instructions = format!("local insts = {{ {instructions} }}");
    let names = names_file(names.iter().copied());
    Project::with(&[("x-insts.lua", &instructions), ("x-insts-stable-names.lua", &names)])
        .open("x-insts.lua")
        .unwrap()
}

#[test]
fn a_new_name_on_an_old_id_is_a_rename_only_with_evidence() {
    let old = slang("{ jump = { struct_name = 'Goto' } }", &[("jump", 7)]);
    let judge = |instructions, names: &[_]| errors(&compare(&old, &slang(instructions, names)));
    assert_eq!(judge("{ leap = { struct_name = 'Goto' } }", &[("leap", 7)]), [""; 0]);
    assert_eq!(judge("{ Flow = { { jump = {} } } }", &[("Flow.jump", 7)]), [""; 0]);
    assert_eq!(judge("{ jumpTo = {} }", &[("jumpTo", 7)]), ["id-reused jump"]);
    // The struct name points one way, and the leaf name another.
    let doubtful = "{ leap = { struct_name = 'Goto' } }, { Flow = { { jump = {} } } }";
    assert_eq!(judge(doubtful, &[("leap", 7), ("Flow.jump", 8)]), ["id-reused jump"]);
    let displaced = "{ leap = { struct_name = 'Goto' } }, { other = {} }";
    assert_eq!(
        judge(displaced, &[("other", 7), ("leap", 8)]),
        ["id-reused jump", "renumbered jump"]
    );
    // A leaf name alone does not follow an op to another ID.
    assert_eq!(judge("{ Flow = { { jump = {} } } }", &[("Flow.jump", 8)]), ["removed jump"]);
}

#[test]
fn the_line_in_the_help_records_the_rename() {
    let [old, new] = ["A.one", "B.two"].map(|name| table_of(&names_file([(name, 3)])).unwrap());
    let help = compare(&old, &new).findings[0].help.clone().unwrap();
    let line = help.split_once("irmod.toml: ").unwrap().1;
    let report = diff(&old, &new, &Decisions::parse(line).unwrap()).unwrap();
    assert_eq!(
        (found(&report, Severity::Info), report.findings.len()),
        (vec!["renamed A.one".into()], 1)
    );

    let reuse = Decisions::parse(&line.replace("rename", "reuse")).unwrap();
    let report = diff(&old, &new, &reuse).unwrap();
    assert_eq!(
        (errors(&report), &report.findings[0].help),
        (vec!["id-reused A.one".into()], &None)
    );
}

#[test]
fn operand_changes_are_errors_only_if_they_reject_valid_modules() {
    let severity = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|list| {
            Input::schema(&calc(&format!("ops.f.operands = {list}")), &Registry::new())
        });
        compare(&old, &new).findings.first().map(|finding| finding.severity)
    };
    assert_eq!(severity("['a', 'b']", "['x', 'y']"), None);
    for wider in ["['a', 'b', 'c?']", "['a', 'b', 'c*']", "['a', 'b?']", "['a', 'b*']"] {
        assert_eq!(severity("['a', 'b']", wider), Some(Severity::Warning), "{wider}");
    }
    for broken in ["['a']", "['a', 'b', 'c']", "['b', 'a']", "['a', 'b: int']", "['a*', 'b']"] {
        assert_eq!(severity("['a', 'b']", broken), Some(Severity::Error), "{broken}");
    }
    assert_eq!(severity("['a?']", "['a']"), Some(Severity::Error));

    let slang = |body| slang(&format!("{{ f = {{ {body} }} }}"), &[("f", 0)]);
    let counted = slang("min_operands = 2");
    assert!(
        compare(&counted, &slang("operands = { { 'a', 'IRType' }, { 'b' } }")).findings.is_empty()
    );
    let report = compare(&counted, &slang("min_operands = 3"));
    assert!(report.passes() && found(&report, Severity::Warning) == ["operands-changed f"]);
}

#[test]
fn only_a_bump_past_every_affected_module_declares_a_break() {
    let old = Input::schema(
        &calc("module_versions = [1, 4]\nops = { a.id = 0, b.id = 1 }"),
        &Registry::new(),
    );
    let without_b = |versions| {
        compare(
            &old,
            &Input::schema(
                &calc(&format!("module_versions = {versions}\nops.a.id = 0")),
                &Registry::new(),
            ),
        )
    };
    for too_low in ["[1, 4]", "[1, 5]", "[4, 5]"] {
        assert_eq!(errors(&without_b(too_low)), ["removed b", "version-not-bumped -"]);
    }
    let report = without_b("[5, 5]");
    assert!(report.passes() && report.findings[0].excuse == Some(Excuse::Declared));
    let bump = report.bump.unwrap();
    assert_eq!(
        (bump.level, bump.module_versions, bump.made),
        (Level::Major, Some(5..=5), Some(true))
    );

    let faulty = Input::schema(
        &calc("module_versions = [9, 9]\nops = { a.id = 0, b.id = 0 }"),
        &Registry::new(),
    );
    assert_eq!(errors(&compare(&old, &faulty)), ["duplicate-id a"]);
    let lowered = Input::schema(
        &calc("module_versions = [1, 3]\nops = { a.id = 0, b.id = 1 }"),
        &Registry::new(),
    );
    assert_eq!(errors(&compare(&old, &lowered)), ["version-not-bumped -"]);
}

#[test]
fn a_retired_id_is_free_once_no_supported_module_can_hold_it() {
    let reusing = |versions: &str| {
        let schema = calc(&format!(
            "module_versions = {versions}\nops = {{ a.id = 0, c.id = 1 }}
            [[release]]\nname = '1'\nmodule_versions = [1, 1]\nops = {{ a.id = 0, b.id = 1 }}
            [[release]]\nname = '2'\nmodule_versions = [1, 5]\nops.b = 'removed'"
        ));
        let [checked, linted] = [
            check(&schema, &Decisions::default()),
            lint(&Input::schema(&schema, &Registry::new()), &Decisions::default()),
        ];
        assert_eq!(checked.passes(), linted.passes());
        errors(&checked)
    };
    assert_eq!(reusing("[1, 6]"), ["id-reused c", "version-not-bumped -"]);
    assert_eq!(reusing("[2, 6]"), [""; 0]);
}

#[test]
fn a_dialect_with_no_ids_hears_nothing_of_ids_or_native_files() {
    let report = compare_texts(
        "dialect = 'x'\nops = { a = {}, b = {} }",
        "dialect = 'x'\nops = { c = {}, a = {} }",
    );
    assert_eq!(errors(&report), ["removed b"]);
    assert_eq!(report.findings[0].breaks.old_modules_in_new_reader.to_string(), ".irm");
    assert!(report.findings[0].help.as_ref().unwrap().ends_with("was = \"b\""));
}

#[test]
fn renaming_a_parent_changes_nothing_but_dropping_one_does() {
    let with = |ops: &str| {
        Input::schema(&calc(&format!("[ops]\nfunc.class = 'Scope.Fn'\n{ops}")), &Registry::new())
    };
    let old = with("block.class = 'Scope'\nret.parents = ['block', 'func']");
    let judge = |ops| errors(&compare(&old, &with(ops)));
    assert_eq!(
        judge("bb = { was = 'block', class = 'Scope' }\nret.parents = ['bb', 'func']"),
        [""; 0]
    );
    assert_eq!(judge("block.class = 'Scope'\nret.parents = ['Scope']"), [""; 0]);
    assert_eq!(
        judge("block.class = 'Scope'\nret.parents = ['Scope.Fn']"),
        ["availability-changed ret"]
    );
}

#[test]
fn a_named_value_keeps_its_meaning_only_through_an_alias() {
    let with = |values: &str| {
        Input::schema(
            &calc(&format!("ops.a = {{}}\nenums.Mode = {{ {values} }}")),
            &Registry::new(),
        )
    };
    let judge = |values| errors(&compare(&with("Fast = 1"), &with(values)));
    assert_eq!(judge("Quick = { value = 1, aliases = ['Fast'] }"), [""; 0]);
    for broken in ["Slow = 1", "Fast = 2", "", "Fast = { value = 1, parameters = ['n'] }"] {
        assert_eq!(judge(broken), ["enumerant-changed Mode.Fast"], "{broken}");
    }
}

#[test]
fn a_waiver_hides_one_rule_for_one_op() {
    let old = table_of(&names_file([("a", 0), ("b", 1), ("c", 2), ("d", 3)])).unwrap();
    let new = table_of(&names_file([("a", 0), ("d", 4)])).unwrap();
    let mut decisions =
        Decisions::parse("[waive.removed]\nb = 'unused'\nd = 'wrong rule'").unwrap();
    let report = diff(&old, &new, &decisions).unwrap();
    assert_eq!(errors(&report), ["removed c", "renumbered d"]);
    assert_eq!(found(&report, Severity::Warning), ["unused-waiver d"]);
    decisions.deny(irmod::compat::find_rule("unused-waiver").unwrap());
    assert_eq!(errors(&diff(&old, &new, &decisions).unwrap()).len(), 3);

    for (text, cause) in [
        ("waive.removed.a = ' '", "a waiver needs a reason"),
        ("waive.remove.a = 'x'", "modules and tables have no rule `remove`"),
        ("waive.removed.A.b = 'x'", "a name with dots in it needs quotes around it"),
    ] {
        assert_eq!(Decisions::parse(text).err().unwrap().message(), cause);
    }
}

#[test]
fn a_missed_bump_is_waived_for_one_version() {
    let [old, new] = ["a = {}", "a = {}, b = {}"].map(|ops| {
        Input::schema(
            &calc(&format!("module_versions = [1, 7]\nops = {{ {ops} }}")),
            &Registry::new(),
        )
    });
    let passes = |version| {
        let waiver = format!("waive.version-not-bumped.{version} = 'Not shipped yet.'");
        diff(&old, &new, &Decisions::parse(&waiver).unwrap()).unwrap().passes()
    };
    assert!(passes(7) && !passes(6));
}

#[test]
fn a_removal_is_reported_even_if_another_op_or_value_moves_onto_its_number() {
    let report = compare_texts(
        "dialect = 'x'\nops = { a.id = 0, b.id = 1 }\nenums.Mode = { A = 0, B = 1 }",
        "dialect = 'x'\nops.b.id = 0\nenums.Mode.B = 0",
    );
    let values = ["enumerant-changed Mode.A", "enumerant-changed Mode.B"];
    assert_eq!(
        errors(&report),
        [&values[..], &["id-reused a", "removed a", "renumbered b"]].concat()
    );
    assert!(report.to_string().contains("`Mode.A` (value 0) was removed"), "{report}");
}

#[test]
fn an_operand_that_no_code_could_read_is_not_released_unless_it_is_waived() {
    let schema = |operands: &str| format!("dialect = 'x'\n[ops]\njump.operands = {operands}\n");
    for operands in ["['to: unit']", "['rest*', 'last']"] {
        let project = Project::with(&[("x.toml", &schema(operands))]);
        project.run("schema lint x.toml").code(1);
        project.run("schema release x.toml 1").failure();
        assert_eq!(project.read("x.toml"), schema(operands));

        project.write("x.toml", &schema("[]"));
        project.run("schema release x.toml 1").success();
        let second = project.read("x.toml").replacen(
            "[ops]",
            &format!("[ops]\ngo.operands = {operands}"),
            1,
        );
        project.write("x.toml", &second);
        project.run("schema release x.toml 2").failure();
        project.write("waiver.toml", "waive.bad-operand.go = 'Our own code reads it.'");
        project.run("schema release x.toml 2 --decisions waiver.toml").success();

        project.write("x.toml", &project.read("x.toml").replacen("[ops]", "[ops]\nnop = {}", 1));
        project.run("schema release x.toml 3").success();
    }
}

#[test]
fn a_schema_with_no_release_says_how_to_make_one() {
    let project = Project::with(&[("x.toml", "dialect = 'x'\nops.a = {}")]);
    project
        .run("diff x.toml@released x.toml")
        .code(2)
        .stderr_eq("[..]`irmod schema release`[..]\n");
}
