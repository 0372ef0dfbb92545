//! Schemas and upstream op tables, through everything that takes a table.

use std::path::Path;

use irmod::compat::Report;
use irmod::compat::table::{self, Baseline, Decisions, NewRelease, Project};
use irmod::dialects::upstream::{Constant, Input, Selection};
use irmod::{Builder, Migrator, Schema, Table, text};

use crate::{REGISTRY, scratch, split};

/// Divides an input into files.
pub const SEPARATOR: &[u8] = b"\n@@@\n";

/// An input is a schema, and perhaps a decisions file.
pub fn schema(input: &[u8]) {
    let pieces: Vec<_> = split(input, SEPARATOR).into_iter().map(String::from_utf8_lossy).collect();
    let decisions = pieces.get(1).and_then(|text| Decisions::parse(text).ok()).unwrap_or_default();
    let Ok(schema) = Schema::parse(&pieces[0]) else { return };
    let input = Input::schema(&schema, &REGISTRY);
    show(&table::lint(&input, &decisions));
    show(&table::check(&schema, &decisions));
    for release in schema.releases().take(3) {
        let old = Input::release(&schema, release.name(), &REGISTRY).unwrap();
        let _ = table::diff(&old, &input, &decisions).map(|report| show(&report));
        table::reading(release, schema.releases().last().unwrap(), &REGISTRY);
        migrate_every_op(&schema, release.table(), "latest");
        migrate_every_op(&schema, schema.latest(), release.name());
    }
    for op in schema.latest().ops().iter().take(3) {
        schema.changes_to(op.stable_name()).count();
    }
    if let Ok(updated) = table::update(&input) {
        let again = Input::schema(&Schema::parse(&updated.text).unwrap(), &REGISTRY);
        assert_eq!(table::update(&again).unwrap().assigned, []);
    }
    if let Ok(text) = table::release(&schema, "fuzzed", &decisions) {
        let released = Schema::parse(&text).unwrap();
        assert_eq!(listing(released.table("fuzzed").unwrap()), listing(schema.latest()), "{text}");
    }
    let folder = scratch();
    let path = folder.path().join("ops.toml");
    std::fs::write(&path, schema.text()).unwrap();
    let _ = irmod::codegen::source(path);
}

/// An input is a table, and perhaps its next version.
pub fn pair(input: &[u8]) {
    upstream(input, &["table", "next"], "next");
}

/// An input is a file's name, the text of `--ops`, the file, and perhaps one that it includes.
pub fn source_code(input: &[u8]) {
    let [name, ops, text, included @ ..] = &split(input, SEPARATOR)[..] else { return };
    let Some(name) =
        ["a.h", "a.rs", "a.py", "a.td", "a"].into_iter().find(|it| it.as_bytes() == *name)
    else {
        return;
    };
    let folder = scratch();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    std::fs::write(folder.path().join("more"), included.concat()).unwrap();
    let ops = Some(String::from_utf8_lossy(ops).into_owned()).filter(|it| !it.is_empty());
    let selection = Selection { ops, defines: vec!["SET=2".parse().unwrap()], dialect: None };
    let _ = Constant::read(&path, "VERSION", &selection.defines);
    let Ok(input) = Input::open_with(&path, &selection, &REGISTRY) else { return };
    show(&table::lint(&input, &Decisions::default()));
    show(&table::diff(&input, &input, &Decisions::default()).unwrap());
    import(&input, None, "1");

    // The other file also stands as the project's settings.
    std::fs::write(folder.path().join("irmod.toml"), included.concat()).unwrap();
    let project = Project::here(&REGISTRY).unwrap();
    let _ = project.diff(folder.path(), folder.path(), Baseline::Required).map(|it| show(&it));
}

/// An input is the files with these names: a table, its companions, and its `next` version.
pub fn upstream(input: &[u8], names: &[&str], next: &str) {
    let folder = scratch();
    for (name, content) in names.iter().zip(split(input, SEPARATOR)) {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let (Some(old), new) = (open(folder.path(), names[0]), open(folder.path(), next)) else {
        return;
    };
    let decisions = Decisions::default();
    show(&table::lint(&old, &decisions));
    let updated = table::update(&old);
    let history = import(&old, None, "1");
    if let Some(new) = new {
        let _ = table::diff(&old, &new, &decisions).map(|report| show(&report));
        history.and_then(|history| import(&new, Some(&history), "2"));
    }
    if let Ok(updated) = updated {
        std::fs::write(updated.file.unwrap(), &updated.text).unwrap();
        let again = Input::open(folder.path().join(names[0]), &REGISTRY).unwrap();
        assert_eq!(table::update(&again).unwrap().assigned, [], "{}", updated.text);
    }
}

fn open(folder: &Path, name: &str) -> Option<Input> {
    let path = folder.join(name);
    let input = path.exists().then(|| Input::open(path, &REGISTRY))?;
    input.inspect_err(|error| assert!(error.file().is_some(), "{error}")).ok()
}

/// A table that is imported reads back with the same ops.
fn import(input: &Input, history: Option<&Schema>, name: &str) -> Option<Schema> {
    let release = NewRelease::new(name);
    let text = table::import(input, history, &release, &Decisions::default()).ok()?;
    let schema = Schema::parse(&text).unwrap();
    assert_eq!(listing(schema.table(name).unwrap()), listing(input.table()), "{text}");
    Some(schema)
}

fn listing(table: &Table) -> Vec<String> {
    let line = |op: &irmod::schema::OpDef| {
        let operands: Vec<_> = op.operands().iter().map(ToString::to_string).collect();
        format!("{:?}", (op.id(), op.name(), operands, op.overloads(), op.result()))
    };
    let mut lines: Vec<_> = table.ops().iter().map(line).collect();
    lines.sort();
    lines
}

fn show(report: &Report) {
    report.to_string();
    for location in report.findings.iter().filter_map(|finding| finding.location.as_ref()) {
        let (line, marked) = location.excerpt();
        assert!(line.get(marked).is_some());
    }
}

/// Builds a module with each op of `table`, prints it and reads it back, and migrates it.
fn migrate_every_op(schema: &Schema, table: &Table, release: &str) {
    let mut builder = Builder::new(table);
    for op in table.ops() {
        builder.push(None, op).operands(op.operands().iter().map(|_| 1));
    }
    let module = builder.finish().unwrap();
    let _ = irmod::validate(&module, table);
    let printed = text::Printer::new(&module, table).unwrap().to_text().unwrap();
    let again = text::parse(&printed, schema).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(again.digest().unwrap(), module.digest().unwrap(), "{printed}");
    let _ = Migrator::new(schema).migrate(&module, release);
}
