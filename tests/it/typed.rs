//! Generated code, an enum of one's own, and validation.

use std::fs;

use irmod::compat::check::{Answer, Checker};
use irmod::{Builder, Dialect, Encoding, ErrorKind, Module, OpEnum, Registry, Schema, SymbolKind};
use irmod::{codegen, text, validate};
use snapbox::cmd::Command;

use crate::support::load_strict;
use crate::support::rustc::Crate;
use crate::support::{native_fixtures, repository};

#[test]
fn generated_code_compiles_and_works_whatever_the_names() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name);
    fs::create_dir(path("src")).unwrap();
    for name in ["ops.toml", "src/main.rs"] {
        fs::copy(repository("tests/it/awkward").join(name), path(name)).unwrap();
    }
    fs::write(path("build.rs"), "fn main() { irmod::codegen::build(\"ops.toml\") }").unwrap();
    Command::new(Crate::at(scratch.path()).build(false)).assert().success();

    // The same for the small crates.
    let main = fs::read_to_string(path("src/main.rs")).unwrap();
    fs::write(path("src/main.rs"), main.replace("irmod::", "irmod_core::")).unwrap();
    fs::write(path("build.rs"), "fn main() { irmod_schema::codegen::build(\"ops.toml\") }")
        .unwrap();
    Command::new(Crate::at(scratch.path()).build(false)).assert().success();

    fs::write(path("ops.toml"), "dialect = 'a'\n[ops]\nnop = { operand = [] }").unwrap();
    let printed = Crate::at(scratch.path()).run_build_script();
    assert!(printed.contains("\ncargo::error=ops.toml:3:9: unknown key `operand`"), "{printed}");
}

#[test]
fn committed_code_holds_its_schema_and_a_test_finds_it_stale() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name);
    // Runs of spaces and escapes fall on the starts of the lines of the generated literal.
    let doc = " ".repeat(200) + &"\"\\é".repeat(50);
    let schema = format!("dialect = 'calc'\n[ops]\nnop = {{ doc = '{doc}' }}\n");
    fs::create_dir(path("src")).unwrap();
    fs::write(path("src/ops.toml"), &schema).unwrap();
    let code = irmod_schema::codegen::source(path("src/ops.toml")).unwrap();
    let main = format!(
        "fn main() {{
            assert_eq!(ops::DIALECT.def(ops::Op::Nop).doc(), Some({doc:?}));
            irmod_schema::assert_compatible(&ops::DIALECT);
        }}"
    );
    fs::write(path("src/main.rs"), code + &main).unwrap();
    let run = || {
        let program = Crate::at(scratch.path()).compile("src/main.rs", &["src/ops.toml"], &[]);
        Command::new(program).assert()
    };
    run().success();

    fs::write(path("src/ops.toml"), schema + "# A comment.").unwrap();
    run()
        .failure()
        .stderr_eq("...\nthe schema or irmod has changed since this code was generated\n...");
}

fn generate(ops: &str) -> irmod::Result<String> {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("ops.toml");
    fs::write(&path, format!("dialect = 'calc'\n[ops]\n{ops}")).unwrap();
    codegen::source(path)
}

