//! Whether two ASTs say the same, by a walk through both that follows their own descriptions of
//! their types.

use foldhash::{HashMap, HashSet};
use irmod_core::comparison::Leniency;

use super::layout::{ARRAY, I32, OPTIONAL, POINTER, STRING, STRUCT, U32};
use super::{MAGIC, ROOT_POINTER};

const DICTIONARY: u32 = 14;
const TUPLE: u32 = 15;
const VARIANT: u32 = 18;

/// By kind: bool, the signed and the unsigned integers, and the floats.
const SCALAR_BYTES: [usize; 11] = [1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8];

/// Something on each side.
type Both<T> = [T; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Object {
    at: Both<usize>,
    layout: Both<usize>,
    /// It starts a variant, so its first number is the class of a node.
    starts_node: bool,
}

struct Walk<'a> {
    blobs: Both<&'a [u8]>,
    leniency: Leniency,
    pending: Vec<Object>,
    seen: HashSet<Both<usize>>,
    /// What each side's classes are on the other. Every release numbers them afresh.
    classes: Both<HashMap<u32, u32>>,
    /// No two real ASTs need more steps than they have bytes.
    steps_left: usize,
}

/// False also if either cannot be read.
pub(in super::super) fn is_same_ast(blobs: Both<&[u8]>, leniency: Leniency) -> bool {
    // One compiler's other bytes are another AST, unless they may be source locations.
    let may_differ_in_bytes = leniency.ignore_debug || !leniency.same_writer;
    may_differ_in_bytes && Walk::new(blobs, leniency).run().is_some()
}

// `None` stands for a difference.
impl<'a> Walk<'a> {
    fn new(blobs: Both<&'a [u8]>, leniency: Leniency) -> Self {
        let steps_left = 2 * (blobs[0].len() + blobs[1].len());
        Self {
            blobs,
            leniency,
            pending: Vec::new(),
            seen: HashSet::default(),
            classes: Default::default(),
            steps_left,
        }
    }

    fn run(&mut self) -> Option<()> {
        if !self.blobs.iter().all(|blob| blob.starts_with(MAGIC)) {
            return None;
        }
        self.variant(self.follow([ROOT_POINTER; 2])?)?;
        while let Some(object) = self.pending.pop() {
            self.object(object)?;
        }
        Some(())
    }

    fn object(&mut self, Object { at, layout, starts_node }: Object) -> Option<()> {
        match equal(self.words(layout)?)? {
            I32 if starts_node && !self.leniency.same_writer => self.class(self.words(at)?),
            STRING => equal(self.bytes(at, self.len(at)?)?).map(drop),
            ARRAY | DICTIONARY => {
                let (element, stride) =
                    (self.follow(plus(layout, 4))?, self.words(plus(layout, 8))?);
                (0..self.len(at)?).try_for_each(|index| {
                    let at = both(|side| {
                        at[side].checked_add(index.checked_mul(stride[side] as usize)?)
                    })?;
                    self.push(at, element, false)
                })
            }
            TUPLE | STRUCT => {
                (0..equal(self.words(plus(layout, 4))?)? as usize).try_for_each(|index| {
                    let field = plus(layout, 8 + 8 * index);
                    let offset = self.words(plus(field, 4))?;
                    let at = both(|side| at[side].checked_add(offset[side] as usize))?;
                    self.push(at, self.follow(field)?, starts_node && index == 0)
                })
            }
            OPTIONAL => self.push(at, self.follow(plus(layout, 4))?, false),
            POINTER => self.pointer(at, layout),
            VARIANT => self.variant(at),
            kind => equal(self.bytes(at, *SCALAR_BYTES.get(kind as usize)?)?).map(drop),
        }
    }

    fn pointer(&mut self, at: Both<usize>, layout: Both<usize>) -> Option<()> {
        let is_ignored =
            |side| self.leniency.ignore_debug && self.is_location(side, layout[side]) == Some(true);
        if self.words(at)? == [0, 0] || is_ignored(0) || is_ignored(1) {
            return Some(());
        }
        let target = self.follow(at)?;
        if self.seen.insert(target) {
            self.push(target, self.follow(plus(layout, 4))?, false)?;
        }
        Some(())
    }

    /// A source location is an optional `u32`, which is there only after `-g`.
    fn is_location(&self, side: usize, pointer: usize) -> Option<bool> {
        let blob = self.blobs[side];
        let optional = follow(blob, pointer + 4).filter(|&at| word(blob, at) == Some(OPTIONAL))?;
        Some(word(blob, follow(blob, optional + 4)?)? == U32)
    }

    fn variant(&mut self, at: Both<usize>) -> Option<()> {
        self.push(at, self.follow(prefix(at)?)?, true)
    }

    fn class(&mut self, tags: Both<u32>) -> Option<()> {
        let is_class = tags.iter().all(|&tag| tag.cast_signed() >= 0);
        let mut agrees = |side: usize| {
            *self.classes[side].entry(tags[side]).or_insert(tags[1 - side]) == tags[1 - side]
        };
        let is_same = if is_class { agrees(0) && agrees(1) } else { tags[0] == tags[1] };
        is_same.then_some(())
    }

    fn push(&mut self, at: Both<usize>, layout: Both<usize>, starts_node: bool) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        self.pending.push(Object { at, layout, starts_node });
        Some(())
    }

    fn len(&self, at: Both<usize>) -> Option<usize> {
        Some(equal(self.words(prefix(at)?)?)? as usize)
    }

    fn bytes(&mut self, at: Both<usize>, len: usize) -> Option<Both<&'a [u8]>> {
        self.steps_left = self.steps_left.checked_sub(len / 8)?;
        both(|side| self.blobs[side].get(at[side]..)?.get(..len))
    }

    fn words(&self, at: Both<usize>) -> Option<Both<u32>> {
        both(|side| word(self.blobs[side], at[side]))
    }

    fn follow(&self, at: Both<usize>) -> Option<Both<usize>> {
        both(|side| follow(self.blobs[side], at[side]))
    }
}

fn word(blob: &[u8], at: usize) -> Option<u32> {
    blob.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn follow(blob: &[u8], at: usize) -> Option<usize> {
    let distance = word(blob, at).filter(|&distance| distance != 0)?;
    at.checked_add_signed(distance.cast_signed() as isize).filter(|&target| target <= blob.len())
}

fn both<T>(get: impl Fn(usize) -> Option<T>) -> Option<Both<T>> {
    Some([get(0)?, get(1)?])
}

fn equal<T: PartialEq>([old, new]: Both<T>) -> Option<T> {
    (old == new).then_some(old)
}

fn plus(at: Both<usize>, offset: usize) -> Both<usize> {
    at.map(|at| at + offset)
}

fn prefix(at: Both<usize>) -> Option<Both<usize>> {
    both(|side| at[side].checked_sub(4))
}
