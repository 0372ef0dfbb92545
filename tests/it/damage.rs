//! Files that are damaged, hostile, or from a later irmod.

use irmod::{Builder, Encoding, ErrorKind, Module, Place, Registry, Table};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::forest::{Forest, SCHEMA};
use crate::support::inspect;
use crate::support::irm::{self, Section};
use crate::support::{fixture_bytes, fixture_module, seeded};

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

#[test]
fn every_truncation_and_every_changed_byte_is_found() {
    for encoding in FORMS {
        let file = fixture_module(NATIVES[0]).to_bytes(encoding).unwrap();
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 1 << (at % 8);
            for bytes in [&file[..at], &changed] {
                assert!(verify(bytes).unwrap_err().place().is_some());
            }
        }
        let error = verify(&[&file[..], b"more"].concat()).unwrap_err();
        assert_eq!(error.place(), Some(Place::Offset(file.len() as u64)));
    }
}

#[test]
fn a_damaged_block_costs_only_the_functions_in_it() {
    let mut file = Forest::functions(200).build(false).to_bytes(Encoding::Plain).unwrap();
    let third_block = irm::sections(&file)[3].offset;
    file[third_block + 100] ^= 1;
    let view = Module::from_bytes(file).unwrap().load(SCHEMA.latest()).unwrap();
    let unreadable: Vec<_> = (0..200).filter(|n| view.symbol(format!("f{n}")).is_err()).collect();
    assert_eq!(unreadable, (2 * 2048 / 50..=3 * 2048 / 50).collect::<Vec<_>>());
    let error = view.instructions().unwrap_err();
    assert_eq!(error.place(), Some(Place::Offset(third_block as u64)));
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
    fn damage_with_the_hashes_fixed_never_panics(file in any::<Index>(), section in 0..3usize, changes in changes()) {
        static FILES: std::sync::LazyLock<Vec<Vec<Section>>> = std::sync::LazyLock::new(|| {
            let forms = |name| FORMS.map(|form| fixture_module(name).to_bytes(form).unwrap());
            NATIVES.into_iter().flat_map(forms).map(|file| irm::decompressed_sections(&file)).collect()
        });
        let mut sections = file.get(&FILES).clone();
        for (at, byte) in changes {
            *at.get_mut(&mut sections[section].bytes) = byte;
        }
        exercise(irm::assemble(&sections));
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
fn a_false_digest_is_found() {
    let module = fixture_module(NATIVES[0]);
    let built = Forest::functions(1).build(false);
    for (module, encoding) in [(module, Encoding::Plain), (built, Encoding::Compressed)] {
        let mut sections = irm::decompressed_sections(&module.to_bytes(encoding).unwrap());
        let digest = module.digest().unwrap();
        let at =
            sections[0].bytes.windows(32).position(|bytes| bytes == digest.as_bytes()).unwrap();
        sections[0].bytes[at] ^= 1;
        let file = irm::assemble(&sections);
        assert!(verify(&file).unwrap_err().message().contains("digest"));
        let error = irmod::Module::from_bytes(file).unwrap().verify().unwrap_err();
        assert!(error.message().contains("digest"));
    }
}

#[test]
fn another_encoding_of_the_same_content_is_found() {
    let text =
        ".dialect forest\nop1 [local \"a\"]\nop2\n.section \"AAAA\" {}\n.section \"BBBB\" {}";
    let file = irmod::text::parse(text, &SCHEMA).unwrap().to_bytes(Encoding::Plain).unwrap();
    /// The last byte of a sheet's padding, which is before its root.
    fn padding(section: &mut Section, root_len: usize) -> &mut u8 {
        let root = section.bytes.len() - root_len;
        let len = usize::from(section.bytes[root + 4]);
        &mut section.bytes[len - 1]
    }
    type Change = fn(&mut [Section]);
    let changes: [(Change, &str); 5] = [
        (|file| *file[0].bytes.iter_mut().find(|it| **it == b'1').unwrap() = b'3', "the op list"),
        (|file| *padding(&mut file[1], 36) = 1, "block 0"),
        (|file| *padding(&mut file[2], 16) = 1, "the symbol index"),
        (|file| file.swap(3, 4), "the order of the sections"),
        (|file| file.swap(1, 2), "another digest"),
    ];
    for (change, cause) in changes {
        let mut sections = irm::sections(&file);
        change(&mut sections);
        let error = verify(&irm::assemble(&sections)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

fn with_section(flags: u32) -> irmod::Result<Module> {
    let file = Forest::functions(1).build(false).to_bytes(Encoding::Plain).unwrap();
    let mut sections = irm::sections(&file);
    sections
        .insert(1, Section { tag: *b"NEXT", flags, bytes: b"from the future".to_vec(), offset: 0 });
    Module::from_bytes(irm::assemble(&sections))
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
    let last = irm::sections(&read.to_bytes(Encoding::Plain).unwrap()).pop().unwrap();
    assert_eq!((&last.tag, &last.bytes[..]), (b"NEXT", &b"from the future"[..]));
}

#[test]
fn an_unknown_section_that_is_required_or_bound_says_so() {
    let error = with_section(irm::REQUIRED).unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Unsupported, "section \"NEXT\" needs a newer irmod")
    );
    assert_eq!(with_section(1 << 9).unwrap_err().kind(), ErrorKind::Unsupported);
    let error = append_one(&with_section(irm::BOUND).unwrap()).unwrap_err();
    assert!(error.message().contains("section \"NEXT\" depends on the instructions"));
}

#[test]
fn a_later_format_version_is_named() {
    let mut file = Forest::default().build(false).to_bytes(Encoding::Plain).unwrap();
    file[8] = 2;
    let error = Module::from_bytes(file).unwrap_err();
    assert_eq!(
        error.to_string(),
        "at offset 8: the file has format version 2, and this irmod reads version 1"
    );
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
