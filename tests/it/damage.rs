//! Files that are damaged, hostile, or from a later irmod.

use std::sync::LazyLock;

use irmod::{Builder, Encoding, ErrorKind, Module, Place, Registry, Table};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::forest::{Forest, SCHEMA};
use crate::support::irm::{self, Container};
use crate::support::irm_1::{self, Section};
use crate::support::plain::{Role, column};
use crate::support::{fixture_bytes, fixture_module, inspect, plain_1, seeded};
use crate::{edges, frozen};

const FORMS: [Encoding; 2] = [Encoding::Plain, Encoding::Compressed];
const NATIVES: [&str; 3] = [
    "spirv/cutout.frag.spv",
    "slang/2025.19.1/tiles-debug.slang-module",
    "slang/2026.14.1/tiles.slang-module",
];

fn verify(bytes: &[u8]) -> irmod::Result<()> {
    let registry = Registry::new();
    registry.verify(&registry.read(bytes.to_vec())?)
}

/// Reads all that a file holds, with only the checks that reading makes.
fn read(bytes: &[u8]) -> irmod::Result<Forest> {
    Forest::of(&Module::from_bytes(bytes.to_vec())?)
}

fn plain(forest: &Forest) -> Vec<u8> {
    forest.build(false).to_bytes(Encoding::Plain).unwrap()
}

/// One of the frozen files.
fn file_1(name: &str) -> Vec<u8> {
    fixture_bytes(&frozen::path(name))
}

/// Calls everything that reads a module. None of it may panic.
fn exercise(bytes: Vec<u8>) {
    let registry = Registry::new();
    let Ok(module) = registry.read(bytes) else { return };
    let table = Table::empty(&module.header().dialect);
    let view = inspect(&module, &table).unwrap();
    for symbol in module.symbols().unwrap_or_default() {
        let _ = view.symbol(symbol.name).map(|inst| inst.descendants().count());
    }
    for inst in view.instructions().into_iter().flatten() {
        for target in inst.operands().filter_map(|operand| operand.target()).chain(inst.ty()) {
            view.get(target).expect("a reference that was handed out leads somewhere");
        }
    }
    let forest = Forest::of(&module);
    let _ = (module.digest(), module.to_bytes(Encoding::Compressed));
    let _ = (registry.summarize(&module, None), registry.to_native(&module));
    if let Ok(mut builder) = module.edit(&table) {
        builder.header_mut();
        let _ = builder.finish().map(|edited| registry.to_native(&edited));
    }
    if module.verify().is_ok() {
        let again = Module::from_bytes(module.to_bytes(Encoding::Plain).unwrap()).unwrap();
        assert_eq!(Forest::of(&again).unwrap(), forest.unwrap());
    }
}

/// Changes a bit at each of these places, and cuts the file there.
fn assert_damage_is_found(file: &[u8], places: impl IntoIterator<Item = usize>) {
    let assert_refused = |bytes: &[u8], at| {
        assert!(read(bytes).err().is_some_and(|error| error.place().is_some()), "at {at}");
        assert!(verify(bytes).unwrap_err().place().is_some(), "at {at}");
    };
    read(file).unwrap();
    for at in places {
        let mut changed = file.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert_refused(&changed, at);
        assert_refused(&file[..at], at);
    }
    let error = verify(&[file, b"more"].concat()).unwrap_err();
    assert_eq!(error.place(), Some(Place::Offset(file.len() as u64)));
}

#[test]
fn every_truncation_and_every_changed_byte_is_found() {
    let smallest = irmod::text::parse(".dialect forest", &SCHEMA).unwrap();
    let modules = [smallest, Forest::functions(1).build(false), fixture_module(NATIVES[0])];
    let files = modules.iter().flat_map(|it| FORMS.map(|form| it.to_bytes(form).unwrap()));
    for file in files.chain(["spirv-plain", "spirv-compressed"].map(file_1)) {
        assert_damage_is_found(&file, 0..file.len());
    }
}

/// A module whose every form is too large for the head to be the whole file.
fn with_noise() -> Forest {
    let mut noise = vec![0; 17_001];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    Forest { attachments: vec![("noise".into(), noise)], ..Forest::functions(42) }
}

