//! The tree that leads from a name, or from its place among all names, to its page.

use std::sync::Arc;

use super::coding::mislinked;
use crate::error::Result;
use crate::wire::Reader;

/// Far more than any number of names needs.
const MOST_HEIGHT: u32 = 8;

/// What is sought.
#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    Name(&'a str),
    /// A name's place in the order of all names, from 0.
    Ordinal(u64),
}

#[derive(Default)]
pub(super) struct Index {
    /// The number of names.
    pub len: u64,
    /// How many levels of nodes lie between the root and the pages.
    pub height: u32,
    pub root: Node,
}

/// Its children, in order.
#[derive(Default)]
pub struct Node(pub Vec<Child>);

/// A page or a node, with the first name under it.
#[derive(Clone)]
pub struct Child {
    pub name: Box<str>,
    pub ordinal: u64,
    pub part: usize,
}

impl Index {
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let len = reader.number()?;
        let height = reader.u32()?;
        if height > MOST_HEIGHT {
            return Err(mislinked());
        }
        Ok(Self { len, height, root: Node::read(reader)? })
    }

    /// Hands `found` the page that would hold `key`. None if that comes before them all.
    #[inline]
    pub fn descend<T>(
        &self,
        key: Key<'_>,
        node_at: impl Fn(usize) -> Result<Arc<Node>>,
        found: impl FnOnce(&Child) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut below: Option<Arc<Node>> = None;
        for _ in 0..self.height {
            let Some(child) = below.as_deref().unwrap_or(&self.root).child_for(key) else {
                return Ok(None);
            };
            below = Some(node_at(child.part)?);
        }
        below.as_deref().unwrap_or(&self.root).child_for(key).map(found).transpose()
    }
}

impl Node {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let mut children = Vec::new();
        for _ in 0..reader.count()? {
            let name = reader.text()?.into();
            let ordinal = reader.number()?;
            children.push(Child { name, ordinal, part: reader.u32()? as usize });
        }
        Self::checked(children)
    }

    pub(super) fn checked(children: Vec<Child>) -> Result<Self> {
        let is_sorted = children.is_sorted_by(|a, b| a.name < b.name && a.ordinal <= b.ordinal);
        if is_sorted { Ok(Self(children)) } else { Err(mislinked()) }
    }

    pub(super) fn bytes_in_memory(&self) -> usize {
        self.0.iter().map(|child| size_of::<Child>() + child.name.len()).sum()
    }

    #[inline]
    fn child_for(&self, key: Key<'_>) -> Option<&Child> {
        let after = match key {
            Key::Name(name) => self.0.partition_point(|child| &*child.name <= name),
            Key::Ordinal(ordinal) => self.0.partition_point(|child| child.ordinal <= ordinal),
        };
        self.0.get(after.checked_sub(1)?)
    }
}
