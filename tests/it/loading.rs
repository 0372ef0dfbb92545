//! A module under a table that is not its writer's.

use irmod::module::VersionFit;
use irmod::{Builder, Encoding, ErrorKind, Module, Op, Schema};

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
