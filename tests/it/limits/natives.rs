//! Slang modules and DXIL containers.

use irmod::{Builder, InstId, Registry, limits};

use super::Scratch;
use crate::support::fixture;
use crate::support::fixture_module;

fn chunk(tag: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [tag, &(body.len() as u32).to_le_bytes(), body].concat()
}

/// A Slang module with more children for its root.
fn slang_with(add: impl FnOnce(&mut Builder<'_>, InstId)) -> Vec<u8> {
    let (registry, module) =
        (Registry::new(), fixture_module("slang/2026.14.1/tiles.slang-module"));
    let table = registry.default_table(&module).unwrap();
    let root = module.load(table).unwrap().roots().unwrap().next().unwrap().id();
    let mut builder = module.edit(table).unwrap();
    add(&mut builder, root);
    registry.to_native(&builder.finish().unwrap()).unwrap()
}

#[test]
fn deep_slang_chunks_are_refused() {
    let list = |left: u32| [*b"RIFF", (12 * left + 4).to_le_bytes(), *b"SLmc"];
    let file: Vec<u8> = (0..100_000).rev().flat_map(list).flatten().collect();
    Scratch::with(file).refuses("info input", "levels of chunks", limits::SYNTAX_DEPTH);
}

#[test]
fn deep_slang_instructions_are_refused() {
    const CHILDREN: usize = 2000;
    let mut file = slang_with(|builder, root| {
        let op = builder.table().op("nop").unwrap();
        let parent = builder.push(root, op).id();
        (0..CHILDREN).for_each(|_| _ = builder.push(parent, op));
    });
    // Turns the parent's count of children and theirs into a chain.
    let counts = [&(CHILDREN as u64).to_le_bytes()[..], &[0; 8 * CHILDREN]].concat();
    let at = file.windows(counts.len()).position(|bytes| bytes == counts).unwrap();
    file[at..][..8 * CHILDREN].copy_from_slice(&1u64.to_le_bytes().repeat(CHILDREN));
    Scratch::with(file).refuses("info input", "levels of nesting", limits::DEPTH);
}

#[test]
fn many_slang_symbols_with_one_long_name_are_refused() {
    let mut short_name = 0;
    let mut file = slang_with(|builder, root| {
        let op = |name| builder.table().ops().iter().find(|op| op.name().ends_with(name)).unwrap();
        let [string, export, nop] = [".string_constant", ".export", "nop"].map(op);
        let name = builder.push(root, string).operand("x").id();
        builder.push(root, string).operand(&[b'x'; 400_000][..]);
        short_name = name.index() as u64;
        for _ in 0..5000 {
            let exported = builder.push(root, nop).id();
            builder.push(exported, export).operand(name);
        }
    });
    // irmod would not write this file. Each export is a null type and a name: point it at the long one.
    let export = [u64::MAX, short_name].map(u64::to_le_bytes);
    let exports: Vec<_> = memchr::memmem::find_iter(&file, export.as_flattened()).collect();
    assert_eq!(exports.len(), 5000);
    for at in exports {
        file[at + 8..][..8].copy_from_slice(&(short_name + 1).to_le_bytes());
    }
    assert!(Scratch::with(file).run("info input", 2).contains("bytes of copies is past the limit"));
}

#[test]
fn an_lz4_bomb_is_refused() {
    let sizes = [1000, u32::MAX, 0, 1].map(u32::to_le_bytes);
    let entry = chunk(b"Sfil", &[sizes.as_flattened(), &[0xff; 1000]].concat());
    let file = chunk(b"RIFF", &[&b"Scon"[..], &chunk(b"Shea", &[2, 0, 0, 0]), &entry].concat());
    Scratch::with(file).refuses("info input", "decompressed bytes", limits::EXPANSION * 1000);
}

/// Pairs of a value and its width, padded to whole words.
fn bits(fields: &[(u64, u32)]) -> Vec<u8> {
    let of_field = |&(value, width): &(u64, u32)| (0..width).map(move |bit| value >> bit & 1);
    let mut bits: Vec<_> = fields.iter().flat_map(of_field).collect();
    bits.resize(bits.len().next_multiple_of(32), 0);
    bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | bit as u8)).collect()
}

