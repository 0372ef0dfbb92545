//! DXIL containers.

use std::collections::BTreeMap;

use irmod::compat::check::Checker;
use irmod::compat::module::Differ;
use irmod::{Encoding, ErrorKind, Module, Operand, Registry, SymbolKind};
use proptest::prelude::*;
use proptest::sample::Index;
use snapbox::cmd::Command;

use crate::support::dxil::{bitcode, part, with_opcode, with_string};
use crate::support::load_strict;
use crate::support::{fixture_bytes, fixture_module, native_fixtures, seeded};

fn op_counts(module: &Module) -> BTreeMap<u32, u32> {
    let summary = Registry::new().summarize(module, None).unwrap();
    assert_eq!(summary.unrecognized, 0);
    assert_eq!(summary.instructions, summary.ops.iter().map(|op| u64::from(op.count)).sum::<u64>());
    summary.ops.iter().map(|op| (op.id.unwrap(), op.count)).collect()
}

#[test]
fn containers_come_back_from_every_form() {
    let registry = Registry::new();
    for path in native_fixtures("dxil") {
        let (file, module) = (std::fs::read(&path).unwrap(), registry.open(&path).unwrap());
        let text = registry.printer(&module, None).unwrap().to_text().unwrap().into_bytes();
        let forms = [Encoding::Plain, Encoding::Compressed].map(|it| module.to_bytes(it).unwrap());
        for stored in forms.into_iter().chain([text]) {
            assert!(registry.to_native(&registry.read(stored).unwrap()).unwrap() == file);
        }
    }
}

#[test]
fn only_dx_op_calls_are_counted() {
    let expected = [(78, 1), (80, 1), (93, 1), (96, 1), (119, 1), (139, 2), (216, 2), (217, 1)];
    assert_eq!(op_counts(&fixture_module("dxil/reduce.dxil")), expected.into());
    let [plain, debug] = ["dxil/tint.dxil", "dxil/tint-debug.dxil"].map(fixture_module);
    assert_eq!(op_counts(&plain), op_counts(&debug));
}

#[test]
#[ignore = "needs llvm-dis-14"]
fn op_counts_equal_those_of_llvm_dis() {
    for path in native_fixtures("dxil") {
        let file = std::fs::read(&path).unwrap();
        let output = Command::new("llvm-dis-14").stdin(file[bitcode(&file)].to_vec()).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        let mut expected = BTreeMap::new();
        for call in text.lines().filter(|line| line.contains(" call ") && line.contains("dx.op.")) {
            let opcode = call.split_once("(i32 ").unwrap().1.split([',', ')']).next().unwrap();
            *expected.entry(opcode.parse().unwrap()).or_default() += 1;
        }
        assert_eq!(op_counts(&Registry::new().open(&path).unwrap()), expected);
    }
}

#[test]
fn a_call_has_its_overload_and_its_constant_arguments() {
    let registry = Registry::new();
    let view = registry.load(&fixture_module("dxil/rays.dxil"), "dxil@latest").unwrap();
    let call = |function, op| {
        let mut calls = view.symbol(function).unwrap().children();
        let call = calls.find(|call| call.stored_op().name == Some(op)).unwrap();
        (view.get(call.ty().unwrap()).unwrap().operand(0).unwrap(), call)
    };
    let (overload, trace) = call("trace", "TraceRay");
    assert_eq!(overload, "traceRay.struct.Payload".into());
    assert!(trace.operand(0).unwrap().target().is_some(), "the handle is another call's result");
    assert_eq!(trace.operand(2), Some(Operand::Literal(0xff)));
    assert_eq!(trace.operand(9), Some(Operand::Literal(0.1f32.to_bits().into())));
    assert_eq!(trace.operand(14), Some(Operand::Null));
    assert_eq!(call("fade", "Exp").0, "unary.f32".into());
}

#[test]
fn a_library_has_symbols_stages_and_a_call_graph() {
    let module = fixture_module("dxil/rays.dxil");
    let symbols: Vec<_> = module.symbols().unwrap().iter().map(|it| (it.name, it.kind)).collect();
    let expected = [
        ("exposure", SymbolKind::Import),
        ("fade", SymbolKind::Export),
        ("sky", SymbolKind::EntryPoint),
        ("trace", SymbolKind::EntryPoint),
    ];
    assert_eq!(symbols, expected.map(|(name, kind)| (name.as_bytes(), kind)));

    let registry = Registry::new();
    let view = load_strict(&module, registry.schema("dxil").unwrap(), "1.5.2010").unwrap();
    let operands: Vec<_> = view.symbol("sky").unwrap().operands().skip(1).collect();
    let fade = view.symbol("fade").unwrap().id();
    assert_eq!(operands, ["Miss".into(), "void (struct.Payload*)".into(), Operand::Ref(fade)]);
}

