//! Small shaders in the compressed form that has a preset.

use irmod::module::Binding;
use irmod::{Encoding, Module, Operand, Registry, text};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::forest::Forest;
use crate::support::irm::{self, Container};
use crate::support::{fixture_bytes, fixture_module, repository, seeded};

const SHADERS: [&str; 3] = ["spirv/blur.comp.spv", "spirv/cutout.frag.spv", "dxil/tint.dxil"];

/// The compressed file, once it has been seen to have a preset and to hold the module.
fn compressed(module: &Module) -> Vec<u8> {
    let file = module.to_bytes(Encoding::Compressed).unwrap();
    assert_eq!(Container::of(&file).form, irm::PRESET);
    let read = Module::from_bytes(file.clone()).unwrap();
    read.verify().unwrap();
    assert_eq!(read.digest().unwrap(), module.digest().unwrap());
    assert!(read.to_bytes(Encoding::Plain).unwrap() == module.to_bytes(Encoding::Plain).unwrap());
    file
}

#[test]
fn what_is_part_of_the_format_does_not_change() {
    for (path, hash) in [
        ("format/compress/presets/0.bin", "1cee48c10ecab293"),
        ("format/compress/presets/1.bin", "bbdb2a80ac422764"),
        ("schema/preset_names.txt", "73db2015d922393a"),
    ] {
        let bytes = std::fs::read(repository(&format!("crates/irmod-core/src/{path}"))).unwrap();
        assert_eq!(&blake3::hash(&bytes).to_hex()[..16], hash, "{path}");
    }
}

#[test]
fn a_small_shader_is_smaller_than_zstd_makes_it() {
    for name in SHADERS {
        let by_zstd = zstd::bulk::compress(&fixture_bytes(name), 19).unwrap();
        let file = compressed(&fixture_module(name));
        assert!(file.len() < by_zstd.len(), "{name}: {} and {}", file.len(), by_zstd.len());
    }
}

#[test]
fn ops_shapes_and_attachments_that_the_preset_lacks_come_back() {
    let registry = Registry::new();
    let table = registry.table("spirv@latest").unwrap();
    let mut builder = fixture_module(SHADERS[0]).edit(table).unwrap();
    let odd_operands = [Operand::Null, Operand::Literal(u64::MAX), Operand::Bytes(b"a\0b")];
    let rare = builder.push(None, table.op("OpTraceRayMotionNV").unwrap()).location(7).id();
    builder.push(rare, table.op("OpLoad").unwrap()).operands(odd_operands.repeat(20));
    builder.attach("notes", Binding::Instructions, *b"kept");
    compressed(&builder.finish().unwrap());
}

#[test]
fn a_section_of_a_later_irmod_is_not_lost_to_a_preset() {
    let schema = irmod::dialects::spirv::schema();
    let source = ".dialect spirv\nOpCapability 1\n.section \"NEXT\" {}";
    let file = text::parse(source, schema).unwrap().to_bytes(Encoding::Compressed).unwrap();
    let read = Module::from_bytes(file).unwrap();
    read.verify().unwrap();
    assert_eq!(read.attachments().len(), 1);
}

/// A frame of one block that is not compressed, without its magic number.
fn bare_frame(content: &[u8]) -> Vec<u8> {
    let len = u8::try_from(content.len()).unwrap();
    let block_header = (u32::from(len) << 3 | 1).to_le_bytes();
    [&[0x20, len], &block_header[..3], content].concat()
}

#[test]
fn an_op_that_is_listed_twice_is_refused() {
    let (preset_ops, preset_shapes) = preset_lens();
    let open = |second_name: u8| {
        let number = |value: usize| postcard::to_stdvec(&value).unwrap();
        let ops = [&[2, b'a', second_name, 2][..], &[0, 0, 1, 0, 0].repeat(2)].concat();
        let shape = |op| [number(preset_ops + op), vec![0, 0]].concat();
        let shapes = [vec![2], shape(0), shape(1)].concat();
        // Their number, the depth of scopes, their shapes, and no symbols.
        let instructions =
            [vec![2, 0], number(preset_shapes), number(preset_shapes + 1), vec![0]].concat();
        let code = bare_frame(&[ops, shapes, instructions].concat());
        let text = bare_frame(b"\x01a\0\0\0");
        let section = [vec![0; 33], number(code.len()), code, text].concat();
        Module::from_bytes(Container { form: irm::PRESET, sections: vec![section] }.assemble())
    };
    assert_eq!(open(b'b').unwrap().ops().len(), 2);
    assert_eq!(open(b'a').unwrap_err().message(), "an op is listed twice");
}

/// How many ops and shapes the first preset has, read as `docs/format.md` says.
fn preset_lens() -> (usize, usize) {
    let preset = include_bytes!("../../crates/irmod-core/src/format/compress/presets/0.bin");
    let ((_dialect, _names, ops), mut rest): ((&str, &str, usize), _) =
        postcard::take_from_bytes(preset).unwrap();
    for _ in 0..ops {
        rest = match rest[0] {
            0 => unreachable!("each of these ops has an ID"),
            1 => postcard::take_from_bytes::<[u32; 7]>(rest).unwrap().1,
            _ => postcard::take_from_bytes::<[u32; 2]>(rest).unwrap().1,
        };
    }
    (ops, postcard::from_bytes(rest).unwrap())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn damage_with_the_checksum_put_right_never_passes_for_the_shader(
        shader in any::<Index>(),
        at in any::<Index>(),
        bit in 0..8,
    ) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 3]> =
            std::sync::LazyLock::new(|| SHADERS.map(|name| compressed(&fixture_module(name))));
        let sound = shader.get(&*FILES);
        let mut container = Container::of(sound);
        *at.get_mut(&mut container.sections[0]) ^= 1u8 << bit;
        if let Ok(module) = Module::from_bytes(container.assemble()) {
            Forest::of(&module).unwrap();
            let registry = Registry::new();
            let original = registry.to_native(&Module::from_bytes(sound.clone()).unwrap()).unwrap();
            if let Ok(native) = registry.to_native(&module) {
                assert!(native == original || module.native_digest().is_none());
            }
        }
    }
}
