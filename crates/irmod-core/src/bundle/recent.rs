//! A bounded map that forgets what was used longest ago.

use foldhash::HashMap;

pub(super) struct Recent<T> {
    capacity: usize,
    /// Each value, with the time of its last use.
    values: HashMap<usize, (T, u64)>,
    clock: u64,
}

impl<T: Clone> Recent<T> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, values: HashMap::default(), clock: 0 }
    }

    pub fn get(&mut self, key: usize) -> Option<T> {
        let (value, used) = self.values.get_mut(&key)?;
        self.clock += 1;
        *used = self.clock;
        Some(value.clone())
    }

    /// This looks at every value, which costs far less than making one did.
    pub fn insert(&mut self, key: usize, value: T) {
        self.clock += 1;
        self.values.insert(key, (value, self.clock));
        if self.values.len() > self.capacity {
            let oldest = self.values.iter().min_by_key(|(_, (_, used))| *used);
            let oldest = *oldest.expect("one has just been added").0;
            self.values.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `verify` goes through a bundle: each group in turn, with the vocabulary between.
    #[test]
    fn a_long_walk_makes_each_value_once() {
        let (mut recent, mut made) = (Recent::new(16), 0);
        for key in (1..=1000).flat_map(|group| [0, group, 0, group]) {
            if recent.get(key).is_none() {
                recent.insert(key, ());
                made += 1;
            }
        }
        assert_eq!((made, recent.values.len()), (1001, 16));
    }
}
