//! What has been decompressed from a file's parts, up to a number of bytes.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use foldhash::HashMap;

use crate::error::Result;

/// Parts are spread over this many locks, by their numbers.
const SHARDS: usize = 16;
/// The most hits that are counted for an entry.
const MOST_HITS: u8 = 3;
/// Added to each value's size, for its place in the cache.
const ENTRY_BYTES: usize = 128;

/// Values by the numbers of the parts that they were made from.
///
/// No thread ever waits for another: one that finds a lock taken makes the value itself. So the
/// child of a fork cannot hang on a lock that a thread of its parent held.
pub struct Cache {
    capacity: usize,
    bytes: AtomicUsize,
    /// The shard from which the next value is dropped.
    hand: AtomicUsize,
    shards: Box<[Shard]>,
}

/// Aligned, so that no two locks are in one line of the processor's cache.
#[derive(Default)]
#[repr(align(128))]
struct Shard(RwLock<Entries>);

#[derive(Default)]
struct Entries {
    by_part: HashMap<usize, Entry>,
    oldest_first: VecDeque<usize>,
}

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    /// When room is made, the entry is passed over once for each.
    hits: AtomicU8,
}

impl Cache {
    /// What a reader keeps unless it is told otherwise.
    pub const DEFAULT_BYTES: usize = 64 << 20;

    pub fn new(capacity: usize) -> Self {
        let (bytes, hand) = Default::default();
        let shards = (0..SHARDS).map(|_| Shard::default()).collect();
        Self { capacity, bytes, hand, shards }
    }

    /// The value for `part`. If it is not kept, `make` gives it and the bytes of memory it takes.
    #[inline]
    pub fn get_or_make<T: Any + Send + Sync>(
        &self,
        part: usize,
        make: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        if let Some(value) = self.get(part) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        let value = Arc::new(value);
        self.insert(part, value.clone(), bytes.saturating_add(ENTRY_BYTES));
        Ok(value)
    }

    /// The value for `part`, if it is kept.
    #[inline]
    pub fn get<T: Any + Send + Sync>(&self, part: usize) -> Option<Arc<T>> {
        let entries = self.shards[part % SHARDS].0.try_read().ok()?;
        let entry = entries.by_part.get(&part)?;
        // A store would take the line from every other core, even if it changed nothing.
        let hits = entry.hits.load(Relaxed);
        if hits < MOST_HITS {
            entry.hits.store(hits + 1, Relaxed);
        }
        entry.value.clone().downcast().ok()
    }

    fn insert(&self, part: usize, value: Arc<dyn Any + Send + Sync>, bytes: usize) {
        if !self.reserve(bytes) {
            return;
        }
        match self.shards[part % SHARDS].0.try_write() {
            Ok(mut entries) if !entries.by_part.contains_key(&part) => {
                entries.by_part.insert(part, Entry { value, bytes, hits: 0.into() });
                entries.oldest_first.push_back(part);
            }
            _ => _ = self.bytes.fetch_sub(bytes, Relaxed),
        }
    }

    /// Drops values until `bytes` more fit, and counts those as taken. False if they cannot fit.
    fn reserve(&self, bytes: usize) -> bool {
        let Some(most_before) = self.capacity.checked_sub(bytes) else { return false };
        let take = |taken: usize| (taken <= most_before).then(|| taken + bytes);
        let mut fruitless_turns = 0;
        while self.bytes.fetch_update(Relaxed, Relaxed, take).is_err() {
            let shard = &self.shards[self.hand.fetch_add(1, Relaxed) % SHARDS];
            let oldest = shard.0.try_write().ok().and_then(|mut entries| entries.remove_oldest());
            match oldest {
                Some(entry) => {
                    self.bytes.fetch_sub(entry.bytes, Relaxed);
                    fruitless_turns = 0;
                }
                None if fruitless_turns == SHARDS * usize::from(MOST_HITS + 1) => return false,
                None => fruitless_turns += 1,
            }
        }
        true
    }
}

impl Entries {
    /// Removes the oldest entry that has no hits left, and takes one from each that it passes.
    fn remove_oldest(&mut self) -> Option<Entry> {
        for _ in 0..self.oldest_first.len() {
            let part = self.oldest_first.pop_front()?;
            let hits = self.by_part.get_mut(&part)?.hits.get_mut();
            if *hits == 0 {
                return self.by_part.remove(&part);
            }
            *hits -= 1;
            self.oldest_first.push_back(part);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept_bytes(cache: &Cache) -> usize {
        let of_shard = |shard: &Shard| -> usize {
            shard.0.read().unwrap().by_part.values().map(|entry| entry.bytes).sum()
        };
        cache.shards.iter().map(of_shard).sum()
    }

    /// As `verify` goes through a bundle: each group in turn, with the vocabulary between.
    #[test]
    fn a_long_walk_makes_each_value_once() {
        let cache = Cache::new(16_000);
        let mut made = 0;
        for part in (1..=1000).flat_map(|group| [0, group, 0, group]) {
            let make = || {
                made += 1;
                Ok((part, 1000))
            };
            assert_eq!(*cache.get_or_make(part, make).unwrap(), part);
        }
        assert_eq!(made, 1001);
    }

    #[test]
    fn threads_never_keep_more_than_the_capacity() {
        let cache = Cache::new(50_000);
        std::thread::scope(|scope| {
            for seed in 0..4 {
                let cache = &cache;
                scope.spawn(move || {
                    let mut dice = fastrand::Rng::with_seed(seed);
                    for _ in 0..5000 {
                        let part = dice.usize(..200);
                        let value = cache.get_or_make(part, || Ok((part, part * 300))).unwrap();
                        assert_eq!(*value, part);
                        assert!(cache.bytes.load(Relaxed) <= 50_000);
                    }
                });
            }
        });
        assert_eq!(kept_bytes(&cache), cache.bytes.load(Relaxed));
    }

    #[test]
    fn a_held_lock_stops_nobody() {
        let cache = Cache::new(1000);
        let _held = cache.shards[0].0.write().unwrap();
        assert_eq!(*cache.get_or_make(0, || Ok((7, 1))).unwrap(), 7);
    }
}
