//! The description of types at the end of a blob. It records what was written and not what was
//! declared, so an array that had no elements has no element type.

use super::counts::Counts;
use super::{Array, MODULE_TABLE, MODULE_VERSION, ROOT_COMPILER, ROOT_MODULE, pointer};

pub(super) const I32: u32 = 3;
const I64: u32 = 4;
const U8: u32 = 5;
pub(super) const U32: u32 = 7;
const U64: u32 = 8;
pub(super) const STRING: u32 = 11;
pub(super) const ARRAY: u32 = 12;
pub(super) const OPTIONAL: u32 = 13;
pub(super) const STRUCT: u32 = 16;
pub(super) const POINTER: u32 = 17;

/// A kind, and the words that follow it.
#[derive(PartialEq)]
struct Layout(u32, Vec<Field>);

#[derive(PartialEq)]
enum Field {
    Number(usize),
    Layout(Option<Layout>),
}

/// Which of its two optional strings a blob has.
pub(super) struct Strings {
    pub has_compiler: bool,
    pub has_name: bool,
}

/// Appends the layouts, and returns where the root's is.
pub(super) fn append(blob: &mut Vec<u8>, strings: Strings, counts: &Counts) -> usize {
    let string = |present: bool| around(POINTER, present.then(|| scalar(STRING)));
    let list = |array: Array| {
        let element = (counts.of(array) > 0).then(|| element(array, counts));
        let stride = element.as_ref().map_or(0, |_| array.stride());
        let layout = Layout(ARRAY, vec![Field::Layout(element), Field::Number(stride)]);
        (array.field() - MODULE_TABLE, around(POINTER, Some(layout)))
    };
    let table = record(Array::ALL.map(list));
    let module = record([
        (0, string(strings.has_name)),
        (MODULE_VERSION, scalar(U64)),
        (MODULE_TABLE, table),
    ]);
    let root = record([
        (0, scalar(U64)),
        (ROOT_COMPILER, string(strings.has_compiler)),
        (ROOT_MODULE, around(POINTER, Some(module))),
    ]);
    place(&root, blob, &mut Vec::new())
}

fn element(array: Array, counts: &Counts) -> Layout {
    match array {
        Array::Headers => record([(0, scalar(I32)), (4, scalar(U32))]),
        Array::ChildCounts | Array::References | Array::StringLengths => scalar(I64),
        Array::Locations => {
            let location = (counts.locations > 0).then(|| scalar(U32));
            around(POINTER, Some(around(OPTIONAL, location)))
        }
        Array::StringBytes => scalar(U8),
        Array::Literals => scalar(U64),
    }
}

fn scalar(kind: u32) -> Layout {
    Layout(kind, Vec::new())
}

fn around(kind: u32, target: Option<Layout>) -> Layout {
    Layout(kind, vec![Field::Layout(target)])
}

fn record<const N: usize>(fields: [(usize, Layout); N]) -> Layout {
    let fields = fields
        .into_iter()
        .flat_map(|(offset, layout)| [Field::Layout(Some(layout)), Field::Number(offset)]);
    Layout(STRUCT, std::iter::once(Field::Number(N)).chain(fields).collect())
}

/// Places a layout and then its parts, depth first. An equal one that is already placed is reused.
fn place<'a>(
    layout: &'a Layout,
    blob: &mut Vec<u8>,
    placed: &mut Vec<(&'a Layout, usize)>,
) -> usize {
    if let Some(&(_, start)) = placed.iter().find(|(other, _)| *other == layout) {
        return start;
    }
    let start = blob.len().next_multiple_of(4);
    placed.push((layout, start));
    blob.resize(start, 0);
    blob.extend(layout.0.to_le_bytes());
    blob.resize(blob.len() + 4 * layout.1.len(), 0);
    for (field, at) in layout.1.iter().zip((start + 4..).step_by(4)) {
        let word = match field {
            Field::Number(number) => (*number as u32).to_le_bytes(),
            Field::Layout(Some(part)) => pointer(at, place(part, blob, placed)),
            Field::Layout(None) => [0; 4],
        };
        blob[at..at + 4].copy_from_slice(&word);
    }
    start
}
