//! Declared migrations, hooks, and `irmod migrate`.

use std::fs;

use irmod::compat::Plan;
use irmod::compat::table::{Decisions, check};
use irmod::text::{self, Printer};
use irmod::{Encoding, ErrorKind, Migrator, Module, Place, Registry, Schema};
use proptest::prelude::*;

use crate::support::load_strict;
use crate::support::{fixture, fixture_bytes, irmod, seeded};

const SCHEMA: &str = r#"
dialect = "vm"

[migrate_from.1]
pair = "by-name"
print = { defaults = { newline = true } }
inc = { to = "add", from = { lhs = "value" }, defaults = { amount = 1 } }
dec = { to = "add", from = { lhs = "value" }, defaults = { amount = -1 } }
hint = { drop = "weight" }
call = { defaults = { mode = "Exact", limit = 2.5, name = "f" } }

[migrate_from.2]
print = { defaults = { width = 0 } }
twice = "hook"

[[release]]
name = "1"
module_versions = [1, 1]
[release.ops]
same = { id = 1, operands = ["value: int"] }
pair = { id = 2, operands = ["lhs: int", "rhs: int"] }
print = { id = 3, operands = ["value: int"] }
inc = { id = 4, operands = ["value: int"] }
dec = { id = 5, operands = ["value: int"] }
hint = { id = 6, operands = ["weight: int", "value: int"] }
call = { id = 7, operands = ["limit: float?", "tag: int?", "arguments: int*"] }
twice = { id = 8, operands = ["value: int"] }
gone = { id = 9 }

[[release]]
name = "2"
module_versions = [1, 2]
enums.Mode = { Fast = 0, Exact = 1 }
[release.ops]
same = { id = 21, name = "kept", operands = ["value: int", "extra: int?"] }
pair = { operands = ["rhs: int", "lhs: int"] }
print = { operands = ["value: int", "newline: bool"] }
inc = "removed"
dec = "removed"
add = { id = 10, operands = ["amount: int", "lhs: int"] }
hint = { operands = ["value: int"] }
call = { operands = ["mode: Mode", "name: string", "limit: float", "tag: int?", "arguments: int*"] }
gone = "removed"

[[release]]
name = "2.5"
preview = true
ops.experiment = { id = 30 }

[[release]]
name = "3"
module_versions = [1, 3]
enums.Mode.Lazy = 2
[release.ops]
print = { operands = ["width: uint", "value: int", "newline: bool"] }
twice = "removed"
"#;

fn schema() -> Schema {
    Schema::parse(SCHEMA).unwrap()
}

fn module(schema: &Schema, release: &str, body: &str) -> Module {
    text::parse(format!(".dialect vm\n.release {release}\n{body}"), schema).unwrap()
}

fn body(schema: &Schema, release: &str, module: &Module) -> String {
    let text = Printer::new(module, schema.table(release).unwrap()).unwrap().to_text().unwrap();
    text.split("\n\n").nth(1).unwrap().to_owned()
}

fn plain(module: &Module) -> Vec<u8> {
    module.to_bytes(Encoding::Plain).unwrap()
}

#[test]
fn declared_steps_chain_in_both_directions() {
    let cases = [
        ["same 5", "kept 5", "kept 5"],
        ["pair 1, 2", "pair 2, 1", "pair 2, 1"],
        ["print 7", "print 7, true", "print 0, 7, true"],
        ["inc 7\ndec 8", "add 1, 7\nadd -1, 8", "add 1, 7\nadd -1, 8"],
        ["call 1.0", "call Mode.Exact, \"f\", 1.0", "call Mode.Exact, \"f\", 1.0"],
        [
            "call 1.0, null, 3, 4",
            "call 1, \"f\", 1.0, null, 3, 4",
            "call 1, \"f\", 1.0, null, 3, 4",
        ],
    ];
    let schema = schema();
    for bodies in cases {
        let modules: Vec<_> = ["1", "2", "3"]
            .iter()
            .zip(bodies)
            .map(|(at, it)| (*at, module(&schema, at, it)))
            .collect();
        for (from, to) in modules.iter().flat_map(|a| modules.iter().map(move |b| (a, b))) {
            let migrated = Migrator::new(&schema).migrate(&from.1, to.0).unwrap();
            assert_eq!(plain(&migrated), plain(&to.1), "{bodies:?} from {} to {}", from.0, to.0);
        }
    }
}

