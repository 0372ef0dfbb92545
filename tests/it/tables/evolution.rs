//! A schema that is edited and released several times, as its owner would.

use irmod::compat::check::{Answer, Checker};
use irmod::compat::table::{Decisions, check, release};
use irmod::{Migrator, Module, Operand, Registry, Schema, text, validate};

use super::{calc, compare_texts, errors, table_of};

fn edited(schema: &Schema, edits: &[(&str, &str)]) -> Schema {
    let edit = |text: String, (from, to): &(&str, &str)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    };
    Schema::parse(&edits.iter().fold(schema.text().to_owned(), edit)).unwrap()
}

fn released(schema: &Schema, name: &str) -> Schema {
    Schema::parse(&release(schema, name, &Decisions::default()).unwrap()).unwrap()
}

fn errors_of(schema: &Schema) -> Vec<String> {
    errors(&check(schema, &Decisions::default()))
}

fn module(schema: &Schema, body: &str) -> Module {
    text::parse(format!(".dialect calc\n{body}"), schema).unwrap()
}

/// The first instruction as the latest table reads it, if it does.
fn read(schema: &Schema, module: &Module) -> Option<(String, Vec<u64>)> {
    let view = Migrator::new(schema).load(module, "calc@latest").ok()?;
    let inst = view.instructions().unwrap().next().unwrap();
    Some((inst.op().known()?.name().into(), inst.operands().filter_map(Operand::literal).collect()))
}

const COMPARE: &str = "module_versions = [1, 1]\nops.cmp.operands = ['how: Cmp']\n\
                       enums.Cmp = { Lt = 0, Le = 1, Gt = 2 }\n";

#[test]
fn an_enumerant_is_followed_by_its_names_and_never_by_its_number() {
    let draft = calc(COMPARE);
    let first = released(&draft, "1");
    for (values, expected) in [
        ("Eq = 1, LessEq = { value = 2, aliases = ['Le'] }, Gt = 3", Some(2)),
        ("Eq = 1, Gt = 3", None),
        ("Eq = 1, Gt = 2", None),
    ] {
        let step = ("[1, 1]", "[2, 2]\nmigrate_from.1.cmp = 'by-name'");
        let second = edited(&first, &[step, ("Le = 1, Gt = 2", values)]);
        let found = read(&second, &module(&first, "cmp Cmp.Le"));
        assert_eq!(found, expected.map(|value| ("cmp".into(), vec![value])), "{values}");
    }
    let with_parameter = ("Le = 1", "Le = { value = 1, parameters = ['margin: int'] }");
    assert_eq!(read(&edited(&first, &[with_parameter]), &module(&first, "cmp Cmp.Le")), None);
    let reused = edited(&draft, &[("Le = 1", "Eq = 1")]);
    assert_eq!(read(&reused, &module(&draft, "cmp Cmp.Le")), None);
    let renamed = edited(&draft, &[("Le = 1", "AtMost = { value = 1, aliases = ['Le'] }")]);
    assert!(read(&renamed, &module(&draft, "cmp Cmp.Le")).is_some());
    assert!(read(&draft, &module(&renamed, "cmp Cmp.AtMost")).is_some());
}

#[test]
fn the_number_of_a_retired_enumerant_is_not_free() {
    let first = released(&calc(COMPARE), "1");
    let retired = [("[1, 1]", "[2, 2]\nmigrate_from.1 = {}"), ("Le = 1, ", "")];
    let second = released(&edited(&first, &retired), "2");
    let with = |value| edited(&second, &[("[2, 2]", "[2, 3]"), ("Gt = 2", value)]);
    assert_eq!(
        errors_of(&with("Gt = 2, Eq = 1")),
        ["operands-changed cmp", "version-not-bumped -"]
    );
    assert_eq!(read(&with("Gt = 2, Eq = 1"), &module(&first, "cmp Cmp.Le")), None);
    for harmless in ["Gt = 2, Eq = 3", "Gt = 2, Le = 1"] {
        assert_eq!(errors_of(&with(harmless)), [""; 0]);
    }
}

