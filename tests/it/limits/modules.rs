//! `.irm` files, the text form and bundles.

use irmod::module::Binding;
use irmod::{Builder, Encoding, ErrorKind, Module, limits};

use super::{Scratch, each};
use crate::support::forest::{Forest, Node, SCHEMA, Value};
use crate::support::irm::{self, Container};
use crate::support::irm_1::{self, Section};
use crate::support::plain::{Role, column};
use crate::support::{irb, numbers, plain_1};

const MAGICS: [&[u8]; 5] =
    [b"\x89IRM\r\n\x1a\n", b"\x03\x02\x23\x07", b"RIFF\0\0\0\0SLmc", b"DXBC", b".dialect spirv\n"];

/// The format version of a file that a test makes up.
#[derive(Clone, Copy)]
enum Version {
    One,
    Two,
}

const VERSIONS: [Version; 2] = [Version::One, Version::Two];

/// A manifest of the dialect `a`, from its op names on. It states a digest, as a compressed file must.
fn manifest(rest: &[u8]) -> Vec<u8> {
    [&b"\x01a\0\x02"[..], &[0; 32], rest].concat()
}

impl Version {
    /// An entry of the op list, for an op with no ID.
    fn op(self, name_len: u64, instructions: u64) -> Vec<u8> {
        match self {
            Self::One => numbers(&[name_len, 0, instructions]),
            Self::Two => numbers(&[0, 0, name_len, 0, instructions]),
        }
    }

    /// A manifest with this many instructions of one op.
    fn manifest_of(self, instructions: u64) -> Vec<u8> {
        manifest(&[vec![0, 1], self.op(0, instructions), vec![0, 0]].concat())
    }

    /// A plain file of a manifest and blocks.
    fn plain(self, sections: Vec<Vec<u8>>) -> Vec<u8> {
        match self {
            Self::One => file_1(sections, b"INST"),
            Self::Two => Container { form: irm::PLAIN, sections }.assemble(),
        }
    }

    /// A file of the compressed form, with no zstd.
    fn coded(self, instructions: u64, code: Vec<u8>) -> Vec<u8> {
        let sections = vec![self.manifest_of(instructions), code];
        match self {
            Self::One => file_1(sections, b"CODE"),
            Self::Two => compressed(sections.iter().map(|it| starting(irm::STORED, it)).collect()),
        }
    }
}

/// A file of version 1, whose sections after the manifest have this tag.
fn file_1(sections: Vec<Vec<u8>>, tag: &[u8; 4]) -> Vec<u8> {
    let tags = [b"MANI"].into_iter().chain(std::iter::repeat(tag));
    let section = |(tag, bytes)| Section::new(tag, irm_1::REQUIRED, bytes);
    irm_1::assemble(&Vec::from_iter(tags.zip(sections).map(section)))
}

fn compressed(sections: Vec<Vec<u8>>) -> Vec<u8> {
    Container { form: irm::COMPRESSED, sections }.assemble()
}

fn starting(first: u8, rest: &[u8]) -> Vec<u8> {
    [&[first], rest].concat()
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
    for version in VERSIONS {
        let long_name = [padded(&[name], name), vec![1], version.op(name, 1), vec![0, 0]].concat();
        for (manifest, what, limit) in [
            (version.manifest_of(limits::INSTRUCTIONS + 1), "instructions", limits::INSTRUCTIONS),
            (manifest(&padded(&[0, ops], ops)), "distinct ops", limits::OPS),
            (manifest(&numbers(&[0, 0, u64::MAX])), "shards of symbols", limits::SYMBOLS / 256),
            (
                manifest(&padded(&[0, 0, 0, attachments], attachments)),
                "attachments",
                limits::ATTACHMENTS,
            ),
            (manifest(&long_name), "bytes in a name", limits::OP_NAME_BYTES),
        ] {
            Scratch::with(version.plain(vec![manifest])).refuses("info input", what, limit);
        }
    }
    let text = format!(".dialect a\n.op {}\n", "x".repeat(name as usize));
    Scratch::with(text).refuses("info input", "bytes in a name", limits::OP_NAME_BYTES);
}

