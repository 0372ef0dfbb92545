//! Where each of a builder's nodes is.
//!
//! Most modules are only appended to, and then a node's parent says all. Links between siblings
//! are made when something first needs them.

use crate::error::Result;
use crate::limits;

/// No node. As a parent, it stands for the roots.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Forest {
    /// A node that has been removed is its own parent.
    parents: Vec<u32>,
    /// For the first nodes. Each of the rest is the last child that its parent had then.
    links: Vec<Links>,
    roots: Siblings,
}

#[derive(Clone, Copy)]
struct Links {
    previous: u32,
    next: u32,
    children: Siblings,
}

#[derive(Clone, Copy)]
struct Siblings {
    first: u32,
    last: u32,
}

impl Default for Siblings {
    fn default() -> Self {
        Self { first: NONE, last: NONE }
    }
}

/// The nodes that are in the forest, in preorder.
pub(super) struct Order {
    /// By position.
    pub descendants: Vec<u32>,
    /// Absent if every node is at the position that is its number.
    pub moves: Option<Moves>,
}

pub(super) struct Moves {
    /// By position.
    pub nodes: Vec<u32>,
    /// By node, or `NONE` for one that is not in the forest.
    pub positions: Vec<u32>,
}

impl Forest {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { parents: Vec::with_capacity(nodes), ..Self::default() }
    }

    /// Adds a node as the last child of `parent`.
    #[inline]
    pub fn push(&mut self, parent: u32) {
        self.parents.push(parent);
    }

    /// There is none for a node that has been removed.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.parents[node as usize]).filter(|&parent| parent != node)
    }

    /// The sibling before a node. There is none for a node that has been removed.
    pub fn previous(&mut self, node: u32) -> Option<u32> {
        self.link_all();
        self.parent(node)?;
        Some(self.links[node as usize].previous).filter(|&previous| previous != NONE)
    }

    pub fn has_children(&mut self, node: u32) -> bool {
        self.link_all();
        self.links[node as usize].children.first != NONE
    }

    /// Puts the children of one node after those of another.
    pub fn move_children(&mut self, from: u32, to: u32) {
        while self.has_children(from) {
            self.relocate(self.links[from as usize].children.first, to, NONE);
        }
    }

    pub fn remove(&mut self, node: u32) {
        self.link_all();
        let Some(parent) = self.parent(node) else { return };
        let Links { previous, next, .. } = self.links[node as usize];
        match self.links.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => self.siblings(parent).first = next,
        }
        match self.links.get_mut(next as usize) {
            Some(next) => next.previous = previous,
            None => self.siblings(parent).last = previous,
        }
        self.parents[node as usize] = node;
    }

    /// Puts a node under `parent`, before `next` or else last.
    pub fn relocate(&mut self, node: u32, parent: u32, next: u32) {
        let mut ancestor = parent;
        while ancestor != NONE {
            assert!(ancestor != node, "%{node} cannot move inside itself");
            ancestor = self.parent(ancestor).unwrap_or(NONE);
        }
        self.remove(node);
        self.link(node, parent, next);
    }

    pub fn order(&mut self) -> Result<Order> {
        match self.descendants_in_place()? {
            Some(descendants) => Ok(Order { descendants, moves: None }),
            None => self.follow_links(),
        }
    }

    /// Gives up unless the nodes were made in preorder, and none has moved.
    fn descendants_in_place(&self) -> Result<Option<Vec<u32>>> {
        if !self.links.is_empty() {
            return Ok(None);
        }
        let mut descendants = vec![0; self.parents.len()];
        let (mut innermost, mut depth) = (NONE, 0);
        // One more root closes the last.
        for (&parent, node) in self.parents.iter().chain([&NONE]).zip(0u32..) {
            if parent != innermost && parent != NONE && parent + 1 == node {
                (innermost, depth) = (parent, depth + 1);
                limits::check("levels of nesting", depth, limits::DEPTH)?;
            }
            while parent != innermost {
                let Some(closed) = descendants.get_mut(innermost as usize) else { return Ok(None) };
                *closed = node - innermost - 1;
                (innermost, depth) = (self.parents[innermost as usize], depth - 1);
            }
        }
        Ok(Some(descendants))
    }

    fn follow_links(&mut self) -> Result<Order> {
        self.link_all();
        let len = self.parents.len();
        let (mut nodes, mut descendants) = (Vec::with_capacity(len), Vec::with_capacity(len));
        let mut positions = vec![NONE; len];
        // The positions of the ancestors of `node`.
        let mut ancestors = Vec::new();
        let mut node = self.roots.first;
        loop {
            if let Some(links) = self.links.get(node as usize) {
                positions[node as usize] = nodes.len() as u32;
                nodes.push(node);
                descendants.push(0);
                node = links.next;
                if links.children.first != NONE {
                    ancestors.push(nodes.len() - 1);
                    limits::check("levels of nesting", ancestors.len() as u64, limits::DEPTH)?;
                    node = links.children.first;
                }
            } else if let Some(position) = ancestors.pop() {
                descendants[position] = (nodes.len() - position - 1) as u32;
                node = self.links[nodes[position] as usize].next;
            } else {
                return Ok(Order { descendants, moves: Some(Moves { nodes, positions }) });
            }
        }
    }

    fn link_all(&mut self) {
        let unlinked = self.links.len()..self.parents.len();
        let loose = Links { previous: NONE, next: NONE, children: Siblings::default() };
        self.links.resize(unlinked.end, loose);
        unlinked.for_each(|node| self.link(node as u32, self.parents[node], NONE));
    }

    #[inline]
    fn link(&mut self, node: u32, parent: u32, next: u32) {
        let previous = match self.links.get_mut(next as usize) {
            Some(next) => std::mem::replace(&mut next.previous, node),
            None => std::mem::replace(&mut self.siblings(parent).last, node),
        };
        match self.links.get_mut(previous as usize) {
            Some(previous) => previous.next = node,
            None => self.siblings(parent).first = node,
        }
        let links = &mut self.links[node as usize];
        (self.parents[node as usize], links.previous, links.next) = (parent, previous, next);
    }

    #[inline]
    fn siblings(&mut self, parent: u32) -> &mut Siblings {
        self.links.get_mut(parent as usize).map_or(&mut self.roots, |links| &mut links.children)
    }
}
