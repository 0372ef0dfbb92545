//! A module under a table that is not its writer's.

use irmod::module::VersionFit;
use irmod::schema::OpDef;
use irmod::{
    Builder, Encoding, ErrorKind, Loader, Migrator, Module, Op, Operand, Registry, Schema,
};

use crate::support::load_strict;

fn schema(body: &str) -> Schema {
    Schema::parse(&format!("dialect = 'calc'\n{body}")).unwrap()
}

/// A stored module with one instruction of each of the schema's ops.
fn one_of_each(schema: &Schema, version: Option<u64>) -> Module {
    let mut builder = Builder::new(schema.latest());
    builder.header_mut().version = version;
    for op in schema.latest().ops() {
        builder.push(None, op).operand(op.name());
    }
    Module::from_bytes(builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap()).unwrap()
}

/// For each instruction, the name that its writer used and the one that the reader does.
fn read(module: &Module, reader: &Schema) -> Vec<String> {
    let view = module.load(reader.latest()).unwrap();
    let describe = |inst: irmod::Inst<'_, Op<'_>>| {
        let written = String::from_utf8_lossy(inst.operand(0).unwrap().bytes().unwrap());
        format!("{written} -> {}", inst.op().known().map_or("?", |op| op.name()))
    };
    let mut lines: Vec<_> = view.instructions().unwrap().map(describe).collect();
    lines.sort();
    lines
}

#[test]
fn ops_resolve_by_stable_name_both_ways() {
    let old = schema("[ops]\nadd = { id = 1 }\nmul = { id = 2 }\nneg = { id = 3 }");
    let new = schema("[ops]\ndiv = { id = 3 }\nmul = { id = 1 }\nsum = { id = 2, was = 'add' }");
    assert_eq!(read(&one_of_each(&old, None), &new), ["add -> sum", "mul -> mul", "neg -> ?"]);
    assert_eq!(read(&one_of_each(&new, None), &old), ["div -> ?", "mul -> mul", "sum -> add"]);
}

#[test]
fn another_operand_revision_is_never_taken_for_the_readers() {
    let (old, new) = (schema("[ops]\nshift = {}"), schema("[ops]\nshift = { revision = 1 }"));
    assert_eq!(read(&one_of_each(&new, None), &old), ["shift -> ?"]);
    assert_eq!(read(&one_of_each(&old, None), &new), ["shift -> ?"]);
    let error = load_strict(&one_of_each(&new, None), &old, "latest").unwrap_err();
    assert!(
        error.message().contains("`shift` has operand revision 1, and the reader's is 0"),
        "{error}"
    );
}

#[test]
fn the_fallback_is_not_an_op_called_unrecognized() {
    let module = one_of_each(&schema("[ops]\nUnrecognized = {}\nother = {}"), None);
    let lines = read(&module, &schema("[ops]\nUnrecognized = {}"));
    assert_eq!(lines, ["Unrecognized -> Unrecognized", "other -> ?"]);
}

#[test]
fn module_versions_below_at_and_above_the_range() {
    let reader = schema("module_versions = [2, 4]\n[ops]\nadd = {}");
    for (version, fit, loads, loads_strictly) in [
        (1, VersionFit::Below, false, false),
        (2, VersionFit::Within, true, true),
        (4, VersionFit::Within, true, true),
        (5, VersionFit::Above, true, false),
    ] {
        let module = one_of_each(&reader, Some(version));
        assert_eq!(module.version_fit(reader.latest()), fit);
        assert_eq!(module.load(reader.latest()).is_ok(), loads);
        let strict =
            load_strict(&module, &reader, "latest").map(drop).map_err(|error| error.kind());
        assert_eq!(strict, if loads_strictly { Ok(()) } else { Err(ErrorKind::Incompatible) });
        let summary = irmod::Registry::new().summarize(&module, Some(reader.latest())).unwrap();
        assert_eq!((summary.version_fit, summary.instructions), (fit, 1));
    }
}

#[test]
fn a_table_of_another_dialect_is_refused() {
    let module = one_of_each(&schema("[ops]\nnop = {}"), None);
    let error = module.load(irmod::dialects::slang::schema().latest()).unwrap_err();
    assert_eq!(error.message(), "the module's dialect is \"calc\", not \"slang\"");
}

#[test]
fn a_refusal_gives_the_missing_ops_as_data() {
    let history =
        schema("ops = { add = {}, pow = { id = 9 } }\n[[release]]\nname = '1'\nops.add = {}");
    let mut builder = Builder::new(history.latest());
    for op in ["add", "pow", "pow"] {
        builder.push(None, history.latest().op(op).unwrap());
    }
    let module = builder.finish().unwrap();
    let loaded = load_strict(&module, &history, "1").unwrap_err();
    let migrated = Migrator::new(&history).migrate(&module, "1").unwrap_err();
    for error in [loaded, migrated] {
        let [op] = error.missing_ops() else { panic!("{error}") };
        assert_eq!((op.name.as_deref(), op.id, op.instructions), (Some("pow"), Some(9), 2));
        assert_eq!(op.first_release.as_deref(), Some("unreleased"));
    }
}

#[test]
fn an_error_keeps_its_source() {
    let error = Module::open("no such file").unwrap_err();
    let source = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!(source.unwrap().kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn every_way_to_load_migrates_and_takes_the_same_spellings_of_a_release() {
    let history = schema(
        "ops.show = { operands = ['width: int'] }
         migrate_from.1.show = { defaults = { width = 8 } }
         release = [{ name = '1', ops.show = {} }]",
    );
    let module = irmod::text::parse(".dialect calc\n.release 1\nshow", &history).unwrap();
    let mut registry = Registry::new();
    registry.add(history.clone());
    for release in ["calc@latest", "latest"] {
        for view in [
            Loader::new(&history, release).unwrap().load(&module),
            Migrator::new(&history).load(&module, release),
            registry.load(&module, release),
        ] {
            let view = view.unwrap();
            let inst = view.instructions().unwrap().next().unwrap();
            assert_eq!(inst.operand(0), Some(Operand::Literal(8)));
        }
    }
}

#[test]
fn owned_handles_outlive_their_schema_and_cross_threads() {
    let (view, table) = {
        let history = schema("[ops]\nadd = {}");
        let module = one_of_each(&schema("[ops]\nadd = {}\nmul = {}"), None);
        (
            module.load(history.latest()).unwrap().into_owned(),
            history.shared_table("latest").unwrap(),
        )
    };
    let read = move || {
        let names = view.instructions().unwrap().map(|inst| view.op(inst).known().map(OpDef::name));
        assert_eq!(Vec::from_iter(names), [Some(table.ops()[0].name()), None]);
    };
    std::thread::spawn(read).join().unwrap();
}
