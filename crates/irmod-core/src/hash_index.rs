//! Finding an item of a list by its content, with no second copy of that content.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

use foldhash::fast::RandomState;

/// From hashes to indexes. Of two items with one hash, the later is under the next free number.
#[derive(Clone, Default)]
pub(crate) struct HashIndex {
    hasher: RandomState,
    indexes: HashMap<u64, u32, BuildHasherDefault<Hashed>>,
}

impl HashIndex {
    pub fn reserve(&mut self, items: usize) {
        self.indexes.reserve(items);
    }

    /// Forgets every item, and keeps the room.
    pub fn clear(&mut self) {
        self.indexes.clear();
    }

    /// The index of the item that is equal to `item`, as `is_it` tells.
    #[inline]
    pub fn find(&self, item: impl Hash, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        let mut key = self.hasher.hash_one(item);
        loop {
            match *self.indexes.get(&key)? {
                index if is_it(index) => return Some(index),
                _ => key = key.wrapping_add(1),
            }
        }
    }

    /// Like [`find`](Self::find), but if there is none, `item` is from now on at `new`.
    #[inline]
    pub fn find_or_add(
        &mut self,
        item: impl Hash,
        is_it: impl Fn(u32) -> bool,
        new: u32,
    ) -> Option<u32> {
        let mut key = self.hasher.hash_one(item);
        loop {
            match self.indexes.entry(key) {
                Entry::Occupied(entry) if is_it(*entry.get()) => return Some(*entry.get()),
                Entry::Occupied(_) => key = key.wrapping_add(1),
                Entry::Vacant(entry) => {
                    entry.insert(new);
                    return None;
                }
            }
        }
    }
}

/// Takes a key that is a hash already as it is.
#[derive(Default)]
struct Hashed(u64);

impl Hasher for Hashed {
    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are numbers");
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