/// A container whose bitcode is this, after the magic number.
fn dxil(stream: &[u8]) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    let header = [words(&[0x60, 0]), b"DXIL".into(), words(&[0x100, 16, 4 + stream.len() as u32])];
    let part = chunk(b"DXIL", &[&header.concat()[..], b"BC\xc0\xde", stream].concat());
    [&b"DXBC"[..], &[0; 16], &words(&[1, 36 + part.len() as u32, 1, 36]), &part].concat()
}

/// Enters a module block whose codes have two bits.
fn enter_block() -> Vec<u8> {
    [bits(&[(1, 2), (8, 8), (2, 4)]), vec![0; 4]].concat()
}

#[test]
fn deep_bitcode_is_refused() {
    let file = dxil(&enter_block().repeat(100_000));
    Scratch::with(file).refuses("info input", "levels of nesting", limits::SYNTAX_DEPTH);
}

#[test]
fn a_bitcode_record_with_a_false_length_is_refused() {
    let record = bits(&[&[(3, 2), (1, 6)][..], &[(63, 6); 7], &[(1, 6)]].concat());
    let stream = [enter_block(), record].concat();
    let limit = limits::BITCODE_NUMBERS_PER_BYTE * (4 + stream.len() as u64);
    Scratch::with(dxil(&stream)).refuses("info input", "numbers in the bitcode", limit);
}

/// A record with no abbreviation: its code, then its fields.
fn record(numbers: &[u64]) -> Vec<(u64, u32)> {
    let six_bits = |&number: &u64| {
        let rests = std::iter::successors(Some(number), |&rest| (rest > 31).then_some(rest >> 5));
        rests.map(|rest| (rest & 31 | u64::from(rest > 31) << 5, 6))
    };
    let numbers = [&[numbers[0], numbers.len() as u64 - 1], &numbers[1..]].concat();
    [(3, 2)].into_iter().chain(numbers.iter().flat_map(six_bits)).collect()
}

fn block(id: u64, body: &[u8]) -> Vec<u8> {
    [&bits(&[(1, 2), (id, 8), (2, 4)])[..], &(body.len() as u32 / 4).to_le_bytes(), body].concat()
}

#[test]
fn many_dxil_entry_points_with_one_long_signature_take_no_copy_each() {
    // A node lists others by their numbers from 1, and a named one from 0.
    let [string, node, name, named_node] = [1, 3, 4, 10];
    let metadata = [
        [vec![string], vec![b'x'.into(); 160]].concat(),
        vec![node, 0, 1],
        [vec![node], vec![2; 160]].concat(),
        vec![node, 3, 3, 3],
        vec![node, 0, 0, 4],
        [name].into_iter().chain("dx.entryPoints".bytes().map(u64::from)).collect(),
        [vec![named_node], vec![4; 50_000]].concat(),
    ];
    let fields: Vec<_> = metadata.iter().flat_map(|it| record(it)).chain([(0, 2)]).collect();
    let file = dxil(&block(8, &[block(15, &bits(&fields)), vec![0; 4]].concat()));
    // A copy for each would be 3.8 GB, which is past the cap on memory.
    let scratch = Scratch::with(file);
    assert!(scratch.run("info input", 0).contains("instructions    0"));
    scratch.run("diff input input --ignore-debug", 0);
}

#[test]
fn a_huge_device_profile_is_refused() {
    let blocks = vec!["block"; limits::PROFILE_PARTS as usize + 1];
    let profile = serde_json::json!({
        "capabilities": { "block": {} },
        "profiles": { "VP_TEST_one": { "api-version": "1.0.0", "capabilities": blocks } },
    });
    let scratch = Scratch::with(profile.to_string());
    std::fs::copy(fixture("spirv/blur.comp.spv"), scratch.0.path().join("blur.spv")).unwrap();
    let command = "check blur.spv --target input";
    scratch.refuses(command, "parts of a profile", limits::PROFILE_PARTS);
    scratch.stretched(limits::PROFILE_BYTES + 1).refuses(command, "bytes", limits::PROFILE_BYTES);
}
