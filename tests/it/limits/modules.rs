//! `.irm` files, the text form and bundles.

use irmod::module::Binding;
use irmod::{Builder, Encoding, ErrorKind, Module, Operand, limits};

use super::{Scratch, each};
use crate::support::forest::SCHEMA;
use crate::support::irm::{self, Section};

const MAGICS: [&[u8]; 5] =
    [b"\x89IRM\r\n\x1a\n", b"\x03\x02\x23\x07", b"RIFF\0\0\0\0SLmc", b"DXBC", b".dialect spirv\n"];

/// Unsigned LEB128.
fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| postcard::to_stdvec(value).unwrap()).collect()
}

fn section(tag: &[u8; 4], flags: u32, bytes: Vec<u8>) -> Section {
    Section { tag: *tag, flags, bytes, offset: 0 }
}

/// A manifest of the dialect `a`, from its op names on.
fn manifest(rest: &[u8]) -> Section {
    section(b"MANI", irm::REQUIRED, [b"\x01a\0\0", rest].concat())
}

/// A manifest with this many instructions of one op.
fn manifest_of(instructions: u64) -> Section {
    manifest(&numbers(&[0, 1, 0, 0, instructions, 0, 0]))
}

/// A sound zstd frame of zeros, in runs of 128 KiB that take four bytes each.
fn zeros(len: u64) -> Vec<u8> {
    let mut frame = [&b"\x28\xb5\x2f\xfd\xc0\x38"[..], &len.to_le_bytes()].concat();
    for left in (0..len >> 17).rev() {
        frame.extend((1 << 20 | 2 | u32::from(left == 0)).to_le_bytes());
    }
    frame
}

#[test]
fn a_huge_file_is_refused_unread() {
    for magic in MAGICS {
        let scratch = Scratch::with(magic).stretched(limits::MODULE_BYTES + 1);
        scratch.refuses("info input", "bytes", limits::MODULE_BYTES);
    }
}

#[test]
fn a_file_that_does_not_fit_in_memory_is_an_error() {
    for magic in &MAGICS[1..] {
        let printed = Scratch::with(magic).stretched(limits::MODULE_BYTES).run("info input", 2);
        assert!(printed.contains("input: out of memory"), "{printed}");
    }
}

#[test]
fn a_count_past_its_limit_is_refused_before_anything_is_made() {
    let padded = |start: &[u64], len: u64| [numbers(start), vec![0; len as usize]].concat();
    let (ops, attachments) = (limits::OPS + 1, limits::ATTACHMENTS + 1);
    let name = limits::OP_NAME_BYTES + 1;
    for (manifest, what, limit) in [
        (manifest_of(limits::INSTRUCTIONS + 1), "instructions", limits::INSTRUCTIONS),
        (manifest(&padded(&[0, ops], ops)), "distinct ops", limits::OPS),
        (manifest(&numbers(&[0, 0, u64::MAX])), "shards of symbols", limits::SYMBOLS / 256),
        (
            manifest(&padded(&[0, 0, 0, attachments], attachments)),
            "attachments",
            limits::ATTACHMENTS,
        ),
        (
            manifest(&[padded(&[name], name), numbers(&[1, name, 0, 1, 0, 0])].concat()),
            "bytes in a name",
            limits::OP_NAME_BYTES,
        ),
    ] {
        Scratch::with(irm::assemble(&[manifest])).refuses("info input", what, limit);
    }
    let text = format!(".dialect a\n.op {}\n", "x".repeat(name as usize));
    Scratch::with(text).refuses("info input", "bytes in a name", limits::OP_NAME_BYTES);
}

#[test]
fn a_count_within_its_limit_needs_the_bytes_to_back_it() {
    let code = section(b"CODE", irm::REQUIRED, vec![0; 11]);
    let file = irm::assemble(&[manifest_of(limits::INSTRUCTIONS), code]);
    assert!(Scratch::with(file).run("dump input", 2).contains("fewer instructions"));
}

#[test]
fn a_huge_block_is_refused_unread() {
    let block = section(b"INST", irm::REQUIRED, vec![0; 20_000]);
    let mut file = irm::assemble(&[manifest_of(1), block]);
    let (head_len, len) = (irm::sections(&file)[1].offset, 2 * limits::BLOCK_BYTES);
    file[56 + 24 + 16..][..8].copy_from_slice(&len.to_le_bytes());
    let root = blake3::hash(&file[44..head_len]);
    file[12..44].copy_from_slice(root.as_bytes());
    let scratch = Scratch::with(file).stretched(head_len as u64 + len);
    scratch.refuses("verify input", "bytes in a block", limits::BLOCK_BYTES);
}

#[test]
fn a_zstd_bomb_is_refused_in_any_section() {
    assert_eq!(zstd::decode_all(&zeros(1 << 20)[..]).unwrap(), [0; 1 << 20]);
    let frame = zeros(2 << 30);
    let bomb = |tag| section(tag, irm::ZSTD, frame.clone());
    for sections in [
        vec![bomb(b"MANI")],
        vec![manifest_of(1), bomb(b"CODE")],
        vec![manifest_of(1), bomb(b"INST")],
        vec![manifest_of(0), bomb(b"NEXT")],
    ] {
        let limit = limits::EXPANSION * frame.len() as u64;
        Scratch::with(irm::assemble(&sections)).refuses(
            "verify input",
            "decompressed bytes",
            limit,
        );
    }
}