#[test]
fn damage_outside_the_head_is_found() {
    // The whole table, the padding after each section, and a sample of the rest.
    let sample = |len: usize, ends: Vec<usize>| {
        let paddings = ends.into_iter().flat_map(|end| end - 1..end.next_multiple_of(8) + 1);
        (0..300).chain(paddings).chain((0..len).step_by(499)).filter(move |&at| at < len)
    };
    for form in FORMS {
        let file = with_noise().build(false).to_bytes(form).unwrap();
        assert!(irm::word(&file, 12) < file.len());
        let ends = irm::places(&file).iter().map(|place| place.end).collect();
        assert_damage_is_found(&file, sample(file.len(), ends));
    }
    let file = plain_1::write(&with_noise());
    let ends = irm_1::sections(&file).iter().map(|it| it.offset + it.bytes.len()).collect();
    assert_damage_is_found(&file, sample(file.len(), ends));
}

#[test]
fn no_other_value_passes_in_the_bytes_before_the_checksum() {
    for forest in [Forest::default(), Forest::functions(1), with_noise()] {
        // The version and the head's length are among them, and some of their other values make sense.
        for (file, places) in [(plain(&forest), 0..16), (plain_1::write(&forest), 0..12)] {
            for at in places {
                for flipped in 1..=255 {
                    let mut changed = file.clone();
                    changed[at] ^= flipped;
                    assert!(Module::from_bytes(changed).is_err(), "{flipped} at {at}");
                }
            }
        }
    }
}

#[test]
fn a_damaged_block_costs_only_the_functions_in_it() {
    let new = plain(&Forest::functions(200));
    let old = plain_1::write(&Forest::functions(200));
    let third_blocks = [irm::places(&new)[3].start, irm_1::sections(&old)[3].offset];
    for (mut file, third_block) in [new, old].into_iter().zip(third_blocks) {
        file[third_block + 100] ^= 1;
        let view = Module::from_bytes(file).unwrap().load(SCHEMA.latest()).unwrap();
        let unreadable = (0..200).filter(|n| view.symbol(format!("f{n}")).is_err());
        assert_eq!(Vec::from_iter(unreadable), Vec::from_iter(2 * 2048 / 50..=3 * 2048 / 50));
        let error = view.instructions().unwrap_err();
        assert_eq!(error.place(), Some(Place::Offset(third_block as u64)));
    }
}

#[test]
fn a_truncated_native_file_is_refused() {
    for name in NATIVES {
        let file = fixture_bytes(name);
        // Before its entry point, SPIR-V that is cut between instructions is a module of its own.
        let cuts =
            (0..file.len()).filter(|&len| !name.ends_with("spv") || len > 200 || len % 4 != 0);
        for len in cuts {
            assert!(verify(&file[..len]).unwrap_err().place().is_some(), "{name} at {len}");
        }
    }
}

fn changes() -> impl Strategy<Value = Vec<(Index, u8)>> {
    proptest::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..4u8, Just(255)]), 1..4)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damage_with_the_checksums_put_right_never_panics(file in any::<Index>(), section in 0..3usize, changes in changes()) {
        static FILES: LazyLock<Vec<Container>> = LazyLock::new(|| {
            let modules = NATIVES.map(fixture_module).into_iter().chain([edges::long_lists().build(false)]);
            let files = modules.flat_map(|module| FORMS.map(|form| module.to_bytes(form).unwrap()));
            files.map(|file| Container::of(&file).decompressed()).collect()
        });
        let mut file = file.get(&FILES).clone();
        let section = section % file.sections.len();
        for (at, byte) in changes {
            *at.get_mut(&mut file.sections[section]) = byte;
        }
        exercise(file.assemble());
    }

    #[test]
    fn damage_to_version_1_with_the_hashes_put_right_never_panics(file in any::<Index>(), section in 0..3usize, changes in changes()) {
        static FILES: LazyLock<Vec<Vec<Section>>> = LazyLock::new(|| {
            let names = ["spirv-plain", "spirv-compressed", "slang-plain", "slang-compressed"];
            let files = names.map(file_1).into_iter().chain([plain_1::write(&edges::long_lists())]);
            files.map(|file| irm_1::decompressed_sections(&file)).collect()
        });
        let mut sections = file.get(&FILES).clone();
        for (at, byte) in changes {
            *at.get_mut(&mut sections[section].bytes) = byte;
        }
        exercise(irm_1::assemble(&sections));
    }

    #[test]
    fn a_damaged_native_file_is_refused_or_comes_back_exactly(name in any::<Index>(), changes in changes()) {
        let mut file = fixture_bytes(NATIVES[name.index(NATIVES.len())]);
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        let registry = Registry::new();
        match registry.read(file.clone()) {
            Ok(module) => {
                let stored = Module::from_bytes(module.to_bytes(Encoding::Plain).unwrap()).unwrap();
                assert!(registry.to_native(&stored).unwrap() == file);
            }
            Err(error) => assert!(error.place().is_some(), "{error}"),
        }
    }
}

