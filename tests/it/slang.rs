//! Slang modules.

use irmod::{Encoding, ErrorKind, Module, Operand, Registry, SymbolKind};

use crate::support::forest::Forest;
use crate::support::load_strict;
use crate::support::{fixture, fixture_bytes, fixture_module, native_fixtures};

const OLD_TILES: &str = "slang/2026.4.1/tiles.slang-module";
const NEW_TILES: &str = "slang/2026.14.1/tiles.slang-module";

fn stored(file: &[u8]) -> Module {
    let registry = Registry::new();
    let module = registry.read(file.to_vec()).unwrap();
    let [plain, _] = [Encoding::Plain, Encoding::Compressed].map(|encoding| {
        let stored = Module::from_bytes(module.to_bytes(encoding).unwrap()).unwrap();
        assert!(registry.to_native(&stored).unwrap() == file);
        stored
    });
    plain
}

/// Replaces the first place where `old` occurs.
fn patched(mut file: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = file.windows(old.len()).position(|bytes| bytes == old).unwrap();
    file[at..at + old.len()].copy_from_slice(new);
    file
}

/// The header of an instruction.
fn header(id: u32, operands: u32) -> Vec<u8> {
    [id, operands].map(u32::to_le_bytes).concat()
}

/// The fixture as a compiler that no table knows would write it.
fn from_the_future() -> Vec<u8> {
    patched(fixture_bytes(NEW_TILES), b"2026.14.1", b"2099.99.9")
}

#[test]
fn fixtures_come_back_and_are_wholly_recognized_by_their_own_release() {
    let registry = Registry::new();
    for path in native_fixtures("slang") {
        let module = stored(&std::fs::read(&path).unwrap());
        let release = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        assert_eq!(module.header().release.as_deref(), Some(release));
        load_strict(&module, registry.schema("slang").unwrap(), release).unwrap();
        let names: Vec<_> = module.attachments().filter_map(|it| it.name()).collect();
        assert_eq!(names, ["ast", "container"]);
    }
}

#[test]
fn constexpr_add_resolves_across_its_renumbering() {
    let registry = Registry::new();
    for (file, written, reader, read) in
        [(OLD_TILES, 737, "slang@2026.14.1", 825), (NEW_TILES, 825, "slang@2026.4.1", 737)]
    {
        let view = registry.load(&stored(&fixture_bytes(file)), reader).unwrap();
        let (_, op, count) = view.ops().find(|(op, ..)| op.id == Some(written)).unwrap();
        let op = op.known().unwrap();
        assert_eq!((op.name(), op.id(), count), ("constexprAdd", Some(read), 4));
    }
}

#[test]
fn strict_loading_names_the_op_the_writer_and_the_reader() {
    let schema = irmod::dialects::slang::schema();
    let error = load_strict(&fixture_module(NEW_TILES), schema, "2025.21.1").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
    snapbox::assert_data_eq!(
        error.message(),
        "slang@2025.21.1 cannot read this module from slang@2026.14.1:
  module version 27 is outside the reader's 4 to 5
  `constexprAdd` is missing; it is first in slang@2026.[..]"
    );
}

#[test]
fn symbols_are_linkage_names_source_names_and_entry_points() {
    let lighting = fixture_module("slang/2026.14.1/lighting.slang-module");
    let has = |module: &Module, kind, prefix: &str| {
        module
            .symbols()
            .unwrap()
            .iter()
            .any(|it| it.kind == kind && it.name.starts_with(prefix.as_bytes()))
    };
    assert!(has(&lighting, SymbolKind::Export, "_S8lighting7lambert"));
    assert!(has(&lighting, SymbolKind::Import, "_S4core"));
    assert!(has(&lighting, SymbolKind::Local, "lambert"));
    let scale = fixture_module("slang/2026.14.1/scale-target.slang-module");
    assert!(has(&scale, SymbolKind::EntryPoint, "scale"));
}

#[test]
fn a_later_compilers_new_op_is_unrecognized_and_has_no_guessed_name() {
    let module = stored(&patched(from_the_future(), &header(825, 2), &header(5000, 2)));
    assert_eq!(
        (module.header().release.as_deref(), module.header().producer.as_deref()),
        (None, Some("2099.99.9"))
    );
    let registry = Registry::new();
    let view = registry.load(&module, "slang@latest").unwrap();
    let unknown: Vec<_> = view.unrecognized().map(|(op, count)| (op.name, op.id, count)).collect();
    assert_eq!(unknown, [(None, Some(5000), 1)]);

    // The ID that constexprAdd once had is free, and a later compiler may mean anything by it.
    let module = stored(&patched(from_the_future(), &header(825, 2), &header(737, 2)));
    assert_eq!(
        registry.load(&module, "slang@2026.4.1").unwrap().unrecognized().next().unwrap().0.id,
        Some(737)
    );
}