#[test]
fn loading_migrates_upward_and_leaves_the_rest_unrecognized() {
    let schema = schema();
    let load = |from, text, to| {
        let view = Migrator::new(&schema).load(&module(&schema, from, text), to).unwrap();
        body(&schema, to, view.module())
    };
    assert_eq!(
        load("1", "hint 9, 1\ncall\ngone\ntwice 2\npair 1", "3"),
        "hint 1\ncall Mode.Exact, \"f\", 2.5\ngone  ; unrecognized\ntwice 2  ; unrecognized\n\
         pair 1  ; unrecognized"
    );
    assert_eq!(load("3", "pair 1, 2", "1"), "pair 1, 2  ; unrecognized");
    // With no migrator, operands that have changed their meaning are never handed over.
    let old = module(&schema, "1", "pair 1, 2");
    assert_eq!(old.load(schema.latest()).unwrap().unrecognized().count(), 1);
}

#[test]
fn a_module_that_needs_no_step_is_read_in_place() {
    let schema = schema();
    let bytes: &[u8] = plain(&module(&schema, "1", "same \"in the file\"")).leak();
    let view = Migrator::new(&schema).load(&Module::from_bytes(bytes).unwrap(), "3").unwrap();
    let operand = view.roots().unwrap().next().unwrap().operand(0).unwrap();
    assert!(bytes.as_ptr_range().contains(&operand.bytes().unwrap().as_ptr()));
}

#[test]
fn a_refusal_names_the_op_and_the_release_that_it_needs() {
    let cases = [
        (
            "3",
            "print 0, 7, false",
            "1",
            "`print` has operand revision 1, and the reader's is 0; it is first in vm@2; no migration keeps its operands",
        ),
        (
            "3",
            "print 4, 7, true",
            "1",
            "`print` has operand revision 2, and the reader's is 0; it is first in vm@3; no migration keeps its operands",
        ),
        (
            "2",
            "add 5, 7",
            "1",
            "`add` is missing; it is first in vm@2; no migration keeps its operands",
        ),
        (
            "2",
            "hint 1",
            "1",
            "`hint` has operand revision 1, and the reader's is 0; it is first in vm@2",
        ),
        ("2", "kept 1, 2", "1", "`same` has 2 operands, but takes 1; it needs vm@2"),
        (
            "3",
            "call Mode.Lazy, \"f\", 1.0",
            "2",
            "`call` has the number 2 as `mode: Mode`; it needs vm@3",
        ),
        ("2.5", "experiment", "3", "`experiment` is missing; it is first in vm@2.5"),
        ("1", "gone", "2", "`gone` is missing; it was last in vm@1"),
        (
            "1",
            "twice 1",
            "3",
            "`twice` needs the Rust hook for `twice` of vm@2, which this program lacks",
        ),
        (
            "3",
            ".version 4\nkept 1",
            "1",
            "module version 4 is newer than any that the schema knows",
        ),
    ];
    let schema = schema();
    for (from, text, to, problem) in cases {
        let error = Migrator::new(&schema).migrate(&module(&schema, from, text), to).unwrap_err();
        let expected =
            format!("cannot migrate this module from vm@{from} to vm@{to}:\n  {problem}");
        assert_eq!((error.kind(), error.message()), (ErrorKind::Incompatible, &*expected));
    }
}