#[test]
fn damage_to_the_table_or_to_a_blocks_records_with_the_checksums_put_right_never_panics() {
    let file = plain(&edges::long_lists());
    let block = irm::places(&file)[1].clone();
    let records = 12 * irm::word(&file, block.end - 4);
    let table = 24..irm::places(&file)[0].start;
    assert_eq!(irm::word(&file, 12), file.len(), "one checksum covers it all");
    for at in table.chain(block.end - 8 - records..block.end) {
        for byte in [0, 1, 2, 3, 4, 0x80, 0xff, file[at].wrapping_add(1), file[at].wrapping_sub(1)]
        {
            let mut changed = file.clone();
            changed[at] = byte;
            irm::mend_head(&mut changed);
            exercise(changed);
        }
    }
}

#[test]
fn a_false_digest_is_found() {
    let falsify = |manifest: &mut [u8], file: &[u8]| {
        let digest = Module::from_bytes(file.to_vec()).unwrap().digest().unwrap();
        let at = manifest.windows(32).position(|bytes| bytes == digest.as_bytes()).unwrap();
        manifest[at] ^= 1;
    };
    let assert_found = |file: Vec<u8>| {
        assert!(verify(&file).unwrap_err().message().contains("digest"));
        let error = Module::from_bytes(file).unwrap().verify().unwrap_err();
        assert!(error.message().contains("digest"));
    };
    let native = fixture_module(NATIVES[0]);
    let built = Forest::functions(1).build(false);
    for file in [
        native.to_bytes(Encoding::Plain).unwrap(),
        native.to_bytes(Encoding::Compressed).unwrap(),
        built.to_bytes(Encoding::Compressed).unwrap(),
        built.to_bytes_with_digest().unwrap(),
    ] {
        let mut container = Container::of(&file).decompressed();
        falsify(&mut container.sections[0], &file);
        assert_found(container.assemble());
    }
    for file in ["spirv-plain", "everything-compressed"].map(file_1) {
        let mut sections = irm_1::decompressed_sections(&file);
        falsify(&mut sections[0].bytes, &file);
        assert_found(irm_1::assemble(&sections));
    }
}

/// Two ops, two symbols and two unknown sections.
fn two_of_each() -> Module {
    let text = r#".dialect forest
        op1 "a", "b" [local "a"]
        op2 [local "b"]
        .section "AAAA" {}
        .section "BBBB" {}"#;
    irmod::text::parse(text, &SCHEMA).unwrap()
}

