//! Undoing damage to one byte, where a hash can tell when it has been undone.

/// Each bit alone.
pub const BITS: [u8; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

/// What `check` first accepts, of `bytes` with one byte changed by one of `masks`.
pub fn mend<T>(
    bytes: &[u8],
    masks: impl IntoIterator<Item = u8>,
    check: impl Fn(&[u8]) -> Option<T>,
) -> Option<T> {
    let mut trial = bytes.to_vec();
    for mask in masks {
        for at in 0..trial.len() {
            trial[at] ^= mask;
            if let Some(mended) = check(&trial) {
                return Some(mended);
            }
            trial[at] ^= mask;
        }
    }
    None
}