#[test]
fn what_a_hook_makes_goes_through_the_later_steps() {
    let schema = schema();
    let migrator = Migrator::new(&schema).up("1", "gone", |inst, builder| {
        let print = builder.table().op("print")?;
        builder.inst(inst.id()).op(print).operands([9, 0]);
        Ok(())
    });
    let migrator = migrator.unwrap();
    let migrated = migrator.migrate(&module(&schema, "1", "gone"), "3").unwrap();
    assert_eq!(body(&schema, "3", &migrated), "print 0, 9, false");

    let idle = migrator.up("2", "twice", |_, _| Ok(())).unwrap();
    let error = irmod::Loader::with_hooks(idle.clone(), "3")
        .unwrap()
        .strictness(irmod::Strictness::Strict)
        .load(&module(&schema, "2", "twice 1"))
        .unwrap_err();
    assert!(error.message().contains("`twice` is missing"), "{error}");
    let error = Migrator::new(&schema).up("2", "kept", |_, _| Ok(())).unwrap_err();
    assert!(error.message().starts_with("a hook for `kept` would never run"), "{error}");
}

#[test]
fn a_plan_needs_only_the_op_list() {
    let schema = schema();
    let plan =
        |from, text, to| Migrator::new(&schema).plan(&module(&schema, from, text), to).unwrap();
    assert_eq!(plan("1", "same 1", "3"), Plan::Unneeded);
    assert_eq!(plan("1", "print 1", "3"), Plan::Possible);
    assert_eq!(plan("2.5", ".version 1\npair 1, 2", "1"), Plan::Possible);
    assert_eq!(plan("3", "print 0, 1, true", "1"), Plan::DependsOnOperands);
    assert_eq!(
        plan("1", "gone", "3"),
        Plan::Blocked(vec!["`gone` is missing; it was last in vm@1".into()])
    );
}

#[test]
fn a_dropped_module_version_is_lifted_only_by_a_migration() {
    let schema = |migration: &str| {
        let releases = "[[release]]\nname = '1'\nmodule_versions = [1, 1]\nops.nop = {}";
        let text = format!(
            "dialect = 'vm'\nmodule_versions = [2, 2]\nops.nop = {{}}\n{migration}\n{releases}"
        );
        Schema::parse(&text).unwrap()
    };
    let (without, with) = (schema(""), schema("[migrate_from.1]"));
    let old = module(&with, "1", "nop");
    assert!(Migrator::new(&with).load(&old, "latest").is_ok());
    assert_eq!(Migrator::new(&with).migrate(&old, "latest").unwrap().header().version, Some(2));
    let (migrator, new) = (Migrator::new(&without), module(&with, "latest", "nop"));
    assert!(Migrator::new(&with).migrate(&new, "1").is_ok());
    assert!(migrator.migrate(&new, "1").unwrap_err().message().contains("broke with older"));
    for error in [migrator.load(&old, "latest").err(), migrator.migrate(&old, "latest").err()] {
        assert!(
            error.unwrap().message().contains("module version 1 is outside the reader's 2 to 2")
        );
    }
}

#[test]
fn operands_that_change_before_any_release_are_not_misread() {
    let draft = |operands: &str| {
        Schema::parse(&format!("dialect = 'vm'\nops.sub = {{ operands = [{operands}] }}")).unwrap()
    };
    let written = text::parse(".dialect vm\n%a = sub %a, %a", &draft("'lhs', 'rhs'")).unwrap();
    let load = |operands| load_strict(&written, &draft(operands), "latest").map(drop);
    assert!(load("'left', 'right', 'carry?'").is_ok());
    for operands in ["'rhs', 'lhs'", "'lhs', 'rhs: int'", "'lhs', 'rhs', 'carry'"] {
        let error = load(operands).unwrap_err();
        assert!(
            error.message().ends_with("while it was unreleased and had other operands"),
            "{error}"
        );
    }
    // An edit under the new operands does not vouch for the old instructions.
    let swapped = draft("'rhs', 'lhs'");
    let mut builder = written.edit(swapped.latest()).unwrap();
    builder.header_mut().name = Some("edited".into());
    assert!(load_strict(&builder.finish().unwrap(), &swapped, "latest").is_err());
}