#[test]
fn an_unnamed_op_resolves_once_the_schema_has_its_writer() {
    let module = stored(&patched(from_the_future(), &header(825, 2), &header(5000, 2)));
    let built_in = irmod::dialects::slang::schema().text();
    let later = "[[release]]\nname = '2099.99.9'\n[release.ops]\nnovel = { id = 5000 }\n[[release]]\nname = '2100.1'";
    let mut registry = Registry::new();
    registry.add(irmod::Schema::parse(&format!("{built_in}\n{later}")).unwrap());
    assert_eq!(registry.load(&module, "slang@2100.1").unwrap().unrecognized().count(), 0);
}

#[test]
fn a_later_compilers_new_kind_of_constant_still_comes_back() {
    for (id, attachment) in [(147, "literals"), (151, "string-bytes")] {
        let (old, new) = (header(id, 0), header(5000, 0));
        let module = stored(&patched(from_the_future(), &old, &new));
        assert!(module.attachment(attachment).is_some());
        let damaged = patched(fixture_bytes(NEW_TILES), &old, &header(2, 0));
        assert!(Registry::new().read(damaged).unwrap_err().message().contains("constants"));
    }
}

#[test]
fn a_module_from_before_stable_ids_says_so() {
    let error = Registry::new().open(fixture("slang/2025.11.1/tiles.slang-module")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("before 2025.13, which had no stable IDs"));
}

#[test]
fn an_edit_under_another_table_is_written_with_the_writers_ids() {
    let (registry, module) = (Registry::new(), fixture_module(OLD_TILES));
    let table = registry.table("slang@2026.14.1").unwrap();
    let view = module.load(table).unwrap();
    let add = view.instructions().unwrap().find(|inst| inst.stored_op().id == Some(737)).unwrap();
    let with = |op| {
        let mut builder = module.edit(table).unwrap();
        builder.insert_before(add.id(), op).ty(add.ty()).operands(add.operands());
        let string = table.by_id(151).unwrap();
        builder
            .push(view.roots().unwrap().next().unwrap().id(), string)
            .operand(Operand::Bytes(b"new"));
        builder.finish().unwrap()
    };
    let edited = with(table.op("constexprAdd").unwrap());
    let read = registry.read(registry.to_native(&edited).unwrap()).unwrap();
    assert_eq!(Forest::of(&read).unwrap(), Forest::of(&edited).unwrap());
    assert_eq!(read.ops().find(|(op, _)| op.id == Some(737)).unwrap().1, 5);

    let old = registry.table("slang@2026.4.1").unwrap();
    let newer =
        table.ops().iter().find(|op| old.by_stable_name(op.stable_name()).is_none()).unwrap();
    assert_eq!(registry.to_native(&with(newer)).unwrap_err().kind(), ErrorKind::Incompatible);
}

#[test]
fn an_edit_cannot_claim_a_module_version_that_the_writer_lacks() {
    let (registry, module) = (Registry::new(), fixture_module(OLD_TILES));
    let mut builder = module.edit(registry.table("slang@latest").unwrap()).unwrap();
    builder.header_mut().version = Some(14);
    let error = registry.to_native(&builder.finish().unwrap()).unwrap_err();
    assert!(error.message().ends_with("slang@2026.4.1, which has no module version 14"));
}

#[test]
fn a_module_in_a_core_archive_comes_back() {
    let module = fixture_bytes("slang/2025.15.1/tiles.slang-module");
    let chunk = |tag: &[u8], body: &[u8]| [tag, &(body.len() as u32).to_le_bytes(), body].concat();
    for (method, data) in [(0u32, module.clone()), (2, lz4_flex::block::compress(&module))] {
        let sizes = [data.len() as u32, module.len() as u32, 5, 1].map(u32::to_le_bytes).concat();
        let entry = chunk(b"Sfil", &[&sizes[..], b"core\0", &data].concat());
        let archive = chunk(
            b"RIFF",
            &[&b"Scon"[..], &chunk(b"Shea", &method.to_le_bytes()), &entry].concat(),
        );
        assert_eq!(
            Forest::of(&stored(&archive)).unwrap().nodes,
            Forest::of(&stored(&module)).unwrap().nodes
        );
    }
}
