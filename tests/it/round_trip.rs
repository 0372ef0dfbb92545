//! All that is written reads back, in every form and by every way of reading.

use std::collections::BTreeSet;

use irmod::module::Binding;
use irmod::{Builder, Encoding, Module, Registry, Table};
use proptest::prelude::*;

use crate::support::forest::{Forest, Node, SCHEMA, Value, forests};
use crate::support::{irm, irm_1, native_fixtures, plain, plain_1, seeded};

pub fn check_every_form(forest: &Forest) {
    let old_forest = forest.for_version_1();
    let fits_version_1 = old_forest == *forest;
    if !fits_version_1 {
        check_every_form(&old_forest);
    }
    let module = forest.build(false);
    assert_eq!(&Forest::of(&module).unwrap(), forest);
    let plain = module.to_bytes(Encoding::Plain).unwrap();
    assert!(plain == forest.build(true).to_bytes(Encoding::Plain).unwrap());
    assert!(plain::read(&plain) == *forest, "the plain form is as documented");
    let compressed = module.to_bytes(Encoding::Compressed).unwrap();
    let version_1 = plain_1::write(forest);
    let digest = irm_1::root_hash(&version_1);
    assert_eq!(module.digest().unwrap().as_bytes(), digest);
    for file in [&plain, &compressed].into_iter().chain(fits_version_1.then_some(&version_1)) {
        let read = Module::from_bytes(file.clone()).unwrap();
        assert_eq!(&Forest::of(&read).unwrap(), forest);
        assert_eq!(read.digest().unwrap().as_bytes(), digest);
        assert!(read.to_bytes(Encoding::Plain).unwrap() == plain);
        read.verify().unwrap();
        for (name, ..) in &forest.symbols {
            let first = forest.symbols.iter().find(|symbol| symbol.0 == *name).unwrap();
            let found = read.symbol(name).unwrap().unwrap();
            assert_eq!((found.kind, found.target.index()), (first.1, first.2));
        }
        assert_eq!(read.symbol("no symbol has a name that is so long").unwrap(), None);
    }
}

proptest! {
    #![proptest_config(seeded(96))]
    #[test]
    fn small_forests(forest in forests(40)) {
        check_every_form(&forest);
    }
}

proptest! {
    #![proptest_config(seeded(3))]
    #[test]
    fn forests_of_several_blocks(forest in forests(7000)) {
        check_every_form(&forest);
    }
}

#[test]
fn lengths_around_a_block_and_a_root_that_spans_blocks() {
    for len in [0, 1, 2047, 2048, 2049, 4096, 20_000] {
        let node = |index: usize| Node { op: "op0".into(), depth: index.min(1), ..Node::default() };
        check_every_form(&Forest { nodes: (0..len).map(node).collect(), ..Forest::default() });
    }
}

#[test]
fn sizes_around_that_at_which_the_head_is_no_longer_the_whole_file() {
    let mut forest = Forest::functions(1);
    let mut layouts = BTreeSet::new();
    for len in 15_850..16_150 {
        forest.attachments = vec![("a".into(), vec![7; len]), ("empty".into(), Vec::new())];
        check_every_form(&forest);
        let file = forest.build(false).to_bytes(Encoding::Plain).unwrap();
        let version_1 = plain_1::write(&forest);
        let is_head = |file: &[u8], at| irm::word(file, at) == file.len();
        layouts.insert((is_head(&file, 12), is_head(&version_1, 52)));
    }
    assert_eq!(layouts.len(), 3, "each version changes its layout at a size of its own");
}

#[test]
fn the_second_reader_reads_every_native_module() {
    for path in ["slang", "spirv", "dxil"].into_iter().flat_map(native_fixtures) {
        let module = Registry::new().open(&path).unwrap();
        let file = module.to_bytes(Encoding::Plain).unwrap();
        assert!(plain::read(&file) == Forest::of(&module).unwrap(), "{path:?}");
    }
}

#[test]
fn an_instruction_with_very_many_null_operands() {
    let node = Node { op: "op0".into(), operands: vec![Value::Null; 70_000], ..Node::default() };
    check_every_form(&Forest { nodes: vec![node], ..Forest::default() });
}

#[test]
fn many_symbols_that_share_one_long_name() {
    let mut forest = Forest::functions(20);
    forest.nodes[0].operands = vec![Value::Bytes(vec![b'x'; 500])];
    forest.symbols =
        (0..40).map(|target| (vec![b'x'; 500], irmod::SymbolKind::Local, target)).collect();
    check_every_form(&forest);
}

