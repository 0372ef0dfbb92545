//! Looking after a store: its size, and its soundness.

use std::path::PathBuf;
use std::time::Duration;

use super::{Backend, Store, Version};
use crate::error::{Error, Result};

/// What [`Store::collect`] removes. By default that is only what the cache has beyond its cap.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Collect {
    pub(super) max_bytes: Option<u64>,
    pub(super) max_age: Option<Duration>,
    pub(super) keep_versions: Option<usize>,
    pub(super) dry_run: bool,
}

impl Collect {
    /// Evicts cache entries, least recently used first, until the rest take at most this much disk.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    /// Evicts the cache entries that have not been used for this long.
    pub fn max_age(self, age: Duration) -> Self {
        Self { max_age: Some(age), ..self }
    }

    /// Removes all but this many of each name's newest versions. The latest always stays, and so
    /// does any that has a tag or [may have lost one](Verified::spared).
    pub fn keep_versions(self, count: usize) -> Self {
        Self { keep_versions: Some(count.max(1)), ..self }
    }

    /// Only reports what would go.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What [`Store::collect`] removed, or would.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Collected {
    /// Cache entries, least recently used first.
    pub entries: Vec<super::Key>,
    /// Named versions.
    pub versions: Vec<Version>,
    /// The versions that stay only because they may have lost a tag. See [`Verified::spared`].
    pub spared: Vec<Version>,
    /// The bytes of packs that come back.
    pub bytes: u64,
}

/// What [`Store::compact`] did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Compacted {
    /// How many modules it compressed.
    pub compressed: u64,
    /// The size of the store's files before.
    pub bytes_before: u64,
    /// Their size now.
    pub bytes_after: u64,
}

/// What [`Store::verify`] or [`Store::repair`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verified {
    /// How many modules are sound.
    pub modules: u64,
    /// Empty if the whole store is sound.
    pub damage: Vec<Damage>,
    /// The names under which a repair put sound modules whose own names were lost.
    pub recovered: Vec<String>,
    /// The name and the text of each tag that a repair knows to be lost, or whose version is.
    pub lost_tags: Vec<(String, String)>,
    /// The names that may have lost a tag, each with its highest number. [`Store::collect`] leaves
    /// their versions up to that number, until the store's file `spared.json` is deleted.
    pub spared: Vec<(String, u64)>,
    /// If a repair may have lost more than it can list, a sentence that says what.
    pub unlisted: Option<String>,
    /// The folder in which a repair left the index as it found it.
    pub old_index: Option<PathBuf>,
}

/// One piece of damage.
#[derive(Debug)]
#[non_exhaustive]
pub struct Damage {
    /// Where it is, and what is wrong.
    pub cause: Error,
    /// The names and numbers of the versions that it spoils, which a repair removes.
    pub versions: Vec<(String, u64)>,
    /// How many cache entries it spoils.
    pub entries: u64,
}

impl From<Error> for Damage {
    fn from(cause: Error) -> Self {
        Self { cause, versions: Vec::new(), entries: 0 }
    }
}

/// What a store holds, and what its cache has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Names that have a version.
    pub names: u64,
    /// Named versions.
    pub versions: u64,
    /// Distinct modules, named or cached.
    pub modules: u64,
    /// Cache entries.
    pub entries: u64,
    /// Pack files.
    pub packs: u64,
    /// The size of all the store's files.
    pub bytes: u64,
    /// The part of that which counts against the cache's cap.
    pub cache_bytes: u64,
    /// Cache hits, ever.
    pub hits: u64,
    /// Cache misses, ever.
    pub misses: u64,
    /// How long it took to compile what the hits returned.
    pub saved: Duration,
}

impl Store {
    /// Counts what the store holds. This reads the whole index.
    pub fn stats(&self) -> Result<Stats> {
        match &self.backend {
            Backend::Folder(folder) => folder.stats(),
            Backend::Bundle(bundle) => bundle.stats(),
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
            Backend::Bundle(bundle) => bundle.verify(&self.options),
        }
    }

    /// Removes what is damaged, keeps all else, and reports what it found and what it lost.
    pub fn repair(&self) -> Result<Verified> {
        self.folder()?.repair(&self.options)
    }
}