#[test]
fn an_id_with_two_meanings_is_named_only_if_the_writer_is_a_release() {
    let (registry, private) = (Registry::new(), fixture_bytes("dxil/reduce.dxil"));
    let read = |file: Vec<u8>| {
        let module = registry.read(file).unwrap();
        let name =
            |id| module.ops().find(|(op, _)| op.id == Some(id)).unwrap().0.name.map(String::from);
        assert_eq!(name(78).unwrap(), "AtomicBinOp");
        (module.header().release.clone(), name(217))
    };
    let written_by = |producer| with_string(&private, "dxc(private) 1.8.0.4597", producer);
    assert_eq!(read(private.clone()), (None, None));
    let named = Some("CreateHandleFromBinding".to_owned());
    assert_eq!(
        read(written_by("dxcoob 1.7.2308.7      ")),
        (Some("1.7.2308".into()), named.clone())
    );
    // Three releases call themselves 1.8.2403, and they agree.
    assert_eq!(read(written_by("dxcoob 1.8.2403.34     ")), (None, named));
    assert_eq!(read(written_by("dxcoob 1.5.2010.1      ")).1.unwrap(), "AnnotateHandle");
}

#[test]
fn an_op_from_a_later_shader_model_is_kept_with_no_name() {
    let file = with_opcode(&fixture_bytes("dxil/instance.dxil"), 257, 4000);
    let (registry, module) = (Registry::new(), Registry::new().read(file.clone()).unwrap());
    let summary = registry.summarize(&module, None).unwrap();
    assert_eq!((summary.instructions, summary.unrecognized), (10, 1));
    assert!(registry.to_native(&module).unwrap() == file);
}

#[test]
fn old_shaders_and_other_containers_are_told_apart() {
    let original = fixture_bytes("dxil/tint.dxil");
    let tag = part(&original, b"DXIL").start - 8;
    for (part, cause) in [(b"SHEX", "old DXBC shader"), (b"RTS0", "no DXIL part, only [SFI0, ")] {
        let mut file = original.clone();
        file[tag..tag + 4].copy_from_slice(part);
        let error = Registry::new().read(file).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_edit_never_reaches_a_signed_container() {
    let (registry, module) = (Registry::new(), fixture_module("dxil/tint.dxil"));
    let table = registry.table("dxil@latest").unwrap();
    let edit = |attach_again: bool| {
        let mut builder = module.edit(table).unwrap();
        builder.push(module.symbol("main").unwrap().unwrap().target, table.op("Discard").unwrap());
        if attach_again {
            let file = fixture_bytes("dxil/tint.dxil");
            builder.attach("container", irmod::module::Binding::Instructions, file);
        }
        builder.finish()
    };
    assert!(edit(false).unwrap_err().message().contains("cannot be edited"));
    let error = registry.to_native(&edit(true).unwrap()).unwrap_err();
    assert!(error.message().contains("is signed"), "{error}");
}

#[test]
fn every_truncation_is_found() {
    let file = fixture_bytes("dxil/rays.dxil");
    for len in 0..file.len() {
        assert!(Registry::new().read(file[..len].to_vec()).unwrap_err().place().is_some());
    }
}

proptest! {
    #![proptest_config(seeded(600))]
    #[test]
    fn a_flipped_bit_is_refused_or_is_a_difference(
        name in proptest::sample::select(&["dxil/rays.dxil", "dxil/reduce.dxil"]),
        at in any::<Index>(),
    ) {
        let (registry, mut file) = (Registry::new(), fixture_bytes(name));
        let bit = at.index(8 * file.len());
        file[bit / 8] ^= 1 << (bit % 8);
        let Ok(module) = registry.read(file.clone()) else { return Ok(()) };
        prop_assert!(registry.to_native(&module).unwrap() == file);
        Checker::new(&registry, "dxil@1.6.2106").unwrap().check(&module).unwrap();
        let original = fixture_module(name);
        match Differ::new(&registry).diff(&original, &module) {
            Ok(found) => prop_assert!(
                !found.is_empty() || original.header().producer != module.header().producer
            ),
            // Import keeps this part as bytes, so the interface is the first to read it.
            Err(error) => prop_assert!(error.to_string().contains("the runtime data"), "{error}"),
        }
    }
}
