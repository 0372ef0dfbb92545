//! SPIR-V modules.

use std::collections::BTreeMap;
use std::process::Command;

use irmod::{Encoding, ErrorKind, Module, Operand, Registry, SymbolKind};
use proptest::prelude::*;

use crate::support::forest::{Forest, Value};
use crate::support::load_strict;
use crate::support::{fixture_bytes, fixture_module, native_fixtures, seeded};

/// A binary from instructions, each an opcode and its words.
pub fn binary(instructions: &[&[u32]]) -> Vec<u8> {
    let mut words = vec![0x0723_0203, 0x0001_0300, 0, 100, 0];
    for instruction in instructions {
        words.push((instruction.len() as u32) << 16 | instruction[0]);
        words.extend(&instruction[1..]);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn big_endian(file: &[u8]) -> Vec<u8> {
    file.chunks(4).flat_map(|word| word.iter().rev().copied()).collect()
}

/// Stores a file in both forms, checks that it comes back, and returns the stored module.
fn stored(file: &[u8]) -> Module {
    let registry = Registry::new();
    let module = registry.read(file.to_vec()).unwrap();
    assert_eq!(module.digest().unwrap().as_bytes(), blake3::hash(file).as_bytes());
    let [plain, _] = [Encoding::Plain, Encoding::Compressed].map(|encoding| {
        let stored = Module::from_bytes(module.to_bytes(encoding).unwrap()).unwrap();
        assert!(registry.to_native(&stored).unwrap() == file);
        stored
    });
    plain
}

fn operands(instructions: &[&[u32]]) -> Vec<Value> {
    Forest::of(&stored(&binary(instructions))).unwrap().nodes.pop().unwrap().operands
}

#[test]
fn fixtures_come_back_in_either_byte_order() {
    for path in native_fixtures("spirv") {
        let file = std::fs::read(path).unwrap();
        let [little, big] =
            [&file, &big_endian(&file)].map(|file| Forest::of(&stored(file)).unwrap());
        assert_eq!((little.nodes, little.symbols), (big.nodes, big.symbols));
    }
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn any_sequence_of_instructions_comes_back(
        instructions in proptest::collection::vec(
            (
                prop_oneof![0..400u32, 4400..4500u32, 0..65536u32].prop_filter("whole", |op| ![15, 54].contains(op)),
                proptest::collection::vec(prop_oneof![4 => 0..8u32, 1 => any::<u32>()], 0..7),
            ),
            0..30,
        )
    ) {
        let words: Vec<_> = instructions.iter().map(|(op, words)| [&[*op][..], words].concat()).collect();
        stored(&binary(&words.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    }
}

#[test]
fn functions_hold_labels_which_hold_their_instructions() {
    let (registry, module) = (Registry::new(), fixture_module("spirv/blur.comp.spv"));
    let view = registry.load(&module, "spirv@latest").unwrap();
    let name = |inst: irmod::Inst<'_, irmod::Op<'_>>| inst.op().known().unwrap().name().to_owned();
    let mut children: Vec<_> = view.symbol("row(vi2;").unwrap().children().map(name).collect();
    children.dedup();
    assert_eq!(children, ["OpFunctionParameter", "OpLabel", "OpFunctionEnd"]);
    let last_label =
        view.symbol("main").unwrap().children().filter(|it| name(*it) == "OpLabel").last();
    assert_eq!(last_label.unwrap().children().last().map(name).unwrap(), "OpReturn");
    let kinds: Vec<_> = module.symbols().unwrap().iter().map(|symbol| symbol.kind).collect();
    assert_eq!(kinds, [SymbolKind::EntryPoint, SymbolKind::Local]);
}

#[test]
fn ids_become_references_and_literals_do_not() {
    use Value::{Literal, Ref};
    let (int64, constant): (&[u32], &[u32]) = (&[21, 1, 64, 0], &[43, 1, 2, 1, 2]);
    assert_eq!(operands(&[int64, constant]), [Literal(1), Literal(2)]);
    // A switch on a 64-bit selector has two words for each case.
    let switch = operands(&[int64, constant, &[248, 3], &[251, 2, 3, 1, 2, 3]]);
    assert_eq!(switch, [Ref(1), Ref(2), Literal(1), Literal(2), Ref(2)]);
    // OpLoad with Aligned, which takes a literal, and MakePointerVisible, which takes an id.
    let load = operands(&[int64, constant, &[61, 1, 3, 2, 0x12, 1, 2]]);
    assert_eq!(load, [Ref(1), Literal(0x12), Literal(1), Ref(1)]);
    // OpSpecConstantOp of OpCompositeExtract.
    assert_eq!(
        operands(&[int64, constant, &[52, 1, 3, 81, 2, 1]]),
        [Literal(81), Ref(1), Literal(1)]
    );
    // OpenCL's vloadn ends with a literal.
    let import = [11, 3, 0x6e65_704f, 0x732e_4c43, 0x6474];
    let vloadn = operands(&[int64, constant, &import, &[12, 1, 4, 3, 171, 2, 2, 2]]);
    assert_eq!(vloadn, [Ref(2), Literal(171), Ref(1), Ref(1), Literal(2)]);
    // After an unknown decoration, nothing is known of the words.
    assert_eq!(operands(&[int64, &[71, 1, 60_000, 1]]), [Ref(0), Literal(60_000), Literal(1)]);
}

#[test]
fn an_unknown_type_leaves_its_users_recognized() {
    let file = binary(&[&[60_000, 1, 7], &[1, 1, 2], &[83, 1, 3, 2]]);
    let (registry, module) = (Registry::new(), stored(&file));
    let summary = registry.summarize(&module, None).unwrap();
    assert_eq!((summary.instructions, summary.unrecognized), (3, 1));
    assert_eq!(Forest::of(&module).unwrap().nodes[2].operands, [Value::Ref(1)]);

    // An edit keeps the ids, since the unknown op may hold them.
    let table = registry.table("spirv@latest").unwrap();
    let mut builder = module.edit(table).unwrap();
    builder.push(None, table.op("OpTypeBool").unwrap());
    let mut expected = binary(&[&[60_000, 1, 7], &[1, 1, 2], &[83, 1, 3, 2], &[20, 100]]);
    expected[12] = 101;
    assert_eq!(registry.to_native(&builder.finish().unwrap()).unwrap(), expected);
}

#[test]
fn an_op_is_unrecognized_under_a_release_that_lacks_it() {
    let (registry, module) = (Registry::new(), stored(&fixture_bytes("spirv/cutout.frag.spv")));
    let schema = registry.schema("spirv").unwrap();
    let oldest = schema.releases().next().unwrap();
    let newer = stored(&binary(&[&[5294, 1, 1, 1]]));
    assert_eq!(newer.load(oldest.table()).unwrap().unrecognized().count(), 1);
    let error = load_strict(&newer, schema, oldest.name()).unwrap_err();
    assert!(
        error.message().contains("`OpEmitMeshTasksEXT` is missing; it is first in spirv@1.3."),
        "{error}"
    );
    load_strict(&module, schema, "latest").unwrap();
}

#[test]
fn an_opcode_with_two_meanings_is_stored_unnamed_and_resolved_by_the_reader() {
    let registry = Registry::new();
    let schema = registry.schema("spirv").unwrap();
    let ids = schema.latest().ops().iter().filter_map(|op| op.id());
    let id = ids.into_iter().find(|&id| schema.sole_meaning(id).is_none()).unwrap();
    let module = stored(&binary(&[&[id, 1, 2, 3, 4]]));
    assert_eq!(module.ops().next().unwrap().0.name, None);
    for release in schema.releases() {
        let view = registry.load(&module, &format!("spirv@{}", release.name())).unwrap();
        let resolved = view.ops().next().unwrap().1.known().map(|op| op.name());
        assert_eq!(resolved, release.table().by_id(id).map(|op| op.name()));
    }
}

#[test]
fn an_edit_that_spirv_cannot_hold_is_refused() {
    let (registry, module) = (Registry::new(), fixture_module("spirv/blur.comp.spv"));
    let table = registry.table("spirv@latest").unwrap();
    let capability = module.load(table).unwrap().instructions().unwrap().next().unwrap().id();
    for (operand, problem) in [
        (Operand::Null, "has a null operand"),
        (Operand::Literal(1 << 32), "has a literal that is wider than a word"),
        (Operand::Bytes(b"a\0b"), "has a string with a zero byte in it"),
        (Operand::Ref(capability), "refers to an instruction that has no result"),
    ] {
        let mut builder = module.edit(table).unwrap();
        builder.inst(capability).operand(operand);
        let error = registry.to_native(&builder.finish().unwrap()).unwrap_err();
        let expected = format!("instruction 0 (`OpCapability`) {problem}");
        assert_eq!((error.kind(), error.message()), (ErrorKind::Invalid, &*expected));
    }
}

#[test]
fn a_symbol_or_location_that_the_file_would_lose_is_refused() {
    let (registry, module) = (Registry::new(), fixture_module("spirv/blur.comp.spv"));
    let edit = || module.edit(registry.table("spirv@latest").unwrap()).unwrap();
    let (mut named, mut placed) = (edit(), edit());
    named.symbol("other", SymbolKind::EntryPoint, module.symbol("main").unwrap().unwrap().target);
    placed.inst(module.id_at(0).unwrap()).location(7);
    for (builder, problem) in
        [(named, "\"other\", which no instruction declares"), (placed, "has a location")]
    {
        let error = registry.to_native(&builder.finish().unwrap()).unwrap_err();
        assert!(error.message().contains(problem), "{error}");
    }
}

#[test]
#[ignore = "needs spirv-dis"]
fn op_counts_equal_those_of_spirv_dis() {
    for path in native_fixtures("spirv") {
        let flags = ["--raw-id", "--no-header", "--offsets"];
        let output = Command::new("spirv-dis").args(flags).arg(&path).output().unwrap();
        // Strings can span lines, so only what lies outside quotes counts.
        let text = String::from_utf8(output.stdout).unwrap();
        let mut expected = BTreeMap::new();
        for word in text.split('"').step_by(2).flat_map(str::split_whitespace) {
            if word.starts_with("Op") {
                *expected.entry(word.to_owned()).or_default() += 1;
            }
        }
        let registry = Registry::new();
        let ops = registry.summarize(&registry.open(&path).unwrap(), None).unwrap().ops;
        assert_eq!(
            ops.into_iter().map(|op| (op.name.unwrap(), op.count)).collect::<BTreeMap<_, _>>(),
            expected
        );
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn an_edited_module_is_valid() {
    let (registry, module) = (Registry::new(), fixture_module("spirv/blur.comp.spv"));
    let table = registry.table("spirv@latest").unwrap();
    let view = module.load(table).unwrap();
    let is_load = |inst: &irmod::Inst<'_, irmod::Op<'_>>| inst.stored_op().name == Some("OpLoad");
    let load = view.instructions().unwrap().find(is_load).unwrap();
    let mut builder = module.edit(table).unwrap();
    let first = builder.insert_before(load.id(), table.op("OpLoad").unwrap());
    let first = first.ty(load.ty()).operands(load.operands()).id();
    builder.inst(load.id()).op(table.op("OpCopyObject").unwrap()).clear_operands().operand(first);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, registry.to_native(&builder.finish().unwrap()).unwrap()).unwrap();
    assert!(Command::new("spirv-val").arg(file.path()).status().unwrap().success());
    assert_eq!(registry.open(&file).unwrap().len(), module.len() + 1);
}