#[test]
fn enumerants_that_change_their_numbers_are_never_misread() {
    let schema = |values: &str, rest: &str| {
        let op = "ops.cmp = { operands = ['how: Cmp', 'on: Lanes'] }";
        Schema::parse(&format!("dialect = 'vm'\nmodule_versions = [2, 2]\n{op}\n{values}\n{rest}"))
            .unwrap()
    };
    let old = "enums.Cmp = { Lt = 0, Gt = 1, Eq = 5 }\nbits.Lanes = { X = 1, Y = 2, Z = 4 }";
    let new = "enums.Cmp = { Gt = 0, Lt = 1, Same = { value = 5, aliases = ['Eq'] } }\nbits.Lanes = { X = 2, Y = 1, Z = 4 }";
    let text = "cmp Cmp.Lt, Lanes.X|Lanes.Z\ncmp Cmp.Eq, 0";
    let draft = module(&schema(old, ""), "latest", text);
    assert!(load_strict(&draft, &schema(new, ""), "latest").is_err());

    let released = format!(
        "[[release]]\nname = '1'\nmodule_versions = [1, 1]\n{old}\n\
         ops.cmp = {{ operands = ['how: Cmp', 'on: Lanes'] }}"
    );
    let undeclared = schema(new, &format!("[migrate_from.1]\n{released}"));
    let written = module(&undeclared, "1", text);
    assert_eq!(
        Migrator::new(&undeclared).load(&written, "latest").unwrap().unrecognized().count(),
        1
    );

    let declared = schema(new, &format!("migrate_from.1.cmp = 'by-name'\n{released}"));
    let frozen = irmod::compat::table::release(&declared, "2", &Decisions::default()).unwrap();
    for schema in [declared, Schema::parse(&frozen).unwrap()] {
        assert_eq!(schema.latest().op("cmp").unwrap().revision(), 1);
        let up = Migrator::new(&schema).migrate(&written, "latest").unwrap();
        assert_eq!(body(&schema, "latest", &up), "cmp Cmp.Lt, Lanes.X|Lanes.Z\ncmp Cmp.Same, 0");
        assert_eq!(plain(&Migrator::new(&schema).migrate(&up, "1").unwrap()), plain(&written));
    }
}

fn changed(new: &str, migration: &str) -> irmod::Result<Schema> {
    Schema::parse(&format!(
        "dialect = 'vm'\nops = {{ nop = {{}}, {new} }}\nmigrate_from.1 = {{ {migration} }}\n\
         [[release]]\nname = '1'\nops = {{ nop = {{}}, op = {{ operands = ['a', 'b: int'] }} }}"
    ))
}

#[test]
fn the_release_check_accepts_a_change_only_with_its_migration() {
    let cases = [
        ("op = { operands = ['b: int', 'a'] }", "op = 'by-name'"),
        ("op = { operands = ['a', 'b: int', 'c: int'] }", "op.defaults.c = 0"),
        ("new = { operands = ['a', 'b: int'] }", "op.to = 'new'"),
        ("", "op = 'hook'"),
    ];
    for (new, migration) in cases {
        let passes =
            |migration| check(&changed(new, migration).unwrap(), &Decisions::default()).passes();
        assert!(passes(migration) && !passes(""), "{new}");
    }
}

