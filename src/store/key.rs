//! What names a cache entry.

use std::fmt;

use crate::module::Digest;

/// The hash of everything that a compiled module depends on.
///
/// ```
/// # use irmod::store::Key;
/// let key = Key::new("mycc 1.4.2").with("-O2").with("fn main() {}");
/// assert_ne!(key, Key::new("mycc 1.4.3").with("-O2").with("fn main() {}"));
/// assert_ne!(key, Key::new("mycc 1.4.2").with("-O2fn main() {}"));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Digest);

impl Key {
    /// A key with no inputs yet. `producer` must change whenever the compiler's output could.
    pub fn new(producer: impl AsRef<[u8]>) -> Self {
        Self(Digest::of(producer.as_ref()))
    }

    /// This key with one more input. The order of inputs counts, and so does where each ends.
    #[must_use]
    pub fn with(self, input: impl AsRef<[u8]>) -> Self {
        Self(Digest::from(*blake3::keyed_hash(self.as_bytes(), input.as_ref()).as_bytes()))
    }

    /// The 32 bytes of the hash.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }
}

/// For a hash that was made some other way, or saved.
impl From<[u8; 32]> for Key {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}