#[test]
fn a_count_within_its_limit_needs_the_bytes_to_back_it() {
    for version in VERSIONS {
        let file = version.coded(limits::INSTRUCTIONS, vec![0; 11]);
        assert!(Scratch::with(file).run("dump input", 2).contains("fewer instructions"));
    }
}

#[test]
fn a_huge_block_is_refused_unread() {
    let len = 2 * limits::BLOCK_BYTES as usize;
    for version in VERSIONS {
        let mut file = version.plain(vec![version.manifest_of(1), vec![0; 20_000]]);
        let end = file.len() - 20_000 + len;
        match version {
            Version::One => {
                irm::put_word(&mut file, 56 + 24 + 16, len);
                irm_1::mend_head(&mut file);
            }
            Version::Two => {
                irm::put_word(&mut file, 29 + 4, end);
                irm::mend_head(&mut file);
            }
        }
        let scratch = Scratch::with(file).stretched(end as u64);
        scratch.refuses("verify input", "bytes in a block", limits::BLOCK_BYTES);
    }
}

#[test]
fn a_zstd_bomb_is_refused_in_any_section() {
    assert_eq!(zstd::decode_all(&zeros(1 << 20)[..]).unwrap(), [0; 1 << 20]);
    let frame = zeros(2 << 30);
    let refused = |file: Vec<u8>| {
        let limit = limits::EXPANSION * frame.len() as u64;
        Scratch::with(file).refuses("verify input", "decompressed bytes", limit);
    };

    let bomb = |tag| Section::new(tag, irm_1::ZSTD, frame.clone());
    let sound = |len| Section::new(b"MANI", irm_1::REQUIRED, Version::One.manifest_of(len));
    refused(irm_1::assemble(&[bomb(b"MANI")]));
    refused(irm_1::assemble(&[sound(1), bomb(b"CODE")]));
    refused(irm_1::assemble(&[sound(1), bomb(b"INST")]));
    refused(irm_1::assemble(&[sound(0), bomb(b"NEXT")]));

    // The manifest, the code and an attachment.
    let forest = Forest { attachments: vec![("a".into(), vec![1])], ..Forest::functions(1) };
    let sound = Container::of(&forest.build(false).to_bytes(Encoding::Compressed).unwrap());
    for index in 0..3 {
        let mut sections = sound.sections.clone();
        sections[index] = starting(irm::ZSTD, &frame);
        refused(compressed(sections));
    }

    // A digest, the preset, and the frame of code, which has no magic number.
    let bare = &frame[4..];
    let section = [&[0; 33][..], &numbers(&[bare.len() as u64]), bare].concat();
    refused(Container { form: irm::PRESET, sections: vec![section] }.assemble());
}