#[test]
fn a_schema_that_would_not_compile_is_refused_with_its_line() {
    let cases = [
        ("b = { operands = ['x: itn'] }", "the operand `x: itn` is of an unknown kind"),
        ("b = { operands = ['x: [string]'] }", "generated code has no type for `x: [string]`"),
        ("b = { operands = ['x*', 'y'] }", "the operands of `b` must be the required ones"),
        ("b = { operands = ['x-y', 'x_y'] }", "both `x-y` and `x_y` would be `x_y` in Rust"),
        ("b = { parents = ['fnuc'] }", "`b` lists the unknown parent `fnuc`"),
        ("A = {}", "both `a` and `A` would be `A` in Rust"),
        ("'+' = {}", "`+` makes no Rust name"),
        ("b = { id = 1 }", "ID 1"),
    ];
    for (op, message) in cases {
        let first = if op.contains("id = 1") { "a = { id = 1 }" } else { "a = {}" };
        let error = generate(&format!("{first}\n{op}")).unwrap_err();
        assert!(error.to_string().contains("ops.toml:4:"), "{error}");
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn reordering_a_schema_changes_no_item_and_no_stored_byte() {
    let ops = ["number = { operands = ['value: int'] }", "add = { operands = ['lhs', 'rhs'] }"];
    let outputs = [ops.join("\n"), format!("{}\n{}", ops[1], ops[0])].map(|ops| {
        let schema = Schema::parse(&format!("dialect = 'calc'\n[ops]\n{ops}")).unwrap();
        let (mut builder, table) = (Builder::new(schema.latest()), schema.latest());
        let one = builder.push(None, table.op("number").unwrap()).operand(1).id();
        builder.push(None, table.op("add").unwrap()).operands([one, one]);
        // The schema itself is embedded as it is written, so only that constant may differ.
        let code = generate(&ops).unwrap();
        let (before, rest) = code.split_once("const PRECOMPILED").unwrap();
        let (_, after) = rest.split_once("\"\n        );\n").unwrap();
        (before.to_owned() + after, builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap())
    });
    assert_eq!(outputs[0], outputs[1]);
}

macro_rules! own_enum {
    ($dialect:ident: $name:ident { $($variant:ident = $op:literal),* }, $schema:expr) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum $name { $($variant),* }

        impl OpEnum for $name {
            const SCHEMA: &str = concat!("dialect = 'own'\n", $schema);
            const NAMES: &[(Self, &str)] = &[$((Self::$variant, $op)),*];
        }

        static $dialect: Dialect<$name> = Dialect::new();
    };
}

#[test]
fn an_enum_of_ones_own_survives_reordering_and_refuses_what_it_lacks() {
    own_enum!(OLD: Old { Push = "push", Pop = "pop" }, "ops = { push = {}, pop = {} }");
    own_enum!(
        NEW: New { Dup = "dup", Drop = "drop", Push = "push" },
        "ops = { push = {}, dup = {}, drop = { was = 'pop' } }"
    );
    let build = |ops: &[New]| {
        let mut builder = NEW.builder();
        ops.iter().for_each(|&op| _ = builder.push(None, NEW.def(op)));
        builder.finish().unwrap()
    };
    let view = OLD.load(&build(&[New::Push, New::Drop])).unwrap();
    assert!(view.instructions().unwrap().map(|inst| inst.op()).eq([Old::Push, Old::Pop]));
    let structural = text::parse(".dialect own\nirmod.type", OLD.schema()).unwrap();
    assert_eq!(OLD.load(&structural).unwrap_err().kind(), ErrorKind::Incompatible);
    let error = OLD.load(&build(&[New::Dup])).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Incompatible && error.message().contains("`dup` is missing")
    );
}

#[test]
#[should_panic = "`pop` has no variant"]
fn the_assertion_finds_an_op_with_no_variant() {
    own_enum!(OWN: Own { Push = "push" }, "ops = { push = {}, pop = {} }");
    OWN.assert_compatible();
}

#[test]
#[should_panic = "`pop` was removed"]
fn the_assertion_finds_a_break() {
    own_enum!(
        OWN: Own { Push = "push" },
        "ops.push = {}\nrelease = [{ name = '1', ops = { push = {}, pop = {} } }]"
    );
    OWN.assert_compatible();
}

#[test]
#[should_panic = "declares a hook for `pop` of release 1"]
fn the_assertion_finds_a_missing_hook() {
    own_enum!(
        OWN: Own { Push = "push" },
        "ops.push = {}\nmigrate_from.1.pop = 'hook'\n\
         release = [{ name = '1', ops = { push = {}, pop = {} } }]"
    );
    OWN.assert_compatible();
}

#[test]
fn validation_names_each_instruction_at_fault() {
    let schema = Schema::read(repository("examples/tally/language/v3/ops.toml")).unwrap();
    let text = ".dialect tally
        .op later
        %f = func 0 {
          %n = number 1, 2
          call %n
          call %f, %n, 3
          print %n, 2
          text \"\\xff\"
          exit_unless %n
          %later = later 1 { exit_unless %n }
          call %later
        }
        return";
    let error = validate(&text::parse(text, &schema).unwrap(), schema.latest()).unwrap_err();
    let expected = "the module is not valid in tally@3:
  instruction 1 (`number`) has 2 operands, but takes 1
  instruction 2 (`call`) has `number` as `callee: func`
  instruction 3 (`call`) has the number 3 as `arguments*`
  instruction 4 (`print`) has the number 2 as `newline: bool`
  instruction 5 (`text`) has bytes that are not UTF-8 as `text: string`
  instruction 6 (`exit_unless`) is in `func`, but belongs in `loop`
  instruction 10 (`return`) has 0 operands, but takes 1
  instruction 10 (`return`) has no parent, but belongs in `Region` or `func`";
    assert_eq!(error.message(), expected);
}

#[test]
fn what_real_compilers_wrote_is_valid() {
    let registry = Registry::new();
    for path in ["slang", "spirv", "dxil"].into_iter().flat_map(native_fixtures) {
        let module = registry.open(path).unwrap();
        validate(&module, registry.default_table(&module).unwrap()).unwrap();
    }
}

