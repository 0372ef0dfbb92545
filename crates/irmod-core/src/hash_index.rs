//! Finding an item of a list by its content, with no second copy of that content.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;

/// From hashes to indexes. Of two items with one hash, the later is under the next free number.
#[derive(Clone, Default)]
pub(crate) struct HashIndex(HashMap<u64, u32>);

impl HashIndex {
    pub fn reserve(&mut self, items: usize) {
        self.0.reserve(items);
    }

    /// The index of the item that is equal to `item`, as `is_it` tells.
    #[inline]
    pub fn find(&self, item: impl Hash, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        self.search(item, is_it).ok()
    }

    /// Like [`find`](Self::find), but if there is none, `item` is from now on at `new`.
    #[inline]
    pub fn find_or_add(
        &mut self,
        item: impl Hash,
        is_it: impl Fn(u32) -> bool,
        new: u32,
    ) -> Option<u32> {
        self.search(item, is_it).inspect_err(|&free| _ = self.0.insert(free, new)).ok()
    }

    #[inline]
    fn search(&self, item: impl Hash, is_it: impl Fn(u32) -> bool) -> Result<u32, u64> {
        let mut key = self.0.hasher().hash_one(item);
        loop {
            match self.0.get(&key) {
                None => return Err(key),
                Some(&index) if is_it(index) => return Ok(index),
                Some(_) => key = key.wrapping_add(1),
            }
        }
    }
}
