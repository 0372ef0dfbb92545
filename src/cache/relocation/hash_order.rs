//! The order in which glslc lists includes: that of a `std::unordered_set` of their paths.
//!
//! It changes with the folder, so a hit has to work it out again. This is the order of GCC's C++
//! library on a 64-bit machine. It is used only if it gives the order that the compiler gave.

/// A set has the fewest of these buckets that is no fewer than its paths.
const BUCKET_COUNTS: [usize; 9] = [13, 29, 59, 127, 257, 541, 1109, 2357, 5087];

/// `paths` are in the order in which they were added. None if they are too many.
pub(super) fn as_listed(paths: Vec<String>) -> Option<Vec<String>> {
    let mut list: Vec<(u64, String)> = Vec::new();
    let mut bucket_counts = BUCKET_COUNTS.into_iter();
    let mut buckets = 0;
    for path in paths {
        if list.len() == buckets {
            buckets = bucket_counts.next()?;
            for entry in std::mem::take(&mut list) {
                add(&mut list, entry, buckets);
            }
        }
        add(&mut list, (hash(path.as_bytes()), path), buckets);
    }
    Some(list.into_iter().map(|(_, path)| path).collect())
}

/// An entry goes before the others of its bucket, or else before all.
fn add(list: &mut Vec<(u64, String)>, entry: (u64, String), buckets: usize) {
    let bucket = |hash: u64| hash % buckets as u64;
    let first_of_bucket = list.iter().position(|(other, _)| bucket(*other) == bucket(entry.0));
    list.insert(first_of_bucket.unwrap_or(0), entry);
}

/// `std::hash<std::string>`, which is MurmurHash64A.
fn hash(bytes: &[u8]) -> u64 {
    const SEED: u64 = 0xc70f_6907;
    const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
    let mix = |value: u64| value ^ (value >> 47);
    let (words, tail) = bytes.as_chunks();
    let mut hash = SEED ^ (bytes.len() as u64).wrapping_mul(FACTOR);
    for word in words {
        let word = mix(u64::from_le_bytes(*word).wrapping_mul(FACTOR)).wrapping_mul(FACTOR);
        hash = (hash ^ word).wrapping_mul(FACTOR);
    }
    if !tail.is_empty() {
        let word = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = (hash ^ word).wrapping_mul(FACTOR);
    }
    mix(mix(hash).wrapping_mul(FACTOR))
}
