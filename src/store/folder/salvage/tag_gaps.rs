//! Which names may have lost a tag. Tags are sorted by name, so a row that cannot be read belonged
//! to a name between those of its neighbours.

use foldhash::HashSet;

use super::image::DEEPEST_TREE;
use super::page::{Header, Reader};
use super::row::{Checked, Row};

/// The names from one to another, both included. None stands for no limit.
struct Gap {
    first: Option<String>,
    last: Option<String>,
}

/// In the order of their names.
#[derive(Default)]
pub struct Gaps(Vec<Gap>);

impl Gaps {
    pub fn everywhere() -> Self {
        Self(vec![Gap { first: None, last: None }])
    }

    pub fn contains(&self, name: &str) -> bool {
        let ends_before = |gap: &Gap| gap.last.as_deref().is_some_and(|last| last < name);
        let next = self.0.get(self.0.partition_point(ends_before));
        next.is_some_and(|gap| gap.first.as_deref().is_none_or(|first| first <= name))
    }
}

/// The gaps in the table of tags, whose first page is `root`.
pub fn find(reader: &Reader<'_>, root: u32) -> Gaps {
    let mut walk = Walk { reader, seen: HashSet::default(), names: Vec::new() };
    walk.visit(root, 0);
    if !walk.names.iter().flatten().is_sorted() {
        return Gaps::everywhere();
    }
    let mut gaps = Vec::new();
    let mut last_known = None;
    let mut is_in_gap = false;
    for name in walk.names {
        if name.is_none() {
            is_in_gap = true;
            continue;
        }
        if is_in_gap {
            gaps.push(Gap { first: last_known, last: name.clone() });
        }
        is_in_gap = false;
        last_known = name;
    }
    if is_in_gap {
        gaps.push(Gap { first: last_known, last: None });
    }
    Gaps(gaps)
}

struct Walk<'a> {
    reader: &'a Reader<'a>,
    seen: HashSet<u32>,
    /// The name of each tag in order, and None where any number of them are unknown.
    names: Vec<Option<String>>,
}

impl Walk<'_> {
    fn visit(&mut self, number: u32, depth: usize) {
        let is_new = depth < DEEPEST_TREE && self.seen.insert(number);
        let page = self.reader.image.page(number).filter(|_| is_new);
        let Some((page, header)) = page.zip(page.and_then(|page| Header::stated(page, number)))
        else {
            return self.names.push(None);
        };
        let rows = self.reader.pointed_rows(&header);
        // Rows are missing, and the pointers do not show where.
        if rows.iter().all(Option::is_some) && !self.reader.read(page, number).is_complete {
            return self.names.push(None);
        }
        for (pointer, row) in header.pointers().into_iter().zip(rows) {
            let Some(Row::Checked(Checked::Tag(name, _))) = row else {
                self.names.push(None);
                continue;
            };
            if let Some(child) = header.child(Some(pointer)) {
                self.visit(child, depth + 1);
            }
            self.names.push(Some(name));
        }
        if let Some(child) = header.child(None) {
            self.visit(child, depth + 1);
        }
    }
}
