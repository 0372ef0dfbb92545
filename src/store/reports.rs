//! What the calls that change or inspect a store report, and the rule that collection follows.

use std::path::PathBuf;
use std::time::Duration;

use super::key::Key;
use super::reasons::Reasons;
use super::version::Version;
use crate::error::Error;

/// The outcome of a put.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Put {
    /// The name's latest version.
    pub version: Version,
    /// False if the module was the latest version already.
    pub is_new: bool,
}

/// What [`Store::collect`](super::Store::collect) removes. By default that is only what the cache has beyond its cap.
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

    /// Removes all but this many of each name's newest versions. These stay too: the latest, the
    /// newest of each side of a name that has diverged (of those that a remote has too, the newest 8),
    /// and any that has a tag or [may have lost one](Verified::spared).
    pub fn keep_versions(self, count: usize) -> Self {
        Self { keep_versions: Some(count.max(1)), ..self }
    }

    /// Only reports what would go.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What [`Store::collect`](super::Store::collect) removed, or would.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Collected {
    /// Cache entries, least recently used first.
    pub entries: Vec<Key>,
    /// Named versions.
    pub versions: Vec<Version>,
    /// The versions that stay only because they may have lost a tag. See [`Verified::spared`].
    pub spared: Vec<Version>,
    /// The bytes of packs that come back.
    pub bytes: u64,
}

/// What [`Store::compact`](super::Store::compact) did.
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

/// What [`Store::verify`](super::Store::verify) or [`Store::repair`](super::Store::repair) found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verified {
    /// How many modules are sound.
    pub modules: u64,
    /// Empty if the whole store is sound.
    pub damage: Vec<Damage>,
    /// The names under which a repair put sound modules whose own names were lost.
    pub recovered: Vec<String>,
    /// What a repair kept of the folder versions that it removed.
    pub remnants: Vec<Remnant>,
    /// The name and the text of each tag that a repair knows to be lost, or whose version is.
    pub lost_tags: Vec<(String, String)>,
    /// The names that may have lost a tag, each with its highest number. [`Store::collect`](super::Store::collect) leaves
    /// their versions up to that number, until the store's file `spared.json` is deleted.
    pub spared: Vec<(String, u64)>,
    /// If a repair may have lost more than it can list, a sentence that says what.
    pub unlisted: Option<String>,
    /// The folder in which a repair left the index as it found it.
    pub old_index: Option<PathBuf>,
}

/// The sound files of a folder version that lost others, which a repair has put as a new version.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remnant {
    /// The name and the number of the version that is gone.
    pub of: (String, u64),
    /// The one that holds what is left.
    pub version: Version,
    /// How many files that is.
    pub files: u64,
}

/// One piece of damage.
#[derive(Debug)]
#[non_exhaustive]
pub struct Damage {
    /// Where it is, and what is wrong.
    pub cause: Error,
    /// The names and numbers of the versions that it spoils, which a repair removes. A folder
    /// is listed only with the first damage in it.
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
    /// Distinct modules: named, cached, or the files and listings of folders.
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
    /// Runs of the compile cache whose result was not cached, ever.
    pub uncached: u64,
    /// The misses and the uncached runs, by reason.
    pub reasons: Reasons,
    /// How long it took to compile what the hits returned.
    pub saved: Duration,
}
