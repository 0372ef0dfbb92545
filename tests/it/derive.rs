//! Derived values in each form, in a store, and under the command, which does not have their types.
//! `crates/irmod-core/tests/derive` has what needs only `irmod-core`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fs;
use std::path::Path;
use std::time::Duration;

use irmod::store::{Export, Key, Select, Store};
use irmod::{Encoding, ErrorKind, Ir, Label, Lazy, Location, Module, Registry, Unknown};

use crate::support::irmod;
use crate::support::rustc::Crate;

#[derive(Ir, Clone, Debug, PartialEq)]
enum Op {
    Push(Constant),
    Jump(Label),
    Switch(Vec<Label>, Option<Label>),
    Call {
        names: Vec<String>,
        #[irmod(location)]
        at: Location,
    },
    #[irmod(unknown)]
    Unknown(Unknown),
}

#[derive(Ir, Clone, Debug, PartialEq)]
enum Constant {
    Nothing(()),
    Integers(i8, u64, i128, u128),
    Floats(f32, f64, [f32; 2]),
    Text(String, char, Vec<u8>),
    Maybe(Option<Option<bool>>, Vec<Option<i16>>),
    Table(BTreeMap<(u8, i32), Register>, Vec<Register>),
    Größe { r#type: Vec<Vec<u16>> },
    Time(#[irmod(serde)] Duration),
    Function(Lazy<Code>),
}

#[derive(Ir, Clone, Debug, PartialEq)]
struct Register(u8);

#[derive(Ir, Clone, Debug, PartialEq)]
#[irmod(dialect = "vm", version = 3)]
struct Code {
    #[irmod(labelled)]
    ops: Vec<Op>,
    lines: Vec<Location>,
}

/// Every kind of field, `times` over.
fn code(times: usize) -> Code {
    let inner = Code { ops: vec![Op::Jump(Label(1))], lines: vec![] };
    let constants = [
        Constant::Nothing(()),
        Constant::Integers(-1, u64::MAX, i128::MIN, 1 << 63),
        Constant::Floats(-0.0, f64::INFINITY, [0.1, f32::MIN_POSITIVE]),
        Constant::Text("\"é\n".into(), '\0', vec![0, 255]),
        Constant::Maybe(Some(None), vec![None, Some(-300)]),
        Constant::Table([((1, -2), Register(3))].into(), vec![Register(9), Register(200)]),
        Constant::Größe { r#type: vec![vec![], vec![1000, 1]] },
        Constant::Time(Duration::MAX),
        Constant::Function(inner.into()),
    ];
    let at = Location { line: 7, column: 0 };
    let mut ops = Vec::from(constants.map(Op::Push));
    ops.push(Op::Call { names: vec![String::new(), "a".into()], at });
    ops.push(Op::Switch(vec![Label(0), Label(10), Label(11)], None));
    let ops = Vec::from_iter(ops.iter().cycle().take(times * ops.len()).cloned());
    Code { lines: vec![Location { line: 1, column: 300 }; ops.len()], ops }
}

fn module(code: &Code) -> Module {
    irmod::to_module(code).unwrap()
}

/// What the command prints.
#[track_caller]
fn run(folder: &Path, line: &str, status: i32) -> String {
    let output = irmod(line.split(' ')).current_dir(folder).assert().code(status);
    String::from_utf8(output.get_output().stdout.clone()).unwrap()
}

#[test]
fn a_compressed_module_gives_the_same_value_and_digest() {
    for code in [code(0), code(1), code(300)] {
        let file = module(&code).to_bytes(Encoding::Compressed).unwrap();
        assert_eq!(irmod::from_bytes::<Code>(&file).unwrap(), code);
        let compressed = Module::from_bytes(file).unwrap();
        compressed.verify().unwrap();
        assert_eq!(compressed.digest().unwrap(), module(&code).digest().unwrap());
        assert!(compressed.to_bytes(Encoding::Plain).unwrap() == irmod::to_bytes(&code).unwrap());
    }
}

#[test]
fn a_compressed_file_lends_its_strings_only_as_a_module() {
    #[derive(Ir, Debug)]
    #[irmod(dialect = "vm")]
    struct Name<'a>(&'a str);

    let file = irmod::to_module(&Name("main")).unwrap().to_bytes(Encoding::Compressed).unwrap();
    assert_eq!(irmod::from_bytes::<Name<'_>>(&file).unwrap_err().kind(), ErrorKind::Unsupported);
    let module = Module::from_bytes(file).unwrap();
    assert_eq!(irmod::from_module::<Name<'_>>(&module).unwrap().0, "main");
}

#[test]
fn a_deep_foreign_value_is_an_error_and_does_not_overflow_the_stack() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(dialect = "vm")]
    struct Json(#[irmod(serde)] serde_json::Value);

    let nested = |levels| Json((0..levels).fold(1.into(), |inner, _| vec![inner].into()));
    let reread = |json: &Json| irmod::from_bytes::<Json>(&irmod::to_bytes(json)?);
    assert_eq!(reread(&nested(127)).unwrap(), nested(127));
    assert!(reread(&nested(1000)).is_err());
}

#[test]
fn a_store_and_its_bundle_give_values_back() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("store")).unwrap();
    let codes = [code(1), code(2), code(300)];
    for code in &codes {
        store.put("main", &module(code)).unwrap();
    }
    store.export(folder.path().join("bundle"), Export::default()).unwrap();
    for name in ["store", "bundle"] {
        let store = Store::open(folder.path().join(name)).unwrap();
        let get = |number| irmod::from_module(&store.get("main", Select::Number(number))?);
        let read: [Code; 3] = [1, 2, 3].map(|number| get(number).unwrap());
        // The lazy fields are read only now.
        drop(store);
        assert_eq!(read, codes);
    }
}

#[test]
fn a_cached_value_is_a_hit_until_it_no_longer_fits() {
    #[derive(Ir, Debug, PartialEq)]
    #[irmod(dialect = "vm", version = 3, was = "Code")]
    struct Changed {
        ops: String,
    }

    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let key = Key::new("compiler").with("source");
    for times in [1, 2] {
        assert_eq!(store.get_or_insert_with(key, || Ok::<_, Infallible>(code(times))), Ok(code(1)));
    }
    for text in ["first", "second"] {
        let compile = || Ok::<_, Infallible>(Changed { ops: text.into() });
        assert_eq!(store.get_or_insert_with(key, compile), Ok(Changed { ops: "first".into() }));
    }
    let stats = store.stats().unwrap();
    assert_eq!((stats.hits, stats.misses), (2, 2));
}

#[test]
fn the_command_converts_a_module_without_its_types() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    for code in [code(0), code(1), code(120)] {
        let file = irmod::to_bytes(&code).unwrap();
        fs::write(folder.join("a.irm"), &file).unwrap();
        run(folder, "verify a.irm", 0);
        assert!(run(folder, "info a.irm", 0).contains("Code"));
        fs::write(folder.join("a.irt"), run(folder, "dump a.irm", 0)).unwrap();
        run(folder, "pack a.irt --compress -o small.irm", 0);
        run(folder, "diff a.irm small.irm", 0);
        run(folder, "pack small.irm -o b.irm", 0);
        let packed = Module::open(folder.join("b.irm")).unwrap();
        assert_eq!(packed.digest().unwrap(), module(&code).digest().unwrap());
        assert_eq!(irmod::from_module::<Code>(&packed).unwrap(), code);
    }
}