#[test]
fn another_encoding_of_the_same_content_is_found() {
    fn replace(section: &mut Vec<u8>, from: &[u8], to: &[u8]) {
        let at = section.windows(from.len()).position(|bytes| bytes == from).unwrap();
        section.splice(at..at + from.len(), to.iter().copied());
    }
    fn swap_strings(block: &mut [u8]) {
        let values = column(block, Role::Values).place;
        let strings = column(block, Role::Strings).place;
        block[values].rotate_left(2);
        block[strings].reverse();
    }
    type Change = fn(&mut [Vec<u8>]);
    let changes: [(Change, &str); 5] = [
        (|file| replace(&mut file[0], b"op1", b"op3"), "the op list"),
        (|file| replace(&mut file[0], b"AAAA", b"CCCC"), "the order"),
        (|file| swap_strings(&mut file[1]), "block 0"),
        (|file| replace(&mut file[2], b"\x03\x01a", b"\x83\0\x01a"), "the symbol index"),
        (|file| file[2].rotate_left(3), "symbol"),
    ];
    let file = two_of_each().to_bytes(Encoding::Plain).unwrap();
    for (change, cause) in changes {
        let mut container = Container::of(&file);
        change(&mut container.sections);
        let error = verify(&container.assemble()).expect_err(cause);
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn another_encoding_of_the_same_content_is_found_in_version_1() {
    let forest = Forest { attachments: Vec::new(), ..Forest::of(&two_of_each()).unwrap() };
    let mut sound = irm_1::sections(&plain_1::write(&forest));
    sound.extend([b"AAAA", b"BBBB"].map(|tag| Section::new(tag, 0, Vec::new())));
    verify(&irm_1::assemble(&sound)).unwrap();
    /// The last byte of a sheet's padding, which is before its root.
    fn padding(section: &mut Section, root_len: usize) -> &mut u8 {
        let root = section.bytes.len() - root_len;
        let len = usize::from(section.bytes[root + 4]);
        &mut section.bytes[len - 1]
    }
    type Change = fn(&mut [Section]);
    let changes: [(Change, &str); 5] = [
        (|file| *file[0].bytes.iter_mut().find(|it| **it == b'1').unwrap() = b'3', "the op list"),
        (|file| *padding(&mut file[1], 36) = 1, "another digest"),
        (|file| *padding(&mut file[2], 16) = 1, "another digest"),
        (|file| file.swap(3, 4), "the order of the sections"),
        (|file| file.swap(1, 2), "another digest"),
    ];
    for (change, cause) in changes {
        let mut sections = sound.clone();
        change(&mut sections);
        let error = verify(&irm_1::assemble(&sections)).expect_err(cause);
        assert!(error.message().contains(cause), "{error}");
    }
}

/// Only version 1 has sections with tags.
fn with_section(flags: u32) -> irmod::Result<Module> {
    let mut sections = irm_1::sections(&plain_1::write(&Forest::functions(1)));
    sections.insert(1, Section::new(b"NEXT", flags, b"from the future".to_vec()));
    Module::from_bytes(irm_1::assemble(&sections))
}

fn append_one(module: &Module) -> irmod::Result<Module> {
    let mut builder = module.edit(SCHEMA.latest())?;
    builder.push(None, SCHEMA.latest().op("op9")?);
    builder.finish()
}

#[test]
fn an_unknown_section_is_kept_through_edits_and_compression() {
    let edited = append_one(&with_section(0).unwrap()).unwrap();
    let read = Module::from_bytes(edited.to_bytes(Encoding::Compressed).unwrap()).unwrap();
    let sections = Container::of(&read.to_bytes(Encoding::Plain).unwrap()).sections;
    assert!(sections[0].ends_with(b"\x02\x04NEXT"), "the manifest has the tag");
    assert_eq!(sections.last().unwrap(), b"from the future");
}

#[test]
fn an_unknown_section_that_is_required_or_bound_says_so() {
    let error = with_section(irm_1::REQUIRED).unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Unsupported, "section \"NEXT\" needs a newer irmod")
    );
    assert_eq!(with_section(1 << 9).unwrap_err().kind(), ErrorKind::Unsupported);
    let old = with_section(irm_1::BOUND).unwrap();
    let converted = FORMS.map(|form| Module::from_bytes(old.to_bytes(form).unwrap()).unwrap());
    for module in converted.iter().chain([&old]) {
        let error = append_one(module).unwrap_err();
        assert!(error.message().contains("section \"NEXT\" depends on the instructions"));
    }
}

#[test]
fn a_later_format_version_is_named() {
    let mut file = plain(&Forest::default());
    file[8] = 3;
    let error = Module::from_bytes(file).unwrap_err();
    assert_eq!(
        error.to_string(),
        "at offset 8: the file has format version 3, and this irmod reads up to version 2"
    );
}

#[test]
fn the_smallest_file_is_long_enough_for_the_first_release_to_name_its_version() {
    let smallest = Builder::new(&Table::empty("a")).finish().unwrap();
    assert_eq!(FORMS.map(|form| smallest.to_bytes(form).unwrap().len() >= 56), [true; 2]);
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |depth| {
        let mut builder = Builder::new(SCHEMA.latest());
        (0..=depth)
            .fold(None, |parent, _| Some(builder.push(parent, &SCHEMA.latest().ops()[0]).id()));
        builder.finish()
    };
    for encoding in FORMS {
        verify(&nested(irmod::limits::DEPTH).unwrap().to_bytes(encoding).unwrap()).unwrap();
    }
    assert_eq!(nested(irmod::limits::DEPTH + 1).unwrap_err().kind(), ErrorKind::Limit);
}