#[test]
fn an_attachment_of_relative_pointers_compresses_and_comes_back() {
    let target = |index: u32| index.wrapping_mul(2_654_435_761) >> 30 << 6;
    let word = |index: u32| match index % 5000 {
        // What the filter turns pointers into must itself survive.
        0 => (1u32 << 31) + target(index),
        _ => target(index).wrapping_sub(4 * index),
    };
    let bytes: Vec<u8> =
        (0..50_000).flat_map(|index| word(index).to_le_bytes()).chain([7]).collect();
    let mut builder = Builder::new(SCHEMA.latest());
    builder.attach("graph", Binding::Independent, bytes.clone());
    let file = builder.finish().unwrap().to_bytes(Encoding::Compressed).unwrap();
    assert!(file.len() < zstd::bulk::compress(&bytes, 19).unwrap().len() / 4);
    assert!(
        Module::from_bytes(file).unwrap().attachment("graph").unwrap().bytes().unwrap() == bytes
    );
}

#[test]
fn a_buffer_at_any_offset() {
    struct Shifted(Vec<u8>, usize);
    impl AsRef<[u8]> for Shifted {
        fn as_ref(&self) -> &[u8] {
            &self.0[self.1..]
        }
    }
    for forest in [Forest::functions(1), Forest::functions(60)] {
        let file = forest.build(false).to_bytes(Encoding::Plain).unwrap();
        for offset in 0..16 {
            let module =
                Module::from_bytes(Shifted([&vec![0; offset][..], &file].concat(), offset));
            assert_eq!(Forest::of(&module.unwrap()).unwrap(), forest);
        }
    }
}

#[test]
fn a_file_opened_or_mapped_outlives_its_replacement() {
    let (folder, forest) = (tempfile::tempdir().unwrap(), Forest::functions(500));
    let path = folder.path().join("module.irm");
    forest.build(false).write(&path, Encoding::Plain).unwrap();
    #[expect(unsafe_code)]
    // SAFETY: the file is only ever replaced by a rename.
    let modules = [Module::open(&path).unwrap(), unsafe { Module::map(&path) }.unwrap()];
    Forest::functions(1).build(false).write(&path, Encoding::Plain).unwrap();
    for module in modules {
        assert_eq!(Forest::of(&module).unwrap(), forest);
    }
}

#[test]
fn lazy_reads_in_any_order_equal_an_eager_read() {
    let natives = ["slang", "spirv"].into_iter().flat_map(native_fixtures);
    let natives = natives.map(|path| Registry::new().open(path).unwrap());
    for module in natives.chain([Forest::functions(300).build(false)]) {
        let (eager, table) = (Forest::of(&module).unwrap(), Table::empty(&module.header().dialect));
        let mut symbols = module.symbols().unwrap();
        symbols.sort_by_key(|symbol| *blake3::hash(symbol.name).as_bytes());
        for encoding in [Encoding::Plain, Encoding::Compressed] {
            let view = Module::from_bytes(module.to_bytes(encoding).unwrap())
                .unwrap()
                .load(&table)
                .unwrap();
            for symbol in &symbols {
                let inst = view.symbol(symbol.name).unwrap();
                let (start, mut nodes) = (inst.id().index(), Vec::new());
                Node::subtree(inst, eager.nodes[start].depth, &mut nodes);
                assert_eq!(nodes, eager.nodes[start..][..1 + inst.descendants().len()]);
            }
        }
    }
}

#[test]
fn reading_allocates_nothing_per_instruction() {
    // Few enough blocks to stay on this thread, whose allocations are the ones counted.
    let allocations = |functions| {
        let file = Forest::functions(functions).build(false).to_bytes(Encoding::Plain).unwrap();
        let mut operands = 0;
        let counted = allocation_counter::measure(|| {
            let view = Module::from_bytes(file).unwrap().load(SCHEMA.latest()).unwrap();
            operands = view.instructions().unwrap().flat_map(|inst| inst.operands()).count();
        });
        assert_eq!(operands, 100 * functions);
        counted.count_total
    };
    assert_eq!(allocations(240) - allocations(39), 10, "two for each further block");
}

#[test]
fn an_attachment_that_several_cores_compress_comes_back() {
    let piece = |n: u32| blake3::hash(&(n % 5000).to_le_bytes()).as_bytes().repeat(64);
    let bytes = Vec::from_iter((0..9000).map(piece)).concat();
    let table = irmod::Table::empty("any");
    let mut builder = irmod::Builder::new(&table);
    builder.attach("large", irmod::module::Binding::Independent, bytes.clone());
    let file = builder.finish().unwrap().to_bytes(Encoding::Compressed).unwrap();
    assert!(bytes.len() > 16 << 20 && file.len() < bytes.len() / 20);
    assert!(
        Module::from_bytes(file).unwrap().attachment("large").unwrap().bytes().unwrap() == bytes
    );
}