#[test]
#[should_panic = "the schema has changed since this code was generated"]
fn code_that_was_generated_from_another_schema_is_refused() {
    #[derive(Clone, Copy, PartialEq)]
    struct Sub;
    impl OpEnum for Sub {
        const SCHEMA: &str = "dialect = 'calc'\nops.sub.operands = ['rhs', 'lhs']";
        const NAMES: &[(Self, &str)] = &[(Self, "sub")];
        const GENERATED_FROM: Option<&str> = Some("d67aedf50e50c7c4");
    }
    let generated = generate("sub.operands = ['lhs', 'rhs']").unwrap();
    assert!(generated.contains(Sub::GENERATED_FROM.unwrap()));
    static CALC: Dialect<Sub> = Dialect::new();
    CALC.table();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Older {
    Put,
    Unknown,
}

impl OpEnum for Older {
    const SCHEMA: &str = "dialect = 'x'
        ops.put.operands = ['mode: Mode', 'access: Access', 'n: int']
        enums.Mode = { Fast = 0, Step = { value = 1, parameters = ['by: Access'] } }
        bits.Access = { Read = 1 }";
    const NAMES: &[(Self, &str)] = &[(Self::Put, "put")];
    const UNRECOGNIZED: Option<Self> = Some(Self::Unknown);
}

#[test]
fn an_instruction_with_later_operands_is_unrecognized_and_its_neighbours_are_not() {
    static OLDER: Dialect<Older> = Dialect::new();
    let newer = Schema::parse(
        "dialect = 'x'
        ops.put.operands = ['mode: Mode', 'access: Access', 'n: int?', 'loud: bool?']
        enums.Mode = { Fast = 0, Step = { value = 1, parameters = ['by: Access'] }, Slow = 2 }
        bits.Access = { Read = 1, Write = 2 }",
    )
    .unwrap();
    let mut registry = Registry::new();
    registry.add(OLDER.schema().clone());
    let checker = Checker::new(&registry, "x@latest").unwrap();
    let cases: [(&[u64], _); 7] = [
        (&[0, 1, 7], Older::Put),
        (&[1, 1, 0, 7], Older::Put),
        (&[2, 1, 7], Older::Unknown),
        (&[0, 3, 7], Older::Unknown),
        (&[1, 2, 0, 7], Older::Unknown),
        (&[0, 1, 7, 1], Older::Unknown),
        (&[0, 1], Older::Unknown),
    ];
    for (operands, expected) in cases {
        // Enough for the last one to be in a second block.
        const BEFORE: usize = 2100;
        let (mut builder, put) = (Builder::new(newer.latest()), newer.latest().op("put").unwrap());
        (0..BEFORE).for_each(|_| _ = builder.push(None, put).operands([0u64, 0, 0]));
        let last = builder.push(None, put).operands(operands.iter().copied()).id();
        builder.symbol("last", SymbolKind::Export, last);
        let file = builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap();
        let module = Module::from_bytes(file.clone()).unwrap();

        let view = OLDER.load(&module).unwrap();
        let last = view.symbol("last").unwrap();
        assert_eq!((last.op(), last.stored_op().name), (expected, Some("put")), "{operands:?}");
        assert!(last.operands().map(|it| it.literal().unwrap()).eq(operands.iter().copied()));
        assert!(view.instructions().unwrap().take(BEFORE).all(|it| it.op() == Older::Put));
        assert!(view.module().to_bytes(Encoding::Plain).unwrap() == file);

        let whole = if expected == Older::Put { Ok(()) } else { Err(ErrorKind::Incompatible) };
        assert_eq!(OLDER.load_whole(&module).map(drop).map_err(|it| it.kind()), whole);
        assert_eq!(OLDER.load_strict(&module).map(drop).map_err(|it| it.kind()), whole);
        let strict = load_strict(&module, OLDER.schema(), "latest");
        assert_eq!(strict.map(drop).map_err(|it| it.kind()), whole);
        assert_eq!(checker.check(&module).unwrap().answer == Answer::Accepted, whole.is_ok());
    }
}

#[test]
fn a_value_that_was_removed_is_unrecognized_even_after_a_migration() {
    own_enum!(
        OWN: Own { Put = "put" },
        "ops.put.operands = ['mode: Mode']\nenums.Mode = { Fast = 0 }
        migrate_from.1.old = { to = 'put' }
        [[release]]\nname = '1'\nenums.Mode = { Fast = 0, Slow = 1 }
        ops = { put.operands = ['mode: Mode'], old.operands = ['mode: Mode'] }"
    );
    let load = |body| {
        let module = text::parse(format!(".dialect own\n.release 1\n{body}"), OWN.schema());
        OWN.load_whole(&module.unwrap()).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(load("old 0\nput 0"), Ok(()));
    for body in ["put 1", "old 0\nput 1"] {
        assert!(load(body).unwrap_err().contains("`put` has the Mode 1"), "{body}");
    }
}