#[test]
fn a_renumbered_parameter_raises_the_revision_too() {
    let first = calc(
        "ops.tag.operands = ['_: Hint']\nenums.Level = { Low = 0, High = 1 }\n\
         enums.Hint.Risk = { value = 0, parameters = ['_: Level'] }\n",
    );
    let swapped = edited(&released(&first, "1"), &[("Low = 0, High = 1", "Low = 1, High = 0")]);
    assert_eq!(swapped.latest().op("tag").unwrap().revision(), 1);
}

#[test]
fn a_frozen_digest_covers_all_that_its_modules_depend_on() {
    let first = released(&calc("module_versions = [1, 1]\nops.sub.operands = ['a', 'b']\n"), "1");
    let step = "migrate_from.1.sub = 'by-name'";
    let swap = [("[1, 1]", &*format!("[2, 2]\n{step}")), ("'a', 'b'", "'b', 'a'")];
    let second = released(&edited(&first, &swap), "2");
    let both = ["release-edited 1", "release-edited 2"];
    for (edit, expected) in [
        (("'calc'", "'other'"), &both[..]),
        (("'calc'", "'calc'\nexact_operands = false"), &both),
        (("'calc'", "'calc'\nversion_bumps = false"), &both),
        ((step, ""), &both[1..]),
        ((step, "migrate_from.1 = {}"), &both[1..]),
        ((step, "migrate_from.1.sub = 'hook'"), &[]),
    ] {
        let text = second.text().replacen(edit.0, edit.1, 1);
        // Without `exact_operands`, the revision that the migration needs is the one written down.
        assert_eq!(errors_of(&Schema::parse(&text).unwrap()), expected, "{edit:?}");
    }
    let preview = edited(&first, &[("frozen", "preview = true\nfrozen")]);
    assert_eq!(errors_of(&preview), both[..1]);
    assert!(second.text().contains("ops.sub.revision = 1\n"), "{}", second.text());
}

#[test]
fn only_was_brings_back_a_removed_op() {
    let shr = "ops.shr.operands = ['x: int']";
    let first = released(&calc(&format!("module_versions = [1, 1]\n{shr}\n")), "1");
    let shift = "ops.shift.operands = ['x: int', 'signed: bool']\n\
                 migrate_from.1.shr = { to = 'shift', defaults = { signed = true } }";
    let second = released(&edited(&first, &[("[1, 1]", "[2, 2]"), (shr, shift)]), "2");
    let old = module(&first, "shr 5");
    for (was, stable_name, expected) in
        [("", "shr#2", ("shift", vec![5, 1])), ("ops.shr.was = 'shr'", "shr", ("shr", vec![5]))]
    {
        let third = edited(&second, &[("[2, 2]", &format!("[2, 3]\n{shr}\n{was}"))]);
        for schema in [released(&third, "3"), third] {
            assert_eq!(schema.latest().op("shr").unwrap().stable_name(), stable_name);
            assert_eq!(read(&schema, &old), Some((expected.0.into(), expected.1.clone())));
        }
    }
}

#[test]
fn check_counts_the_operands_of_an_unreleased_op() {
    let draft = calc("ops.p.operands = ['x: int', 'y: int?']");
    let mut registry = Registry::new();
    registry.add(edited(&draft, &[(", 'y: int?'", "")]));
    let answer = |body| {
        Checker::new(&registry, "calc@latest").unwrap().check(&module(&draft, body)).unwrap().answer
    };
    assert_eq!([answer("p 1"), answer("p 1, 2")], [Answer::Accepted, Answer::Rejected]);
}

#[test]
fn narrowing_an_overloaded_operand_is_a_break() {
    let with = |kind: &str, overloads: &str| {
        format!(
            "dialect = 'a'\nops.abs = {{ operands = ['x: {kind}'], overloads = [[{overloads}]] }}"
        )
    };
    let (two, three) = ("'f16', 'f32'", "'f16', 'f32', 'f64'");
    for overloads in [two, three] {
        let report = compare_texts(&with("T", two), &with("f32", overloads));
        assert_eq!(errors(&report), ["operands-changed abs"]);
    }
    assert!(compare_texts(&with("f32", two), &with("T", two)).passes());
}

const SCOPES: &str = "ops.func.class = 'Scope'\nops.block.class = 'Scope'\n\
    ops.ret.parents = ['Scope']\nops.br.operands = ['to: Scope']\nops.jump.operands = ['to: block']\n";