#[test]
fn a_mistake_in_a_migration_has_its_line() {
    let added = "op = { operands = ['a', 'b: int', 'c: int', 'd'] }";
    let cases = [
        (added, "po = 'hook'", "that release has no op `po`"),
        (added, "nop = 'hook'", "`nop` needs no migration"),
        (added, "op = 'by-name'", "the operand `c: int` needs a value"),
        (added, "op.defaults.e = 1", "the new `op` has no operand `e`"),
        (added, "op.defaults.c = 'x'", "`c` must be a number"),
        (added, "op.defaults.d = 1", "`d` can have no default"),
        (added, "op.defaults.b = 1", "the default of `b: int` is never used"),
        (added, "op.default.c = 1", "unknown key `default`"),
        ("op = { operands = ['a'] }", "op = {}", "the old operand `b: int` would be lost"),
        ("op = { operands = ['a', 'b: float'] }", "op = {}", "only a hook can turn the operand"),
        ("", "op = {}", "`op` is gone: name its successor with `to`"),
        ("", "op.to = 'new'", "the next release has no op `new`"),
    ];
    for (new, migration, message) in cases {
        let error = changed(new, migration).unwrap_err();
        assert!(error.message().starts_with(message), "{error}");
        assert!(matches!(error.place(), Some(Place::Text { line: 3, .. })), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whatever_goes_down_comes_back_up_the_same(
        op in proptest::sample::select(&["print", "add", "pair", "kept", "hint", "call 1, \"f\", 2.5,"][..]),
        operands in proptest::collection::vec(proptest::sample::select(&["0", "1", "0xffffffffffffffff", "null"][..]), 1..4),
        to in proptest::sample::select(&["1", "2", "2.5"][..]),
    ) {
        let schema = schema();
        let (migrator, new) = (Migrator::new(&schema), module(&schema, "3", &format!("{op} {}", operands.join(", "))));
        if let Ok(old) = migrator.migrate(&new, to) {
            prop_assert!(irmod::validate(&old, schema.table(to).unwrap()).is_ok());
            // A null at the end and no operand there are one and the same.
            let text = |module: &Module| body(&schema, "3", module).trim_end_matches(", null").to_owned();
            prop_assert_eq!(text(&migrator.migrate(&old, "3").unwrap()), text(&new));
        }
    }
}

#[test]
fn the_command_writes_nothing_unless_it_succeeds() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name);
    fs::write(path("vm.toml"), SCHEMA).unwrap();
    let migrate = |text: &str| {
        let old = module(&schema(), "2", text);
        old.write(path("in.irm"), Encoding::Compressed).unwrap();
        let arguments =
            ["--schema", "vm.toml", "migrate", "in.irm", "--to", "vm@1", "-o", "in.irm"];
        irmod(arguments).current_dir(scratch.path()).assert()
    };
    migrate("add 5, 7")
        .code(1)
        .stderr_eq("error: in.irm: cannot migrate [..]\n  `add` is missing[..]\n");
    assert_eq!(Module::open(path("in.irm")).unwrap().header().release.as_deref(), Some("2"));
    migrate("add 1, 7").success();
    let migrated = Module::open(path("in.irm")).unwrap();
    assert!(migrated.is_compressed());
    assert_eq!(body(&schema(), "1", &migrated), "inc 7");
}

#[test]
fn no_native_file_claims_a_release_that_would_not_load_it() {
    const SLANG: &str = "slang/2025.19.1/lighting.slang-module";
    let scratch = tempfile::tempdir().unwrap();
    let out = scratch.path().join("out");
    let migrate = |file, to| irmod(["migrate", "--to", to]).arg(fixture(file)).arg("-o").arg(&out);
    let refusals = [
        (SLANG, "slang@2026.14.1", "a Slang file holds an AST"),
        ("dxil/instance.dxil", "dxil@1.7.2308", "a DXIL container is signed"),
    ];
    for (file, to, cause) in refusals {
        migrate(file, to).assert().code(1).stderr_eq(format!("...\n  {cause}[..]\n"));
        assert!(!out.exists());
    }
    for (file, to) in [(SLANG, "slang@2025.19.1"), ("spirv/blur.comp.spv", "spirv@latest")] {
        migrate(file, to).assert().success();
        assert_eq!(fs::read(&out).unwrap(), fixture_bytes(file));
    }

    let packed = scratch.path().join("packed.irm");
    crate::support::fixture_module(SLANG).write(&packed, Encoding::Plain).unwrap();
    fs::remove_file(&out).unwrap();
    irmod(["migrate", "--to", "slang@2025.19.1"])
        .arg(packed)
        .arg("-o")
        .arg(&out)
        .assert()
        .success();
    assert_eq!(fs::read(&out).unwrap(), fixture_bytes(SLANG));

    let old = "slang/2025.15.1/tiles.slang-module";
    migrate(old, "slang@2025.19.1").arg("--ir-only").assert().success();
    let (registry, ir) = (Registry::new(), Module::open(&out).unwrap());
    load_strict(&ir, registry.schema("slang").unwrap(), "2025.19.1").unwrap();
    assert!(registry.to_native(&ir).unwrap_err().message().contains("only slangc can make"));
    let checker = irmod::compat::check::Checker::new(&registry, "slang@2025.19.1").unwrap();
    assert_ne!(checker.check(&ir).unwrap().answer, irmod::compat::check::Answer::Accepted);
}
