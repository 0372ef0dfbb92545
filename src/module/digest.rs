//! What identifies a module, whatever form it is stored in.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// The BLAKE3 hash of a module's native file, or of its plain content if it has no such file.
///
/// It prints and parses as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

/// A digest, and what it is the hash of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Native(Digest),
    Content(Digest),
}

impl Identity {
    pub fn digest(self) -> Digest {
        let (Self::Native(digest) | Self::Content(digest)) = self;
        digest
    }
}

impl Digest {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        /// Below this, a second thread costs more than it saves.
        const PARALLEL_BYTES: usize = 1 << 20;
        if bytes.len() < PARALLEL_BYTES {
            return Self(blake3::hash(bytes).into());
        }
        Self(blake3::Hasher::new().update_rayon(bytes).finalize().into())
    }

    /// The 32 bytes of the hash.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<[u8; 32]> for Digest {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let hash = blake3::Hash::from_hex(text)
            .map_err(|_| Error::invalid(format_args!("{text:?} is not 64 hexadecimal digits")))?;
        Ok(Self(hash.into()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Digest {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
