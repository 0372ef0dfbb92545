//! The pages of an index with its log laid over them, and what each page is for.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashSet;

use super::log::{Frame, PAGE_BYTES, number_at};

/// Where the file's header has these.
const PAGE_COUNT_AT: usize = 28;
const FREE_LIST_AT: usize = 32;
const USER_VERSION_AT: usize = 60;

/// A pointer map gives the role and the parent of each page from itself to the next map.
const FIRST_MAP: u32 = 2;
const MAP_ENTRY_BYTES: usize = 5;
const MAP_SPAN: u32 = (PAGE_BYTES / MAP_ENTRY_BYTES) as u32 + 1;

/// SQLite's limit.
pub const DEEPEST_TREE: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Map,
    Root,
    Branch { parent: u32 },
    Overflow,
    Free,
    Unknown,
}

pub struct Image {
    /// By their numbers, which count from 1.
    pub pages: BTreeMap<u32, Bytes>,
    /// The pages that damaged frames replace.
    pub replaced: Vec<Bytes>,
    /// The pages of frames that no longer say what they replace.
    pub unplaced: Vec<Bytes>,
    free_list: HashSet<u32>,
}

impl Image {
    pub fn new(file: &Bytes, frames: &[Frame]) -> Self {
        let whole = |page: &[u8]| match page.len() {
            PAGE_BYTES => file.slice_ref(page),
            len => [page, &vec![0; PAGE_BYTES - len]].concat().into(),
        };
        let mut image = Self {
            pages: (1..).zip(file.chunks(PAGE_BYTES).map(whole)).collect(),
            replaced: Vec::new(),
            unplaced: Vec::new(),
            free_list: HashSet::default(),
        };
        for frame in frames {
            let Some(number) = frame.number else {
                image.unplaced.push(frame.page.clone());
                continue;
            };
            let old = image.pages.insert(number, frame.page.clone());
            image.replaced.extend(old.filter(|_| !frame.is_sound));
        }
        // A transaction that shortens the index leaves old pages beyond the end.
        if let Some(Frame { commit: Some(count), is_sound: true, .. }) = frames.last() {
            image.pages.retain(|number, _| number <= count);
        }
        image.free_list = image.read_free_list();
        image
    }

    pub fn page(&self, number: u32) -> Option<&[u8]> {
        self.pages.get(&number).map(|page| &page[..])
    }

    fn header_field(&self, at: usize) -> u32 {
        number_at(self.page(1).unwrap_or_default(), at)
    }

    pub fn user_version(&self) -> u32 {
        self.header_field(USER_VERSION_AT)
    }

    fn read_free_list(&self) -> HashSet<u32> {
        let mut free = HashSet::default();
        let mut next = self.header_field(FREE_LIST_AT);
        while let Some(trunk) = self.page(next).filter(|_| free.insert(next)) {
            let count = number_at(trunk, 4) as usize;
            free.extend((8..PAGE_BYTES).step_by(4).take(count).map(|at| number_at(trunk, at)));
            next = number_at(trunk, 0);
        }
        free
    }

    pub fn is_in_free_list(&self, number: u32) -> bool {
        self.free_list.contains(&number)
    }

    /// What the pointer map says of a page.
    pub fn role(&self, number: u32) -> Role {
        let Some(after_first) = number.checked_sub(FIRST_MAP) else { return Role::Root };
        let distance = after_first % MAP_SPAN;
        if distance == 0 {
            return Role::Map;
        }
        let Some(map) = self.page(number - distance) else { return Role::Unknown };
        let entry = &map[(distance as usize - 1) * MAP_ENTRY_BYTES..];
        match entry[0] {
            1 => Role::Root,
            2 => Role::Free,
            3 | 4 => Role::Overflow,
            5 => Role::Branch { parent: number_at(entry, 1) },
            _ => Role::Unknown,
        }
    }

    /// The root of the tree that a page is in.
    pub fn root_of(&self, mut number: u32) -> Option<u32> {
        for _ in 0..DEEPEST_TREE {
            match self.role(number) {
                Role::Root => return Some(number),
                Role::Branch { parent } => number = parent,
                _ => return None,
            }
        }
        None
    }

    /// Whether pages are missing from the end. The header alone could be wrong about that.
    pub fn is_cut_short(&self) -> bool {
        let last = self.pages.keys().next_back().copied().unwrap_or(0);
        let is_stated = self.header_field(PAGE_COUNT_AT) > last;
        last <= FIRST_MAP || (is_stated && self.role(last + 1) != Role::Unknown)
    }
}
