//! Deep values meet a limit, and never the end of the stack.

use std::collections::HashSet;

use irmod_core::module::{BLOCK_LEN, BlockWriter, Header, OpList, Parts, Row, StoredOp};
use irmod_core::{Encoding, ErrorKind, Ir, Lazy, Module, Operand, Result, Unknown};
use irmod_core::{from_bytes, limits, to_bytes, to_module};

use crate::{Holder, file_of};

macro_rules! wide_enum {
    ($($variant:ident)*) => {
        #[derive(Ir)]
        #[irmod(dialect = "test")]
        enum Tree {
            Leaf,
            Node(Vec<Tree>),
            Boxed(Box<Tree>),
            $($variant { name: String, left: Box<Tree>, right: Option<Box<Tree>>, id: u64 },)*
            #[irmod(unknown)]
            Unknown(Unknown),
        }
    };
}

wide_enum! {
    A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9
    D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 E0 E1 E2 E3 E4 E5 E6 E7 E8 E9 F0 F1 F2 F3 F4 F5 F6 F7 F8 F9
    G0 G1 G2 G3 G4 G5 G6 G7 G8 G9 H0 H1 H2 H3 H4 H5 H6 H7 H8 H9 I0 I1 I2 I3 I4 I5 I6 I7 I8 I9
}

fn boxes(levels: usize) -> Tree {
    (0..levels).fold(Tree::Leaf, |tree, _| Tree::Boxed(tree.into()))
}

/// Each takes two levels.
fn lists(count: usize) -> Tree {
    (0..count).fold(Tree::Leaf, |tree, _| Tree::Node(vec![tree]))
}

/// Rust's own default for a new thread.
fn with_2_mb_of_stack(job: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(job).unwrap().join().unwrap();
}

/// A file in which each instruction has the next as its child. No builder makes so deep a one.
fn chain(name: &str, signature: &str, len: usize) -> Vec<u8> {
    let ids = to_module(&Holder { value: vec![(); len] }).unwrap();
    let mut op = StoredOp::new(Some(name), None, 0);
    op.signature = Some(signature);
    let (ops, _) = OpList::canonical([(op, len as u32)].into_iter());
    let block = |start: usize| {
        let mut block = BlockWriter::with_capacity(BLOCK_LEN);
        for position in start..len.min(start + BLOCK_LEN) {
            let descendants = (len - position - 1) as u32;
            block.operand(Operand::from(ids.id_at(position + 1).filter(|_| descendants > 0)));
            block.end_row(Row { descendants, ..Row::default() });
        }
        block.finish().unwrap()
    };
    let blocks = (0..len).step_by(BLOCK_LEN).map(block).collect();
    let parts =
        Parts { header: Header::new("test"), ops, blocks, shards: vec![], attachments: vec![] };
    parts.into_module().unwrap().to_bytes(Encoding::Plain).unwrap()
}

#[track_caller]
fn assert_past_limit<T>(result: Result<T>) {
    assert_eq!(result.err().map(|error| error.kind()), Some(ErrorKind::Limit));
}

#[test]
fn hundreds_of_levels_work_with_no_optimisation() {
    with_2_mb_of_stack(|| {
        for tree in [boxes(250), lists(125)] {
            let file = file_of(&tree);
            assert!(to_bytes(&from_bytes::<Tree>(&file).unwrap()).unwrap() == file);
        }
    });
}

#[test]
fn a_very_deep_value_is_not_written() {
    with_2_mb_of_stack(|| {
        for tree in [boxes(100_000), lists(100_000)] {
            assert_past_limit(to_bytes(&tree));
            // Dropping it would overflow the stack.
            std::mem::forget(tree);
        }
    });
}

#[test]
fn a_very_deep_module_is_not_read() {
    with_2_mb_of_stack(|| {
        assert_past_limit(from_bytes::<Tree>(&chain("Tree.Boxed", "0:Tree", 100_000)));
    });
}

#[test]
fn an_unknown_variant_is_written_back_as_far_as_a_module_may_nest() {
    let read = |len| from_bytes::<Tree>(&chain("Tree.Newer", "0:option<Tree>", len)).unwrap();
    let deepest = read(limits::DEPTH as usize + 1);
    assert!(Module::from_bytes(to_bytes(&deepest).unwrap()).unwrap().verify().is_ok());
    assert_past_limit(to_bytes(&Tree::Boxed(deepest.into())));
    assert_past_limit(to_bytes(&read(100_000)));
}

#[derive(Ir, PartialEq, Eq, Hash)]
#[irmod(dialect = "test")]
struct Link {
    next: Option<Lazy<Link>>,
}

#[test]
fn lazy_fields_nest_no_deeper_than_others() {
    with_2_mb_of_stack(|| {
        let first: Link = from_bytes(&chain("Link", "next:option<Link>", 100_000)).unwrap();
        let (mut link, mut levels) = (Ok(&first), 0);
        while let Ok(Link { next: Some(next) }) = link {
            link = next.get();
            levels += 1;
        }
        assert_past_limit(link);
        assert_eq!(levels, limits::DEPTH - 1);
        // Hashing and dropping both go through every level that can be read.
        assert_eq!(HashSet::from([first]).len(), 1);
    });
}
