//! Hooks that turn one instruction into several.

use irmod::{Builder, ErrorKind, Inst, Migrator, Module, Op, Result, Schema, text};

const SCHEMA: &str = r#"
dialect = "vm"

[ops]
jump = { operands = ["to"] }
pick = { operands = ["on", "cases*"] }
again = { operands = ["x"] }
show = { operands = ["x"] }
bne = { operands = ["x"] }
redo = { operands = ["x"], flags = ["branch"] }
first = {}
second = { operands = ["x?"] }
ty = {}

[migrate_from.1]
both = "hook"

[[release]]
name = "1"
[release.ops]
jump = { operands = ["to"] }
pick = { operands = ["on", "cases*"] }
again = { operands = ["x"] }
show = { operands = ["x"] }
bne = { operands = ["x"] }
redo = { operands = ["x"], flags = ["branch"] }
both = {}
ty = {}
"#;

const JUMPS: &[(&str, &str)] = &[("jump", "to"), ("pick", "cases"), ("again", "x")];

type Hook = fn(Inst<'_, Op<'_>>, &mut Builder<'_>) -> Result<()>;

const BY_REPLACE: Hook = |inst, builder| {
    let ops = builder.table();
    builder.replace(inst.id(), |new| {
        new.push(ops.op("first")?);
        new.push(ops.op("second")?);
        Ok(())
    })
};

const BY_INSERTING: Hook = |inst, builder| {
    let ops = builder.table();
    builder.insert_before(inst.id(), ops.op("first")?);
    builder.inst(inst.id()).op(ops.op("second")?);
    Ok(())
};

const BY_BOTH_MEANS: Hook = |inst, builder| {
    let ops = builder.table();
    builder.insert_before(inst.id(), ops.op("first")?);
    builder.replace(inst.id(), |new| {
        new.push(ops.op("second")?);
        Ok(())
    })
};

/// `second` takes the value of `first`.
const AS_EXPRESSION: Hook = |inst, builder| {
    let ops = builder.table();
    let first = builder.insert_before(inst.id(), ops.op("first")?).id();
    builder.inst(inst.id()).op(ops.op("second")?).operand(first);
    Ok(())
};

fn parse(release: &str, body: &str, schema: &Schema) -> Module {
    text::parse(format!(".dialect vm\n.release {release}\n{body}"), schema).unwrap()
}

fn listing(module: &Module, schema: &Schema) -> String {
    let text = text::Printer::new(module, schema.latest()).unwrap().to_text().unwrap();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(['.', ';']));
    lines.collect::<Vec<_>>().join("\n")
}

fn migrate(body: &str, hook: Hook, jumps: Option<&[(&str, &str)]>) -> Result<String> {
    let schema = Schema::parse(SCHEMA)?;
    let mut migrator = Migrator::new(&schema).up("1", "both", hook)?;
    if let Some(jumps) = jumps {
        migrator = migrator.declare_jumps(jumps)?;
    }
    let view = migrator.load(&parse("1", body, &schema), "latest")?;
    Ok(listing(view.module(), &schema))
}

fn expected(body: &str) -> String {
    let schema = Schema::parse(SCHEMA).unwrap();
    listing(&parse(schema.latest().release(), body, &schema), &schema)
}

#[test]
fn jumps_go_to_the_first_and_values_come_from_the_last() {
    let cases = [
        ("jump %b\n%b = both [at 7]", "jump %f\n%f = first [at 7]\nsecond [at 7]"),
        ("%b = both\nshow %b\nagain %b", "%f = first\n%s = second\nshow %s\nagain %f"),
        (
            "%a = both\npick %a, %a, %b\n%b = both",
            "%f = first\n%s = second\npick %s, %f, %g\n%g = first\nsecond",
        ),
        ("%t = ty\nboth : %t {\nty\n}", "%t = ty\nfirst\nsecond : %t {\nty\n}"),
        ("%main = both [entry-point]", "%main = first [entry-point]\nsecond"),
        ("%limit = both [export]", "first\n%limit = second [export]"),
    ];
    for hook in [BY_REPLACE, BY_INSERTING, BY_BOTH_MEANS] {
        for (before, after) in cases {
            assert_eq!(migrate(before, hook, Some(JUMPS)).unwrap(), expected(after), "{before}");
        }
    }
}

#[test]
fn a_reference_that_might_be_a_jump_is_never_guessed_at() {
    let cases = [
        (BY_REPLACE, "jump %b\n%b = both"),
        (BY_INSERTING, "jump %b\n%b = both"),
        (BY_INSERTING, "%b = both\nagain %b"),
        (AS_EXPRESSION, "again %b\n%b = both"),
        (AS_EXPRESSION, "%b = both\nagain %b\nagain %t\n%t = ty"),
        (AS_EXPRESSION, "%b = both\njump %b"),
        (AS_EXPRESSION, "%b = both\nbne %b"),
        (AS_EXPRESSION, "%b = both\nredo %b"),
    ];
    for (hook, body) in cases {
        let error = migrate(body, hook, None).unwrap_err();
        assert!(error.message().ends_with("jumps with `declare_jumps`"), "{body}: {error}");
    }
}

#[test]
fn an_expression_needs_no_declaration() {
    let migrated = migrate("%b = both [at 3]\nshow %b", AS_EXPRESSION, None).unwrap();
    assert_eq!(migrated, expected("%f = first [at 3]\n%s = second %f [at 3]\nshow %s"));
}

#[test]
fn a_mistyped_jump_and_an_empty_replacement_are_errors() {
    let error = migrate("both", BY_REPLACE, Some(&[("jump", "target")])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let nothing: Hook = |inst, builder| builder.replace(inst.id(), |_| Ok(()));
    assert_eq!(migrate("both", nothing, None).unwrap_err().kind(), ErrorKind::Invalid);
}

/// `goto` becomes `jump`, with its operands in another order, between two hooks.
const RENAMED_JUMP: &str = r#"
dialect = "vm"
ops = { jump = { operands = ["hint: int", "to"] }, first = {}, second = {}, last = {} }
migrate_from.3.both = "hook"
migrate_from.2.goto = { to = "jump", defaults = { hint = 0 } }
migrate_from.1.old = "hook"

[[release]]
name = "1"
ops = { goto = { operands = ["to"] }, old = {}, first = {}, second = {} }

[[release]]
name = "2"
ops = { old = "removed" }

[[release]]
name = "3"
ops = { goto = "removed", jump = { operands = ["hint: int", "to"] }, both = {} }
"#;

#[test]
fn a_jump_is_known_under_the_names_that_it_has_in_other_releases() {
    let schema = Schema::parse(RENAMED_JUMP).unwrap();
    for name in ["goto", "jump"] {
        let migrator = Migrator::new(&schema).declare_jumps(&[(name, "to")]).unwrap();
        let migrator = migrator.up("1", "old", BY_REPLACE).unwrap();
        let migrator = migrator.up("3", "both", BY_REPLACE).unwrap();
        for (release, body) in [("1", "goto %b\n%b = old"), ("3", "jump 0, %b\n%b = both")] {
            let view = migrator.load(&parse(release, body, &schema), "latest").unwrap();
            let migrated = listing(view.module(), &schema);
            let lines: Vec<_> = migrated.lines().take(3).collect();
            assert_eq!(lines, ["jump 0, %1", "%1 = first", "second"], "{name} from {release}");
        }
    }
}
