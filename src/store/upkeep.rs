//! Looking after a store: its size, and its soundness.

use std::time::Duration;

use super::bundle::inspect;
use super::handle::{Backend, Store};
use super::reports::{Collect, Collected, Compacted, Stats, Verified};
use crate::error::Result;

impl Store {
    /// Counts what the store holds. This reads the whole index.
    pub fn stats(&self) -> Result<Stats> {
        match &self.backend {
            Backend::Folder(folder) => folder.stats(),
            Backend::Bundle(bundle) => inspect::stats(bundle),
        }
    }

    /// Removes what `rule` says, and gives back the space of all that has been removed.
    ///
    /// If the disk is too full for that, more cache entries go until there is room.
    pub fn collect(&self, rule: Collect) -> Result<Collected> {
        let cap = rule.max_bytes.unwrap_or(self.options.cache_bytes);
        self.folder()?.collect_and_reclaim(rule.max_bytes(cap))
    }

    /// Compresses each module that has not been put, or hit in the cache, for `cold_after`; merges
    /// the packs; and shrinks the index. A compressed module is decoded by each get.
    pub fn compact(&self, cold_after: Duration) -> Result<Compacted> {
        let folder = self.folder()?;
        folder.require_sound_index()?;
        folder.compact(cold_after, &self.options)
    }

    /// Checks every byte that the store keeps, and changes nothing.
    pub fn verify(&self) -> Result<Verified> {
        match &self.backend {
            Backend::Folder(folder) => folder.verify(&self.options),
            Backend::Bundle(bundle) => inspect::verify(bundle, &self.options),
        }
    }

    /// Removes what is damaged, keeps all else, and reports what it found and what it lost.
    pub fn repair(&self) -> Result<Verified> {
        self.folder()?.repair(&self.options)
    }
}