#[test]
fn leaving_a_class_that_others_name_is_a_break() {
    let first = released(&calc(SCOPES), "1");
    let moved = edited(&first, &[("func.class = 'Scope'", "func.class = 'Decl'")]);
    assert_eq!(errors_of(&moved), ["availability-changed br", "availability-changed ret"]);
    let old = module(&first, "func {\n  ret\n}");
    assert!(validate(&old, first.latest()).is_ok() && validate(&old, moved.latest()).is_err());

    let named = edited(&moved, &[("['Scope']", "['Scope', 'func']")]);
    assert_eq!(errors_of(&named), ["availability-changed br"]);
    assert!(errors_of(&edited(&first, &[("'Scope'", "'Scope.Function'")])).is_empty());
}

#[test]
fn renaming_an_op_that_is_a_kind_breaks_nothing() {
    let rename = [("ops.block.", "ops.bb.was = 'block'\nops.bb."), ("to: block", "to: bb")];
    let second = released(&edited(&released(&calc(SCOPES), "1"), &rename), "2");
    for release in ["2", "latest"] {
        assert_eq!(second.table(release).unwrap().op("jump").unwrap().revision(), 0);
    }
}

#[test]
fn a_reserved_id_is_used_by_deleting_its_line() {
    let first = released(&calc("ops.a.id = 0\nreserved.1 = 'later'\n"), "1");
    assert!(errors_of(&edited(&first, &[("reserved.1 = 'later'", "ops.b.id = 1")])).is_empty());
}

#[test]
fn no_table_can_define_the_structural_ops() {
    let error = table_of("dialect = 'a'\nops.'irmod.type' = {}").unwrap_err();
    assert_eq!(error.message(), "names that start with `irmod.` are irmod's own");
}

#[test]
fn only_a_hook_migrates_enumerants_with_parameters() {
    let first = calc(
        "ops.op.operands = ['h: Hint*']\nenums.Hint = { Fast = 1, Align = { value = 0, parameters = ['n: uint'] } }\n",
    );
    let swapped =
        edited(&released(&first, "1"), &[("Fast = 1", "Fast = 0"), ("value = 0", "value = 1")]);
    let with = |step| Schema::parse(&format!("migrate_from.1.op = '{step}'\n{}", swapped.text()));
    assert!(with("by-name").unwrap_err().message().starts_with("only a hook"));
    assert!(with("hook").is_ok());
}

#[test]
fn what_changes_while_an_op_or_a_kind_is_gone_is_not_missed() {
    let first = released(&calc(&format!("{COMPARE}ops.nop = {{}}\n")), "1");
    let (op, values) =
        ("ops.cmp.operands = ['how: Cmp']", "enums.Cmp = { Lt = 0, Le = 1, Gt = 2 }");
    for (gone, other, back) in [
        (op, ("Lt = 0, Le = 1", "Lt = 1, Le = 0"), format!("{op}\nops.cmp.was = 'cmp'")),
        (values, ("", ""), "bits.Cmp = { Le = 1, Gt = 2 }".to_owned()),
    ] {
        let step = ("[1, 1]", "[2, 2]\nmigrate_from.1 = {}");
        let second = released(&edited(&first, &[step, (gone, ""), other]), "2");
        let third = edited(&second, &[("[2, 2]", &format!("[2, 3]\n{back}"))]);
        assert_eq!(third.latest().op("cmp").unwrap().revision(), 1, "{back}");
        assert_eq!(read(&third, &module(&first, "cmp Cmp.Lt")), None, "{back}");
    }
}

#[test]
fn a_kind_that_only_shares_an_ops_name_is_not_that_op() {
    let first = released(&calc("ops.int.operands = ['v: int']\n"), "1");
    let float = edited(
        &first,
        &[("int.operands = ['v: int']", "float = { was = 'int', operands = ['v: float'] }")],
    );
    assert_eq!(errors_of(&float), ["operands-changed int"]);
    assert_eq!(read(&float, &module(&first, "int 3")), None);

    let hidden =
        edited(&released(&calc(SCOPES), "1"), &[("ops.ret", "enums.block.A = 0\nops.ret")]);
    assert_eq!(errors_of(&hidden), ["availability-changed jump"]);
}