#[test]
fn the_digest_of_many_uses_of_one_string_needs_no_copy_of_each() {
    let mut builder = Builder::new(SCHEMA.latest());
    let string = irmod::Operand::Bytes(&[b'x'; 256]);
    let inst = builder.push(None, &SCHEMA.latest().ops()[0]);
    inst.operands(std::iter::repeat_n(string, 1_100_000));
    let file = builder.finish().unwrap().to_bytes(Encoding::Plain).unwrap();
    assert!(Scratch::with(file).run("info input", 0).contains("digest"));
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
    let refused = |file: Vec<u8>| {
        let printed = Scratch::with(file).run("dump input", 2);
        assert!(printed.contains("operands share a long string"), "{printed}");
    };
    let operands = [vec![Value::Bytes(vec![b'x'; 100_000])], vec![Value::Null; 100_000]].concat();
    let node = Node { op: "op0".into(), operands, ..Node::default() };
    let forest = Forest { nodes: vec![node], ..Forest::default() };

    let mut sections = irm_1::sections(&plain_1::write(&forest));
    // After two records of three bytes, each operand is one byte: 6 for the string, or 2 for null.
    assert_eq!(sections[1].bytes[6..9], [6, 2, 2]);
    sections[1].bytes[6..][..100_000].fill(6);
    refused(irm_1::assemble(&sections));

    let mut file = Container::of(&forest.build(false).to_bytes(Encoding::Plain).unwrap());
    let values = column(&file.sections[1], Role::Values);
    assert_eq!(values.numbers[..3], [1, 0, 0]);
    file.sections[1][values.place].fill(1);
    refused(file.assemble());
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
    VERSIONS.iter().for_each(|version| refused(version.coded(len, code.clone())));

    let forest = |depth: fn(usize) -> usize| {
        let node = |index| Node { op: "op0".into(), depth: depth(index), ..Node::default() };
        Forest { nodes: (0..2000).map(node).collect(), ..Forest::default() }
    };
    refused(plain_1::write(&forest(|index| index)));

    // Two chains, of which the first is made to take in the second. The only values are descendants.
    let chains = forest(|index| index % 1000).build(false);
    let mut file = Container::of(&chains.to_bytes(Encoding::Plain).unwrap());
    let values = column(&file.sections[1], Role::Values).place;
    for (value, descendants) in file.sections[1][values].chunks_mut(2).zip((1001..2000u16).rev()) {
        value.copy_from_slice(&descendants.to_le_bytes());
    }
    refused(file.assemble());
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
fn bundle(version: u8, page: &[u8]) -> Vec<u8> {
    if version == 2 {
        let head = [&[0; 33][..], b"\x01\0\x01\x01a\0\0", &[0; 4]].concat();
        return irb::Pieces { parts: vec![(irb::OTHER, page.into())], head }.assemble();
    }
    let hash = blake3::hash(page);
    let head = [&numbers(&[page.len() as u64])[..], hash.as_bytes(), b"\x03\x01a"].concat();
    let (len, hash) = ((head.len() as u32).to_le_bytes(), blake3::hash(&head));
    [&b"\x89IRB\r\n\x1a\n"[..], &[version, 0, 0, 0], page, &head, &len, hash.as_bytes()].concat()
}

#[test]
fn a_zstd_bomb_in_a_bundle_is_refused() {
    let (small, large) = (zeros(limits::BUNDLE_PART_BYTES), zeros(2 * limits::BUNDLE_PART_BYTES));
    let limits = [limits::EXPANSION * small.len() as u64, limits::BUNDLE_PART_BYTES];
    for (frame, limit) in [small, large].iter().zip(limits) {
        for version in [1, 2] {
            let scratch = Scratch::with(bundle(version, frame));
            scratch.refuses("store list --store input", "decompressed bytes", limit);
        }
    }
}

#[test]
fn a_long_name_is_not_stored() {
    let name = "n".repeat(limits::NAME_BYTES as usize + 1);
    let printed = Scratch::with(".dialect a").run(&format!("store put {name} input"), 2);
    assert!(printed.contains("bytes in a name is past the limit"), "{printed}");
}

#[test]
fn a_huge_file_in_a_folder_is_refused_unread() {
    let scratch = Scratch::with("").stretched(limits::OPAQUE_BYTES + 1);
    for command in ["pack . -o out.irb", "store put build ."] {
        scratch.refuses(command, "bytes", limits::OPAQUE_BYTES);
    }
}

#[test]
fn a_long_signature_is_refused() {
    let long = "x".repeat(limits::SIGNATURE_BYTES as usize + 1);
    let scratch = Scratch::with(format!(".dialect vm\n.op a [signature {long:?}]"));
    scratch.refuses("info input", "bytes in a signature", limits::SIGNATURE_BYTES);
}

#[test]
fn too_long_a_chain_of_patches_is_refused() {
    let scratch = Scratch::with("");
    scratch.run("pack . -o base.irb", 0);
    // It changes nothing, so it also applies to itself.
    scratch.run("pack base.irb --base base.irb -o input", 0);
    let patches = each(limits::PATCHES + 1, |_| " input".into());
    scratch.refuses(&format!("unpack base.irb{patches} -o out"), "patches", limits::PATCHES);
}