#[test]
fn a_dump_keeps_the_bits_of_every_float() {
    let nan = f32::from_bits(0xffa0_0001);
    let floats = Constant::Floats(nan, f64::from_bits(0x7ff << 52 | 1), [nan, -0.0]);
    let module = module(&Code { ops: vec![Op::Push(floats)], lines: vec![] });
    let registry = Registry::new();
    let text = registry.printer(&module, None).unwrap().to_text().unwrap();
    assert_eq!(registry.read(text).unwrap().digest().unwrap(), module.digest().unwrap());
}

#[test]
fn a_diff_shows_a_new_instruction_and_not_the_jumps_that_it_moves() {
    let scratch = tempfile::tempdir().unwrap();
    let push = || Op::Push(Constant::Nothing(()));
    let call = Op::Call { names: vec![], at: Location::default() };
    let old = vec![Op::Jump(Label(2)), push(), call.clone()];
    let new = vec![Op::Jump(Label(3)), push(), Op::Switch(vec![], None), call];
    for (name, ops) in [("old.irm", old), ("new.irm", new)] {
        let module = module(&Code { ops, lines: vec![] });
        module.write(scratch.path().join(name), Encoding::Plain).unwrap();
    }
    let diff = run(scratch.path(), "diff old.irm new.irm", 1);
    let changed = || diff.lines().filter(|line| line.trim_start().starts_with(['+', '-']));
    assert!(changed().any(|line| line.contains("Op.Switch")), "{diff}");
    assert!(!changed().any(|line| line.contains("Op.Jump")), "{diff}");
}

#[test]
fn the_derive_finds_its_crate_under_each_name() {
    let setups = [
        ("irmod = \"0.1\"", "irmod", "irmod"),
        ("irmod-core = \"0.1\"", "irmod_core", "irmod_core"),
        ("irmod = { package = \"irmod-core\" }", "irmod", "irmod_core"),
        ("other = { package = \"irmod-core\" }", "other", "irmod_core"),
    ];
    for (dependency, name, library) in setups {
        let renamed = if name == "other" { "#[irmod(crate = other)]" } else { "" };
        let main = format!(
            "use {name}::Ir;
            #[derive(Ir)] {renamed} #[irmod(dialect = \"vm\")] struct Code(Op);
            #[derive({name}::Ir)] {renamed} enum Op {{ Push(u8) }}
            fn main() {{
                let file = {name}::to_bytes(&Code(Op::Push(7))).unwrap();
                let Code(Op::Push(value)) = {name}::from_bytes(&file).unwrap();
                print!(\"{{value}}\");
            }}"
        );
        let scratch = tempfile::tempdir().unwrap();
        fs::write(scratch.path().join("Cargo.toml"), format!("[dependencies]\n{dependency}"))
            .unwrap();
        fs::write(scratch.path().join("main.rs"), main).unwrap();
        let program =
            Crate::at(scratch.path()).with_only(name, library).compile("main.rs", &[], &[]);
        snapbox::cmd::Command::new(program).assert().success().stdout_eq("7");
    }
}

#[test]
fn the_example_in_the_readme_runs() {
    let readme = include_str!("../../README.md");
    let (example, _) = readme.split_once("```rust\n").unwrap().1.split_once("```").unwrap();
    let end = "print!(\"{}\", code.name); Ok(())";
    let scratch = tempfile::tempdir().unwrap();
    let main = format!("fn main() -> irmod::Result<()> {{ {example} {end} }}");
    fs::write(scratch.path().join("main.rs"), main).unwrap();
    let program =
        Crate::at(scratch.path()).with_only("irmod", "irmod").compile("main.rs", &[], &[]);
    snapbox::cmd::Command::new(program).assert().success().stdout_eq("f");
}