#[test]
fn content_that_compresses_past_the_limit_is_still_written_and_read() {
    let mut builder = Builder::new(SCHEMA.latest());
    builder.attach("zeros", Binding::Independent, vec![0; 1 << 20]);
    (0..50_000).for_each(|_| _ = builder.push(None, &SCHEMA.latest().ops()[0]));
    let module = builder.finish().unwrap();
    let file = module.to_bytes(Encoding::Compressed).unwrap();
    assert!(file.len() < 5000, "{}", file.len());
    let read = Module::from_bytes(file).unwrap();
    assert!(read.to_bytes(Encoding::Plain).unwrap() == module.to_bytes(Encoding::Plain).unwrap());
}

#[test]
fn operands_cannot_share_a_long_string() {
    let mut builder = Builder::new(SCHEMA.latest());
    let inst = builder.push(None, &SCHEMA.latest().ops()[0]).operand(&[b'x'; 100_000][..]);
    inst.operands(std::iter::repeat_n(Operand::Null, 100_000));
    let mut sections = irm::sections(&builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap());
    // After two records of three bytes, each operand is one byte: 6 for the string, or 2 for null.
    assert_eq!(sections[1].bytes[6..9], [6, 2, 2]);
    sections[1].bytes[6..][..100_000].fill(6);
    let printed = Scratch::with(irm::assemble(&sections)).run("dump input", 2);
    assert!(printed.contains("operands share a string"), "{printed}");
}

#[test]
fn the_builder_refuses_a_name_that_a_reader_would() {
    let build = |len| {
        let name = "x".repeat(len as usize);
        irmod::text::parse(format!(".dialect forest\n.op a [stable {name}]\na"), &SCHEMA)
    };
    let longest = build(limits::OP_NAME_BYTES).unwrap().to_bytes(Encoding::Plain).unwrap();
    Module::from_bytes(longest).unwrap();
    assert_eq!(build(limits::OP_NAME_BYTES + 1).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn deep_nesting_is_refused_in_each_form() {
    let refused = |file: Vec<u8>| {
        Scratch::with(file).refuses("dump input", "levels of nesting", limits::DEPTH);
    };
    refused(format!(".dialect a\n.op a\n{}", "a {".repeat(100_000)).into());

    // One shape, which has children.
    let len = 100_000;
    let code = [numbers(&[1, 0, 16, 0, 0, len + 1]), vec![0; 8 + len as usize + 1]].concat();
    refused(irm::assemble(&[manifest_of(len), section(b"CODE", irm::REQUIRED, code)]));

    // A parent with 1,999 children, made into a chain. A record is three bytes.
    let (mut builder, op) = (Builder::new(SCHEMA.latest()), &SCHEMA.latest().ops()[0]);
    let parent = builder.push(None, op).id();
    (1..2000).for_each(|_| _ = builder.push(parent, op));
    let mut sections = irm::sections(&builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap());
    for (record, descendants) in sections[1].bytes.chunks_mut(3).zip((0..2000u16).rev()) {
        record[1..].copy_from_slice(&descendants.to_le_bytes());
    }
    refused(irm::assemble(&sections));
}

#[test]
fn many_instructions_of_one_name_are_dumped_in_linear_time() {
    let text = each(2000, |_| "a [local \"f\"]\n".into())
        + &each(30_000, |n| format!("a [local \"g{n}\"]\n"));
    let printed =
        Scratch::with(format!(".dialect a\n.op a\n{text}")).run("dump input --symbol f", 0);
    assert_eq!(printed.lines().count(), 2000);
}

#[test]
fn types_that_pair_each_with_each_are_not_compared_for_ever() {
    let cycle = |len| {
        let types = each(len, |n| format!("%{n} = a %{}\n", (n + 1) % len));
        format!(".dialect a\n.op a\na : %0 [export \"f\"]\n{types}")
    };
    let scratch = Scratch::with(cycle(5000));
    std::fs::write(scratch.0.path().join("other"), cycle(5001)).unwrap();
    scratch.run("diff input other", 1);
}

/// A bundle of one page, whose first name is `a`.
fn bundle(page: &[u8]) -> Vec<u8> {
    let hash = blake3::hash(page);
    let head = [&numbers(&[page.len() as u64])[..], hash.as_bytes(), b"\x03\x01a"].concat();
    let (len, hash) = ((head.len() as u32).to_le_bytes(), blake3::hash(&head));
    [b"\x89IRB\r\n\x1a\n\x01\0\0\0", page, &head, &len, hash.as_bytes()].concat()
}

#[test]
fn a_zstd_bomb_in_a_bundle_is_refused() {
    let (small, large) = (zeros(limits::BUNDLE_PART_BYTES), zeros(2 * limits::BUNDLE_PART_BYTES));
    let limits = [limits::EXPANSION * small.len() as u64, limits::BUNDLE_PART_BYTES];
    for (frame, limit) in [small, large].iter().zip(limits) {
        Scratch::with(bundle(frame)).refuses(
            "store list --store input",
            "decompressed bytes",
            limit,
        );
    }
}

#[test]
fn a_long_name_is_not_stored() {
    let name = "n".repeat(limits::NAME_BYTES as usize + 1);
    let printed = Scratch::with(".dialect a").run(&format!("store put {name} input"), 2);
    assert!(printed.contains("bytes in a name is past the limit"), "{printed}");
}
